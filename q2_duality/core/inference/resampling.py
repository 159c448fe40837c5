"""One bootstrap replicate: a refit with each sample weighted by how often it was drawn."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..duality.solutions import solve
from ..linalg.eigen import leading_eigenpairs, non_null
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from ..linalg.triangle import Triangle
from ..support.resources import stop_if_abandoned

# A reported axis may turn up this many places later in a replicate.
_SPARE_AXES = 2


def draw_counts(subjects: np.ndarray, seed: tuple[int, ...]) -> np.ndarray:
    """How often each sample is drawn, when as many subjects as there are are drawn."""
    total = subjects.max() + 1
    drawn = np.random.default_rng(seed).integers(total, size=total)
    return np.bincount(drawn, minlength=total)[subjects]


@dataclass(frozen=True, eq=False)
class Resampler:
    """The full data: the dense Gower matrix G, the centred table X and the reported axes."""

    G: np.ndarray
    X: SparseLowRank
    coordinates: np.ndarray
    method: str
    fitted_dimensions: int

    def refit(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A replicate's loadings W, on axes matched to the reported ones, and contributions.

        A sample drawn c times is one row scaled by √c, which gives the same fit from a smaller
        matrix. Weights add up to the size of the study, because W grows with it.
        """
        (n, p), k = self.X.shape, self.coordinates.shape[1]
        rows = np.flatnonzero(counts)
        fractions = counts[rows] / counts.sum()
        roots = np.sqrt(n * fractions)
        X = self.X.rows(rows)
        X = X.minus(np.ones(len(rows)), X.transposed_times(fractions)).scaled(roots, np.ones(p))
        W = np.zeros((p, k + _SPARE_AXES))
        if X.sum_of_squares <= 1e-12 * self.X.sum_of_squares:  # every sample drawn is the same
            return W[:, :k], np.zeros(p)
        values, B = self._weighted_axes(rows, fractions, roots)
        if not len(values):  # or is so to the metric
            return W[:, :k], np.zeros(p)
        solution = solve(X, B, self.method)
        found = min(k + _SPARE_AXES, len(solution.D), int((values > 0).sum()))
        W[:, :found] = solution.V[:, :found] * solution.D[:found]
        contribution = np.sum(W[:, :k] ** 2, axis=1) / X.sum_of_squares

        # Axes are only reordered and flipped. Rotating them into line would hide the part of a
        # loading's uncertainty that comes from the axis itself turning.
        original = (self.coordinates[rows] - fractions @ self.coordinates[rows]) * roots[:, None]
        cosines = np.zeros((k, W.shape[1]))
        cosines[:, :found] = ratio(original, np.linalg.norm(original, axis=0)).T @ B[:, :found]
        axes, matches = linear_sum_assignment(cosines**2, maximize=True)
        return W[:, matches] * np.where(cosines[axes, matches] < 0, -1, 1), contribution

    def _weighted_axes(
        self, rows: np.ndarray, fractions: np.ndarray, roots: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        G = Triangle.zeros(len(rows))
        for start, strip in G.strips:
            columns = rows[: strip.shape[1]]
            self.G[columns[start:], : columns[-1] + 1].take(columns, 1, strip, "clip")

        def times(V: np.ndarray) -> np.ndarray:
            """By G, centred on the weighted mean and scaled by the roots."""
            stop_if_abandoned()
            scaled = roots[:, None] * V
            product = G.times(scaled - np.outer(fractions, scaled.sum(axis=0)))
            return roots[:, None] * (product - fractions @ product)

        def dense() -> np.ndarray:
            square = G.to_square()
            means = square @ fractions
            square -= means
            square -= (means - means @ fractions)[:, None]
            return square * roots * roots[:, None]

        count = min(self.fitted_dimensions + 1, len(rows))  # centring makes one axis null
        values, B = leading_eigenpairs(times, dense, len(rows), count, block=G.best_block(count))
        kept = np.flatnonzero(non_null(values, np.trace(self.G)))[: self.fitted_dimensions]
        return values[kept], B[:, kept]
