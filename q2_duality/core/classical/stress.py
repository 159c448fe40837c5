"""Kruskal's monotone regression and stress-1, with weak ties.

Ties are weak: pairs with the same given distance may take different fitted values.
"""

from dataclasses import dataclass

import numpy as np

# Given distances this close, relative to their size, are equal but for rounding.
TIE_TOLERANCE = 1e-12
_FIRST_RUN = 64


@dataclass(frozen=True, eq=False)
class Steps:
    """A monotone fit: pairs `cuts[r]:cuts[r + 1]` take `levels[r]`; NaN leaves them as mapped."""

    cuts: np.ndarray
    levels: np.ndarray

    def within(self, piece: slice) -> tuple[np.ndarray, np.ndarray]:
        """The cuts and levels of a piece of the pairs."""
        first = np.searchsorted(self.cuts, piece.start, side="right") - 1
        last = np.searchsorted(self.cuts, piece.stop)
        return self.cuts[first : last + 1].clip(piece.start, piece.stop), self.levels[first:last]

    def fitted(self, mapped: np.ndarray) -> np.ndarray:
        fitted = np.repeat(self.levels, np.diff(self.cuts))
        np.copyto(fitted, mapped, where=np.isnan(fitted))
        return fitted


class RankedPairs:
    """Pairs in increasing order of given distance.

    Attributes
    ----------
    given : (m,) sorted distances
    labels : (m,) uint64 array that says which pair each is; `fit` reorders it within ties
    """

    def __init__(self, given: np.ndarray, labels: np.ndarray) -> None:
        from .stress_kernels import join_ties

        order = np.argsort(given)
        self.given, self.labels = given[order], labels[order]
        join_ties(self.given, TIE_TOLERANCE)
        starts = np.searchsorted(self.given, self.given[::_FIRST_RUN])
        self._cuts = np.append(np.unique(starts), len(given))

    def fit(self, mapped: np.ndarray) -> Steps:
        """The exact least-squares increasing fit to `mapped`, which is reordered with `labels`.

        The fit has far fewer steps than pairs. So runs of pairs are pooled whole, and only those
        that might hide a step are split: most pairs are just summed, and no tie is sorted.
        """
        from . import stress_kernels as kernels

        cuts, count = self._cuts, len(self._cuts) - 1
        totals, settled = np.empty(count), np.zeros(count, bool)
        kernels.run_totals(mapped, cuts, totals)
        while True:
            levels, exact = np.empty(count), np.zeros(count, bool)
            kernels.pool(cuts, totals, levels, np.empty(count, np.int64))
            room = 2 * count
            refined = np.empty(room + 1, np.int64), np.empty(room), np.empty(room, bool)
            count, splits = kernels.refine(
                self.given, mapped, self.labels, (cuts, totals, settled), levels, refined, exact
            )
            if not splits:
                levels[exact] = np.nan
                return Steps(cuts, levels)
            cuts, totals, settled = refined[0][: count + 1], refined[1][:count], refined[2][:count]


def monotone_fit(given: np.ndarray, mapped: np.ndarray) -> np.ndarray:
    """The values nearest to `mapped` that never fall as `given` rises.

    Both are flat arrays of finite distances with an entry per pair, in any order.
    """
    pairs = RankedPairs(np.asarray(given, np.float64), np.arange(len(given), dtype=np.uint64))
    ranked = np.asarray(mapped, np.float64)[pairs.labels]
    steps = pairs.fit(ranked)
    fitted = np.empty(len(ranked))
    fitted[pairs.labels] = steps.fitted(ranked)
    return fitted


def stress(given: np.ndarray, mapped: np.ndarray) -> float:
    """Kruskal's stress-1, √(Σ(d - d̂)² / Σd²), of map distances d; 0 if they are all zero."""
    mapped = np.asarray(mapped, np.float64)
    residuals = mapped - monotone_fit(given, mapped)
    return float(np.linalg.norm(residuals) / (np.linalg.norm(mapped) or 1))
