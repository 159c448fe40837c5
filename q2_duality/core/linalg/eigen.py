"""The one truncated eigensolver, and the one sign rule."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd
from scipy import linalg

from ..support.resources import interruptible, parallel_map, require_memory, threaded_blas
from .csr import FEWEST_ENTRIES
from .lowrank import SparseLowRank

Operator = Callable[[np.ndarray], np.ndarray]

EPSILON = float(np.finfo(np.float64).eps)
# Stored entries. A smaller table does not repay the loading of compiled code.
_MOST_FOR_SCIPY = 2**22


def non_null(values: np.ndarray, scale: float, epsilon: float = EPSILON) -> np.ndarray:
    """Which eigenvalues stand out from the rounding of a matrix whose norm is about `scale`."""
    return np.abs(values) > max(1e-12, 4 * epsilon) * scale


def axis_signs(coordinates: np.ndarray, ids: pd.Index) -> np.ndarray:
    """+1 or -1 for each axis, to make its most extreme sample positive; ties go to the first id."""
    signs = np.ones(coordinates.shape[1])
    for k, axis in enumerate(coordinates.T):
        size = np.abs(axis)
        extreme = np.flatnonzero(size >= size.max() * (1 - 1e-7))
        signs[k] = -1 if axis[min(extreme, key=ids.__getitem__)] < 0 else 1
    return signs


def all_eigenpairs(size: int, dense: Callable[[], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Every eigenpair of the symmetric matrix that `dense` forms, largest first."""
    require_memory(
        40 * size**2,
        f"Finding every axis of a {size:,} x {size:,} matrix",
        "Ask for fewer axes, or use the default method.",
    )
    matrix = dense()
    with threaded_blas(size):
        values, vectors = interruptible(lambda: np.linalg.eigh(matrix))
    return values[::-1], vectors[:, ::-1]


def leading_eigenpairs(
    times: Operator,
    dense: Callable[[], np.ndarray],
    size: int,
    count: int,
    *,
    block: int = 8,
    epsilon: float = EPSILON,
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` algebraically largest eigenpairs of a symmetric matrix, exactly.

    Parameters
    ----------
    times : multiplies the matrix by a (size, block) array
    dense : forms the matrix, for when the dense solver is faster
    block : vectors per product; wide when a product is bound by memory, narrow when sparse
    epsilon : the precision that `times` works in

    Returns
    -------
    values : (count,) array, decreasing
    vectors : (size, count) array
    """
    while size > 150 + 8 * max(count, block):
        found = _block_lanczos(times, size, count, block, epsilon)
        if found is None:
            break
        values, vectors = found
        # A block finds only as many copies of a repeated eigenvalue as it has vectors. More may
        # hide behind a full set, unless that set is the last.
        tied = ~non_null(values[:, None] - values, 100 * np.abs(values).max(), epsilon)
        if np.all((tied.sum(axis=1) < block) | tied[-1]):
            return values, vectors
        block *= 2
    values, vectors = all_eigenpairs(size, dense)
    return values[:count], vectors[:, :count]


def _block_lanczos(
    times: Operator, size: int, count: int, block: int, epsilon: float
) -> tuple[np.ndarray, np.ndarray] | None:
    """Thick-restart block Lanczos; None once it has cost as much as the dense solver would."""
    rng = np.random.default_rng(0)
    capacity = min(max(6 * count, 24 * block), size - 2 * block)
    V = np.empty((capacity + block, size))  # the basis, one vector to a row
    H = np.zeros((capacity + block, capacity + block))  # lower triangle of V A V'
    V[:block] = _orthonormal_rows(rng.standard_normal((block, size)), V[:0], rng, 0)
    m, recent, next_check = 0, 0, count + block
    for _ in range(0, 2 * size, block):
        W = np.ascontiguousarray(times(V[m : m + block].T).T)
        m += block
        H[m - block : m] = 0
        # But for rounding, the product overlaps only the recent vectors.
        for first in (recent, 0):
            before, overlap = np.linalg.norm(W), W @ V[first:m].T
            W -= overlap @ V[first:m]
            H[m - block : m, first:m] += overlap
        following, recent = _orthonormal_rows(W, V[:m], rng, 1e-3 * before), m - block
        full = m + block > capacity
        if m >= next_check or full:
            values, S = np.linalg.eigh(H[:m, :m])
            values, S = values[::-1], S[:, ::-1]
            residuals = np.linalg.norm((following @ W.T) @ S[m - block :, :count], axis=0)
            # A vector's error is its residual over the gap to the unwanted eigenvalues.
            allowed = 1e-8 * (values[:count] - values[count]) + 4 * epsilon * np.abs(values).max()
            if np.all(residuals <= allowed):
                return values[:count], V[:m].T @ S[:, :count]
            if full:
                kept = (m + count) // 2
                V[:kept] = S[:, :kept].T @ V[:m]
                H[:kept, :kept] = np.diag(values[:kept])
                m, recent = kept, 0
            # No step gains more than about two digits, so checking sooner would be wasted.
            next_check = m + block * int(np.log10(np.max(residuals / allowed)) / 2)
        V[m : m + block] = following
    return None


def _orthonormal_rows(
    W: np.ndarray, basis: np.ndarray, rng: np.random.Generator, ample: float
) -> np.ndarray:
    """Orthonormal rows that span those of W and are orthogonal to `basis`, as W nearly is.

    They are so at once if W has an `ample` length in each of its directions.
    """
    Q, R = linalg.qr(W.T, mode="economic", check_finite=False)
    W = Q.T
    if np.linalg.norm(R, -2) > ample:
        return W
    while True:
        overlap = W @ basis.T
        W -= overlap @ basis
        if np.abs(overlap).max(initial=0) < 1e-8:
            return W
        # Rows that held only rounding: the search has closed on itself and needs new directions.
        spent = np.linalg.norm(W, axis=1) < 1e-3
        W[spent] = rng.standard_normal((spent.sum(), W.shape[1]))
        W = linalg.qr(W.T, mode="economic", check_finite=False)[0].T


def singular_triplets(X: SparseLowRank, count: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The leading `count` (by default all) left singular vectors and values of X, nulls dropped.

    Returns
    -------
    U : (n, k) array. The right singular vectors are X'U / sigma.
    sigma : (k,) array
    """
    n, p = X.shape
    size, (times, block) = min(n, p), _gram_operator(X)
    values, vectors = leading_eigenpairs(times, X.gram, size, min(count or size, size), block=block)
    kept = non_null(values, values[0]) & (values > 0)
    sigma, vectors = np.sqrt(values[kept]), vectors[:, kept]
    return (vectors if n <= p else X @ vectors / sigma), sigma


def _gram_operator(X: SparseLowRank) -> tuple[Operator, int]:
    """What multiplies by `X.gram()`, and how many vectors it best takes at a time."""
    wide = X.shape[0] <= X.shape[1]
    if X.stored.nnz > _MOST_FOR_SCIPY:
        from ..support.lanes import VECTORS_AT_ONCE
        from .gram_product import gram_times

        tall = cache(lambda: SparseLowRank(X.stored.T.tocsr(), X.right, X.left) if wide else X)
        return lambda V: gram_times(tall(), V), VECTORS_AT_ONCE
    first, second = (X.transposed_times, X.__matmul__)[:: 1 if wide else -1]
    if X.stored.nnz < FEWEST_ENTRIES:
        return lambda V: second(first(V)), 2
    return lambda V: np.array(parallel_map(lambda v: second(first(v)), V.T)).T, 2
