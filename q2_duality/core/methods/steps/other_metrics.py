"""The further distances of `other_metrics`."""

from dataclasses import replace

from ...axes.gower import Gower
from ...data.table import Table
from ...distances.measure import Measure
from ...distances.metrics import METRICS
from ...inference.formula import Names
from ...preparation.depths import Depths
from ...preparation.rarefaction import Rarefaction
from ...preparation.transforms import Transform
from ...support.messages import check_choice, listed
from .asked import ALL
from .evidence import Samples
from .study import Options, Study


def other_measures(
    asked: Names, study: Study, options: Options
) -> dict[str, tuple[Measure, Table]]:
    """Each with the table that it measures. They share the study's rarefaction.

    If nothing was said of that, presence and absence are compared at the smallest depth, which
    loses no sample.
    """
    table, sampling, depths = study.table, study.preparation.sampling, Depths.of(study.table)
    measures = {}
    for name in _names(asked, table, options):
        check_choice("other_metrics", name, METRICS)
        own, rarefaction = table, sampling.rarefaction
        if not (rule := Transform(METRICS[name].transform).rule).raw:
            table.require_abundances()
        if rule.binary and options.sampling_depth is None and depths.differ and depths.least_usual:
            own = depths.counts(table)
            if len(blanks := own.samples[own.totals < depths.least_usual]):
                raise ValueError(
                    f"{name!r} would be rarefied to the smallest sample, but there are few or no "
                    f"reads in {listed(blanks, 'sample')}. Leave them out with `where`."
                )
            rarefaction = Rarefaction(
                int(own.totals.min()), options.iterations, options.random_seed
            )
        if name != study.metric:
            measure = Measure.for_table(
                own, name, options.phylogeny, rarefaction, options.pseudocount
            )
            measures[name] = measure, own
    return measures


def measured(samples: Samples, measure: Measure, table: Table) -> Samples:
    distances = measure.within(table, measure.precision(table))
    gower = Gower(distances, table.samples, samples.gower.correction.name)
    return replace(samples, gower=gower, measure=measure)


def _names(asked: Names, table: Table, options: Options) -> list[str]:
    if asked != ALL:
        names = asked.split(",") if isinstance(asked, str) else asked
        return [*filter(None, map(str.strip, names))]
    logs_defined = table.holds_counts or options.pseudocount

    def suits(name: str) -> bool:
        rule = Transform(METRICS[name].transform).rule
        has_tree = options.phylogeny is not None or not METRICS[name].needs_tree
        return bool(has_tree and not rule.raw and (logs_defined or not rule.fills_zeros))

    return [*filter(suits, METRICS)]
