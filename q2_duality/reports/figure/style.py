"""How a static figure looks, without touching matplotlib's global settings."""

import re
import textwrap
from enum import IntEnum
from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from ...core.layout import palette

_PRINT_SIZE, _SMALLER = 8, 7 / 8
# The width of an average letter, in font sizes.
_LETTER = 0.56
SYMBOL_COLOUR = "#5a6573"
_EDITABLE_TEXT = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.fonttype": "none"}


class Layer(IntEnum):
    """From the back to the front. A label's pale rim may dim a sample, but never an arrow."""

    ZERO, OUTLINES, PATHS, SAMPLES, TRENDS, LABELS, LEADERS, ARROWS, CENTROIDS = range(9)


def _polygon(*corners: tuple[float, float]) -> Path:
    return Path([*corners, corners[0]], closed=True)


def _star(points: int, inner: float, turn: float) -> Path:
    angles = turn + np.arange(2 * points) * np.pi / points
    return _polygon(*(np.array([np.cos(angles), np.sin(angles)]) * np.tile([1, inner], points)).T)


# Each symbol's marker, and the width that gives it about the weight of the circle.
_MARKERS = {
    "circle": ("o", 1),
    "circle-open": ("o", 0.9),
    "square": ("s", 0.9),
    "triangle-up": ("^", 1.1),
    "diamond": ("D", 0.85),
    "triangle-down": ("v", 1.1),
    "cross": ("P", 1.15),
    "x": ("X", 1.15),
    "star": ("*", 1.5),
    "pentagon": ("p", 1.15),
    "hexagon": ("h", 1.05),
    "triangle-left": ("<", 1.1),
    "triangle-right": (">", 1.1),
    "hourglass": (_polygon((-1, 1), (1, 1), (-1, -1), (1, -1)), 1),
    "bowtie": (_polygon((-1, 1), (-1, -1), (1, 1), (1, -1)), 1),
    "diamond-tall": ("d", 1),
    "diamond-wide": (_polygon((-1, 0), (0, 0.6), (1, 0), (0, -0.6)), 1.4),
    "star-square": (_star(4, 0.45, np.pi / 4), 1),
    "hexagram": (_star(6, 0.58, np.pi / 2), 1.3),
    "star-triangle-up": (_star(3, 0.3, np.pi / 2), 1.5),
}


def marker_style(symbol: str, colour: Any, width: float) -> dict[str, Any]:
    """Arguments of `scatter` for marks about `width` points across."""
    marker, scale = _MARKERS[symbol]
    style = {"marker": marker, "s": (scale * width) ** 2}
    if symbol == palette.BLANK_SYMBOL:
        return style | {"facecolors": "none", "edgecolors": colour, "linewidths": 0.7}
    outline = {"edgecolors": (0, 0, 0, 0.45), "linewidths": 0.3 if width > 3.5 else 0}
    return style | outline | {"facecolors": colour}


def marker_of(symbol: str, width: float) -> dict[str, Any]:
    """Arguments of `plot` for one mark about `width` points across."""
    marker, scale = _MARKERS[symbol]
    return {"marker": marker, "markersize": scale * width, "linestyle": "none"}


def text_style(small: bool = False) -> dict[str, Any]:
    """Text that is never read as mathematics, at a size for print unless the user has set one."""
    size = mpl.rcParams["font.size"]
    size = _PRINT_SIZE if size == mpl.rcParamsDefault["font.size"] else size
    return {"fontsize": size * (_SMALLER if small else 1), "parse_math": False, "usetex": False}


def letters_in(points: float, small: bool = False) -> int:
    """About how many letters fit in a line that long."""
    return max(8, int(points / text_style(small)["fontsize"] / _LETTER))


def wrapped(text: str, letters: int) -> str:
    """`text` in lines of about so many letters. Nothing is cut, and only a huge word is split."""
    text = re.sub(r"\S{50}(?=\S)", "\\g<0> ", text)
    return textwrap.fill(text, letters, break_long_words=False, break_on_hyphens=False)


def style_ticks(ax: Axes, *axes: Axis) -> None:
    """Small ticks, with numbers in full: 20081028 is a date, not 2.0081028e7."""
    ax.tick_params(labelsize=text_style(small=True)["fontsize"], length=2.5, width=0.6, pad=2)
    for axis in axes:
        numbers = ScalarFormatter(useOffset=False)
        numbers.set_powerlimits((-5, 9))
        axis.set_major_formatter(numbers)
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))
    for spine in ax.spines.values():
        spine.set_linewidth(0.6)


def panel_size(ax: Axes) -> np.ndarray:
    """The width and height, in points, that the layout has given `ax` so far."""
    return ax.get_position(original=True).size * ax.figure.bbox.size * 72 / ax.figure.dpi


def keep_text_editable(ax: Axes) -> None:
    """Make this figure's `savefig` write text as text, for which the settings are global."""
    figure = ax.figure.canvas.figure
    figure.savefig = partial(_save, figure)


def _save(figure: Figure, fname: Any, *args: Any, **options: Any) -> None:
    # PdfPages embeds its fonts when it is closed, and the setting must be the same then.
    with mpl.rc_context({} if isinstance(fname, PdfPages) else _EDITABLE_TEXT):
        type(figure).savefig(figure, fname, *args, **options)
