"""Correspondence analysis."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from ..axes.contingency import Contingency
from ..data.table import TableLike
from ..model.ordination import Ordination
from ..model.settings import Settings
from ..model.statistics import IndependenceTest
from ..preparation.sampling import has_small_totals
from ..support.messages import check_choice, check_whole, remark, taking_notes
from ..support.resources import use_threads
from .steps.correspondence import Correspondence

SCALINGS = (1, 2)


def ca(
    table: TableLike,
    number_of_dimensions: int = 3,
    subject: pd.Series | None = None,
    scaling: int = 1,
    random_seed: int = 0,
    threads: int | None = None,
    min_depth: int | None = None,
) -> Ordination:
    """Correspondence analysis: samples and features as points on one map, by χ² distance.

    Parameters
    ----------
    table : biom.Table or DataFrame of samples x features
        Counts or other abundances. A sample's weight is its total.
    number_of_dimensions : int
        Axes to report; fewer if the table's rank is lower.
    subject, random_seed
        Set the folds from which `project` learns what counts as an outlier.
    scaling : {1, 2}
        1 preserves χ² distances between samples, and puts each at the weighted average of its
        features; 2 does the same for features.
    threads : int, optional
        By default, every core that the process may use.
    min_depth : int, optional
        Samples with fewer reads are dropped and named. By default a tenth of the median depth, at
        most 500, for counts whose median is 300 or more. 0 keeps all that are not empty.

    Returns
    -------
    Ordination
        `loadings` holds the features' points and their `inertia`. `statistics` holds the total
        `inertia` and, for counts, the `chi_squared` test of independence.
    """
    check_whole("number_of_dimensions", number_of_dimensions, 1)
    check_choice("scaling", scaling, SCALINGS)
    with use_threads(threads), taking_notes() as notes:
        study = Correspondence.of(
            table, subject=subject, min_depth=min_depth, random_seed=random_seed
        )
        counts = study.counts
        eigenvalues, scores = counts.leading_axes(number_of_dimensions)
        stretch = np.sqrt(eigenvalues) if scaling == 2 else 1
        return study.ordination(
            "ca",
            eigenvalues=eigenvalues,
            points=scores * stretch,
            coefficients=scores / stretch,
            settings=Settings(scaling=int(scaling)),
            beyond_chance=counts.beyond_chance(eigenvalues),
            test=_independence_test if counts.table.holds_reads else None,
            notes=notes,
        )


def _independence_test(counts: Contingency) -> IndependenceTest:
    """Pearson's χ², which is the inertia times the grand total. Empty features do not count."""
    statistic = counts.Q.sum_of_squares * float(counts.table.totals.sum())
    freedom = (len(counts.row_weights) - 1) * int(np.count_nonzero(counts.column_weights) - 1)
    p_value = float(chdtrc(freedom, statistic))
    p = f"= {p_value:.3g}" if p_value > 1e-300 else "< 1e-300"
    limit = "which sequencing reads are not"
    if has_small_totals(counts.table):
        limit = "so it does not apply to plant cover or other scores"
    remark(
        f"Independence of samples and features: χ² = {statistic:,.1f} on {freedom:,} degrees of "
        f"freedom, p {p}. The test takes every count as independent, {limit}."
    )
    return IndependenceTest(statistic=statistic, degrees_of_freedom=freedom, p_value=p_value)
