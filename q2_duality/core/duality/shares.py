"""Each feature's share of an axis, or of a variable's sum of squares.

For an orthonormal, centred basis Q, tr(Q'GQ) = -Σ (QQ')ᵢⱼ Δᵢⱼ² over the pairs i < j. Each feature
gets the fraction of Δᵢⱼ² that it has of the pair's distance.
For an axis, that sum is its eigenvalue.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from ..axes.gower import Correction, Gower
from ..data.ids import seeded_order
from ..data.table import Table
from ..distances.measure import Measure
from ..linalg.elementwise import ratio
from ..linalg.triangle import Triangle
from ..support.resources import progress

if TYPE_CHECKING:  # it loads numba
    from ..distances.pair_sums import PairSums

MOST_EXACT = 6000
# Beyond that, as many samples are drawn in separate subsets, whose spread measures the error.
_SUBSETS = 4
# The noise of one rarefaction is part of the variation among samples, so with this many it adds
# at most about a tenth to the variance that a share has from the choice of samples.
FEWEST_DRAWS = 10
# More are used while they are cheap: rarefactions times the square of the samples.
_CHEAP = 100 * 500**2
# Rarefactions are summed in this many groups, whose spread measures the error.
_GROUPS = 5
# Samples closer than this fraction of the largest distance differ only by rounding.
_IDENTICAL = {8: 1e-9, 4: 1e-6}


@dataclass(frozen=True, eq=False)
class Shares:
    """(p, bases) `values` whose columns sum to 1.

    If they are estimates, from some of the samples or of the rarefactions, `error` is the largest
    standard error among them.
    """

    values: np.ndarray
    error: float | None = None


def distance_shares(
    measure: Measure, table: Table, bases: Sequence[np.ndarray], gower: Gower, *, measured: bool
) -> Shares:
    """The features' shares of tr(Q'GQ), for each (n, df) basis Q over the samples of `table`.

    `gower` has the distances of those samples, or of landmarks among them. If they were given
    and not `measured` here, they are split in the fractions that `measure` finds.
    """
    n, correction = len(table.samples), gower.correction
    measure = measure.needed_for(table)
    plain = measured and correction.name == "none"
    if plain and measure.iterations == 1:
        X = measure.geometry.points(next(measure.tables(table, [0])))
        if X is not None:  # G = XX', so no pair need be visited
            parts = [(X.transposed_times(Q) ** 2).sum(axis=1) for Q in bases]
            return Shares(_fractions(np.transpose(parts)))
    landmarks = len(gower.ids) < n
    fewer = replace(measure, iterations=min(measure.iterations, max(FEWEST_DRAWS, _CHEAP // n**2)))
    if n > (MOST_EXACT // _SUBSETS if landmarks else MOST_EXACT):
        chosen = seeded_order(table.samples, measure.random_seed)[:MOST_EXACT]
        subsets = np.array_split(chosen, _SUBSETS)
        groups = [reduce(add, _among(rows, fewer, table, bases, correction)) for rows in subsets]
        return _estimated(groups, measure, bases)
    if landmarks:
        draws = _among(np.arange(n), fewer, table, bases, correction)
    else:
        distances = None if plain else fewer.within(table, measure.precision(table))
        draws = _by_draw(fewer, table, bases, gower.squares, distances)
    if fewer.iterations == measure.iterations:
        return Shares(_fractions(reduce(add, draws).of_features(measure.geometry, bases)))
    sizes = map(len, np.array_split(range(fewer.iterations), _GROUPS))
    return _estimated([reduce(add, islice(draws, size)) for size in sizes], measure, bases)


def _estimated(groups: list["PairSums"], measure: Measure, bases: Sequence[np.ndarray]) -> Shares:
    """The shares from independent `groups`, with the jackknife's standard error."""

    def shares(some: list["PairSums"]) -> np.ndarray:
        return _fractions(reduce(add, some).of_features(measure.geometry, bases))

    without_one = [shares(groups[:k] + groups[k + 1 :]) for k in range(len(groups))]
    error = np.std(without_one, axis=0).max() * np.sqrt(len(groups) - 1)
    return Shares(shares(groups), float(error))


def _among(
    rows: np.ndarray,
    measure: Measure,
    table: Table,
    bases: Sequence[np.ndarray],
    correction: Correction,
) -> Iterator["PairSums"]:
    subset = table.take(rows)
    distances = measure.within(subset)
    squares = Triangle(len(rows), correction.squares(distances.values))
    centred = [Q[rows] - Q[rows].mean(axis=0) for Q in bases]
    return _by_draw(measure, subset, centred, squares, distances)


def _by_draw(
    measure: Measure,
    table: Table,
    bases: Sequence[np.ndarray],
    squares: Triangle,
    distances: Triangle | None,
) -> Iterator["PairSums"]:
    """Without `distances`, they are the roots of the `squares`."""
    from ..distances.pair_sums import PairSums

    if distances is not None:
        least = _IDENTICAL[distances.values.itemsize] * distances.values.max()

    def weights(run: slice) -> np.ndarray:
        if distances is None:
            return -np.sqrt(squares.above(run))
        own = distances.above(run)
        return -ratio(squares.above(run), own * (own > least))

    rounds = range(measure.iterations)
    tables = measure.tables(table, progress(rounds, "Splitting the axes") if rounds[1:] else rounds)
    return (PairSums.of(measure.geometry, drawn, weights, bases) for drawn in tables)


def _fractions(parts: np.ndarray) -> np.ndarray:
    return ratio(parts, parts.sum(axis=0))
