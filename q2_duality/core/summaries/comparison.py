"""The four solutions for one table and one set of axes (Satten et al. 2017, Tables 1 to 3)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..choices import METHODS
from ..duality import MOST_REGRESSION_AXES, solve
from ..gower import Gower
from ..loadings import Axes, Request, feature_loadings, fit_loadings
from ..ordination import Ordination
from ..resources import progress, require_memory, threaded_blas
from ..table import Table
from ..transform import Transform
from .diagnostics import correlation


@dataclass(frozen=True, eq=False)
class MethodFit:
    """`shares` of the table and in-sample `r_squared` have an entry for each fitted axis."""

    shares: np.ndarray
    r_squared: np.ndarray
    loadings: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Comparison:
    """`default` is what `decompose` gives; `fits` lacks orthogonal regression over its limit."""

    default: Ordination
    fits: dict[str, MethodFit]

    @property
    def agreement(self) -> pd.DataFrame:
        """Correlation of the features' contributions between every two methods."""
        contributions = [fit.loadings["contribution"].to_numpy() for fit in self.fits.values()]
        values = [[correlation(x, y) for y in contributions] for x in contributions]
        return pd.DataFrame(values, index=list(self.fits), columns=list(self.fits))


def compare_methods(table: Table, gower: Gower, request: Request, folds: np.ndarray) -> Comparison:
    """Fit every method to the same axes: all of them if orthogonal regression can be fitted."""
    n, p = table.values.shape
    every_axis = min(n - 1, len(np.unique(table.values.indices)))
    methods = [
        method
        for method in METHODS
        if method != "orthogonal-regression" or every_axis <= MOST_REGRESSION_AXES
    ]
    fitted = every_axis if len(methods) == len(METHODS) else request.fitted
    require_memory(
        24 * ((n + p) * fitted + min(n, p) ** 2),
        f"Comparing the methods on {n:,} samples and {p:,} features",
        "Filter out rare features, or use `decompose` alone.",
    )
    axes = Axes.principal(*gower.leading_axes(fitted), gower.trace)
    default = fit_loadings("decompose", table, axes, request, folds, gower.settings)
    settings = default.settings
    X = Transform(settings["transform"], settings["pseudocount"])(table).centred()

    def fit(method: str) -> MethodFit:
        with threaded_blas(fitted):
            solution = solve(X, axes.B, method)
        reported = axes.B[:, : settings["number_of_dimensions"]]
        loadings = feature_loadings(X, reported, solution, table.features)
        return MethodFit(solution.D**2 / X.sum_of_squares, solution.r_squared, loadings)

    return Comparison(default, {method: fit(method) for method in progress(methods, "Methods")})
