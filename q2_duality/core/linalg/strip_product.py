"""A symmetric matrix times a register's width of vectors. It loads numba.

BLAS would copy each strip twice before it multiplied, which takes most of its time.
"""

import numpy as np

from ..support.compiled import compiled
from ..support.lanes import ROWS_AT_ONCE, multiply_both_ways
from ..support.resources import parallel_map

# Columns that are summed by themselves, as long sums lose digits in single precision.
_RUN = 512


def product(dealt: list[list[tuple[int, np.ndarray]]], V: np.ndarray) -> np.ndarray:
    """`Triangle.times`, from the strips of each thread."""
    padded = np.zeros((len(V) + ROWS_AT_ONCE, V.shape[1]), V.dtype)
    padded[: len(V)] = V

    def multiply(strips: list[tuple[int, np.ndarray]]) -> np.ndarray:
        total, nothing = np.zeros_like(padded), np.zeros_like(padded[:ROWS_AT_ONCE])
        for start, strip in strips:
            _add_strip(strip, start, padded, nothing, total)
        return total

    return np.sum(parallel_map(multiply, dealt), axis=0, dtype=np.float64)[: len(V)]


@compiled
def _add_strip(
    strip: np.ndarray, start: int, V: np.ndarray, nothing: np.ndarray, total: np.ndarray
) -> None:
    for first in range(0, len(strip), ROWS_AT_ONCE):
        own, across = V[start + first :], total[start + first :]
        for left in range(0, start, _RUN):
            run = V[left : min(left + _RUN, start)]
            multiply_both_ways(strip, run, total[left:], own, across, first, left)
        # The block on the diagonal is stored in full, so it counts one way only.
        run = V[start : strip.shape[1]]
        multiply_both_ways(strip, run, total[start:], nothing, across, first, start)
