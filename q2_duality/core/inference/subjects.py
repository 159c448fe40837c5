"""Samples grouped into subjects, and weighted as a random intercept would weight them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from ..axes.gower import Gower
from ..data.ids import id_order
from ..linalg.bases import ALIASED
from ..linalg.elementwise import ratio

_GREATEST_CORRELATION = 0.99


@dataclass(frozen=True, eq=False)
class Subjects:
    """Each sample's subject, as a number from 0, and the `correlation` within subjects."""

    codes: np.ndarray
    correlation: float = 0.0

    @classmethod
    def singly(cls, samples: pd.Index) -> "Subjects":
        """Each sample its own, numbered by id so that their order cannot matter."""
        return cls(np.argsort(id_order(samples)))

    def take(self, rows: np.ndarray) -> "Subjects":
        return Subjects(np.unique(self.codes[rows], return_inverse=True)[1], self.correlation)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)

    @cached_property
    def first(self) -> np.ndarray:
        """The position of one sample of each subject."""
        return np.unique(self.codes, return_index=True)[1]

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def repeated(self) -> bool:
        return len(self) < len(self.codes)

    def summing(self, weights: np.ndarray) -> sparse.csc_matrix:
        """The (subjects, n) matrix that adds up each subject's samples, with those weights."""
        n = len(self.codes)
        return sparse.csc_matrix((weights, self.codes, np.arange(n + 1)), shape=(len(self), n))

    @cached_property
    def averaging(self) -> sparse.csc_matrix:
        return self.summing(1 / self.sizes[self.codes])

    def means(self, columns: np.ndarray) -> np.ndarray:
        """Each sample's subject's mean."""
        return (self.averaging @ columns)[self.codes]

    def changing(self, columns: np.ndarray) -> np.ndarray:
        """Which subjects have more than one value of these columns, of length about 1."""
        changes = np.sum((columns - self.means(columns)) ** 2, axis=1)
        return np.bincount(self.codes, changes) > ALIASED**2

    def between(self, columns: np.ndarray) -> float:
        """The fraction of the centred columns' sum of squares that lies between subjects."""
        return float(ratio(np.sum(self.means(columns) ** 2), np.sum(columns**2)))

    def weighted(self, columns: np.ndarray, inverse: bool = False) -> np.ndarray:
        """With each subject's mean shrunk, so that its samples become uncorrelated."""
        if not (rho := self.correlation):
            return columns
        kept = np.sqrt((1 - rho) / (1 + (self.sizes - 1) * rho))
        kept = ratio(np.ones_like(kept), kept) if inverse else kept
        return columns + (kept - 1)[self.codes, None] * self.means(columns)

    def correlation_in(self, gower: Gower, basis: np.ndarray) -> float:
        """The intraclass correlation of what the orthonormal `basis` leaves of the distances."""
        n, count = len(self.codes), len(self)
        if not 1 < count < n:
            return 0.0
        product, means = gower.times(basis), self.means(basis)
        explained = basis.T @ product
        total = gower.trace - np.trace(explained)
        between = gower.between_groups(self.codes) + np.sum(
            means * (basis @ explained - 2 * product)
        )
        within = max(total - between, 0) / (n - count)
        typical_size = (n - np.sum(self.sizes**2) / n) / (count - 1)
        own = max(between / (count - 1) - within, 0) / typical_size
        return min(float(ratio(np.float64(own), np.float64(own + within))), _GREATEST_CORRELATION)
