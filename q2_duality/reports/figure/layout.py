"""Lays out a scene's panels, with one legend, in a figure of a journal's width."""

import math
import string

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from ...core.layout import palette
from .drawing import add_notes, draw_panel, shades_of
from .legend import add_colour_bar, add_legend, sections_of
from .scene import Panel, Scene
from .style import keep_text_editable, letters_in, panel_size, text_style, wrapped

# In inches.
_WIDTH, _HEIGHTS, _PAGE_WIDTH = 5.2, (3, 4.4), 7.2
_MARGIN = 0.55  # for ticks and a title


def draw_in(ax: Axes, scene: Scene) -> Axes:
    """A scene of one panel."""
    keep_text_editable(ax)
    if shades := shades_of(scene.colours):
        add_colour_bar(ax, shades, scene.colours)
    add_notes(ax, draw_panel(ax, scene, scene.panels[0]), scene.notes)
    if sections := sections_of(scene):
        add_legend(ax, sections, right_is_free=shades is None)
    return ax


def draw_alone(figure: Figure, scene: Scene) -> Axes:
    """Fill an empty `figure`, and make it about as tall as the map needs."""
    shape = _shape(scene.panels)
    figure.set_size_inches(_WIDTH, np.clip(0.6 + 0.75 * _WIDTH * shape, *_HEIGHTS))
    ax = draw_in(figure.subplots(), scene)
    if legend := ax.get_legend():
        box = legend.get_window_extent().transformed(figure.dpi_scale_trans.inverted())
        if box.x0 > ax.bbox.x1 / figure.dpi:
            # A wide legend leaves a narrower map, which then needs less height.
            height = max((_WIDTH - _MARGIN - box.width) * shape, box.height) + _MARGIN
            figure.set_figheight(np.clip(height, _HEIGHTS[0], figure.get_figheight()))
        else:
            figure.set_figheight(figure.get_figheight() + box.height)
    return ax


def draw_facets(figure: Figure, scene: Scene) -> Axes:
    """Panels with the same axes, above their title, the legend and the notes."""
    count, (across, up) = len(scene.panels), scene.panels[0].directions
    columns = math.ceil(count / math.isqrt(count))
    rows, width = math.ceil(count / columns), (_PAGE_WIDTH - _MARGIN) / max(columns, 2)
    height = width * np.clip(_shape(scene.panels), 0.65, 1.2) + 0.25
    figure.set_size_inches(columns * width + _MARGIN, rows * height + _MARGIN)
    grid = figure.add_gridspec(rows + 3, columns, height_ratios=[1] * rows + [1e-4] * 3, hspace=0)
    panels: list[Axes] = []
    for k, panel in enumerate(scene.panels):
        first = next(iter(panels), None)
        panels.append(
            ax := figure.add_subplot(grid[divmod(k, columns)], sharex=first, sharey=first)
        )
        draw_panel(ax, scene, panel)
        _title(ax, panel.title, "center")
        ax.set(xlabel="", ylabel="")
        ax.tick_params(labelleft=k % columns == 0, labelbottom=k + columns >= count)

    style, strips = text_style(), [_strip(figure, grid[rows + k, :]) for k in range(3)]
    title = wrapped(across.title, letters_in(72 * columns * width))
    strips[0].text(0.5, 0, title, ha="center", va="top", **style)
    notes = wrapped(". ".join(scene.notes), letters_in(72 * columns * width, small=True))
    strips[2].text(0, 0, notes, va="top", color=palette.INK, **text_style(small=True))
    _shared_legend(panels, strips[1], scene)
    middle = 1 - rows * height / 2 / figure.get_figheight()
    figure.supylabel(wrapped(up.title, letters_in(72 * rows * height)), y=middle, **style)
    return panels[0]


def draw_side_by_side(figure: Figure, scenes: list[Scene]) -> None:
    """Lettered scenes of the same samples and colours, with one legend."""
    width = _PAGE_WIDTH / len(scenes)
    shape = np.clip(max(_shape(scene.panels) for scene in scenes), 0.8, 1.1)
    figure.set_size_inches(_PAGE_WIDTH, (width - _MARGIN) * shape + _MARGIN + 0.2)
    grid = figure.add_gridspec(2, len(scenes), height_ratios=[1, 1e-4], hspace=0)
    panels = [figure.add_subplot(grid[0, k]) for k in range(len(scenes))]
    for ax, scene, letter in zip(panels, scenes, string.ascii_uppercase):
        add_notes(ax, draw_panel(ax, scene, scene.panels[0]), scene.notes)
        _title(ax, letter, "left")
    _shared_legend(panels, _strip(figure, grid[1, :]), scenes[0])


def _shape(panels: list[Panel]) -> float:
    """Height over width."""
    shown = [
        each
        for panel in panels
        for each in (panel.points, *(x.corners for x in panel.shapes.outlines))
    ]
    across, up = np.ptp(np.vstack([*shown, *(mark.at for mark in panels[0].marks)]), axis=0)
    return up / across if panels[0].is_map and across else 0.7


def _title(ax: Axes, title: str, side: str) -> None:
    title = wrapped(title, letters_in(panel_size(ax)[0] / 1.05))
    ax.set_title(title, loc=side, fontweight="bold", pad=3, **text_style())


def _strip(figure: Figure, place: SubplotSpec) -> Axes:
    """A row of no height. The layout makes room for what hangs from it."""
    strip = figure.add_subplot(place)
    strip.set_axis_off()
    return strip


def _shared_legend(panels: list[Axes], strip: Axes, scene: Scene) -> None:
    figure = strip.figure
    keep_text_editable(strip)
    if shades := shades_of(scene.colours):
        add_colour_bar(panels, shades, scene.colours)
    if sections := sections_of(scene):
        add_legend(strip, sections, right_is_free=False)
        needed = strip.get_legend().get_window_extent().height / figure.dpi
        figure.set_figheight(figure.get_figheight() + needed)
