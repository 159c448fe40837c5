"""The smaller questions within a term: pairs of groups, and each level against the reference."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from .design import Design
from .factors import Factor
from .results import MOST_LEVELS, Contrast
from .subjects import Subjects
from .terms import Term

# Where along a number its interactions and its curve are described.
_LOW_MIDDLE_HIGH = (0.1, 0.5, 0.9)


@dataclass(frozen=True, eq=False)
class Comparison:
    """A contrast as two settings of the factors, by name, and the samples that have each.

    `rows` has the positions of both. If they can test it by themselves, `design` is theirs.
    """

    contrast: Contrast
    settings: tuple[dict[str, float], dict[str, float]]
    members: tuple[np.ndarray, np.ndarray]
    rows: np.ndarray
    design: Design | None


def pairs_of(design: Design) -> Iterator[tuple[tuple[str, str], str | None, np.ndarray, Design]]:
    """(levels, within, rows, their design) for one column's groups, or `a`'s in each of `b`'s."""
    (term,) = design.variables
    first, *others = term.factors
    if len(others) > 1 or not all(len(f.levels) > 0 for f in term.factors):
        return
    if len(term.occupied if others else first.levels) > MOST_LEVELS * len(term.factors):
        return
    for within, _, chosen in _settings(others, len(design.samples)):
        for one, other in combinations(range(len(first.levels)), 2):
            if (chosen & (first.values == one)).any() and (chosen & (first.values == other)).any():
                rows = np.flatnonzero(chosen & np.isin(first.values, [one, other]))
                own = design.testing(Term((first,))).take(rows)
                yield (first.levels[one], first.levels[other]), within, rows, own


def comparisons_of(design: Design, subjects: Subjects) -> list[Comparison]:
    """For an interaction, those of the column that changes, at each value of the others."""
    (term,) = design.variables
    if len(term.occupied) > MOST_LEVELS * len(term.factors) or not term.complete:
        return []

    def changes(factor: Factor) -> tuple[bool, bool, bool]:
        within = subjects.between(Term((factor,)).columns) < 1 / 2
        return within, not factor.is_curve, not factor.levels

    inner = max(reversed(term.factors), key=changes)
    outer = [factor for factor in term.factors if factor is not inner]
    comparisons = []
    for within, fixed, chosen in _settings(outer, len(design.samples)):
        for level, reference, (start, end), sides in _steps(inner):
            contrast = Contrast(
                variable=term.name,
                factor=inner.written.column,
                level=level,
                reference=reference,
                within=within,
                numeric=not inner.levels,
            )
            ends = chosen & sides[0], chosen & sides[1]
            rows, own = np.flatnonzero(ends[0] | ends[1]), None
            if not (ends[0].any() and ends[1].any()):
                continue
            if len(rows) < len(chosen) and all(f.levels for f in outer) and not inner.is_curve:
                own = design.testing(Term((inner,))).take(rows)
            settings = fixed | {inner.name: start}, fixed | {inner.name: end}
            comparisons.append(Comparison(contrast, settings, ends, rows, own))
    return comparisons


def _settings(factors: list[Factor], n: int) -> Iterator[tuple[str | None, dict, np.ndarray]]:
    """Each combination of the factors' values: in words, by name, and the samples that have it."""

    def values(factor: Factor) -> list[tuple[str, float]]:
        if factor.levels:
            return [(level, place) for place, level in enumerate(factor.levels)]
        places = np.unique(np.quantile(factor.values, _LOW_MIDDLE_HIGH, method="nearest"))
        return [(f"{factor.written.column} {factor.as_given(x):.10g}", x) for x in places]

    for setting in product(*map(values, factors)):
        chosen = np.ones(n, dtype=bool)
        for factor, (_, value) in zip(factors, setting):
            chosen &= factor.values == value if factor.levels else True
        words = ", ".join(words for words, _ in setting) or None
        yield words, {f.name: value for f, (_, value) in zip(factors, setting)}, chosen


def _steps(factor: Factor) -> Iterator[tuple[str, str | None, tuple[float, float], tuple]]:
    """(level, reference, the values from and to, the samples that stand for each)."""
    values = factor.values
    if names := factor.levels:
        for end in (place for place in range(len(names)) if place != factor.reference):
            ends = factor.reference, end
            yield names[end], names[ends[0]], ends, (values == ends[0], values == end)
    elif factor.is_curve:
        places = np.unique(np.quantile(values, _LOW_MIDDLE_HIGH, method="nearest"))
        nearest = np.abs(values[:, None] - places).argmin(axis=1)
        for k, end in enumerate(places[1:], 1):
            level, reference = (f"{factor.as_given(x):.10g}" for x in (end, places[0]))
            yield level, reference, (places[0], end), (nearest == 0, nearest == k)
    else:
        step = max(10 ** np.round(np.log10(values.std())), _whole_step(values))
        level = f"+{step:g}"
        if factor.written.function == "log":
            shifted = f" of {factor.name[4:-1]}" if factor.written.numbers else ""
            level, step = f"doubling{shifted}", 1
        upper = values > min(np.median(values), np.unique(values)[-2])
        yield level, None, (values.min(), values.min() + step), (~upper, upper)


def _whole_step(values: np.ndarray) -> int:
    """A count, or a column of 0 and 1, has no step below 1."""
    return int(not (values % 1).any())
