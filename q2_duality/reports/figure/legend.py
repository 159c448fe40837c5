"""The legend and the colour bar of a static figure."""

from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from matplotlib.transforms import ScaledTranslation

from ...core.layout import palette
from .roles import Grouping
from .scene import Scene
from .style import SYMBOL_COLOUR, marker_style, panel_size, style_ticks, text_style, wrapped

_LETTERS = 30
_TAXON_POINT = "+"
_MARKER_WIDTH = 5
# In points: a panel at least this wide has its legend beside it.
BESIDE_FROM = 270
# In units of the font's size.
_HANDLE, _AFTER_HANDLE, _BETWEEN_COLUMNS, _ROW = 1.0, 0.4, 1.0, 1.4
_GUTTER = 5  # under the ticks and the title of the upright axis


@dataclass(frozen=True)
class Section:
    """A column's name, and the name, symbol and colour of each of its entries."""

    title: str
    entries: list[tuple[str, str, str]]


@dataclass(frozen=True)
class _Row:
    text: str
    handle: Artist | None = None


def sections_of(scene: Scene) -> list[Section]:
    colours, symbols, sections = scene.colours, scene.symbols, []
    if colours and colours is not symbols:
        entries = [
            (entry.name, palette.SYMBOLS[0], entry.colour)
            for entry in colours.key.among(scene.rows).entries
            if colours.shades is None or entry.kind == "blank"
        ]
        sections += [Section(colours.title, entries)] if entries else []
    if symbols:
        entries = [
            (entry.name, entry.symbol, entry.colour if symbols is colours else SYMBOL_COLOUR)
            for entry in symbols.key.among(scene.rows).entries
        ]
        sections.append(Section(symbols.title, entries))
    if any(mark.kind == "point" for mark in scene.panels[0].marks):
        sections.append(Section("Also drawn", [("Taxa", _TAXON_POINT, palette.FEATURE_COLOUR)]))
    return sections


def add_colour_bar(
    beside: Axes | list[Axes], shades: ScalarMappable, colours: Grouping | None
) -> None:
    if isinstance(beside, Axes):
        bar = beside.figure.colorbar(shades, cax=beside.inset_axes((1.03, 0.2, 0.035, 0.6)))
    else:
        bar = beside[0].figure.colorbar(shades, ax=beside, shrink=0.6, pad=0.015)
    style_ticks(bar.ax, bar.ax.yaxis)
    bar.set_label(wrapped(colours.title if colours else "", 40), **text_style())


def add_legend(ax: Axes, sections: list[Section], right_is_free: bool) -> None:
    """One legend, so that `ax.get_legend()` reaches all: beside a wide panel, or else below."""
    style = text_style(small=True)
    size, (width, height) = style["fontsize"], panel_size(ax)
    titled = len(sections) == 1
    blocks = [_rows(ax, section, heading=not titled) for section in sections]
    stacked = [row for block in blocks for row in (_Row(""), *block)][1:]
    tall = (sum(1 + row.text.count("\n") for row in stacked) + 1) * _ROW * size
    if right_is_free and width >= BESIDE_FROM and tall <= height:
        columns, place = [stacked], {"loc": "upper left", "bbox_to_anchor": (1.02, 1)}
    else:
        columns = _in_columns(blocks, width / size + _GUTTER * ax.axison)
        left = np.clip(_width(columns) - width / size, 0, _GUTTER)
        ticks = max((tick.get_text().count("\n") for tick in ax.get_xticklabels()), default=0)
        lines = 2 + ticks + ax.get_xlabel().count("\n")
        # Under several panels, the legend hangs from a strip that has no axes to clear.
        below = _shift(ax, -left * size, -(10 + _ROW * lines * size) * ax.axison)
        place = {
            "loc": "upper left",
            "bbox_to_anchor": (0, 0),
            "bbox_transform": ax.transAxes + below,
        }
    rows = [row for column in columns for row in column]
    legend = ax.legend(
        [row.handle or Line2D([], [], linestyle="none") for row in rows],
        # The names are set afterwards, as matplotlib drops any that starts with an underscore.
        [" "] * len(rows),
        ncols=len(columns),
        title=wrapped(sections[0].title, _LETTERS) if titled else None,
        alignment="left",
        frameon=False,
        fontsize=size,
        borderpad=0,
        borderaxespad=0,
        labelspacing=_ROW - 1,
        handlelength=_HANDLE,
        handletextpad=_AFTER_HANDLE,
        columnspacing=_BETWEEN_COLUMNS,
        scatterpoints=1,
        scatteryoffsets=[0.5],
        **place,
    )
    legend.get_title().set(fontweight="bold", **style)
    for text, row in zip(legend.get_texts(), rows):
        text.set(text=row.text or " ", **style)
        if row.handle is None:
            outdented = text.get_transform() + _shift(ax, -(_HANDLE + _AFTER_HANDLE) * size, 0)
            text.set(fontweight="bold", transform=outdented)


def _shift(ax: Axes, right: float, up: float) -> ScaledTranslation:
    """A move by so many points."""
    return ScaledTranslation(right / 72, up / 72, ax.figure.dpi_scale_trans)


def _rows(ax: Axes, section: Section, heading: bool) -> list[_Row]:
    rows = [_Row(wrapped(section.title, _LETTERS))] if heading else []
    for name, symbol, colour in section.entries:
        if symbol == _TAXON_POINT:
            handle = Line2D([], [], marker=symbol, color=colour, ms=5, mew=0.9, linestyle="none")
        else:
            handle = ax.scatter([], [], **marker_style(symbol, colour, _MARKER_WIDTH))
            handle.remove()
        rows.append(_Row(wrapped(name, _LETTERS), handle))
    return rows


def _in_columns(blocks: list[list[_Row]], room: float) -> list[list[_Row]]:
    """The shortest equal columns that fit in `room` font sizes. Each block starts a new one."""
    headings = int(len(blocks) > 1)
    for depth in range(1, max(map(len, blocks)) + 1):
        columns = [
            [block[0] if start == 1 else _Row("")] * headings + block[start : start + depth]
            for block in blocks
            for start in range(headings, len(block), depth)
        ]
        if _width(columns) <= room:
            longest = max(map(len, columns))
            return [column + [_Row("")] * (longest - len(column)) for column in columns]
    return [[row for block in blocks for row in block]]


def _width(columns: list[list[_Row]]) -> float:
    """In font sizes."""
    font = FontProperties(size=1)

    def of_text(column: list[_Row]) -> float:
        lines = [line for row in column for line in row.text.splitlines()]
        widths = (text_to_path.get_text_width_height_descent(x, font, False)[0] for x in lines)
        return max(widths, default=0)

    around = _HANDLE + _AFTER_HANDLE + _BETWEEN_COLUMNS
    return sum(of_text(column) + around for column in columns) - _BETWEEN_COLUMNS
