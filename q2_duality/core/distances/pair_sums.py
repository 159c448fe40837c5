"""Each feature's part in a weighted sum of all distances. It loads numba.

A distance is a rate times a sum of differences over columns, and a difference is a + b less twice
an overlap: |a - b| = a + b - 2 min(a, b), and (a - b)² = a² + b² - 2ab. Only the overlaps need a
pass over the pairs, and it is that of the distances, down the columns instead of along the rows.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..data.phylogeny import Branches
from ..data.table import Table
from ..support.lanes import LANES
from ..support.resources import parallel_map, stop_if_abandoned, thread_count
from . import kernels
from .geometry import BranchGeometry, Embedded, Geometry, empty_tile, tile_of
from .measure import MOST_IN_DOUBLE

# For a run of samples, the (samples up to its end, run) weights of their pairs.
Weights = Callable[[slice], np.ndarray]

# Samples whose weights against one tile stay in the processor's second cache.
_BLOCK_ROWS = 1024
# Each thread sums into its own (bases, columns) array. Together they may hold this many numbers.
_MOST_SUMS = 2**24


@dataclass(frozen=True, eq=False)
class PairSums:
    """Each column's part of Σ (QQ')ᵢⱼ weightᵢⱼ distanceᵢⱼ over the pairs i < j, for each basis Q.
    Those of several rarefactions, or of several sets of samples, add up.

    Attributes
    ----------
    parts : (columns, bases) array
    of_branches, of_tips : on a tree, the sums of the samples' values times (1, bases)
    """

    parts: np.ndarray
    of_branches: np.ndarray
    of_tips: np.ndarray

    @classmethod
    def of(
        cls, geometry: Geometry, table: Table, weights: Weights, bases: Sequence[np.ndarray]
    ) -> "PairSums":
        samples = geometry.embed(table)
        parts = _column_parts(geometry, samples, weights, bases)
        if not isinstance(geometry, BranchGeometry) or geometry.branches.is_star:
            return cls(parts, np.empty(0), np.empty(0))
        star = Branches.star(len(table.features))
        tips = BranchGeometry(star, geometry.weighted, geometry.normalized).embed(table)
        Q = np.column_stack([np.ones(len(samples)), *bases])
        return cls(parts, samples.matrix.T @ Q, tips.matrix.T @ Q)

    def __add__(self, other: "PairSums") -> "PairSums":
        return PairSums(
            self.parts + other.parts,
            self.of_branches + other.of_branches,
            self.of_tips + other.of_tips,
        )

    def of_features(self, geometry: Geometry, bases: Sequence[np.ndarray]) -> np.ndarray:
        """(p, bases): the same parts, by feature."""
        if not isinstance(geometry, BranchGeometry):
            return self.parts
        tips, parents = geometry.branches.tips, geometry.branches.parents
        if geometry.branches.is_star:
            return self.parts[tips]
        sizes = self.of_tips[:, 0].copy()
        handed = [
            kernels.hand_down(tips, parents, part.copy(), trends, tip_trends, sizes)
            for part, trends, tip_trends in zip(
                self.parts.T, _trends(self.of_branches, bases), _trends(self.of_tips, bases)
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
    n, compared, summed = len(samples), samples, samples
    # The weights have both signs, so the rounding errors of single precision do not pile up.
    if n > MOST_IN_DOUBLE and (compared := geometry.narrowed(samples)) is not samples:
        summed = samples.in_single_precision()
    dtype = summed.values.dtype
    blocks = [_by_column(summed[at : at + _BLOCK_ROWS]) for at in range(0, n, _BLOCK_ROWS)]
    row_terms = np.column_stack([np.ones(n), summed.sums[:, 0]]).astype(dtype)
    bases = [np.ascontiguousarray(Q, dtype) for Q in bases]

    def visit(starts: range) -> tuple[np.ndarray, np.ndarray]:
        overlaps, margins = np.zeros((len(bases), samples.width)), np.zeros((len(bases), n, 2))
        room = empty_tile(n, dtype)
        for start in starts:
            stop_if_abandoned()
            run = slice(start, stop := min(start + LANES, n))
            rates = weights(run) * geometry.rates(compared[:stop], compared[run])
            rates[run] = np.triu(rates[run], 1)
            unit = max(rates.max(), -rates.min()) or 1.0
            rates = np.multiply(rates, 1 / unit, out=np.empty(rates.shape, dtype))
            slots, tile = tile_of(summed[run])
            columns = np.flatnonzero(slots)
            columns[slots[columns] - 1] = columns.copy()
            room[:stop, stop - start :] = 0
            for Q, overlap, margin in zip(bases, overlaps, margins):
                M = np.multiply(np.dot(Q[:stop], Q[run].T), rates, out=room[:stop, : stop - start])
                margin[:stop] += np.multiply(M @ row_terms[run], unit, dtype=np.float64)
                margin[run] += np.multiply(M.T @ row_terms[:stop], unit, dtype=np.float64)
                for at, block in zip(range(0, stop, _BLOCK_ROWS), blocks):
                    kernels.add_overlaps(
                        block, columns, tile, room[at:stop], geometry.term, unit, overlap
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
        part[:] = summed.unit * (geometry.differences(summed, margin) - 2 * part)
    return parts.T


def _by_column(samples: Embedded) -> kernels.Rows:
    matrix = samples.matrix.tocsc()
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
