"""The distances that a matrix or a map might have come from, among a few of its samples."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..data.ids import seeded_order
from ..data.phylogeny import Branches, PhylogenyLike, as_phylogeny
from ..data.table import Table
from ..preparation.rarefaction import Rarefaction
from ..preparation.transforms import TRANSFORMS, Transform
from .measure import Measure
from .metrics import METRICS

if TYPE_CHECKING:  # it loads numba
    from .geometry import Geometry

_MOST_SAMPLES, _DRAWS = 128, 3
LEAST_DEPTH = 25


@dataclass(frozen=True, eq=False)
class Candidate:
    """A square matrix, and the transform that suits it; `usual` if it is by a common metric."""

    transform: Transform
    square: np.ndarray
    usual: bool = True


class Candidates:
    """What can be measured among a few of a table's samples.

    Attributes
    ----------
    rows, few : those samples' positions and their table. None is empty, as each program defines
        the distances of an empty sample in its own way
    measures : by each of `METRICS` that the table and the tree allow, with the stated rarefaction
    """

    def __init__(
        self,
        table: Table,
        phylogeny: PhylogenyLike | None = None,
        rarefaction: Rarefaction | None = None,
        pseudocount: float | None = None,
    ) -> None:
        self.table, self.rarefaction = table, rarefaction or Rarefaction()
        order = seeded_order(table.samples, 0)
        self.rows = order[np.diff(table.values.indptr)[order] > 0][:_MOST_SAMPLES]
        self.few = table.take(self.rows)
        self._transforms = dict(_usable_transforms(table, self.rarefaction, pseudocount))
        star = Branches.star(len(table.features))
        tree = None if phylogeny is None else Branches.for_table(table, as_phylogeny(phylogeny))
        self.measures: dict[str, Measure] = {}
        for name, metric in METRICS.items():
            branches = tree if metric.needs_tree else star
            if branches is not None and (transform := self._transforms.get(metric.transform)):
                self.measures[name] = Measure(
                    **vars(self.rarefaction),
                    metric=name,
                    pseudocount=transform.pseudocount,
                    geometry=metric.geometry(transform, branches),
                )

    def among_few(self, square: np.ndarray) -> np.ndarray:
        return square[np.ix_(self.rows, self.rows)]

    def __iter__(self) -> Iterator[Candidate]:
        """Every metric, and every transform's Euclidean distances; the likeliest first.

        With no depth stated they are tried rarefied too, as most matrices are.
        """
        ways, stated = list(self._ways()), self.rarefaction
        drawn = list(stated.tables(self.few, range(min(stated.iterations, _DRAWS))))
        for transform, geometry, usual in ways:
            yield Candidate(transform, mean_distances(geometry, drawn), usual)
        if stated.sampling_depth:
            return
        if (of_counts := self.bray_curtis_of_counts()) is not None:
            yield Candidate(suiting_most(), of_counts, usual=False)
        for depth in _likely_depths(self.table):
            drawn = list(Rarefaction(depth, _DRAWS).tables(self.few, range(_DRAWS)))
            for transform, geometry, usual in ways:
                # Rarefied, raw counts are relative abundances, and zeros need a pseudocount.
                if not transform.rule.raw and transform.pseudocount != 0:
                    yield Candidate(transform, mean_distances(geometry, drawn), usual)

    def _ways(self) -> Iterator[tuple[Transform, "Geometry", bool]]:
        from .geometry import EuclideanGeometry

        uncovered = dict(self._transforms)
        for name, measure in self.measures.items():
            transform = self._transforms[METRICS[name].transform]
            if isinstance(measure.geometry, EuclideanGeometry):
                del uncovered[transform.name]
            yield transform, measure.geometry, True
        for transform in uncovered.values():
            yield transform, EuclideanGeometry(transform), False

    def bray_curtis_of_counts(self) -> np.ndarray | None:
        """As q2-diversity and vegan compute it, without first dividing by each sample's total.

        None where that makes no difference.
        """
        few = self.few
        if not _holds_abundances(self.table) or np.ptp(few.totals) <= 1e-3 * few.totals.max():
            return None
        counts = few.values[:, np.unique(few.values.indices)].toarray()
        held = [np.flatnonzero(sample) for sample in counts]
        shared = [np.minimum(counts[:, j], row[j]).sum(axis=1) for row, j in zip(counts, held)]
        square = 1 - 2 * np.array(shared) / (few.totals[:, None] + few.totals)
        np.fill_diagonal(square, 0)
        return square


def mean_distances(geometry: "Geometry", tables: Iterable[Table]) -> np.ndarray:
    """The square matrix, averaged over tables of the same samples."""
    squares = []
    for samples in map(geometry.embed, tables):
        squares.append(np.zeros((len(samples),) * 2))
        geometry.add_distances(samples, samples, squares[-1])
    lower = np.tril(sum(squares), -1) / len(squares)
    return lower + lower.T


def _usable_transforms(
    table: Table, rarefaction: Rarefaction, pseudocount: float | None
) -> Iterator[tuple[str, Transform]]:
    names = [name for name, rule in TRANSFORMS.items() if rule.raw or _holds_abundances(table)]
    has_zeros = table.values.nnz < len(table.samples) * len(table.features)
    if pseudocount is None and has_zeros and not table.holds_counts:
        pseudocount = np.abs(table.values.data).min() / 2
    for name in names:
        with contextlib.suppress(ValueError):  # log-ratios of zeros
            transform = Transform.for_table(name, table, pseudocount)
            rarefaction.check_transform(transform)
            yield name, transform


def _holds_abundances(table: Table) -> bool:
    """Measurements may be negative."""
    return bool(table.values.data.min(initial=0) >= 0)


def _likely_depths(table: Table) -> list[int]:
    """No sample of a rarefied matrix has fewer reads than the depth."""
    if not table.holds_reads:
        return []
    fewest = int(table.totals.min())
    depths = [fewest, fewest // 4] if np.ptp(table.totals) else [fewest // 4]
    return [depth for depth in depths if depth >= LEAST_DEPTH]


def suiting_most() -> Transform:
    """Relative abundance, which the commonest metrics compare."""
    return Transform(next(name for name, rule in TRANSFORMS.items() if rule.sums_to_one))
