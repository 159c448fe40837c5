"""The samples of the biplot page: their tables and their rows of metadata."""

import numpy as np
import pandas as pd

from ..core.data.ids import numbered
from ..core.data.metadata import tidy_metadata
from ..core.model.ordination import Ordination
from ..core.model.record import Record
from ..core.support.messages import counted, joined, listed
from .tables import Style, TableColumn, column

_SMALLEST_GROUP, _MOST_NAMED = 3, 3
_PLACEMENT_COLUMNS: dict[str, tuple[str, Style]] = {
    "route": ("Route", "text"),
    "unseen_share": ("Share in unseen features", "percent"),
    "nearest_reference": ("Nearest reference sample", "text"),
    "nearest_distance": ("Distance to it", "number"),
    "off_map_distance": ("Distance off the map", "number"),
    "outlier": ("Flagged", "text"),
    "reason": ("Why", "text"),
}


def sample_table(model: Ordination) -> list[TableColumn]:
    samples = model.samples
    table = [_ids(samples), *_axis_columns(samples, "axis", "Axis")]
    if (stress := model.record.statistics.sample_stress) is not None:
        table.append(column("Share of the stress", np.array(stress), "percent"))
    return table


def placement_table(placed: pd.DataFrame) -> list[TableColumn]:
    placed = placed.sort_values("outlier", ascending=False, kind="stable")
    return [
        _ids(placed),
        *_axis_columns(placed, "axis", "Axis"),
        *_axis_columns(placed, "error", "Error, axis"),
        *(
            column(title, placed[name], style)
            for name, (title, style) in _PLACEMENT_COLUMNS.items()
            if name in placed and placed[name].notna().any()
        ),
    ]


def why_dropped(record: Record) -> dict[str, str]:
    """What each sample that the fit left out had, such as 'no value for age'."""
    if record.preparation is None:
        return {}
    sampling = record.preparation.sampling
    if len(sampling.reasons) == len(sampling.dropped):
        return dict(zip(sampling.dropped, sampling.reasons))
    # Formats 1 and 2 did not record which of these it was.
    causes = ["a missing value in the metadata"] * (record.kind == "constrain")
    if record.kind != "constrain" or record.settings.metric:
        causes.insert(0, sampling.lacking)
    return dict.fromkeys(sampling.dropped, " or ".join(causes))


def lost_groups(record: Record, metadata: pd.DataFrame | None) -> list[str]:
    """Which groups lost most of their samples. `metadata` has the dropped samples' rows too."""
    if metadata is None or not record.dropped_samples:
        return []
    rows = tidy_metadata(metadata)[0]
    rows = rows[rows.index.isin([*record.samples.index, *record.dropped_samples])]
    lost = pd.Series(rows.index.isin(record.dropped_samples), rows.index)
    found: dict[frozenset[str], tuple[float, str]] = {}
    for name, values in rows.items():
        groups = lost.groupby(values.astype(object)).agg(["sum", "size"])
        most = groups[(2 * groups["sum"] > groups["size"]) & (groups["size"] >= _SMALLEST_GROUP)]
        if len(most):
            most = most.sort_values("sum", ascending=False, kind="stable")
            # Columns that describe the same loss are named once, by the one with the fewest groups.
            key = frozenset(lost.index[lost & values.isin(most.index)])
            found[key] = min(found.get(key, (np.inf, "")), (len(groups), _losses(name, most)))
    widest = sorted(found, key=lambda samples: (-len(samples), found[samples]))
    apart = [key for k, key in enumerate(widest) if not any(key < wider for wider in widest[:k])]
    return [found[key][1] for key in apart[:_MOST_NAMED]]


def _losses(column_name: object, groups: pd.DataFrame) -> str:
    def told(level: object, lost: int, size: int) -> str:
        name = f"{level:g}" if isinstance(level, float) else repr(str(level))
        return f"{'all' if lost == size else f'{lost:,} of the'} {size:,} samples of {name}"

    named = [told(*row) for row in groups.head(_MOST_NAMED).itertuples()]
    if others := len(groups) - len(named):
        named.append(f"most of {counted(others, 'other group')}")
    return f"In {column_name}, {joined(named)} were dropped."


def dropped_table(model: Ordination, placement: pd.DataFrame | None) -> list[TableColumn]:
    """The samples that the fit left out, then those that `project` could not place."""
    rows = [(sample, "the fit", why) for sample, why in why_dropped(model.record).items()]
    if placement is not None and (dropped := placement["sample_role"] == "dropped").any():
        rows += [(sample, "project", why) for sample, why in placement["reason"][dropped].items()]
    return [column(*pair) for pair in zip(("Sample", "Dropped by", "Why"), zip(*rows))]


def _ids(frame: pd.DataFrame) -> TableColumn:
    return column("Sample", frame.index) | {"sample": True}


def _axis_columns(frame: pd.DataFrame, prefix: str, title: str) -> list[TableColumn]:
    names = numbered(prefix, frame.filter(regex=rf"^{prefix}_\d+$").shape[1])
    return [column(f"{title} {k}", frame[name], "number") for k, name in enumerate(names, 1)]


def align_metadata(
    metadata: pd.DataFrame | None, ids: pd.Index, anonymous: int = 0
) -> tuple[pd.DataFrame, list[str]]:
    """A tidy row for each of `ids`, and notes on what was read as blank.

    The first `anonymous` samples are those of a shared map, for which no one has rows.
    """
    if metadata is None:
        return pd.DataFrame(index=ids), []
    metadata, notes = tidy_metadata(metadata)
    if metadata.columns.has_duplicates:
        repeated = metadata.columns[metadata.columns.duplicated()].unique()
        raise ValueError(f"The metadata repeats {listed(repeated, 'column name')}. Rename them.")
    named = ids[anonymous:]
    absent = named[~named.isin(metadata.index)]
    if not len(named):
        notes = ["A shared map's samples are anonymous, so metadata can colour only placed ones."]
        return pd.DataFrame(index=ids), notes
    if len(absent) == len(named):
        raise ValueError(
            f"The metadata has no row for any of the {listed(named, 'sample')}; it has "
            f"{listed(metadata.index, 'row')}. Check that it belongs to this study."
        )
    if len(absent):
        notes.append(f"The metadata has no row for {listed(absent, 'sample')}, drawn in grey.")
    metadata = metadata.reindex(ids)
    return metadata.mask(metadata.isin([np.inf, -np.inf])), notes
