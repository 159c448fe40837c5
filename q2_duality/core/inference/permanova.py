"""PERMANOVA (McArdle & Anderson 2001): the classical sums of squares, and a p-value for location.

Groups that differ only in spread can make the pseudo-F as large as they like. So the p-value is
that of F₂ (Anderson et al. 2017), which divides the sum of squares by the variances of the samples
that it weighs. Taking those from the model without the variable, as a score test does, extends it
to covariates and subjects. In a balanced design of one variable it orders permutations as F does.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..axes.gower import Gower
from ..linalg.elementwise import ratio
from ..support.resources import parallel_map, require_memory, thread_count
from .design import Design
from .exchange import Draws, Exchange
from .results import Inertia

TIE = 1e-9

# A drawn variable's sum of squares; and each subject's own part in it, between and within.
_Form = tuple[Callable[[Draws], np.ndarray], np.ndarray, np.ndarray]


def partition(gower: Gower, design: Design) -> Inertia:
    squares = np.einsum("ij,ij->j", design.basis, gower.times(design.basis))
    covariates, variables = (
        float(part.sum()) for part in np.split(squares, [design.covariate_basis.shape[1]])
    )
    residual = gower.trace - covariates - variables
    return Inertia(total=gower.trace, covariates=covariates, variables=variables, residual=residual)


def has_residual(parts: Inertia) -> bool:
    return parts.residual > 1e-12 * abs(parts.total)


def pseudo_f(parts: Inertia, design: Design) -> float:
    return parts.variables / design.df / (parts.residual / design.residual_df)


def adjusted_r_squared(parts: Inertia, design: Design) -> float:
    """That of the whole model less that of the covariates, as `vegan::RsquareAdj` gives it."""
    before = (parts.variables + parts.residual) / (design.residual_df + design.df)
    after = parts.residual / design.residual_df
    return (before - after) * (len(design.samples) - 1) / parts.total


def residual_squares(gower: Gower, basis: np.ndarray) -> np.ndarray:
    """The diagonal of (I - H) G (I - H): squared distances from the fit on orthonormal `basis`."""
    product = gower.times(basis)
    return gower.diagonal + np.einsum("ij,ij->i", basis, basis @ (basis.T @ product) - 2 * product)


def statistics(gower: Gower, exchange: Exchange, permutations: int, random_seed: int) -> np.ndarray:
    """The statistic of the data, and then of each draw."""
    form = _among_subjects if exchange.subjects.repeated else _among_samples
    explained, *own = form(gower, exchange)
    between, within = (
        ratio(squares.clip(min=0), exchange.unexplained(columns, exchange.covariates))
        for squares, columns in zip(own, (exchange.between, exchange.within))
    )

    def statistic(draws: Draws) -> np.ndarray:
        whole, left = exchange.lengths(draws)
        variance = ratio(between @ draws.squares + within.sum(), whole)
        return ratio(explained(draws), left * variance * (variance > TIE**1.5 * gower.trace))

    drawn = exchange.map(statistic, range(exchange.permutations(permutations)), random_seed)
    return np.concatenate([statistic(exchange.observed), *drawn])


def p_value(exchange: Exchange, statistics: np.ndarray) -> float:
    extreme = np.sum(statistics[1:] >= statistics[0] - TIE)
    return float(exchange.p_values(extreme, len(statistics) - 1))


def omnibus_p_value(exchange: Exchange, by_metric: list[np.ndarray]) -> float:
    """The least p-value over several distances, judged by the same draws (Tang et al. 2016)."""
    ranks = [np.searchsorted(np.sort(each), each - TIE) for each in by_metric]
    return p_value(exchange, np.max(ranks, axis=0))


def _among_samples(gower: Gower, exchange: Exchange) -> _Form:
    order, basis = exchange.subjects.codes, exchange.covariates
    quadratic = gower.quadratic_beyond(basis)

    def explained(draws: Draws) -> np.ndarray:
        columns = draws.means.reshape(len(order), -1)[order]
        return quadratic(columns).reshape(draws.means.shape[1:]).sum(axis=0)

    return explained, np.bincount(order, residual_squares(gower, basis)), np.zeros(len(order))


def _among_subjects(gower: Gower, exchange: Exchange) -> _Form:
    """A draw is linear in the subjects' means and signs, so G shrinks to the subjects' order."""
    n, count, width = len(gower.ids), len(exchange.subjects), exchange.variable.shape[1]
    require_memory(
        8 * (n**2 + 2 * thread_count() * n * count + (width + 2) * count**2),
        f"Testing {n:,} samples of {count:,} subjects",
        "Use a random subset of the subjects.",
    )
    # The covariates include the constant, so that removing them also centres the squares.
    squares, given = gower.squares.to_square(gower.squares.values.dtype), exchange.covariates
    dual = exchange.subjects.weighted(exchange.subjects.weighted(given))
    fitted = gower.squares.times(dual).T

    def times_G(summing: sparse.csc_matrix) -> np.ndarray:
        rows = (summing @ given / 2) @ fitted
        rows -= (summing / 2).astype(squares.dtype).tocsr() @ squares
        return np.ascontiguousarray(rows.T)

    def reduced(columns: np.ndarray, summing: sparse.csc_matrix) -> np.ndarray:
        return (summing @ columns - (summing @ given) @ (dual.T @ columns)).T

    within = exchange.summing(exchange.within)
    of_signs, of_means = np.zeros((2, count, count))
    for first in range(0, len(within), thread_count()):
        some = within[first : first + thread_count()]
        of_signs += sum(parallel_map(lambda each: reduced(times_G(each), each), some))
    of_both = np.zeros((count, width * bool(within), count))
    for place, between in enumerate(exchange.summing(exchange.between)):
        columns = times_G(between)
        of_means += reduced(columns, between)
        for column, each in enumerate(within[place * width : (place + 1) * width]):
            of_both[:, column] += 2 * reduced(columns, each)

    def explained(draws: Draws) -> np.ndarray:
        means, signs, _ = draws
        products = (of_means @ means.reshape(count, -1)).reshape(means.shape)
        if not within:
            return np.einsum("sab,sab->b", means, products)
        products += (of_both.reshape(-1, count) @ signs).reshape(means.shape)
        return np.einsum("sab,sab->b", means, products) + np.sum(signs * (of_signs @ signs), axis=0)

    return explained, np.diag(of_means), np.diag(of_signs)
