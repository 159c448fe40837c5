"""From a study, its distances and a design to the model of `constrain`."""

from dataclasses import replace

import pandas as pd

from ...axes.axes import Axes
from ...axes.gower import Gower
from ...axes.redundancy import redundancy_axes
from ...data.taxonomy import Taxa
from ...duality.held_out_constrained import held_out_r_squared
from ...inference.design import Design
from ...inference.formula import Names
from ...model.ordination import Ordination
from ...model.statistics import PlainMap
from ...placement.exact_route import distance_reference
from ...support.messages import listed, warn
from .by_features import placed_by_features
from .effects import adjusted_table, effect_columns, shares_of, variables_on_map
from .hypotheses import analysis_of, by_taxa, note_caveats
from .loadings import Loadings
from .sample_distances import sample_distances
from .study import Options, Study
from .table_statistics import warn_of_near_empty


def read_design(
    metadata: pd.DataFrame, samples: pd.Index, variables: Names, covariates: Names | None
) -> tuple[Design, tuple[str, ...]]:
    """The design, and the samples that it drops."""
    design = Design.of(metadata, samples, variables, covariates)
    for note in design.notes:
        warn(note)
    if dropped := tuple(sorted(samples.difference(design.samples))):
        warn(f"With missing metadata, {listed(dropped, 'sample')} had to be dropped.")
    return design, dropped


def constrained(
    features: Study,
    gower: Gower,
    design: Design,
    options: Options,
    *,
    taxa: Taxa | None,
    permutations: int,
    notes: list[str],
    metric: str | None = None,
) -> Ordination:
    """The loadings are of the `taxa`, if given. With `metric`, the distances were measured here."""
    study = features if taxa is None else by_taxa(features, options, taxa)
    analysis = analysis_of(
        features,
        study,
        gower,
        design,
        taxa=taxa,
        subject=options.subject,
        permutations=permutations,
    )
    inertia = analysis.inertia

    bases = {"covariates": design.covariate_basis, "variables": design.variable_basis}
    redundancy = redundancy_axes(gower, **bases, count=study.fitted)
    loadings = Loadings.fit(study, redundancy.axes, adjusted_table(study, design))
    k, folds = loadings.reported, study.folds.labels
    shares = shares_of(features, loadings, gower, design, taxa=taxa, measured=bool(metric))
    centroids, vectors = variables_on_map(design, loadings.coordinates)
    statistics = replace(
        loadings.statistics(None),
        constrained_axes=min(redundancy.constrained, len(loadings.solution.D)),
        inertia=inertia,
        tests=analysis.tests,
        pairwise=analysis.pairs(),
        dispersion=tuple(analysis.dispersion.values()),
        model=analysis.whole_model(),
        centroids=centroids,
        vectors=vectors,
        levels={term.name: tuple(term.levels) for term in design.variables if term.levels},
        sample_distances=sample_distances(gower, design, analysis.subjects),
        pcoa=_plain_map(gower, k),
    )
    note_caveats(analysis, study, taxa=taxa)
    warn_of_near_empty(statistics)
    reference = None
    if not design.covariates:
        formula = gower.formula(redundancy.axes.weights(k))
        reference = distance_reference(gower, formula, folds=folds)
    columns = effect_columns(study.X, analysis, shares)
    model = loadings.ordination(
        "constrain",
        settings=replace(
            loadings.settings,
            proportion_of="distances",
            correction=gower.correction.name,
            metric=metric,
            metric_pseudocount=features.measure.pseudocount
            if metric and features.measure
            else None,
            variables=tuple(term.name for term in design.variables),
            covariates=tuple(term.name for term in design.covariates),
            permutations=int(permutations),
            level=None if taxa is None else taxa.level,
        ),
        statistics=statistics,
        features=loadings.features(ranked_over=redundancy.constrained).assign(**columns),
        r_squared_cv=held_out_r_squared(
            study.X, gower, redundancy, **bases, reported=k, method=study.method, folds=folds
        ),
        shares=shares,
        distance_reference=reference,
        notes=notes,
    )
    return model if taxa is None else placed_by_features(model, features, redundancy.axes, taxa)


def _plain_map(gower: Gower, count: int) -> PlainMap:
    axes = Axes.principal(*gower.leading_axes(count), gower.trace)
    proportions = axes.eigenvalues[: axes.coordinates.shape[1]] / gower.trace
    return PlainMap(
        coordinates=tuple(map(tuple, axes.coordinates.T.tolist())),
        proportions=tuple(proportions.tolist()),
    )
