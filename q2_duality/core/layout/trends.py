"""A smooth curve through a group's samples, with a band that allows for their subjects.

The curve is a natural cubic regression spline. Its band is from the delete-one-subject jackknife,
with Student's t on one degree of freedom fewer than the subjects. assets/trends.js does the same
arithmetic for a reader's own choice of columns, with the constants given here.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

# From so many samples, the quantiles that are knots. With fewer, the trend is a straight line.
KNOTS = (
    (100, (0.05, 0.275, 0.5, 0.725, 0.95)),
    (30, (0.05, 0.35, 0.65, 0.95)),
    (10, (0.1, 0.5, 0.9)),
)
FEWEST_FOR_TREND = 3  # samples for a curve, and subjects for its band
TREND_STEPS = 60
# By degrees of freedom from 1. The last serves for any more.
T_95 = stdtrit(np.arange(1, 201), 0.975)
# A subject fixes part of the curve alone if the determinant falls this far without it.
SINGULAR = 1e-9


@dataclass(frozen=True, eq=False)
class Trend:
    """The curve at each of `x`, and the (2, steps) ends of its 95% band if it can have one."""

    x: np.ndarray
    y: np.ndarray
    band: np.ndarray | None


def trend(x: np.ndarray, y: np.ndarray, subjects: np.ndarray | None) -> Trend | None:
    """`subjects` has a code for each sample; one below 0 is a subject of its own. None: no band."""
    if len(x) < FEWEST_FOR_TREND or not (width := np.ptp(x)):
        return None
    along, steps = (x - x.min()) / width, np.linspace(0, 1, TREND_STEPS + 1)
    quantiles = next((each for least, each in KNOTS if len(x) >= least), ())
    # Knots at the samples' own values cannot outnumber those values.
    knots = np.unique(np.sort(along)[np.ceil(np.multiply(quantiles, len(x))).astype(int) - 1])
    X, grid = _basis(along, knots), _basis(steps, knots)
    coefficients = np.linalg.solve(X.T @ X, X.T @ y)
    curve = grid @ coefficients
    shifts = None if subjects is None else _jackknife(X, y - X @ coefficients, subjects)
    # An abundance or a distance is never negative, though a spline through them can be.
    floor, band = 0 if y.min() >= 0 else -np.inf, None
    if shifts is not None:
        count = len(shifts)
        variances = ((grid @ (shifts.T @ shifts)) * grid).sum(axis=1) * (count - 1) / count
        reach = T_95[min(count - 1, len(T_95)) - 1] * np.sqrt(variances.clip(0))
        band = np.maximum([curve - reach, curve + reach], floor)
    return Trend(x.min() + width * steps, np.maximum(curve, floor), band)


def _basis(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """1, x and truncated cubes that are combined so as to be straight beyond the outer knots."""
    cubes = (x[:, None] - knots).clip(0) ** 3
    differences = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1:] - knots[:-1])
    return np.column_stack([np.ones(len(x)), x, differences[:, :-1] - differences[:, -1:]])


def _jackknife(X: np.ndarray, residuals: np.ndarray, subjects: np.ndarray) -> np.ndarray | None:
    """How far the coefficients move without each subject."""
    own = np.where(subjects < 0, -1 - np.arange(len(X)), subjects)
    codes = np.unique(own, return_inverse=True)[1]
    count, size = codes.max() + 1, X.shape[1]
    products, scores = np.zeros((count, size, size)), np.zeros((count, size))
    np.add.at(products, codes, X[:, :, None] * X[:, None, :])
    np.add.at(scores, codes, X * residuals[:, None])
    whole = X.T @ X
    rest = whole - products
    if count < FEWEST_FOR_TREND or np.linalg.det(rest).min() < SINGULAR * np.linalg.det(whole):
        return None
    return np.linalg.solve(rest, scores[:, :, None])[:, :, 0]
