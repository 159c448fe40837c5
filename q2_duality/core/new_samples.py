"""A table of samples to be placed, checked against the model."""

import numpy as np
import pandas as pd

from .distances import Rarefaction
from .messages import listed
from .ordination import Ordination
from .table import Table, row_sums, with_values


def features_of(model: Ordination) -> pd.Index:
    loadings = model.loadings
    return pd.Index([], dtype=object) if loadings is None else loadings.index


def changed_samples(model: Ordination, table: Table) -> pd.Index:
    """The reference samples in `table` whose values are not those that were fitted."""
    if model.table_reference is None:
        return table.samples[:0]
    positions = model.samples.index.get_indexer(table.samples)
    known = table.take(np.flatnonzero(positions >= 0))
    stored = model.table_reference.checksums[positions[positions >= 0]]
    return known.samples[known.checksums() != stored]


def new_samples(model: Ordination, table: Table) -> Table:
    """The samples of `table` that are not in the reference."""
    features = features_of(model)
    if len(features) and not table.features.isin(features).any():
        raise ValueError(
            f"The table and the model have no features in common: the table has "
            f"{listed(table.features, 'feature')}, the model {listed(features, 'feature')}. "
            "Process the new samples as the reference was, so that they get the same feature ids."
        )
    if len(changed := changed_samples(model, table)):
        raise ValueError(
            f"The table has {listed(changed, 'sample')} with the id of a reference sample but "
            "other counts. Rename them if they are new; otherwise remove them from the table."
        )
    new = table.take(np.flatnonzero(~table.samples.isin(model.samples.index)))
    any_sign = model.kind == "pca" and model.settings["transform"] == "none"
    (_magnitudes(new) if any_sign else new).require_abundances()
    return new


def deep_enough(new: Table, rarefaction: Rarefaction) -> Table:
    """The new samples that can be rarefied as the reference was; the others are named."""
    if not len(new.samples):
        return new
    if new.totals.max() < rarefaction.sampling_depth:
        raise ValueError(
            f"None of the {listed(new.samples, 'new sample')} has the "
            f"{rarefaction.sampling_depth:,} reads to which the reference was rarefied. "
            "Fit the model again at a lower `sampling_depth`."
        )
    return rarefaction.keep(new)[0]


def unseen_shares(model: Ordination, new: Table | None, ids: pd.Index) -> np.ndarray | float:
    """Each sample's share of reads in features that no reference sample has; NaN if unknown."""
    if new is None or model.table_reference is None or not len(ids):
        return np.nan
    new = _magnitudes(new.select(ids, "distance matrix"))
    unseen = ~new.features.isin(features_of(model)[model.table_reference.seen])
    return new.values @ unseen.astype(np.float64) / row_sums(new.values)


def _magnitudes(table: Table) -> Table:
    values = with_values(table.values, np.abs(table.values.data))
    return Table(values, table.samples, table.features)
