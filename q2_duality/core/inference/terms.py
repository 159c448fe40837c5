"""The terms of a linear model: factors and their interactions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from .factors import Factor


@dataclass(frozen=True, eq=False)
class Term:
    """One factor, or the interaction of several.

    It is `complete` if the model also holds every term made of some of its factors. Only then is
    a number's origin immaterial, so that it can be moved to where products lose no precision.
    """

    factors: tuple[Factor, ...]
    complete: bool = True

    @property
    def name(self) -> str:
        return ":".join(factor.name for factor in self.factors)

    @property
    def is_grouping(self) -> bool:
        """Whether it is a single categorical column."""
        return len(self.factors) == 1 and bool(self.factors[0].levels)

    @cached_property
    def levels(self) -> list[str]:
        """A name for each combination of groups; empty if every factor is numeric."""
        named = [factor.levels for factor in self.factors if factor.levels]
        return [":".join(cell) for cell in product(*named)] if named else []

    @property
    def nominal_df(self) -> int:
        """Its degrees of freedom if it is complete and nothing is confounded with it."""
        return math.prod(factor.df for factor in self.factors)

    @property
    def has_sign(self) -> bool:
        """Whether its effect is a single slope, curve or difference."""
        return not self.levels or (self.nominal_df == 1 and self.complete)

    @cached_property
    def cells(self) -> np.ndarray:
        """Each sample's position in `levels`."""
        return self._cells({})

    @cached_property
    def occupied(self) -> np.ndarray:
        return np.unique(self.cells)

    def _cells(self, settings: Mapping[str, float]) -> np.ndarray:
        cells = np.zeros(len(self.factors[0].values), dtype=np.int64)
        for factor in self.factors:
            if factor.levels:
                cells = cells * len(factor.levels) + settings.get(factor.name, factor.values)
        return cells

    def coded(self, settings: Mapping[str, float]) -> np.ndarray:
        """Its columns if every sample had those values of some factors, by their names."""
        cells = self._cells(settings)
        numbers = (
            f.numeric_columns(np.broadcast_to(settings.get(f.name, f.values), len(cells)), shifted)
            for f, shifted in product(self.factors, [self.complete])
            if not f.levels
        )
        return reduce(row_products, numbers, (cells[:, None] == self.occupied).astype(np.float64))

    @cached_property
    def columns(self) -> np.ndarray:
        """Centred, and no longer than 1."""
        columns = self.coded({})
        columns = columns - columns.mean(axis=0)
        longest = np.linalg.norm(columns, axis=0).max()
        return columns / longest if longest > 1e-12 else np.zeros_like(columns)

    def contains(self, other: "Term") -> bool:
        return {factor.name for factor in other.factors} <= {each.name for each in self.factors}

    def take(self, rows: np.ndarray) -> "Term":
        return replace(self, factors=tuple(factor.take(rows) for factor in self.factors))


def row_products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Every column of `first` times every column of `second`."""
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), -1)
