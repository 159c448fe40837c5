"""What the axes are made of: their leading taxa, and the taxa within those."""

from dataclasses import dataclass

import numpy as np

from ..data.taxonomy import Taxonomy
from ..linalg.elementwise import ratio
from ..model.ordination import Ordination
from .taxa import TaxonLoadings, taxon_loadings

LEADING = 10
# A share under this is not worth a bar.
_LEAST_SHARE = 1e-4
# A taxon is named in a sentence only with this share of an axis, and a phylum with the second.
_NAMED_SHARE, _PHYLUM_SHARE = 0.01, 0.2
# Foreign DNA with this share leads, however many taxa have more.
_FOREIGN_SHARE = 0.05

# A level, and a position among its taxa.
Key = tuple[str, int]


@dataclass(frozen=True)
class Part:
    """A taxon's share of one axis, from its members that rise towards the `low` and `high` end."""

    level: str
    position: int
    name: str
    low: float
    high: float
    both_ways: bool

    @property
    def key(self) -> Key:
        return self.level, self.position

    @property
    def share(self) -> float:
        return self.low + self.high

    @property
    def rises(self) -> bool:
        return self.high > self.low


@dataclass(frozen=True)
class Ends:
    """The taxa to name for an axis: the leading ones at either end, and at both."""

    low: list[Part]
    high: list[Part]
    both: list[Part]


class Makeup:
    """The shares of a model that has them, at every level of `taxonomy`."""

    def __init__(self, model: Ordination, taxonomy: Taxonomy, opening: str) -> None:
        self.levels = {
            level: taxon_loadings(model, taxonomy.at(level)) for level in taxonomy.levels
        }
        self._opening = opening
        self._children: dict[Key, tuple[str, np.ndarray] | None] = {}

    def leading(self, level: str, axis: int, among: np.ndarray | None = None) -> list[Part]:
        """The taxa with the largest shares of `axis`, largest first."""
        summary = self.levels[level]
        assert summary.low is not None and summary.high is not None
        among = np.arange(len(summary.low)) if among is None else among
        low, high = summary.low[among, axis], summary.high[among, axis]
        return [
            Part(
                level,
                int(among[j]),
                summary.taxa.names[among[j]],
                float(low[j]),
                float(high[j]),
                bool(summary.both_ways[among[j], axis]),
            )
            for j in np.argsort(-low - high, kind="stable")[:LEADING]
            if low[j] + high[j] >= _LEAST_SHARE
        ]

    def within(self, part: Part, axis: int) -> list[Part]:
        """The leading taxa within one, at the first level that divides it."""
        if part.key not in self._children:
            self._children[part.key] = self._divide(part)
        children = self._children[part.key]
        return [] if children is None else self.leading(children[0], axis, children[1])

    def _divide(self, part: Part) -> tuple[str, np.ndarray] | None:
        levels = list(self.levels)
        features = np.flatnonzero(self.levels[part.level].taxa.members == part.position)
        for level in levels[levels.index(part.level) + 1 :]:
            if len(children := np.unique(self.levels[level].taxa.members[features])) > 1:
                return level, children
        return None

    def phylum(self, part: Part) -> str:
        """The phylum of a taxon beneath that rank, or a blank."""
        levels = list(self.levels)
        if "phylum" not in levels[: levels.index(part.level)]:
            return ""
        phyla = self.levels["phylum"].taxa
        feature = np.argmax(self.levels[part.level].taxa.members == part.position)
        return phyla.names[phyla.members[feature]].partition(", unnamed")[0]

    def divided_phylum(self, axis: int) -> tuple[Part, Ends] | None:
        """The phylum that leads `axis` while it pulls both ways, and the taxa at its two ends.

        It is told only if no genus holds half as much, for then no arrow shows that it matters.
        """
        if "phylum" not in self.levels:
            return None
        for part, genus in zip(self.leading("phylum", axis)[:1], self.leading(self._opening, axis)):
            inner = ends(self.within(part, axis))
            hidden = part.share >= max(_PHYLUM_SHARE, 2 * genus.share)
            if part.both_ways and hidden and inner.low and inner.high:
                return part, inner
        return None


def ends(parts: list[Part], count: int = 4) -> Ends:
    """The first `count` of `parts`, and the first at an end that those leave empty."""
    worthy = parts[:1] + [part for part in parts[1:] if part.share >= _NAMED_SHARE]

    def at_end(rises: bool) -> list[Part]:
        side = [part for part in worthy if part.rises == rises and not part.both_ways]
        return [part for part in side if part in worthy[:count]] or side[:1]

    return Ends(at_end(False), at_end(True), [part for part in worthy[:count] if part.both_ways])


def leading_foreigners(summary: TaxonLoadings, foreign: np.ndarray) -> dict[str, dict[int, float]]:
    """The kinds of `foreign` features that are among the first taxa of some axes, each with its
    fraction of the importance on those, counted from 1."""
    merit = ratio(summary.importance, summary.importance.sum(axis=0))
    fifth = np.sort(merit, axis=0)[-min(5, len(merit))]
    least = fifth.clip(_NAMED_SHARE, _FOREIGN_SHARE)
    found = {}
    for kind in sorted(set(foreign) - {""}):
        own = merit[summary.taxa.sums(foreign == kind) == summary.taxa.sizes].sum(axis=0)
        if led := {int(k) + 1: float(own[k]) for k in np.flatnonzero(own >= least)}:
            found[kind] = led
    return found
