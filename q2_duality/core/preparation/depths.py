"""How many reads each sample had, also where the table gives only proportions of them."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from ..data.table import Table
from ..linalg.csr import per_entry, row_sums, with_values
from ..linalg.elementwise import ratio

# Below this median the counts may well be of individuals, where a poor site is no failed sample.
_LEAST_MEDIAN, _MOST_MIN_DEPTH = 300, 500
# A sample is judged by this many of its smallest distinct values, the least of up to 200 reads.
_VALUES_TRIED, _MOST_READS_IN_SMALLEST = 10, 200
_SIX_DIGITS = 5e-6
# So many features share a sample's smallest value only if that is the least that could be seen.
_PILE = 5


@dataclass(frozen=True, eq=False)
class Depths:
    """All that a table tells of its depths. Ask `Depths.of`, which looks once.

    Attributes
    ----------
    reads : each sample's; None for measurements, presence and absence, or other profiles
    inferred : whether they were read back from proportions
    rounded : whether those were rounded, so that the counts themselves cannot be read back
    hidden : whether the table seems to be of reads, but is rounded too coarsely to tell how many
    """

    reads: np.ndarray | None
    inferred: bool = False
    rounded: bool = False
    hidden: bool = False

    @staticmethod
    def of(table: Table) -> "Depths":
        if table not in _DIAGNOSED:
            _DIAGNOSED[table] = Depths(table.totals) if table.holds_mostly_reads else _behind(table)
        return _DIAGNOSED[table]

    @property
    def differ(self) -> bool:
        return self.reads is not None and bool(np.ptp(np.rint(self.reads)))

    @property
    def least_usual(self) -> int:
        """A tenth of the median, far above any blank; 0 if the counts may not be reads."""
        median = 0 if self.reads is None else np.median(self.reads[self.reads > 0])
        return min(int(np.ceil(median / 10)), _MOST_MIN_DEPTH) if median >= _LEAST_MEDIAN else 0

    def counts(self, table: Table) -> Table:
        """The reads that the table holds or was made from, as nearly as its rounding allows."""
        if table.holds_counts or self.reads is None:
            return table
        reads = table.values.data * per_entry(table.values, ratio(self.reads, table.totals))
        return replace(table, values=with_values(table.values, np.rint(reads).clip(min=1)))


_DIAGNOSED: WeakKeyDictionary[Table, Depths] = WeakKeyDictionary()


def read_depths(table: Table) -> np.ndarray | None:
    return Depths.of(table).reads


def _behind(table: Table) -> Depths:
    """The unequal depths that a table of counts had before each sample was scaled, if any.

    The values of such a sample are multiples of one read. Where all its counts share a factor,
    the depth comes out too low. Values that all samples share as a step are mere rounding.
    """
    values = table.values
    if table.holds_counts or values.data.min() < 0:
        return Depths(None)
    smallest, filled, half_step = _smallest_values(values), table.totals > 0, _rounding(values.data)

    def unequal(read: np.ndarray, telling: np.ndarray, rounding: float) -> Depths | None:
        if np.mean(np.abs(read[telling] / np.median(read[telling]) - 1) > 0.02) <= 0.05:
            return None
        reads = np.where(filled, np.rint(table.totals / read), 0)
        return Depths(reads, inferred=True, rounded=rounding > 0)

    for rounding in dict.fromkeys([0, half_step]):
        read, convincing = _one_read(smallest, rounding)
        if convincing.sum() > 2 / 3 * filled.sum():
            varied = convincing & np.isfinite(smallest[:, 5])  # too varied to share a factor
            telling = varied if varied.sum() > convincing.sum() / 2 else convincing
            if found := unequal(read, telling, rounding):
                return found
    # Coarse rounding blurs the multiples, but single reads still pile up at the smallest value.
    least = smallest[:, 0]
    piled = row_sums(with_values(values, values.data == per_entry(values, least))) >= _PILE
    scaled = np.ptp(table.totals[filled]) < np.median(table.totals[filled]) / 10
    if not (half_step and scaled and piled.sum() > filled.sum() / 2):
        return Depths(None)
    hidden = bool(np.median(least[piled]) < 3 * half_step)
    return unequal(least, piled, half_step) or Depths(None, hidden=hidden)


def as_counts(table: Table) -> Table:
    """The counts behind each sample whose values are exact multiples of one read."""
    values = table.values
    if table.holds_counts or values.data.min() < 0:
        return table
    reads = values.data / per_entry(values, _one_read(_smallest_values(values), 0)[0])
    exact = ~table.rows_where(np.abs(reads - np.rint(reads)) > 1e-3) & ~table.whole
    counts = np.where(per_entry(values, exact), np.rint(reads), values.data)
    return replace(table, values=with_values(values, counts))


def _smallest_values(values: sparse.csr_matrix) -> np.ndarray:
    """Each row's smallest distinct values, padded with NaN."""
    rows = per_entry(values, np.arange(values.shape[0]))
    data = values.data[np.lexsort((values.data, rows))]
    distinct = (np.diff(rows, prepend=-1) > 0) | (np.diff(data, prepend=0) > _SIX_DIGITS * data)
    rows, data = rows[distinct], data[distinct]
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    smallest, early = np.full((values.shape[0], _VALUES_TRIED), np.nan), places < _VALUES_TRIED
    smallest[rows[early], places[early]] = data[early]
    return smallest


def _rounding(data: np.ndarray) -> float:
    """Half of the last decimal place, if the values were saved with a fixed number of them."""
    for scale in 10.0 ** np.arange(1, 10):
        if np.abs(data * scale - np.rint(data * scale)).max() < 1e-4:
            return 0.5 / scale
    return 0


def _one_read(smallest: np.ndarray, rounding: float) -> tuple[np.ndarray, np.ndarray]:
    """The value of one read in each sample, and whether its multiples rule out chance."""
    errors = rounding / smallest + _SIX_DIGITS
    ratios, errors = smallest[:, 1:] / smallest[:, :1], errors[:, 1:] + errors[:, :1]
    read, convincing = smallest[:, 0].copy(), np.zeros(len(smallest), dtype=bool)
    left = np.arange(len(smallest))
    for least in range(1, _MOST_READS_IN_SMALLEST + 1):
        reads = least * ratios[left]
        allowed = np.fmin(reads * errors[left], 0.5)
        fits = ~(np.abs(reads - np.rint(reads)) > allowed).any(axis=1)
        read[left[fits]] /= least
        convincing[left[fits]] = least * np.prod(2 * allowed[fits], axis=1) < 0.01
        if not len(left := left[~fits]):
            break
    return read, convincing
