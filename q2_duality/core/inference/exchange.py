"""The one exchange that judges every test.

The variable, less the covariates, is split into each subject's mean and the deviations from it.
The means change places among subjects, and each subject's deviations change sign together (Hemerik,
Goeman & Finos 2020). Independent samples are subjects with no deviations. It is the variable that
is changed, never the data, so the same exchange serves the distances and every taxon.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from ..linalg.bases import ALIASED, span
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from ..support.resources import parallel_map
from .arrangements import Arrangements
from .subjects import Subjects
from .terms import row_products

Result = TypeVar("Result")
_DENSE_FROM = 0.1  # the fraction of entries from which a dense product is the faster


class Draws(NamedTuple):
    """(subjects, columns, draws) means; (subjects, draws) signs, and the means' sums of squares."""

    means: np.ndarray
    signs: np.ndarray
    squares: np.ndarray


@dataclass(frozen=True, eq=False)
class Exchange:
    """
    Attributes
    ----------
    covariates : (n, q) columns, with the constant, that are orthonormal once weighted
    variable : (n, a) columns that are exchanged
    along : (n, b) columns that multiply them to make an interaction; else ones
    blocks : for each subject; means change places only within one
    least_p : what the variable's own values allow, as the covariates may add nominal arrangements
    """

    subjects: Subjects
    covariates: np.ndarray
    variable: np.ndarray
    along: np.ndarray
    blocks: np.ndarray
    least_p: float

    @classmethod
    def of(
        cls, variable: np.ndarray, covariates: np.ndarray, subjects: Subjects, blocks: np.ndarray
    ) -> "Exchange":
        """From centred columns."""
        given = weighted_basis(subjects, covariates)
        tested = weighted_basis(subjects, variable, beyond=given)
        residual = Arrangements(subjects.averaging @ tested, blocks, subjects.changing(tested))
        own = Arrangements(subjects.averaging @ variable, blocks, subjects.changing(variable))
        least_p = 1 / min(own.distinct, residual.distinct) if tested.size else 1.0
        return cls(subjects, given, tested, np.ones((len(tested), 1)), blocks, least_p)

    @cached_property
    def arrangements(self) -> Arrangements:
        means = self.subjects.averaging @ self.variable
        return Arrangements(means, self.blocks, self.subjects.changing(self.variable))

    @cached_property
    def between(self) -> np.ndarray:
        """(n, b): what each subject's means are multiplied by."""
        return self.subjects.weighted(self.along)

    @cached_property
    def within(self) -> np.ndarray:
        """(n, b x a): what each subject's sign is multiplied by. No columns if none changes."""
        if not self.arrangements.changing.any():
            return self.variable[:, :0]
        deviations = self.variable - self.subjects.means(self.variable)
        return self.subjects.weighted(row_products(self.along, deviations))

    @cached_property
    def columns(self) -> np.ndarray:
        """The variable as it was observed, weighted."""
        return self.subjects.weighted(row_products(self.along, self.variable))

    @cached_property
    def tested(self) -> np.ndarray:
        """What the observed variable adds to `covariates`, as a basis of their kind."""
        raw = row_products(self.along, self.variable)
        return weighted_basis(self.subjects, raw, beyond=self.covariates)

    def with_changes_at_most(self, fraction: float) -> "Exchange":
        """With the deviations shrunk, if they make more than that of the weighted variable."""
        within = np.sum(self.within**2) / np.sum(self.columns**2)
        if not fraction < within < 1 - ALIASED:
            return self
        kept = np.sqrt(fraction / (1 - fraction) * (1 - within) / within)
        shrunk = kept * self.variable + (1 - kept) * self.subjects.means(self.variable)
        return replace(self, variable=weighted_basis(self.subjects, shrunk, beyond=self.covariates))

    def summing(self, columns: np.ndarray) -> list[sparse.csc_matrix]:
        """For each of these weighted columns, what takes raw data to each subject's product."""
        return [self.subjects.summing(column) for column in self.subjects.weighted(columns).T]

    def own_squares(self, columns: np.ndarray) -> np.ndarray:
        return np.bincount(self.subjects.codes, np.sum(columns**2, axis=1))

    def unexplained(self, columns: np.ndarray, model: np.ndarray) -> np.ndarray:
        """One less each subject's leverage along `columns`, in a `model` like `covariates`."""
        fitted = sum(np.sum((each @ model) ** 2, axis=1) for each in self.summing(columns))
        free = 1 - ratio(fitted, self.own_squares(columns))
        return free * (free > ALIASED)

    def residuals(self, X: SparseLowRank, model: np.ndarray) -> SparseLowRank:
        """What generalised least squares on `model` leaves of the table X."""
        weighted = self.subjects.weighted
        return X.minus(model, X.transposed_times(weighted(weighted(model))))

    def lengths(self, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
        """Each drawn variable's sum of squares, and what the covariates leave of that."""
        whole = self.own_squares(self.between) @ draws.squares + np.sum(self.within**2)
        if self._overlap is not None:
            whole += 2 * np.einsum("sa,sab,sb->b", self._overlap, draws.means, draws.signs)
        left = whole - self._on_covariates.squares(draws).sum(axis=0)
        return whole, left * (left > ALIASED * whole)

    @cached_property
    def _overlap(self) -> np.ndarray | None:
        """Each subject's product of `between` and `within`; only an interaction has any."""
        if not (self.within.size and np.ptp(self.along)):
            return None
        parts = self.within.reshape(*self.between.shape, -1) * self.between[:, :, None]
        return self.subjects.sizes[:, None] * (self.subjects.averaging @ parts.sum(axis=1))

    @cached_property
    def _on_covariates(self) -> "Projections":
        return Projections(self, self.covariates)

    @property
    def observed(self) -> Draws:
        count = len(self.subjects)
        return self._draws(np.arange(count)[:, None], np.ones((count, 1)))

    def _draws(self, sources: np.ndarray, signs: np.ndarray) -> Draws:
        means, sources = self.arrangements.means, np.ascontiguousarray(sources)
        drawn = np.ascontiguousarray(means.take(sources, axis=0).transpose(0, 2, 1))
        return Draws(drawn, signs, np.sum(means**2, axis=1).take(sources))

    def permutations(self, asked: int) -> int:
        return int(self.arrangements.count) if self.arrangements.enumerated else asked

    def map(
        self, function: Callable[[Draws], Result], numbers: range, random_seed: int
    ) -> list[Result]:
        """`function` of those draws, a batch at a time. The threads do not change the batches."""
        means = self.arrangements.means
        size = int(np.clip(2**18 // means.size, max(256 // means.shape[1], 4), 4096))

        def batch(start: int) -> Result:
            drawn = self.arrangements.draw(numbers[start : start + size], random_seed)
            return function(self._draws(*drawn))

        return parallel_map(batch, range(0, len(numbers), size))

    def p_values(self, extreme: np.ndarray, draws: np.ndarray | int) -> np.ndarray:
        """From how many draws were as extreme as the data. A whole list includes the data's own."""
        own = not self.arrangements.enumerated
        return np.maximum((extreme + own) / (draws + own), self.least_p)


class Projections:
    """The products of some (n, p) columns with any drawn variable, from each subject's sums."""

    def __init__(self, exchange: Exchange, X: SparseLowRank | np.ndarray) -> None:
        def sums(summing: sparse.csc_matrix) -> SparseLowRank | np.ndarray:
            if isinstance(X, np.ndarray):
                return (summing @ X).T
            stored, left = (summing @ X.stored).T.tocsr(), summing @ X.left
            if stored.nnz < _DENSE_FROM * np.prod(stored.shape):
                return SparseLowRank(stored, X.right, left)
            return stored.toarray() - X.right @ left.T

        self.between = [*map(sums, exchange.summing(exchange.between))]
        self.within = [*map(sums, exchange.summing(exchange.within))]

    def squares(self, draws: Draws) -> np.ndarray:
        """(p, draws) sums of squares."""
        subjects, width, count = draws.means.shape
        total = np.zeros((self.between[0].shape[0], count))
        for place, sums in enumerate(self.between):
            products = (sums @ draws.means.reshape(subjects, -1)).reshape(-1, width, count)
            for column, own in enumerate(self.within[place * width : (place + 1) * width]):
                products[:, column] += own @ draws.signs
            total += np.einsum("pab,pab->pb", products, products)
        return total


def weighted_basis(
    subjects: Subjects, columns: np.ndarray, beyond: np.ndarray | None = None
) -> np.ndarray:
    """Columns that are orthonormal once weighted: of what these add to such a basis, or else of
    these and the constant."""
    if beyond is None:
        columns = np.column_stack([np.full(len(columns), len(columns) ** -0.5), columns])
    basis = span(subjects.weighted(columns), None if beyond is None else subjects.weighted(beyond))
    return subjects.weighted(basis, inverse=True)


def crossed_exchange(
    between: tuple[np.ndarray, np.ndarray],
    within: tuple[np.ndarray, np.ndarray],
    covariates: np.ndarray,
    subjects: Subjects,
    blocks: np.ndarray,
) -> Exchange:
    """For an interaction: one term is exchanged, and the product made again with the other.

    Each is given as its columns and those of its own parts. Flipping the product's signs instead
    would take a sparse taxon's changes to be symmetric.
    """
    along = Exchange.of(*within, subjects, blocks).variable
    # Subjects count by how much they say about the change, so that the common change drops out.
    roots = np.linalg.norm(subjects.weighted(along), axis=1)[:, None]
    roots = np.sqrt(subjects.means(roots**2))
    columns, parts = between[0], np.column_stack([np.ones(len(along)), between[1]])
    left = columns - parts @ np.linalg.lstsq(roots * parts, roots * columns, ALIASED)[0]
    basis = span(roots * left / roots.max())
    variable = left @ np.linalg.lstsq(roots * left, basis, ALIASED)[0]
    least_p = Exchange.of(*between, subjects, blocks).least_p
    return Exchange(
        subjects, weighted_basis(subjects, covariates), variable, along, blocks, least_p
    )
