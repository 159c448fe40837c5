"""Samples that differ no more than two sequencings of one would, as technical replicates do."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..linalg.csr import per_entry, row_sums, with_values
from ..linalg.elementwise import ratio
from ..support.resources import parallel_map
from .ids import seeded_order
from .table import Table

# Replicates lie this much closer to each other than to the next sample.
_CLOSER = 0.6
_MOST_IN_A_GROUP, _FEWEST_GROUPS = 12, 5
# Fewer than a tenth of the samples cannot flatter a held-out fit, and a few probes tell that.
_PROBES, _LEAST_SHARE = 64, 0.1
# The search visits every pair. Beyond this many samples, a fit can hardly learn any by heart.
_MOST_SAMPLES = 20_000
_BUCKETS = 256
# Drawing the reads must account for at least half of the squared distance between replicates.
_TIMES_THE_NOISE = 2


def near_duplicate_groups(table: Table) -> np.ndarray | None:
    """A label for each sample, which its near-duplicates share; None if there are too few."""
    n, p = table.values.shape
    most = min(_MOST_IN_A_GROUP, n // _FEWEST_GROUPS)
    if most < 2 or n > _MOST_SAMPLES:
        return None
    # Among few features, samples often lie close together by chance.
    closer = min(_CLOSER, 0.005 ** (1 / max(p - 1, 1)))
    points, probes = _sketch(table), seeded_order(table.samples, 0)[:_PROBES]
    circles_of = partial(_close_circles, points, _noise(table), most, closer)
    if np.mean(circles_of(probes).getnnz(axis=1) > 1) < _LEAST_SHARE:
        return None
    blocks = np.array_split(np.arange(n), n**2 // 2**20 + 1)
    circles = sparse.vstack(parallel_map(circles_of, blocks)).tocsr()
    labels = connected_components(circles.multiply(circles.T), directed=False)[1]
    return labels if labels.max() + 1 >= _FEWEST_GROUPS else None


def _sketch(table: Table) -> np.ndarray:
    """Hellinger profiles, with the features hashed into few columns, which keeps distances."""
    values = table.values
    sizes = np.abs(values.data)
    roots = np.copysign(np.sqrt(sizes), values.data)
    hashes = pd.util.hash_array(table.features.to_numpy(), categorize=False)
    buckets, signs = (hashes % _BUCKETS).astype(np.int32), np.where(hashes >> 63, -1.0, 1.0)
    hashed = (roots * signs[values.indices], buckets[values.indices], values.indptr)
    sums = sparse.csr_matrix(hashed, shape=(values.shape[0], _BUCKETS)).toarray()
    sums *= ratio(np.float64(1), np.sqrt(row_sums(with_values(values, sizes))))[:, None]
    return sums


def _noise(table: Table) -> np.ndarray:
    """Each sample's expected squared Hellinger distance from its true composition.

    The root of a count has a variance of a quarter, and a single read is all noise. A sample's
    smallest value stands for one read where the table does not count them.
    """
    sizes = with_values(table.values, np.abs(table.values.data))
    read = np.ones(sizes.shape[0])
    if not table.holds_mostly_reads:
        read = ratio(read, with_values(sizes, 1 / sizes.data).max(axis=1).toarray().ravel())
    variances = np.where(sizes.data <= per_entry(sizes, read), 1, 1 / 4)
    return ratio(row_sums(with_values(sizes, variances)) * read, row_sums(sizes))


def _close_circles(
    points: np.ndarray, noise: np.ndarray, most: int, closer: float, rows: np.ndarray
) -> sparse.csr_matrix:
    """For each of `rows`, itself and the neighbours before the last wide gap in its distances."""
    norms = np.einsum("ij,ij->i", points, points)
    squares = (-2 * points[rows]) @ points.T
    squares += norms
    squares += norms[rows, None]
    nearest = np.sort(np.partition(squares, most, axis=1)[:, : most + 1], axis=1).clip(min=1e-12)
    before_gap = nearest[:, :-1] < closer**2 * nearest[:, 1:]
    reach = np.where(before_gap, nearest[:, :-1], -1).max(axis=1)
    possible = _TIMES_THE_NOISE * (noise + noise[rows, None]) + 1e-12
    return sparse.csr_matrix(squares <= np.minimum(reach[:, None], possible))
