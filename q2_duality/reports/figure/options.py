"""What is asked of a figure."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from ...core.data.table import TableLike


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The arguments of `biplot`, unchecked.

    `variable` is the tested one to follow, and `doubts` writes those on the axes into the figure.
    """

    color: str | None = None
    symbol: str | None = None
    level: str | int | None = None
    arrows: int | str | Sequence[str] | None = None
    axes: tuple[int | str, int | str] = (1, 2)
    ellipses: bool | str = False
    paths: Sequence[str] | None = None
    labels: bool | str | Sequence[str] = False
    palette: Mapping[Hashable, object] | Sequence[object] | None = None
    order: Mapping[str, Sequence[Hashable]] | None = None
    trend: bool | str = False
    subject: str | None = None
    facets: str | None = None
    table: TableLike | None = None
    pcoa: bool = False
    variable: str | None = None
    doubts: bool = False
