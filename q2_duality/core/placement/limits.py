"""How unlike the reference a table's samples are, and how unlike it they may be."""

import numpy as np

from ..data.table import Table
from ..linalg.csr import row_sums, with_values
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from .records import outlier_limit

# Smaller angles, in degrees, are the rounding of a cosine near 1.
_LEAST_ANGLE = 1e-3
_SHARING_NOTHING = 89.0
# Where the reference samples all share their features, a few stray reads are still no alarm.
_LEAST_UNSEEN, _MOST_UNSEEN = 0.01, 0.95


def fraction_in(table: Table, features: np.ndarray) -> np.ndarray:
    """The fraction of each sample's reads that are in the `features` marked True."""
    sizes = with_values(table.values, np.abs(table.values.data))
    return ratio(sizes @ features.astype(np.float64), row_sums(sizes))


def unseen_limit(table: Table, unseen: np.ndarray) -> float:
    """The largest fraction that a held-out sample has, unless it is far beyond the others'.

    A quantile alone would flag whole hosts, as each carries strains of its own.
    """
    fractions = fraction_in(table, unseen)
    limit = min(fractions.max(), 3 * np.quantile(fractions, 0.95))
    return float(np.clip(limit, _LEAST_UNSEEN, _MOST_UNSEEN))


def angle_limit(held_out: np.ndarray) -> float:
    return max(outlier_limit(held_out, _SHARING_NOTHING), _LEAST_ANGLE)


def angle_to_map(X: SparseLowRank, profile: np.ndarray, coordinates: np.ndarray) -> np.ndarray:
    """Angle between each transformed row and the row expected where it lands, in degrees.

    An angle, because a foreign sample with few features can lie as close to the expected row as
    a native one with many.
    """
    Z = np.column_stack([np.ones(len(coordinates)), coordinates])
    inner = np.einsum("ij,ij->i", X @ profile, Z)
    expected = np.einsum("ij,ij->i", Z @ (profile.T @ profile), Z).clip(min=0)
    cosine = ratio(inner, np.sqrt(expected) * np.sqrt(X.row_squares))
    return np.degrees(np.arccos(cosine.clip(-1, 1)))
