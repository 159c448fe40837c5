"""The steps that `ca` and `dca` share."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...axes.contingency import PROFILES, Contingency
from ...data.folds import Folds
from ...data.ids import samples_frame
from ...data.table import TableLike, as_table
from ...model.ordination import Ordination
from ...model.record import Record, axes_frame, loadings_frame, with_shares
from ...model.settings import Settings
from ...model.statistics import IndependenceTest, Numbers
from ...placement.table_route import formula_reference
from ...preparation.preparation import Preparation
from ...preparation.sampling import Sampling
from .table_statistics import table_statistics


@dataclass(frozen=True, eq=False)
class Correspondence:
    counts: Contingency
    preparation: Preparation
    folds: Folds

    @classmethod
    def of(
        cls, table: TableLike, *, subject: pd.Series | None, min_depth: int | None, random_seed: int
    ) -> "Correspondence":
        sampling, kept = Sampling.choosing(
            as_table(table), raw=False, min_depth=min_depth, random_seed=random_seed
        )
        return cls(
            Contingency(kept),
            Preparation.of(kept, sampling, PROFILES),
            Folds.of(kept.samples, subject=subject, random_seed=random_seed, table=kept),
        )

    def ordination(
        self,
        kind: str,
        *,
        eigenvalues: np.ndarray,
        points: np.ndarray,
        coefficients: np.ndarray,
        settings: Settings,
        notes: list[str],
        beyond_chance: int | None,
        test: Callable[[Contingency], IndependenceTest] | None = None,
        axis_lengths: Numbers | None = None,
    ) -> Ordination:
        """The result that has features at `points` and samples at `profiles @ coefficients`."""
        counts, table = self.counts, self.counts.table
        coordinates = counts.profiles @ coefficients
        inertia = counts.inertia_proportions(coordinates)
        loadings = loadings_frame(
            points, inertia.sum(axis=1), counts.correlations(coordinates), table.features
        )
        if settings.detrending is None:  # a detrended axis is no sum over the features
            loadings = with_shares(loadings, inertia / inertia.sum(axis=0))
        statistics = table_statistics(
            table,
            self.preparation.sampling,
            coordinates=coordinates,
            proportions=inertia.sum(axis=0),
            beyond_chance=beyond_chance,
        )
        record = Record(
            kind=kind,
            samples=samples_frame(coordinates, table.samples),
            axes=axes_frame(eigenvalue=eigenvalues, proportion_explained=inertia.sum(axis=0)),
            loadings=loadings.assign(inertia=counts.Q.column_squares),
            folds=self.folds,
            preparation=self.preparation,
            settings=replace(settings, proportion_of="inertia"),
            statistics=replace(
                statistics,
                inertia=counts.Q.sum_of_squares,
                chi_squared=test(counts) if test else None,
                axis_lengths=axis_lengths,
            ),
            by_table=formula_reference(
                table,
                counts.profiles,
                coordinates=coordinates,
                coefficients=coefficients,
                intercept=np.zeros(len(eigenvalues)),
                folds=self.folds,
            ),
            notes=tuple(notes),
        )
        return Ordination(record)
