"""A symmetric matrix in half the memory, laid out for matrix products."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from .resources import parallel_map, thread_count

Result = TypeVar("Result")

STRIP_ROWS = 64


class Triangle:
    """The lower triangle of a symmetric n x n matrix, as strips of whole rows.

    Attributes
    ----------
    values : flat array that the strips are views of
    strips : list of (start, strip)
        A strip holds rows `start:stop` and columns `:stop`, so its last columns are a square
        block on the diagonal, stored in full.
    """

    def __init__(self, size: int, values: np.ndarray) -> None:
        self.size, self.values = size, values
        self.strips: list[tuple[int, np.ndarray]] = []
        used = 0
        for start in range(0, size, STRIP_ROWS):
            stop = min(start + STRIP_ROWS, size)
            length = (stop - start) * stop
            self.strips.append((start, values[used : used + length].reshape(-1, stop)))
            used += length

    @staticmethod
    def length(size: int) -> int:
        """How many values a matrix of this order takes."""
        strips, rest = divmod(size, STRIP_ROWS)
        return STRIP_ROWS**2 * strips * (strips + 1) // 2 + rest * size

    @classmethod
    def zeros(cls, size: int, dtype: type = np.float64) -> "Triangle":
        return cls(size, np.zeros(cls.length(size), dtype))

    @classmethod
    def from_square(cls, square: np.ndarray) -> "Triangle":
        triangle = cls.zeros(len(square))
        triangle.map(
            lambda start, strip: np.copyto(strip, square[start : strip.shape[1], : strip.shape[1]])
        )
        return triangle

    def map(self, function: Callable[[int, np.ndarray], Result]) -> list[Result]:
        """Call `function(start, strip)` for every strip, on threads."""
        return parallel_map(lambda item: function(*item), self.strips)

    def to_square(self) -> np.ndarray:
        square = np.empty((self.size, self.size))

        def fill(start: int, strip: np.ndarray) -> None:
            stop = strip.shape[1]
            square[start:stop, :stop] = strip
            square[:start, start:stop] = strip[:, :start].T

        self.map(fill)
        return square

    def row(self, index: int) -> np.ndarray:
        start, strip = self.strips[index // STRIP_ROWS]
        below = [later[:, index] for _, later in self.strips[index // STRIP_ROWS + 1 :]]
        return np.concatenate([strip[index - start], *below], dtype=np.float64)

    def times(self, V: np.ndarray, through: Callable | None = None) -> np.ndarray:
        """The matrix, or `through` applied to its entries, times the (n, k) array `V`."""
        V = np.ascontiguousarray(V, dtype=self.values.dtype)
        parts = thread_count() if self.size > 1000 else 1

        def multiply(part: int) -> np.ndarray:
            product = np.zeros(V.shape)
            for start, strip in self.strips[part::parts]:
                stop = strip.shape[1]
                entries = strip if through is None else through(strip)
                product[start:stop] += entries @ V[:stop]
                product[:start] += entries[:, :start].T @ V[start:stop]
            return product

        return multiply(0) if parts == 1 else np.sum(parallel_map(multiply, range(parts)), axis=0)
