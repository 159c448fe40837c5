"""What every fit to a table reports of it: its partition, and what else may have made its axes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...axes.chance import differ_only_by_sampling
from ...data.table import Table
from ...linalg.elementwise import mid_ranks
from ...model.artefacts import (
    near_empty_axes,
    near_empty_note,
    separate_groups_note,
    separating_axes,
)
from ...model.statistics import Numbers, Partition, Statistics
from ...preparation.depths import Depths, read_depths
from ...preparation.sampling import Sampling, has_small_totals
from ...support.messages import warn


def table_statistics(
    table: Table,
    sampling: Sampling,
    *,
    coordinates: np.ndarray,
    proportions: np.ndarray,
    beyond_chance: int | None,
    given: bool = False,
) -> Statistics:
    """`proportions` has each fitted axis's part of the table (Eq 10). It warns of what it finds.

    If the user's distances or ordination were `given`, those chose the samples.
    """
    k, Y = coordinates.shape[1], coordinates - coordinates.mean(axis=0)
    Y = Y / np.linalg.norm(Y, axis=0)
    if beyond_chance and sampling.drops_empty and differ_only_by_sampling(table):
        beyond_chance = 0
    depths = read_depths(table)
    near_empty = _near_empty(table, depths) & sampling.drops_empty
    some = bool(near_empty.any())
    droppable = table.holds_mostly_reads and not given
    statistics = Statistics(
        partition=Partition(
            reported=float(proportions[:k].sum()),
            truncated=float(proportions[k:].sum()),
            residual=max(1 - float(proportions.sum()), 0),
        ),
        axes_beyond_chance=beyond_chance and min(beyond_chance, k),
        depth_correlation=_depth_correlation(depths, coordinates),
        small_totals=has_small_totals(table) if table.holds_mostly_reads else None,
        near_empty_samples=tuple(sorted(table.samples[near_empty])) or None,
        near_empty_shares=tuple((Y[near_empty] ** 2).sum(axis=0).tolist()) if some else None,
        near_empty_depth=int(table.totals[near_empty].max()) + 1 if some and droppable else None,
    )
    statistics = _with_separate_groups(statistics, table, Y)
    if separating_axes(statistics):
        warn(separate_groups_note(statistics))
    # Those that passed a `min_depth` are shallow at worst, which matters only if an axis shows it.
    if some and (not droppable or (sampling.min_depth and near_empty_axes(statistics))):
        warn(near_empty_note(statistics))
    return statistics


def _near_empty(table: Table, depths: np.ndarray | None) -> np.ndarray:
    empty = table.totals == 0
    return empty if depths is None else empty | (depths < Depths.of(table).least_usual)


def _outside_largest(labels: np.ndarray, samples: pd.Index) -> pd.Index:
    sizes = np.bincount(labels)[labels]
    largest = min(np.flatnonzero(sizes == sizes.max()), key=samples.__getitem__)
    return samples[labels != labels[largest]]


def _with_separate_groups(statistics: Statistics, table: Table, Y: np.ndarray) -> Statistics:
    """With the groups of samples that share no feature, for unit axes Y. Empty ones are in none."""
    filled = np.diff(table.values.indptr) > 0
    if not np.ptp(labels := table.connected_groups()[filled]):
        return statistics
    means = pd.DataFrame(Y[filled] - Y[filled].mean(axis=0)).groupby(labels).transform("mean")
    return replace(
        statistics,
        separate_groups=len(np.unique(labels)),
        separate_samples=tuple(sorted(_outside_largest(labels, table.samples[filled]))),
        between_groups=tuple((means**2).sum().tolist()),
    )


def _depth_correlation(depths: np.ndarray | None, coordinates: np.ndarray) -> Numbers | None:
    if depths is None or not np.ptp(depths):
        return None
    rounded = np.round(coordinates / np.abs(coordinates).max(axis=0), 10)  # so duplicates tie
    return tuple(np.corrcoef([mid_ranks(x) for x in (depths, *rounded.T)])[0, 1:].tolist())
