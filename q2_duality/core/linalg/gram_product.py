"""X'X times a few vectors, in one pass over a sparse table. It loads numba.

scipy would read the table twice for each vector.
"""

from itertools import pairwise

import numpy as np

from ..support.compiled import compiled
from ..support.lanes import VECTORS_AT_ONCE, there_and_back
from ..support.resources import parallel_map, thread_count
from .lowrank import SparseLowRank


def gram_times(X: SparseLowRank, V: np.ndarray) -> np.ndarray:
    """X'XV, where V has a multiple of `VECTORS_AT_ONCE` columns."""
    if V.shape[1] > VECTORS_AT_ONCE:
        return np.hstack(
            [gram_times(X, part) for part in np.hsplit(V, V.shape[1] // VECTORS_AT_ONCE)]
        )
    S, V = X.stored, np.ascontiguousarray(V)
    columns, values = np.ascontiguousarray(S.indices), np.ascontiguousarray(S.data, np.float64)
    inner = -(X.right.T @ V)

    def multiply(rows: slice) -> np.ndarray:
        left, total = X.left[rows], np.zeros_like(V)
        XV = np.dot(left, inner)
        _add_rows(S.indptr[rows.start :], columns, values, V, XV, total)
        return total - X.right @ (left.T @ XV)

    cuts = np.searchsorted(S.indptr, np.linspace(0, S.nnz, thread_count() + 1)[:-1])
    pieces = [slice(*ends) for ends in pairwise([*cuts.tolist(), S.shape[0]])]
    return np.sum(parallel_map(multiply, pieces), axis=0)


@compiled
def _add_rows(
    indptr: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    V: np.ndarray,
    XV: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add SV to `XV`, and then S'`XV` to `total`, while each row of S is in the cache."""
    for row in range(len(XV)):
        entries = slice(indptr[row], indptr[row + 1])
        there_and_back(columns[entries], values[entries], V, XV[row], total)
