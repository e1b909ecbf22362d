"""What all plots share: colours, labels that stay text, fonts, legends and heat maps."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.text import Text

from featrank._text import inert
from featrank.plots._registry import Canvas
from featrank.results._display import shorten

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
COLOURS = (BLUE, VERMILION, GREEN, ORANGE, "#CC79A7", "#56B4E9", "#000000", "#8C6D31")
MARKERS = "os^DvPX*<>h"  # for print in grey, and for more series than colours
GREY, PALE = "#6B7280", "#E5E7EB"
WIDTH = 5.6  # inches
_ROW_HEIGHT = 0.22
_LONGEST_LABEL = 34


def series(position: int) -> dict[str, Any]:
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def plain(text: object) -> str:
    """Users' text for matplotlib, which would typeset whatever lies between two $."""
    return inert(text).replace("$", r"\$")


def labels(names: Iterable[object]) -> list[str]:
    """Names cut to a legible length. Those that would become alike keep where they differ."""
    whole = [inert(name) for name in names]
    short = [_fit(name, _LONGEST_LABEL) for name in whole]
    alike: dict[str, list[int]] = {}
    for position, name in enumerate(short):
        alike.setdefault(name, []).append(position)
    for positions in alike.values():
        if len(positions) > 1:
            letters = zip(*(whole[position] for position in positions), strict=False)
            shared = next((i for i, same in enumerate(letters) if len(set(same)) > 1), 0)
            for position in positions if shared > 8 else ():
                short[position] = _fit("…" + whole[position][shared - 8 :], _LONGEST_LABEL)
    return [plain(name) for name in short]


def _fit(name: str, width: int) -> str:
    from rich.cells import cell_len

    return shorten(name, width * len(name) // max(cell_len(name), len(name), 1) or width)


def named_rows(
    canvas: Canvas, title: str, names: Sequence[object], spare: int = 0
) -> tuple[Axes, np.ndarray]:
    """Axes with a row for each name, the first on top, and `spare` rows' room for a legend."""
    ax = canvas((WIDTH, max(2.2, 1.2 + _ROW_HEIGHT * (len(names) + spare))))
    rows = np.arange(len(names))
    ax.set_ylabel(title)
    ax.set_yticks(rows, labels(names))
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    tidy(ax, grid="x")
    return ax, rows


def tidy(ax: Axes, grid: Any = "y") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis=grid, color=PALE, linewidth=0.8)
    ax.set_axisbelow(True)


def legend(ax: Axes, entries: Sequence[tuple[Any, object]], columns: int = 3) -> None:
    """A legend of (artist, name) pairs above the axes, where it hides nothing."""
    if not entries:
        return
    artists, names = zip(*entries, strict=True)
    longest = max(map(len, labels(names)))
    columns = (
        len(names)
        if sum(len(str(name)) + 6 for name in names) < 66
        else min(columns, 76 // (longest + 6))
    )
    box = ax.legend(
        artists,
        ["-"] * len(names),  # matplotlib would drop a name that starts with an underscore
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        frameon=False,
        fontsize="small",
        borderaxespad=0.2,
        columnspacing=1.2,
        handletextpad=0.5,
    )
    for text, name in zip(box.get_texts(), labels(names), strict=True):
        text.set_text(name)


def say(ax: Axes, sentence: str) -> Axes:
    """Words in place of a plot that has nothing to show."""
    ax.text(0.5, 0.5, plain(sentence), ha="center", va="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax


def log_sizes(ax: Axes, sizes: Sequence[int] | np.ndarray) -> None:
    """An x axis of numbers of features: logarithmic if they span much, and in plain digits."""
    low, high = int(min(sizes)), int(max(sizes))
    if high < 12 * low:
        ax.set_xticks(range(low, high + 1, 1 + (high - low) // 11))
        return
    steps = (1,) if high > 1000 * low else (1, 2, 5)
    ticks = [step * 10**power for power in range(10) for step in steps]
    ticks = [tick for tick in ticks if low <= tick <= high]
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.minorticks_off()


class Shading(NamedTuple):
    span: tuple[float, float]
    colours: str
    spec: str  # the format of a cell's number


def heat_map(
    canvas: Canvas, frame: Any, shading: Shading, title: str, axis_labels: tuple[str, ...]
) -> Axes:
    """A DataFrame as coloured cells, each with its number."""
    span, colours, spec = shading
    ax = canvas((max(WIDTH, 1.4 + 0.42 * frame.shape[1]), max(2.6, 1.2 + 0.3 * len(frame))))
    values = frame.to_numpy(float)
    mesh = ax.pcolormesh(values, cmap=colours, vmin=span[0], vmax=span[1], edgecolors="white")
    for (row, column), value in np.ndenumerate(values):
        shade = mesh.cmap(mesh.norm(value))[:3] if np.isfinite(value) else (1, 1, 1)
        ax.text(
            column + 0.5,
            row + 0.5,
            format(value, spec) if np.isfinite(value) else "n/a",
            ha="center",
            va="center",
            fontsize="medium" if values.shape[1] <= 6 else "small",
            color="white" if np.dot(shade, (0.3, 0.59, 0.11)) < 0.52 else "black",
            in_layout=False,
        )
    name_cells(ax, frame.columns, frame.index)
    ax.set_title(title, fontsize="medium", loc="right")
    ax.set(xlabel=axis_labels[0], ylabel=axis_labels[1])
    return ax


def name_cells(ax: Axes, across: Sequence[object], down: Sequence[object]) -> None:
    """Label a grid of unit cells, the first row on top."""
    names = labels(across)
    slanted: Any = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    crowded = max(map(len, names)) * len(names) > 44
    ax.set_xticks(np.arange(len(names)) + 0.5, names, **(slanted if crowded else {}))
    ax.set_yticks(np.arange(len(down)) + 0.5, labels(down))
    ax.set_ylim(len(down), 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def find_fonts(ax: Axes) -> None:
    """Give text that the usual font cannot draw the installed fonts that can."""
    for text in ax.findobj(Text):
        letters = text.get_text()
        if not letters.isascii():
            usual = font_manager.findfont(text.get_fontproperties())
            lacking = frozenset(map(ord, letters)) - _letters_of(usual)
            if lacking:
                text.set_fontfamily([*mpl.rcParams["font.family"], *_families_with(lacking)])


@cache
def _letters_of(path: str) -> frozenset[int]:
    try:
        return frozenset(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # a font that was removed, or that holds only pictures
        return frozenset()


def _families_with(lacking: frozenset[int]) -> list[str]:
    fonts = [font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name]
    fonts.sort(key=lambda font: ("Sans" not in font.name, "Mono" in font.name, font.name))
    families = []
    for font in fonts:
        if lacking and font.style == "normal" and lacking & _letters_of(font.fname):
            families.append(font.name)
            lacking -= _letters_of(font.fname)
    return families
