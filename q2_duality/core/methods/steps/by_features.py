"""A model whose loadings are of taxa places new samples from their features."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ...axes.axes import Axes
from ...data.taxonomy import Taxa
from ...model.ordination import Ordination
from ...model.record import Uncollapsed
from ...placement.records import TableReference
from ...support.deferred import Deferred
from .loadings import Loadings
from .study import Study


def placed_by_features(model: Ordination, features: Study, axes: Axes, taxa: Taxa) -> Ordination:
    """The distances, and so the `axes`, are of the features, which predict them best."""
    record, reported = model.record, model.record.samples.shape[1]
    members = pd.Series(taxa.ids[taxa.members], taxa.features, object)
    routes = partial(_routes, replace(features, reported=reported), axes)
    return Ordination(
        replace(
            record,
            collapsed_from=Uncollapsed(preparation=features.preparation, taxa=members),
            by_table=record.by_table and Deferred(routes),
        )
    )


def _routes(features: Study, axes: Axes) -> TableReference:
    return Loadings.fit(features, axes).table_reference()
