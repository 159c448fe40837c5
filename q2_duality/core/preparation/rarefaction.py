"""Rarefaction: the tables that it draws, and the average of their transforms."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.ids import id_order
from ..data.table import Table
from ..linalg.csr import row_pieces, with_values
from ..linalg.lowrank import SparseLowRank
from ..support.messages import counted, listed
from ..support.resources import parallel_map, progress
from .transforms import Transform


@dataclass(frozen=True)
class Rarefaction:
    """`iterations` draws of `sampling_depth` reads from each sample, without replacement.

    A depth of 0 stands for one pass over the table as it is. A sample's draws depend only on the
    seed, the iteration, its id, and the ids and counts of the features that it holds.
    """

    sampling_depth: int = 0
    iterations: int = 1
    random_seed: int = 0

    def tables(self, table: Table, iterations: Iterable[int]) -> Iterator[Table]:
        """Those rarefactions. Each stores the same entries as `table`, some of them now 0."""
        return map(self._rarefier(table), iterations)

    def changes(self, table: Table) -> bool:
        """Whether there is anything to draw: not if every sample has just the reads asked for."""
        if not self.sampling_depth:
            return False
        return not (table.holds_counts and (table.depths == self.sampling_depth).all())

    def _rarefier(self, table: Table) -> Callable[[int], Table]:
        if not self.changes(table):
            return lambda iteration: table
        require_counts(table)
        if (shallow := table.depths < self.sampling_depth).any():
            raise ValueError(
                f"Cannot draw {counted(self.sampling_depth, 'read')} from "
                f"{listed(table.samples[shallow], 'sample')} with fewer. Remove them."
            )
        order, keys = _entries_by_feature_id(table), self._keys(table.samples)
        return lambda iteration: replace(
            table, values=with_values(table.values, self._draw(table, order, keys, iteration))
        )

    def transformed(self, table: Table, transform: Transform) -> SparseLowRank:
        """The transformed table, not centred, averaged over the rarefactions."""
        if not self.sampling_depth or transform.rule.sums_to_one:
            return transform(table)
        self.check_transform(transform)
        if not self.changes(table):
            return transform(table)
        total = np.zeros(table.values.nnz)
        for rarefied in self.tables(table, progress(range(self.iterations), "Rarefying the table")):
            total += transform.entries(rarefied)
        return transform.assemble(with_values(table.values, total / self.iterations))

    def check_transform(self, transform: Transform) -> None:
        if self.sampling_depth and transform.pseudocount == 0:
            raise ValueError(
                "Rarefaction can leave zeros, whose log-ratios are undefined. "
                "Use a `pseudocount` above 0, or no `sampling_depth`."
            )

    def _keys(self, samples: pd.Index) -> np.ndarray:
        texts = (f"{self.random_seed}:{name}".encode() for name in samples)
        digests = (hashlib.blake2b(text, digest_size=8).digest() for text in texts)
        return np.frombuffer(b"".join(digests), dtype="<u8")

    def _draw(
        self, table: Table, order: np.ndarray, keys: np.ndarray, iteration: int
    ) -> np.ndarray:
        from .draws import rarefy

        indptr, counts, totals = (
            table.values.indptr.astype(np.int64),
            table.values.data,
            table.depths,
        )
        drawn, depth = np.empty(len(counts)), float(self.sampling_depth)
        parallel_map(
            lambda rows: rarefy(
                indptr[rows.start :],
                order,
                counts,
                totals[rows],
                keys[rows],
                iteration,
                depth,
                drawn,
            ),
            row_pieces(indptr),
        )
        return drawn


def require_counts(table: Table) -> None:
    if not table.holds_counts:
        samples = table.samples[~table.whole]
        raise ValueError(
            f"Rarefaction needs counts, but the table has fractional or negative values in "
            f"{listed(samples, 'sample')}. Use the table of counts, or no `sampling_depth`."
        )
    if (inexact := table.totals >= 2**53).any():
        raise ValueError(
            f"The table has 2^53 reads or more in {listed(table.samples[inexact], 'sample')}, too "
            "many to count exactly. Check that it holds counts, or use no `sampling_depth`."
        )


def _entries_by_feature_id(table: Table) -> np.ndarray:
    """Positions of the stored entries, with each sample's in the order of their features' ids."""
    positions = with_values(table.values, np.arange(table.values.nnz))
    return positions[:, id_order(table.features)].sorted_indices().data
