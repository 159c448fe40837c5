"""All that a fit produced, as typed data."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.folds import Folds
from ..data.ids import id_order, numbered
from ..distances.metrics import METRICS
from ..placement.records import DistanceReference, Reference, TableReference
from ..preparation.preparation import Preparation
from ..preparation.transforms import Transform
from ..support.deferred import Deferred
from ..support.messages import joined
from .settings import Settings
from .statistics import Statistics

KINDS = {
    "decompose": "Principal coordinates with duality loadings",
    "ordinate": "Principal coordinates with duality loadings",
    "explain": "Duality loadings for a given ordination",
    "constrain": "Distance-based redundancy analysis",
    "pcoa": "Principal coordinates analysis",
    "pca": "Principal component analysis",
    "ca": "Correspondence analysis",
    "dca": "Detrended correspondence analysis",
    "nmds": "Non-metric multidimensional scaling",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Uncollapsed:
    """The features of a model whose loadings are of taxa; `taxa` has each one's taxon, by id."""

    preparation: Preparation
    taxa: pd.Series


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    """What an `Ordination` shows and a model file holds. Its tables must not be changed.

    Attributes
    ----------
    preparation, loadings : None without a table
    distance_reference, by_table : what `project` needs. The second costs as much as some fits do,
        so it waits until the model is used to place samples, or is saved
    effects : the fold changes, intervals and group means of the rows of `loadings` that were tested
    collapsed_from : if the loadings are of taxa. `by_table` is then of these features
    taxonomy : each feature's lineage, in a shared map that carries them
    """

    kind: str
    samples: pd.DataFrame
    axes: pd.DataFrame
    folds: Folds
    settings: Settings
    statistics: Statistics
    notes: tuple[str, ...]
    preparation: Preparation | None = None
    loadings: pd.DataFrame | None = None
    effects: pd.DataFrame | None = None
    distance_reference: DistanceReference | None = None
    by_table: Deferred[TableReference] | None = None
    collapsed_from: Uncollapsed | None = None
    taxonomy: pd.Series | None = None

    @property
    def title(self) -> str:
        if self.kind != "constrain" or self.settings.variables:
            return KINDS[self.kind]
        if covariates := self.settings.covariates:
            return f"Principal coordinates without {joined(covariates)}"
        return KINDS["decompose"]

    @property
    def dropped_samples(self) -> tuple[str, ...]:
        return () if self.preparation is None else self.preparation.sampling.dropped

    @property
    def table_reference(self) -> TableReference | None:
        return None if self.by_table is None else self.by_table()

    @property
    def is_shared_map(self) -> bool:
        by_table = self.by_table
        return by_table is not None and not by_table.pending and by_table().checksums is None

    @property
    def has_noise(self) -> bool:
        """Whether it is a shared map that hides its subjects, as those of format 2 did not."""
        return self.is_shared_map and self.loadings is not None and "arrow_1" in self.loadings

    @property
    def feature_preparation(self) -> Preparation | None:
        """How the table was prepared before any collapsing to taxa, as new samples must be."""
        return self.preparation if self.collapsed_from is None else self.collapsed_from.preparation

    @property
    def metric_transform(self) -> Transform | None:
        """How the metric saw the table, where the model computed its own distances."""
        if (metric := self.settings.metric) is None:
            return None
        return Transform(METRICS[metric].transform, self.settings.metric_pseudocount)

    @property
    def reference(self) -> Reference:
        return Reference(
            name="this shared map" if self.is_shared_map else f"this `{self.kind}` model",
            samples=self.samples,
            folds=self.folds.labels,
            preparation=self.feature_preparation,
            by_table=self.table_reference,
            by_distances=self.distance_reference,
            metric=self.settings.metric,
            metric_transform=self.metric_transform,
            stress=self.statistics.stress,
            missing_above=self.settings.missing_above,
        )


def axes_frame(**columns: np.ndarray | None) -> pd.DataFrame:
    """One row per fitted axis; a column that covers only the leading axes is blank below."""
    frame = pd.DataFrame(
        {name: pd.Series(each, dtype=float) for name, each in columns.items() if each is not None}
    )
    frame.index = pd.Index(numbered("axis", len(frame)), name="axis", dtype=object)
    return frame


def loadings_frame(
    W: np.ndarray, contribution: np.ndarray, correlation: np.ndarray, ids: pd.Index
) -> pd.DataFrame:
    """The loadings table from (p, k) loadings and correlations and (p,) contributions."""
    k = W.shape[1]
    columns = {
        **dict(zip(numbered("axis", k), W.T)),
        "contribution": contribution,
        "rank": ranks(contribution, ids),
        **dict(zip(numbered("correlation", k), correlation.T)),
    }
    return pd.DataFrame(columns, index=ids.rename("feature-id"))


def share_columns(axes: int) -> list[str]:
    return [f"{axis}_share" for axis in numbered("axis", axes)]


def with_shares(loadings: pd.DataFrame, shares: np.ndarray) -> pd.DataFrame:
    """The loadings table with the features' (p, k) shares of the axes."""
    added = pd.DataFrame(shares, loadings.index, share_columns(shares.shape[1]))
    return pd.concat([loadings.drop(columns=added.columns, errors="ignore"), added], axis=1)


def ranks(contribution: np.ndarray, ids: pd.Index) -> np.ndarray:
    # Rounded, so that features that tie but for rounding are ranked by id in any input order.
    size = np.round(contribution / (contribution.max() or 1), 12)
    by_id = id_order(ids)
    rank = np.empty(len(ids), dtype=np.int64)
    rank[by_id[np.argsort(-size[by_id], kind="stable")]] = np.arange(1, len(ids) + 1)
    return rank
