"""Placing samples from their table alone, and what a fit must keep for that."""

from functools import partial

import numpy as np

from ..data.folds import Folds, splits
from ..data.table import Table
from ..linalg.csr import per_entry
from ..linalg.lowrank import SparseLowRank
from ..preparation.preparation import Preparation
from ..support.deferred import Deferred
from .limits import angle_limit, angle_to_map, unseen_limit
from .map_basis import map_basis
from .records import LinearRoute, Placed, TableReference


def place_by_table(
    preparation: Preparation, reference: TableReference, new: Table, route: str
) -> Placed:
    linear, count = reference.routes[route], len(new.samples)
    coordinates, angles = np.empty((count, len(linear.intercept))), np.empty(count)
    for rows, X in preparation.transformed_new(new):
        unseen = ((0, X.shape[1] - len(preparation.features)), (0, 0))
        coefficients = np.pad(linear.coefficients, unseen)
        coordinates[rows] = X.powered(linear.power) @ coefficients + linear.intercept
        angles[rows] = angle_to_map(X, np.pad(reference.profile, unseen), coordinates[rows])
    return Placed(
        route=route,
        ids=new.samples,
        coordinates=coordinates,
        held_out=linear.held_out,
        off_map=angles,
        off_map_limit=reference.off_map_limit,
    )


def table_reference(
    table: Table,
    X: SparseLowRank,
    *,
    coordinates: np.ndarray,
    routes: dict[str, LinearRoute],
    folds: Folds,
) -> TableReference:
    """What `project` needs of the table; X is its transform, not centred."""
    default = next(iter(routes.values()))
    profile, angles = _profile_and_angles(
        X, coordinates, np.asarray(default.held_out), folds.labels
    )
    carriers = np.bincount(table.values.indices, minlength=len(table.features))
    # The profile of a feature that one sample has would spell out that sample's abundance.
    profile[carriers == 1] = 0
    assert folds.groups is not None  # they were dealt in this fit
    return TableReference(
        routes=routes,
        checksums=table.checksums(),
        seen=carriers > 0,
        profile=profile,
        off_map_limit=angle_limit(angles),
        unseen_limit=unseen_limit(table, _in_one_fold(table, folds.labels)),
        map_basis=map_basis(table, X, coordinates, folds.groups, power=default.power),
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
    return table_reference(table, X, coordinates=coordinates, routes=routes, folds=folds)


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
        angles[held] = angle_to_map(part, others, landed[held])
    return profile(XZ, ZZ), angles
