"""The steps before any loadings: checking the options, and preparing the table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...axes.gower import Gower
from ...data.folds import Folds
from ...data.ids import require_samples
from ...data.matrix import Square
from ...data.phylogeny import PhylogenyLike
from ...data.table import Table, TableLike, as_table
from ...distances.candidates import Candidates
from ...distances.identity import exact_measures, require_agreement
from ...distances.measure import Measure
from ...distances.metrics import METRICS
from ...distances.recognition import Choice, transform_for_distances, transform_for_map
from ...duality.solutions import METHODS, MOST_REGRESSION_AXES, fits_every_axis
from ...linalg.lowrank import SparseLowRank
from ...preparation.preparation import Preparation
from ...preparation.sampling import Sampling
from ...preparation.transforms import TRANSFORMS, Transform
from ...support.messages import check_choice, check_whole, counted
from ...support.resources import require_memory

DEFAULT_FITTED = 50
ASKED_FOR = "It was asked for."


@dataclass(frozen=True, eq=False, kw_only=True)
class Options:
    """The parameters of `decompose`, which every fit of loadings shares."""

    number_of_dimensions: int = 3
    fitted_dimensions: int | None = None
    method: str = METHODS[0]
    transform: str = "auto"
    pseudocount: float | None = None
    subject: pd.Series | None = None
    random_seed: int = 0
    phylogeny: PhylogenyLike | None = None
    sampling_depth: int | None = None
    iterations: int = 100
    metric: str | None = None  # what the user's own distances are

    def __post_init__(self) -> None:
        check_whole("number_of_dimensions", self.number_of_dimensions, 1)
        if self.fitted_dimensions is not None:
            check_whole("fitted_dimensions", self.fitted_dimensions, 1)
        check_choice("method", self.method, METHODS)
        check_choice("transform", self.transform, ("auto", *TRANSFORMS))
        if self.metric is not None:
            check_choice("metric", self.metric, METRICS)

    @property
    def chosen(self) -> Transform | None:
        """The transform that was asked for; None for 'auto'."""
        return None if self.transform == "auto" else Transform(self.transform)


@dataclass(frozen=True, eq=False, kw_only=True)
class Study:
    """A table that is ready for a fit, with the settings of that fit.

    Attributes
    ----------
    table : the samples that are analysed, before their transform
    reported, fitted : the most axes to report and to fit
    metric : that of the distances, if it is known and not merely guessed
    measure : what computes it; None also for a UniFrac whose tree was not given
    stated : whether only the user's word names it, as the table does not give those very distances
    given : whether the distances or the ordination are the user's own
    features : what the distances are of, if `table` is its sums by taxon
    """

    table: Table
    preparation: Preparation
    transform_reason: str
    folds: Folds
    method: str
    reported: int
    fitted: int
    metric: str | None = None
    measure: Measure | None = None
    stated: bool = False
    given: bool = True
    features: Table | None = None

    @classmethod
    def of(
        cls, table: Table, sampling: Sampling, options: Options, *, transform: str, reason: str
    ) -> "Study":
        require_samples(table.samples)
        fitted = _axes_to_fit(table, options)
        chosen = Transform.for_table(transform, table, options.pseudocount)
        folds = Folds.of(
            table.samples, subject=options.subject, random_seed=options.random_seed, table=table
        )
        folds.remark_on_near_duplicates()
        return cls(
            table=table,
            preparation=Preparation.of(table, sampling, chosen),
            transform_reason=reason,
            folds=folds,
            method=options.method,
            reported=int(options.number_of_dimensions),
            fitted=fitted,
        )

    def collapsed(self, taxa: Table, options: Options, *, transform: str, reason: str) -> "Study":
        """The same samples and distances, with the table summed into `taxa`."""
        chosen = Transform.for_table(transform, taxa, options.pseudocount)
        return replace(
            self,
            table=taxa,
            features=self.table,
            preparation=Preparation.of(taxa, self.preparation.sampling, chosen),
            transform_reason=reason,
            fitted=_axes_to_fit(taxa, options),
        )

    @cached_property
    def uncentred(self) -> SparseLowRank:
        return self.preparation.transformed(self.table)

    @cached_property
    def X(self) -> SparseLowRank:
        """The transformed table, centred."""
        return varying(self.uncentred, self.preparation.transform)


def study_of_metric(table: Table, sampling: Sampling, options: Options, measure: Measure) -> Study:
    """For a table whose distances are to be measured here."""
    study = _with_transform(table, sampling, options, _suiting(measure.metric, options.pseudocount))
    return replace(study, metric=measure.metric, measure=measure, given=False)


def study_of_distances(
    table: TableLike,
    square: Square,
    options: Options,
    *,
    correction: str,
    dropped: Mapping[str, str] | None = None,
    for_tests: bool = False,
) -> tuple[Study, Gower]:
    """For a table and the user's own distances; `dropped` says why any were taken out of those."""
    matched = as_table(table).select(square.ids, "distance matrix")
    gower = Gower.of_square(*square, correction, for_tests)
    return study_of_square(matched, square, options, dropped=dropped), gower


def study_of_square(
    table: TableLike,
    square: Square,
    options: Options,
    *,
    dropped: Mapping[str, str] | None = None,
) -> Study:
    """As `study_of_distances`, where no principal coordinates are needed."""
    counts, sampling = _matched(table, square.ids, "distance matrix", options)
    sampling = sampling.dropping(dropped or {})
    tried = Candidates(counts, options.phylogeny, sampling.rarefaction, options.pseudocount)
    exact = exact_measures(square.values, tried)
    if (metric := options.metric or next((each.metric for each in exact), None)) is None:
        guess = None if options.chosen else transform_for_distances(square.values, tried)
        return _with_transform(counts, sampling, options, guess)
    measure, stated = tried.measures.get(metric), all(each.metric != metric for each in exact)
    if stated:
        _require_measurable(metric, counts, sampling, options)
        require_agreement(metric, square.values, tried, exact)
    suiting = _suiting(metric, measure.pseudocount if measure else None)
    study = _with_transform(counts, sampling, options, suiting)
    return replace(study, metric=metric, measure=measure, stated=stated)


def _require_measurable(metric: str, table: Table, sampling: Sampling, options: Options) -> None:
    transform = Transform.for_table(METRICS[metric].transform, table, options.pseudocount)
    sampling.rarefaction.check_transform(transform)
    if not transform.rule.raw:
        table.require_abundances()


def study_of_map(
    table: TableLike, ids: pd.Index, coordinates: np.ndarray, options: Options, *, orthogonal: bool
) -> Study:
    """For a table and the user's own ordination."""
    counts, sampling = _matched(table, ids, "ordination", options)
    if metric := options.metric:  # of a matrix with gaps, which cannot be checked
        study = _with_transform(counts, sampling, options, _suiting(metric, options.pseudocount))
        return replace(study, metric=metric, stated=True)
    guess = None
    if options.chosen is None:
        tried = Candidates(counts, pseudocount=options.pseudocount)
        guess = transform_for_map(coordinates, tried, orthogonal=orthogonal)
    return _with_transform(counts, sampling, options, guess)


def _matched(
    table: TableLike, ids: pd.Index, source: str, options: Options
) -> tuple[Table, Sampling]:
    sampling, counts = Sampling.keeping_all(
        as_table(table).select(ids, source),
        raw=options.chosen is not None and options.chosen.rule.raw,
        sampling_depth=options.sampling_depth,
        iterations=options.iterations,
        random_seed=options.random_seed,
    )
    return counts, sampling


def _suiting(metric: str, pseudocount: float | None) -> Choice:
    transform = Transform(METRICS[metric].transform, pseudocount)
    compared = f"The {METRICS[metric].words} distances compare {transform.rule.words}"
    return Choice(transform, f"{compared}, so the loadings do too.")


def _with_transform(
    table: Table, sampling: Sampling, options: Options, automatic: Choice | None
) -> Study:
    """The one place where 'auto' is settled."""
    if options.chosen is not None or automatic is None:
        return Study.of(table, sampling, options, transform=options.transform, reason=ASKED_FOR)
    transform, reason = automatic
    options = replace(options, pseudocount=transform.pseudocount)
    return Study.of(table, sampling, options, transform=transform.name, reason=reason)


def varying(uncentred: SparseLowRank, transform: Transform) -> SparseLowRank:
    """The transformed table, centred; refused if nothing is then left."""
    X = uncentred.centred()
    if not X.sum_of_squares:
        raise ValueError(
            f"After the transform {transform.name!r}, all {X.shape[0]:,} samples are the same in "
            f"the table's {counted(X.shape[1], 'feature')}, so no feature can make or explain an "
            "axis. Check the table, or choose another transform."
        )
    return X


def most_axes(table: Table) -> int:
    """How many axes the centred table can span, all of which orthogonal regression fits."""
    return min(len(table.samples) - 1, len(np.unique(table.values.indices)))


def _axes_to_fit(table: Table, options: Options) -> int:
    asked = options.fitted_dimensions
    fitted = int(asked or max(DEFAULT_FITTED, options.number_of_dimensions))
    if fits_every_axis(options.method):
        fitted = most_axes(table)
        if fitted > MOST_REGRESSION_AXES:
            raise ValueError(
                f"Orthogonal regression must fit all {fitted:,} axes, and its limit is "
                f"{MOST_REGRESSION_AXES:,}. Use the default method, 'orthogonal-decomposition', "
                "whose loadings are much the same."
            )
        if asked is not None and asked < fitted:
            raise ValueError(
                f"`fitted_dimensions` is {asked}, but orthogonal regression must fit all {fitted} "
                "axes: on fewer it overfits rare features. Leave `fitted_dimensions` unset."
            )
    n, p = table.values.shape
    axes = min(fitted, n)
    require_memory(
        (n + p) * (24 * axes + 120 * min(options.number_of_dimensions, axes)),
        f"Fitting {axes:,} axes to {p:,} features",
        "Lower `number_of_dimensions` or `fitted_dimensions`, or filter out rare features.",
    )
    return fitted
