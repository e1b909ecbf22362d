"""Small tables for the tests of files on disk and of clusters."""

import numpy as np
import pandas as pd

from featrank._options.reading import ReadOptions
from featrank._parallel import Runner
from featrank.io.reading import open_table


def counts(n_rows, n_columns):
    """Mostly zeros, with the first three columns linked to the class."""
    rng = np.random.default_rng(0)
    y = rng.permutation(n_rows) % 2
    X = rng.poisson(0.3, (n_rows, n_columns))
    X[:, :3] += rng.poisson(y[:, None], (n_rows, 3))
    return X.astype(np.float64), y


def messy():
    """300 rows with every kind of column, and the target "outcome"."""
    rng = np.random.default_rng(0)
    y = rng.permutation(300) % 2
    X = rng.normal(size=(300, 40)) + y[:, None] * (np.arange(40) < 3)
    X[rng.random(X.shape) < 0.03] = np.nan
    X[5, 4] = np.inf
    return pd.DataFrame(X, columns=[f"g{j}" for j in range(40)]).assign(
        visits=rng.poisson(2 + y).astype(np.int8),
        town=np.where(y & (rng.random(300) < 0.3), "Rome", rng.choice(["Oslo", "Bern", None], 300)),
        grade=pd.Categorical(rng.choice(list("cab"), 300), list("abc")),
        amount=rng.integers(1000, size=300).astype(str),
        member=rng.random(300) < 0.3 + 0.2 * y,
        day=pd.to_datetime(rng.integers(900, size=300), unit="D"),
        outcome=np.array(["well", "ill"])[y],
    )


def on_disk(path, **options):
    """A file's `Loaded`, with its features left where they are."""
    purpose = "table" if "target" in options else "features"
    return open_table(path, ReadOptions(**options, purpose=purpose), Runner())
