"""The small data sets that come with scikit-learn."""

import pandas as pd

from featrank._errors import check_choice
from featrank.io.loaded import Loaded

_TARGETS = {
    "breast-cancer": "diagnosis",
    "iris": "species",
    "wine": "cultivar",
    "digits": "digit",
    "diabetes": "progression",
}
EXAMPLES = tuple(_TARGETS)


def example(name: str) -> Loaded:
    """One of `EXAMPLES`, with class names as labels. Diabetes has a numeric target.

    Parameters
    ----------
    name : str
        "breast-cancer", "iris", "wine", "digits" or "diabetes".

    Returns
    -------
    Loaded
        The table, as `read_table` gives one.

    Examples
    --------
    >>> from featrank.io import example
    >>> example("wine").y.name
    'cultivar'
    """
    name = name.lower().replace("_", "-")
    check_choice("example", name, EXAMPLES)
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")(as_frame=True)
    y = bunch.target
    if "target_names" in bunch:
        labels = [str(label) for label in bunch.target_names]
        y = pd.Series(pd.Categorical.from_codes(y, labels))
    return Loaded(
        bunch.data.rename(columns=str), y.rename(_TARGETS[name]), name=f"the {name} example"
    )
