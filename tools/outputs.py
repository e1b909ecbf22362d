"""Record featrank's outputs over a grid of methods, studies and tables, to hold a change to them.

    python tools/outputs.py record before.json [--only TEXT]    # on the commit before
    python tools/outputs.py record after.json
    python tools/outputs.py compare before.json after.json

It uses documented names only. Real tables join the grid if ../shared/data exists.
"""

from __future__ import annotations

import argparse
import hashlib
import io
import json
import math
import os
import re
import sys
import tempfile
import warnings
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import datasets
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import RepeatedKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import featrank as fr
from featrank.cli import invoke

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
ROUNDING = 1e-9
VARIANTS = (
    *("knn:k=auto", "nb:density=kernel", "svm:degree=1", "relieff:turf=0.5,keep=3"),
    *("relieff:ties=weka", "relieff:sample=40", "info_gain:binning=width,bins=4", "mrmr:n=6"),
    *("chi2:binning=frequency,missing=spread", "ensemble:members=lr+anova+jmi", "cfs:local=false"),
)
METRICS = ("average_precision", "balanced_accuracy", "pooled_auc")
CUTS = (
    *({}, {"fdr": 0.2}, {"fwer": 0.1}, {"k": 4}, {"fraction": 0.3}, {"threshold": 0.55}),
    *({"probes": 30}, {"min_frequency": 0.6, "n_resamples": 10}, {"k": "auto"}),
    *({"min_gain": 0.01}, {"k": 3, "one_per_group": True}, {"one_per_group": True}),
)


def mixed(n_rows, n_classes, seed):
    """Every kind of column, against classes or (0) a number."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes if n_classes else rng.normal(size=n_rows)
    noise = partial(rng.normal, size=n_rows)
    X = pd.DataFrame({f"g{j}": noise() + y * 1.5 / (1 + j) ** 2 for j in range(7)}).assign(
        spread=noise() * (1 + abs(y)),
        counts=rng.poisson(0.4 + 0.5 * abs(y)),
        skewed=np.where(noise() > 0, 0, np.exp(2 * noise() + y)),
        holes=np.where(noise() + y > 1.5, np.nan, noise()),
        town=np.take(["a", "b", "c", "d", None], (noise() + y).round().astype(int) % 5),
        code=rng.integers(40, size=n_rows).astype(str),
        day=pd.to_datetime(rng.integers(900, size=n_rows), unit="D"),
        flag=noise() + y > 0.5,
        same=3.0,
    )
    X = X.assign(copy=2 * X["g1"], code="c" + X["code"], row_id=np.arange(n_rows))
    return X, pd.Series(np.take(list("nymkq"), y) if n_classes else y, name="outcome")


def tables():
    """By name: X, y and the options of every study."""
    rng = np.random.default_rng(0)
    words, flips = rng.poisson(0.08, (150, 300)), rng.permutation(150) % 2
    words[:, :4] += rng.poisson(flips[:, None], (150, 4))
    rare = rng.random(400) < 0.1
    yield "two", (*mixed(160, 2, 1), {})
    yield "five", (*mixed(200, 5, 2), {})
    yield "number", (*mixed(150, 0, 3), {})
    yield "groups", (*mixed(180, 2, 4), {"groups": np.arange(180) // 3})
    yield "weights", (*mixed(140, 3, 5), {"sample_weight": rng.random(140) * (np.arange(140) > 5)})
    yield "copies", (*mixed(120, 0, 6), {"sample_weight": rng.integers(1, 4, 120)})
    yield "in time", (*mixed(200, 2, 7), {"cv": TimeSeriesSplit(3)})
    yield (
        "repeated",
        (*mixed(90, 3, 8), {"cv": RepeatedKFold(n_splits=4, n_repeats=2, random_state=0)}),
    )
    yield "tiny", (*mixed(14, 2, 9), {"random_state": 3})
    yield "sparse", (sparse.csr_array(words), flips, {})
    yield "rare", (rng.normal(size=(400, 8)) + rare[:, None] * np.arange(8) / 6, ~rare, {"cv": 3})
    yield "wine", (*datasets.load_wine(return_X_y=True, as_frame=True), {})


def large_tables():
    rng = np.random.default_rng(0)
    y = rng.permutation(80) % 2
    yield "wide", (rng.normal(size=(80, 6000)) + y[:, None] * (np.arange(6000) < 20), y, {})
    yield "tall", (*mixed(12_000, 2, 10), {})
    yield "digits", (*datasets.load_digits(return_X_y=True), {})
    for name in ("adult", "colon", "spectf", "gametes_2way_mixed") if DATA.is_dir() else ():
        table = pd.read_parquet(DATA / f"{name}.parquet")
        yield name, (table.drop(columns="class"), table["class"], {})


def own_models(numeric):
    if numeric:
        return [LinearRegression(), DecisionTreeRegressor(max_depth=2), KNeighborsRegressor()]
    scaled = make_pipeline(StandardScaler(), LogisticRegression())
    return [scaled, DecisionTreeClassifier(max_depth=2), RidgeClassifier(), KNeighborsClassifier()]


def fitted(model, X, y, **params):
    model.fit(X, y, **params)
    seen = [getattr(model, name, None) for name in ("members_", "support_", "scores_")]
    answer = getattr(model, "predict_proba", None) or getattr(model, "predict", lambda X: None)
    return [*(pd.DataFrame(part).to_numpy(object) for part in seen if part is not None), answer(X)]


def small_cases(X, y, options):
    def case(study, *listed, **named):
        return f"{study.__name__} {listed} {named}", partial(
            study, X, y, *listed, **named, **options
        )

    numeric = np.asarray(y).dtype.kind == "f"
    models, function = own_models(numeric), f_regression if numeric else f_classif
    narrow = X.shape[1] < 30
    for method in (*fr.methods.REGISTRY, *VARIANTS, *models * narrow):
        yield case(fr.rank, method)
    yield "rank function", partial(fr.rank, X, y, function, **options)
    for metric in METRICS:
        for method in ("auto", "lr", "nb", "knn", "ensemble", *models[1:3] * narrow):
            yield case(fr.rank, method, metric=metric)
    for method in ("auto", "lr", "info_gain", "mrmr", "relieff", "cfs"):
        yield from (case(fr.select, method, **cut) for cut in CUTS)
        for scheme in ("subsample", "bootstrap", "halves"):
            yield case(fr.stability, method, scheme=scheme, n_resamples=10)
    yield case(fr.select, "knn", max_permutations=200)
    yield case(fr.stability, ["anova", "knn", "fcbf"], n_resamples=8, by_group=True)
    yield "stability test", partial(fr.stability, X, y, test=(X[::-1], y[::-1]))
    yield case(fr.agreement)
    yield case(fr.agreement, ["jmi", "relieff", "gain_ratio"], k=3)
    yield case(fr.audit)
    yield case(fr.report, n_resamples=10)
    yield case(fr.compare, sizes=[1, 3, 6])
    yield case(fr.compare, ["anova", "cmim", "fcbf", "info_gain"], ["svm", "adaboost"], [2, 9])
    yield case(fr.compare, ["lr"], ["knn:k=3+9", "svm:degree=2", "lr:C=0.1+1"], [2, 4], max_rows=60)
    yield case(fr.compare, ["lr", "rf"], ["lr", "rf:trees=9"], [2, 4], protocol="rank_once")
    yield case(fr.compare, ["anova", *models[1:2] * narrow], models, [3], baselines="all")
    yield case(fr.compare, ["lr"], ["c45", SVC(), "nb"], [2, 5])
    row_options = {name: options[name] for name in ("groups", "sample_weight") if name in options}
    for name, model in {
        "Selector": fr.Selector("lr", k=3, cv=options.get("cv")),
        "EnsembleClassifier": fr.EnsembleClassifier(["lr", "knn", "svm"], ["nb", "jmi"], [2, 4]),
        "shared": fr.EnsembleClassifier(["nb", RidgeClassifier()], ["lr", "rf"], 3, shared=True),
    }.items():
        yield name, partial(fitted, model, X, y, **row_options)
    yield "C45Classifier", partial(fitted, fr.C45Classifier(), X, y)
    yield "score_func", partial(fr.score_func("jmi:n=4"), X, y)
    yield "SelectKBest", partial(fitted, SelectKBest(fr.methods.KNN(k=7), k=2), X, y)
    study = partial(fr.compare, X, y, ["lr"], ["knn", "mlp:epochs=9"], [3])
    yield "pipeline", lambda: fitted(study().best.pipeline(), X, y)


def large_cases(X, y, options):
    for method in (*fr.methods.REGISTRY, "relieff:sample=200"):
        if X.shape[0] < 3000 or method not in ("relieff", "multisurf"):
            yield f"rank {method}", partial(fr.rank, X, y, method)
    yield "select", partial(fr.select, X, y)
    yield "select auto", partial(fr.select, X, y, "mrmr", k="auto")
    yield "stability", partial(fr.stability, X, y, n_resamples=20)
    yield "compare", partial(fr.compare, X, y, ["lr", "mrmr"], ["lr", "nb"], [2, 9], max_rows=1500)
    yield "report", partial(fr.report, X, y)


def command(*words):
    streams = io.StringIO(), io.StringIO()
    with redirect_stdout(streams[0]), redirect_stderr(streams[1]):
        code = invoke([word for text in words for word in text.split()])
    said = [line for line in streams[1].getvalue().splitlines() if "Compiling" not in line]
    cells = re.split(r"(-?\d+\.\d{8,}(?:e-\d+)?)", streams[0].getvalue())
    return [code, cells[::2], list(map(float, cells[1::2])), said]


def file_cases():
    X, y = mixed(150, 2, 11)
    whole = X.assign(outcome=y.mask(y.index == 7), site=X.index // 5, w=1 + X.index % 3)
    whole.to_parquet("t.parquet", row_group_size=40)
    whole.to_csv("t.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    whole.dropna(subset="outcome").to_parquet("parts", partition_cols=["flag"])
    X.iloc[:, :7].set_axis(X.index.map("s{}".format)).T.to_csv("genes.csv")
    y.set_axis(X.index.map("s{}".format)).to_csv("labels.csv", index_label="sample")
    np.save("t.npy", X.iloc[:, :9].to_numpy(float))
    yield "parquet", partial(fr.rank, "t.parquet", "outcome", groups="site", sample_weight="w")
    yield "folder", partial(fr.select, "parts", "outcome", "lr", memory_limit="1GB")
    yield "npy", partial(fr.stability, "t.npy", y.to_numpy(), n_resamples=6)
    yield "read", lambda: fr.read_table("t.csv", "outcome", id="row_id", missing=3).note
    for source in (
        "t.csv -t outcome --group site --ignore w,code --kind counts=nominal",
        "t.parquet -t outcome --weight w --id row_id",
        "t.parquet -t outcome --memory-limit 1GB --missing 0 --ignore row_id,day --seed 2",
        "genes.csv --features-in-rows --labels labels.csv --cv 3",
        "--example iris",
        "t.csv",
    ):
        for line in (
            "rank -m knn:k=7 --metric balanced_accuracy",
            "rank -f csv",
            "select -k auto",
            "select --min-frequency 0.5 --resamples 6 -k 2 -f csv",
            "stability -m nb,jmi --resamples 6 --scheme halves",
            "agreement -m lr,chi2 -k 2",
            "compare -m lr,cmim -l lr,knn:k=3+5 --sizes 1-3 --no-baselines -f csv",
            "audit",
            "report --resamples 6 -f csv",
        ):
            yield f"featrank {line} {source}", partial(command, line, source)
    yield "test file", partial(command, "stability t.csv -t outcome --test t.csv --group site")
    yield "methods", partial(command, "methods -f csv")


def cases():
    for group, build in ((tables, small_cases), (large_tables, large_cases)):
        for table, given in group():
            for name, run in build(*given):
                yield " ".join(f"{table}: {name}".split()), run
    yield from file_cases()


def plain(answer):
    """What a case gave, as JSON data without the clock and the version."""
    if hasattr(answer, "save"):
        answer.save("result.json")
        text = Path("result.json").read_text().replace(f"featrank {fr.__version__}", "featrank")
        timed = {"seconds": None, "version": None}
        saved = json.loads(text, object_hook=lambda part: part | {k: 0 for k in timed if k in part})
        if hasattr(answer, "to_html"):
            page = answer.to_html().replace(f"featrank {fr.__version__}", "featrank")
            saved["page"] = hashlib.sha256(page.encode()).hexdigest()
        return [saved, answer.summary()]
    if isinstance(answer, list | tuple | np.ndarray):
        return [plain(item) for item in answer]
    answer = answer.item() if isinstance(answer, np.generic) else answer
    return answer if isinstance(answer, str | int | float | None) else repr(answer)


def record(path, only):
    recorded, path = {}, Path(path).resolve()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, run in cases():
            if only in name:
                try:
                    recorded[name] = plain(run())
                except Exception as error:
                    recorded[name] = f"{type(error).__name__}: {error}"
    path.write_text(json.dumps(recorded))
    refused = sum(isinstance(found, str) and "Error: " in found for found in recorded.values())
    print(f"Recorded {len(recorded):,} cases, of which {refused:,} are errors.")


def differences(before, after, place=""):
    """Each place that differs, with both values and whether that is only rounding."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {**before, **after}:
            yield from differences(before.get(key), after.get(key), f"{place}.{key}")
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for i, pair in enumerate(zip(before, after, strict=True)):
            yield from differences(*pair, f"{place}[{i}]")
    elif repr(before) != repr(after):
        numbers = isinstance(before, float) and isinstance(after, float)
        close = numbers and math.isclose(before, after, rel_tol=ROUNDING, abs_tol=ROUNDING)
        yield place, before, after, close


def compare(*paths):
    before, after = (json.loads(Path(path).read_text()) for path in paths)
    rounded = changed = 0
    for name in after:
        found = list(differences(before.get(name), after[name]))
        real = [entry[:3] for entry in found if not entry[3]]
        rounded, changed = rounded + (bool(found) and not real), changed + bool(real)
        for place, old, new in real[:3]:
            print(f"{name} {place} (of {len(real)})\n  - {old!r:.300}\n  + {new!r:.300}")
    print(f"Of {len(after):,} cases, {changed:,} changed, and {rounded:,} more only by rounding.")
    return bool(changed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    given = parser.parse_args()
    if given.action == "record":
        record(given.paths[0], given.only)
    else:
        sys.exit(compare(*given.paths))
