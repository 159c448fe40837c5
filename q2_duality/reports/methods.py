"""The methods paragraph of a report, and its references."""

from collections import Counter

import pandas as pd

from ..core.distances.metrics import METRICS
from ..core.model.ordination import Ordination
from ..core.model.record import Record
from ..core.model.settings import Settings
from ..core.preparation.transforms import Transform
from ..core.support.messages import counted, joined
from .methods_of_tests import describe_selection, describe_tests
from .paragraph import Methods
from .samples import why_dropped

_CORRECTION_NAMES = {"sqrt": "square-root", "lingoes": "Lingoes", "cailliez": "Cailliez"}
_PCOA = ("principal coordinates analysis", "gower1966")
_ANALYSES = {
    "decompose": _PCOA,
    "ordinate": _PCOA,
    "pcoa": _PCOA,
    "constrain": ("distance-based redundancy analysis", "mcardle2001"),
    "pca": ("principal component analysis", "legendre2012"),
    "ca": ("correspondence analysis", "legendre2012"),
    "dca": ("detrended correspondence analysis", "hill1980"),
    "nmds": ("non-metric multidimensional scaling", "kruskal1964"),
}


def describe_table(model: Ordination) -> str | None:
    """The model's transform, where it had a choice of one."""
    record = model.record
    if record.preparation is None or model.features_are_points:
        return None
    scaled = ", scaled to unit variance" if record.settings.standardize else ""
    return record.preparation.transform.words + scaled


def describe_correction(correction: str) -> str:
    return f", after the {_CORRECTION_NAMES[correction]} correction" if correction != "none" else ""


def describe_metric(model: Ordination) -> str | None:
    metric = model.record.settings.known_metric
    return metric and f"{METRICS[metric].words} distances"


def cite_metric(methods: Methods, name: str) -> str:
    metric = METRICS[name]
    source = f" {methods.cite(metric.citation)}" if metric.citation else ""
    return f"{metric.words} distances{source}"


def describe_model(model: Ordination) -> Methods:
    """What was done, in the order in which it was done."""
    methods, record = Methods(), model.record
    if record.is_shared_map:
        blurred = (
            "carry noise that hides each subject's influence" if record.has_noise else "are rounded"
        )
        methods.add(
            "This is a shared map: its points are random stand-ins for the reference samples, and "
            f"its arrows and other numbers {blurred}. It was made from the following analysis."
        )
    describe_selection(methods, record)
    _describe_dropped(methods, record)
    _describe_distances(methods, record)
    _describe_axes(methods, record)
    _describe_search(methods, record)
    if table := describe_table(model):
        level = record.settings.level  # the distances stay those of the features
        was = f"For the loadings, the table was summed by {level} and" if level else "The table was"
        methods.add(f"{was} analysed as {table}.")
    _describe_loadings(methods, record)
    describe_tests(methods, record)
    methods.add(f"The random seed was {record.folds.random_seed}.")
    return methods


def describe_intervals(methods: Methods, stability: pd.DataFrame) -> None:
    first = stability.iloc[0]
    sentence = f"Loadings are given with {100 * first['confidence']:g}% bootstrap intervals"
    # Tables from the first release record neither of these.
    if "replicates" in first:
        sentence += f", from {counted(int(first['replicates']), 'replicate')}"
    if "units" in first:
        units = counted(int(first["units"]), "subject" if first["by_subject"] else "sample")
        whole = ", each with all of its samples" if first["by_subject"] else ""
        sentence += f" that resampled the {units}{whole}"
    methods.add(f"{sentence}.")


def _describe_dropped(methods: Methods, record: Record) -> None:
    if counts := Counter(why_dropped(record).values()):
        kinds = [f"{reason} (n = {count:,})" for reason, count in counts.most_common()]
        methods.add(f"Samples were left out if they had {' or '.join(kinds)}.")


def _describe_distances(methods: Methods, record: Record) -> None:
    settings, sampling = record.settings, record.preparation and record.preparation.sampling
    distances = "the given distances"
    if name := settings.known_metric:
        distances = cite_metric(methods, name)
        if settings.metric_pseudocount:
            distances += f" (pseudocount {settings.metric_pseudocount:g})"
    if not (sampling and (depth := sampling.sampling_depth)):
        if name:
            # Other programs compute Bray-Curtis from the counts themselves.
            metric = METRICS[name]
            scaled = Transform(metric.transform).rule.sums_to_one and not metric.needs_tree
            between = " between relative abundances" if scaled else ""
            methods.add(f"Samples were compared by {distances}{between}.")
        return
    rarefied = (
        f"averaged over {sampling.iterations:,} rarefactions to {depth:,} reads"
        if sampling.iterations > 1
        else f"rarefied once to {depth:,} reads"
    )
    if name and not settings.metric_stated:
        methods.add(f"Samples were compared by {distances}, {rarefied}.")
    else:  # how often the user's own distances were rarefied is not known
        methods.add(
            f"Samples were compared by {distances}, at a depth of {depth:,} reads. The table was "
            f"{rarefied}."
        )


def _describe_axes(methods: Methods, record: Record) -> None:
    settings, samples = record.settings, counted(len(record.samples), "sample")
    if record.kind == "explain":
        turned = ", turned to its principal axes," if settings.rotated else ""
        methods.add(f"An existing ordination of {samples}{turned} was related to the table.")
        return
    analysis, source = (
        _PCOA
        if record.statistics.constrained_axes == 0 and not settings.variables
        else _ANALYSES[record.kind]
    )
    methods.add(
        f"The {samples} were ordinated by {analysis} {methods.cite(source)}{_variant(settings)}"
        f"{describe_correction(settings.correction or 'none')}."
    )
    if settings.landmarks:
        methods.add(
            f"The axes are approximate: they were fitted on {settings.landmarks:,} landmark "
            f"samples and the rest were placed on them {methods.cite('gower1968')}, with an error "
            f"in held-out samples of up to {record.statistics.landmark_error:.1%} of an axis's "
            "spread."
        )


def _variant(settings: Settings) -> str:
    """The end of the sentence that names the method."""
    allowing = f", allowing for {joined(settings.covariates)}" if settings.covariates else ""
    if settings.variables or allowing:
        return (f" on {joined(settings.variables)}" if settings.variables else "") + allowing
    if settings.segments:
        rescaled = "with" if settings.rescale else "without"
        return f", detrending by {settings.segments} segments, {rescaled} nonlinear rescaling"
    if settings.degree:
        return f", detrending by polynomials of degree {settings.degree}"
    return f", in scaling {settings.scaling}" if settings.scaling else ""


def _describe_search(methods: Methods, record: Record) -> None:
    statistics = record.statistics
    if statistics.stress is None:
        return
    if statistics.missing_pairs:
        above = record.settings.missing_above
        methods.add(
            f"The map ignores {counted(statistics.missing_pairs, 'distance')}, missing"
            + ("." if above is None else f" or above {above:g}.")
        )
    # A shared map does not say how the search went.
    starts = "" if statistics.restarts is None else ", starting from the principal coordinates"
    if statistics.restarts:
        starts += (
            f" and {counted(statistics.restarts, 'random restart')}, of which "
            f"{statistics.recurrences} found the best map again"
        )
    methods.add(
        f"The stress in {counted(record.samples.shape[1], 'dimension')} was "
        f"{statistics.stress:.3f} (Kruskal's stress-1, weak ties){starts}."
    )


def _describe_loadings(methods: Methods, record: Record) -> None:
    axes, folds, method = record.axes, record.folds, record.settings.method
    if method and not record.is_shared_map:
        methods.add(
            f"Feature loadings were found by {method.replace('-', ' ')} "
            f"{methods.cite('satten2017')}, with {len(axes)} fitted and "
            f"{record.samples.shape[1]} reported {'axis' if len(axes) == 1 else 'axes'}."
        )
    if method and record.loadings is not None and "arrow_1" in record.loadings:
        source = f" {methods.cite('satten2017')}" if record.is_shared_map else ""
        methods.add(f"Arrows show the least-squares regression of the table on the axes{source}.")
    elif method and record.is_shared_map:
        methods.add(
            f"Arrows are loadings by {method.replace('-', ' ')} {methods.cite('satten2017')}."
        )
    _describe_shares(methods, record)
    if "r_squared_cv" in axes:
        together = ", keeping near-duplicate samples together" if folds.near_duplicates else ""
        if folds.subject:
            together = f", keeping samples with the same {folds.subject} together"
        methods.add(
            f"How well the features predict each axis was measured by {folds.count}-fold "
            f"cross-validation{together}."
        )


def _describe_shares(methods: Methods, record: Record) -> None:
    if record.loadings is None or "axis_1_share" not in record.loadings:
        return
    among = "between samples"
    if (error := record.statistics.share_error) is not None:
        among += (
            ", estimated from a random part of the samples or rarefactions (standard error up to "
            f"{100 * error:.2g} percentage points)"
        )
    methods.add(
        f"Each axis was split among the features by their parts in the distances {among}. A "
        "taxon's share of an axis is the sum of its features' shares."
    )
