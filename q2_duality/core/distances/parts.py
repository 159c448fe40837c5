"""Splitting the iterations of an average into parts that can run anywhere, and merging them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..data.phylogeny import Phylogeny
from ..data.table import Table
from ..linalg.triangle import Triangle
from ..support.messages import check_whole
from .measure import Measure


@dataclass(frozen=True, eq=False)
class Part:
    """What `iterations`, out of `total_iterations`, add to the mean distances among `samples`.

    `job` is a digest of the inputs and settings, the same in every part of one average.
    """

    job: str
    samples: list[str]
    iterations: range
    total_iterations: int
    distances: Triangle


def compute_part(
    measure: Measure, table: Table, phylogeny: Phylogeny | None, partition: int, num_partitions: int
) -> Part:
    """Part number `partition`, counted from 1, of `num_partitions` near-equal parts."""
    check_whole("partition", partition, 1)
    if partition > num_partitions:
        raise ValueError(f"`partition` is {partition}, but `num_partitions` is {num_partitions}.")
    start, stop = (measure.iterations * end // num_partitions for end in (partition - 1, partition))
    iterations, samples = range(start, stop), list(table.samples)
    job = repr((measure, samples, table.checksums().tolist(), phylogeny))
    digest = hashlib.sha256(job.encode()).hexdigest()
    return Part(digest, samples, iterations, measure.iterations, measure.part(table, iterations))


def merge_parts(parts: Iterable[Part]) -> tuple[list[str], Triangle]:
    """The samples and their mean distances. Parts are read one at a time."""
    rest = iter(parts)
    if (first := next(rest, None)) is None:
        raise ValueError("There are no parts to merge. Give every part of one average.")
    total, done = first.distances.values.copy(), list(first.iterations)
    job, samples, iterations = first.job, first.samples, first.total_iterations
    del first
    for part in rest:
        if part.job != job:
            raise ValueError(
                "The parts come from different inputs or settings. Merge those of one average."
            )
        total += part.distances.values
        done += part.iterations
    if wrong := np.count_nonzero(np.bincount(np.array(done, int), minlength=iterations) != 1):
        raise ValueError(
            f"The parts omit or repeat {wrong:,} of the {iterations:,} iterations. "
            "Give every part exactly once."
        )
    return samples, Triangle(len(samples), total)
