"""Each sample's true distance to its group's centre, the reference group's, and its first."""

import numpy as np

from ...axes.gower import Gower
from ...data.ids import id_order
from ...inference.design import Design
from ...inference.factors import Factor
from ...inference.subjects import Subjects
from ...inference.terms import Term

_MOST_GROUPS = 100


def sample_distances(
    gower: Gower, design: Design, subjects: Subjects
) -> dict[str, tuple[float | None, ...]]:
    """By a title that ends in the column's name."""
    found = {}
    tested = {f.written.column: f for term in design.variables for f in term.factors}
    for name, factor in tested.items():
        if 0 < len(factor.levels) <= _MOST_GROUPS:
            to_centres = _to_centres(gower, factor)
            own = to_centres[np.arange(len(to_centres)), factor.values]
            found[f"Distance to its group's centre ({name})"] = own
            title = f"Distance to the centre of {factor.levels[factor.reference]} ({name})"
            found[title] = to_centres[:, factor.reference]
    for factor in design.factors.values():
        if not factor.levels and subjects.changing(Term((factor,)).columns).any():
            title = f"Distance to its subject's first sample ({factor.written.column})"
            found[title] = _to_first(gower, factor.values, subjects.codes)
    return {
        title: tuple(None if np.isnan(x) else x for x in values.tolist())
        for title, values in found.items()
    }


def _to_centres(gower: Gower, factor: Factor) -> np.ndarray:
    """(samples, levels). A square that negative eigenvalues take below zero counts as zero."""
    members = factor.values[:, None] == np.arange(len(factor.levels))
    means = members / members.sum(axis=0)
    products = gower.times(means)
    squares = gower.diagonal[:, None] - 2 * products + np.sum(means * products, axis=0)
    return np.sqrt(squares.clip(min=0))


def _to_first(gower: Gower, times: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """The first sample itself is blank: its zero would bend a trend."""
    order = np.lexsort([np.argsort(id_order(gower.ids)), times, subjects])
    first = order[np.unique(subjects[order], return_index=True)[1]][subjects]
    own = np.arange(len(subjects))
    return np.where(first == own, np.nan, gower.given(own, first))
