"""The direction of limited-memory BFGS (Nocedal 1980), with a preconditioner."""

from collections import deque
from collections.abc import Callable

import numpy as np


class Memory:
    """The last `size` steps of a descent, and how each changed the gradient."""

    def __init__(self, size: int) -> None:
        self._steps: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=size)

    def add(self, step: np.ndarray, change: np.ndarray) -> None:
        if (bend := float(np.vdot(step, change))) > 0:
            self._steps.append((step, change, bend))

    def direction(
        self, gradient: np.ndarray, precondition: Callable[[np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """The two-loop recursion. `precondition` divides by an estimate of the curvature."""
        direction, weights = -gradient, []
        for step, change, bend in reversed(self._steps):
            weights.append(np.vdot(step, direction) / bend)
            direction -= weights[-1] * change
        direction = precondition(direction)
        if self._steps:
            _, change, bend = self._steps[-1]
            direction *= bend / np.vdot(change, precondition(change))
        for (step, change, bend), weight in zip(self._steps, reversed(weights)):
            direction += (weight - np.vdot(change, direction) / bend) * step
        return direction
