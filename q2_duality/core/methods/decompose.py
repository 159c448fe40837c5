"""Loadings for the principal coordinates of any distance matrix."""

from dataclasses import replace

import pandas as pd

from ..axes.axes import Axes
from ..data.matrix import DistancesLike, as_square
from ..data.phylogeny import PhylogenyLike
from ..data.table import TableLike
from ..model.ordination import Ordination
from ..placement.exact_route import distance_reference
from ..support.messages import taking_notes
from ..support.resources import use_threads
from .steps.loadings import Loadings
from .steps.study import Options, study_of_distances


def decompose(
    table: TableLike,
    distance_matrix: DistancesLike,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "orthogonal-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: pd.Series | None = None,
    correction: str = "none",
    random_seed: int = 0,
    threads: int | None = None,
    phylogeny: PhylogenyLike | None = None,
    sampling_depth: int | None = None,
    iterations: int = 100,
    metric: str | None = None,
) -> Ordination:
    """The PCoA of a distance matrix, with the features that drive each axis.

    Parameters
    ----------
    table : biom.Table or DataFrame of samples x features
        Matched to the distances by id; it may hold further samples.
    distance_matrix : skbio.DistanceMatrix or square DataFrame
    number_of_dimensions : int
        Axes to report.
    fitted_dimensions : int, optional
        Axes to fit, negative ones included. By default 50, or all for orthogonal regression.
    method : str
        'orthogonal-decomposition', 'unconstrained-decomposition', 'orthogonal-regression' or
        'unconstrained-regression'.
    transform : str
        How the table is transformed. 'auto' takes the metric's own or, if that is unknown, the one
        that best suits the distances; the manual lists the others.
    pseudocount : float, optional
        Added for 'clr'; by default 1 for counts.
    subject : Series, optional
        By sample id. Samples with the same value are held out together.
    correction : {'none', 'sqrt', 'lingoes', 'cailliez'}
        For negative eigenvalues.
    random_seed : int
        Seeds the folds.
    threads : int, optional
        By default, every core that the process may use.
    phylogeny : skbio.TreeNode, optional
        The tree of a UniFrac matrix, for its shares.
    sampling_depth, iterations : int, optional
        The rarefaction that the distances had. The table gets the same.
    metric : str, optional
        What the distances are, if the table does not give them exactly, as when they were rarefied
        elsewhere. It is refused if the table contradicts it. Only a known metric has shares.

    References
    ----------
    Satten, Tyx, Rivera & Stanfill (2017). PLoS ONE 12:e0168131.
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
    with use_threads(threads), taking_notes() as notes:
        study, gower = study_of_distances(
            table, as_square(distance_matrix), options, correction=correction
        )
        axes = Axes.principal(*gower.leading_axes(study.fitted), gower.trace)
        loadings = Loadings.fit(study, axes)
        statistics = loadings.statistics(loadings.beyond_chance(gower))
        formula = gower.formula(axes.weights(loadings.reported))
        shares = loadings.shares(study.measure, gower, measured=False) if study.measure else None
        return loadings.ordination(
            "decompose",
            settings=replace(loadings.settings, proportion_of="distances", correction=correction),
            statistics=statistics,
            distance_reference=distance_reference(gower, formula, folds=study.folds.labels),
            shares=shares,
            notes=notes,
        )
