"""Placing samples from their table alone, and what a fit must keep for that."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..data.folds import Folds, splits
from ..data.table import Table
from ..linalg.csr import per_entry, row_sums, with_values
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from ..preparation.preparation import Preparation
from ..support.deferred import Deferred
from .records import (
    FEWEST_CARRIERS,
    LinearRoute,
    Placed,
    RareFeatures,
    TableReference,
    outlier_limit,
)
from .ridge import MOST_FOR_DIRECT, ridge_route

# Smaller angles, in degrees, are the rounding of a cosine near 1.
_LEAST_ANGLE = 1e-3
_SHARING_NOTHING = 89.0
# Where the reference samples all share their features, a few stray reads are still no alarm.
_LEAST_UNSEEN, _MOST_UNSEEN = 0.01, 0.95


def place_by_table(
    preparation: Preparation, reference: TableReference, new: Table, route: str
) -> Placed:
    linear, count = reference.routes[route], len(new.samples)
    coordinates, angles = np.empty((count, len(linear.intercept))), np.empty(count)
    for rows, X in preparation.transformed_new(new):
        unseen = ((0, X.shape[1] - len(preparation.features)), (0, 0))
        coefficients = np.pad(linear.coefficients, unseen)
        coordinates[rows] = X.powered(linear.power) @ coefficients + linear.intercept
        angles[rows] = _angle_to_map(X, np.pad(reference.profile, unseen), coordinates[rows])
    return Placed(
        route=route,
        ids=new.samples,
        coordinates=coordinates,
        held_out=linear.held_out,
        off_map=angles,
        off_map_limit=reference.off_map_limit,
    )


def share_in(table: Table, features: np.ndarray) -> np.ndarray:
    """Each sample's share of its reads in the `features` marked True."""
    sizes = with_values(table.values, np.abs(table.values.data))
    return ratio(sizes @ features.astype(np.float64), row_sums(sizes))


def table_reference(
    table: Table,
    X: SparseLowRank,
    *,
    coordinates: np.ndarray,
    routes: dict[str, LinearRoute],
    folds: np.ndarray | Folds,
) -> TableReference:
    """What `project` needs of the table; X is its transform, not centred."""
    folds = folds.labels if isinstance(folds, Folds) else folds
    landed = np.asarray(next(iter(routes.values())).held_out)
    profile, angles = _profile_and_angles(X, coordinates, landed, folds)
    carriers = np.bincount(table.values.indices, minlength=len(table.features))
    # The profile of a feature that one sample has would spell out that sample's abundance.
    profile[carriers == 1] = 0
    unseen, rare = _in_one_fold(table, folds), carriers < FEWEST_CARRIERS
    return TableReference(
        routes=routes,
        checksums=table.checksums(),
        seen=carriers > 0,
        profile=profile,
        off_map_limit=max(outlier_limit(angles, _SHARING_NOTHING), _LEAST_ANGLE),
        unseen_limit=_unseen_limit(table, unseen),
        rare=RareFeatures(
            common=~rare,
            unseen_limit=_unseen_limit(table, unseen | rare),
            route=_over_common(~rare, routes, X, coordinates, folds),
        ),
    )


def formula_reference(
    table: Table,
    X: SparseLowRank,
    *,
    coordinates: np.ndarray,
    coefficients: np.ndarray,
    intercept: np.ndarray,
    folds: Folds,
) -> Deferred[TableReference]:
    """`table_reference` for a method whose coordinates are `X @ coefficients + intercept`."""
    route = LinearRoute(coefficients=coefficients, intercept=intercept, held_out=coordinates)
    return Deferred(partial(_of_formula, table, X, route, folds))


def _of_formula(table: Table, X: SparseLowRank, route: LinearRoute, folds: Folds) -> TableReference:
    coordinates, routes = np.asarray(route.held_out), {"formula": route}
    return table_reference(table, X, coordinates=coordinates, routes=routes, folds=folds.labels)


def _over_common(
    common: np.ndarray,
    routes: dict[str, LinearRoute],
    X: SparseLowRank,
    Y: np.ndarray,
    folds: np.ndarray,
) -> LinearRoute:
    """The default route without the rare features."""
    name, route = next(iter(routes.items()))
    if common.all():
        return route
    if name == "ridge" and len(Y) <= MOST_FOR_DIRECT:  # only in a small study do they matter
        kept = SparseLowRank.of(X.stored[:, np.flatnonzero(common)])
        if kept.centred().sum_of_squares:
            return ridge_route(kept, Y, folds, power=route.power)
    entries, C = X.powered(route.power).stored, route.coefficients
    lost = X.powered(route.power) @ C - entries @ (C * common[:, None])
    held_out = route.held_out if name == "ridge" else Y - (lost - lost.mean(axis=0))
    intercept = route.intercept + lost.mean(axis=0)
    return replace(route, coefficients=C[common], intercept=intercept, held_out=held_out)


def _unseen_limit(table: Table, unseen: np.ndarray) -> float:
    """The largest share that a held-out sample has, unless it is far beyond the others'.

    A quantile alone would flag whole hosts, as each carries strains of its own.
    """
    shares = share_in(table, unseen)
    limit = min(shares.max(), 3 * np.quantile(shares, 0.95))
    return float(np.clip(limit, _LEAST_UNSEEN, _MOST_UNSEEN))


def _in_one_fold(table: Table, folds: np.ndarray) -> np.ndarray:
    """Which features a fit would not have seen, had their fold been held out."""
    present = np.zeros((folds.max() + 1, len(table.features)), dtype=bool)
    present[per_entry(table.values, folds), table.values.indices] = True
    return present.sum(axis=0) <= 1


def _profile_and_angles(
    X: SparseLowRank, coordinates: np.ndarray, landed: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The regression of X on the map, and each sample's angle to the one fitted without it."""
    scale = np.append(1, np.abs(coordinates).max(axis=0))
    Z = np.column_stack([np.ones(len(folds)), coordinates]) / scale
    XZ, ZZ = X.transposed_times(Z), Z.T @ Z

    def profile(XZ: np.ndarray, ZZ: np.ndarray) -> np.ndarray:
        return XZ @ (np.linalg.pinv(ZZ, 1e-10, hermitian=True) / scale)

    angles = np.empty(len(folds))
    for _, held in splits(folds):
        part = X.rows(held)
        others = profile(XZ - part.transposed_times(Z[held]), ZZ - Z[held].T @ Z[held])
        angles[held] = _angle_to_map(part, others, landed[held])
    return profile(XZ, ZZ), angles


def _angle_to_map(X: SparseLowRank, profile: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """Angle between each transformed row and the row expected where it lands, in degrees.

    An angle, because a foreign sample with few features can lie as close to the expected row as
    a native one with many.
    """
    Z = np.column_stack([np.ones(len(coordinates)), coordinates])
    inner = np.einsum("ij,ij->i", X @ profile, Z)
    expected = np.einsum("ij,ij->i", Z @ (profile.T @ profile), Z).clip(min=0)
    cosine = ratio(inner, np.sqrt(expected) * np.sqrt(X.row_squares))
    return np.degrees(np.arccos(cosine.clip(-1, 1)))
