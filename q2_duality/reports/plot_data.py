"""The data of the biplot page, gathered for its scripts."""

import numpy as np
import pandas as pd

from ..core.layout import outlines, trends
from ..core.layout.arrows import ARROW_REACH
from ..core.layout.views import AXES_IN_2D, AXES_IN_3D, MOST_PANELS, View
from ..core.model.ordination import Ordination
from . import axis_labels
from .columns import Fits, column_data, telling_column, variable_data
from .features import MOST_ARROWS, feature_data
from .maps import OF_ALL_SAMPLES, TREND_WORDS, colour_for, maps_of, permanova_note
from .payload import MapData, PlotData, Rules, SampleData, ScreeData
from .sections import Inputs, Section
from .tables import TableColumn

_RULES: Rules = {
    "ellipse": {
        "words": outlines.ELLIPSES,
        "radii": outlines.RADII,
        "fewest": outlines.FEWEST_FOR_ELLIPSE,
        "corners": outlines.ELLIPSE_CORNERS,
    },
    "trend": {
        "words": TREND_WORDS,
        "knots": trends.KNOTS,
        "fewest": trends.FEWEST_FOR_TREND,
        "steps": trends.TREND_STEPS,
        "t": trends.T_95,
        "singular": trends.SINGULAR,
    },
    "ofAllSamples": OF_ALL_SAMPLES,
    "splitAbove": outlines.SPLIT_ABOVE,
    "arrowReach": ARROW_REACH,
    "mostArrows": MOST_ARROWS,
    "mostPanels": MOST_PANELS,
    "leadingAxes": AXES_IN_3D,
}


def plot_data(
    inputs: Inputs,
    samples: pd.DataFrame,
    placed: pd.DataFrame,
    views: list[View],
    fits: Fits,
    sections: list[Section],
    tables: dict[str, list[TableColumn]],
    *,
    color: str | None,
    level: str,
) -> PlotData:
    """`samples` has the coordinates of the model's samples, and then of the `placed` ones."""
    model, metadata, stability = inputs.model, inputs.metadata, inputs.stability
    record, tests = model.record, model.record.statistics.tests or ()
    colours = {test.variable: colour_for(test, metadata) for test in tests}
    variable = next(filter(None, [*(each.opens_on for each in sections), *colours]), None)
    # With covariates alone, the reader wants to see that they are gone from the map.
    removed = [] if record.statistics.screen else record.settings.covariates or ()
    wanted = [color, colours.get(variable or ""), *colours.values(), *removed]
    own_colours = (name for name in wanted if name in metadata)
    features = feature_data(inputs, views, level)
    return {
        "maps": _map_data(model, samples),
        "views": [",".join(map(str, view)) for view in views],
        "samples": _sample_data(model, samples.index, placed),
        "columns": [column_data(values, record.folds.subject) for _, values in metadata.items()],
        "subject": record.folds.subject,
        "fits": fits.data(),
        "variables": list(colours),
        "tests": [permanova_note(record, test) for test in tests],
        "colours": list(colours.values()),
        "variableFits": variable_data(model, views),
        "features": features,
        "confidence": None if stability is None else f"{100 * stability['confidence'].iloc[0]:g}%",
        "scree": _scree_data(model),
        "rules": _RULES,
        "opening": {
            "axes": views[0],
            "level": level,
            # The bootstrap's intervals are of the loadings, and whoever gives them wants them.
            "loadings": features is not None and (features["earlier"] or stability is not None),
            "variable": variable,
            "colour": next(own_colours, None) or telling_column(samples, metadata),
        },
        "sections": {section.name: section.data for section in sections},
        "tables": {**tables, **{k: v for each in sections for k, v in each.tables.items()}},
    }


def _map_data(model: Ordination, samples: pd.DataFrame) -> list[MapData]:
    return [
        {
            "name": each.name,
            "titles": each.titles[:AXES_IN_2D],
            "roots": each.roots[:AXES_IN_2D],
            "coordinates": (each.coordinates if k else samples.to_numpy()).T[:AXES_IN_2D],
            "notes": each.notes,
            "doubts": each.doubts,
        }
        for k, each in enumerate(maps_of(model))
    ]


def _sample_data(model: Ordination, ids: pd.Index, placed: pd.DataFrame) -> SampleData:
    flagged, reference = (placed["outlier"] == "yes").to_numpy(), len(ids) - len(placed)
    reasons = placed.reindex(columns=["reason"])["reason"].astype(object)
    reasons = reasons.where(reasons.notna(), "unlike the reference samples")
    return {
        "ids": ids,
        "reference": reference,
        "standIns": model.record.is_shared_map,
        "flagged": reference + np.flatnonzero(flagged),
        "placements": [
            f"Placed by the {route} route" + (f". Flagged: {reason}" if flag else "")
            for route, flag, reason in zip(placed["route"], flagged, reasons)
        ],
    }


def _scree_data(model: Ordination) -> ScreeData:
    by_whole = axis_labels.proportions(model)
    return {
        "eigenvalues": model.axes.reindex(columns=["eigenvalue"])["eigenvalue"],
        "proportions": [{"name": f"Of {whole}", "values": by_whole[whole]} for whole in by_whole],
    }
