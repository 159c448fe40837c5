"""Names on a static figure, placed when it is drawn, as only then is its size known."""

from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.patheffects import Stroke
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from ...core.layout.label_places import Crowd, Label
from ...core.layout.palette import PATH_COLOUR
from ...core.support.messages import listed, warn
from .style import Layer

_RIM = Stroke(linewidth=1.4, foreground="white", alpha=0.85)


class _RimmedText(Text):
    """A thin white rim keeps it legible on samples without hiding them.

    A path effect turns text into outlines, so the text itself is drawn again, on top.
    """

    def draw(self, renderer: RendererBase) -> None:
        for effects in ([_RIM], []):
            self.set_path_effects(effects)
            super().draw(renderer)


@dataclass(frozen=True, eq=False)
class _Name:
    text: Text
    leader: Line2D
    at: np.ndarray
    radius: float
    is_arrow: bool


class Labels(Artist):
    """Draws nothing itself, but moves its texts and their leader lines just before they are drawn.

    Attributes
    ----------
    samples, outlines, shafts : what the texts should keep off, in the units of the data
    """

    def __init__(self, ax: Axes, samples: np.ndarray, sample_radius: float) -> None:
        super().__init__()
        self.samples, self.sample_radius = samples, sample_radius
        self.outlines: list[np.ndarray] = []
        self.shafts: list[np.ndarray] = []
        self._names: list[_Name] = []
        self._note: Text | None = None
        self._left_out: list[str] = []
        self.set(zorder=Layer.ZERO, in_layout=False)
        ax.add_artist(self)

    def add(
        self, name: str, at: np.ndarray, radius: float, is_arrow: bool, **style: object
    ) -> None:
        """Name the mark of `radius` points at `at`. Earlier names get the better places."""
        leader = Line2D([], [], color=PATH_COLOUR, linewidth=0.4, zorder=Layer.LEADERS)
        self.axes.add_artist(leader).set_in_layout(False)
        self._names.append(_Name(self._text(name, at, style), leader, at, radius, is_arrow))

    def note(self, words: str, **style: object) -> None:
        """Write `words` in the emptiest corner."""
        self._note = self._text(words, np.zeros(2), style)

    def _text(self, words: str, at: np.ndarray, style: dict[str, object]) -> Text:
        place = {"ha": "center", "va": "center", "zorder": Layer.LABELS, "in_layout": False}
        return self.axes.add_artist(_RimmedText(*at, words, clip_on=False, **place, **style))

    def draw(self, renderer: RendererBase) -> None:
        ax, per_point = self.axes, renderer.points_to_pixels(1)
        to_points = ax.transData + Affine2D().translate(*-ax.bbox.p0).scale(1 / per_point)
        in_points, in_data = to_points.transform, to_points.inverted().transform

        def size(text: Text) -> np.ndarray:
            text.set_visible(True)
            return text.get_window_extent(renderer).size / per_point

        def label(name: _Name) -> Label:
            at, origin = in_points([name.at, (0, 0)])
            return Label(at, name.radius, (at - origin) * name.is_arrow, size(name.text))

        crowd = Crowd(ax.bbox.size / per_point)
        for name in self._names:
            name.text.set_visible(False)
            name.leader.set_visible(False)
        # A user may have removed some texts, or zoomed away from their marks.
        names = [x for x in self._names if x.text.axes and crowd.holds(in_points(x.at))]
        crowd.add_samples(in_points(self.samples), self.sample_radius)
        for corners in self.outlines:
            crowd.add_outline(in_points(corners))
        for ends in self.shafts:
            crowd.add_shaft(in_points(ends))
        for name in names:
            crowd.add_mark(in_points(name.at), name.radius)
        if self._note and self._note.axes:
            centre = crowd.take_corner(size(self._note))
            self._note.set_position(in_data(centre))
            self._note.set_multialignment("left" if centre[0] < crowd.size[0] / 2 else "right")

        for name, place in zip(names, crowd.arrange([label(name) for name in names])):
            name.text.set_visible(place is not None)
            if place is not None:
                name.text.set_position(in_data(place.centre))
                if place.leader is not None:
                    name.leader.set(data=in_data(place.leader).T, visible=True)
        self._announce([name.text.get_text() for name in names if not name.text.get_visible()])

    def _announce(self, left_out: list[str]) -> None:
        # Saving draws a figure more than once.
        if left_out and not self._left_out:
            warn(
                f"The figure has no room for {listed(left_out, 'label')}. Make it larger, or ask "
                "for fewer `arrows` or `labels`."
            )
        self._left_out = left_out
