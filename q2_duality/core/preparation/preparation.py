"""All that a fit does to its table, kept so that other samples can be treated alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.table import Table
from ..linalg.lowrank import SparseLowRank
from ..support.messages import listed
from .rarefaction import Rarefaction
from .sampling import Sampling
from .transforms import Transform
from .units import Unit, counted_in_reads

_DRAWS_TO_COMMON_DEPTH = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class Preparation:
    """The samples kept, their rarefaction, the features, the unit and the transform.

    Attributes
    ----------
    common_depth : the reads in each sample if they all have the same, as after rarefying; else 0
    """

    sampling: Sampling
    features: pd.Index
    unit: Unit
    common_depth: int
    transform: Transform

    @classmethod
    def of(cls, table: Table, sampling: Sampling, transform: Transform) -> "Preparation":
        """`table` holds the samples that `sampling` kept."""
        sampling.rarefaction.check_transform(transform)
        even = table.holds_reads and not np.ptp(table.totals)
        return cls(
            sampling=sampling,
            features=table.features,
            unit=Unit.of(table),
            common_depth=int(table.totals[0]) if even else 0,
            transform=transform,
        )

    def transformed(self, table: Table) -> SparseLowRank:
        """The transformed table, not centred, averaged over the rarefactions."""
        return self.sampling.rarefaction.transformed(table, self.transform)

    def admit(self, new: Table, metric_transform: Transform | None) -> tuple[Table, pd.Series]:
        """The new samples that the fit would have kept, and why each of the others is not."""
        transforms = [self.transform, *filter(None, [metric_transform])]
        if not all(transform.rule.raw for transform in transforms):
            new.require_abundances()
        rarefied = self.sampling.sampling_depth and not self.transform.rule.sums_to_one
        if rarefied or any(transform.needs_same_unit for transform in transforms):
            self._require_same_unit(new)
        reasons = self.sampling.reasons_to_drop(new, counted_in_reads(new))
        return new.without(reasons.index), reasons

    def _require_same_unit(self, new: Table) -> None:
        if len(foreign := new.samples[self.unit.foreign(new) & (new.totals != 0)]):
            unit = "counts or other values" if self.unit is Unit.OTHER else self.unit.value
            raise ValueError(
                f"The model was fitted on {unit} and depends on their unit, but the table has "
                f"another in {listed(foreign, 'sample')}. Give the new samples as {unit}."
            )

    def aligned(self, new: Table, transform: Transform) -> Table:
        """`new` over the fitted features, and after them any others that `transform` sees.

        A mean over absent features needs the reference's own; other reads still count as depth.
        """
        if transform.rule.fills_zeros:
            return new.part(self.features)
        return new.over(self.features.append(new.features.difference(self.features)))

    def transformed_new(self, new: Table) -> Iterator[tuple[np.ndarray, SparseLowRank]]:
        """(rows, their transform), rarefied as the reference was: by the fit, or before it."""
        new, rarefaction = self.aligned(new, self.transform), self.sampling.rarefaction
        drawn = np.ones(len(new.samples), dtype=bool)
        if self.common_depth and not rarefaction.sampling_depth:
            seed = rarefaction.random_seed
            rarefaction = Rarefaction(self.common_depth, _DRAWS_TO_COMMON_DEPTH, seed)
            drawn = (new.depths > self.common_depth) & new.whole & (self.transform.pseudocount != 0)
        for chosen, draws in ((drawn, rarefaction), (~drawn, Rarefaction())):
            if len(rows := np.flatnonzero(chosen)):
                yield rows, draws.transformed(new.take(rows), self.transform)
