"""The Gower-centred distance matrix G = -1/2 J (Δ∘Δ) J, its corrections and its axes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.ids import require_samples, seeded_order
from ..data.matrix import DistancesLike, as_square, check_values
from ..data.table import check_scale
from ..linalg.bases import without
from ..linalg.eigen import all_eigenpairs, axis_signs, leading_eigenpairs, non_null
from ..linalg.triangle import STRIP_ROWS, Triangle
from ..support.messages import check_choice
from ..support.resources import require_memory

CORRECTIONS = ("none", "sqrt", "lingoes", "cailliez")
_MOST_IN_DOUBLE = 4096


@dataclass(frozen=True)
class Correction:
    """One of CORRECTIONS, and the constant that Lingoes's or Cailliez's added."""

    name: str = "none"
    constant: float = 0.0

    def __post_init__(self) -> None:
        check_choice("correction", self.name, CORRECTIONS)

    @property
    def needs_constant(self) -> bool:
        return self.name in ("lingoes", "cailliez")

    def squares(self, distances: np.ndarray) -> np.ndarray:
        """Squared distances between different samples, after the correction."""
        if self.name == "sqrt":
            return distances
        if self.name == "cailliez":
            return (distances + self.constant) ** 2
        return distances**2 + 2 * self.constant

    def distances(self, squares: np.ndarray) -> np.ndarray:
        """The inverse of `squares`."""
        if self.name == "sqrt":
            return squares
        if self.name == "cailliez":
            return np.maximum(np.sqrt(squares) - self.constant, 0)
        return np.sqrt(np.maximum(squares - 2 * self.constant, 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class GowerFormula:
    """Adds points to a map (Gower 1968), by (m, k) `weights` and a (k,) `intercept`."""

    weights: np.ndarray
    intercept: np.ndarray
    correction: Correction

    def leading(self, count: int) -> "GowerFormula":
        return replace(self, weights=self.weights[:, :count], intercept=self.intercept[:count])

    def __call__(self, distances: np.ndarray) -> np.ndarray:
        """Coordinates of samples from their distances to the m samples of the map."""
        return self.correction.squares(distances) @ self.weights + self.intercept


class Gower:
    """G as an operator. It takes over `distances`, which it squares in place.

    Attributes
    ----------
    ids : the samples
    trace : the sum of all eigenvalues, negative ones included
    probes, probe_distances : three samples, and the given distances from them to every sample
    row_means : each sample's mean given distance
    correction : how the distances were changed
    """

    def __init__(self, distances: Triangle, ids: pd.Index, correction: str = "none") -> None:
        self.ids, self.correction = ids, Correction(correction)
        require_samples(ids)
        self.squares = distances
        self.epsilon = float(np.finfo(distances.values.dtype).eps)
        self.probes = seeded_order(ids, 0)[:3]
        self.probe_distances = np.array([distances.row(probe) for probe in self.probes])
        self.row_means = self._check_and_square()
        if self.correction.needs_constant:
            self._remove_negative_eigenvalues()

    @classmethod
    def of(cls, distance_matrix: DistancesLike, correction: str = "none") -> "Gower":
        return cls.of_square(*as_square(distance_matrix), correction)

    @classmethod
    def of_square(
        cls, square: np.ndarray, ids: pd.Index, correction: str = "none", for_tests: bool = False
    ) -> "Gower":
        """Tests pass over the distances so often that many are kept in single precision."""
        dtype = _precision(len(ids), square[:1].max(initial=0)) if for_tests else np.float64
        require_memory(
            np.dtype(dtype).itemsize * Triangle.length(len(ids)),
            f"Ordinating {len(ids):,} samples from their matrix",
            "Use `ordinate`, which needs no matrix, with `landmarks` if need be.",
        )
        return cls(Triangle.from_square(square, dtype), ids, correction)

    def _check_and_square(self) -> np.ndarray:
        """One pass, while each strip is in the cache. Returns the row means of the distances."""
        n = len(self.ids)

        def visit(strip: np.ndarray) -> np.ndarray:
            if strip.min() >= 0:  # else it is left as it is, for the error to describe
                return np.square(strip, out=strip) if self.correction.name != "sqrt" else strip
            return strip * np.nan

        sums, self._square_sums = self.squares.row_sums(lambda strip: strip, visit)
        if not np.isfinite(self._square_sums).all():
            if np.isfinite(sums).all() and self.squares.values.min() >= 0:
                check_scale(sums.max() / n, "distance matrix")
            check_values(self.squares.to_square(), self.ids)
        if not sums.any():
            raise ValueError(
                f"All distances between the {n:,} samples are zero, so there is nothing to "
                "ordinate. Check the table and the metric that they came from."
            )
        check_scale(sums.max() / n, "distance matrix")
        return sums / n

    @property
    def trace(self) -> float:
        return float(self._square_sums.mean() / 2)

    def times(self, V: np.ndarray) -> np.ndarray:
        """G V, for an (n, k) array V."""
        product = self.squares.times(V - V.mean(axis=0))
        return (product.mean(axis=0) - product) / 2

    @property
    def diagonal(self) -> np.ndarray:
        """Each sample's squared distance to the centre of all."""
        means = self._square_sums / len(self.ids)
        return means - means.mean() / 2

    def given(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The distances between those pairs of samples, without the correction."""
        later, earlier = np.maximum(first, second), np.minimum(first, second)
        squares = np.empty(len(later))
        for start, strip in self.squares.strips:
            here = (start <= later) & (later < strip.shape[1])
            squares[here] = strip[later[here] - start, earlier[here]]
        return self.correction.distances(squares)

    def among(self, rows: np.ndarray) -> "Gower":
        """That of some of the samples, in increasing order, as if there were no others."""
        if len(rows) == len(self.ids):
            return self
        part = Triangle.zeros(len(rows), _precision(len(rows), self.row_means.max()))

        def fill(start: int, strip: np.ndarray) -> None:
            stop = strip.shape[1]
            for at in range(start, stop):
                first, source = self.squares.strips[rows[at] // STRIP_ROWS]
                strip[at - start, :at] = source[rows[at] - first].take(rows[:at])
            strip[:] = self.correction.distances(strip)
            lower = np.tril(strip[:, start:], -1)
            strip[:, start:] = lower + lower.T

        part.map(fill)
        return Gower(part, self.ids[rows], self.correction.name)

    def quadratic_beyond(self, basis: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """What gives v'Gv for each column's residual v from a `basis` that spans the constant."""
        # Only near-ties would feel single precision, and a large study has none.
        n, unit = len(basis), self.trace / len(basis)
        dtype = np.float32 if n > _MOST_IN_DOUBLE // 4 else np.float64
        if basis.shape[1] < n / 16:
            return lambda V: self.squares.quadratic(without(basis, V), dtype, unit) / -2
        # So wide a basis is cheaper to remove from G once than from every column.
        left = Triangle.from_square(without(basis, without(basis, self.dense()).T))
        return lambda V: left.quadratic(V, dtype, unit)

    def between_groups(self, groups: np.ndarray) -> float:
        """The sum of squares between these numbered groups, however many they are."""
        sizes = np.bincount(groups)[groups]

        def within(start: int, strip: np.ndarray) -> float:
            own = slice(start, strip.shape[1])
            rows, columns = np.nonzero(groups[own, None] == groups[: own.stop])
            twice_stored = columns >= start
            return np.sum(strip[rows, columns] / (sizes[own][rows] * (1 + twice_stored)))

        return self.trace - float(sum(self.squares.map(within)))

    def dense(self) -> np.ndarray:
        G = self.squares.to_square()
        means = self._square_sums / len(G)
        G -= means
        G -= (means - means.mean())[:, None]
        G *= -0.5
        return G

    def _extreme(self, count: int, sign: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The largest eigenpairs, or with `sign` -1 the smallest."""

        def signed(matrix: np.ndarray) -> np.ndarray:
            return matrix if sign == 1 else np.negative(matrix, out=matrix)

        values, vectors = leading_eigenpairs(
            lambda V: signed(self.times(V)),
            lambda: signed(self.dense()),
            len(self.ids),
            count,
            block=self.squares.best_block(count),
            epsilon=self.epsilon,
        )
        return sign * values, vectors

    def _non_null(self, values: np.ndarray) -> np.ndarray:
        return non_null(values, max(self.trace, np.abs(values).max()), self.epsilon)

    def leading_axes(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `count` eigenvalues, decreasing, and unit axes B; null axes are dropped."""
        n = len(self.ids)
        values, B = self._extreme(n if count >= n - 1 else count)
        kept = self._non_null(values)
        unexplained = np.array([values.sum() - self.trace])
        if kept.sum() < count and len(values) < n and self._non_null(unexplained / 100)[0]:
            # The null axes crowded out negative ones, which come after them.
            values, B = all_eigenpairs(n, self.dense)
            kept = self._non_null(values)
        columns = np.flatnonzero(kept)[:count]
        return values[columns], B[:, columns] * axis_signs(B[:, columns], self.ids)

    def smallest_eigenvalue(self) -> float:
        """Negative unless the distances are Euclidean."""
        return float(self._extreme(1, sign=-1)[0][0])

    def _remove_negative_eigenvalues(self) -> None:
        """Add the least constant that makes the distances Euclidean (Gower & Legendre 1986)."""
        for _ in range(100):
            smallest, v = self._extreme(1, sign=-1)
            if smallest[0] > 0 or not self._non_null(smallest)[0]:
                return
            if self.correction.name == "lingoes":
                self.correction = replace(self.correction, constant=-float(smallest[0]))
                self._rewrite(lambda squares: squares + 2 * self.correction.constant)
                return
            # Adding c to every distance turns v'Gv into v'Gv - c v'Δv + c²/2. Its root is a lower
            # bound on Cailliez's constant, and repeating the step converges quadratically.
            slope = float((v * self.squares.times(v, np.sqrt)).sum())
            step = slope + float(np.sqrt(slope**2 - 2 * smallest[0]))
            self.correction = replace(self.correction, constant=self.correction.constant + step)
            self._rewrite(lambda squares, step=step: (np.sqrt(squares) + step) ** 2)
        raise ValueError("The Cailliez constant did not converge. Use the 'lingoes' correction.")

    def _rewrite(self, change: Callable[..., np.ndarray]) -> None:
        def visit(strip: np.ndarray) -> np.ndarray:
            strip[:] = change(strip)
            np.fill_diagonal(strip[:, -len(strip) :], 0)
            return strip

        (self._square_sums,) = self.squares.row_sums(visit)

    def formula(self, weights: np.ndarray) -> GowerFormula:
        """What places new samples as `G @ weights` places these. For a PCoA, `weights` is B/√Λ."""
        weights = (weights.mean(axis=0) - weights) / 2
        intercept = -(self._square_sums / len(self.ids)) @ weights
        return GowerFormula(weights=weights, intercept=intercept, correction=self.correction)

    def squared_proportions(self) -> float:
        """The sum of the squares of all the eigenvalues, each as a share of the trace."""
        means = self._square_sums / len(self.ids) / self.trace
        (sums,) = self.squares.row_sums(lambda strip: (strip / self.trace) ** 2)
        return float(sums.sum() - 2 * len(means) * (means @ means) + means.sum() ** 2) / 4

    def nearest_outside(self, folds: np.ndarray) -> np.ndarray:
        """Each sample's given distance to the nearest sample of another fold."""
        same_fold = np.arange(folds.max() + 1)[:, None] == folds
        barred = np.where(same_fold, np.inf, 0).astype(self.squares.values.dtype)

        def nearest(start: int, strip: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            others = barred[folds[start : strip.shape[1]], : strip.shape[1]]
            others += strip
            return others.min(axis=1), others.min(axis=0)

        squares = self.squares.reduce_rows(nearest, np.minimum, np.full(len(folds), np.inf))
        return self.correction.distances(squares)


def _precision(samples: int, distance: float) -> type:
    """Single for many samples, if 32 bits can hold the squares of distances of that size."""
    return np.float32 if samples > _MOST_IN_DOUBLE and 1e-9 < distance < 1e9 else np.float64
