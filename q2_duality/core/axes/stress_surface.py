"""Stress as a function of the map."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..support.resources import parallel_map
from .stress import RankedPairs, Steps

# Pieces of work are fixed, so that sums come out the same on any number of threads.
_PIECE = 2**18


@dataclass(frozen=True, eq=False)
class Fit:
    """A map, its sum of squared distances, and their monotone fit.

    It holds until the surface measures another map.
    """

    points: np.ndarray
    total: float
    steps: Steps
    squared_stress: float


class StressSurface:
    """Pairs are labelled `first << 32 | second`; `mapped` is their distance on the last map."""

    def __init__(self, pairs: RankedPairs) -> None:
        count = len(pairs.given)
        self.pairs, self.mapped = pairs, np.empty(count)
        pieces = 2 * -(-count // (2 * _PIECE)) if count > _PIECE else 1  # even, to share out evenly
        ends = np.linspace(0, count, pieces + 1)
        self.pieces = [slice(int(start), int(stop)) for start, stop in pairwise(ends)]

    def thinned(self, fraction: float) -> "StressSurface":
        """With about this share of the pairs, picked by a hash so that their order is no matter."""

        def kept(piece: slice) -> np.ndarray:
            mixed = self.pairs.labels[piece] * np.uint64(0x9E3779B97F4A7C15)
            mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
            return piece.start + np.flatnonzero(mixed < np.uint64(fraction * 2**64))

        chosen = np.concatenate(parallel_map(kept, self.pieces))
        return StressSurface(RankedPairs(self.pairs.given[chosen], self.pairs.labels[chosen]))

    def measure(self, points: np.ndarray) -> Fit:
        from .stress_kernels import map_distances, misfit

        flat, axes = points.ravel(), (0,) * points.shape[1]
        squares = parallel_map(
            lambda piece: map_distances(flat, axes, self.pairs.labels[piece], self.mapped[piece]),
            self.pieces,
        )
        total, steps = sum(squares), self.pairs.fit(self.mapped)
        return Fit(points, total, steps, misfit(self.mapped, steps.cuts, steps.levels) / total)

    def gradient(self, fit: Fit) -> np.ndarray:
        """Of stress squared. The monotone fit is optimal, so its own change adds nothing."""
        from .stress_kernels import add_forces

        shape, axes = fit.points.shape, (0,) * fit.points.shape[1]
        forces = self._summed(add_forces, fit, shape, fit.points.ravel(), axes, fit.squared_stress)
        return 2 / fit.total * forces

    def curvatures(self, fit: Fit) -> np.ndarray:
        """(n, k, k) lower triangles: about the Hessian of stress squared as one sample moves."""
        from .stress_kernels import add_bends

        n, k = fit.points.shape
        return 2 / fit.total * self._summed(add_bends, fit, (n, k, k), fit.points.ravel(), (0,) * k)

    def stress_by_sample(self, fit: Fit) -> np.ndarray:
        """Each sample's share of the squared residuals; all zero for a perfect fit."""
        from .stress_kernels import add_misfits

        sums = self._summed(add_misfits, fit, (len(fit.points),))
        return sums / (sums.sum() or 1)

    def fitted_rows(self, fit: Fit, samples: np.ndarray) -> np.ndarray:
        """The fitted distances from these samples to every sample; NaN where there is no pair."""
        from .stress_kernels import fill_rows

        n = len(fit.points)
        rows = np.full((len(samples), n), np.nan)
        row_of = np.full(n, -1)
        row_of[samples] = np.arange(len(samples))
        fill_rows(self.pairs.labels, self.mapped, fit.steps.cuts, fit.steps.levels, row_of, rows)
        return rows

    def _summed(self, kernel: Callable, fit: Fit, shape: tuple, *more: object) -> np.ndarray:
        def visit(piece: slice) -> np.ndarray:
            out = np.zeros(shape)
            kernel(self.pairs.labels, self.mapped, *fit.steps.within(piece), *more, out.ravel())
            return out

        return np.sum(parallel_map(visit, self.pieces), axis=0)
