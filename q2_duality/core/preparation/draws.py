"""Compiled draws without replacement.

They use only integer mixing and correctly rounded arithmetic, so a seed gives the same counts
on every machine and with every version of numpy and numba.
"""

import math

import numpy as np

from ..support.compiled import compiled

# The hat of the ratio-of-uniforms method for hypergeometric draws (Stadlober 1990).
_HAT_SLOPE = 2 * math.sqrt(2 / math.e)
_HAT_OFFSET = 3 - 2 * math.sqrt(3 / math.e)
# Up to this many reads, deciding each one in turn is quicker.
_FEW_READS = 16
_STEP = np.uint64(0x9E3779B97F4A7C15)


@compiled
def _mix(bits: np.uint64) -> np.uint64:
    """SplitMix64's output function: successive counters give independent-looking bits."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def _uniform(counter: np.uint64) -> float:
    """A number strictly between 0 and 1."""
    return (np.int64(_mix(counter) >> np.uint64(12)) + 0.5) * 2.0**-52


@compiled
def _overlap(a: float, b: float, total: float, counter: np.uint64) -> float:
    """How many of `total` reads fall in both of two random sets, of sizes a <= b <= total / 2."""
    if a <= _FEW_READS:
        left = b
        for read in range(int(a)):
            counter += _STEP
            left -= _uniform(counter) * (total - read) < left
        return b - left

    mean, rest = a * b / total, total - a - b
    variance = mean * (total - a) / total * (total - b) / (total - 1)
    width = _HAT_SLOPE * math.sqrt(variance + 0.5) + _HAT_OFFSET
    mode = np.floor((a + 1) * (b + 1) / (total + 2))
    while True:
        u, v = _uniform(counter + _STEP), _uniform(counter + _STEP + _STEP)
        counter += _STEP + _STEP
        drawn = np.floor(mean + 0.5 + width * (v - 0.5) / u)
        if drawn < 0 or drawn > a:
            continue
        # P(drawn) / P(mode), step by step: log-factorials of large counts would cancel.
        ratio, x = 1.0, mode
        while x < drawn and ratio >= u * u:
            ratio *= (a - x) * (b - x) / ((x + 1) * (rest + x + 1))
            x += 1
        while x > drawn and ratio >= u * u:
            ratio *= x * (rest + x) / ((a - x + 1) * (b - x + 1))
            x -= 1
        if ratio >= u * u:
            return drawn


@compiled
def rarefy(
    indptr: np.ndarray,
    order: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    keys: np.ndarray,
    iteration: int,
    depth: float,
    drawn: np.ndarray,
) -> None:
    """Fill `drawn` with `depth` reads of each row of `counts`, visiting entries in `order`.

    Each feature's count is hypergeometric, given what the features before it have taken.
    """
    for row in range(len(keys)):
        stream = _mix(keys[row] + np.uint64(iteration) * _STEP)
        total, wanted = totals[row], depth
        for position in range(indptr[row], indptr[row + 1]):
            entry = order[position]
            count = counts[entry]
            stream += _STEP
            # Draw for the smaller side of each split, then reflect.
            a = count if 2 * count <= total else total - count
            b = wanted if 2 * wanted <= total else total - wanted
            taken = _overlap(a if a < b else b, b if a < b else a, total, _mix(stream))
            if a != count:
                taken = b - taken
            if b != wanted:
                taken = count - taken
            drawn[entry] = taken
            total -= count
            wanted -= taken
