"""From a table to the model of a paper's beta-diversity section."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..axes.gower import Gower
from ..data.matrix import DistancesLike, as_square
from ..data.phylogeny import PhylogenyLike
from ..data.table import Table, TableLike, as_table
from ..data.taxonomy import TaxonomyLike
from ..duality.solutions import METHODS
from ..inference.formula import Names
from ..model.ordination import Ordination
from ..support.messages import taking_notes
from ..support.resources import use_threads
from .constrain import constrain_distances
from .decompose import decompose
from .ordinate import ordinate
from .steps.asked import Asked, chosen_samples
from .steps.constrained import constrained, with_where
from .steps.measuring import ready_to_measure
from .steps.study import Options, study_of_metric


def analyze(
    table: TableLike,
    metadata: pd.DataFrame | None = None,
    phylogeny: PhylogenyLike | None = None,
    taxonomy: TaxonomyLike | None = None,
    *,
    metric: str | None = None,
    variables: Names | None = None,
    covariates: Names | None = None,
    subject: pd.Series | None = None,
    sampling_depth: int | None = None,
    level: str | int | None = None,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str | None = None,
    transform: str = "auto",
    pseudocount: float | None = None,
    correction: str = "none",
    iterations: int = 100,
    landmarks: int | None = None,
    random_seed: int = 0,
    threads: int | None = None,
    min_depth: int | None = None,
    permutations: int = 999,
    distance_matrix: DistancesLike | None = None,
    where: pd.Series | None = None,
    by: str | None = None,
    screen: Names | None = None,
    other_metrics: Names | None = None,
    reference_levels: Names | None = None,
    min_prevalence: float | None = None,
    independent: bool = False,
) -> Ordination:
    """The PCoA and its taxa or, with `variables`, their tests. `report` writes the model's page.

    Parameters not described here are those of `ordinate` and `constrain`.

    Parameters
    ----------
    metric : str, optional
        By default 'weighted_normalized_unifrac' with a phylogeny, and 'braycurtis' without. With
        `distance_matrix`, what those distances are.
    distance_matrix : skbio.DistanceMatrix or square DataFrame, optional
        Your own distances, in place of computing them.
    other_metrics : str or list of str, optional
        Metrics, separated by commas, or 'all'. The tests are repeated under each, in
        `statistics["metrics"]`, with one p-value for all of them in the row whose metric is 'any'.
    """
    for_tests: dict[str, Any] = {
        "variables": variables,
        "covariates": covariates,
        "screen": screen,
        "by": by,
        "other_metrics": other_metrics,
        "min_prevalence": min_prevalence,
        "reference_levels": reference_levels,
    }
    named = [name for name, value in for_tests.items() if value is not None]
    _check_request(named, metadata, distance_matrix, landmarks=landmarks, min_depth=min_depth)
    options = Options(
        number_of_dimensions=number_of_dimensions,
        fitted_dimensions=fitted_dimensions,
        method=method or ("unconstrained-decomposition" if variables else METHODS[0]),
        transform=transform,
        pseudocount=pseudocount,
        subject=subject,
        random_seed=random_seed,
        phylogeny=phylogeny,
        sampling_depth=sampling_depth,
        iterations=iterations,
        metric=metric,
    )
    asked = None
    if named:
        asked = Asked(
            **for_tests,
            metadata=metadata,
            permutations=permutations,
            taxonomy=taxonomy,
            level=level,
            independent=independent,
        )
    shared: dict[str, Any] = {"correction": correction, "threads": threads}
    if distance_matrix is not None and asked:
        return constrain_distances(table, distance_matrix, options, asked, where=where, **shared)
    if distance_matrix is not None:
        square = as_square(distance_matrix)
        values, ids = square.among(chosen_samples(square.ids, where))
        model = decompose(table, pd.DataFrame(values, ids, ids), **vars(options), **shared)
        return with_where(model, where)
    metric = metric or ("braycurtis" if phylogeny is None else "weighted_normalized_unifrac")
    chosen, options = _chosen(as_table(table), where), replace(options, metric=metric)
    if asked:
        model = _constrain_table(chosen, options, asked, correction, min_depth, threads)
    else:
        model = ordinate(
            chosen, **vars(options), **shared, landmarks=landmarks, min_depth=min_depth
        )
    return with_where(model, where)


def _check_request(
    for_tests: list[str], metadata: object, distances: object, **for_a_table: int | None
) -> None:
    if for_tests and metadata is None:
        raise ValueError(f"`{for_tests[0]}` is set, but there is no `metadata` to test. Give it.")
    if for_tests and for_a_table["landmarks"] is not None:
        raise ValueError(
            f"`{for_tests[0]}` needs every distance, which `landmarks` does not compute. "
            "Leave one of them out."
        )
    for name, value in for_a_table.items():
        if distances is not None and value is not None:
            raise ValueError(
                f"`{name}` is for computing distances, but a `distance_matrix` is given. Leave "
                "one of them out."
            )


def _chosen(table: Table, where: pd.Series | None) -> Table:
    """As `feature-table filter-samples` leaves it: without the features that no sample has."""
    if where is None:
        return table
    table = table.select(chosen_samples(table.samples, where), "metadata")
    return table.over(table.features[np.unique(table.values.indices)])


def _constrain_table(
    table: Table,
    options: Options,
    asked: Asked,
    correction: str,
    min_depth: int | None,
    threads: int | None,
) -> Ordination:
    """The table and the distances share their samples and their rarefactions."""
    assert options.metric
    with use_threads(threads), taking_notes() as notes:
        kept, sampling, measure = ready_to_measure(
            table,
            options.metric,
            phylogeny=options.phylogeny,
            pseudocount=options.pseudocount,
            sampling_depth=options.sampling_depth,
            iterations=options.iterations,
            min_depth=min_depth,
            random_seed=options.random_seed,
            also=options.chosen,
        )
        design, reasons = asked.design(kept.samples)
        kept = kept.select(design.samples, "metadata")
        study = study_of_metric(kept, sampling.dropping(reasons), options, measure)
        gower = Gower(measure.within(kept, measure.precision(kept)), kept.samples, correction)
        return constrained(study, gower, design, options, asked, notes=notes, measured=True)
