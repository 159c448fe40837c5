"""From a study, its distances and a design to the model of `constrain`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...axes.axes import Axes
from ...axes.gower import Gower
from ...axes.redundancy import redundancy_axes
from ...duality.held_out_constrained import held_out_r_squared
from ...inference.design import Design
from ...model.ordination import Ordination
from ...model.statistics import PlainMap
from ...placement.exact_route import distance_reference
from .asked import Asked
from .by_features import placed_by_features
from .constrained_chance import with_axes_judged
from .effects import adjusted_table, effect_columns, shares_of, variables_on_map
from .findings import Findings
from .loadings import Loadings
from .sample_distances import sample_distances
from .study import Options, Study


def constrained(
    features: Study,
    gower: Gower,
    design: Design,
    options: Options,
    asked: Asked,
    *,
    notes: list[str],
    measured: bool,
) -> Ordination:
    """The loadings are of taxa if those are tested. The distances are `measured`, or given."""
    found = Findings.of(features, gower, design, options, asked)
    study, taxa = found.study, found.taxa
    bases = {"covariates": design.covariate_basis, "variables": design.variable_basis}
    redundancy = redundancy_axes(gower, **bases, count=study.fitted)
    loadings = Loadings.fit(study, redundancy.axes, adjusted_table(study, design))
    k, folds = loadings.reported, study.folds.labels
    shares = shares_of(features, loadings, gower, design, taxa=taxa, measured=measured)
    centroids, vectors = variables_on_map(design, loadings.coordinates)
    statistics = replace(
        loadings.statistics(None),
        **found.statistics,
        constrained_axes=min(redundancy.constrained, len(loadings.solution.D)),
        centroids=centroids,
        vectors=vectors,
        levels={term.name: tuple(term.levels) for term in design.variables if term.levels},
        sample_distances=sample_distances(gower, design, found.subjects) or None,
        pcoa=_plain_map(gower, loadings.coordinates) if design.basis.size else None,
    )
    statistics = with_axes_judged(statistics, gower, redundancy, design)
    reference = None
    if not design.covariates:
        formula = gower.formula(redundancy.axes.weights(k))
        reference = distance_reference(gower, formula, folds=folds)
    columns = effect_columns(study.X, found, shares)
    ranked = loadings.features(ranked_over=redundancy.constrained or None)
    model = loadings.ordination(
        "constrain",
        settings=replace(
            loadings.settings,
            proportion_of="distances",
            correction=gower.correction.name,
            metric=features.metric if measured else None,
            metric_pseudocount=features.measure.pseudocount
            if measured and features.measure
            else None,
            variables=tuple(term.name for term in design.variables),
            covariates=tuple(term.name for term in design.covariates),
            permutations=int(asked.permutations),
            level=None if taxa is None else taxa.level,
            by=asked.grouping.name if asked.grouping else None,
            independent=asked.independent or None,
            min_prevalence=asked.min_prevalence,
        ),
        statistics=statistics,
        features=pd.concat([ranked, pd.DataFrame(columns, ranked.index)], axis=1),
        r_squared_cv=held_out_r_squared(
            study.X, gower, redundancy, **bases, reported=k, method=study.method, folds=folds
        ),
        shares=shares,
        distance_reference=reference,
        notes=notes,
    )
    model = Ordination(replace(model.record, effects=found.effects))
    return model if taxa is None else placed_by_features(model, features, redundancy.axes, taxa)


def with_where(model: Ordination, where: pd.Series | None) -> Ordination:
    """The model, saying how its samples were chosen: in words, if the action gave any."""
    if where is None:
        return model
    settings = replace(model.record.settings, where=str(where.attrs.get("condition", "")))
    return Ordination(replace(model.record, settings=settings))


def _plain_map(gower: Gower, drawn: np.ndarray) -> PlainMap:
    """Each axis points the way of the one `drawn`, so that the two maps are not mirrored."""
    axes = Axes.principal(*gower.leading_axes(drawn.shape[1]), gower.trace)
    k = axes.coordinates.shape[1]
    signs = np.where(np.sum(axes.coordinates * drawn[:, :k], axis=0) < -1e-9 * gower.trace, -1, 1)
    return PlainMap(
        coordinates=tuple(map(tuple, (axes.coordinates * signs).T.tolist())),
        proportions=tuple((axes.eigenvalues[:k] / gower.trace).tolist()),
    )
