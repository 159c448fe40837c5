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
from .terms import row_products

Setting = Mapping[str, float]

_ENTRIES_AT_ONCE, _MOST_PRODUCTS, _MOST_STEPS = 2**18, 2**22, 60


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
    order = np.argsort(values.getnnz(axis=0), kind="stable")  # rare taxa take the most steps
    poisson, columns = _Poisson(Q), values.tocsc()[:, order]

    def some(start: int) -> np.ndarray:
        Y = columns[:, start : start + width].T.toarray()
        Y /= Y.mean(axis=1, keepdims=True)
        beta, information = poisson.fit(Y @ Q)
        solved = np.linalg.solve(information, np.broadcast_to(C, (len(Y), *C.shape)))
        left = _Residuals(Y, np.exp(beta @ Q.T), subjects)
        margins = [
            left.margin(each @ Q.T, own, most)
            for each, own, most in zip(solved.transpose(2, 0, 1), free.T, df)
        ]
        defined = estimable & (df > 1 / 2) & (np.sum(solved * C, axis=1) * len(Q) < 1 / ALIASED)
        return np.where(defined, [beta @ C, np.transpose(margins)], np.nan)

    width = max(_ENTRIES_AT_ONCE // max(len(Q), len(C) ** 2), 1)
    blocks = parallel_map(some, range(0, len(order), width))
    estimates, margins = np.hstack(blocks)[:, np.argsort(order)]
    return estimates, margins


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


class _Poisson:
    """Newton's method for many taxa at once, on an orthonormal Q whose first column is constant."""

    def __init__(self, Q: np.ndarray) -> None:
        # Samples with the same variables and covariates are fitted as one.
        _, first, sizes = np.unique(Q.round(12), axis=0, return_index=True, return_counts=True)
        self.rows = np.ascontiguousarray(Q[first].T)
        self.weighted = Q[first] * sizes[:, None]
        few = self.rows.size * len(self.rows) <= _MOST_PRODUCTS
        self.products = row_products(self.weighted, self.rows.T) if few else None

    def fit(self, observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the taxa's products with Q: (taxa, k) coefficients, and their information."""
        (count, k), rows = observed.shape, self.rows
        beta, information = np.zeros((count, k)), np.empty((count, k, k))
        active = np.arange(count)
        for _ in range(_MOST_STEPS):
            logs = beta[active] @ rows
            own = self._information(np.exp(logs, out=logs))
            gradient = observed[active] - own[:, 0] / rows[0, 0]
            information[active] = own = own + ALIASED**2 * np.eye(k)
            step = np.linalg.solve(own, gradient[:, :, None])[:, :, 0]
            rise = np.matmul(step, rows, out=logs).max(axis=1, keepdims=True)
            beta[active] += step / (rise / 2).clip(min=1)  # lest it overshoot
            if not len(active := active[np.sum(step * gradient, axis=1) > 1e-9]):
                break
        return beta, information

    def _information(self, fitted: np.ndarray) -> np.ndarray:
        if self.products is None:
            return np.array([(self.rows * each) @ self.weighted for each in fitted])
        return (fitted @ self.products).reshape(len(fitted), len(self.rows), -1)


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


class _Residuals:
    """(taxa, samples) abundances and their fitted values."""

    def __init__(self, Y: np.ndarray, fitted: np.ndarray, subjects: Subjects) -> None:
        self.errors, self.fitted, self.subjects = Y - fitted, fitted, subjects
        (own, shared), expected = self._sums(self.errors), self._sums(fitted)
        self.variation = own / expected[0]
        self.shared_variation = ratio(shared, expected[1]).clip(0, self.variation)

    def margin(self, influence: np.ndarray, free: np.ndarray, most_df: float) -> np.ndarray:
        """From the larger of the sandwich variance (Liang & Zeger 1986) and that of a common
        coefficient of variation: a group that happens to lack its few large values makes the first
        too small. The degrees of freedom are the number of subjects that it really rests on."""
        parts = self._by_subject(influence * self.errors) ** 2
        parts /= free if self.subjects.repeated else free[self.subjects.codes]
        sandwich, (own, shared) = parts.sum(axis=1), self._sums(influence * self.fitted)
        common = (self.variation * own + self.shared_variation * shared) / free.mean()
        df = ratio(sandwich**2, _squares(parts)).clip(1, max(most_df, 1))
        return special.stdtrit(df, 0.975) * np.sqrt(np.maximum(sandwich, common))

    def _by_subject(self, values: np.ndarray) -> np.ndarray:
        if not self.subjects.repeated:
            return values
        return (self.subjects.averaging @ values.T).T * self.subjects.sizes

    def _sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of squares, and of the products of a subject's different samples."""
        squares = _squares(values)
        whole = _squares(self._by_subject(values)) if self.subjects.repeated else squares
        return squares, whole - squares


def _squares(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)
