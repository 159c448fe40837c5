"""A table of a page, as tables.js receives it."""

from collections.abc import Collection
from typing import Literal, TypedDict

# The formats in format.js.
Style = Literal["text", "count", "fixed", "number", "percent"]


class _Cells(TypedDict):
    title: str
    values: Collection[object]
    style: Style


class TableColumn(_Cells, total=False):
    """`taxon`, a rank's name, or `sample` makes the cells links. `low` and `high` are intervals."""

    taxon: str
    sample: bool
    low: Collection[float]
    high: Collection[float]


def column(title: str, values: Collection[object], style: Style = "text") -> TableColumn:
    return {"title": title, "values": values, "style": style}
