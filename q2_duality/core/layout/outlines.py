"""What is drawn around and between samples: ellipses, hulls, centroids and paths."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from .levels import Entry, Key

ELLIPSES = {
    "spread": "95% ellipses of the samples",
    "confidence": "95% confidence ellipses of the centroids",
    "sd": "Ellipses of one standard deviation",
}
FEWEST_FOR_ELLIPSE = 3
ELLIPSE_CORNERS = 120
# The root of the 95th percentile of χ² with two degrees of freedom.
_RADIUS_95 = float(np.sqrt(-2 * np.log(0.05)))
# In standard deviations: a constant, and the power of the group's size that multiplies it.
RADII = {"spread": (_RADIUS_95, 0.0), "confidence": (_RADIUS_95, -0.5), "sd": (1.0, 0.0)}
# Paths are split by colour if that takes ties from more than this fraction of their samples.
SPLIT_ABOVE = 0.25


def groups_of(key: Key, rows: np.ndarray) -> list[tuple[Entry, np.ndarray]]:
    """Each level that has samples among `rows`, with those samples."""
    each = [(entry, rows[key.codes[rows] == i]) for i, entry in enumerate(key.entries)]
    return [(entry, members) for entry, members in each if entry.kind == "level" and len(members)]


def ellipse(points: np.ndarray, kind: str) -> np.ndarray:
    """The corners of the ellipse that `vegan::ordiellipse` draws with equal weights."""
    # Not Cholesky's root, which fails for a group that lies on a line.
    variances, directions = np.linalg.eigh(np.cov(points.T))
    angles, (radius, power) = np.linspace(0, 2 * np.pi, ELLIPSE_CORNERS, False), RADII[kind]
    circle = radius * len(points) ** power * np.column_stack([np.cos(angles), np.sin(angles)])
    return points.mean(axis=0) + circle * np.sqrt(variances.clip(0)) @ directions.T


def hull(points: np.ndarray) -> np.ndarray:
    """Positions of the corners of the convex hull of (n, 2) `points`, in order around it."""
    _, sizes, directions = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    if len(points) > 2 and sizes[1] > 1e-9 * sizes[0]:
        return ConvexHull(points).vertices
    along = points @ directions[0]
    return np.unique([along.argmin(), along.argmax()])


@dataclass(frozen=True, eq=False)
class Paths:
    """Each path's samples in order, whether they are split by colour, and the steps that tie."""

    each: list[np.ndarray]
    split: bool
    ties: int


def paths(series: np.ndarray, steps: np.ndarray, colours: np.ndarray | None = None) -> Paths:
    """Join the samples that agree in every row of `series`, in the order of `steps`.

    All are codes, which are below 0 for a blank. A subject with several body sites on each day
    needs a path for each site, or it would zigzag; the `colours` tell the sites apart.
    """
    known = np.flatnonzero((series >= 0).all(axis=0) & (steps >= 0))

    def joined(keys: np.ndarray, split: bool) -> Paths:
        order = known[np.lexsort((steps[known], *keys[::-1, known]))]
        each = np.split(order, np.flatnonzero(np.diff(keys[:, order]).any(axis=0)) + 1)
        ties = sum(int((np.diff(steps[path]) == 0).sum()) for path in each)
        return Paths([path for path in each if len(path) > 1], split, ties)

    whole = joined(series, False)
    parted = whole if colours is None else joined(np.vstack([series, colours]), True)
    return parted if whole.ties - parted.ties > SPLIT_ABOVE * len(known) else whole
