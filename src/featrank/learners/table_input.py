"""What featrank's scikit-learn estimators share: they take any table as it is."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, validate_data

from featrank._data.frames import as_table
from featrank._data.tables import Table
from featrank._errors import InputError


class TableInput(BaseEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _table(self, X: Any, reset: bool) -> Table:
        plain = isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "biuf"
        if not plain and not hasattr(X, "columns"):  # for scikit-learn's usual messages
            check_array(X, accept_sparse=["csc", "csr", "coo"], dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        return as_table(X)

    def _require(self, y: Any) -> None:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
