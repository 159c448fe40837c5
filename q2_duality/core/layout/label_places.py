"""Places for labels beside their marks, so that none covers another. Lengths are in points."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import ndimage

_CELL, _MARGIN = 1.5, 2
_GAPS = np.array([1.5, 2.5, 3.5, 5, 8, 11, 16, 22, 30, 40, 52, 66, 84, 110])
_TURNS = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_LEADER_FROM = 4
# Two names on one line need more than a space between them.
_APART = np.array([10, 1])
_MOST_ROUNDS, _MOST_TRIES = 10, 100

# Costs, against 1 for each point of distance from the mark. These are for each cell covered.
_SAMPLE, _OUTLINE, _SHAFT, _MARK = 1.5, 0.3, 60, 20
# One sample among few would be missed under a label; one among thousands would not.
_FEW_SAMPLES = 50
# A label near to another mark, and nearer than to its own, would be taken for that mark's.
_NEAR, _NEAR_ANOTHER = 8, 20
# On the far side of the origin, a name suggests the opposite of what its arrow says.
_BEHIND_ARROW = 150
_LEADER, _LEADER_OVER_LINE, _LEADER_OVER_LABEL = 4, 10, 60
_LEFT_OUT = 1e5


@dataclass(frozen=True, eq=False)
class Label:
    """A box of `size` for the mark of `radius` at `at`. `outward` is its arrow, or zeros."""

    at: np.ndarray
    radius: float
    outward: np.ndarray
    size: np.ndarray


@dataclass(frozen=True, eq=False)
class Place:
    """The middle of a label, and the ends of a line to it if it is not next to its mark."""

    centre: np.ndarray
    leader: np.ndarray | None
    cost: float


class Crowd:
    """Grids of what it costs to cover each part of a plot, and of the parts that text has taken."""

    def __init__(self, size: np.ndarray) -> None:
        self.size = size
        shape = tuple((size / _CELL).astype(int) + 1)
        self._costs, self._taken = np.zeros(shape), np.zeros(shape)

    def holds(self, points: np.ndarray) -> np.ndarray:
        return ((points >= 0) & (points <= self.size)).all(axis=-1)

    def add_samples(self, points: np.ndarray, radius: float) -> None:
        self._add(points, _SAMPLE * np.clip(_FEW_SAMPLES / len(points), 0.1, 1) ** 0.5, radius)

    def add_outline(self, corners: np.ndarray) -> None:
        self._add(self._along(corners), _OUTLINE)

    def add_shaft(self, ends: np.ndarray) -> None:
        self._add(self._along(ends), _SHAFT)

    def add_mark(self, at: np.ndarray, radius: float) -> None:
        self._add(at[None], _MARK, radius)

    def take_corner(self, size: np.ndarray) -> np.ndarray:
        """The middle of a box of `size` in the emptiest corner, which no label may then cover."""
        inset, sides = size / 2 + 2 * _MARGIN, np.array([[0, 1], [1, 1], [0, 0], [1, 0]])
        centres = inset + sides * (self.size - 2 * inset)
        best = centres[np.argmin(self._sums(self._costs, centres, size + 4 * _MARGIN))]
        self._take(best, size)
        return best

    def arrange(self, labels: list[Label]) -> list[Place | None]:
        """A place for each label that has room. Those that lose by waiting go first next round."""
        marks = np.array([(*label.at, label.radius) for label in labels])
        # If some must be left out, they should be the later ones.
        left_out = _LEFT_OUT * (1 + 1 / np.arange(1, len(labels) + 1))

        def attempt(order: Iterable[int]) -> tuple[list[Place | None], np.ndarray]:
            trial = copy.deepcopy(self)
            found = {i: trial._take_beside(labels[i], np.delete(marks, i, axis=0)) for i in order}
            costs = [place.cost if place else left_out[i] for i, place in sorted(found.items())]
            return [found[i] for i in sorted(found)], np.array(costs)

        attempts = [attempt(range(len(labels)))]
        if 1 < len(labels) <= _MOST_TRIES // 2:
            alone = np.concatenate([attempt([i])[1] for i in range(len(labels))])
            for _ in range(min(_MOST_ROUNDS, _MOST_TRIES // len(labels)) - 1):
                losses = sum(costs - alone for _, costs in attempts)
                attempts.append(attempt(np.argsort(-losses, kind="stable")))
        return min(attempts, key=lambda each: each[1].sum())[0]

    def _take_beside(self, label: Label, others: np.ndarray) -> Place | None:
        gaps, turns = (grid.ravel() for grid in np.meshgrid(_GAPS, _TURNS))
        angles = np.arctan2(label.outward[1], label.outward[0]) + turns
        directions, half = np.column_stack([np.cos(angles), np.sin(angles)]), label.size / 2
        starts = label.at + label.radius * directions
        # Where each box comes nearest to the mark: the middle of a side, or towards a corner.
        ends = starts + gaps[:, None] * directions
        centres = ends + half * directions / np.abs(directions).max(axis=1, keepdims=True)
        inside = self.holds(centres - half - _MARGIN) & self.holds(centres + half + _MARGIN)
        free = inside & (self._sums(self._taken, centres, label.size + _APART) == 0)
        if not free.any():
            return None

        leaders = self._cells(np.linspace(starts, ends, 30)[5:])
        crossed = self._costs[leaders].clip(max=_LEADER_OVER_LINE)
        crossed = (crossed + _LEADER_OVER_LABEL * self._taken[leaders]).mean(axis=0)
        apart = (np.abs(centres[:, None] - others[:, :2]) - half).clip(0)
        nearest = (np.linalg.norm(apart, axis=2) - others[:, 2]).min(axis=1, initial=np.inf)
        ambiguous = (np.minimum(gaps + 1, _NEAR) - nearest).clip(0)
        costs = gaps + (gaps >= _LEADER_FROM) * (_LEADER + gaps * crossed)
        costs += (3 + gaps / 3) * (1 - np.cos(turns)) + _NEAR_ANOTHER * ambiguous
        behind = (centres - label.at + label.outward) @ label.outward < 0
        costs += _BEHIND_ARROW * behind + self._sums(self._costs, centres, label.size)
        best = np.argmin(np.where(free, costs, np.inf))
        self._take(centres[best], label.size)
        if gaps[best] < _LEADER_FROM:
            return Place(centres[best], None, costs[best])
        leader = np.array([starts[best], ends[best]])
        self._add(self._along(leader), _SHAFT)
        return Place(centres[best], leader, costs[best])

    def _cells(self, points: np.ndarray) -> tuple[np.ndarray, ...]:
        cells = (points.clip(0, self.size) / _CELL).astype(int)
        return cells[..., 0], cells[..., 1]

    def _along(self, corners: np.ndarray) -> np.ndarray:
        def steps(start: np.ndarray, end: np.ndarray) -> int:
            # In a zoomed view, a line may run far beyond the plot.
            return int(min(np.linalg.norm(end - start), 10 * self.size.sum()) / _CELL) + 2

        return np.vstack([np.linspace(*ends, steps(*ends)) for ends in pairwise(corners)])

    def _add(self, points: np.ndarray, cost: float, radius: float = 0) -> None:
        covered = np.zeros(self._costs.shape)
        covered[self._cells(points[self.holds(points)])] = cost
        width = 2 * int(radius / _CELL) + 1
        np.maximum(self._costs, ndimage.maximum_filter(covered, width), out=self._costs)

    def _take(self, centre: np.ndarray, size: np.ndarray) -> None:
        (left, right), (low, high) = self._cells(np.array([centre - size / 2, centre + size / 2]))
        self._taken[left : right + 1, low : high + 1] = 1

    def _sums(self, grid: np.ndarray, centres: np.ndarray, size: np.ndarray) -> np.ndarray:
        """The sum of `grid` under a box of `size` at each of `centres`."""
        below = np.pad(grid.cumsum(axis=0).cumsum(axis=1), (1, 0))
        left, low = self._cells(centres - size / 2)
        right, high = (cells + 1 for cells in self._cells(centres + size / 2))
        return below[right, high] - below[left, high] - below[right, low] + below[left, low]
