"""The features and taxa of the biplot page, at every rank: their arrows, table and abundances."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.data.ids import numbered
from ..core.data.table import Table
from ..core.data.taxonomy import FEATURE, Taxa
from ..core.layout.arrows import Arrows, axis_roots
from ..core.layout.views import View
from ..core.model.ordination import Ordination
from ..core.summaries.companions import abundances, affordable, is_relative
from ..core.summaries.taxa import (
    has_least_squares_arrows,
    require_loadings,
    taxon_correlations,
    taxon_loadings,
)
from .maps import loadings_note
from .payload import AbundanceData, FeatureData, RankData
from .sections import Inputs
from .tables import Style, TableColumn, column

MOST_ARROWS = 25
MOST_ROWS, MOST_LOADINGS = 20_000, 200_000
MOST_ABUNDANCES = 3_000_000
SCREE_FEATURES = 50


class Rank:
    """The taxa at one level, or the features, with the leading ones first."""

    def __init__(self, inputs: Inputs, taxa: Taxa, views: list[View]) -> None:
        model = inputs.model
        self.taxa, self.axes, self.roots = taxa, model.samples.columns, axis_roots(model)
        self.loadings, self.summed = require_loadings(model), taxon_loadings(model, taxa)
        self.both = has_both_arrows(model)
        self.has_features = model.record.settings.level is None  # or only the taxa that it tested
        self.stability = inputs.stability if taxa.level == FEATURE else None
        self.correlations = None
        if taxa.level == FEATURE and "correlation_1" in self.loadings:
            self.correlations = self.loadings[numbered("correlation", len(self.axes))].to_numpy()
        elif inputs.as_fitted is not None:
            self.correlations = taxon_correlations(model, taxa, inputs.as_fitted)
        self.arrows = arrows = Arrows.of(model, taxa)

        every_axis = tuple(range(len(self.axes)))
        if taxa.level == FEATURE:
            order = np.argsort(self.loadings["rank"].to_numpy())
        else:
            order = np.argsort(-arrows.weight.sum(axis=1), kind="stable")
        self.overall = order[np.isin(order, arrows.leading(every_axis, len(order)))][:MOST_ARROWS]
        self.by_view = [arrows.leading(view, MOST_ARROWS) for view in views]
        self.by_variable = {v: arrows.leading(every_axis, MOST_ARROWS, v) for v in arrows.variables}
        offered = np.concatenate([self.overall, *self.by_view, *self.by_variable.values()])
        listed = np.isin(order, offered)
        listed[: min(MOST_ROWS, MOST_LOADINGS // len(self.axes))] = True
        self.rows = order[listed]
        # Any arrow that the page can choose by itself comes before the rest of the table.
        self.priority = np.where(np.isin(self.rows, offered), 0, MOST_ROWS) + np.arange(
            listed.sum()
        )

    def data(self) -> RankData:
        taxa, rows, arrows = self.taxa, self.rows, self.arrows
        place = pd.Index(rows).get_indexer

        def end_of_intervals(end: str) -> np.ndarray | None:
            if self.stability is None:
                return None
            return (self.stability[self.axes + f"_{end}"].to_numpy() / self.roots)[rows].T

        return {
            "name": taxa.level,
            "size": len(taxa.names),
            "names": taxa.names[rows],
            "ids": taxa.features[rows] if taxa.level == FEATURE else None,
            "lineages": taxa.lineages[rows],
            "at": arrows.at[rows].T,
            "loadings": (self.summed.loadings / self.roots)[rows].T if self.both else None,
            "low": end_of_intervals("low"),
            "high": end_of_intervals("high"),
            "overall": place(self.overall),
            "byView": [place(chosen) for chosen in self.by_view],
            "byVariable": {name: place(chosen) for name, chosen in self.by_variable.items()},
            "columns": self._columns(),
        }

    def _columns(self) -> list[TableColumn]:
        rows, summed = self.rows, self.summed
        intervals = None if self.stability is None else self.stability.iloc[rows]

        def estimate(title: str, name: str, values: np.ndarray, style: Style) -> TableColumn:
            cells = column(title, values[rows], style)
            if intervals is not None:
                cells["low"], cells["high"] = intervals[f"{name}_low"], intervals[f"{name}_high"]
            return cells

        def by_axis(title: str, values: np.ndarray | None, style: Style) -> list[TableColumn]:
            each = [] if values is None else values[rows].T
            return [column(f"{title} {k}", x, style) for k, x in enumerate(each, 1)]

        if self.taxa.level == FEATURE:
            contribution = self.loadings["contribution"].to_numpy()
            table = [
                column("Rank", self.loadings["rank"].to_numpy(int)[rows], "count"),
                estimate("Contribution", "contribution", contribution, "percent"),
            ]
        else:
            table = [column("Features", self.taxa.sizes[rows], "count")] * self.has_features
        if intervals is not None:
            title = f"In the top {intervals['top_n'].iloc[0]:.0f}"
            table.append(column(title, intervals["top_frequency"], "percent"))
        quantity = "Score" if self.arrows.points else "Loading"
        return [
            *table,
            *by_axis("Share of axis", summed.shares, "percent"),
            *by_axis("Arrow", summed.arrows if self.both else None, "number"),
            *(
                estimate(f"{quantity} {k + 1}", name, summed.loadings[:, k], "number")
                for k, name in enumerate(self.axes)
            ),
            *by_axis("Correlation", self.correlations, "fixed"),
        ]


def has_both_arrows(model: Ordination) -> bool:
    """Whether the model has least-squares arrows that differ from its loadings."""
    loadings, axes = require_loadings(model), model.record.samples.columns
    if (arrows := loadings.get(numbered("arrow", len(axes)))) is None:
        return False
    W = loadings[axes].to_numpy()
    return bool(np.abs(arrows.to_numpy() - W).max() > 1e-6 * np.abs(W).max())


def feature_data(inputs: Inputs, views: list[View], opening: str) -> FeatureData | None:
    """Every rank of the taxonomy; the page opens on the one named `opening`."""
    model, taxonomy = inputs.model, inputs.taxonomy
    if taxonomy is None:
        return None
    ranks = [Rank(inputs, taxonomy.at(level), views) for level in taxonomy.levels]
    contributions = require_loadings(model).nsmallest(SCREE_FEATURES, "rank")["contribution"]
    points, both, table = model.features_are_points, has_both_arrows(model), inputs.table
    earlier = not (points or has_least_squares_arrows(model))
    return {
        "points": points,
        "both": both,
        "earlier": earlier,
        "loadingsNote": loadings_note(model) if both or earlier else None,
        "ranks": [rank.data() for rank in ranks],
        "scree": {"names": taxonomy.labels[contributions.index], "values": contributions},
        "abundances": None if table is None else _abundance_data(inputs, table, ranks, opening),
    }


def _abundance_data(inputs: Inputs, table: Table, ranks: list[Rank], opening: str) -> AbundanceData:
    """Each listed row's values, as far as MOST_ABUNDANCES allows, and each sample's total."""
    values, totals = abundances(table, inputs.metadata.index, ranks[-1].taxa.features)
    by_rank = [sparse.csr_matrix(rank.taxa.sums(values.T))[rank.rows] for rank in ranks]
    held = affordable(
        costs=[matrix.getnnz(axis=1) for matrix in by_rank],
        priorities=[rank.priority * (1 if rank.taxa.level == opening else 4) for rank in ranks],
        budget=MOST_ABUNDANCES,
    )

    def encoded(
        matrix: sparse.csr_matrix, kept: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray] | None]:
        matrix = matrix.sorted_indices().astype(np.int64 if whole else float)
        samples, amounts = (np.split(x, matrix.indptr[1:-1]) for x in (matrix.indices, matrix.data))
        # Steps between the samples that have a taxon take fewer digits than their positions.
        return [
            (np.diff(where, prepend=0), amount) if keep else None
            for where, amount, keep in zip(samples, amounts, kept)
        ]

    whole = table.holds_counts and table.values.max() < 2**40
    return {
        "relative": is_relative(inputs.model, table),
        "totals": totals,
        "ranks": {r.taxa.level: encoded(m, kept) for r, m, kept in zip(ranks, by_rank, held)},
        "complete": all(kept.all() for kept in held),
    }
