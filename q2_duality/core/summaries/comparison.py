"""The four solutions for one table and one set of axes (Satten et al. 2017, Tables 1 to 3)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..axes.gower import Gower
from ..duality.solutions import METHODS, MOST_REGRESSION_AXES, Problem, fits_every_axis
from ..linalg.elementwise import correlation
from ..methods.steps.loadings import feature_loadings
from ..methods.steps.study import Study, most_axes
from ..support.messages import counted
from ..support.resources import progress, require_memory, threaded_blas


@dataclass(frozen=True, eq=False)
class MethodFit:
    """`shares` of the table and in-sample `r_squared` have an entry for each fitted axis."""

    proportions: np.ndarray
    r_squared: np.ndarray
    loadings: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Comparison:
    """Contributions are over `reported` axes; `fits` lacks orthogonal regression over its limit."""

    reported: int
    fits: dict[str, MethodFit]

    @property
    def agreement(self) -> pd.DataFrame:
        """Correlation of the features' contributions between every two methods."""
        contributions = [fit.loadings["contribution"].to_numpy() for fit in self.fits.values()]
        values = [[correlation(x, y) for y in contributions] for x in contributions]
        return pd.DataFrame(values, index=list(self.fits), columns=list(self.fits))


def compare_methods(study: Study, gower: Gower) -> Comparison:
    """Fit every method to the same axes: all of them if orthogonal regression can be fitted."""
    table, transform = study.table, study.preparation.transform
    n, p = table.values.shape
    every_axis = most_axes(table)
    methods = [
        method
        for method in METHODS
        if not fits_every_axis(method) or every_axis <= MOST_REGRESSION_AXES
    ]
    fitted = every_axis if len(methods) == len(METHODS) else study.fitted
    require_memory(
        24 * ((n + p) * fitted + min(n, p) ** 2),
        f"Comparing the methods on {n:,} samples and {p:,} features",
        "Filter out rare features, or use `decompose` alone.",
    )
    eigenvalues, B = gower.leading_axes(fitted)
    X = study.X
    with threaded_blas(fitted):
        problem = Problem(X, B)
        solutions = {method: problem.solve(method) for method in progress(methods, "Methods")}
    if not solutions[methods[0]].D.any():
        raise ValueError(
            f"After the transform {transform.name!r}, none of the table's "
            f"{counted(p, 'feature')} is related to any axis. Check that the distances came from "
            "this table, or choose another transform."
        )
    reported = min(study.reported, int((eigenvalues > 0).sum()), len(solutions[methods[0]].D))
    fits = {
        method: MethodFit(
            solution.D**2 / X.sum_of_squares,
            solution.r_squared,
            feature_loadings(X, B[:, :reported], solution, table.features),
        )
        for method, solution in solutions.items()
    }
    return Comparison(reported, fits)
