"""The families of metrics. Each embeds samples as sparse rows and compares those rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ..data.phylogeny import Branches
from ..data.table import Table
from ..linalg.csr import row_pieces, row_sums, with_values
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from ..preparation.transforms import Transform
from ..support.lanes import LANES
from ..support.messages import counted
from ..support.resources import parallel_map, require_memory, stop_if_abandoned
from . import kernels

# In 32 bits, a sample with less than this fraction of the largest sum would keep too few digits.
_LEAST_SUM = 1e-3


@dataclass(frozen=True, eq=False)
class Embedded:
    """Samples as CSR rows over `width` columns, with two sums of each row.

    The values and their sums are multiples of `unit`.
    """

    indptr: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    sums: np.ndarray
    width: int
    unit: float = 1.0

    def __len__(self) -> int:
        return len(self.sums)

    def __getitem__(self, rows: slice) -> "Embedded":
        """A run of rows, without copying."""
        start, stop, _ = rows.indices(len(self))
        return replace(self, indptr=self.indptr[start : stop + 1], sums=self.sums[rows])

    @property
    def fits_32_bits(self) -> bool:
        """For values that are not negative."""
        return bool(self.sums[:, 0].min() > _LEAST_SUM * self.sums[:, 0].max())

    def in_single_precision(self) -> "Embedded":
        unit = 2.0 ** np.frexp(self.sums[:, 0].max())[1]
        values = np.divide(self.values, unit, out=np.empty(len(self.values), np.float32))
        return replace(self, values=values, sums=self.sums / unit, unit=unit)

    def in_whole_numbers(self) -> "Embedded":
        """Sums of these are exact, where those of single precision would drift."""
        unit = self.sums[:, 0].max() / (2**31 - self.width)
        values, sums = np.empty(len(self.values), np.int32), np.empty_like(self.sums)
        parallel_map(
            lambda rows: kernels.round_to_whole(self[rows].rows, unit, values, sums[rows]),
            row_pieces(self.indptr),
        )
        return replace(self, values=values, sums=sums, unit=unit)

    @property
    def rows(self) -> kernels.Rows:
        return self.indptr, self.columns, self.values

    @property
    def matrix(self) -> sparse.csr_matrix:
        entries = slice(self.indptr[0], self.indptr[-1])
        arrays = self.values[entries], self.columns[entries], self.indptr - self.indptr[0]
        return sparse.csr_matrix(arrays, shape=(len(self), self.width))


class Geometry(ABC):
    """Distances that come from a sum over columns of a *difference*, such as |a - b|."""

    @property
    @abstractmethod
    def term(self) -> int:
        """What the kernels sum to compare two rows."""

    @abstractmethod
    def embed(self, table: Table) -> Embedded:
        """The samples as this metric sees them; `table` may store zeros."""

    @abstractmethod
    def scale(self, table: Table) -> float:
        """The order of magnitude that the distances can reach."""

    @abstractmethod
    def _add_tile(self, samples: Embedded, lanes: Embedded, total: np.ndarray) -> None:
        """`add_distances` for up to `LANES` others."""

    @abstractmethod
    def rates(self, samples: Embedded, lanes: Embedded) -> np.ndarray | float:
        """(samples, lanes) distances, each divided by the sum of its differences."""

    @abstractmethod
    def differences(self, samples: Embedded, margins: np.ndarray) -> np.ndarray:
        """Each column's Σ weight·difference over all pairs, but for its -2 Σ weight·overlap.

        `margins` is the matrix of weights times (1, each row's sum).
        """

    def points(self, table: Table) -> SparseLowRank | None:
        """The centred matrix among whose rows these are the Euclidean distances, if any."""
        return None

    def narrowed(self, samples: Embedded) -> Embedded:
        """In 32 bits if they suit, for distances that will be kept in single precision."""
        return samples

    def add_distances(self, samples: Embedded, others: Embedded, total: np.ndarray) -> None:
        """Add the distances to `total`, which is samples x others."""
        for start in range(0, len(others), LANES):
            stop_if_abandoned()
            lanes = slice(start, start + LANES)
            self._add_tile(samples, others[lanes], total[:, lanes])

    def _distances(self, samples: Embedded, lanes: Embedded) -> np.ndarray:
        total = np.zeros((len(samples), len(lanes)))
        self._add_tile(samples, lanes, total)
        return total


@dataclass(frozen=True, eq=False)
class BranchGeometry(Geometry):
    """The UniFracs, Bray-Curtis and Jaccard: Σ|a - b| over branches, perhaps as a fraction."""

    branches: Branches
    weighted: bool
    normalized: bool

    @property
    def term(self) -> int:
        return kernels.EXCESS if self.weighted else kernels.UNSHARED

    @property
    def power(self) -> float:
        """That of the proportion of the reads beneath a branch, in the branch's value."""
        return float(self.weighted)

    def embed(self, table: Table) -> Embedded:
        parents, lengths = self.branches.parents, self.branches.lengths
        indptr, counts = table.values.indptr.astype(np.int64), table.values.data
        tips = self.branches.tips[table.values.indices]
        if tips.min(initial=0) < 0:
            raise ValueError("The table holds features that the phylogeny was not indexed for.")
        pieces, samples, width = row_pieces(indptr), len(table.samples), len(parents)
        starts = np.zeros(samples + 1, np.int64)

        def piece(rows: slice) -> kernels.Rows:
            return indptr[rows.start : rows.stop + 1], tips, counts

        def count(rows: slice) -> None:
            kernels.count_branches(piece(rows), parents, np.full(width, -1), starts[1:][rows])

        def carry(rows: slice) -> None:
            part, beneath = embedded[rows], np.full(width, -1.0)
            kernels.carry_up(
                piece(rows), parents, lengths, self.power, beneath, part.rows, part.sums
            )

        parallel_map(count, pieces)
        size = np.cumsum(starts, out=starts)[-1]
        job = f"Listing the branches of {counted(samples, 'sample')}"
        require_memory(12 * size, job, "Filter out rare features or some samples.")
        embedded = Embedded(
            starts, np.empty(size, np.int32), np.empty(size), np.empty((samples, 2)), width
        )
        parallel_map(carry, pieces)
        return embedded

    def scale(self, table: Table) -> float:
        return 1.0 if self.normalized else self.branches.lengths.max()

    def narrowed(self, samples: Embedded) -> Embedded:
        return samples.in_whole_numbers() if samples.fits_32_bits else samples

    def _add_tile(self, samples: Embedded, lanes: Embedded, total: np.ndarray) -> None:
        excess = np.empty((len(samples), LANES), samples.values.dtype)
        kernels.excesses(samples.rows, *(tile_of if self.weighted else _bits_of)(lanes), excess)
        kernels.finish_absolute(
            excess, samples.sums, lanes.sums, self.normalized, self.weighted, samples.unit, total
        )

    def rates(self, samples: Embedded, lanes: Embedded) -> np.ndarray | float:
        if not self.normalized:
            return 1.0
        sums = (samples.sums[:, :1] + lanes.sums[:, 0]) * samples.unit
        if self.weighted:
            return ratio(np.float64(1), sums)
        return ratio(2 - self._distances(samples, lanes), sums)

    def differences(self, samples: Embedded, margins: np.ndarray) -> np.ndarray:
        return samples.matrix.T @ margins[:, 0]


@dataclass(frozen=True, eq=False)
class GeneralizedGeometry(BranchGeometry):
    """Generalized UniFrac with α = ½ (Chen et al. 2012): Σ l |p - q| / √(p + q) over Σ l √(p + q).

    With a = l √p, b = l √q and h = √(a² + b²), that is Σ |a² - b²| / h over Σ h.
    """

    weighted: bool = True
    normalized: bool = True

    @property
    def term(self) -> int:
        return kernels.TEMPERED

    @property
    def power(self) -> float:
        return 0.5

    def narrowed(self, samples: Embedded) -> Embedded:
        return samples.in_single_precision() if samples.fits_32_bits else samples

    def _add_tile(self, samples: Embedded, lanes: Embedded, total: np.ndarray) -> None:
        kernels.finish_tempered(self._terms(samples, lanes), samples.sums, lanes.sums, total)

    def rates(self, samples: Embedded, lanes: Embedded) -> np.ndarray | float:
        wholes = self._terms(samples, lanes)[:, LANES : LANES + len(lanes)] + lanes.sums[:, 0]
        return ratio(np.float64(1 / samples.unit), wholes)

    def _terms(self, samples: Embedded, lanes: Embedded) -> np.ndarray:
        terms = np.empty((len(samples), 2 * LANES))
        kernels.tempered(samples.rows, *tile_of(lanes), terms)
        return terms


@dataclass(frozen=True, eq=False)
class EuclideanGeometry(Geometry):
    """Euclidean distance between transformed samples, from a matrix product."""

    transform: Transform

    @property
    def term(self) -> int:
        return kernels.PRODUCT

    def embed(self, table: Table) -> Embedded:
        Y = with_values(table.values, self.transform.entries(table))
        sums = np.column_stack([row_sums(Y), row_sums(with_values(Y, Y.data**2))])
        indptr, columns = Y.indptr.astype(np.int64), Y.indices.astype(np.int32, copy=False)
        return Embedded(indptr, columns, Y.data, sums, Y.shape[1])

    def scale(self, table: Table) -> float:
        return np.abs(self.transform.entries(table)).max(initial=0)

    def _add_tile(self, samples: Embedded, lanes: Embedded, total: np.ndarray) -> None:
        out = np.empty((len(samples), LANES))
        kernels.products(samples.rows, *tile_of(lanes), out)
        centre_over = samples.width if self.transform.rule.fills_zeros else 0
        kernels.finish_euclidean(
            samples.rows, samples.sums, lanes.rows, lanes.sums, centre_over, out
        )
        total += out[:, : len(lanes)]

    def points(self, table: Table) -> SparseLowRank:
        return self.transform(table).centred()

    def rates(self, samples: Embedded, lanes: Embedded) -> np.ndarray | float:
        return ratio(np.float64(1), self._distances(samples, lanes))

    def differences(self, samples: Embedded, margins: np.ndarray) -> np.ndarray:
        Y = samples.matrix
        squares = with_values(Y, Y.data**2).T @ margins[:, 0]
        if not self.transform.rule.fills_zeros:
            return squares
        # Each row is centred on its mean m, and a pair's gap in m enters every column.
        means = samples.sums[:, 0] / samples.width
        gaps = margins[:, 0] * means - margins[:, 1] / samples.width
        return squares - 2 * (Y.T @ gaps) + means @ gaps


def _bits_of(lanes: Embedded) -> tuple[np.ndarray, np.ndarray]:
    """As `tile_of`, for presence and absence."""
    slots = np.zeros(lanes.width, np.int32)
    kernels.fill_bits(lanes.rows, slots)
    return slots, np.empty((0, LANES), lanes.values.dtype)


def tile_of(lanes: Embedded) -> tuple[np.ndarray, np.ndarray]:
    """The slots and the tile of up to `LANES` samples."""
    slots = np.zeros(lanes.width, np.int32)
    tile = empty_tile(min(lanes.width, lanes.indptr[-1] - lanes.indptr[0]) + 1, lanes.values.dtype)
    kernels.fill_tile(lanes.rows, slots, tile)
    return slots, tile


def empty_tile(rows: int, dtype: np.dtype) -> np.ndarray:
    """Starts on a cache line, or every vector load would straddle two."""
    room = np.empty(rows * LANES + 16, dtype)
    tile = room[-room.ctypes.data % 64 // room.itemsize :][: rows * LANES].reshape(rows, LANES)
    tile[0] = 0
    return tile
