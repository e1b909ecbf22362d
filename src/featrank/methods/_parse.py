"""From whatever users pass as a method to a `Method`."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Any

from featrank._errors import InputError, check_choice, suggest
from featrank._text import split_outside_brackets, typed
from featrank.methods._base import REGISTRY, Method, suited
from featrank.methods._estimator import Estimator
from featrank.methods._functions import Function


def as_method(given: Any, task: str | None = None) -> Method:
    """Whatever a study takes as a method, as a `Method`.

    Parameters
    ----------
    given : str, Method, estimator or function
        A key with options, a method object, a scikit-learn estimator or a function.
    task : str, optional
        "classification" or "regression". The method is then checked against it and fitted to it.

    Returns
    -------
    Method
        The method.

    Examples
    --------
    >>> from featrank.methods import as_method
    >>> as_method("knn:k=7")
    KNN(metric=None, k=7)
    """
    method = given() if isinstance(given, type) else given
    if isinstance(method, str):
        method = parse(method)
    elif hasattr(method, "fit"):
        method = Estimator(method)
    elif not callable(method):
        raise InputError(
            "A method is a key such as 'knn', a featrank.methods object, a scikit-learn "
            f"estimator or a function (X, y) -> scores, not {given!r}."
        )
    elif not isinstance(method, Method):
        method = Function(method)
    return method if task is None else suited(method, task)


def as_methods(given: Iterable[Any], metric: Any = None) -> list[Method]:
    """Distinct methods, with any `metric` set on those that are cross-validated."""
    methods = [as_method(one) for one in given]
    if not methods:
        raise InputError("The list of methods is empty.")
    if metric is not None and not any(method.cross_validated for method in methods):
        keys = " or ".join(method.key for method in methods)
        raise InputError(f"{keys} is not cross-validated, so it takes no metric.")
    methods = [with_metric(method, metric) for method in methods]
    for i, method in enumerate(methods):
        if method in methods[:i]:
            raise InputError(f"The method {method} is listed twice. Give each once.")
    return methods


def with_metric(method: Any, metric: Any) -> Method:
    takes_it = metric is not None and method.cross_validated
    return replace(method, metric=metric) if takes_it else method


def installed() -> dict[str, type[Method]]:
    """The registry, with the methods of other packages' "featrank.methods" entry points."""
    from importlib.metadata import entry_points

    for entry in entry_points(group="featrank.methods"):
        entry.load()
    return REGISTRY


def parse(text: str) -> Method:
    """A key with options, as a method.

    >>> parse("ensemble:members=lr+(knn:k=7),aggregate=max").members[1].k
    7
    """
    key, _, options = text.strip().partition(":")
    key = key.strip().lower().replace("-", "_")
    check_choice("method", key, REGISTRY if key in REGISTRY else installed())
    known = [option.name for option in fields(REGISTRY[key])]
    values = {}
    for option in split_outside_brackets(options, ","):
        name, equals, value = (part.strip() for part in option.partition("="))
        if not equals or name not in known:
            raise InputError(
                f"Cannot read the option {option!r} of {key}.{suggest(name, known)} "
                f"Write name=value; its options are: {', '.join(known) or 'none'}."
            )
        values[name] = typed(value)
    return REGISTRY[key](**values)
