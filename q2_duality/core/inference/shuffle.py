"""Many shuffles at once, in the layout that the tests multiply. It loads numba."""

import numpy as np

from ..support.compiled import compiled


@compiled
def shuffle_rows(sources: np.ndarray, rows: np.ndarray, uniform: np.ndarray) -> None:
    """Fisher-Yates, among those `rows` of each column, from a `uniform` number for each entry."""
    for last in range(len(rows) - 1, 0, -1):
        row = rows[last]
        for draw in range(sources.shape[1]):
            other = rows[int(uniform[last, draw] * (last + 1))]
            sources[row, draw], sources[other, draw] = sources[other, draw], sources[row, draw]
