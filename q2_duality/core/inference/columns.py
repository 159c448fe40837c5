"""The statistic for single columns, such as taxa, on one or several scales."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from scipy import sparse

from ..linalg.bases import ALIASED
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from .exchange import Draws, Exchange, Projections
from .permanova import TIE

_COLUMNS_AT_ONCE = 256
# Some columns, and their projections on each scale.
_Block = tuple[np.ndarray, list[Projections]]


class ColumnTests:
    """Each column's largest standardised sum of squares over the `scales`, which are (n, p) tables.

    Where the data's statistic varies more by chance than the exchange suggests, it is divided by
    that excess. If a scale is an average over rarefactions, `noise` has each entry's variance.
    """

    def __init__(
        self,
        exchange: Exchange,
        scales: Sequence[SparseLowRank],
        noise: Sequence[sparse.csr_matrix] = (),
    ) -> None:
        self.exchange = exchange
        self.scales = [exchange.residuals(X, exchange.covariates) for X in scales]
        weights = np.sum(exchange.subjects.weighted(exchange.columns) ** 2, axis=1)
        variances, excesses = np.transpose([*map(self._variances, self.scales)], (1, 0, 2))
        varies = variances > TIE * weights.mean() * np.array([X.column_squares for X in scales])
        self._precisions = ratio(np.ones_like(variances), variances * varies)
        for place, each in enumerate(noise):
            excesses[place] += weights @ each
        blocks = self._statistics(self._projected(np.arange(varies.shape[1])), exchange.observed)
        observed = np.hstack([each[:, :, 0] for _, each in blocks])
        observed *= ratio(variances, variances + excesses)
        self.observed, self.best_scale = observed.max(axis=0), observed.argmax(axis=0)
        self.varies = varies.any(axis=0)

    def exceedances(self, columns: np.ndarray, numbers: range, random_seed: int) -> np.ndarray:
        """How many of those draws are as extreme as the data, for each of `columns`."""
        projected, needed = list(self._projected(columns)), self.observed * (1 - TIE) - TIE

        def count(draws: Draws) -> np.ndarray:
            blocks = self._statistics(projected, draws)
            return np.hstack([(x.max(axis=0) >= needed[at, None]).sum(axis=1) for at, x in blocks])

        return np.sum(self.exchange.map(count, numbers, random_seed), axis=0)

    def _projected(self, columns: np.ndarray) -> Iterator[_Block]:
        scales = [(X, X.stored.tocsc()) for X in self.scales]
        for block in np.split(columns, range(_COLUMNS_AT_ONCE, len(columns), _COLUMNS_AT_ONCE)):
            yield block, [Projections(self.exchange, _part(*scale, block)) for scale in scales]

    def _statistics(
        self, projected: Iterable[_Block], draws: Draws
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each block's columns, and their (scales, columns, draws) statistics."""
        left = self.exchange.lengths(draws)[1]
        per_length = ratio(np.ones_like(left), left)
        for columns, scales in projected:
            squares = np.array([each.squares(draws) for each in scales])
            squares *= self._precisions[:, columns, None]
            squares *= per_length
            yield columns, squares

    def _variances(self, X: SparseLowRank) -> tuple[np.ndarray, np.ndarray]:
        """Each column's expected sum of squares under the exchange, and the data's excess."""
        exchange, subjects = self.exchange, self.exchange.subjects
        own = exchange.observed.squares[:, 0]
        blocks = np.unique(exchange.blocks, return_inverse=True)[1]
        drawn = (np.bincount(blocks, own) / np.bincount(blocks))[blocks]
        between = _squares(X, exchange.summing(exchange.between), drawn)
        excess = between * (self._unequal_spread(X, own, drawn) - 1)
        if not exchange.within.size:
            return between, excess
        # A taxon that is absent from every baseline by chance changes the same way in each
        # subject, which flipped signs would take for strong evidence. Shuffling a subject's
        # samples would not, so the larger of their two variances is used.
        flipped = _squares(X, exchange.summing(exchange.within), np.ones(len(subjects)))
        weights = ratio(exchange.own_squares(exchange.within), subjects.sizes - 1.0)
        shuffled = X.scaled(np.sqrt(weights)[subjects.codes], np.ones(X.shape[1])).column_squares
        shuffled = shuffled - _squares(X, [subjects.averaging], weights * subjects.sizes)
        return between + flipped, excess + (shuffled - flipped).clip(min=0)

    def _unequal_spread(self, X: SparseLowRank, own: np.ndarray, drawn: np.ndarray) -> float:
        """By how much the subjects that weigh most, as in a small group, are the more variable.

        One figure serves all columns: a sparse taxon's own variance rises with its effect, so
        that allowing for it would leave a small group next to no power.
        """
        exchange = self.exchange
        if np.allclose(own, drawn, rtol=ALIASED, atol=ALIASED**2):
            return 1.0
        tested = exchange.tested
        model, left = np.hstack([exchange.covariates, tested]), exchange.residuals(X, tested)
        sums = [_combined(summing, left) for summing in exchange.summing(exchange.between)]
        totals = np.sum([each.column_squares for each in sums], axis=0)
        scale = np.sqrt(ratio(np.ones_like(totals), totals * (totals > TIE * X.column_squares)))
        squares = sum(each.scaled(np.ones(len(own)), scale).row_squares for each in sums)
        free = exchange.unexplained(exchange.between, model)
        variances, sizes = ratio(squares, free), exchange.own_squares(exchange.between) * (free > 0)
        observed, by_chance = (ratio(w @ variances, w @ sizes) for w in (own, drawn))
        return max(float(ratio(observed, by_chance)), 1.0)


def column_p_values(
    columns: np.ndarray, exchange: Exchange, permutations: int, random_seed: int
) -> np.ndarray:
    """The p-values of a few dense (n, k) `columns`."""
    tests = ColumnTests(exchange, [SparseLowRank.of(sparse.csr_matrix(columns)).centred()])
    draws = exchange.permutations(permutations)
    extreme = tests.exceedances(np.arange(columns.shape[1]), range(draws), random_seed)
    return exchange.p_values(extreme, draws)


def _part(X: SparseLowRank, stored: sparse.csc_matrix, columns: np.ndarray) -> SparseLowRank:
    return SparseLowRank(stored[:, columns], X.left, X.right[columns])


def _combined(summing: sparse.spmatrix, X: SparseLowRank) -> SparseLowRank:
    return SparseLowRank(summing.tocsr() @ X.stored, summing @ X.left, X.right)


def _squares(X: SparseLowRank, summings: list[sparse.spmatrix], weights: np.ndarray) -> np.ndarray:
    """For each column, the weighted sum of the squares of the subjects' sums."""
    roots = sparse.diags(np.sqrt(weights))
    return np.sum([_combined(roots @ each, X).column_squares for each in summings], axis=0)
