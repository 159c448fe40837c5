"""The section that draws a taxon, or each sample's distances, by group or against a number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.layout.levels import levels_of
from ..core.layout.palette import COLOURS
from .payload import DistanceData, Layout, MeasureData
from .sections import Inputs, Section


def section(inputs: Inputs) -> Section | None:
    statistics, metadata = inputs.model.record.statistics, inputs.metadata
    abundances = inputs.table is not None
    if metadata.empty or not (abundances or statistics.sample_distances):
        return None
    tests = statistics.tests or ()
    layouts = [_layout(test.variable, test.names, test.numbers, metadata) for test in tests]
    first_groups = next((layout["groups"] for layout in layouts if layout["groups"]), [])

    def distance(title: str, values: Sequence[float | None]) -> DistanceData:
        names = [name for name in metadata if title.endswith(f"({name})")]
        own = _layout(next(iter(names), ""), names, None, metadata)
        own = next((each for each in layouts if title.endswith(f"({each['variable']})")), own)
        groups = own["groups"] or first_groups
        return {**own, "groups": groups, "title": title, "values": np.array(values, dtype=float)}

    data: MeasureData = {
        "layouts": layouts,
        "distances": [distance(*each) for each in (statistics.sample_distances or {}).items()],
    }
    context = {"abundances": abundances, "distances": bool(data["distances"])}
    scripts = ("group_charts.js", "measures.js")
    return Section("measures", "measures.html", scripts, data=data, context=context)


def _layout(
    variable: str, names: Sequence[str], numbers: Sequence[str] | None, metadata: pd.DataFrame
) -> Layout:
    """A number that was tested as groups is drawn so too, unless it has very many values."""

    def is_number(name: str) -> bool:
        levels = levels_of(metadata[name])
        tested_so = numbers is None or name in numbers
        return levels.numbers is not None and (tested_so or len(levels.names) > len(COLOURS))

    known = [name for name in names if name in metadata]
    along = [name for name in known if is_number(name)]
    groups = [name for name in known if name not in along]
    return {"variable": variable, "groups": groups, "against": next(iter(along), None)}
