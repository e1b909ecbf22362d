"""Which features of a table matter, how far that can be trusted, and which to keep."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from featrank._errors import InputError
from featrank._version import __version__

# Names load on first use, so that `import featrank` and `featrank --help` stay quick.
_HOMES = {
    "Agreement": "results.agreement",
    "Audit": "results.audit",
    "C45Classifier": "estimators.c45",
    "CombinedComparison": "results.comparison",
    "Comparison": "results.comparison",
    "EnsembleClassifier": "estimators.ensemble",
    "Ranking": "results.ranking",
    "Report": "results.report",
    "Selection": "results.selection",
    "Selector": "estimators.selector",
    "Stabilities": "results.stability",
    "Stability": "results.stability",
    "agreement": "studies.agreement",
    "audit": "studies.audit",
    "combine_comparisons": "studies.comparison",
    "compare": "studies.comparison",
    "load": "results.store",
    "rank": "studies.ranking",
    "read": "io",
    "read_table": "io",
    "report": "studies.overview",
    "score_func": "estimators.selector",
    "select": "studies.selection",
    "stability": "studies.stability",
}
_MODULES = ("measures", "methods")

__all__ = ["InputError", "__version__", *_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"featrank.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'featrank' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"featrank.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
