"""A model's maps, and the words that go with any figure of them, on the page or in print."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from ..core.inference.results import VariableTest
from ..core.layout.arrows import axis_roots
from ..core.model.ordination import Ordination
from ..core.model.record import Record
from ..core.summaries.taxa import has_least_squares_arrows
from ..core.support.messages import joined
from .axis_labels import axis_titles, figure_notes, percent
from .trust import doubts

# The braces take the column of subjects.
TREND_WORDS = {
    "line": "Lines: trends",
    "independent": "Trends with 95% bands, for independent samples",
    "allowing": "Trends with 95% bands, allowing for {}",
    "unknown": "Trends have no bands, as the metadata lacks {}",
    "lacking": "A trend that rests on too few has no band",
}
OF_ALL_SAMPLES = "The test is of all the samples together"
_MOST_TERMS_NAMED = 3


@dataclass(frozen=True, eq=False)
class Map:
    """`coordinates` is the model's samples x axes, and `roots` has √λ for each axis.

    `notes` go with any of its axes, and `doubts` with some, by their position.
    """

    name: str
    coordinates: np.ndarray
    titles: list[str]
    roots: np.ndarray
    notes: list[str]
    doubts: dict[int, str]


def maps_of(model: Ordination) -> list[Map]:
    """The model's own map and, if it was tested, the PCoA that no variable has shaped."""
    record = model.record
    own = record.samples.to_numpy(), axis_titles(model), axis_roots(model), figure_notes(model)
    doubted = {k - 1: f"Take care with axis {k}, which {x}" for k, x in doubts(record).items()}
    maps = [Map("Constrained" if record.statistics.tests else "Adjusted", *own, doubted)]
    if plain := record.statistics.pcoa:
        coordinates = np.transpose(plain.coordinates)
        titles = [
            f"PCoA {k} ({percent(proportion)} of the distances)"
            for k, proportion in enumerate(plain.proportions, 1)
        ]
        roots = np.linalg.norm(coordinates, axis=0)
        maps.append(Map("Plain PCoA", coordinates, titles, roots, [], {}))
    return maps


def permanova_note(record: Record, test: VariableTest) -> str:
    """'PERMANOVA of diet, given age: R² = 0.214, p = 0.001'."""
    others = [t.variable for t in record.statistics.tests or () if not {*test.names} <= {*t.names}]
    terms = [*(record.settings.covariates or ()), *others]
    if len(terms) > _MOST_TERMS_NAMED:
        terms = [f"{len(terms)} other terms"]
    given = f", given {joined(terms)}" if terms else ""
    r_squared = f"{test.r_squared:.{3 if test.r_squared >= 0.001 else 5}f}"
    p = np.format_float_positional(test.p_value, 3, fractional=test.p_value > 0.01, trim="-")
    # The numbers stay on one line.
    result = f"R² = {r_squared}, p = {p}".replace(" ", "\u00a0")
    return f"PERMANOVA of {test.variable}{given}: {result}"


def colour_for(test: VariableTest, columns: Container[str]) -> str | None:
    """The column that shows a variable best: its groups, or else its number."""
    names = sorted(test.names, key=lambda name: name in (test.numbers or ()))
    return next((name for name in names if name in columns), None)


def groups_title(record: Record, variable: str) -> str:
    """What to write before a variable's levels: 'ph' for `bins(ph, 5, 7)`."""
    tests = record.statistics.tests or ()
    return next((":".join(test.names) for test in tests if test.variable == variable), variable)


def loadings_note(model: Ordination) -> str:
    """What a figure says when its arrows are the loadings."""
    note = "Arrows are loadings, which can point away from a taxon's abundance"
    return note if has_least_squares_arrows(model) else f"{note}. This earlier model has no others"
