"""How faithfully a map keeps the distances, and how many axes are worth reading."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..axes.chance import broken_stick
from ..axes.gower import Gower
from ..axes.stress import monotone_fit
from ..data.ids import seeded_order
from ..linalg.eigen import non_null
from ..linalg.elementwise import correlation
from ..linalg.triangle import Triangle
from ..support.resources import interruptible, parallel_map, thread_count, threaded_blas

MOST_PAIRS = 1_000_000
MOST_MAP_AXES = 10
WHOLE_SPECTRUM_SAMPLES = 6000
LEADING_EIGENVALUES = 20


@dataclass(frozen=True, eq=False)
class MapFit:
    """A map's first few axes against the given distances.

    Attributes
    ----------
    mapped, fitted : for each pair, its distance on the map and the monotone fit to those
    pearson : the Mantel correlation; NaN where either set of distances is constant
    misfit : each sample's own stress, whose root mean square is `stress`
    """

    mapped: np.ndarray
    fitted: np.ndarray
    pearson: float
    stress: float
    misfit: np.ndarray


def peak_bytes(samples: int, axes: int, reordered: bool) -> int:
    """The memory that a diagnosis takes beyond its inputs; `reordered` copies the matrix."""
    triangle = 8 * Triangle.length(samples)
    # G and LAPACK's copy of it, or the vectors of the iterative solver.
    spectrum = 16 * samples**2 if samples <= WHOLE_SPECTRUM_SAMPLES else 8000 * samples
    pairs = min(samples * (samples - 1) // 2, MOST_PAIRS)
    fits = pairs * (48 + 16 * min(axes, MOST_MAP_AXES) + 48 * thread_count())
    return 8 * samples**2 * reordered + 24 * samples * axes + max(triangle + spectrum, fits)


def choose_pairs(ids: pd.Index, random_seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of samples, or about MOST_PAIRS in which each sample takes an equal part."""
    n = len(ids)
    if n * (n - 1) // 2 <= MOST_PAIRS:
        return np.triu_indices(n, 1)
    # With the samples in a ring in random order, each is paired with the next few.
    ring = seeded_order(ids, random_seed)
    steps = np.arange(1, max(1, MOST_PAIRS // n) + 1)
    return np.repeat(ring, len(steps)), ring[(np.arange(n)[:, None] + steps) % n].ravel()


def fit_maps(
    coordinates: np.ndarray, given: np.ndarray, pairs: tuple[np.ndarray, np.ndarray]
) -> list[MapFit]:
    """The fit of the first axis, of the first two, and so on; `given` has a distance per pair."""
    n, (first, second) = len(coordinates), pairs
    squares, maps = np.zeros(len(given)), []
    for axis in coordinates[:, :MOST_MAP_AXES].T:
        squares += (axis[first] - axis[second]) ** 2
        maps.append(np.sqrt(squares))

    def fit(mapped: np.ndarray) -> MapFit:
        fitted = monotone_fit(given, mapped)
        proportions = (mapped - fitted) ** 2 / (mapped @ mapped or 1)
        by_sample = np.bincount(first, proportions, n) + np.bincount(second, proportions, n)
        stress, misfit = float(np.sqrt(proportions.sum())), np.sqrt(by_sample * n / 2)
        return MapFit(mapped, fitted, correlation(given, mapped), stress, misfit)

    return parallel_map(fit, maps)


def binned(given: np.ndarray, mapped: np.ndarray, bins: int) -> tuple[np.ndarray, ...]:
    """The centres and counts of the occupied cells of a grid from zero to the largest values."""
    ranges = [(0, values.max() or 1) for values in (given, mapped)]
    counts, *edges = np.histogram2d(given, mapped, bins, ranges)
    cells = np.nonzero(counts)
    centres = [(edge[cell] + edge[cell + 1]) / 2 for edge, cell in zip(edges, cells)]
    return *centres, counts[cells].astype(int)


def fit_line(given: np.ndarray, fitted: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray]:
    """The monotone fit as a line of about `points` points, spread evenly along it."""
    x, y = np.sort(given), np.sort(fitted)
    along = x / (x[-1] or 1) + y / (y[-1] or 1)
    kept = np.unique(
        np.searchsorted(along, np.linspace(along[0], along[-1], points)).clip(max=len(x) - 1)
    )
    return x[kept], y[kept]


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The non-null eigenvalues of G, decreasing: all of them if `whole`, else the leading ones."""

    eigenvalues: np.ndarray
    trace: float
    whole: bool

    @classmethod
    def of(cls, gower: Gower) -> "Spectrum":
        n = len(gower.ids)
        if n > WHOLE_SPECTRUM_SAMPLES:
            return cls(gower.leading_axes(LEADING_EIGENVALUES + 1)[0], gower.trace, False)
        with threaded_blas(n):
            values = interruptible(partial(np.linalg.eigvalsh, gower.dense()))[::-1]
        return cls(values[non_null(values, max(gower.trace, values[0]))], gower.trace, True)

    @property
    def positive(self) -> np.ndarray:
        return self.eigenvalues[self.eigenvalues > 0]

    @property
    def negative_share(self) -> float:
        """The negative eigenvalues' share of the sum of all absolute values."""
        return float(1 - self.positive.sum() / np.abs(self.eigenvalues).sum())

    @property
    def proportions_of_positive(self) -> np.ndarray:
        return self.positive / self.positive.sum()

    @property
    def broken_stick(self) -> np.ndarray:
        """Expected shares, largest first, of a stick broken at random into as many pieces."""
        return broken_stick(len(self.positive))

    @property
    def axes_by_broken_stick(self) -> int:
        """How many axes exceed the broken stick before one fails to."""
        return int(np.cumprod(self.proportions_of_positive > self.broken_stick).sum())

    @property
    def log_ratios(self) -> np.ndarray:
        """log(λₖ / λₖ₊₁) for the leading positive eigenvalues."""
        return -np.diff(np.log(self.positive[: LEADING_EIGENVALUES + 1]))

    @property
    def axes_by_log_ratio(self) -> int:
        """The axis before the largest drop. Ratios in the later half grow only as values near 0."""
        ratios = self.log_ratios[: len(self.positive) // 2 if self.whole else None]
        return int(np.argmax(ratios)) + 1 if len(ratios) else 1
