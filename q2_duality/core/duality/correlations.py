"""How closely each feature follows each axis."""

import numpy as np

from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank


def correlations(X: SparseLowRank, coordinates: np.ndarray) -> np.ndarray:
    """Features x axes, for a centred table X. A constant feature gets 0."""
    Y = coordinates - coordinates.mean(axis=0)
    lengths = np.outer(np.sqrt(X.column_squares), np.linalg.norm(Y, axis=0))
    return ratio(X.transposed_times(Y), lengths).clip(-1, 1)
