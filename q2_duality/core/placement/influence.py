"""Regressions on which no subject has more than a known influence, so that noise can hide it.

A subject's influence is the change in the coefficients when its samples are left out. With H the
hat matrix and A the matrix that turns targets into coefficients, it is `A[s]' r`, where
`r = (I - H[s, s])⁻¹ e[s]` are the subject's residuals from the fit without it.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy import sparse

from ..linalg.elementwise import ratio

Fit = TypeVar("Fit")
_REWEIGHTINGS = 3


class Regression:
    """Ridge regression with an intercept, in which each subject's rows have one weight."""

    def __init__(self, inputs: np.ndarray, subjects: np.ndarray, weights: np.ndarray) -> None:
        self.subjects, self.weights = subjects, weights[subjects] / weights[subjects].sum()
        self.mean = self.weights @ inputs
        X = inputs - self.mean
        rooted = X * np.sqrt(self.weights)[:, None]
        variances, V = np.linalg.eigh(rooted.T @ rooted)
        varies = variances > 1e-12 * variances[-1]
        self.variances, self.V = variances[varies], V[:, varies]
        self.scores = X @ self.V

    def solver(self, penalty: float) -> np.ndarray:
        """A, for the coefficients in the orthonormal basis V."""
        return self.scores * self.weights[:, None] / (self.variances + penalty)

    def left_out_residuals(self, Y: np.ndarray, penalty: float) -> np.ndarray:
        """Each row of Y, less its prediction by the fit without that row's subject."""
        root = np.column_stack([self.scores / np.sqrt(self.variances + penalty), np.ones(len(Y))])
        weighted = root * self.weights[:, None]
        residuals = Y - root @ (weighted.T @ Y)
        order = np.argsort(self.subjects, kind="stable")
        sizes = np.bincount(self.subjects)[self.subjects[order]]
        for size in np.unique(sizes):
            rows = order[sizes == size].reshape(-1, size)
            hats = root[rows] @ weighted[rows].transpose(0, 2, 1)
            # The margin is for an input that one subject has alone, and that has no fit without it.
            residuals[rows] = np.linalg.solve((1 + 1e-9) * np.eye(size) - hats, residuals[rows])
        return residuals


def influences(wide: np.ndarray, narrow: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """(subjects, c): the length of the sum of each subject's rows of `wide * narrow[:, j]`."""
    rows = np.arange(len(wide))
    sums = (sparse.csr_matrix((column, (subjects, rows))) @ wide for column in narrow.T)
    return np.column_stack([np.linalg.norm(each, axis=1) for each in sums])


def bounded(
    fit: Callable[[np.ndarray], tuple[Fit, np.ndarray]], subjects: int
) -> tuple[Fit, np.ndarray]:
    """Weight down the subjects whose influence is above the median, as Huber's estimator does.

    `fit` takes the subjects' weights, and gives a result with their (subjects, c) `influences` on
    its c vectors. Returns the last result, and a unit for each vector in which no subject's
    influence on all of them together is longer than 1.
    """
    weights = np.ones(subjects)
    for _ in range(_REWEIGHTINGS + 1):
        result, lengths = fit(weights)
        units = lengths.mean(axis=0)
        joint = np.linalg.norm(ratio(lengths, units), axis=1)
        weights = np.minimum(1, weights * (np.median(joint) + 1e-9) / (joint + 1e-9))
    return result, units * joint.max()
