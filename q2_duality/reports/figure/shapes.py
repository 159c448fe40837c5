"""What a panel draws around, through and between its samples, which are the `rows` of `points`."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...core.layout import outlines, palette
from ...core.layout.trends import trend
from ...core.support.messages import check_choice, counted, joined, listed, warn
from ..maps import TREND_WORDS
from .columns import Columns
from .marks import Mark
from .roles import Direction, Grouping

_OUTLINES = {**outlines.ELLIPSES, "hull": "Convex hulls", "centroid": "Centroids"}
_BOX_WIDTH = 0.7
_MOST_STEPS_NAMED = 8


@dataclass(frozen=True, eq=False)
class Line:
    corners: np.ndarray
    colour: str


@dataclass(eq=False)
class Shapes:
    outlines: list[Line] = field(default_factory=list)
    boxes: list[Line] = field(default_factory=list)
    bands: list[Line] = field(default_factory=list)
    trends: list[Line] = field(default_factory=list)
    paths: list[Line] = field(default_factory=list)
    centroids: list[Mark] = field(default_factory=list)


# The positions of a panel's samples, and what is drawn for them.
Panels = list[tuple[np.ndarray, Shapes]]


def add_outlines(
    panels: Panels,
    points: np.ndarray,
    colours: Grouping | None,
    symbols: Grouping | None,
    ellipses: bool | str,
) -> list[str]:
    """Like the others here, it returns its notes for the figure."""
    kind = "spread" if ellipses is True else str(ellipses)
    check_choice("ellipses", kind, _OUTLINES)
    groups = colours if colours and colours.shades is None else symbols
    if groups is None:
        raise ValueError(
            "`ellipses` needs groups. Give `color` or `symbol` a column of categories; "
            "`astype('category')` makes one from numbers."
        )
    small = set()
    for rows, shapes in panels:
        for entry, members in outlines.groups_of(groups.key, rows):
            own, colour = points[members], entry.colour if groups is colours else palette.INK
            if kind == "centroid":
                symbol = entry.symbol if groups is symbols else "diamond"
                mark = Mark("centroid", entry.name, own.mean(axis=0), colour, symbol=symbol)
                shapes.centroids.append(mark)
            elif kind == "hull":
                shapes.outlines.append(Line(own[outlines.hull(own)], colour))
            elif len(own) >= outlines.FEWEST_FOR_ELLIPSE:
                shapes.outlines.append(Line(outlines.ellipse(own, kind), colour))
            else:
                small.add(entry.name)
    if small:
        warn(
            f"An ellipse needs {counted(outlines.FEWEST_FOR_ELLIPSE, 'sample')}, so none is drawn "
            f"for {listed(small, 'group')}. `ellipses='hull'` works for any group."
        )
    return [_OUTLINES[kind]] if any(shapes.outlines for _, shapes in panels) else []


def add_boxes(panels: Panels, points: np.ndarray, side: int) -> list[str]:
    """For each level along `side`, its quartiles. Its `points` are then spread over the box."""
    for rows, shapes in panels:
        for place in np.unique(points[rows, side]):
            own = points[rows[points[rows, side] == place], 1 - side]
            low, median, high = np.percentile(own, [25, 50, 75])
            left, right = place - _BOX_WIDTH / 2, place + _BOX_WIDTH / 2
            corners = np.array(
                [
                    (left, left, right, right, left, left, right),
                    (median, high, high, low, low, median, median),
                ]
            )
            shapes.boxes.append(Line(corners[[side, 1 - side]].T, palette.INK))
    points[:, side] += np.random.default_rng(0).uniform(-0.4, 0.4, len(points)) * _BOX_WIDTH
    return ["Boxes: quartiles and median"]


def add_trends(
    panels: Panels, columns: Columns, directions: list[Direction], colours: Grouping | None
) -> list[str]:
    options, (across, up) = columns.options, directions
    check_choice("trend", options.trend, [True, "line"])
    if across.axis is not None or across.ticks or up.ticks:
        raise ValueError(
            "`trend` needs a numeric column across and a number up, as in `axes=('month', 1)`."
        )
    subjects, note = _subjects(columns) if options.trend != "line" else (None, TREND_WORDS["line"])
    for rows, shapes in panels:
        groups = [(palette.INK, rows)]
        if colours and colours.shades is None:
            groups = [(e.colour, members) for e, members in outlines.groups_of(colours.key, rows)]
        for colour, members in groups:
            own = None if subjects is None else subjects[members]
            if fitted := trend(across.values[members], up.values[members], own):
                shapes.trends.append(Line(np.column_stack([fitted.x, fitted.y]), colour))
                if fitted.band is not None:
                    low, high = (np.column_stack([fitted.x, y]) for y in fitted.band)
                    shapes.bands.append(Line(np.vstack([low, high[::-1]]), colour))
    if not any(shapes.trends for _, shapes in panels):
        warn("A trend needs three samples of a group, at two values or more, so none is drawn.")
        return []
    lacking = any(len(shapes.bands) < len(shapes.trends) for _, shapes in panels)
    return [note, TREND_WORDS["lacking"]] if lacking and subjects is not None else [note]


def _subjects(columns: Columns) -> tuple[np.ndarray | None, str]:
    """Each sample's subject, if that can be known, and the note that says so."""
    options, own = columns.options, columns.model.record.folds.subject
    if options.subject is None and own is not None and own not in columns:
        return None, TREND_WORDS["unknown"].format(own)
    name = options.subject or own or (options.paths[0] if options.paths is not None else None)
    if name is None:
        return np.arange(len(columns.samples)), TREND_WORDS["independent"]
    return columns.levels("subject", name).codes, TREND_WORDS["allowing"].format(name)


def add_paths(
    panels: Panels,
    points: np.ndarray,
    columns: Columns,
    names: Sequence[str],
    colours: Grouping | None,
) -> list[str]:
    if np.ndim(names) != 1 or len(names) < 2:
        raise ValueError(
            f"`paths` is {names!r}, but must name the subject's column and then the column to "
            "order by, such as ('subject', 'day')."
        )
    *subjects, steps = (columns.levels("paths", name) for name in names)
    *who, order = map(str, names)
    panel_of = np.full(len(points), -1)
    for position, (rows, _) in enumerate(panels):
        panel_of[rows] = position
    groups = colours if colours and colours.shades is None else None
    series = np.array([panel_of, *(each.codes for each in subjects)])
    found = outlines.paths(series, steps.codes, groups.levels.codes if groups else None)
    for path in found.each:
        colour = palette.PATH_COLOUR
        if groups and not np.ptp(codes := groups.key.codes[path]):
            colour = groups.key.entries[codes[0]].colour
        panels[panel_of[path[0]]][1].paths.append(Line(points[path], colour))

    if not found.each:
        warn(f"No two samples share their {' and '.join(map(repr, who))}: no path is drawn.")
        return []
    if found.ties:
        warn(
            f"In {counted(found.ties, 'step')} of the paths, both samples have the same {order!r}, "
            "and are joined in the model's order. If they differ in another column, name it in "
            "`paths` too."
        )
    named = steps.names
    sequence = " → ".join([*named[:2], "…", named[-1]] if named[_MOST_STEPS_NAMED:] else named)
    if steps.alphabetical:
        warn(
            f"The paths follow {order!r} alphabetically: {sequence}. If that is not its order, "
            f"give `order={{{order!r}: [...]}}`."
        )
    who += [groups.title] if groups and found.split else []
    note = f"Paths join each {joined(who)} in order of {order}"
    return [note if steps.numbers is not None and not steps.unit else f"{note}: {sequence}"]
