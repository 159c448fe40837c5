"""Which taxa are tested, and on what scales. Neither looks at the variables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..data.table import Table
from ..linalg.csr import per_entry, with_values
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from ..preparation.transforms import Transform
from .results import FEWEST_SUBJECTS
from .subjects import Subjects

ROOTS_AND_RANKS = ("roots", "ranks")
COMMON, FEWEST_PRESENT = 0.1, 3


@dataclass(frozen=True, eq=False)
class Scales:
    """(n, taxa tested) tables; if they are means of draws, `noise` has each entry's variance."""

    tables: list[SparseLowRank]
    noise: list[sparse.csr_matrix]

    def take(self, rows: np.ndarray) -> "Scales":
        return Scales([X.rows(rows) for X in self.tables], [each[rows] for each in self.noise])


def taxon_weights(table: Table, subjects: Subjects, min_prevalence: float | None) -> np.ndarray:
    """What each taxon counts for in the correction; 0 if it is not tested.

    The more samples have a taxon, the likelier it is that a true change can be found, so its
    weight is the root of its prevalence. The usual filter drops those in under a tenth of the
    samples, and with them any taxon that marks a small group. Here they are kept, and together
    count for at most a tenth as much as the others.
    """
    present = with_values(table.values, np.ones(table.values.nnz))
    prevalence = present.getnnz(axis=0) / len(table.samples)
    if min_prevalence is not None:
        return ((prevalence >= min_prevalence - 1e-12) & (prevalence > 0)).astype(np.float64)
    if len(subjects) >= FEWEST_SUBJECTS:
        present = subjects.averaging @ present
    weights = np.sqrt(prevalence) * (present.getnnz(axis=0) >= FEWEST_PRESENT)
    rare = prevalence < COMMON
    if 0 < (allowed := COMMON * weights[~rare].sum()) < weights[rare].sum():
        weights[rare] *= allowed / weights[rare].sum()
    return weights


def scales_of(draws: Iterable[Table], tested: np.ndarray, transform: Transform | None) -> Scales:
    """The mean over `draws` of the `transform`, or else of the proportions' roots and ranks."""
    count, sums, squares = 0, 0.0, 0.0
    for table in draws:
        entries = np.array(_entries(table, tested, transform))
        count, sums, squares = count + 1, sums + entries, squares + entries**2
    means = np.asarray(sums) / count
    assemble: Callable = SparseLowRank.of if transform is None else transform.assemble
    tables = [assemble(with_values(table.values, mean)) for mean in means]
    variances = (squares / count - means**2).clip(min=0) if count > 1 else []
    return Scales(
        [SparseLowRank(X.stored[:, tested], X.left, X.right[tested]).centred() for X in tables],
        [with_values(table.values, each)[:, tested] for each in variances],
    )


def _entries(table: Table, tested: np.ndarray, transform: Transform | None) -> list[np.ndarray]:
    if transform is not None:
        return [transform.entries(table)]
    values = table.values
    proportions = ratio(values.data, per_entry(values, table.totals))
    wanted = np.flatnonzero(np.isin(values.indices, tested) & (proportions > 0))
    ranks = np.zeros(values.nnz)
    ranks[wanted] = _ranks_above_zero(values.indices[wanted], proportions[wanted], values.shape[0])
    return [np.sqrt(proportions), ranks]


def _ranks_above_zero(columns: np.ndarray, proportions: np.ndarray, n: int) -> np.ndarray:
    """Each entry's mid-rank in its column, less that of the zeros, so that they stay zeros."""
    # Ties must not hang on the last digits, which differ between counts and their proportions.
    keys = (columns.astype(np.int64) << 32) | proportions.astype(np.float32).view(np.uint32)
    _, which, ties = np.unique(keys, return_inverse=True, return_counts=True)
    present = np.bincount(columns)
    among_present = (np.cumsum(ties) - (ties - 1) / 2)[which] - (np.cumsum(present) - present)[
        columns
    ]
    return (among_present + (n - present[columns] - 1) / 2) / n
