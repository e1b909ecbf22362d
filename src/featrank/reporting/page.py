"""Filling in the page's template."""

from itertools import product
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from featrank._text import counted, inert
from featrank.methods import REGISTRY
from featrank.reporting.figures import svg
from featrank.reporting.page_data import page_data
from featrank.results._display import shorten, spell_numbers
from featrank.results.audit import KINDS
from featrank.results.report import Interaction, Report

_LOADER = PackageLoader("featrank.reporting")
_TEMPLATES = Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: inert(value) if type(value) is str else value,
)
_TEMPLATES.filters.update(counted=counted, shorten=shorten)


def render(report: Report) -> str:
    """The whole page."""
    data, table_cut = page_data(report)
    return _TEMPLATES.get_template("report.html").render(
        report=report,
        data=data,
        table_cut=table_cut,
        asset=_asset,
        svg=svg,
        grid=_grid,
        kinds=KINDS,
        glossary=_glossary(report),
    )


def _asset(name: str) -> Markup:
    return Markup(_LOADER.get_source(_TEMPLATES, name)[0])


def _glossary(report: Report) -> dict[str, str]:
    """What each method named in the figures is."""
    used = [report.ranking.method]
    if report.agreement is not None:
        used += report.agreement.methods
    if report.comparison is not None:
        used += report.comparison.rankers
    keys = dict.fromkeys(method.partition(":")[0] for method in used)
    return {key: REGISTRY[key].summary() for key in keys if key in REGISTRY}


def _grid(found: Interaction) -> list[tuple[tuple[str, ...], list[dict[str, Any]]]]:
    """An interaction as rows of shaded cells. Its last feature runs across."""
    width = len(found.bins[-1])
    means, sizes = found.means.reshape(-1, width), found.rows.reshape(-1, width)
    # A cell of a few rows can be extreme by luck, so it gets no say in the shading.
    sound = sizes >= min(10, sizes.max())
    low, high = means[sound].min(), means[sound].max()
    shades = np.where(sound, (means - low) / (high - low or 1), 0)
    words = np.reshape(spell_numbers(means.ravel().tolist()), means.shape)
    if found.label is not None:
        words = np.char.mod("%.0f%%", 100 * means)
    return [
        (
            names,
            [
                {"text": str(word) if size else "", "rows": int(size), "shade": round(shade, 2)}
                for word, size, shade in zip(words[i], sizes[i], shades[i], strict=True)
            ],
        )
        for i, names in enumerate(product(*found.bins[:-1]))
        if sizes[i].any()
    ]
