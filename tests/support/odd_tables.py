"""A small table with every kind of column and with names that markup would act on."""

from functools import cache

import numpy as np
import pandas as pd

import featrank as fr

SCRIPT, DOLLARS, FORMULA, JAPANESE = "</script><img src=//a.invalid>", "$x$", "=1+1", "年齢"
LONG = "_a_very_long_name" * 5
LABELS = ("<script>", "$\\frac$")


def table(n=240):
    rng = np.random.default_rng(0)
    positive = np.arange(n) % 2 == 1
    left = rng.integers(2, size=n)
    columns = {
        SCRIPT: rng.normal(size=n) + 2.5 * positive,
        DOLLARS: rng.normal(size=n) + 1.5 * positive,
        FORMULA: np.where(rng.random(n) < 0.3 + 0.4 * positive, "<!--", "@home"),
        JAPANESE: rng.integers(20, 70, n) + 15 * positive,
        LONG: np.where(rng.random(n) < 0.2, np.nan, rng.lognormal(positive, 2)),
        "opened": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
        "left": left,
        'right, "quoted"': left ^ positive,
        "empty": np.nan,
    }
    X = pd.DataFrame(columns).assign(copy=2 * columns[DOLLARS])
    return X, pd.Series(np.take(LABELS, positive), name="<b>outcome</b>")


@cache
def report():
    return fr.report(*table(), n_resamples=10, n_jobs=1)
