"""The ways in which subjects can change places and flip their signs: counted, listed or drawn."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from ..linalg.bases import ALIASED

# A design with no more arrangements than this gets them all, and so owes nothing to the seed.
FEW_ARRANGEMENTS = 20_000


@dataclass(frozen=True, eq=False)
class Arrangements:
    """The rows of `means` change places within `blocks`, and the `changing` subjects flip."""

    means: np.ndarray
    blocks: np.ndarray
    changing: np.ndarray

    @cached_property
    def kinds(self) -> np.ndarray:
        """A number from 0 for each subject, shared by those with the same means."""
        keys = self.means @ np.sqrt(np.arange(2, self.means.shape[1] + 2) * np.pi)
        order, kinds = np.argsort(keys), np.zeros(len(keys), dtype=np.int64)
        kinds[order[1:]] = np.cumsum(np.diff(keys[order]) > ALIASED**1.5)
        return kinds

    @cached_property
    def _members(self) -> list[np.ndarray]:
        """The subjects of each block that has several kinds, whatever the blocks are called."""
        blocks = pd.factorize(self.blocks)[0]
        members = np.split(np.argsort(blocks, kind="stable"), np.cumsum(np.bincount(blocks))[:-1])
        return [own for own in members if np.ptp(self.kinds[own])]

    @cached_property
    def count(self) -> float:
        deals = sum(_log_deals(self.kinds[own]) for own in self._members)
        return float(np.exp(min(deals + np.log(2) * self.changing.sum(), 700)).round())

    @property
    def distinct(self) -> float:
        """The inverse of the least p-value: swapping groups' names, or every sign, is no change."""
        if self.changing.any():
            return self.count if self._members else self.count / 2
        groups = self.kinds.max() + 1
        if groups > np.linalg.matrix_rank(self.means - self.means[0], ALIASED) + 1:  # a slope
            return self.count
        places = [np.sort(self.blocks[self.kinds == kind]).tobytes() for kind in range(groups)]
        alike = np.unique(places, return_counts=True)[1]
        return max(round(self.count / np.exp(min(special.gammaln(alike + 1).sum(), 700))), 1)

    @property
    def enumerated(self) -> bool:
        return self.count <= FEW_ARRANGEMENTS

    def draw(self, numbers: range, random_seed: int) -> tuple[np.ndarray, np.ndarray]:
        """(subjects, draws) arrays: whose means each subject takes, and its sign."""
        count, flipping = len(numbers), int(self.changing.sum())
        sources = np.arange(len(self.blocks), dtype=np.int32).repeat(count).reshape(-1, count)
        signs = np.ones((len(self.blocks), count))
        if self.enumerated:
            place = np.array(numbers)
            for own, deals in zip(self._members, self._deals):
                place, chosen = np.divmod(place, len(deals))
                sources[own] = deals[chosen].T
            signs[self.changing] -= 2 * (place >> np.arange(flipping)[:, None] & 1)
        else:
            from .shuffle import shuffle_rows

            rng = np.random.default_rng([random_seed, numbers.start])
            for own in self._members:
                shuffle_rows(sources, own, rng.random((len(own), count)))
            signs[self.changing] -= 2 * rng.integers(2, size=(flipping, count), dtype=np.int8)
        return sources, signs

    @cached_property
    def _deals(self) -> list[np.ndarray]:
        """For each block, every way to deal out its kinds, as rows of subjects."""

        def dealt(partial: list[dict], same: np.ndarray) -> list[dict]:
            return [*(new for deal in partial for new in _with(deal, same, len(own)))]

        deals = []
        for own in self._members:
            kinds = self.kinds[own]
            whole: list[dict] = reduce(
                dealt, (own[kinds == kind] for kind in np.unique(kinds)), [{}]
            )
            deals.append(np.array([[deal[place] for place in range(len(own))] for deal in whole]))
        return deals


def _with(deal: dict, subjects: np.ndarray, places: int) -> Iterator[dict]:
    free = [place for place in range(places) if place not in deal]
    for chosen in combinations(free, len(subjects)):
        yield deal | dict(zip(chosen, subjects.tolist()))


def _log_deals(kinds: np.ndarray) -> float:
    sizes = np.unique(kinds, return_counts=True)[1]
    return special.gammaln(len(kinds) + 1) - special.gammaln(sizes + 1).sum()
