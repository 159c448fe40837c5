"""A metric with its settings, checked once and then applied to any samples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from ..data.phylogeny import Branches, PhylogenyLike, as_phylogeny
from ..data.table import Table
from ..linalg.triangle import STRIP_ROWS, Triangle
from ..preparation.rarefaction import Rarefaction
from ..preparation.transforms import Transform
from ..support.messages import check_choice, counted
from ..support.resources import parallel_map, progress, require_memory, thread_count
from .metrics import METRICS

if TYPE_CHECKING:
    from .geometry import Embedded, Geometry

Strips = list[tuple[int, np.ndarray]]

# Up to this many samples, work on their pairs is quick and small enough in double precision.
MOST_IN_DOUBLE = 2000
# Distances summed at a time in double precision, on their way to a single-precision triangle.
BAND_ENTRIES = 2**26
# Up to this many samples, and cells of the table, each thread takes whole rarefactions.
FEW_SAMPLES, FEW_CELLS = 1024, 2**23
# Distances in a block between two sets of samples, and its most rows.
BLOCK_ENTRIES, BLOCK_ROWS = 2**23, 4096


@dataclass(frozen=True, kw_only=True)
class Measure(Rarefaction):
    """A metric, averaged over rarefactions.

    Its methods take the table that it was made for, or any rows of that table. A pair's distance
    does not depend on the other samples, nor, except for Aitchison's, on features that both lack.
    """

    metric: str
    pseudocount: float | None
    geometry: "Geometry" = field(repr=False)

    @classmethod
    def for_table(
        cls,
        table: Table,
        metric: str,
        phylogeny: PhylogenyLike | None = None,
        rarefaction: Rarefaction | None = None,
        pseudocount: float | None = None,
    ) -> "Measure":
        """Settle the pseudocount and index the tree. Every sample must reach the depth."""
        check_choice("metric", metric, METRICS)
        entry = METRICS[metric]
        if entry.needs_tree and phylogeny is None:
            raise ValueError(
                f"The metric {metric!r} needs a `phylogeny`. Give the rooted tree of the table's "
                "features, or use a metric that needs none, such as 'braycurtis'."
            )
        rarefaction = rarefaction or Rarefaction()
        transform = Transform.for_table(entry.transform, table, pseudocount)
        rarefaction.check_transform(transform)
        branches = Branches.star(len(table.features))
        if entry.needs_tree and phylogeny is not None:
            branches = Branches.for_table(table, as_phylogeny(phylogeny))
        geometry = entry.geometry(transform, branches)
        return cls(
            sampling_depth=rarefaction.sampling_depth,
            iterations=rarefaction.iterations,
            random_seed=rarefaction.random_seed,
            metric=metric,
            pseudocount=transform.pseudocount,
            geometry=geometry,
        )

    def precision(self, table: Table) -> type:
        """The `dtype` that suits the distances of a fit."""
        # Some metrics take the table's or the tree's unit, whose squares 32 bits may not hold.
        single = len(table.samples) > MOST_IN_DOUBLE and 1e-9 < self.geometry.scale(table) < 1e9
        return np.float32 if single else np.float64

    def needed_for(self, table: Table) -> "Measure":
        """With a single iteration, if all would be the same."""
        return self if self.changes(table) else replace(self, iterations=1)

    def within(self, table: Table, dtype: type = np.float64) -> Triangle:
        """The mean distances among the samples; in single precision they come much sooner."""
        return self.part(table, range(self.iterations), dtype)

    def part(self, table: Table, iterations: range, dtype: type = np.float64) -> Triangle:
        """What those iterations add to the mean distances among the samples."""
        if self.iterations > 1 and not self.changes(table):
            triangle = self.needed_for(table).within(table, dtype)
            triangle.values *= len(iterations) / self.iterations
            return triangle
        size = len(table.samples)
        require_memory(
            Triangle.length(size) * np.dtype(dtype).itemsize,
            f"Holding the distances among {counted(size, 'sample')}",
            "Use fewer samples, or `ordinate` with `landmarks`.",
        )
        single = dtype != np.float64
        if single:
            _require_single_range(self.geometry.scale(table))
        triangle = Triangle.zeros(size, dtype)
        if not single or len(iterations) == 1:
            self._average(table, iterations, triangle.strips, single)
            return triangle
        # A running sum in single precision would drift, so each band is finished in double.
        bands = groupby(triangle.strips, lambda item: Triangle.length(item[0]) // BAND_ENTRIES)
        for _, band in bands:
            self._average_band(table, iterations, list(band))
        return triangle

    def blocks(self, table: Table, anchors: Table) -> Iterator[tuple[slice, np.ndarray]]:
        """The mean distances to the anchors, as (rows, their distances), a few rows at a time."""
        if self.iterations > 1 and not self.changes(table) and not self.changes(anchors):
            yield from self.needed_for(table).blocks(table, anchors)
            return
        n, m = len(table.samples), len(anchors.samples)
        height = min(max(BLOCK_ENTRIES // m, STRIP_ROWS), BLOCK_ROWS)
        iterations = range(self.iterations)
        # Many rarefactions of the anchors are drawn again for each block, rather than held.
        held = list(self._embedded(anchors, iterations)) if self.iterations == 1 else None
        for start in _shown(range(0, n, height), "Measuring blocks of samples"):
            rows = slice(start, min(start + height, n))
            block = np.zeros((rows.stop - start, m))
            rounds = iterations if n > height else _shown(iterations, "Averaging distances")
            for samples, others in zip(
                self._embedded(table.take(rows), rounds),
                held or self._embedded(anchors, iterations),
            ):
                add = partial(self._add_columns, samples, others, block)
                parallel_map(add, range(0, m, STRIP_ROWS))
            block /= self.iterations
            yield rows, block

    def _embedded(self, table: Table, iterations: Iterable[int]) -> Iterator["Embedded"]:
        return map(self.geometry.embed, self.tables(table, iterations))

    def _average_band(self, table: Table, iterations: range, band: Strips) -> None:
        sums = _zeros_like(band)
        self._average(table.take(slice(band[-1][1].shape[1])), iterations, sums, single=True)
        for (_, strip), (_, total) in zip(band, sums):
            strip[:] = total

    def _average(self, table: Table, iterations: range, strips: Strips, single: bool) -> None:
        samples, features = table.values.shape
        if len(iterations) > 1 and samples <= FEW_SAMPLES and samples * features <= FEW_CELLS:
            for part in self._side_by_side(table, iterations, strips):
                for (_, strip), (_, distances) in zip(strips, part):
                    strip += distances
        else:
            for rarefied in self.tables(table, _shown(iterations, "Averaging distances")):
                self._add(rarefied, strips, single)
        for start, strip in strips:
            # d(a, b) and d(b, a) can differ in the last place.
            lower = np.tril(strip[:, start:], -1)
            strip[:, start:] = lower + lower.T
            if self.iterations > 1:
                strip /= self.iterations

    def _side_by_side(self, table: Table, iterations: range, like: Strips) -> Iterator[Strips]:
        """Each iteration's distances, in order. A small one's steps are too brief to share out."""
        rarefy, batch = self._rarefier(table), 2 * thread_count()
        for done, _ in enumerate(_shown(iterations, "Averaging distances")):
            if done % batch == 0:
                yield from parallel_map(
                    lambda iteration: self._add(rarefy(iteration), _zeros_like(like)),
                    iterations[done : done + batch],
                )

    def _add(self, table: Table, strips: Strips, single: bool = False) -> Strips:
        samples = self.geometry.embed(table)
        samples = self.geometry.narrowed(samples) if single else samples
        # The longest first, so that the threads finish together.
        parallel_map(partial(self._add_strip, samples), strips[::-1])
        return strips

    def _add_strip(self, samples: "Embedded", item: tuple[int, np.ndarray]) -> None:
        start, strip = item
        stop = strip.shape[1]
        self.geometry.add_distances(samples[:stop], samples[start:stop], strip.T)

    def _add_columns(
        self, samples: "Embedded", anchors: "Embedded", block: np.ndarray, start: int
    ) -> None:
        columns = slice(start, start + STRIP_ROWS)
        self.geometry.add_distances(samples, anchors[columns], block[:, columns])


def _zeros_like(strips: Strips) -> Strips:
    return [(start, np.zeros(strip.shape)) for start, strip in strips]


def _shown(steps: range, description: str) -> Iterable[int]:
    return progress(steps, description) if len(steps) > 1 else steps


def _require_single_range(scale: float) -> None:
    if scale and not 1e-32 <= scale <= 1e35:
        raise ValueError(
            f"Distances of the order of {scale:.0e} cannot be held in single precision. "
            "Change the unit of the table or of the branch lengths."
        )
