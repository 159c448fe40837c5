"""The arguments of `biplot`, checked and turned into what to draw."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.data.taxonomy import TaxonomyLike
from ...core.model.ordination import Ordination
from ...core.summaries.taxa import has_least_squares_arrows
from ...core.support.messages import warn
from ..maps import OF_ALL_SAMPLES, Map, colour_for, loadings_note, maps_of, permanova_note
from ..trust import objections
from .columns import Columns
from .marks import Mark, feature_marks, followed_test, is_asked, sample_marks, variable_marks
from .options import Options
from .roles import Direction, Grouping, directions_of, groupings_of, panels_of
from .shapes import Shapes, add_boxes, add_outlines, add_paths, add_trends


@dataclass(frozen=True, eq=False)
class Panel:
    """The `points` of some samples, which are at `rows` in the model, and what goes with them."""

    title: str
    directions: list[Direction]
    rows: np.ndarray
    points: np.ndarray
    shapes: Shapes
    marks: list[Mark]

    @property
    def is_map(self) -> bool:
        """Whether both directions are axes of the model, and so have one scale."""
        return all(direction.axis is not None for direction in self.directions)


@dataclass(frozen=True, eq=False)
class Scene:
    """All that a figure shows. `colours` is `symbols` where one column gives both."""

    panels: list[Panel]
    colours: Grouping | None
    symbols: Grouping | None
    notes: list[str]

    @property
    def rows(self) -> np.ndarray:
        return np.unique(np.concatenate([panel.rows for panel in self.panels]))


def scene_of(
    model: Ordination,
    metadata: pd.DataFrame | None,
    taxonomy: TaxonomyLike | None,
    options: Options,
) -> Scene:
    if not isinstance(model, Ordination):
        raise TypeError(
            f"`model` is a {type(model).__name__}, but must be a q2_duality.Ordination. "
            "`load` opens a saved one, and `explain` makes one from any other ordination."
        )
    taxonomy = model.record.taxonomy if taxonomy is None else taxonomy
    shown, columns = _chosen_map(model, options), Columns(model, metadata, taxonomy, options)
    test = followed_test(model, options.variable, options.arrows, options.color)
    color = colour_for(test, columns) if options.color is None and test else options.color
    directions = directions_of(shown, columns)
    titles, rows = zip(*panels_of(columns))
    panels = [(each, Shapes()) for each in rows]
    colours, symbols = groupings_of(columns, color)
    points = np.column_stack([direction.values for direction in directions]).astype(float)

    view = tuple(each.axis for each in directions if each.axis is not None)
    notes = [permanova_note(model.record, test)] if test and view else []
    notes += [OF_ALL_SAMPLES] if notes and (len(rows) > 1 or not columns.drawn.all()) else []
    notes += shown.notes if view else []
    notes += [shown.doubts[k] for k in view if options.doubts and k in shown.doubts]
    marks: list[Mark] = []
    if len(view) == 2 and not options.pcoa:
        followed, reach = test.variable if test else None, np.abs(points[columns.drawn]).max()
        # The centroids of all the samples would mislead in a panel of some.
        centred = followed if options.facets is None else None
        marks += variable_marks(model, view, reach, colours, centred)
        marks += feature_marks(model, view, reach, taxonomy, options, followed)
        if any(mark.kind == "arrow" for mark in marks) and not has_least_squares_arrows(model):
            notes.append(loadings_note(model))
    elif is_asked(options.arrows):
        raise ValueError(
            "Arrows need two of the model's own `axes`, not a column or the `pcoa`. Leave them out."
        )
    if len(grouped := [k for k, direction in enumerate(directions) if direction.ticks]) == 1:
        notes += add_boxes(panels, points, grouped[0])
    if options.ellipses:
        notes += add_outlines(panels, points, colours, symbols, options.ellipses)
    if options.paths is not None:
        notes += add_paths(panels, points, columns, options.paths, colours)
    if options.trend:
        notes += add_trends(panels, columns, directions, colours)
    labels = sample_marks(columns, points, options.labels)

    def panel(title: str, own: np.ndarray, shapes: Shapes) -> Panel:
        named = {mark.name for mark in marks if mark.kind == "centroid"}
        centroids = [mark for mark in shapes.centroids if mark.name not in named]
        every = [*marks, *centroids, *(mark for i, mark in labels.items() if i in own)]
        return Panel(title, directions, own, points[own], shapes, every)

    columns.warn()
    _warn_of_doubts(model, () if options.pcoa else view)
    return Scene([panel(x, *each) for x, each in zip(titles, panels)], colours, symbols, notes)


def _chosen_map(model: Ordination, options: Options) -> Map:
    own, *plain = maps_of(model)
    if options.pcoa and not plain:
        raise ValueError(
            f"This model of `{model.kind}` has no second map, so leave out `pcoa`. Only a model "
            "of `constrain` from release 0.3.0 or later keeps its plain PCoA."
        )
    return plain[0] if options.pcoa else own


def _warn_of_doubts(model: Ordination, view: tuple[int, ...]) -> None:
    """A figure has no room for the page's cautions, but its maker must hear them."""
    for objection in objections(model.record):
        if any(k + 1 in objection.axes for k in view):
            warn(objection.sentence)
