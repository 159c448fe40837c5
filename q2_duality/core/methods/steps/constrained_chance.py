"""Which axes of a constrained ordination stand out from chance."""

from dataclasses import replace

import numpy as np

from ...axes.chance import axes_standing_out, noise_edge
from ...axes.gower import Gower
from ...axes.redundancy import Redundancy
from ...inference.results import ALPHA
from ...model.statistics import Statistics


def with_axes_judged(
    statistics: Statistics,
    gower: Gower,
    redundancy: Redundancy,
    *,
    covariates: np.ndarray,
    variables: np.ndarray,
) -> Statistics:
    """`statistics` has the tests; the bases are those that `redundancy_axes` was given.

    Each significant variable vouches for one constrained axis. A further one must be larger than
    the residuals would give in as many dimensions. Residual axes are judged as a PCoA's are.
    """
    Q, constrained = np.hstack([covariates, variables]), redundancy.constrained
    GQ = gower.times(Q) / gower.trace
    inner, rows = Q.T @ GQ, len(Q) - 1 - Q.shape[1]
    total = 1 - float(inner.trace())
    squares = max(gower.squared_shares() - 2 * (GQ**2).sum() + (inner**2).sum(), 0)
    shares = redundancy.axes.eigenvalues / gower.trace

    degrees = [test.df for test in statistics.tests or () if test.p_value <= ALPHA]
    if not degrees and statistics.model is not None and statistics.model.p_value <= ALPHA:
        degrees = [1]  # as for variables that overlap
    real = min(len(degrees), constrained)
    while real < min(sum(degrees), constrained):
        if shares[real] <= noise_edge(total, squares, max(rows, 1), variables.shape[1] - real):
            break
        real += 1
    residual = axes_standing_out(shares[constrained:], total=total, squares=squares, rows=rows)
    return replace(statistics, constrained_beyond_chance=real, residual_beyond_chance=residual)
