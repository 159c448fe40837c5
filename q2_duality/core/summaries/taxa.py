"""A model's answer in taxa: each one's arrow, and its share of each axis."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..data.ids import numbered
from ..data.table import Table, TableLike, as_table
from ..data.taxonomy import Taxa, Taxonomy, TaxonomyLike
from ..duality.correlations import correlations
from ..linalg.csr import column_sums
from ..linalg.elementwise import correlation, ratio
from ..linalg.lowrank import SparseLowRank
from ..model.ordination import Ordination
from ..model.record import share_columns
from ..support.messages import listed

# A taxon pulls both ways when its lesser side has this much of its share, or of the whole axis.
_OF_TAXON, _OF_AXIS = 0.25, 0.05
_SAME_CORRELATION, _RAREFIED_CORRELATION = 1e-3, 0.8
_USE_ITS_OWN = "Use the table that the model was fitted to."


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
    sides = W if model.features_are_points else loadings.get(numbered("correlation", k), W)
    rises = np.asarray(sides) > 0
    low, high = taxa.sums(shares * ~rises), taxa.sums(shares * rises)
    return TaxonLoadings(taxa, summed, arrows, at, low, high, (low + high) * eigenvalues)


def has_least_squares_arrows(model: Ordination) -> bool:
    """Models of formats 1 and 2 have only their loadings, which some methods fit that way."""
    if "arrow_1" in require_loadings(model):
        return True
    return model.kind == "pca" or model.record.settings.method == "unconstrained-decomposition"


def taxonomy_of(model: Ordination, taxonomy: TaxonomyLike | None) -> Taxonomy:
    """The lineages of the model's rows. A shared map may carry them, and tested taxa are theirs."""
    record, rows = model.record, require_loadings(model).index
    taxonomy = record.taxonomy if taxonomy is None else taxonomy
    return Taxonomy(rows, taxonomy, summed=record.settings.level is not None)


def opening_level(model: Ordination, taxonomy: Taxonomy, table: Table | None = None) -> str:
    """The rank that was tested, or else one that most reads have."""
    if (tested := model.record.settings.level) in taxonomy.levels:
        return str(tested)
    if table is None:  # a feature's loadings grow with its reads
        return taxonomy.opening(np.sqrt(require_loadings(model)["contribution"].to_numpy()))
    return taxonomy.opening(column_sums(abs(table.over(taxonomy.features).values)))


def over_model_rows(model: Ordination, table: TableLike, taxonomy: TaxonomyLike | None) -> Table:
    """The table, collapsed if it is of features and the model is of the taxa that it tested."""
    counts, level, rows = (
        as_table(table),
        model.record.settings.level,
        require_loadings(model).index,
    )
    if level is None or rows.isin(counts.features).any():
        return counts
    if (features := model.record.collapsed_from) is not None:
        members = rows.get_indexer(features.taxa)
        blank = np.full(len(rows), "", object)
        return Taxa(level, rows, rows, blank, features.taxa.index, members).collapsed(counts)
    lineages = Taxonomy(counts.features, taxonomy)
    if level not in lineages.levels:
        raise ValueError(
            f"The model tested taxa by {level}, but the table's features have no such rank. "
            "Give the `taxonomy` that the model was fitted with."
        )
    return lineages.at(level).collapsed_by_id(counts)


def as_fitted(model: Ordination, table: Table) -> SparseLowRank:
    """The table as the model saw it: its samples, its features, rarefied and transformed.

    Another table is refused, unless the model's was rarefied from it.
    """
    record, features = model.record, require_loadings(model).index
    preparation = record.preparation
    assert preparation is not None  # as it has loadings
    if not features.isin(table.features).any():
        raise ValueError(
            f"The table has none of the model's {listed(features, 'feature')}. {_USE_ITS_OWN}"
        )
    own = preparation.sampling.counts_of(table.select(record.samples.index, "model")).over(features)
    if (own.totals >= (preparation.sampling.sampling_depth or -np.inf)).all():
        fitted = preparation.transformed(own)
        if _gives_the_model(model, fitted):
            return fitted
        deeper = own.holds_counts and 0 < preparation.common_depth <= own.totals.min()
        if deeper and own.totals.max() > preparation.common_depth and _resembles(model, fitted):
            return fitted
    absent = features[~features.isin(table.features)]
    cause = f"it lacks {listed(absent, 'feature')}" if len(absent) else "its values differ"
    raise ValueError(f"The table is not the model's: {cause}. {_USE_ITS_OWN}")


def _gives_the_model(model: Ordination, fitted: SparseLowRank) -> bool:
    """Whether its features correlate with the leading axis as the model recorded."""
    record, recorded = model.record, require_loadings(model)["correlation_1"].to_numpy()
    found = correlations(fitted.centred(), record.samples.to_numpy()[:, :1])[:, 0]
    if record.kind != "constrain":
        return bool(np.abs(found - recorded).max() < _SAME_CORRELATION)
    # Those are with the fitted axis, not with the samples' places on it.
    check = record.statistics.table_check
    return check is None or abs(found @ recorded - check) < _SAME_CORRELATION * abs(check) + 1e-9


def _resembles(model: Ordination, fitted: SparseLowRank) -> bool:
    X, k = fitted.centred(), model.record.samples.shape[1]
    sizes = np.sqrt(X.column_squares)[:, None]
    recorded = require_loadings(model)[numbered("correlation", k)].to_numpy() * sizes
    found = correlations(X, model.record.samples.to_numpy()) * sizes
    return bool(correlation(found.ravel(), recorded.ravel()) > _RAREFIED_CORRELATION)


def taxon_correlations(model: Ordination, taxa: Taxa, fitted: SparseLowRank) -> np.ndarray:
    """Taxa x axes: the correlation with each axis of a taxon's sum in the table `as_fitted`.

    `taxa` has the features in the order of the loadings.
    """
    return correlations(taxa.summed(fitted).centred(), model.record.samples.to_numpy())


def require_loadings(model: Ordination) -> pd.DataFrame:
    if (loadings := model.record.loadings) is None:
        raise ValueError(
            f"This model of `{model.kind}` was fitted without a table, so it has no features. "
            "Use `ordinate`, `decompose` or `explain`."
        )
    return loadings
