"""Single-variable models and their cross-validation, row by row from the definitions.

A model is a function (x, target, weights, queries) -> chances, or log-odds if it says `.odds`.
"""

import numpy as np
from scipy.special import logit
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.svm import LinearSVC


def odds(model):
    model.odds = True
    return model


def moments(x, weights):
    mean = np.average(x, weights=weights)
    return mean, np.average((x - mean) ** 2, weights=weights)


def standardised(x, weights, queries):
    mean, variance = moments(x, weights)
    return ((values - mean)[:, None] / np.sqrt(variance) for values in (x, queries))


@odds
def logistic(x, target, weights, queries):
    z, wanted = standardised(x, weights, queries)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12)
    return model.fit(z, target, weights).decision_function(wanted)


def line(x, target, weights, queries):
    return LinearRegression().fit(x[:, None], target, weights).predict(queries[:, None])


@odds
def gaussian(x, target, weights, queries):
    def log_density(share):
        mean, variance = moments(x, share)
        variance += 1e-9 * moments(x, weights)[1]
        return np.log(share.sum() / np.sqrt(variance)) - (queries - mean) ** 2 / (2 * variance)

    return log_density(weights * target) - log_density(weights * (1 - target))


def neighbours(x, target, weights, queries, k=5):
    chances = []
    for query in queries:
        distance = np.abs(x - query).round(9)
        reach = [d for d in np.unique(distance) if weights[distance <= d].sum() >= k - 1e-9]
        voters = distance <= (reach[0] if reach else np.inf)
        chances.append(np.average(target[voters], weights=weights[voters]))
    return np.array(chances)


def tuned_neighbours(x, target, weights, queries):
    """For rows of equal weight."""

    def error(k):
        others = (np.arange(len(x)) != i for i in range(len(x)))
        guesses = [neighbours(x[o], target[o], weights[o], x[~o], k)[0] for o in others]
        return round(((guesses - target) ** 2).sum(), 7)

    ks = [k for k in (1, 3, 5, 9, 15, 25, 41, 67, 109, 177) if k == 1 or 2 * k <= len(x)]
    return neighbours(x, target, weights, queries, min(ks, key=error))


def density(x, target, weights, queries, bandwidth=None):
    """Tuning is for rows of equal weight."""
    values, prior = np.unique(x), np.average(target, weights=weights)
    quarter = (len(values) - 1) // 4
    scale = (values[-1 - quarter] - values[quarter]) / 1.35

    def rates(points, width, leave_out=0):
        near = np.exp(-np.abs(points[:, None] - x) / (width * scale)) * weights - leave_out
        return (near @ target + 0.01 * prior) / (near.sum(axis=1) + 0.01)

    def error(width):
        return round(((rates(x, width, np.eye(len(x))) - target) ** 2).sum(), 7)

    widths = 4 * weights.sum() ** -0.2 / 2.0 ** np.arange(8)
    return rates(queries, bandwidth or min(widths, key=error))


def forest(x, target, weights, queries):
    n = max(round(weights.sum()), 1)
    chances = []
    for query in queries:
        distance = np.abs(x - query).round(9)
        rings = [distance == d for d in np.unique(distance)]
        passed = np.cumsum([weights[ring].sum() for ring in rings])[:-1]
        missed = np.where(passed < 16 - 1e-9, (1 - passed / weights.sum()) ** n, 0)
        shares = -np.diff([1, *missed, 0])
        chances.append(shares @ [np.average(target[ring], weights=weights[ring]) for ring in rings])
    return np.array(chances)


@odds
def adaboost(x, target, weights, queries):
    values, sign = np.unique(x), 2 * target - 1
    cuts, margin = (values[:-1] + values[1:]) / 2, np.zeros(len(queries))

    def impurity(cut):
        sides = (x <= cut, x > cut)
        return round(sum(weights[s].sum() * moments(target[s], weights[s])[1] for s in sides), 12)

    for _ in range(10):
        weights = weights / weights.sum()
        cut = min(cuts, key=impurity)
        low, high = (np.sign(round(weights[s] @ sign[s], 11)) for s in (x <= cut, x > cut))
        low, high = low or high, high or low
        wrong = np.where(x <= cut, low, high) != sign
        error = weights[wrong].sum()
        if error > 0.5 - 1e-11:
            break
        say = np.log((1 - error) / error) if error else 30
        margin += say * np.where(queries <= cut + 1e-9, low, high)
        if not error:
            break
        weights = weights * np.exp(say * wrong)
    return margin


def boosted(x, target, weights, queries):
    model = GradientBoostingRegressor(n_estimators=10, max_depth=1, learning_rate=0.5)
    return model.fit(x[:, None], target, weights).predict(queries[:, None])


def svm(x, target, weights, queries):
    z, wanted = (values ** [1, 2, 3] for values in standardised(x, weights, queries))
    model = LinearSVC(dual=False, tol=1e-12, max_iter=10_000).fit(z, target, weights)
    return 0.5 + 0.5 * model.decision_function(wanted)


@odds
def perceptron(x, target, weights, queries, hidden=4, epochs=80):
    """In float64, for columns with no more distinct values than there are bins."""
    values = np.unique(x)
    quarter = (len(values) - 1) // 4
    low, high = values[quarter], values[-1 - quarter]
    z, wanted = ((v - (low + high) / 2)[:, None] * 1.35 / (high - low) for v in (x, queries))
    ones, rests = weights @ target, weights @ (1 - target)
    weights = weights * (0.25 / ones + 0.25 / rests)

    def output(theta, z):
        slope, shift, say = theta[:-1].reshape(3, hidden)
        u = z * slope + shift
        return u / (1 + np.abs(u)) @ say + theta[-1]

    def loss(theta):
        return 2 * weights @ np.logaddexp(0, (1 - 2 * target) * output(theta, z))

    shifts = 3 * (np.arange(hidden) + 0.5) / hidden - 1.5
    theta = np.r_[np.ones(hidden), shifts, np.zeros(hidden), np.log(ones / rests)]
    mean = square = 0
    for epoch in range(epochs):
        nudges = 1e-6 * np.eye(len(theta))
        gradient = np.array([loss(theta + d) - loss(theta - d) for d in nudges]) / 2e-6
        mean, square = 0.8 * mean + 0.2 * gradient, 0.95 * square + 0.05 * gradient**2
        rate = 0.3 * min(1, 2 - 2 * epoch / epochs) / (1 - 0.8 ** (epoch + 1))
        theta = theta - rate * mean / (np.sqrt(square / (1 - 0.95 ** (epoch + 1))) + 1e-3)
    return output(theta, wanted)


def toll(further, freedom, explained, target, weights):
    """What `further` terms must explain, of a sum of squares, to count."""
    rows = weights.sum() ** 2 / (weights @ weights)
    residual = weights.sum() * moments(target, weights)[1] - explained
    spare = rows - freedom - 1
    return (further + 1.5 * np.sqrt(2 * further)) * residual / spare if spare >= 1 else np.inf


def rank_polynomial(x, target, weights):
    """For equal weights, or no missing cells. Gives the chosen polynomial as a function of x, the
    sum of squares it explains, and its lead over the straight one after its toll."""
    known = ~np.isnan(x)
    values, t, w = np.unique(x[known]), target[known], weights[known]
    ranks = [(w @ (x[known] < v) + w @ (x[known] == v) / 2) / w.sum() for v in values]
    u = np.interp(x[known], values, ranks)
    fits = []
    for degree in sorted({min(degree, len(values) - 1) for degree in (1, 2, 4)}):
        curve = np.polynomial.Polynomial.fit(u, t, degree, w=np.sqrt(w))
        explained = w.sum() * moments(curve(u), w)[1]
        lead = explained - fits[0][1] - toll(degree - 1, degree, 0, target, weights) if fits else 0
        fits.append((curve, explained, lead))
    curve, explained, lead = max(fits, key=lambda fit: fit[2])
    return lambda queries: curve(np.interp(queries, values, ranks)), explained, lead


def smooth(x, target, weights, queries):
    return rank_polynomial(x, target, weights)[0](queries)


def smooth_auc(x, target, weights, categorical):
    """`auto` without folds, for one class against the rest."""
    x, target, weights = x[weights > 0], target[weights > 0], weights[weights > 0]
    known, whole, (prior, variance) = ~np.isnan(x), weights.sum(), moments(target, weights)
    levels = np.unique(x, return_inverse=True)[1]
    sizes = np.bincount(levels, weights)
    if len(sizes) == 1:
        return 0.5
    rows = whole**2 / (weights @ weights)
    noise = (1 - ((sizes / whole) ** 3).sum()) / (12 * rows * variance)

    def between(groups):
        return (
            np.bincount(groups, weights * (target - prior)) ** 2 / np.bincount(groups, weights)
        ).sum()

    per_square = noise * rows / (whole * variance)
    if categorical:
        explained, freedom = between(levels), len(sizes) - 1
        cost = toll(freedom - 1, freedom, explained, target, weights) if freedom > 1 else 0
        claimed = (
            noise if np.isinf(cost) else per_square * max(explained - cost, explained / freedom)
        )
        simple, curve = min(claimed, noise), None
    else:
        curve, explained, lead = rank_polynomial(x, target, weights)
        # Each pair is ordered by x. A missing cell sits at the median, which a tie may straddle.
        order = np.nan_to_num(np.sign(x[:, None] - x))
        side = np.zeros(len(x))
        side[known] = (order @ weights / sizes[levels]).clip(-1, 1)[known]
        order += np.outer(side, ~known) - np.outer(~known, side)
        ones, rests = weights * target, weights * (1 - target)
        simple = (ones @ order @ rests / (2 * ones.sum() * rests.sum())) ** 2
        gap = between(1 * known) if not known.all() else 0
        claimed = simple + per_square * (
            lead + max(gap - toll(1, 2, explained + gap, target, weights), 0)
        )
    guesses = predictions(lambda *data: curve(data[3]), x, target, weights, x, categorical)
    achieved = (roc_auc_score(target, guesses.round(11), sample_weight=weights) - 0.5) ** 2
    noise = min(noise, 0.2)
    excess = (max(simple, min(claimed, achieved)) - noise) / (0.25 - noise)
    return 0.5 + np.sign(excess) * np.sqrt(abs(round(excess, 13)) / 4)


def predictions(model, x, target, weights, queries, categorical=False):
    """The model's where it applies, and otherwise the training fold's rates."""
    x, target, weights = x[weights > 0], target[weights > 0], weights[weights > 0]
    prior, known = np.average(target, weights=weights), ~np.isnan(x)

    def rate(rows, smoothing):
        smoothing = smoothing or not rows.any()
        return (weights[rows] @ target[rows] + smoothing * prior) / (
            weights[rows].sum() + smoothing
        )

    def rows_like(query):
        return ~known if np.isnan(query) else x == query if categorical else known

    guesses = np.array([rate(rows_like(query), categorical) for query in queries]).round(11)
    if getattr(model, "odds", False):
        guesses = logit(guesses)
    asked = ~np.isnan(queries)
    varied = len({round(rate(x == value, 0), 11) for value in np.unique(x[known])}) > 1
    if not categorical and varied and asked.any():
        guesses[asked] = model(x[known], target[known], weights[known], queries[asked])
    return guesses.clip(-1e300, 1e300)


def cross_validated(model, x, y, weights, splits, categorical=False, numeric=False):
    """The mean R², or the mean AUC over the (class, fold) pairs that have one."""
    classes = np.unique(y)
    targets = [y] if numeric else [1.0 * (y == c) for c in classes[len(classes) == 2 :]]
    marks = []
    for train, test in splits:
        test = test[weights[test] > 0]
        for target in targets:
            if np.ptp(target[test]):
                data = x[train], target[train], weights[train], x[test]
                guesses = predictions(model, *data, categorical)
                if not numeric:
                    guesses = np.unique(guesses.clip(-1e200, 1e200).round(11), return_inverse=True)[
                        1
                    ]
                measure = r2_score if numeric else roc_auc_score
                marks.append(measure(target[test], guesses, sample_weight=weights[test]))
    return np.mean(marks)
