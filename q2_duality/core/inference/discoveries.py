"""Which of many taxa differ: their p-values, with as many draws as each needs, and q-values."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .columns import ColumnTests
from .results import ALPHA

MOST_PERMUTATIONS = 1_000_000
# A taxon in doubt is drawn until one at the threshold would have had this many exceedances: the
# fewer in a study so large that draws are dear, the more where a few entries of draws cost little.
_EXCEEDANCES, _CHEAP_ENTRIES = (2, 100), 4e6
_DOUBT = 0.005


@dataclass(frozen=True, eq=False)
class Discoveries:
    """Each taxon's result, and the most `permutations` that any had."""

    p_values: np.ndarray
    q_values: np.ndarray
    permutations: int


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)[::-1]
    q_values = np.empty(len(order))
    ranks = np.arange(len(order), 0, -1)
    q_values[order] = np.minimum.accumulate(p_values[order] * len(order) / ranks)
    return q_values


def null_weight(p_values: np.ndarray, weights: np.ndarray) -> float:
    """That of the taxa with no effect: twice that above p = 1/2 (Storey et al. 2004)."""
    return min(2 * (weights @ (p_values > 1 / 2) + weights.max(initial=0)), weights.sum())


def weighted_q_values(p_values: np.ndarray, weights: np.ndarray, nulls: float) -> np.ndarray:
    """Genovese, Roeder & Wasserman (2006). No q-value is below its p-value."""
    return benjamini_hochberg(p_values / weights * nulls / max(len(weights), 1)).clip(p_values, 1)


def discoveries(
    tests: ColumnTests, weights: np.ndarray, permutations: int, random_seed: int
) -> Discoveries:
    """Every taxon gets `permutations`. Those whose verdict at q = 0.05 could still change with the
    seed get twice as many, and so on (Gandy & Hahn 2014)."""
    exchange, tested = tests.exchange, np.flatnonzero(tests.varies)
    p_values, q_values, weights = np.ones(len(weights)), np.ones(len(weights)), weights[tested]
    extreme, draws = np.zeros(len(tested)), np.zeros(len(tested))
    doubtful, numbers = np.arange(len(tested)), range(exchange.permutations(permutations))
    while len(doubtful) and len(numbers):
        extreme[doubtful] += tests.exceedances(tested[doubtful], numbers, random_seed)
        draws[doubtful] += len(numbers)
        if exchange.arrangements.enumerated:
            break
        # The limits of a Poisson count.
        low = special.gammaincinv(extreme.clip(min=1e-9), _DOUBT)
        high = special.gammaincinv(extreme + 1, 1 - _DOUBT)
        nulls = null_weight(exchange.p_values(extreme, draws), weights)
        possible, sure = (
            weighted_q_values((end / draws).clip(exchange.least_p, 1), weights, nulls) <= ALPHA
            for end in (low, high)
        )
        threshold = ALPHA * max(possible.sum(), 1) * weights / nulls
        affordable = _CHEAP_ENTRIES / exchange.arrangements.means.size
        enough = np.clip(affordable, *(count / threshold for count in _EXCEEDANCES))
        doubtful = np.flatnonzero(possible & ~sure & (draws < enough))
        numbers = range(numbers.stop, min(2 * numbers.stop, MOST_PERMUTATIONS))
    p_values[tested] = exchange.p_values(extreme, draws)
    nulls = null_weight(p_values[tested], weights)
    q_values[tested] = weighted_q_values(p_values[tested], weights, nulls)
    return Discoveries(p_values, q_values, int(draws.max(initial=0)))
