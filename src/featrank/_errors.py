"""The error that bad input raises, and help in wording it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice
from math import inf
from numbers import Real


class InputError(ValueError):
    """The data or the options cannot be used. The message names the cause and the remedy."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """' Did you mean ...?' with the choice nearest to `word`, or '' if none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), folded, n=1, cutoff=0.5)
    return f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items, quoted, for a message."""
    shown = [repr(str(item)) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def check_choice(option: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a `value` that is not among `choices`."""
    choices = list(choices)
    if value not in choices:
        raise InputError(
            f"Unknown {option} {value!r}.{suggest(str(value), choices)} "
            f"Choose from: {', '.join(choices)}."
        )


def check_count(option: str, value: object, least: int = 1, most: int | None = None) -> None:
    """Refuse a `value` that is not a whole number from `least` to `most`."""
    index = getattr(value, "__index__", None)
    if index is None or isinstance(value, bool) or index() < least or index() > (most or index()):
        span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{option} must be a whole number {span}, not {value!r}.")


def check_positive(option: str, value: object) -> None:
    """Refuse a `value` that is not a finite number above zero."""
    if not isinstance(value, Real) or isinstance(value, bool) or not 0 < float(value) < inf:
        raise InputError(f"{option} must be a number above 0, not {value!r}.")


def check_share(option: str, value: object, *, whole: bool = False) -> None:
    """Refuse a `value` that is not a number above 0 and below 1, or up to 1 if `whole`."""
    share = float(value) if isinstance(value, Real) and not isinstance(value, bool) else -1
    if not (0 < share < 1 or (whole and share == 1)):
        top = "at most 1" if whole else "below 1"
        raise InputError(f"{option} must be a number above 0 and {top}, not {value!r}.")


def check_limit(what: str, size: int, limit: int, remedy: str) -> None:
    """Refuse a `size` above `limit`. `what` holds {} where the size goes."""
    if size > limit:
        raise InputError(f"{what.replace('{}', f'{size:,}')}; the limit is {limit:,}. {remedy}")


def check_keywords(given: Iterable[str], known: Sequence[str]) -> None:
    """Refuse a keyword argument as Python would, had the function listed them all."""
    for name in given:
        if name not in known:
            raise TypeError(f"Unexpected keyword argument {name!r}.{suggest(name, known)}")


def error_text(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
