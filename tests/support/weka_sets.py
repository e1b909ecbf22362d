"""The 12 data sets that Weka's reference values were computed on."""

import json

import pandas as pd
from sklearn import datasets

import featrank as fr

BUNDLED = ("iris", "wine", "breast_cancer", "digits")
PARQUET = ("musk", "spectf", "coil2000_train", "colon", "internet_ads")
ARFF = ("vote", "labor", "soybean")
NAMES = (*BUNDLED, *PARQUET, *ARFF)


def load(shared, name):
    """X, y and the reference values.

    Columns are float64, or categorical with the declared levels where Weka's are nominal.
    y is categorical, with the classes as text in Weka's order.
    """
    folder = shared / "reference" / "weka"
    reference = json.loads((folder / f"{name}.json").read_text())
    if name in BUNDLED:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    elif name in PARQUET:
        X = pd.read_parquet(shared / "data" / f"{name}.parquet")
        y = X.pop("class")
    else:
        X, y = fr.read(folder / f"{name}.arff", target="Class" if name == "vote" else "class")
    assert list(X.columns) == reference["features"]
    if name not in ARFF:
        X = X.astype("float64")
    return X, y.astype(str).astype(pd.CategoricalDtype(reference["classes"])), reference
