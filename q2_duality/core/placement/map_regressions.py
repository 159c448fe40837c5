"""The two regressions of a shared map, and the noise that hides any one subject in them.

That of the axes on the table places samples, and that of the table on the axes gives the arrows.
Every number of each gets noise as large as the most that one subject moves all of them together.
That is the Gaussian mechanism with μ = 1 (Dong, Roth & Su 2022), but for the study's own subjects
in place of any possible one.
"""

from typing import NamedTuple

import numpy as np

from ..linalg.elementwise import ratio
from .influence import Regression, bounded, influences

LEAST_R_SQUARED = 0.5
# Multiples of a sample's mean sum of squares.
_PENALTIES = 3.0 ** np.arange(4, -6, -1)


class Ridge(NamedTuple):
    """See `MapBasis`."""

    coefficients: np.ndarray
    mean_input: np.ndarray
    centre: np.ndarray
    noise: np.ndarray
    errors: np.ndarray


def ridge_with_noise(inputs: np.ndarray, Y: np.ndarray, subjects: np.ndarray) -> Ridge:
    """Of as many of the axes Y as stay useful, each with the penalty that suits its noise."""
    count, spread = subjects.max() + 1, inputs.var(axis=0).sum()

    def squared_errors(misses: np.ndarray, noise: np.ndarray) -> np.ndarray:
        of_centre = Y.var(axis=0) / count  # its noise is its standard error
        return misses + spread * noise**2 + of_centre[: noise.shape[-1]]

    penalties, misses, usual = spread * _PENALTIES / len(Y), [], []
    plain = Regression(inputs, subjects, np.ones(count))
    for penalty in penalties:
        residuals = plain.left_out_residuals(Y, penalty)
        misses.append((residuals**2).mean(axis=0))
        usual.append(influences(plain.solver(penalty), residuals, subjects).mean(axis=0))
    # The axes divide one allowance of influence, so each that is kept adds noise to the others.
    for k in range(Y.shape[1], 0, -1):
        off_map, pull = _pull_on_axes(inputs, Y[:, :k])
        on_axes = influences(off_map, pull, subjects).mean(axis=0)
        noises = np.hypot(np.array(usual)[:, :k], on_axes) * np.sqrt(k)
        expected = squared_errors(np.array(misses)[:, :k], noises)
        if _useful(expected.min(axis=0), Y) == k:
            break

    def fit(weights: np.ndarray) -> tuple[tuple[Regression, np.ndarray, np.ndarray], np.ndarray]:
        regression, parts = Regression(inputs, subjects, weights), []
        allowed, turned = pull * weights[subjects, None], off_map @ regression.V
        for axis, penalty in enumerate(penalties[expected.argmin(axis=0)]):
            A, y = regression.solver(penalty), Y[:, [axis]]
            # The axes are not fitted with the weights, so the pull beyond those is taken off.
            excess = turned.T @ (pull - allowed)[:, [axis]]
            own = regression.left_out_residuals(y, penalty)
            lengths = influences(
                np.vstack([A, turned]), np.vstack([own, allowed[:, [axis]]]), np.tile(subjects, 2)
            )
            missed = np.mean(own**2 + (regression.scores @ excess) ** 2, axis=0)
            parts.append((regression.V @ (A.T @ y - excess), missed, lengths))
        C, misses, lengths = map(np.hstack, zip(*parts))
        return (regression, C, misses), lengths

    (regression, C, missed), noise = bounded(fit, count)
    k = _useful(errors := squared_errors(missed, noise), Y)
    centre = regression.weights @ Y[:, :k]
    return Ridge(C[:, :k], regression.mean, centre, noise[:k], np.sqrt(errors[:k]))


def _pull_on_axes(inputs: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sample also turns the axes towards itself, however well the regression fits them.

    To first order, as in a PCA, it adds `off_map[i] * pull[i, j]` to the coefficients of axis j.
    """
    X, Y = inputs - inputs.mean(axis=0), Y - Y.mean(axis=0)
    slopes = (solver := np.linalg.pinv(Y)) @ X
    return X - Y @ slopes, ratio(solver.T, (slopes**2).sum(axis=1))


def _useful(squared_errors: np.ndarray, Y: np.ndarray) -> int:
    """How many of the leading axes are placed well enough. Two are kept, for `share` to judge."""
    good = squared_errors <= (1 - LEAST_R_SQUARED) * Y[:, : len(squared_errors)].var(axis=0)
    return max(int(np.cumprod(good).sum()), min(len(good), 2))


def profile_with_noise(
    X: np.ndarray, Y: np.ndarray, subjects: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's value at the origin and its slope along each axis, and the noise for those."""
    spread = Y.std(axis=0)

    def fit(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        regression = Regression(Y / spread, subjects, weights)
        slopes = regression.solver(0) @ regression.V.T
        A = np.column_stack([regression.weights - slopes @ regression.mean, slopes / spread])
        return X.T @ A, influences(regression.left_out_residuals(X, 0), A, subjects)

    return bounded(fit, subjects.max() + 1)
