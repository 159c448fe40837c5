"""Ratios of mean abundances, given the covariates, with intervals that respect the subjects.

The logarithm of a taxon's mean is fitted by Poisson pseudo-likelihood, which needs no pseudocount
and assumes no distribution. With no covariates, the ratio is that of the two groups' means.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse, special

from ..linalg.bases import ALIASED
from ..linalg.elementwise import ratio
from ..support.resources import parallel_map
from .design import Design
from .subjects import Subjects

Setting = Mapping[str, float]

_ENTRIES_AT_ONCE, _MOST_STEPS = 2**21, 60


def log_fold_changes(
    values: sparse.csr_matrix,
    design: Design,
    subjects: Subjects,
    changes: Sequence[tuple[Setting, Setting]],
) -> tuple[np.ndarray, np.ndarray]:
    """(taxa, changes) natural logarithms, and half the width of each one's 95% interval.

    Both are NaN where the ratio is undefined, as for a taxon that one side lacks.
    """
    Q, C = _contrasts(design, changes)
    estimable, C = ~np.isnan(C).any(axis=0), np.nan_to_num(C)
    free, df = _small_sample_factors(Q, C, subjects)
    distinct, rows = np.unique(Q.round(12), axis=0, return_inverse=True)
    alike, columns = Subjects(rows.ravel()), values.tocsc()

    def some(start: int) -> np.ndarray:
        Y = columns[:, start : start + width].toarray()
        Y /= Y.mean(axis=0)
        beta, information = _fit(alike.averaging @ Y, distinct, alike.sizes)
        fitted = np.exp(distinct @ beta)[alike.codes]
        solved = np.linalg.solve(information, np.broadcast_to(C, (len(information), *C.shape)))
        margins = [
            _margin((distinct @ each.T)[alike.codes], Y - fitted, fitted, subjects, own, most)
            for each, own, most in zip(solved.transpose(2, 0, 1), free.T, df)
        ]
        defined = estimable & (df > 1 / 2) & (np.sum(solved * C, axis=1) * len(Y) < 1 / ALIASED)
        return np.where(defined, [beta.T @ C, np.transpose(margins)], np.nan)

    width = max(_ENTRIES_AT_ONCE // max(distinct.size, 4 * len(Q)), 1)
    estimates, margins = zip(*parallel_map(some, range(0, values.shape[1], width)))
    return np.vstack(estimates), np.vstack(margins)


def _contrasts(
    design: Design, changes: Sequence[tuple[Setting, Setting]]
) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis of the model, and each change in it; NaN if it cannot be estimated."""
    terms, n = design.covariates + design.variables, len(design.samples)

    def coded(setting: Setting) -> np.ndarray:
        return np.hstack([np.ones((n, 1)), *(term.coded(setting) for term in terms)])

    Q = np.column_stack([np.full(n, n**-0.5), design.basis])
    loadings = Q.T @ coded({})
    wanted = np.transpose([np.mean(coded(end) - coded(start), axis=0) for start, end in changes])
    C = np.linalg.lstsq(loadings.T, wanted, ALIASED**1.5)[0]
    missed = np.abs(loadings.T @ C - wanted).max(axis=0) > ALIASED**0.5 * np.abs(wanted).max(axis=0)
    return Q, np.where(missed, np.nan, C)


def _fit(means: np.ndarray, Q: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method for every column at once: (k, taxa) coefficients, and their information."""
    k, weighted = Q.shape[1], Q.T * sizes
    beta, information = np.zeros((k, means.shape[1])), np.empty((means.shape[1], k, k))
    active = np.arange(means.shape[1])
    for _ in range(_MOST_STEPS):
        fitted = np.exp(Q @ beta[:, active])
        information[active] = (weighted * fitted.T[:, None]) @ Q + ALIASED**2 * np.eye(k)
        gradient = weighted @ (means[:, active] - fitted)
        step = np.linalg.solve(information[active], gradient.T[:, :, None])[:, :, 0].T
        beta[:, active] += step / ((Q @ step).max(axis=0) / 2).clip(min=1)  # lest it overshoot
        if not len(active := active[np.sum(step * gradient, axis=0) > 1e-9]):
            break
    return beta, information


def _small_sample_factors(
    Q: np.ndarray, C: np.ndarray, subjects: Subjects
) -> tuple[np.ndarray, np.ndarray]:
    """One less each subject's leverage on each change, and each change's degrees of freedom by
    Satterthwaite's rule (after Bell & McCaffrey 2002)."""
    summings = [subjects.summing(column) for column in (Q @ C).T]
    weights = np.transpose([np.bincount(subjects.codes, each.data**2) for each in summings])
    fitted = np.transpose([np.sum((each @ Q) ** 2, axis=1) for each in summings])
    free = (1 - ratio(fitted, weights)).clip(min=ALIASED)
    return free, ratio(weights.sum(axis=0) ** 2, np.sum(weights**2 / free, axis=0))


def _margin(
    influence: np.ndarray,
    errors: np.ndarray,
    fitted: np.ndarray,
    subjects: Subjects,
    free: np.ndarray,
    most_df: float,
) -> np.ndarray:
    """From the larger of the sandwich variance (Liang & Zeger 1986) and that of a common
    coefficient of variation: a group that happens to lack its few large values makes the first too
    small. The degrees of freedom are the number of subjects that the variance really rests on."""
    by_subject = subjects.summing(np.ones(len(errors)))

    def sums(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of squares, and of the products of a subject's different samples."""
        squares = np.einsum("ij,ij->j", values, values)
        return squares, np.sum((by_subject @ values) ** 2, axis=0) - squares

    parts = (by_subject @ (influence * errors)) ** 2 / free[:, None]
    sandwich = parts.sum(axis=0)
    (own, shared), expected, weights = sums(errors), sums(fitted), sums(influence * fitted)
    own = own / expected[0]
    shared = ratio(shared, expected[1] * subjects.repeated).clip(0, own)
    common = (own * weights[0] + shared * weights[1]) / free.mean()
    df = ratio(sandwich**2, np.sum(parts**2, axis=0)).clip(1, max(most_df, 1))
    return special.stdtrit(df, 0.975) * np.sqrt(np.maximum(sandwich, common))
