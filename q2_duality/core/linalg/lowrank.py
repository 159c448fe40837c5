"""A sparse matrix minus a low-rank one: how a centred or log-ratio table stays sparse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..support.resources import parallel_map
from .csr import FEWEST_ENTRIES, column_sums, per_entry, row_sums, with_values


@dataclass(frozen=True, eq=False)
class SparseLowRank:
    """The matrix `stored - left @ right.T`, never formed.

    Attributes
    ----------
    stored : (n, p) CSR matrix
    left : (n, r) array
    right : (p, r) array
    """

    stored: sparse.csr_matrix
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, stored: sparse.csr_matrix) -> "SparseLowRank":
        return cls(stored, np.empty((stored.shape[0], 0)), np.empty((stored.shape[1], 0)))

    @property
    def shape(self) -> tuple[int, int]:
        return self.stored.shape

    def __matmul__(self, V: np.ndarray) -> np.ndarray:
        """X V."""
        return _product(self.stored, self.left, self.right, V)

    def transposed_times(self, B: np.ndarray) -> np.ndarray:
        """X'B."""
        return _product(self._transposed, self.right, self.left, B)

    @cached_property
    def _transposed(self) -> sparse.csc_matrix:
        return self.stored.T

    def rows(self, rows: np.ndarray | slice) -> "SparseLowRank":
        return SparseLowRank(self.stored[rows], self.left[rows], self.right)

    def minus(self, left: np.ndarray, right: np.ndarray) -> "SparseLowRank":
        """X - left right'."""
        return SparseLowRank(
            self.stored, np.column_stack([self.left, left]), np.column_stack([self.right, right])
        )

    def scaled(self, rows: np.ndarray, columns: np.ndarray) -> "SparseLowRank":
        """diag(rows) X diag(columns)."""
        data = self.stored.data * per_entry(self.stored, rows) * columns[self.stored.indices]
        return SparseLowRank(
            with_values(self.stored, data), self.left * rows[:, None], self.right * columns[:, None]
        )

    def powered(self, power: float) -> "SparseLowRank":
        """With the stored entries raised to `power`."""
        if power == 1:
            return self
        stored = with_values(self.stored, self.stored.data**power)
        return SparseLowRank(stored, self.left, self.right)

    @cached_property
    def column_means(self) -> np.ndarray:
        return self.transposed_times(np.ones(self.shape[0])) / self.shape[0]

    def centred(self) -> "SparseLowRank":
        """X with each column's mean removed."""
        n, stored = self.shape[0], self.stored
        # A few rows are enough to show that most large tables have no full column.
        if _full_columns(stored[:: n // 64 + 1]).any() and (full := _full_columns(stored)).any():
            # Shift full columns in place, or a large mean would cancel the variation about it.
            shift = np.where(full, stored[0].toarray().ravel(), 0)[stored.indices]
            data = stored.data - shift
            data[np.abs(data) <= 1e-14 * np.abs(shift)] = 0  # constant but for rounding
            stored = with_values(stored, data)
        left = self.left - self.left[0]
        left[np.abs(left) <= 1e-14 * np.abs(self.left[0])] = 0
        shifted = SparseLowRank(stored, left, self.right)
        return shifted.minus(np.ones(n), shifted.column_means)

    @cached_property
    def column_squares(self) -> np.ndarray:
        """Each column's sum of squares."""
        squares = column_sums(with_values(self.stored, self.stored.data**2))
        return _squares(squares, self._transposed, self.right, self.left)

    @cached_property
    def row_squares(self) -> np.ndarray:
        """Each row's sum of squares."""
        squares = row_sums(with_values(self.stored, self.stored.data**2))
        return _squares(squares, self.stored, self.left, self.right)

    @cached_property
    def sum_of_squares(self) -> float:
        return float(self.column_squares.sum())

    def gram(self) -> np.ndarray:
        """The smaller of XX' and X'X, dense; XX' if they are the same size."""
        S, L, R = self.stored, self.left, self.right
        if self.shape[0] > self.shape[1]:
            S, L, R = S.T.tocsr(), R, L
        product = (S @ S.T).toarray()
        cross = S @ R - L @ (R.T @ R) / 2
        product -= np.column_stack([cross, L]) @ np.column_stack([L, cross]).T
        return product


def _full_columns(S: sparse.csr_matrix) -> np.ndarray:
    return np.bincount(S.indices, minlength=S.shape[1]) == S.shape[0]


def _product(S: sparse.spmatrix, L: np.ndarray, R: np.ndarray, V: np.ndarray) -> np.ndarray:
    # scipy's loop over several vectors only pays from about four of them.
    few = V.ndim == 2 and 0 < V.shape[1] < 4
    if few and S.nnz >= FEWEST_ENTRIES:
        product = np.array(parallel_map(S.__matmul__, V.T)).T
    else:
        product = np.array([S @ v for v in V.T]).T if few else S @ V
    if L.shape[1]:
        inner = R.T @ V
        for start in range(0, len(L), 2**16):  # in blocks, so as not to hold the result twice
            product[start : start + 2**16] -= np.dot(L[start : start + 2**16], inner)
    return product


def _squares(stored: np.ndarray, S: sparse.spmatrix, L: np.ndarray, R: np.ndarray) -> np.ndarray:
    """Row sums of squares of S - LR', given those of S."""
    if not L.shape[1]:
        return stored
    squares = stored + np.einsum("ij,ij->i", L, L @ (R.T @ R) - 2 * (S @ R))
    return np.where(squares > 1e-14 * stored, squares, 0)
