"""What each variable of `constrain` does to the features, and where it lies on the map."""

from dataclasses import replace

import numpy as np

from ...axes.gower import Gower
from ...data.taxonomy import Taxa
from ...duality.held_out_constrained import less_fitted
from ...duality.shares import Shares
from ...inference.design import Design
from ...linalg.bases import without
from ...linalg.elementwise import ratio
from ...linalg.lowrank import SparseLowRank
from ...model.statistics import Centroid, Vector
from ...support.messages import listed
from .findings import Findings
from .loadings import Loadings
from .study import Study


def adjusted_table(study: Study, design: Design) -> SparseLowRank:
    """The centred table, less the covariates' effects."""
    adjusted = less_fitted(study.uncentred, design.covariate_basis).centred()
    if adjusted.sum_of_squares < 1e-12 * study.X.sum_of_squares:
        raise ValueError(
            f"The {listed((term.name for term in design.covariates), 'covariate')} account for the "
            "whole table, so nothing is left for the variables to explain. Use fewer covariates."
        )
    return adjusted


def shares_of(
    features: Study,
    loadings: Loadings,
    gower: Gower,
    design: Design,
    *,
    taxa: Taxa | None,
    measured: bool,
) -> Shares | None:
    """Shares of each axis and then of each variable, if the metric is known."""
    if features.measure is None:
        return None
    margins = [each.variable_basis for each in design.marginal.values()]
    shares = replace(loadings, study=features).shares(
        features.measure, gower, measured=measured, further=margins
    )
    return shares if taxa is None else replace(shares, values=taxa.sums(shares.values))


def effect_columns(
    X: SparseLowRank, found: Findings, shares: Shares | None
) -> dict[str, np.ndarray]:
    """Each variable's columns in the loadings. What was not tested has p = q = 1."""

    def of_all(values: np.ndarray, untested: float) -> np.ndarray:
        column = np.full(X.shape[1], untested)
        column[found.tested] = values
        return column

    columns = {}
    for place, answer in enumerate(found.answers, -len(found.answers)):
        name, added = answer.test.variable, answer.question.design.variable_basis
        explained = np.sum(X.transposed_times(added) ** 2, axis=1) * (X.column_squares > 0)
        if shares is not None:
            columns[f"distance_share_{name}"] = shares.values[:, place] * answer.test.r_squared
        columns |= {
            f"share_{name}": explained / X.sum_of_squares,
            f"r_squared_{name}": ratio(explained, X.column_squares).clip(max=1),
            f"direction_{name}": of_all(answer.directions, 0.0),
            f"p_value_{name}": of_all(answer.taxa.p_values, 1.0),
            f"q_value_{name}": of_all(answer.taxa.q_values, 1.0),
        }
    return columns


def variables_on_map(
    design: Design, coordinates: np.ndarray
) -> tuple[tuple[Centroid, ...], tuple[Vector, ...]]:
    """A centroid for each group or combination of groups, and correlations for each number."""
    centroids, vectors = [], []
    for term in design.variables:
        if all(factor.levels for factor in term.factors):
            for cell in term.occupied:
                centre = tuple(coordinates[term.cells == cell].mean(axis=0).tolist())
                level = term.levels[cell]
                centroids.append(Centroid(variable=term.name, level=level, coordinates=centre))
        elif len(term.factors) == 1:
            line = term.factors[0].values
            values = without(design.covariate_basis, line - line.mean())
            lengths = np.linalg.norm(values) * np.linalg.norm(coordinates, axis=0)
            correlations = ratio(values @ coordinates, lengths).clip(-1, 1)
            vectors.append(Vector(variable=term.name, correlations=tuple(correlations.tolist())))
    return tuple(centroids), tuple(vectors)
