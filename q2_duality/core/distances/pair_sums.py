"""Each feature's part in a weighted sum of all distances. It loads numba.

A distance is a rate times a sum of differences over columns, and a difference is a + b less twice
an overlap: |a - b| = a + b - 2 min(a, b), and (a - b)² = a² + b² - 2ab. Only the overlaps need a
pass over the pairs, and it is that of the distances, down the columns instead of along the rows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ..data.phylogeny import Branches
from ..data.table import Table
from ..support.lanes import LANES
from ..support.resources import parallel_map, stop_if_abandoned, thread_count
from . import kernels
from .geometry import BranchGeometry, Embedded, Geometry, empty_tile, tile_of

# For a run of samples, the (samples up to its end, run) weights of their pairs.
Weights = Callable[[slice], np.ndarray]

# Samples whose weights against one tile stay in the processor's second cache.
_BLOCK_ROWS = 1024
# Each thread sums into its own (bases, columns) array. Together they may hold this many numbers.
_MOST_SUMS = 2**24


def feature_parts(
    geometry: Geometry, tables: Iterable[Table], weights: Weights, bases: Sequence[np.ndarray]
) -> np.ndarray:
    """(p, bases): each feature's part of Σ (QQ')ᵢⱼ weightᵢⱼ distanceᵢⱼ, over the pairs i < j and
    the `tables`, for each basis Q."""
    tree = geometry if isinstance(geometry, BranchGeometry) else None
    if tree is None or tree.branches.parents.max() < 0 <= tree.branches.tips.min():
        parts = sum(_column_parts(geometry, geometry.embed(t), weights, bases) for t in tables)
        return np.asarray(parts) if tree is None else np.asarray(parts)[tree.branches.tips]
    return _through_branches(tree, tables, weights, bases)


def _through_branches(
    geometry: BranchGeometry, tables: Iterable[Table], weights: Weights, bases: Sequence[np.ndarray]
) -> np.ndarray:
    tips, parents = geometry.branches.tips, geometry.branches.parents
    star = BranchGeometry(Branches.star(len(tips)), geometry.weighted, geometry.normalized)
    Q = np.column_stack([np.ones(len(bases[0])), *bases])
    parts = np.zeros((len(parents), len(bases)))
    of_branches, of_tips = np.zeros((len(parents), Q.shape[1])), np.zeros((len(tips), Q.shape[1]))
    for table in tables:
        samples = geometry.embed(table)
        parts += _column_parts(geometry, samples, weights, bases)
        of_branches += samples.matrix.T @ Q
        of_tips += star.embed(table).matrix.T @ Q
    sizes = of_tips[:, 0].copy()
    handed = [
        kernels.hand_down(tips, parents, part.copy(), trends, tip_trends, sizes)
        for part, trends, tip_trends in zip(
            parts.T, _trends(of_branches, bases), _trends(of_tips, bases)
        )
    ]
    return np.column_stack(handed)


def _trends(sums: np.ndarray, bases: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Covariances by basis, from sums over (1, bases). Rounding must not give them a sign."""
    ends = np.cumsum([basis.shape[1] for basis in bases])[:-1]
    for part in np.split(sums[:, 1:], ends, axis=1):
        yield np.ascontiguousarray(part * (np.abs(part) > 1e-12 * sums[:, :1]))


def _column_parts(
    geometry: Geometry, samples: Embedded, weights: Weights, bases: Sequence[np.ndarray]
) -> np.ndarray:
    n = len(samples)
    blocks = [_by_column(samples[at : at + _BLOCK_ROWS]) for at in range(0, n, _BLOCK_ROWS)]
    row_terms = np.column_stack([np.ones(n), samples.sums[:, 0]])

    def visit(starts: range) -> tuple[np.ndarray, np.ndarray]:
        overlaps, margins = np.zeros((len(bases), samples.width)), np.zeros((len(bases), n, 2))
        room = empty_tile(n, samples.values.dtype)
        for start in starts:
            stop_if_abandoned()
            run = slice(start, stop := min(start + LANES, n))
            rates = weights(run) * geometry.rates(samples[:stop], samples[run])
            rates[run] = np.triu(rates[run], 1)
            slots, tile = tile_of(samples[run])
            columns = np.flatnonzero(slots)
            columns[slots[columns] - 1] = columns.copy()
            room[:stop, stop - start :] = 0
            for Q, overlap, margin in zip(bases, overlaps, margins):
                M = np.multiply(np.dot(Q[:stop], Q[run].T), rates, out=room[:stop, : stop - start])
                margin[:stop] += M @ row_terms[run]
                margin[run] += M.T @ row_terms[:stop]
                for at, block in zip(range(0, stop, _BLOCK_ROWS), blocks):
                    kernels.add_overlaps(
                        block, columns, tile, room[at:stop], geometry.term, 1.0, overlap
                    )
        return overlaps, margins

    threads = thread_count() if n > 8 * LANES else 1
    threads = min(threads, max(1, _MOST_SUMS // (len(bases) * samples.width)))
    dealt = [range(first * LANES, n, threads * LANES) for first in range(threads)]
    (parts, margins), *others = parallel_map(visit, dealt)
    for overlaps, more in others:
        parts += overlaps
        margins += more
    for part, margin in zip(parts, margins):
        part[:] = geometry.differences(samples, margin) - 2 * part
    return parts.T


def _by_column(samples: Embedded) -> kernels.Rows:
    matrix = samples.matrix.tocsc()
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
