"""A metadata column as groups: their order, and the colour and symbol of each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import cycle
from typing import Literal

import numpy as np
import pandas as pd

from ..support.messages import counted
from . import palette
from .dates import readings

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
# Within a name a hyphen is no minus sign: "plot-2" comes before "plot-10".
_DIGITS = re.compile(r"(\d+(?:\.\d+)?)")
_NAMES_INDIVIDUALS = re.compile(
    r"(?i:subject|patient|participant|individual|donor|host|animal|mouse|cage|(\b|_)id)$|[a-z]I[Dd]$"
)


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's distinct values in order, and each sample's position among them, -1 if blank.

    Attributes
    ----------
    alphabetical : whether that is all there is to their order
    numbers : for numbers and dates, each level's place along an axis
    unit : what to add to the column's name on that axis
    """

    names: list[str]
    codes: np.ndarray
    alphabetical: bool = False
    numbers: np.ndarray | None = None
    unit: str = ""

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.names))

    @property
    def values(self) -> np.ndarray:
        """Each sample's number, or else the position of its level; NaN if blank."""
        places = np.arange(len(self.names)) if self.numbers is None else self.numbers
        return np.append(places, np.nan)[self.codes]

    def reordered(self, order: Sequence[int]) -> "Levels":
        """With the levels at these positions, as groups."""
        return Levels([self.names[i] for i in order], np.append(np.argsort(order), -1)[self.codes])


@dataclass(frozen=True)
class Entry:
    """One line of a legend: a level, all the rarer levels, or the samples with no value."""

    name: str
    colour: str
    symbol: str
    size: int
    kind: Literal["level", "other", "blank"] = "level"


@dataclass(frozen=True, eq=False)
class Key:
    """A legend's entries, and the position among them of every sample."""

    entries: list[Entry]
    codes: np.ndarray

    def among(self, drawn: np.ndarray) -> "Key":
        """The key of some of the samples, in which every level keeps its look."""
        left, codes, sizes = np.unique(self.codes[drawn], return_inverse=True, return_counts=True)
        entries = [
            _blank(size) if self.entries[i].kind == "blank" else replace(self.entries[i], size=size)
            for i, size in zip(left, sizes.tolist())
        ]
        return Key(entries, codes)


def levels_of(column: pd.Series) -> Levels:
    """A Categorical keeps its order. Dates sort as dates, and numbers as numbers even in names."""
    codes, values = pd.factorize(column, sort=not pd.api.types.is_object_dtype(column))
    names = [level_name(value) for value in values]
    if _is_numeric(column):
        return Levels(names, codes, numbers=np.asarray(values, dtype=float))
    if isinstance(column.dtype, pd.CategoricalDtype):
        # Tidying makes text of a Categorical's numbers.
        if all(re.fullmatch(r"-?\d+\.0", name) for name in names):
            names = [name.removesuffix(".0") for name in names]
        return Levels(names, codes)
    if len(values) and pd.api.types.is_datetime64_any_dtype(column):
        return _dated(Levels(names, codes), values)
    in_order = sorted(set(names), key=_natural_order)
    codes = np.append(pd.Index(in_order).get_indexer(names), -1)[codes]
    dates = readings(in_order)
    orders = {tuple(sorted(range(len(each)), key=each.__getitem__)) for each in dates}
    if len(orders) != 1:
        stems = {"" if _NUMBER.fullmatch(x) else _DIGITS.sub("", x.casefold()) for x in in_order}
        return Levels(in_order, codes, alphabetical=bool(dates) or len(stems) > 1)
    levels = Levels(in_order, codes).reordered(orders.pop())
    return _dated(levels, sorted(dates.pop())) if len(dates) == 1 else levels


def _dated(levels: Levels, dates: Sequence[datetime]) -> Levels:
    days = np.array([(date - dates[0]).total_seconds() / 86400 for date in dates])
    return replace(levels, numbers=days, unit=f" (days since {dates[0]:%Y-%m-%d})")


def is_gradient(levels: Levels, name: str, subject: str | None = None) -> bool:
    """Whether a column is first shown as a quantity: numbers that do not just number groups."""
    if (numbers := levels.numbers) is None or len(numbers) <= 2 or name == subject:
        return False
    if levels.unit:
        return len(numbers) > palette.CLEAR_COLOURS
    if _NAMES_INDIVIDUALS.search(name) and (numbers % 1 == 0).all():
        return False
    counts_up = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
    return not (counts_up and len(numbers) <= min(palette.CLEAR_COLOURS, levels.sizes.sum() / 2))


def key_of(levels: Levels, limit: int = len(palette.COLOURS)) -> Key:
    """An entry for each of the `limit` commonest levels, one for the rest and one for blanks."""
    sizes = levels.sizes
    kept = np.sort(np.argsort(-sizes, kind="stable")[:limit])
    looks = cycle(zip(palette.COLOURS, palette.SYMBOLS))
    entries = [
        Entry(levels.names[level], colour, symbol, int(sizes[level]))
        for level, (colour, symbol) in zip(kept, looks)
    ]
    # The place after the last level is where the code -1 looks.
    positions = np.full(len(sizes) + 1, len(kept))
    positions[kept] = np.arange(len(kept))
    if rarer := len(sizes) - len(kept):
        name, size = counted(rarer, "other"), int(sizes.sum() - sizes[kept].sum())
        entries.append(Entry(name, palette.OTHER_COLOUR, palette.OTHER_SYMBOL, size, "other"))
    if blanks := int((levels.codes < 0).sum()):
        positions[-1] = len(entries)
        entries.append(_blank(blanks))
    return Key(entries, positions[levels.codes])


def _blank(size: int) -> Entry:
    return Entry(f"No value ({size:,})", palette.BLANK_COLOUR, palette.BLANK_SYMBOL, size, "blank")


def _is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def level_name(value: object) -> str:
    """A value as it was typed: 3.0 is "3", and 20081028 keeps its digits."""
    if isinstance(value, float | np.floating):
        return str(value + 0).removesuffix(".0")
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _natural_order(name: str) -> tuple[list[str | float], str]:
    if _NUMBER.fullmatch(name):
        return ["", float(name)], name
    parts = _DIGITS.split(name.casefold())
    return [float(part) if i % 2 else part for i, part in enumerate(parts)], name
