"""The report's figures: the results' own plots, as SVG to go inside a page."""

import io
import re
import warnings
from typing import Any

from markupsafe import Markup
from matplotlib import style

from featrank.plots import figure
from featrank.results.base import Result

_HEIGHT = 3.9  # inches, the same for all so that figures line up side by side
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))


def svg(result: Result, kind: str, **options: Any) -> Markup:
    """A plot whose words stay text, which the browser draws in its own fonts."""
    settings = {"svg.fonttype": "none", "svg.hashsalt": kind, "font.size": 10.5}
    written = io.StringIO()
    with style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        drawn = figure(result, kind, **options)
        drawn.set_figheight(_HEIGHT)
        drawn.savefig(written, format="svg", metadata=_NO_METADATA)
    text = written.getvalue()
    # Nothing refers to the groups' ids, which would repeat from figure to figure.
    text = re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :])
    return Markup(re.sub(r"<style.*?</style>", "", text, count=1))  # matplotlib escapes all text
