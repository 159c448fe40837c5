"""A model's answer in taxa: each one's arrow, and its share of each axis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.ids import numbered
from ..data.table import Table, TableLike, as_table
from ..data.taxonomy import Taxa, Taxonomy, TaxonomyLike
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from ..model.ordination import Ordination
from ..model.record import share_columns
from ..support.messages import listed

# A taxon pulls both ways when its lesser side has this much of its share, or of the whole axis.
_OF_TAXON, _OF_AXIS = 0.25, 0.05


@dataclass(frozen=True, eq=False)
class TaxonLoadings:
    """Loadings by taxon. Every array is taxa x reported axes, in the order of `taxa.names`.

    Attributes
    ----------
    loadings : the sums of the features' loadings; for CA and DCA, the means of their points
    arrows : the sums of the features' least-squares arrows, on the scale of the loadings. None
        for points, and for a model that did not record them
    at : what the biplot draws beside the samples: the points, or else `arrows` over √Λ, with the
        loadings standing in where there are none
    low, high : the parts of `shares` from members that fall, and that rise, along the axis.
        None if the model has no shares.
    importance : what to rank by, summed over the axes shown. It is the share times the axis's
        eigenvalue; without shares, the square of the arrow, or the inertia of the point.
    """

    taxa: Taxa
    loadings: np.ndarray
    arrows: np.ndarray | None
    at: np.ndarray
    low: np.ndarray | None
    high: np.ndarray | None
    importance: np.ndarray

    @property
    def shares(self) -> np.ndarray | None:
        """Each taxon's share of each axis. A column sums to 1."""
        return None if self.low is None or self.high is None else self.low + self.high

    @cached_property
    def both_ways(self) -> np.ndarray:
        """Whether the members are divided between the two ends of the axis."""
        if self.low is None or self.high is None:
            return np.zeros(self.loadings.shape, bool)
        lesser = np.minimum(self.low, self.high)
        return (lesser > 0) & (lesser >= np.minimum(_OF_TAXON * (self.low + self.high), _OF_AXIS))


def taxon_loadings(model: Ordination, taxa: Taxa) -> TaxonLoadings:
    """`taxa` groups the features of the model's loadings, in any order."""
    record = model.record
    loadings, reported = require_loadings(model).loc[taxa.features], record.samples.columns
    W, k = loadings[reported].to_numpy(), len(reported)
    eigenvalues = record.axes.loc[reported, "eigenvalue"].to_numpy()
    arrows = None
    if model.features_are_points:
        # A feature's contribution is its weight times its point's squared principal coordinates.
        stretch = 1 if record.settings.scaling == 2 else eigenvalues
        weights = ratio(loadings["contribution"].to_numpy(), (W**2 * stretch).sum(axis=1))[:, None]
        summed = at = ratio(taxa.sums(weights * W), taxa.sums(weights))
        importance = taxa.sums(weights) * at**2 * stretch
    else:
        summed = taxa.sums(W)
        if has_least_squares_arrows(model):
            arrows = taxa.sums(loadings.get(numbered("arrow", k), loadings[reported]).to_numpy())
        drawn = summed if arrows is None else arrows
        at, importance = drawn / np.sqrt(eigenvalues), drawn**2
    if share_columns(k)[0] not in loadings:
        return TaxonLoadings(taxa, summed, arrows, at, None, None, importance)
    shares = loadings[share_columns(k)].to_numpy()
    rises = (W if model.features_are_points else loadings[numbered("correlation", k)].values) > 0
    low, high = taxa.sums(shares * ~rises), taxa.sums(shares * rises)
    return TaxonLoadings(taxa, summed, arrows, at, low, high, (low + high) * eigenvalues)


def has_least_squares_arrows(model: Ordination) -> bool:
    """Models of formats 1 and 2 have only their loadings, which some methods fit that way."""
    if "arrow_1" in require_loadings(model):
        return True
    return model.kind == "pca" or model.record.settings.method == "unconstrained-decomposition"


def over_model_rows(model: Ordination, table: TableLike, taxonomy: TaxonomyLike | None) -> Table:
    """The table, collapsed if it is of features and the model is of the taxa that it tested."""
    counts, level = as_table(table), model.record.settings.level
    if level is None or require_loadings(model).index.isin(counts.features).any():
        return counts
    lineages = Taxonomy(counts.features, taxonomy)
    if level not in lineages.levels:
        raise ValueError(
            f"The model tested taxa by {level}, but the table's features have no such rank. "
            "Give the `taxonomy` that the model was fitted with."
        )
    return lineages.at(level).collapsed_by_id(counts)


def as_fitted(model: Ordination, table: Table) -> SparseLowRank:
    """The table as the model saw it: its samples, its features, rarefied and transformed."""
    preparation, features = model.record.preparation, require_loadings(model).index
    assert preparation is not None  # as it has loadings
    if not features.isin(table.features).any():
        raise ValueError(
            f"The table has none of the model's {listed(features, 'feature')}. "
            "Use the table that the model was fitted to."
        )
    return preparation.transformed(table.select(model.record.samples.index, "model").over(features))


def taxon_correlations(model: Ordination, taxa: Taxa, fitted: SparseLowRank) -> np.ndarray:
    """Taxa x axes: the correlation with each axis of a taxon's sum in the table `as_fitted`.

    `taxa` has the features in the order of the loadings.
    """
    X, samples = taxa.summed(fitted).centred(), model.record.samples
    Y = (samples - samples.mean()).to_numpy()
    lengths = np.outer(np.sqrt(X.column_squares), np.linalg.norm(Y, axis=0))
    return ratio(X.transposed_times(Y), lengths).clip(-1, 1)


def require_loadings(model: Ordination) -> pd.DataFrame:
    if (loadings := model.record.loadings) is None:
        raise ValueError(
            f"This model of `{model.kind}` was fitted without a table, so it has no features. "
            "Use `ordinate`, `decompose` or `explain`."
        )
    return loadings
