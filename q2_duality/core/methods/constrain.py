"""PERMANOVA and distance-based redundancy analysis, with loadings and a test of every feature."""

import pandas as pd

from ..data.matrix import DistancesLike, as_square
from ..data.phylogeny import PhylogenyLike
from ..data.table import TableLike
from ..data.taxonomy import TaxonomyLike
from ..inference.formula import Names
from ..model.ordination import Ordination
from ..support.messages import taking_notes
from ..support.resources import use_threads
from .steps.asked import Asked, chosen_samples
from .steps.constrained import constrained, with_where
from .steps.study import Options, study_of_distances


def constrain(
    table: TableLike,
    distance_matrix: DistancesLike,
    metadata: pd.DataFrame,
    variables: Names | None = None,
    covariates: Names | None = None,
    permutations: int = 999,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "unconstrained-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: pd.Series | None = None,
    correction: str = "none",
    random_seed: int = 0,
    threads: int | None = None,
    phylogeny: PhylogenyLike | None = None,
    sampling_depth: int | None = None,
    iterations: int = 100,
    taxonomy: TaxonomyLike | None = None,
    level: str | int | None = None,
    metric: str | None = None,
    independent: bool = False,
    min_prevalence: float | None = None,
    reference_levels: Names | None = None,
    where: pd.Series | None = None,
    by: str | None = None,
    screen: Names | None = None,
) -> Ordination:
    """Test metadata variables (PERMANOVA), ordinate on them (dbRDA), and test every feature.

    Parameters not described here are those of `decompose`.

    Parameters
    ----------
    metadata : DataFrame
        By sample id. Numeric columns are slopes, and all others categories. Samples that lack a
        value in a column that is used are dropped and named.
    variables : str or list of str, optional
        Terms, separated by commas: a column, `log(a)`, `spline(a)`, `groups(a)`, `bins(a, 3, 6)`,
        the interaction `a:b`, or `a*b` for both columns and their interaction. Each is tested
        given all the others that do not contain it.
    covariates : str or list of str, optional
        Terms whose effects are removed from the distances and the table. Without `variables`,
        the result is the PCoA of what they leave.
    permutations : int
        For each test; a small design gets all its arrangements instead. A feature whose verdict
        is in doubt gets more, up to 1,000,000.
    method : str
        By default the arrows are X'B: each feature's covariance with the axis.
    subject : Series, optional
        By sample id. The subject is then the unit of every test.
    taxonomy : Series, optional
        Lineages by feature id. The loadings and their tests are then of taxa, by lineage. The
        distances stay those of the features.
    level : str or int, optional
        The rank of those taxa: its name, its number or 'feature'. By default genus.
    independent : bool
        Test the samples as independent even if a metadata column looks like their subjects.
    min_prevalence : float, optional
        Taxa in a smaller fraction of the samples are not tested. By default rare ones count
        for less in the correction, and those in one or two subjects are not tested.
    reference_levels : str or list of str, optional
        `column::level`, separated by commas, for `contrasts`. By default each first level.
    where : Series of bool, optional
        By sample id: the samples to use.
    by : str, optional
        A term. The tests on the distances are repeated within each of its levels.
    screen : str or list of str, optional
        Terms to test one at a time, given the covariates, or 'all' for every column.

    Returns
    -------
    Ordination
        Constrained axes first, then residual ones; `contribution` and `rank` cover the former
        alone. `statistics` has each variable's test in "tests", each pair of levels in
        "pairwise", the groups' spread in "dispersion", all variables together in "model", and
        the repeated tests in "by" and "screen". `contrasts` gives the fold changes.
        For each variable v, `loadings` has `share_v` (of the table's variance), `r_squared_v` (of
        the feature's own), `direction_v`, `p_value_v`, `q_value_v` and, if the metric is
        recognised, `distance_share_v` (its part of the variable's R²). The direction is +1 if the
        feature rises with a number, or is higher in the second of two levels, and -1 if not; for
        more levels it is the position, from 1, of the highest in `statistics["levels"][v]`.

    References
    ----------
    McArdle & Anderson (2001). Ecology 82:290-297.
    Hu & Satten (2020). Bioinformatics 36:4106-4115.
    """
    options = Options(
        number_of_dimensions=number_of_dimensions,
        fitted_dimensions=fitted_dimensions,
        method=method,
        transform=transform,
        pseudocount=pseudocount,
        subject=subject,
        random_seed=random_seed,
        phylogeny=phylogeny,
        sampling_depth=sampling_depth,
        iterations=iterations,
        metric=metric,
    )
    asked = Asked(
        metadata=metadata,
        variables=variables,
        covariates=covariates,
        permutations=permutations,
        taxonomy=taxonomy,
        level=level,
        independent=independent,
        min_prevalence=min_prevalence,
        reference_levels=reference_levels,
        by=by,
        screen=screen,
    )
    return constrain_distances(table, distance_matrix, options, asked, where, correction, threads)


def constrain_distances(
    table: TableLike,
    distance_matrix: DistancesLike,
    options: Options,
    asked: Asked,
    where: pd.Series | None,
    correction: str,
    threads: int | None,
) -> Ordination:
    with use_threads(threads), taking_notes() as notes:
        square = as_square(distance_matrix)
        design, dropped = asked.design(chosen_samples(square.ids, where))
        # The transform is chosen without the variables, as a choice that fits them would bias
        # their tests.
        study, gower = study_of_distances(
            table,
            square.among(design.samples),
            options,
            correction=correction,
            dropped=dropped,
            for_tests=True,
        )
        model = constrained(study, gower, design, options, asked, notes=notes, measured=False)
        return with_where(model, where)
