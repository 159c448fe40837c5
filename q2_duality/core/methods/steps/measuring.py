"""The steps before distances are computed from a table."""

from ...data.phylogeny import PhylogenyLike
from ...data.table import Table, TableLike, as_table
from ...distances.measure import Measure
from ...distances.metrics import METRICS
from ...preparation.depths import Depths, as_counts
from ...preparation.sampling import Sampling, suggest_depth
from ...preparation.transforms import Transform
from ...support.messages import check_choice, warn


def ready_to_measure(
    table: TableLike,
    metric: str,
    *,
    phylogeny: PhylogenyLike | None,
    pseudocount: float | None,
    sampling_depth: int | None,
    iterations: int,
    min_depth: int | None,
    random_seed: int,
    also: Transform | None = None,
) -> tuple[Table, Sampling, Measure]:
    """The samples that are kept, and the metric; they must `also` suit that transform."""
    check_choice("metric", metric, METRICS)
    transform = Transform(METRICS[metric].transform)
    sampling, kept = Sampling.choosing(
        as_table(table),
        raw=transform.rule.raw and (also is None or also.rule.raw),
        min_depth=min_depth,
        sampling_depth=sampling_depth or 0,
        iterations=iterations,
        random_seed=random_seed,
    )
    measure = Measure.for_table(kept, metric, phylogeny, sampling.rarefaction, pseudocount)
    if transform.rule.binary and sampling_depth is None:
        _require_even_depth(kept, metric)
    return kept, sampling, measure


def _require_even_depth(table: Table, metric: str) -> None:
    """Deeper samples hold more features, so presence and absence would show the depth."""
    depths = Depths.of(table)
    effect = f"{metric!r} would mostly show that difference unless they are rarefied"
    if depths.hidden:
        warn(
            "The table's proportions are rounded too coarsely to tell how many reads each sample "
            f"had. If those differ, {effect}. Use the table of counts to be sure."
        )
    if depths.reads is None or not depths.differ:
        return
    span = f"from {depths.reads.min():,.0f} to {depths.reads.max():,.0f}"
    advice = suggest_depth(depths.reads)
    if depths.inferred:
        if depths.rounded or not as_counts(table).holds_counts:
            advice = "Use the table of counts, or set `sampling_depth` to 0 to skip rarefaction."
        raise ValueError(
            "The table's values are proportions of counts, by which the samples seem to have had "
            f"{span} reads, and {effect}. {advice}"
        )
    if not depths.least_usual:
        raise ValueError(
            f"The samples' totals run {span}. If those reflect how thoroughly each was sampled, "
            f"{effect}. {advice} Do that for plant cover, or if the totals measure how much lives "
            "at each site."
        )
    raise ValueError(f"The samples have {span} reads, and {effect}. {advice}")
