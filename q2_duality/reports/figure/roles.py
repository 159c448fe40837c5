"""What a column does in a figure: it gives colours, symbols or panels, or stands for an axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
from matplotlib.colors import is_color_like, to_hex

from ...core.layout import palette
from ...core.layout.levels import Key, Levels, is_gradient, key_of
from ...core.layout.views import MOST_PANELS
from ...core.support.messages import counted, listed
from ..maps import Map
from .columns import Columns, named_levels


@dataclass(frozen=True, eq=False)
class Direction:
    """What runs across or up: an axis of the map, or a column, whose levels are `ticks`."""

    title: str
    values: np.ndarray
    axis: int | None = None
    ticks: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column that gives samples their colour or symbol.

    With `shades`, it is a gradient through the colours of `ramp`. Where it `rises`, as a taxon's
    abundance does, the higher values are drawn on top.
    """

    title: str
    levels: Levels
    key: Key
    shades: np.ndarray | None = None
    ramp: Sequence[str] = palette.GRADIENT
    rises: bool = False


def directions_of(shown: Map, columns: Columns) -> list[Direction]:
    axes, titles = columns.options.axes, shown.titles

    def of_column(name: str) -> Direction:
        levels, title = columns.levels("axes", name), columns.get("axes", name).name
        ticks = levels.names if levels.numbers is None else ()
        return Direction(title + levels.unit, levels.values, ticks=ticks)

    def is_offered(axis: object) -> bool:
        return isinstance(axis, str) or (
            isinstance(axis, Integral) and 0 < int(axis) <= len(titles)
        )

    if np.shape(axes) != (2,) or axes[0] == axes[1] or not all(map(is_offered, axes)):
        raise ValueError(
            f"`axes` is {axes!r}, but must be two different things, each a metadata column or an "
            f"axis from 1 to {len(titles)}. For more axes, raise `number_of_dimensions`."
        )
    both = [
        of_column(k)
        if isinstance(k, str)
        else Direction(titles[k - 1], shown.coordinates[:, k - 1], k - 1)
        for k in axes
    ]
    columns.keep("axes", np.isfinite(both[0].values + both[1].values))
    return both


def panels_of(columns: Columns) -> list[tuple[str, np.ndarray]]:
    """Each panel's title, and the positions of its samples."""
    if (name := columns.options.facets) is None:
        return [("", np.flatnonzero(columns.drawn))]
    levels = columns.levels("facets", name)
    columns.keep("facets", levels.codes >= 0)
    if len(present := np.unique(levels.codes[columns.drawn])) > MOST_PANELS:
        raise ValueError(
            f"`facets` is {name!r}, which has {counted(len(present), 'level')}, but a figure has "
            f"room for {MOST_PANELS} panels. Make a column with fewer groups."
        )
    prefix = "" if levels.numbers is None else f"{name} "
    return [
        (prefix + levels.names[code], np.flatnonzero(columns.drawn & (levels.codes == code)))
        for code in present
    ]


def groupings_of(columns: Columns, color: str | None) -> tuple[Grouping | None, Grouping | None]:
    """Looks are dealt among all the samples, so that panels agree whichever they leave out."""
    options, symbols = columns.options, None
    if options.symbol is not None:
        levels = columns.levels("symbol", options.symbol)
        symbols = Grouping(str(options.symbol), levels, key_of(levels))
    if color is None:
        if options.palette is not None:
            raise ValueError("`palette` needs a column to colour by. Give it as `color`.")
        return None, symbols
    levels, title = columns.levels("color", color), columns.get("color", color).name
    few = len(levels.names) <= palette.CLEAR_COLOURS
    as_groups = (
        color == options.symbol
        or isinstance(options.palette, Mapping)
        or (few and symbols is None and bool(options.ellipses))
    )
    is_measure = color not in columns
    if is_measure or (
        not as_groups and is_gradient(levels, title, columns.model.record.folds.subject)
    ):
        key = key_of(Levels([""], levels.codes.clip(max=0)))
        ramp = palette.GRADIENT if options.palette is None else _colours(options.palette, 2)
        return Grouping(title + levels.unit, levels, key, levels.values, ramp, is_measure), symbols
    colours = Grouping(title, levels, _painted(levels, options.palette))
    # Symbols join many colours, unless they are needed for another column.
    joined = color == options.symbol or not (few or symbols or options.palette is not None)
    return colours, colours if joined else symbols


def _painted(levels: Levels, given: Mapping | Sequence | None) -> Key:
    """The levels' key, in the colours `given` by level or in order."""
    if given is None:
        return key_of(levels)
    if isinstance(given, Mapping):
        found = named_levels("palette", given, levels)
        chosen = {levels.names[i]: _colours([given[key]], 1)[0] for key, i in found.items()}
    else:
        chosen = dict(zip(levels.names, _colours(given, len(levels.names))))
    key = key_of(levels, len(chosen)) if len(chosen) == len(levels.names) else key_of(levels)
    entries = [replace(each, colour=chosen.get(each.name, each.colour)) for each in key.entries]
    return replace(key, entries=entries)


def _colours(given: Mapping | Sequence, least: int) -> list[str]:
    if isinstance(given, str | Mapping) or len(given) < least:
        raise ValueError(
            f"`palette` is {given!r}, but must be a list of {least} colours or more, or a dict "
            "from the levels of a column to their colours."
        )
    if unknown := [colour for colour in given if not is_color_like(colour)]:
        raise ValueError(
            f"`palette` has {listed(unknown, 'colour')} that matplotlib does not know. Write one "
            "as 'navy' or '#0072b2'."
        )
    return [to_hex(colour) for colour in given]
