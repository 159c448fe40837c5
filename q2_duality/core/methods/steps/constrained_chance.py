"""Which axes of a constrained ordination stand out from chance."""

from dataclasses import replace

import numpy as np

from ...axes.chance import axes_standing_out, noise_edge
from ...axes.gower import Gower
from ...axes.redundancy import Redundancy
from ...inference.design import Design
from ...inference.results import ALPHA
from ...linalg.bases import span
from ...model.statistics import Statistics


def with_axes_judged(
    statistics: Statistics, gower: Gower, redundancy: Redundancy, design: Design
) -> Statistics:
    """`statistics` has the tests. Residual axes are judged as a PCoA's are.

    Each significant variable vouches for one of the constrained axes that mostly follow such
    variables. A further one must be larger than the residuals would give in as many dimensions.
    """
    Q, constrained = (
        np.hstack([design.covariate_basis, design.variable_basis]),
        redundancy.constrained,
    )
    GQ = gower.times(Q) / gower.trace
    inner, rows = Q.T @ GQ, len(Q) - 1 - Q.shape[1]
    total = 1 - float(inner.trace())
    squares = max(gower.squared_proportions() - 2 * (GQ**2).sum() + (inner**2).sum(), 0)
    proportions = redundancy.axes.eigenvalues / gower.trace

    names = {test.variable for test in statistics.tests or () if test.p_value <= ALPHA}
    significant, vouched = [term for term in design.variables if term.name in names], len(names)
    if not names and statistics.model is not None and statistics.model.p_value <= ALPHA:
        significant, vouched = design.variables, 1  # as for variables that overlap
    effects = span(design.stacked(significant), design.covariate_basis)
    following = ((effects.T @ redundancy.axes.B[:, :constrained]) ** 2).sum(axis=0) > 0.5
    real = [
        k
        for k in np.flatnonzero(following)
        if following[:k].sum() < vouched
        or proportions[k]
        > noise_edge(total, squares, max(rows, 1), design.variable_basis.shape[1] - k)
    ]
    return replace(
        statistics,
        constrained_by_chance=tuple(k + 1 for k in range(constrained) if k not in real),
        residual_beyond_chance=axes_standing_out(
            proportions[constrained:], total=total, squares=squares, rows=rows
        ),
    )
