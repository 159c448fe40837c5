"""The distances and the abundances that a plan's tests are made on, at the depth that it sets."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...axes.gower import Gower
from ...data.table import Table
from ...distances.measure import Measure
from ...inference.abundances import ROOTS_AND_RANKS, Scales, scales_of, taxon_weights
from ...inference.depth import capped, rarefactions
from ...inference.design import Design
from ...inference.plan import Question
from ...inference.subjects import Subjects
from ...linalg.csr import per_entry, with_values
from ...linalg.elementwise import ratio
from ...linalg.triangle import Triangle
from ...preparation.depths import Depths
from ...preparation.rarefaction import Rarefaction
from ...preparation.transforms import Transform


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples:
    """Some samples' distances and subjects; and their reads, if depth could mislead a test."""

    gower: Gower
    subjects: Subjects
    reads: Table | None
    measure: Measure | None
    random_seed: int
    _remeasured: dict[int, Gower] = field(default_factory=dict, init=False)

    def among(self, rows: np.ndarray) -> "Samples":
        if len(rows) == len(self.gower.ids):
            return self
        gower, reads = self.gower.among(rows), self.reads and self.reads.take(rows)
        return replace(self, gower=gower, subjects=self.subjects.take(rows), reads=reads)

    def question(self, design: Design) -> Question:
        # Blanks that the user's distances kept must not set the depth of all the others.
        reads = self.reads
        depths = reads and reads.totals.clip(min=Depths.of(reads).least_usual)
        return Question.planned(design, self.subjects, self.gower, depths)

    def remeasured(self, cap: int | None) -> Gower | None:
        """The mean distances at that depth, if they were not rarefied and their metric is known."""
        measure, reads = self.measure, self.reads
        if not (cap and reads and measure) or measure.sampling_depth or measure.pseudocount == 0:
            return None
        if cap not in self._remeasured:
            n, total = len(reads.samples), 0.0
            for table in capped(reads, cap, self.random_seed):
                total += measure.within(table, measure.precision(table)).values
            mean = Triangle(n, np.asarray(total) / rarefactions(n))
            self._remeasured.clear()
            self._remeasured[cap] = Gower(mean, reads.samples, self.gower.correction.name)
        return self._remeasured[cap]


@dataclass(frozen=True, eq=False, kw_only=True)
class Abundances:
    """The table of features or taxa; without a `transform` they are tested as roots and ranks."""

    table: Table
    reads: Table | None
    transform: Transform | None
    rarefaction: Rarefaction
    subjects: Subjects
    min_prevalence: float | None
    only_presence: bool

    @cached_property
    def weights(self) -> np.ndarray:
        return taxon_weights(self.table, self.subjects, self.min_prevalence)

    @cached_property
    def tested(self) -> np.ndarray:
        return np.flatnonzero(self.weights)

    @property
    def effective_count(self) -> float:
        """How many tests the commonest taxon must be corrected for."""
        return float(ratio(self.weights.sum(), self.weights.max()))

    @property
    def scale_names(self) -> tuple[str, ...]:
        return ROOTS_AND_RANKS if self.transform is None else (self.transform.name,)

    def scales(self, cap: int | None) -> Scales:
        if cap is None or self.reads is None:
            return self._uncapped
        draws = capped(self.reads, cap, self.rarefaction.random_seed)
        return scales_of(draws, self.tested, self.transform)

    @cached_property
    def _uncapped(self) -> Scales:
        return scales_of([self.reads or self.table], self.tested, self.transform)

    @cached_property
    def proportions(self) -> Table | None:
        """Of the tested taxa: proportions, unless raw or 0/1; None if negative."""
        values = self.table.values
        if values.data.min() < 0 or not len(self.tested):
            return None
        raw = self.transform is not None and self.transform.rule.raw
        if not raw and not self.only_presence:
            values = with_values(values, ratio(values.data, per_entry(values, self.table.totals)))
        return Table(values[:, self.tested], self.table.samples, self.table.features[self.tested])
