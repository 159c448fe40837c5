"""The axes of distance-based redundancy analysis."""

from dataclasses import dataclass

import numpy as np

from ..linalg.bases import without
from ..linalg.eigen import axis_signs, leading_eigenpairs, non_null
from .axes import Axes
from .gower import Gower


@dataclass(frozen=True, eq=False)
class Redundancy:
    """`axes` has the `constrained` real axes first, and residual ones after them."""

    axes: Axes
    constrained: int


def redundancy_axes(
    gower: Gower, *, covariates: np.ndarray, variables: np.ndarray, count: int
) -> Redundancy:
    """Up to `count` axes. B holds the fitted (LC) axes; samples are drawn at G B / √Λ.

    On constrained axes these are the weighted-average (WA) scores. Residual axes are drawn the
    same way, because then a sample's place does not depend on its own metadata. `covariates` and
    `variables` are orthonormal bases, the second of what the variables add.
    """
    fitted_values, fitted = constrained_axes(gower, variables)
    residual_values, residual = _residual_axes(gower, np.hstack([covariates, variables]), count)
    values, B = np.append(fitted_values, residual_values), np.hstack([fitted, residual])
    constrained = int((fitted_values > 0).sum())
    later = constrained + np.argsort(-values[constrained:], kind="stable")
    order = np.append(np.arange(constrained), later)[:count]
    values, B = values[order], B[:, order]

    real = values > 0
    scores = without(covariates, gower.times(B[:, real])) / np.sqrt(values[real])
    signs = axis_signs(np.hstack([scores, B[:, ~real]]), gower.ids)
    axes = Axes(B * signs, values, values / gower.trace, scores * signs[real])
    return Redundancy(axes, min(constrained, count))


def constrained_axes(gower: Gower, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenpairs of H G H, where H projects on `basis`."""
    values, rotation = np.linalg.eigh(basis.T @ gower.times(basis))
    kept = np.flatnonzero(non_null(values, gower.trace, gower.epsilon))[::-1]
    return values[kept], basis @ rotation[:, kept]


def _residual_axes(gower: Gower, basis: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenpairs of (I - H) G (I - H)."""
    n, removed = basis.shape
    values, B = leading_eigenpairs(
        lambda V: without(basis, gower.times(without(basis, V))),
        lambda: without(basis, without(basis, gower.dense()).T),
        n,
        # In a small study the null axes that H leaves come before the negative ones.
        n if n <= 2 * count + removed else count,
        block=gower.squares.best_block(count),
        epsilon=gower.epsilon,
    )
    kept = non_null(values, gower.trace, gower.epsilon)
    return values[kept], B[:, kept]
