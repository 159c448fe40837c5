"""Guessing what transform suits a matrix or a map of unknown metric. It names no metric.

Held-out R² cannot tell: presence/absence predicts distinct groups whatever the metric. So the given
distances are compared with the table's own, by every metric, on a few samples.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..preparation.transforms import Transform
from .agreement import (
    Misfit,
    agreement,
    axes_misfit,
    contrast_agreement,
    neighbour_misfit,
    principal_axes,
    span_misfit,
)
from .candidates import Candidate, Candidates, suiting_most

_LEAST_SAMPLES = 8
# Correlations with a metric's own distances. One rarefaction of a shallow study leaves about 0.9.
_CLOSE, _SAME = 0.9, 0.995
# The fraction of relative abundance's misfit under which presence/absence wins.
_PRESENCE_MISFIT = 0.7


class Choice(NamedTuple):
    transform: Transform
    reason: str


def transform_for_distances(square: np.ndarray, tried: Candidates) -> Choice:
    """For the distances `square` among the samples of the table, in its order."""
    # A matrix of only a few dimensions, such as an RPCA's, was measured on a map.
    return _guess(tried.among_few(square), tried, "the distances", span_misfit)


def transform_for_map(coordinates: np.ndarray, tried: Candidates, *, orthogonal: bool) -> Choice:
    """For coordinates of the table's samples. Those of t-SNE and UMAP are not `orthogonal`."""
    spreads = coordinates.std(axis=0)
    misfit_of = axes_misfit if orthogonal else neighbour_misfit
    if orthogonal and len(spreads) > 1 and spreads.min() > 0.98 * spreads.max():
        misfit_of = span_misfit
    return _guess(squareform(pdist(coordinates[tried.rows])), tried, "the map", misfit_of)


def _guess(
    given: np.ndarray, tried: Candidates, what: str, map_misfit: Callable[[np.ndarray], Misfit]
) -> Choice:
    varying = [c for c in tried if c.square.max(initial=0) > (0 if c.transform.rule.raw else 1e-12)]
    if len(given) < _LEAST_SAMPLES or not varying or not agreement(given, given):
        transform = varying[0].transform if varying else suiting_most()
        return Choice(transform, "The samples are too few or too alike to tell which suits them.")
    given = given / given.max()
    best = _best(varying, lambda square: 1 - agreement(given, square))
    is_map = principal_axes(given).shape[1] <= len(given) / 4
    if agreement(given, best.square) < (_SAME if is_map else _CLOSE):
        # An RPCA is of log-ratios. In another map they may be standing in for a UniFrac.
        log_ratios = 0.7 if map_misfit is span_misfit else 1.4
        best = _best(varying, map_misfit(given), log_ratios) if is_map else _side(given, varying)
    return Choice(best.transform, f"It is a guess: of the transforms, it best suits {what}.")


def _best(tried: list[Candidate], misfit: Misfit, log_ratios: float = 1.1) -> Candidate:
    """The least misfit, where a near tie goes to the transform that more studies use.

    Each misfit is multiplied by a handicap, which for log-ratios depends on what was given.
    """

    def handicap(candidate: Candidate) -> float:
        rule = candidate.transform.rule
        if rule.raw:
            return 3
        if rule.log_ratio:
            return log_ratios
        return 1 if rule.sums_to_one else 1.1 if candidate.usual else 1.5

    # Rounded, so that a tie goes to the first whatever the order of the features.
    return min(tried, key=lambda c: round(handicap(c) * misfit(c.square / c.square.max()), 9))


def _side(given: np.ndarray, tried: list[Candidate]) -> Candidate:
    """Abundance or presence, for a metric that was not tried, such as a UniFrac without a tree."""

    def misfit(candidate: Candidate) -> float:
        handicap = _PRESENCE_MISFIT if candidate.transform.rule.sums_to_one else 1
        return round(handicap * (1 - contrast_agreement(given, candidate.square)), 9)

    sides = [
        c for c in tried if c.usual and (c.transform.rule.sums_to_one or c.transform.rule.binary)
    ]
    return min(sides, key=misfit, default=tried[0])
