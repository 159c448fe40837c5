"""From axes and a table to an `Ordination` with loadings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .choices import METHODS, METRICS, TRANSFORMS
from .duality import MOST_REGRESSION_AXES, Solution, ratio, solve
from .gower import Gower
from .held_out import calibrated, held_out_axes, r_squared, table_reference
from .lowrank import SparseLowRank
from .messages import check_choice, check_whole, counted
from .ordination import Ordination, axes_frame, loadings_frame, samples_frame
from .recognise import recognise_metric
from .reference import LinearRoute, TableReference
from .resources import require_memory, threaded_blas
from .ridge import ridge_route
from .table import Table
from .transform import Transform

DEFAULT_FITTED = 50
# Held-out R² by which presence/absence must lead. On real studies it leads by more for
# unweighted UniFrac and by less for weighted, though the gap is narrow on small ones.
PRESENCE_LEAD = 0.1


@dataclass(frozen=True, eq=False)
class Axes:
    """Fitted axes, with those that can be reported first.

    Attributes
    ----------
    B : (n, d) array with orthonormal, centred columns
    eigenvalues : (d,) array
    proportions : (d,) array, or None if shares have no meaning
    coordinates : (n, j) array, where samples are drawn on the axes that can be reported
    """

    B: np.ndarray
    eigenvalues: np.ndarray
    proportions: np.ndarray | None
    coordinates: np.ndarray

    @classmethod
    def principal(cls, eigenvalues: np.ndarray, B: np.ndarray, trace: float) -> "Axes":
        """Principal coordinates, B√Λ."""
        real = eigenvalues > 0
        return cls(B, eigenvalues, eigenvalues / trace, B[:, real] * np.sqrt(eigenvalues[real]))


@dataclass(frozen=True, eq=False)
class Request:
    """The settings of a fit, checked against its table before any long work.

    Attributes
    ----------
    reported, fitted : the most axes to report and to fit
    candidates : the transforms to choose from: one, or the two of 'auto'
    reason : why, if there is one candidate
    """

    method: str
    reported: int
    fitted: int
    candidates: list[Transform]
    reason: str = "It was asked for."

    @classmethod
    def for_table(
        cls,
        table: Table,
        number_of_dimensions: int,
        fitted_dimensions: int | None,
        method: str,
        transform: str,
        pseudocount: float | None,
    ) -> "Request":
        check_whole("number_of_dimensions", number_of_dimensions, 1)
        if fitted_dimensions is not None:
            check_whole("fitted_dimensions", fitted_dimensions, 1)
        check_choice("method", method, METHODS)
        check_choice("transform", transform, ("auto", *TRANSFORMS))
        table.require_abundances()
        fitted = fitted_dimensions or max(DEFAULT_FITTED, number_of_dimensions)
        if method == "orthogonal-regression":
            fitted = _all_regression_axes(table, fitted_dimensions)
        n, p = table.values.shape
        require_memory(
            24 * (n + p) * min(fitted, n),
            f"Fitting {min(fitted, n):,} axes to {p:,} features",
            "Lower `fitted_dimensions`, or filter out rare features.",
        )
        names = [transform] if transform != "auto" else ["relative-abundance", "presence-absence"]
        candidates = [Transform.for_table(name, table, pseudocount) for name in names]
        return cls(method, int(number_of_dimensions), int(fitted), candidates)

    def recognising(self, table: Table, gower: Gower) -> "Request":
        """Settle 'auto' if the distances turn out to be the table's Jaccard or Bray-Curtis."""
        if len(self.candidates) == 1:
            return self
        if (metric := recognise_metric(table, gower.probes, gower.probe_distances)) is None:
            return self
        reason = f"The distances follow the table's {metric!r} distances, which it suits."
        return replace(self, candidates=[Transform(METRICS[metric])], reason=reason)


def _all_regression_axes(table: Table, fitted_dimensions: int | None) -> int:
    axes = min(len(table.samples) - 1, len(np.unique(table.values.indices)))
    if axes > MOST_REGRESSION_AXES:
        raise ValueError(
            f"Orthogonal regression must fit all {axes:,} axes, and its limit is "
            f"{MOST_REGRESSION_AXES:,}. Use the default method, 'orthogonal-decomposition', "
            "whose loadings are much the same."
        )
    if fitted_dimensions is not None and fitted_dimensions < axes:
        raise ValueError(
            f"`fitted_dimensions` is {fitted_dimensions}, but orthogonal regression must fit all "
            f"{axes} axes: on fewer it overfits rare features. Leave `fitted_dimensions` unset."
        )
    return axes


@dataclass(frozen=True, eq=False)
class _Trial:
    transform: Transform
    uncentred: SparseLowRank
    X: SparseLowRank
    held_out: np.ndarray
    r_squared_cv: np.ndarray


def fit_loadings(
    kind: str,
    table: Table,
    axes: Axes,
    request: Request,
    folds: np.ndarray,
    settings: dict[str, Any],
    transformed: Callable[[Transform], SparseLowRank] | None = None,
) -> Ordination:
    """Fit the loadings, their held-out R² and the routes that place new samples.

    `table` has the axes' samples, in their order. `transformed` gives the transformed table
    where that is not simply the transform of `table`.
    """
    trial, reason = _choose_transform(table, axes, request, folds, transformed)
    B = axes.B[:, : request.fitted]
    X = trial.X
    with threaded_blas(B.shape[1]):
        solution = solve(X, B, request.method)
    d = len(solution.D)
    if not solution.D.any():
        raise ValueError(
            f"No feature of the table ({counted(X.shape[1], 'feature')}) is related to any axis. "
            "Check that the table is the one that the ordination came from."
        )
    k = min(request.reported, axes.coordinates.shape[1], d)
    coordinates = axes.coordinates[:, :k]
    # New samples would need their own covariates removed, so such a model places none.
    placing = not settings.get("covariates")
    shares = solution.D**2 / X.sum_of_squares
    proportions = {} if axes.proportions is None else {"proportion_explained": axes.proportions[:d]}
    return Ordination(
        kind,
        samples_frame(coordinates, table.samples),
        axes_frame(
            eigenvalue=axes.eigenvalues[:d],
            **proportions,
            table_variance_explained=shares,
            r_squared=solution.r_squared,
            r_squared_cv=trial.r_squared_cv[:k],
        ),
        feature_loadings(X, B[:, :k], solution, table.features),
        folds,
        settings={
            "method": request.method,
            "number_of_dimensions": k,
            "fitted_dimensions": d,
            "transform": trial.transform.name,
            "transform_reason": reason,
            "pseudocount": trial.transform.pseudocount,
            **settings,
        },
        statistics={"partition": partition(shares, k), **depth_statistics(table, coordinates)},
        table_reference=_routes(table, trial, solution, coordinates, folds) if placing else None,
    )


def _routes(
    table: Table, trial: _Trial, solution: Solution, coordinates: np.ndarray, folds: np.ndarray
) -> TableReference:
    k = coordinates.shape[1]
    C = calibrated(trial.X, solution.V[:, :k], coordinates)
    intercept = coordinates.mean(axis=0) - trial.uncentred.column_means @ C
    routes = {
        "ridge": ridge_route(trial.uncentred, trial.transform, coordinates, folds),
        "loadings": LinearRoute(C, intercept, trial.held_out[:, :k]),
    }
    return table_reference(table, trial.transform, trial.uncentred, coordinates, routes, folds)


def settle_transform(table: Table, gower: Gower, request: Request, folds: np.ndarray) -> Request:
    """`request` with the one transform that `decompose` would use."""
    request = request.recognising(table, gower)
    if len(request.candidates) == 1:
        return request
    axes = Axes.principal(*gower.leading_axes(request.fitted), gower.trace)
    trial, reason = _choose_transform(table, axes, request, folds, None)
    return replace(request, candidates=[trial.transform], reason=reason)


def _choose_transform(
    table: Table,
    axes: Axes,
    request: Request,
    folds: np.ndarray,
    transformed: Callable[[Transform], SparseLowRank] | None,
) -> tuple[_Trial, str]:
    """The transform to use, with its held-out predictions, and why."""
    # It is judged on three axes however many are reported, so that it stays the same.
    Y = axes.coordinates[:, : min(max(request.reported, 3), request.fitted)]

    def trial(transform: Transform, uncentred: SparseLowRank, method: str) -> _Trial:
        # Further axes move the leading loadings too little to be worth refitting in every fold.
        refitted = max(DEFAULT_FITTED, Y.shape[1]) if method != "orthogonal-regression" else None
        X, B = uncentred.centred(), axes.B[:, : request.fitted][:, :refitted]
        held_out = held_out_axes(X, B, Y, method, folds)
        return _Trial(transform, uncentred, X, held_out, r_squared(held_out, Y))

    # It is judged by the default method too, so that all four methods get the same transform.
    judge = request.method if len(request.candidates) == 1 else METHODS[0]
    trials = [
        trial(transform, transformed(transform) if transformed else transform(table), judge)
        for transform in request.candidates
    ]
    best, reason = _best([each for each in trials if each.X.sum_of_squares > 0], request, table)
    if judge != request.method:
        best = trial(best.transform, best.uncentred, request.method)
    return best, reason


def _best(trials: list[_Trial], request: Request, table: Table) -> tuple[_Trial, str]:
    if not trials:
        raise ValueError(
            f"After the transform {request.candidates[0].name!r}, all {len(table.samples):,} "
            f"samples are the same in the table's {counted(len(table.features), 'feature')}, so no "
            "feature can explain an axis. Choose another transform, such as 'none'."
        )
    if len(request.candidates) == 1:
        return trials[0], request.reason
    if len(trials) == 1:
        return trials[0], "Of relative abundance and presence/absence, only it varies here."
    abundance, presence = (float(trial.r_squared_cv[:3].clip(min=0).mean()) for trial in trials)
    return trials[presence - abundance > PRESENCE_LEAD], (
        f"Held-out R² of the leading axes is {abundance:.2f} with relative abundance and "
        f"{presence:.2f} with presence/absence, which is chosen if it leads by {PRESENCE_LEAD}."
    )


def feature_loadings(
    X: SparseLowRank, B: np.ndarray, solution: Solution, features: pd.Index
) -> pd.DataFrame:
    """The loadings table for the reported axes B: W = VD, and each feature's share (Eq 11)."""
    k = B.shape[1]
    varies = X.column_squares[:, None] > 0
    W = solution.V[:, :k] * solution.D[:k] * varies
    correlation = ratio(X.transposed_times(B), np.sqrt(X.column_squares)[:, None]).clip(-1, 1)
    return loadings_frame(W, (W**2).sum(axis=1) / X.sum_of_squares, correlation, features)


def partition(shares: np.ndarray, reported: int) -> dict[str, float]:
    """The table's sum of squares, split three ways, from each fitted axis's share (Eq 10)."""
    return {
        "reported": float(shares[:reported].sum()),
        "truncated": float(shares[reported:].sum()),
        "residual": max(1 - float(shares.sum()), 0),
    }


def depth_statistics(table: Table, coordinates: np.ndarray) -> dict[str, list[float]]:
    """Each axis's rank correlation with sequencing depth, if the table shows unequal depths."""
    presence_only = table.values.data.max() == 1
    if np.ptp(table.totals) == 0 or presence_only or not table.holds_counts:
        return {}
    rounded = np.round(coordinates / np.abs(coordinates).max(axis=0), 10)  # so duplicates tie
    ranks = pd.DataFrame(np.column_stack([table.totals, rounded])).rank().to_numpy()
    return {"depth_correlation": np.corrcoef(ranks.T)[0, 1:].tolist()}
