"""The methods as typed objects: `KNN(k=7)` is `"knn:k=7"`."""

import pkgutil
import sys
from importlib import import_module

from featrank.methods._base import REGISTRY, Method
from featrank.methods._parse import as_method

for _module in pkgutil.iter_modules(__path__):
    try:
        import_module(f"{__name__}.{_module.name}")
    except Exception as _error:
        print(f"could not import methods.{_module.name}: {_error!r}", file=sys.stderr)
globals().update({_method.__name__: _method for _method in REGISTRY.values()})

__all__ = ["REGISTRY", "Method", "as_method"]
