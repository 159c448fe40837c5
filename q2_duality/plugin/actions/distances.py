"""The pipeline `average-distance`, and the two internal steps that let it run in parts."""

from functools import partial

from q2_types.distance_matrix import DistanceMatrix, DistanceMatrixDirectoryFormat
from q2_types.tree import NewickFormat
from qiime2.plugin import Int, List, Plugin, Range
from qiime2.sdk.usage import Usage

from ...core.data.table import Table
from ...core.distances.parts import compute_part, merge_parts
from ...core.methods.steps.measuring import ready_to_measure
from ...core.support.messages import taking_notes
from ...core.support.resources import use_threads
from ...io.distance_writer import write_distances
from ..examples import example, run, study_inputs
from ..formats.distance_part import (
    DualityDistanceShare,
    DualityDistanceShareDirectoryFormat,
    DualityDistanceShareFormat,
)
from ..formats.views import matrix_path, read_phylogeny
from ..releases import INTERNAL
from .calls import say
from .signatures import METRIC_CITATIONS, inputs, parameters, signature

SHARE, MERGE = f"{INTERNAL}share_of_distance", f"{INTERNAL}merge_distance"

_SETTINGS = (
    "metric",
    "pseudocount",
    "sampling_depth",
    "iterations",
    "random_seed",
    "threads",
    "min_depth",
)
_NUM_PARTITIONS = (
    Int % Range(1, None),
    "Split the rarefactions into this many parts, which `--parallel` can send to other processes "
    "or cluster nodes. The result is the same. On one machine, leave it at 1: threads do the work.",
)
_OUTPUTS = {
    "distance_matrix": (
        DistanceMatrix,
        "The mean distances. It discloses the ids of the samples kept, but no counts.",
    )
}


# QIIME 2 2022.11 refuses a pipeline that has annotations.
def average_distance(  # type: ignore[no-untyped-def]
    ctx,
    table,
    metric,
    phylogeny=None,
    pseudocount=None,
    sampling_depth=None,
    iterations=100,
    random_seed=0,
    num_partitions=1,
    threads=None,
    min_depth=None,
):
    settings = {
        "metric": metric,
        "pseudocount": pseudocount,
        "sampling_depth": sampling_depth,
        "iterations": iterations,
        "random_seed": random_seed,
        "min_depth": min_depth,
    }
    share = partial(ctx.get_action("duality", SHARE), threads=threads, **settings)
    with taking_notes():  # so that the parts do not repeat the warnings
        # Check here, so that a mistake shows before any part waits in a cluster's queue.
        tree = None if phylogeny is None else read_phylogeny(phylogeny.view(NewickFormat))
        _, sampling, _ = ready_to_measure(table.view(Table), phylogeny=tree, **settings)
        if sampling.dropped:  # a matrix has no room for the whole list
            say("Dropped:", *sampling.dropped)
        parts = min(num_partitions, sampling.iterations)
        shares = [
            share(table=table, phylogeny=phylogeny, partition=part + 1, num_partitions=parts)[0]
            for part in range(parts)
        ]
    (distance_matrix,) = ctx.get_action("duality", MERGE)(shares)
    return distance_matrix


def _share_of_distance(
    table: Table,
    metric: str,
    phylogeny: NewickFormat = None,
    pseudocount: float | None = None,
    sampling_depth: int | None = None,
    iterations: int = 100,
    random_seed: int = 0,
    partition: int = 1,
    num_partitions: int = 1,
    threads: int | None = None,
    min_depth: int | None = None,
) -> DualityDistanceShareFormat:
    with use_threads(threads):
        tree = read_phylogeny(phylogeny)
        kept, _, measure = ready_to_measure(
            table,
            metric,
            phylogeny=tree,
            pseudocount=pseudocount,
            sampling_depth=sampling_depth,
            iterations=iterations,
            min_depth=min_depth,
            random_seed=random_seed,
        )
        share = compute_part(measure, kept, tree, partition, num_partitions)
    result = DualityDistanceShareFormat()
    result.write(share)
    return result


def _merge_distance(shares: DualityDistanceShareFormat) -> DistanceMatrixDirectoryFormat:
    result = DistanceMatrixDirectoryFormat()
    write_distances(matrix_path(result), *merge_parts(share.read() for share in shares))
    return result


# An action takes its id from its function, also on a worker that has only imported this module.
_share_of_distance.__name__, _merge_distance.__name__ = SHARE, MERGE


def _merge_two_parts(use: Usage) -> None:
    settings = {"metric": "jaccard", "sampling_depth": 1000, **study_inputs(use, "table")}
    shares = [
        run(use, SHARE, names=name, partition=part, num_partitions=2, **settings)[0]
        for part, name in enumerate(("first_", "second_"), 1)
    ]
    run(use, MERGE, shares=shares)


def register(plugin: Plugin) -> None:
    plugin.register_formats(DualityDistanceShareFormat, DualityDistanceShareDirectoryFormat)
    plugin.register_semantic_types(DualityDistanceShare)
    plugin.register_semantic_type_to_format(
        DualityDistanceShare, DualityDistanceShareDirectoryFormat
    )
    rarefied_unifrac = {"metric": "weighted_unifrac", "sampling_depth": 1000}
    plugin.pipelines.register_function(
        function=average_distance,
        name="Distances between samples, averaged over rarefactions",
        description=(
            "One rarefaction throws reads away and adds noise. This rarefies many times, without "
            "replacement, and averages the distances. Samples with too few reads are dropped "
            "and named. With no sampling depth the table is used once as it is, and "
            "Bray-Curtis compares relative abundances. If you only want the ordination, `ordinate` "
            "is quicker, as it writes no matrix."
        ),
        citations=METRIC_CITATIONS,
        examples={
            "rarefied_unifrac": example(
                "average_distance", "table", "phylogeny", **rarefied_unifrac
            ),
            "bray_curtis": example("average_distance", "table", metric="braycurtis"),
        },
        **signature(
            inputs("table", "phylogeny"),
            parameters(*_SETTINGS, num_partitions=_NUM_PARTITIONS),
            _OUTPUTS,
        ),
    )
    plugin.methods.register_function(
        function=_share_of_distance,
        name="Internal step of average-distance: one part",
        description="Sums one part of the rarefactions. `average-distance` runs it for you.",
        citations=METRIC_CITATIONS,
        examples={
            "first_of_two_parts": example(
                SHARE, "table", "phylogeny", num_partitions=2, **rarefied_unifrac
            )
        },
        **signature(
            inputs("table", "phylogeny"),
            parameters(
                *_SETTINGS,
                partition=(Int % Range(1, None), "Which part to compute, counting from 1."),
                num_partitions=_NUM_PARTITIONS,
            ),
            {"share": (DualityDistanceShare, "Sample ids, and this part's share of the mean.")},
        ),
    )
    plugin.methods.register_function(
        function=_merge_distance,
        name="Internal step of average-distance: the merge",
        description="Adds up the parts of one average. `average-distance` runs it for you.",
        examples={"two_parts": _merge_two_parts},
        **signature(
            inputs(shares=(List[DualityDistanceShare], "Every part, each exactly once.")),
            parameters(),
            _OUTPUTS,
        ),
    )
