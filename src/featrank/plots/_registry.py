"""Which plots each result has."""

from collections.abc import Callable
from typing import Any, TypeVar

from matplotlib.axes import Axes

# A plot asks for its axes once it knows what size, in inches, a new figure should have.
Canvas = Callable[[tuple[float, float]], Axes]
Drawing = TypeVar("Drawing", bound=Callable[..., Any])

PLOTS: dict[type, dict[str, Callable[..., Axes]]] = {}


def draws(result: type, kind: str) -> Callable[[Drawing], Drawing]:
    """Declare `function(result, canvas, **options) -> Axes`. A result's first is its default."""

    def declare(function: Drawing) -> Drawing:
        PLOTS.setdefault(result, {})[kind] = function
        return function

    return declare
