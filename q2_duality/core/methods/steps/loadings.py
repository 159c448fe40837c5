"""From a study and its axes to the loadings, their held-out R² and the routes for new samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...axes.axes import Axes
from ...axes.chance import gower_beyond_chance, table_axes_beyond_chance
from ...axes.gower import Gower
from ...data.ids import numbered, samples_frame
from ...distances.measure import Measure
from ...duality.correlations import correlations
from ...duality.held_out import calibrated, held_out_axes, r_squared
from ...duality.shares import Shares, distance_shares
from ...duality.solutions import Solution, fits_every_axis, solve
from ...linalg.eigen import singular_triplets
from ...linalg.elementwise import ratio
from ...linalg.lowrank import SparseLowRank
from ...model.ordination import Ordination
from ...model.record import Record, axes_frame, loadings_frame, with_shares
from ...model.settings import Settings
from ...model.statistics import Statistics
from ...placement.records import DistanceReference, LinearRoute, TableReference
from ...placement.ridge import ridge_route
from ...placement.table_route import table_reference
from ...support.deferred import Deferred
from ...support.messages import counted
from ...support.resources import threaded_blas
from .study import DEFAULT_FITTED, Study
from .table_statistics import table_statistics


@dataclass(frozen=True, eq=False)
class Loadings:
    """The solution that links the centred table X to the axes. The rest is computed on demand."""

    study: Study
    axes: Axes
    X: SparseLowRank
    solution: Solution

    @classmethod
    def fit(cls, study: Study, axes: Axes, X: SparseLowRank | None = None) -> "Loadings":
        """X is the study's own table unless it is given, as with covariates removed."""
        X, B = study.X if X is None else X, axes.B[:, : study.fitted]
        with threaded_blas(B.shape[1]):
            solution = solve(X, B, study.method)
        if not solution.D.any():
            raise ValueError(
                f"No feature of the table ({counted(X.shape[1], 'feature')}) is related to any "
                "axis. Check that the table is the one that the ordination came from."
            )
        return cls(study, axes, X, solution)

    @property
    def reported(self) -> int:
        return min(self.study.reported, self.axes.coordinates.shape[1], len(self.solution.D))

    @property
    def coordinates(self) -> np.ndarray:
        return self.axes.coordinates[:, : self.reported]

    @property
    def table_proportions(self) -> np.ndarray:
        return self.solution.D**2 / self.X.sum_of_squares

    @cached_property
    def held_out(self) -> np.ndarray:
        """The coordinates, each sample's as the loadings of the other folds predict them."""
        study, B = self.study, self.axes.B[:, : self.study.fitted]
        if not fits_every_axis(study.method):
            # Further axes move the leading loadings too little to be worth refitting in each fold.
            B = B[:, : max(DEFAULT_FITTED, self.reported)]
        return held_out_axes(self.X, B, self.coordinates, study.method, study.folds.labels)

    def features(self, ranked_over: int | None = None) -> pd.DataFrame:
        B = self.axes.B[:, : self.reported]
        return feature_loadings(self.X, B, self.solution, self.study.table.features, ranked_over)

    def shares(
        self,
        measure: Measure,
        gower: Gower,
        *,
        measured: bool,
        further: Sequence[np.ndarray] = (),
    ) -> Shares:
        """The features' shares of each reported axis, and then of each `further` basis."""
        axes = np.hsplit(self.axes.B[:, : self.reported], self.reported)
        bases = [*axes, *further]
        return distance_shares(measure, self.study.table, bases, gower, measured=measured)

    def beyond_chance(self, gower: Gower) -> int:
        """How many of these principal coordinates are; `gower` is theirs, or their landmarks'."""
        own = len(gower.ids) == self.X.shape[0]
        features = int(np.count_nonzero(self.X.column_squares))
        return gower_beyond_chance(
            gower, self.axes.eigenvalues[: None if own else 0], self.reported, features
        )

    def table_beyond_chance(self) -> int:
        """For axes that have no shares: all, if the table has more structure than chance gives."""
        own = singular_triplets(self.X, self.reported)[1] ** 2 / self.X.sum_of_squares
        return self.reported if table_axes_beyond_chance(own, self.X) else 0

    def statistics(self, beyond_chance: int | None) -> Statistics:
        return table_statistics(
            self.study.features or self.study.table,
            self.study.preparation.sampling,
            coordinates=self.coordinates,
            proportions=self.table_proportions,
            beyond_chance=beyond_chance,
            given=self.study.given,
        )

    @property
    def settings(self) -> Settings:
        return Settings(
            method=self.study.method,
            fitted_dimensions=len(self.solution.D),
            transform_reason=self.study.transform_reason,
            recognised_metric=self.study.metric,
            metric_stated=self.study.stated if self.study.metric else None,
        )

    def ordination(
        self,
        kind: str,
        *,
        settings: Settings,
        statistics: Statistics,
        notes: list[str],
        distance_reference: DistanceReference | None = None,
        features: pd.DataFrame | None = None,
        r_squared_cv: np.ndarray | None = None,
        shares: Shares | None = None,
    ) -> Ordination:
        """The result; `features` and `r_squared_cv` are given by a method that has its own."""
        study, d = self.study, len(self.solution.D)
        if r_squared_cv is None:
            r_squared_cv = r_squared(self.held_out, self.coordinates)
        features = self.features() if features is None else features
        if shares is not None:
            features = with_shares(features, shares.values[:, : self.reported])
            statistics = replace(statistics, share_error=shares.error)
        if kind == "constrain":
            with_places = correlations(study.X, self.coordinates[:, :1])[:, 0]
            check = float(with_places @ features["correlation_1"].to_numpy())
            statistics = replace(statistics, table_check=check)
        # New samples would need their own covariates removed, so such a model places none.
        routes = None if settings.covariates else Deferred(self.table_reference)
        proportions = self.axes.proportions
        record = Record(
            kind=kind,
            samples=samples_frame(self.coordinates, study.table.samples),
            axes=axes_frame(
                eigenvalue=self.axes.eigenvalues[:d],
                proportion_explained=None if proportions is None else proportions[:d],
                table_variance_explained=self.table_proportions,
                r_squared=self.solution.r_squared,
                r_squared_cv=r_squared_cv,
            ),
            loadings=features,
            folds=study.folds,
            preparation=study.preparation,
            settings=settings,
            statistics=statistics,
            distance_reference=distance_reference,
            by_table=routes,
            notes=tuple(notes),
        )
        return Ordination(record)

    def table_reference(self) -> TableReference:
        study, Y, folds = self.study, self.coordinates, self.study.folds.labels
        C = calibrated(self.X, self.solution.V[:, : self.reported], Y)
        intercept = Y.mean(axis=0) - study.uncentred.column_means @ C
        routes = {
            "ridge": ridge_route(
                study.uncentred, Y, folds, power=study.preparation.transform.rule.ridge_power
            ),
            "loadings": LinearRoute(coefficients=C, intercept=intercept, held_out=self.held_out),
        }
        return table_reference(
            study.table, study.uncentred, coordinates=Y, routes=routes, folds=study.folds
        )


def feature_loadings(
    X: SparseLowRank,
    B: np.ndarray,
    solution: Solution,
    features: pd.Index,
    ranked_over: int | None = None,
) -> pd.DataFrame:
    """The loadings table for the reported axes B: W = VD, and the contributions (Eq 11).

    Those are summed over the first `ranked_over` axes, by default all of them. The arrows are the
    least-squares X'B (Eq 6), since an orthogonal loading can oppose its feature's abundance.
    """
    k = B.shape[1]
    varies = X.column_squares[:, None] > 0
    W = solution.V[:, :k] * solution.D[:k] * varies
    arrows = X.transposed_times(B) * varies
    correlation = ratio(arrows, np.sqrt(X.column_squares)[:, None]).clip(-1, 1)
    contribution = (W[:, :ranked_over] ** 2).sum(axis=1) / X.sum_of_squares
    frame = loadings_frame(W, contribution, correlation, features)
    return frame.assign(**dict(zip(numbered("arrow", k), arrows.T)))
