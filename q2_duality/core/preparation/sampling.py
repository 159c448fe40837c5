"""Which samples are analysed, and the rarefaction that they get."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..data.table import Table
from ..support.messages import check_whole, counted, listed, warn
from .depths import Depths, as_counts
from .rarefaction import Rarefaction, require_counts


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """What a fit did to its samples, and `project` does to new ones.

    Attributes
    ----------
    sampling_depth : the reads drawn; 0 for no rarefaction, None if the user's distances don't say
    min_depth : samples with fewer reads are dropped
    drops_empty : False for measurements, where a row of zeros is a sample like any other
    from_proportions : whether counts were read back from proportions, to be rarefied
    dropped : the ids of the samples that the fit left out
    reasons : what each of those has, such as 'no value for age'; none in formats 1 and 2
    """

    sampling_depth: int | None
    iterations: int
    random_seed: int
    min_depth: int
    drops_empty: bool
    from_proportions: bool
    dropped: tuple[str, ...]
    reasons: tuple[str, ...] = ()

    @classmethod
    def choosing(
        cls,
        table: Table,
        *,
        raw: bool,
        min_depth: int | None,
        sampling_depth: int | None = None,
        iterations: int = 1,
        random_seed: int,
    ) -> tuple["Sampling", Table]:
        """Settle the defaults, and drop and name the samples that have too few reads.

        A `raw` table is analysed as it is, and may hold measurements.
        """
        if min_depth is not None:
            check_whole("min_depth", min_depth, 0)
        sampling, table = cls._checked(table, raw, sampling_depth, iterations, random_seed)
        if min_depth is None:
            min_depth = 0 if raw else default_min_depth(table)
        elif min_depth and not table.holds_mostly_reads:
            raise ValueError(
                "`min_depth` counts reads, but the table does not hold counts. Use the table of "
                "counts, or leave `min_depth` unset."
            )
        sampling = replace(sampling, min_depth=int(min_depth))
        reasons = sampling.reasons_to_drop(table, np.ones(len(table.samples), dtype=bool))
        kept = table.without(reasons.index)
        if len(reasons) and len(kept.samples) < 3:
            raise ValueError(sampling._too_few(table, len(kept.samples)))
        warn_of_dropped(reasons)
        return sampling.dropping({k: why.partition(" (`")[0] for k, why in reasons.items()}), kept

    @classmethod
    def keeping_all(
        cls,
        table: Table,
        *,
        raw: bool,
        sampling_depth: int | None,
        iterations: int,
        random_seed: int,
    ) -> tuple["Sampling", Table]:
        """For the samples of the user's own distances or ordination, which chose them."""
        sampling, table = cls._checked(table, raw, sampling_depth, iterations, random_seed)
        if sampling_depth and len(shallow := table.samples[table.totals < sampling_depth]):
            raise ValueError(
                f"The distances cannot have been rarefied to {sampling.sampling_depth:,} reads, as "
                f"the table has fewer in {listed(shallow, 'sample')} of theirs. Give the "
                "`sampling_depth` and the table that they were computed with."
            )
        return sampling, table

    @classmethod
    def _checked(
        cls, table: Table, raw: bool, sampling_depth: int | None, iterations: int, random_seed: int
    ) -> tuple["Sampling", Table]:
        if isinstance(sampling_depth, float) and sampling_depth.is_integer():
            sampling_depth = int(sampling_depth)  # a table's sums are floats
        if sampling_depth is not None:
            check_whole("sampling_depth", sampling_depth, 0)
        check_whole("iterations", iterations, 1)
        check_whole("random_seed", random_seed, 0)
        depths = Depths.of(table) if sampling_depth else Depths(None)
        from_proportions = depths.inferred and not depths.rounded
        table = as_counts(table) if from_proportions else table
        if sampling_depth:
            require_counts(table)
            if table.values.data.max(initial=0) == 1:
                raise ValueError(
                    "Rarefaction needs counts, but the table holds only presence and absence. "
                    "Use the table of counts, or no `sampling_depth`."
                )
        elif not raw:
            table.require_abundances()
        sampling = cls(
            sampling_depth=None if sampling_depth is None else int(sampling_depth),
            iterations=int(iterations) if sampling_depth else 1,
            random_seed=int(random_seed),
            min_depth=0,
            drops_empty=not raw,
            from_proportions=from_proportions,
            dropped=(),
        )
        return sampling, table

    def dropping(self, reasons: Mapping[str, str]) -> "Sampling":
        """With further samples left out. Each reason completes 'Samples with ...'."""
        every = dict(sorted({**dict(zip(self.dropped, self.reasons)), **reasons}.items()))
        return replace(self, dropped=tuple(every), reasons=tuple(every.values()))

    @property
    def rarefaction(self) -> Rarefaction:
        return Rarefaction(self.sampling_depth or 0, self.iterations, self.random_seed)

    @property
    def lacking(self) -> str:
        """What the samples that it drops have, for a sentence."""
        depth = self._least_reads[1]
        return f"fewer than {counted(depth, 'read')}" if depth else "only zeros"

    def counts_of(self, table: Table) -> Table:
        """`table` as the fit would have read it."""
        return as_counts(table) if self.from_proportions else table

    def reasons_to_drop(self, table: Table, counted_in_reads: np.ndarray) -> pd.Series:
        """Why each sample that cannot be used cannot, by id.

        Without a limit on reads, the table may hold plant cover or a profile instead.
        """
        name, depth = self._least_reads
        empty = (np.diff(table.values.indptr) == 0) & bool(self.drops_empty or depth)
        dropped = empty | (counted_in_reads & (table.totals < depth) & bool(depth))
        shallow = f"{self.lacking} (`{name}`)"
        reasons = np.where(empty[dropped], "no reads" if depth else self.lacking, shallow)
        return pd.Series(reasons, table.samples[dropped], dtype=object)

    @property
    def _least_reads(self) -> tuple[str, int]:
        """The stricter of the two limits."""
        if (self.sampling_depth or 0) >= self.min_depth:
            return "sampling_depth", self.sampling_depth or 0
        return "min_depth", self.min_depth

    def _too_few(self, table: Table, kept: int) -> str:
        name, depth = self._least_reads
        cause = f"A `{name}` of {depth:,}" if depth else "Dropping the empty samples"
        remedy = "Use a table with more samples."
        if np.count_nonzero(table.totals) >= 3:
            remedy = "Lower it." if name == "min_depth" else suggest_depth(table.totals)
        return (
            f"{cause} leaves {kept} of {counted(len(table.samples), 'sample')}, and at least 3 "
            f"are needed. {remedy}"
        )


def default_min_depth(table: Table) -> int:
    return Depths.of(table).least_usual if table.holds_mostly_reads else 0


def has_small_totals(table: Table) -> bool:
    """Whether its counts are so few that they may be cover or individuals, not reads."""
    return table.holds_mostly_reads and not default_min_depth(table)


def warn_of_dropped(reasons: pd.Series) -> None:
    for reason, samples in reasons.groupby(reasons):
        was = "was" if len(samples) == 1 else "were"
        warn(f"With {reason}, {listed(samples.index, 'sample')} {was} dropped.")


def suggest_depth(depths: np.ndarray) -> str:
    """Advice: the greatest depth that keeps nine tenths of the samples that have reads."""
    filled = np.sort(depths[depths > 0])
    depth = int(filled[len(filled) // 10])
    return (
        f"A `sampling_depth` of {depth} keeps {np.count_nonzero(filled >= depth):,} of "
        f"{counted(len(depths), 'sample')}. Set it to 0 to skip rarefaction."
    )
