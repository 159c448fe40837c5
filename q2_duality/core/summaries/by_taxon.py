"""The table of taxa that users ask for."""

import numpy as np
import pandas as pd

from ..data.ids import numbered
from ..data.table import TableLike
from ..data.taxonomy import FEATURE, Taxonomy, TaxonomyLike
from ..model.ordination import Ordination
from ..model.record import share_columns
from .taxa import as_fitted, over_model_rows, require_loadings, taxon_correlations, taxon_loadings


def by_taxon(
    model: Ordination,
    taxonomy: TaxonomyLike | None = None,
    level: str | int | None = "genus",
    table: TableLike | None = None,
) -> pd.DataFrame:
    """The taxa that make each axis, at any rank, with the leading ones first.

    A feature with no name at the rank counts under its lowest named taxon, as in
    'Lachnospiraceae, unnamed genus'. Homonyms in different lineages stay apart.

    Parameters
    ----------
    model : Ordination
    taxonomy : Series, optional
        Lineages by feature id. Not needed if the ids are lineages, or if a shared map has them.
    level : str or int
        A rank's name, its number counted from 1, or 'feature' for rows by feature id.
    table : biom.Table or DataFrame of samples x features, optional
        The table that the model was fitted to, for the correlations. Another is refused.

    Returns
    -------
    DataFrame
        By name: `axis_k`, the sum of the features' loadings, or for CA and DCA the weighted mean
        of their points; `arrow_k`, the least-squares arrow that is drawn, on the same scale;
        `axis_k_share`, the taxon's share of the axis, if the model has shares; `features`, how
        many it holds; and with the table, `correlation_k`. A model of `constrain` adds
        `distance_share_v` for each variable.
    """
    loadings = require_loadings(model)
    taxonomy = model.record.taxonomy if taxonomy is None else taxonomy
    taxa = Taxonomy(loadings.index, taxonomy).with_warnings().at(level)
    summary, k = taxon_loadings(model, taxa), model.record.samples.shape[1]
    columns = dict(zip(numbered("axis", k), summary.loadings.T))
    if summary.arrows is not None:
        columns |= dict(zip(numbered("arrow", k), summary.arrows.T))
    if summary.shares is not None:
        columns |= dict(zip(share_columns(k), summary.shares.T))
    columns["features"] = taxa.sizes
    if table is not None:
        if model.record.is_shared_map:
            raise ValueError(
                "A shared map does not hold its samples, so no table can be correlated with its "
                "axes. Leave `table` out."
            )
        fitted = as_fitted(model, over_model_rows(model, table, taxonomy))
        correlations = taxon_correlations(model, taxa, fitted)
        columns |= dict(zip(numbered("correlation", k), correlations.T))
    of_variables = loadings.filter(regex="^distance_share_")
    columns |= dict(zip(of_variables, taxa.sums(of_variables.to_numpy(float)).T))
    names = loadings.index if taxa.level == FEATURE else taxa.names.rename(taxa.level)
    order = np.argsort(-summary.importance.sum(axis=1), kind="stable")
    return pd.DataFrame(columns, names).iloc[order]
