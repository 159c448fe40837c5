"""A symmetric matrix in half the memory, laid out for matrix products."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ..support.machine import REGISTER_BYTES
from ..support.resources import parallel_map, thread_count

Result = TypeVar("Result")

STRIP_ROWS = 64
# Samples times eigenvectors. A smaller search does not repay the loading of compiled code.
_MOST_FOR_BLAS = 20_000
_STRIPS_AT_ONCE = 4  # BLAS copies the vectors for every product, which few rows do not repay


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
    def from_square(cls, square: np.ndarray, dtype: type = np.float64) -> "Triangle":
        triangle = cls.zeros(len(square), dtype)
        triangle.map(
            lambda start, strip: np.copyto(strip, square[start : strip.shape[1], : strip.shape[1]])
        )
        return triangle

    def map(self, function: Callable[[int, np.ndarray], Result]) -> list[Result]:
        """Call `function(start, strip)` for every strip, on threads."""
        return parallel_map(lambda item: function(*item), self.strips)

    def _dealt(self) -> list[list[tuple[int, np.ndarray]]]:
        """The strips, dealt out to the threads."""
        parts = thread_count() if self.size > 1000 else 1
        return [self.strips[part::parts] for part in range(parts)]

    def reduce_rows(self, visit: Callable, combine: np.ufunc, initial: np.ndarray) -> np.ndarray:
        """Reduce each row of the whole matrix into `initial`, whose last axis is the rows.

        `visit(start, strip)` returns the strip reduced along its rows and along its columns.
        """

        def reduce(strips: list[tuple[int, np.ndarray]]) -> np.ndarray:
            result = initial.copy()
            for start, strip in strips:
                across, down = visit(start, strip)
                own, earlier = result[..., start : strip.shape[1]], result[..., :start]
                combine(own, across, out=own)
                combine(earlier, down[..., :start], out=earlier)
            return result

        return combine.reduce(parallel_map(reduce, self._dealt()))

    def row_sums(self, *steps: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Row sums of what each of `steps`, in turn, makes of the strips; one row to a step."""

        def sums(start: int, strip: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            across, down = [], []
            with np.errstate(all="ignore"):  # callers read overflow and NaN off the sums
                for step in steps:
                    entries = step(strip).astype(np.float64, copy=False)
                    across.append(entries @ np.ones(strip.shape[1]))
                    down.append(np.ones(len(strip)) @ entries)
            return np.array(across), np.array(down)

        return self.reduce_rows(sums, np.add, np.zeros((len(steps), self.size)))

    def to_square(self, dtype: DTypeLike = np.float64) -> np.ndarray:
        square = np.empty((self.size, self.size), dtype)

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

    def above(self, run: slice) -> np.ndarray:
        """The columns of a `run` within one strip, down to the run's last row."""
        start, strip = self.strips[run.start // STRIP_ROWS]
        return strip[run.start - start : run.stop - start, : run.stop].T.astype(np.float64, "C")

    def best_block(self, count: int) -> int:
        """How many vectors to multiply at a time, in a search for `count` eigenvectors."""
        if self.size * count > _MOST_FOR_BLAS:
            return REGISTER_BYTES // self.values.itemsize
        return 8 if count <= 16 else 16

    def times(self, V: np.ndarray, through: Callable | None = None) -> np.ndarray:
        """The matrix, or `through` applied to its entries, times the (n, k) array `V`."""
        V = np.ascontiguousarray(V, dtype=self.values.dtype)
        if through is None and V[0].nbytes == REGISTER_BYTES and self.size > STRIP_ROWS:
            from .strip_product import product

            return product(self._dealt(), V)

        def multiply(start: int, strip: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            entries = strip if through is None else through(strip)
            return (entries @ V[: strip.shape[1]]).T, V[start : strip.shape[1]].T @ entries

        return self.reduce_rows(multiply, np.add, np.zeros(V.shape[::-1])).T

    def quadratic(self, V: np.ndarray, dtype: type, unit: float) -> np.ndarray:
        """v'Av for each column of V, at half the cost of `times`. Entries are about `unit`."""
        V, sums = V.astype(dtype, "C", copy=False), np.zeros(V.shape[1])
        for first in range(0, len(self.strips), _STRIPS_AT_ONCE):
            strips = self.strips[first : first + _STRIPS_AT_ONCE]
            top, bottom = strips[0][0], strips[-1][1].shape[1]
            lower = np.empty((bottom - top, bottom), dtype)
            for start, strip in strips:
                own, stop = lower[start - top :][: len(strip)], strip.shape[1]
                np.multiply(strip, 1 / unit, out=own[:, :stop], casting="same_kind")
                own[:, start:stop] /= 2
                own[:, stop:] = 0
            sums += np.einsum("ij,ij->j", V[top:bottom], lower @ V[:bottom])
        return 2 * unit * sums
