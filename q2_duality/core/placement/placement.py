"""The table that `project` gives: where each sample lies, and whether to trust that."""

from itertools import compress

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..data.folds import splits
from ..data.ids import numbered, samples_frame
from ..data.table import Table
from ..support.messages import counted, listed, warn
from .limits import fraction_in
from .records import Accuracy, Placed, Reference, outlier_limit

_AND = "; "


def accuracy(fitted: np.ndarray, held_out: np.ndarray | Accuracy, folds: np.ndarray) -> Accuracy:
    """From where a route puts the reference samples when they are `held_out`."""
    if isinstance(held_out, Accuracy):
        return held_out
    gaps = [KDTree(fitted[training]).query(held_out[held])[0] for training, held in splits(folds)]
    return Accuracy(
        errors=np.sqrt(((held_out - fitted) ** 2).mean(axis=0)),
        # The margin keeps rounding from flagging a copy where the reference is fitted perfectly.
        gap_limit=outlier_limit(np.concatenate(gaps)) + 1e-6 * fitted.std(),
    )


def placement(
    reference: Reference, placed: Placed, new: Table | None, dropped: pd.Series
) -> pd.DataFrame:
    """The reference samples, then those placed, then those `dropped` with their reasons."""
    if not len(placed.ids):
        warn("Every sample given is already in the reference, so there is none to place.")
    fitted, by_id = reference.samples.to_numpy(), reference.samples.sort_index()
    held_out = accuracy(fitted, placed.held_out, reference.folds)
    gaps, nearest = KDTree(by_id.to_numpy()).query(placed.coordinates)  # ties go by id
    unseen, too_unseen = _unseen(reference, new, placed.ids)
    flags = {
        "many reads in unseen features": too_unseen,
        "unlike the reference samples": placed.off_map > placed.off_map_limit,
        "far from the reference samples on the map": gaps > held_out.gap_limit,
    }
    reasons = pd.Series(
        [_AND.join(compress(flags, raised)) for raised in zip(*flags.values())], placed.ids, object
    )
    nearest_ids = by_id.index[nearest].to_numpy()
    if reference.is_shared_map:  # its points are not samples
        nearest_ids, gaps = np.full(len(gaps), np.nan, object), np.full(len(gaps), np.nan)
    rows = samples_frame(placed.coordinates, placed.ids).assign(
        sample_role="new",
        route=placed.route,
        **dict(zip(numbered("error", fitted.shape[1]), held_out.errors)),
        unseen_share=unseen,
        nearest_reference=nearest_ids,
        nearest_distance=gaps,
        off_map_distance=placed.off_map,
        outlier=np.where(reasons == "", "no", "yes").astype(object),
        reason=reasons.where(reasons != ""),
    )
    ids = reference.samples.index.append([rows.index, dropped.index]).rename(rows.index.name)
    table = rows.reindex(ids)
    table.iloc[: len(fitted), : fitted.shape[1]] = fitted
    table.loc[reference.samples.index, "sample_role"] = "reference"
    table.loc[dropped.index, "sample_role"] = "dropped"
    table.loc[dropped.index, "reason"] = dropped
    return table


def _unseen(
    reference: Reference, new: Table | None, ids: pd.Index
) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's share of reads in features that the reference lacks, and if it is too high."""
    known, preparation = reference.by_table, reference.preparation
    if new is None or known is None or preparation is None or not len(ids):
        return np.full(len(ids), np.nan), np.zeros(len(ids), dtype=bool)
    new = new.select(ids, "distance matrix")
    fractions = fraction_in(new, ~new.features.isin(preparation.features[known.seen]))
    if (beyond := fractions > known.unseen_limit).any():
        warn(
            f"With up to {fractions.max():.0%} of their reads in features that the model has not "
            f"seen, where reference samples reach {known.unseen_limit:.0%}, "
            f"{listed(ids[beyond], 'new sample')} cannot be placed reliably. They may be "
            "another kind of sample, as from another body site. If they should be like the "
            "reference, their feature ids may come from another pipeline."
        )
    return fractions, beyond


def placement_summary(table: pd.DataFrame) -> str:
    """A few lines on what was placed, flagged and dropped."""
    new = table[table["sample_role"] == "new"]
    lines = [
        f"Placed {counted(len(rows), 'sample')} by the {route} route."
        for route, rows in new.groupby("route")
    ]
    if new["unseen_share"].notna().any():
        lines.append(
            f"Median share of reads in unseen features: {new['unseen_share'].median():.1%}."
        )
    reasons = table["reason"].dropna().astype(str).str.split(_AND)
    for (role, reason), rows in (
        table.assign(reason=reasons).explode("reason").groupby(["sample_role", "reason"])
    ):
        verb = "Flagged" if role == "new" else "Dropped"
        lines.append(f"{verb}, {reason}: {listed(rows.index, 'sample')}.")
    return "\n".join(lines)
