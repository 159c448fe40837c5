"""Loadings for an NMDS, which stays an NMDS: it keeps its map, its stress and its exact route."""

from dataclasses import replace

import numpy as np

from ...axes.axes import Axes
from ...model.ordination import Ordination
from ...model.record import Record
from .loadings import Loadings
from .study import Study

_OF_THE_SEARCH = (
    *("stress", "sample_stress", "missing_pairs"),
    *("stopped", "iterations", "restarts", "recurrences"),
)


def nmds_with_loadings(nmds: Record, study: Study, notes: list[str]) -> Ordination:
    """`notes` are those being taken; the ones that `nmds` has already come first."""
    Y = nmds.samples.to_numpy()
    squares, k = (Y**2).sum(axis=0), Y.shape[1]
    # The stress is that of all the axes together, so none may be left out.
    study = replace(study, reported=k, fitted=k)
    loadings = Loadings.fit(study, Axes(Y / np.sqrt(squares), squares, None, Y))
    statistics = replace(
        loadings.statistics(loadings.table_beyond_chance()),
        **{name: getattr(nmds.statistics, name) for name in _OF_THE_SEARCH},
    )
    named = loadings.settings if study.metric else nmds.settings
    settings = replace(
        loadings.settings,
        recognised_metric=named.recognised_metric,
        metric_stated=named.metric_stated,
        restarts=nmds.settings.restarts,
        missing_above=nmds.settings.missing_above,
    )
    return loadings.ordination(
        "nmds",
        settings=settings,
        statistics=statistics,
        distance_reference=nmds.distance_reference,
        notes=[*dict.fromkeys([*nmds.notes, *notes])],
    )
