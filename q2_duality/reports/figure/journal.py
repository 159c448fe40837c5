"""The figure in the page's folder, at the size of a journal's columns."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ...core.data.taxonomy import TaxonomyLike
from ...core.layout.levels import is_gradient, levels_of
from ...core.layout.palette import CLEAR_COLOURS
from ...core.model.ordination import Ordination
from .layout import draw_alone, draw_side_by_side
from .options import Options
from .scene import scene_of

_DOTS_PER_INCH = 600  # of the samples, where they are too many to be shapes


def write_journal_figure(
    path: Path,
    model: Ordination,
    metadata: pd.DataFrame,
    taxonomy: TaxonomyLike | None,
    *,
    color: str | None,
    level: str,
    variable: str | None,
) -> bool:
    """The map as the page opens; for a tested model, beside the plain PCoA with the test.

    False if a model of one axis has no column to draw it against.
    """
    record, ellipses = model.record, False
    # Placed samples are not in this figure, and the metadata may be theirs alone.
    if color is not None and not (column := metadata[color][: len(record.samples)]).count():
        color = None
    if color is not None:
        levels = levels_of(column)
        shaded = is_gradient(levels, color, record.folds.subject)
        ellipses = not shaded and len(levels.names) <= CLEAR_COLOURS
    options = Options(color=color, level=level, variable=variable, ellipses=ellipses, doubts=True)
    if record.samples.shape[1] == 1:
        if color is None:
            return False
        options = replace(options, axes=(color, 1), ellipses=False)

    figure, plain = Figure(layout="constrained"), record.statistics.pcoa
    if plain and len(plain.coordinates) > 1:
        first = scene_of(model, metadata, taxonomy, replace(options, axes=(1, 2), pcoa=True))
        # Constrained axes pull the groups apart, and ellipses there would overstate the difference.
        own = replace(options, ellipses=False) if record.statistics.tests else options
        second = scene_of(model, metadata, taxonomy, own)
        notes = [note for note in second.notes if note not in first.notes]
        draw_side_by_side(figure, [first, replace(second, notes=notes)])
    else:
        draw_alone(figure, scene_of(model, metadata, taxonomy, options))
    figure.savefig(path, dpi=_DOTS_PER_INCH)
    return True
