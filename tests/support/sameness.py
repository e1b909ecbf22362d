"""Exact comparison of results and of all that they can hold."""

from dataclasses import fields, is_dataclass

import numpy as np
import pandas as pd


def assert_same(found, expected):
    assert type(found) is type(expected)
    if is_dataclass(expected):
        for field in fields(expected):
            if field.init:  # the others are not saved
                assert_same(getattr(found, field.name), getattr(expected, field.name))
    elif isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(found, expected, check_exact=True)
    elif isinstance(expected, pd.Series):
        pd.testing.assert_series_equal(found, expected, check_exact=True)
    elif isinstance(expected, np.ndarray):
        assert (found.dtype.kind, found.shape) == (expected.dtype.kind, expected.shape)
        assert found.dtype == expected.dtype or expected.dtype.kind == "U"
        assert_same(found.ravel().tolist(), expected.ravel().tolist())
    elif isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert repr(found) == repr(expected)
