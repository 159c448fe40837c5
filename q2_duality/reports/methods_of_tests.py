"""What the methods paragraph says of the tests."""

from ..core.distances.metrics import METRICS
from ..core.inference import results
from ..core.inference.abundances import FEWEST_PRESENT, ROOTS_AND_RANKS
from ..core.inference.results import DistanceTest, Plan
from ..core.model.record import Record
from ..core.preparation.transforms import Transform
from ..core.sentences.tables_of_tests import metric_words
from ..core.support.messages import counted, joined
from .paragraph import Methods

# What `constrain` and `analyze` cite in their provenance, beside the metrics.
CITED = (
    *("anderson2001", "mcardle2001", "anderson2017", "hemerik2020", "anderson2006"),
    *("benjamini1995", "storey2004", "genovese2006", "hu2020", "liang1986", "tang2016"),
)
_PERMUTED = {
    results.FREE: "samples were permuted",
    results.BETWEEN: "whole subjects were permuted",
    results.WITHIN: "the sign of each subject's changes was flipped",
    results.BOTH: "subjects' means were permuted and the sign of their changes was flipped",
    results.CROSSED: "subjects, each keeping its own changes, were permuted",
    results.WITHIN_ONLY: "samples were permuted within subjects",
}


def describe_selection(methods: Methods, record: Record) -> None:
    if (where := record.settings.where) is not None:
        methods.add(f"Only {f'samples with {where}' if where else 'selected samples'} were used.")


def describe_tests(methods: Methods, record: Record) -> None:
    statistics, plan = record.statistics, record.statistics.plan
    if statistics.tests and plan is None:
        return _of_an_earlier_release(methods, record)
    if not (rows := statistics.tests or statistics.screen):
        return None
    terms = (*(record.settings.variables or ()), *(record.settings.covariates or ()))
    given = ", each given the others," * bool(plan and len(terms) > 1)
    methods.add(
        f"Terms were tested by PERMANOVA {methods.cite('anderson2001')}{given} with "
        f"{record.settings.permutations:,} permutations. P-values are of the statistic F2, which "
        f"allows for unequal spread {methods.cite('anderson2017')}, with the variances taken from "
        "the model without the term."
    )
    if any("spline(" in term for term in terms):
        methods.add("Curves were natural cubic splines with up to three degrees of freedom.")
    _describe_exchanges(methods, record, rows)
    _describe_repeats(methods, record)
    if plan:
        _describe_groups(methods, record)
        _describe_taxa(methods, record, plan)
    return _describe_depth(methods, record)


def _describe_exchanges(methods: Methods, record: Record, rows: tuple[DistanceTest, ...]) -> None:
    weighted = any(row.scheme != results.WITHIN_ONLY and not row.of_samples for row in rows)
    if weighted and (subject := record.folds.subject):
        methods.add(
            f"Subjects (column {subject}) were the units, and their samples were "
            "weighted as by a random intercept."
        )
    plans = record.statistics.plan.terms if record.statistics.plan else ()
    for plan, test in zip(plans, rows):
        how = _PERMUTED[plan.scheme]
        if plan.scheme in (results.WITHIN, results.BOTH):
            how += f" {methods.cite('hemerik2020')}"
        how += " among those with about as many samples" * plan.by_size
        how += f" within each level of {plan.stratum}" if plan.stratum else ""
        how += f", in all {test.permutations:,} ways instead" if test.enumerated else ""
        methods.add(f"For {plan.term}, {how}.")


def _corrected(methods: Methods, over: str) -> str:
    return f"with false discovery rates over {over} {methods.cite('benjamini1995')}"


def _describe_repeats(methods: Methods, record: Record) -> None:
    statistics = record.statistics
    if statistics.by:
        methods.add(
            f"The tests were repeated within each group of {record.settings.by}, "
            f"{_corrected(methods, 'the groups')}."
        )
    if statistics.screen:
        methods.add(
            f"Each of {counted(len(statistics.screen), 'column')} was tested alone, given any "
            f"covariates, on those of the samples that have it and with up to "
            f"{max(row.permutations for row in statistics.screen):,} permutations, "
            f"{_corrected(methods, 'the columns')}."
        )
    if rows := [row for row in statistics.metrics or () if row.metric != results.OMNIBUS]:
        names: dict[str, None] = {}
        for row in rows:
            key = METRICS[row.metric].citation if row.metric in METRICS else None
            names[metric_words(row) + (f" {methods.cite(key)}" if key else "")] = None
        methods.add(
            f"The tests were made under {joined(list(names))}, and the least p-value was judged by "
            f"the same permutations {methods.cite('tang2016')}."
        )


def _describe_groups(methods: Methods, record: Record) -> None:
    if any(pair.samples < len(record.samples) for pair in record.statistics.pairwise or ()):
        over = "the pairs of each term"
        methods.add(
            f"Each pair of groups was tested on its own samples, {_corrected(methods, over)}."
        )
    if record.statistics.dispersion:
        methods.add(
            "Dispersion was compared by PERMDISP, on the distances to each group's centroid "
            f"{methods.cite('anderson2006')}, given the other terms and corrected for small groups."
        )


def _describe_taxa(methods: Methods, record: Record, plan: Plan) -> None:
    settings, total = record.settings, plan.tested + plan.untested
    rows = f"taxa at the rank of {settings.level}" if settings.level else "features"
    unit = (
        "subjects"
        if results.FEWEST_SUBJECTS <= len(set(plan.subjects)) < len(plan.subjects)
        else "samples"
    )
    least = f"{FEWEST_PRESENT} {unit}"
    if settings.min_prevalence is not None:
        least = (
            f"{100 * settings.min_prevalence:g}% of the samples"
            if settings.min_prevalence
            else "one sample"
        )
    scales = (
        "the square roots and the ranks of their relative abundances, taking the larger statistic"
    )
    if plan.scales != ROOTS_AND_RANKS:
        scales = Transform(plan.scales[0]).rule.words
    weighted = "."
    if settings.min_prevalence is None:
        weighted = (
            f", weighting each by the root of its prevalence {methods.cite('genovese2006')}; those "
            "in under 10% of the samples together counted for at most a tenth as much as the rest."
        )
    methods.add(
        f"Of {total:,} {rows}, the {plan.tested:,} found in at least {least} were tested "
        f"by the same exchanges {methods.cite('hu2020')}, on {scales}. The false discovery rate "
        f"was controlled with an estimate of how many do not differ {methods.cite('storey2004')}"
        f"{weighted}"
    )
    if record.statistics.contrasts:
        methods.add(
            "Fold changes are ratios of means from a log-linear model of the same terms, with 95% "
            f"intervals from sandwich variances {methods.cite('liang1986')} corrected for small "
            "samples."
        )


def _describe_depth(methods: Methods, record: Record) -> None:
    statistics = record.statistics
    for test in statistics.tests or ():
        if test.depth_cap:
            methods.add(
                f"Because depth followed {test.variable}, deeper samples were rarefied to "
                f"{test.depth_cap:,} reads for the tests of single "
                f"{'taxa' if record.settings.level else 'features'}"
                f"{' and for the p-values of the distances' if test.remeasured else ''}."
            )
    if any(row.remeasured for row in (*(statistics.by or ()), *(statistics.screen or ()))):
        methods.add("Where depth followed a repeated test's term, its p-value is at an even depth.")


def _of_an_earlier_release(methods: Methods, record: Record) -> None:
    release = "0.1.0" if record.statistics.model is None else "0.2.0"
    methods.add(
        f"Each variable was tested by PERMANOVA {methods.cite('anderson2001')} given the other "
        f"terms, with {record.settings.permutations:,} permutations, and so was each "
        f"{'taxon' if record.settings.level else 'feature'}, {_corrected(methods, 'them')}. "
        f"These tests are those of q2-duality {release}, which later releases have replaced."
    )
    _describe_depth(methods, record)
