"""The things that a figure names: taxa, variables and samples."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.data.lineage_parts import ORGANELLES
from ...core.data.taxonomy import UNASSIGNED, Taxa, TaxonomyLike
from ...core.inference.results import VariableTest
from ...core.layout import palette
from ...core.layout.arrows import ARROW_REACH, Arrows, axis_roots, variable_vector
from ...core.layout.views import View
from ...core.model.ordination import Ordination
from ...core.summaries.taxa import opening_level, taxonomy_of
from ...core.support.messages import check_whole, listed
from ..maps import groups_title
from .columns import Columns, did_you_mean
from .options import Options
from .roles import Grouping

_ARROWS = 5
_MOST_LABELS = 300
_NOT_LATIN = (UNASSIGNED, *ORGANELLES)


@dataclass(frozen=True, eq=False)
class Mark:
    """A named `arrow`, `point`, `vector`, `centroid` or `sample`."""

    kind: str
    name: str
    at: np.ndarray
    colour: str = palette.FEATURE_COLOUR
    italic: bool = False
    symbol: str = "diamond"


def is_asked(arrows: int | str | Sequence[str] | None) -> bool:
    return isinstance(arrows, Iterable) or bool(arrows)


def followed_test(model: Ordination, *named: object) -> VariableTest | None:
    """The test of the first variable or column that is `named`, or else the model's first."""
    tests = model.record.statistics.tests or ()
    names = [name for name in named if isinstance(name, str)]
    matching = (test for x in names for test in tests if (x,) in ((test.variable,), test.names))
    return next(matching, next(iter(tests), None))


def variable_marks(
    model: Ordination,
    view: View,
    reach: float,
    colours: Grouping | None,
    followed: str | None,
) -> list[Mark]:
    """The vectors of a constrained ordination, and the centroids of the variable `followed`."""
    statistics, shown, marks = model.record.statistics, list(view), []
    coloured = {(colours.title, e.name): e.colour for e in colours.key.entries} if colours else {}
    for row in statistics.centroids or ():
        if row.variable == followed:
            title = groups_title(model.record, row.variable)
            own, at = coloured.get((title, row.level)), np.array(row.coordinates)[shown]
            # The legend names a coloured column, and the cells of an interaction name themselves.
            name = row.level if own or ":" in row.variable else f"{title}: {row.level}"
            marks.append(Mark("centroid", name, at, own or palette.METADATA_COLOUR))
    for vector in statistics.vectors or ():
        unit = variable_vector(np.array(vector.correlations)[shown], axis_roots(model)[shown])
        at = unit * reach
        marks.append(Mark("vector", vector.variable, at, palette.METADATA_COLOUR))
    return marks


def feature_marks(
    model: Ordination,
    view: View,
    reach: float,
    taxonomy: TaxonomyLike | None,
    options: Options,
    followed: str | None,
) -> list[Mark]:
    wanted = options.arrows
    if model.record.loadings is None:
        if is_asked(wanted):
            raise ValueError(
                f"This model of `{model.kind}` was fitted without a table, so it has no `arrows`. "
                "Give it to `explain` with the table."
            )
        return []
    lineages = taxonomy_of(model, taxonomy).with_warnings()
    taxa = lineages.at(opening_level(model, lineages) if options.level is None else options.level)
    arrows = Arrows.of(model, taxa)
    chosen = _chosen(arrows, taxa, view, wanted, followed)
    at = arrows.at[chosen][:, view]
    if not arrows.points and (longest := np.linalg.norm(at, axis=1).max(initial=0)):
        at = at * ARROW_REACH * reach / longest
    kind = "point" if arrows.points else "arrow"
    return [
        Mark(kind, taxa.names[j], tip, italic=_is_latin(taxa.names[j], taxa.level))
        for j, tip in zip(chosen, at)
    ]


def _chosen(
    arrows: Arrows,
    taxa: Taxa,
    view: View,
    wanted: int | str | Sequence[str] | None,
    followed: str | None,
) -> np.ndarray:
    if isinstance(wanted, str):
        return (
            arrows.leading(view, _ARROWS, wanted) if wanted == followed else _named(taxa, [wanted])
        )
    if isinstance(wanted, Iterable):
        return _named(taxa, list(wanted))
    count = _ARROWS if wanted is None or wanted is True else wanted or 0
    check_whole("arrows", count, 0)
    return arrows.leading(view, count, followed)


def _named(taxa: Taxa, names: list[str]) -> np.ndarray:
    """The positions of taxa given by name, or of features given by id."""
    positions = (
        dict(zip(taxa.features, taxa.members)) if len(taxa.names) == len(taxa.features) else {}
    )
    positions |= {name: position for position, name in enumerate(taxa.names)}
    if unknown := [name for name in names if name not in positions]:
        raise ValueError(
            f"At the level {taxa.level!r}, the model lacks {listed(unknown, 'name')} in `arrows`. "
            f"`by_taxon` lists the names at each `level`.{did_you_mean(unknown, taxa.names)}"
        )
    return np.array([*dict.fromkeys(positions[name] for name in names)], int)


def _is_latin(name: str, level: str) -> bool:
    """Whether a journal would print the whole name in italics."""
    genus_or_species = re.fullmatch(r"[A-Z][a-z]+([ -][A-Za-z]+)?( \([A-Za-z]+\))?", name)
    return level in ("genus", "species") and bool(genus_or_species) and name not in _NOT_LATIN


def sample_marks(
    columns: Columns, points: np.ndarray, labels: bool | str | Sequence[str]
) -> dict[int, Mark]:
    """By the sample's position in the model."""
    ids = columns.samples
    if isinstance(labels, str):
        levels = columns.levels("labels", labels)
        names = {i: levels.names[code] for i, code in enumerate(levels.codes) if code >= 0}
    elif labels is None or isinstance(labels, bool | np.bool_):
        names = dict(enumerate(ids)) if labels else {}
    else:
        wanted = pd.Index([str(label) for label in labels], dtype=object)
        if len(unknown := wanted.difference(ids[columns.drawn])):
            raise ValueError(f"The figure lacks {listed(unknown, 'sample')} in `labels`.")
        names = dict(zip(ids.get_indexer(wanted), wanted))
    names = {i: name for i, name in names.items() if columns.drawn[i]}
    if len(names) > _MOST_LABELS:
        raise ValueError(
            f"`labels` would name {len(names):,} samples, but a figure has room for "
            f"{_MOST_LABELS} at most. Give a list of the ids that matter."
        )
    return {i: Mark("sample", name, points[i]) for i, name in names.items()}
