"""The full musk study against a plain scikit-learn loop, and `compare` with its defaults."""

import time
import warnings

import numpy as np
from _harness import faster, real, seconds, show, under
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import featrank as fr

# The built-in learners, with their settings.
PEERS = {
    "lr": LogisticRegression(),
    "nb": GaussianNB(),
    "knn": KNeighborsClassifier(),
    "adaboost": AdaBoostClassifier(),
    "rf": RandomForestClassifier(),
    "svm": LinearSVC(),
    "mlp": MLPClassifier((16,), learning_rate_init=0.01, n_iter_no_change=200),
}
PAPER_PEERS = PEERS | {
    "adaboost": AdaBoostClassifier(n_estimators=10),
    "rf": RandomForestClassifier(10),
}
RANKERS, SIZES, FOLDS = [*PEERS, "ensemble"], range(1, 31), 5


def plain_loop(X, y, peers):
    """Seconds for all 8,400 fits, from a sample of 210: every size, on one ranker and fold each."""
    orders = [np.argsort(fr.rank(X, y, ranker).ranks) for ranker in RANKERS]
    X, y, scorer = X.to_numpy(float), y.to_numpy(), get_scorer("roc_auc")
    splits = list(StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(X, y))

    def sample():
        for size in SIZES:
            (train, test), columns = splits[size % FOLDS], orders[size % len(orders)][:size]
            scaled = StandardScaler().fit(X[train][:, columns]).transform(X[:, columns])
            for peer in peers.values():
                scorer(peer.fit(scaled[train], y[train]), scaled[test], y[test])

    with warnings.catch_warnings(action="ignore"):
        return seconds(sample, repeats=1, warm=False) * len(RANKERS) * FOLDS


def rows():
    X, y = real("musk")
    fr.compare(X, y, sizes=[2], cv=3)  # compiles
    peer = "scikit-learn loop over the learners alone (estimated from 1 fit in 40)"
    for work, peers, options in [
        ("nested", PEERS, {"rankers": RANKERS, "learners": list(PEERS), "sizes": SIZES}),
        ("paper preset", PAPER_PEERS, {"preset": "paper"}),
    ]:
        ours = seconds(lambda o=options: fr.compare(X, y, n_jobs=1, **o), repeats=1, warm=False)
        label = f"compare, musk, 8 x 7 x 30 x 5, {work}, one thread"
        yield faster(label, ours, peer, plain_loop(X, y, peers), 3)
    for name in ("tox171", "basehock"):  # the slowest for ranking, and the largest
        X, y = real(name)
        start = time.perf_counter()
        fr.compare(X, y)
        yield under(f"compare with defaults, {name}", time.perf_counter() - start, 60)


if __name__ == "__main__":
    show(rows())
