"""The feature table as the core holds it, and the one place where ids are matched."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import biom
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..linalg.csr import row_sums, with_values
from ..support.messages import listed
from .ids import as_ids, locate

TableLike: TypeAlias = biom.Table | pd.DataFrame

# Fourth powers of values outside this range, which norms of squares take, leave double precision.
SMALLEST_SCALE, LARGEST_SCALE = 1e-60, 1e60


def check_scale(largest: float, what: str) -> None:
    if largest and not SMALLEST_SCALE <= largest <= LARGEST_SCALE:
        raise ValueError(
            f"The largest value in the {what} is {largest:.3g}, which cannot be squared safely. "
            f"Change its unit so that it lies between {SMALLEST_SCALE:g} and {LARGEST_SCALE:g}."
        )


@dataclass(frozen=True, eq=False)
class Table:
    """Samples x features: finite float64 values in canonical CSR, with no stored zeros.

    `elsewhere` is each sample's reads in features that `part` has left out.
    """

    values: sparse.csr_matrix
    samples: pd.Index
    features: pd.Index
    elsewhere: np.ndarray | None = None

    @cached_property
    def totals(self) -> np.ndarray:
        return row_sums(self.values)

    @property
    def depths(self) -> np.ndarray:
        """All the reads of each sample, which rarefaction draws from."""
        return self.totals if self.elsewhere is None else self.totals + self.elsewhere

    @cached_property
    def _counted(self) -> np.ndarray:
        data = self.values.data
        return (data == np.rint(data)) & (data >= 0)

    @cached_property
    def whole(self) -> np.ndarray:
        """Which samples hold only whole numbers from 0."""
        return ~self.rows_where(~self._counted)

    @cached_property
    def holds_counts(self) -> bool:
        return bool(self._counted.all())

    @cached_property
    def holds_reads(self) -> bool:
        """Whether it holds counts, and not just presence and absence."""
        return self.holds_counts and bool(self.values.data.max(initial=0) > 1)

    @cached_property
    def holds_mostly_reads(self) -> bool:
        """As `holds_reads`, but a few values may be fractions, as where reads were shared out."""
        data = self.values.data
        return bool(data.max(initial=0) > 1 and data.min() > 0 and self._counted.mean() >= 0.9)

    def take(self, rows: np.ndarray | slice) -> "Table":
        elsewhere = None if self.elsewhere is None else self.elsewhere[rows]
        return Table(self.values[rows], self.samples[rows], self.features, elsewhere)

    def without(self, samples: pd.Index) -> "Table":
        return self.take(np.flatnonzero(~self.samples.isin(samples))) if len(samples) else self

    def followed_by(self, other: "Table") -> "Table":
        """These samples and then those of `other`, which has the same features."""
        values = sparse.vstack([self.values, other.values], format="csr")
        elsewhere = np.concatenate([table.depths - table.totals for table in (self, other)])
        return Table(values, self.samples.append(other.samples), self.features, elsewhere)

    def select(self, samples: pd.Index, source: str) -> "Table":
        """The rows of `samples`, in that order; `source` names where those ids came from."""
        if samples.equals(self.samples):
            return self
        return self.take(locate(samples, self.samples, source, "table"))

    def over(self, features: pd.Index) -> "Table":
        """The table over exactly `features`: absent ones are zero, others are dropped."""
        columns = features.get_indexer(self.features)
        kept = np.flatnonzero(columns >= 0)
        shape = (len(self.features), len(features))
        mapping = sparse.csr_matrix((np.ones(len(kept)), (kept, columns[kept])), shape=shape)
        return replace(self, values=(self.values @ mapping).sorted_indices(), features=features)

    def part(self, features: pd.Index) -> "Table":
        """As `over`, but the reads in the other features still count towards the `depths`."""
        others = (~self.features.isin(features)).astype(np.float64)
        return replace(self.over(features), elsewhere=self.values @ others)

    def rows_where(self, entries: np.ndarray) -> np.ndarray:
        """Which samples hold any of the stored entries marked True."""
        return row_sums(with_values(self.values, entries)) > 0

    def connected_groups(self) -> np.ndarray:
        """A label for each sample, the same for those that shared features link."""
        (n, p), values = self.values.shape, self.values
        # Nearly always, every sample is within two links of the richest, which is quick to see.
        reached = np.arange(n) == np.argmax(np.diff(values.indptr))
        for _ in range(2):
            reached = values @ (values.T @ reached != 0) != 0
            if reached.all():
                return np.zeros(n, dtype=np.int64)
        links = values.data, values.indices + n, np.pad(values.indptr, (0, p), "edge")
        return connected_components(sparse.csr_matrix(links, (n + p, n + p)), directed=False)[1][:n]

    def require_abundances(self) -> None:
        if (negative := self.values.data < 0).any():
            samples = listed(self.samples[self.rows_where(negative)], "sample")
            raise ValueError(
                f"The table has negative values in {samples}. Use counts or proportions; other "
                "values need the transform 'none', and the metric 'euclidean' if one is computed."
            )

    def checksums(self) -> np.ndarray:
        """A 64-bit digest of each sample's (feature id, value) pairs, in whatever order.

        Models store these, so the recipe is part of the model format.
        """
        digests = (hashlib.blake2b(name.encode(), digest_size=8).digest() for name in self.features)
        mixed = np.frombuffer(b"".join(digests), dtype="<u8")[self.values.indices]
        mixed ^= self.values.data.view(np.uint64)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            mixed ^= mixed >> np.uint64(32)
            mixed *= np.uint64(multiplier)
        return with_values(self.values, mixed) @ np.ones(len(self.features), dtype=np.uint64)


def as_table(table: TableLike | Table) -> Table:
    """Check and copy a `biom.Table`, or a DataFrame of samples x features."""
    if isinstance(table, Table):
        return table
    if isinstance(table, biom.Table):
        values, samples, features = table.matrix_data.T, table.ids(), table.ids("observation")
    elif isinstance(table, pd.DataFrame):
        values, samples, features = _frame_values(table), table.index, table.columns
    else:
        raise TypeError(
            f"The table is a {type(table).__name__}, but must be a biom.Table or a "
            "pandas.DataFrame of samples x features."
        )
    return checked_table(values, samples, features)


def checked_table(
    values: np.ndarray | sparse.spmatrix, samples: Collection[object], features: Collection[object]
) -> Table:
    """Check and copy samples x features `values`."""
    if not len(samples) or not len(features):
        raise ValueError("The table has no samples or no features. Check how it was filtered.")
    values = sparse.csr_matrix(values, dtype=np.float64, copy=True)
    values.sum_duplicates()
    values.eliminate_zeros()
    result = Table(values, as_ids(samples, "sample"), as_ids(features, "feature"))
    if (undefined := ~np.isfinite(values.data)).any():
        raise ValueError(
            "The table has missing or infinite values in "
            f"{listed(result.samples[result.rows_where(undefined)], 'sample')}. "
            "Write an absent feature as 0."
        )
    check_scale(max(values.data.max(initial=0), -values.data.min(initial=0)), "table")
    return result


def _frame_values(frame: pd.DataFrame) -> np.ndarray | sparse.spmatrix:
    text = [name for name, kind in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    if text:
        raise ValueError(
            f"The table has {listed(text, 'column')} that are not numeric. "
            "Put the sample ids in the index and drop any metadata."
        )
    if all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in frame.dtypes):
        return frame.sparse.to_coo() if frame.size else frame.to_numpy()
    return frame.to_numpy(dtype=np.float64, na_value=np.nan)
