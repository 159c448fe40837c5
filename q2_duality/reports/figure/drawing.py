"""Draws one panel of a scene with matplotlib."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba, to_rgba_array
from matplotlib.patches import FancyArrowPatch, Polygon

from ...core.layout import palette
from .labels import Labels
from .legend import BESIDE_FROM
from .marks import Mark
from .roles import Direction, Grouping
from .scene import Panel, Scene
from .shapes import Shapes
from .style import (
    SYMBOL_COLOUR,
    Layer,
    letters_in,
    marker_of,
    marker_style,
    panel_size,
    style_ticks,
    text_style,
    wrapped,
)

_ZERO_COLOUR = "#dfe3e8"
_LABEL_LETTERS = 22
# More samples than this, as shapes, make a file that is slow to open.
_PIXELS_ABOVE = 20_000


def draw_panel(ax: Axes, scene: Scene, panel: Panel) -> Labels:
    most = max(len(each.rows) for each in scene.panels)
    width = float(np.clip(13 / most**0.23, 1.8, 6) * min(1, panel_size(ax).min() / 220) ** 0.5)
    labels = Labels(ax, panel.points, width / 2)
    _samples(ax, scene, panel, width)
    _shapes(ax, labels, panel.shapes, width)
    for mark in panel.marks:
        _mark(ax, labels, mark, width)
    _frame(ax, panel)
    return labels


def shades_of(colours: Grouping | None) -> ScalarMappable | None:
    if colours is None or colours.shades is None:
        return None
    ramp = LinearSegmentedColormap.from_list("gradient", colours.ramp)
    return ScalarMappable(Normalize(np.nanmin(colours.shades), np.nanmax(colours.shades)), ramp)


def _shapes(ax: Axes, labels: Labels, shapes: Shapes, width: float) -> None:
    for outline in shapes.outlines:
        # Many fills, one over another, would darken the samples.
        fill = to_rgba(outline.colour, min(0.08, 0.24 / len(shapes.outlines)))
        look = {"edgecolor": outline.colour, "facecolor": fill}
        ax.add_patch(Polygon(outline.corners, linewidth=0.8, zorder=Layer.OUTLINES, **look))
        labels.outlines.append(np.vstack([outline.corners, outline.corners[0]]))
    for band in shapes.bands:
        # Not as a patch, which would widen the limits: a wide band would flatten the samples.
        fill = to_rgba(band.colour, 0.22)
        ax.add_artist(Polygon(band.corners, linewidth=0, facecolor=fill, zorder=Layer.OUTLINES))
    for lines, thickness in ((shapes.trends, 1.6), (shapes.boxes, 0.7)):
        for line in lines:
            ax.plot(*line.corners.T, color=line.colour, linewidth=thickness, zorder=Layer.TRENDS)
            labels.outlines.append(line.corners)
    for path in shapes.paths:
        look = {"color": path.colour, "alpha": 0.8 if len(shapes.paths) < 15 else 0.4}
        ax.plot(*path.corners.T, linewidth=0.6, zorder=Layer.PATHS, **look)
        _head(ax, path.corners[-2:], width / 2, zorder=Layer.PATHS, **look)


def _frame(ax: Axes, panel: Panel) -> None:
    style_ticks(ax, ax.xaxis, ax.yaxis)
    # A legend below the panel will take some of its height.
    lengths = panel_size(ax) * (1.05, 0.9 if panel_size(ax)[0] >= BESIDE_FROM else 0.75)
    sides = zip(panel.directions, (ax.xaxis, ax.yaxis), (ax.axvline, ax.axhline), lengths)
    for direction, axis, line, length in sides:
        axis.set_label_text(_title(direction, letters_in(length)), **text_style())
        axis.labelpad = 3
        if direction.axis is not None and direction.values.min() < 0:
            line(0, color=_ZERO_COLOUR, linewidth=0.6, zorder=Layer.ZERO)
        if ticks := direction.ticks:
            _level_ticks(axis, ticks, length)
            ax.set(**{f"{axis.axis_name}lim": (-0.5, len(ticks) - 0.5)})
    ax.margins(0.12 if panel.marks else 0.06)
    if panel.is_map:
        # Widening the limits keeps the frames of a grid in line, but shared limits cannot widen.
        shared = ax.get_shared_x_axes().get_siblings(ax) + ax.get_shared_y_axes().get_siblings(ax)
        ax.set_aspect("equal", adjustable="box" if len(shared) > 2 or panel.title else "datalim")
    ax.autoscale_view()


def _level_ticks(axis: Axis, ticks: Sequence[str], length: float) -> None:
    """Names across the panel are turned if they would run into each other."""
    room = length / len(ticks)
    names = [wrapped(name, letters_in(room) if axis.axis_name == "x" else 30) for name in ticks]
    longest = max(len(line) for name in names for line in name.splitlines())
    style = text_style(small=True)
    if axis.axis_name == "x" and longest * 0.55 * style["fontsize"] > room:
        names, style = [wrapped(name, 30) for name in ticks], style | {"rotation": 90}
    axis.set_ticks(range(len(ticks)), names, **style)


def _title(direction: Direction, letters: int) -> str:
    if len(direction.title) <= letters:
        return direction.title
    if direction.axis is None:
        return wrapped(direction.title, max(letters, 10))
    return direction.title.replace(" (", "\n(")


def _samples(ax: Axes, scene: Scene, panel: Panel, width: float) -> None:
    points, rows, colours, symbols = panel.points, panel.rows, scene.colours, scene.symbols
    fills = to_rgba_array([palette.COLOURS[0]] * len(points))
    shapes, faint = np.full(len(points), palette.SYMBOLS[0], object), np.zeros(len(points), bool)
    # Ids often follow the groups, so in their order the last group would hide the others.
    order = np.random.default_rng(0).permutation(len(points))
    if colours:
        entries, codes = colours.key.entries, colours.key.codes[rows]
        fills = to_rgba_array([entry.colour for entry in entries])[codes]
        faint = np.array([entry.kind != "level" for entry in entries])[codes]
        if shades := shades_of(colours):
            values = np.asarray(colours.shades)[rows]
            fills[~faint] = shades.to_rgba(values[~faint])
            order = np.argsort(values, kind="stable") if colours.rises else order
    if symbols:
        shapes = np.array([entry.symbol for entry in symbols.key.entries])[symbols.key.codes[rows]]
    fills[:, 3] = 0.9 if len(scene.rows) < 300 else 0.75
    if panel.shapes.trends:
        fills[:, 3] *= 0.55
    options = {"zorder": Layer.SAMPLES, "rasterized": len(points) > _PIXELS_ABOVE}
    for layer in (faint, ~faint):
        names, sizes = np.unique(shapes[layer], return_counts=True)
        for shape in names[np.argsort(-sizes, kind="stable")]:
            chosen = order[(layer & (shapes == shape))[order]]
            style = marker_style(shape, fills[chosen], width)
            ax.scatter(*points[chosen].T, **options, **style)


def _mark(ax: Axes, labels: Labels, mark: Mark, sample_width: float) -> None:
    text = text_style(small=True) | {"color": palette.INK}
    radius = 1.0
    if mark.kind == "sample":
        radius, text["color"] = sample_width / 2, SYMBOL_COLOUR
    elif mark.kind == "point":
        radius = 2.5
        ax.plot(*mark.at, "+", color=mark.colour, ms=2 * radius, mew=0.9, zorder=Layer.ARROWS)
    elif mark.kind == "centroid":
        radius, text["fontweight"] = 4, "bold"
        edge = {"markeredgecolor": "black", "markeredgewidth": 0.9}
        marker = marker_of(mark.symbol, 6.5)
        ax.plot(*mark.at, color=mark.colour, zorder=Layer.CENTROIDS, **marker, **edge)
    else:
        if mark.kind == "vector":
            text |= {"fontweight": "bold", "color": mark.colour}
        shaft = np.array([(0, 0), mark.at])
        look = {"color": mark.colour, "zorder": Layer.ARROWS}
        line = {"linewidth": 1.2 if mark.kind == "vector" else 0.7, "solid_capstyle": "butt"}
        # The shaft stops short, or its blunt end would show beyond the head's point.
        ax.plot(*(0.99 * shaft).T, **line, **look)
        _head(ax, shaft, 0, **look)
        labels.shafts.append(shaft)
    name = wrapped(mark.name, _LABEL_LETTERS)
    if len(mark.name) > _LABEL_LETTERS and ", unnamed " in mark.name:
        name = mark.name.replace(", unnamed ", ",\nunnamed ")
    is_arrow = mark.kind in ("arrow", "vector")
    labels.add(
        name, mark.at, radius, is_arrow, fontstyle="italic" if mark.italic else "normal", **text
    )


def add_notes(ax: Axes, labels: Labels, notes: list[str]) -> None:
    if not notes:
        return
    style, (width, height) = text_style(small=True), panel_size(ax)
    words = "\n".join(wrapped(note, letters_in(0.9 * width, small=True)) for note in notes)
    labels.note(words, color=palette.INK, **style)
    # Room above the highest mark, in case no corner is empty.
    room = 1.5 * len(words.splitlines()) * style["fontsize"] / height * ax.dataLim.height
    ax.update_datalim([(ax.dataLim.x0, ax.dataLim.y1 + room)])
    ax.autoscale_view()


def _head(ax: Axes, ends: np.ndarray, stop: float, **look: object) -> None:
    """An arrow's head alone, `stop` points short of the end, so that it is solid on any shaft."""
    head = {"arrowstyle": "-|>,head_length=4.5,head_width=1.7", "mutation_scale": 1}
    patch = FancyArrowPatch(*ends, shrinkA=0, shrinkB=stop, linewidth=0, **head, **look)
    ax.add_artist(patch).set_in_layout(False)
