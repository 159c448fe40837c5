"""From a table, and a tree, straight to loadings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..axes.axes import Axes
from ..axes.gower import Correction, Gower
from ..axes.landmarks import FEWEST_HELD_OUT, landmark_axes, require_accuracy
from ..data.phylogeny import PhylogenyLike
from ..data.table import Table, TableLike
from ..distances.measure import Measure
from ..linalg.triangle import Triangle
from ..model.ordination import Ordination
from ..model.statistics import Statistics
from ..placement.exact_route import distance_reference
from ..placement.records import DistanceReference
from ..support.messages import check_whole, remark, taking_notes
from ..support.resources import require_memory, use_threads
from .steps.loadings import Loadings
from .steps.measuring import ready_to_measure
from .steps.study import Options, Study, study_of_metric

_Fit = tuple[Loadings, Statistics, DistanceReference, Gower]


def ordinate(
    table: TableLike,
    metric: str,
    phylogeny: PhylogenyLike | None = None,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "orthogonal-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: pd.Series | None = None,
    correction: str = "none",
    sampling_depth: int | None = None,
    iterations: int = 100,
    landmarks: int | None = None,
    random_seed: int = 0,
    threads: int | None = None,
    min_depth: int | None = None,
) -> Ordination:
    """`decompose` on the distances of `average_distance`, which are never held as a full matrix.

    Parameters not described here are those of these two functions.

    Parameters
    ----------
    transform : str
        'auto' takes the one that suits the metric. Any but relative abundance is averaged over
        the same rarefactions as the distances.
    landmarks : int, optional
        Approximate: fit the axes on this many samples and place the rest, in time and memory
        linear in the samples. `statistics["landmark_error"]` is the measured error; above
        25% the fit is refused.
    """
    options = Options(
        number_of_dimensions=number_of_dimensions,
        fitted_dimensions=fitted_dimensions,
        method=method,
        transform=transform,
        pseudocount=pseudocount,
        subject=subject,
        random_seed=random_seed,
    )
    corrected = Correction(correction)
    if landmarks is not None:
        check_whole("landmarks", landmarks, 3)
    with use_threads(threads), taking_notes() as notes:
        kept, sampling, measure = ready_to_measure(
            table,
            metric,
            phylogeny=phylogeny,
            pseudocount=pseudocount,
            sampling_depth=sampling_depth,
            iterations=iterations,
            min_depth=min_depth,
            random_seed=random_seed,
            also=options.chosen,
        )
        study = study_of_metric(kept, sampling, options, measure)
        count = (
            int(landmarks)
            if landmarks and landmarks + FEWEST_HELD_OUT <= len(kept.samples)
            else None
        )
        loadings, statistics, reference, gower = (
            _by_landmarks(study, measure, corrected, count)
            if count
            else _exactly(study, measure, corrected)
        )
        settings = replace(
            loadings.settings,
            proportion_of="distances",
            correction=correction,
            metric=metric,
            metric_pseudocount=measure.pseudocount,
            landmarks=count,
        )
        return loadings.ordination(
            "ordinate",
            settings=settings,
            statistics=statistics,
            distance_reference=reference,
            shares=loadings.shares(measure, gower, measured=True),
            notes=notes,
        )


def _exactly(study: Study, measure: Measure, correction: Correction) -> _Fit:
    gower = Gower(_exact_distances(study.table, measure), study.table.samples, correction.name)
    axes = Axes.principal(*gower.leading_axes(study.fitted), gower.trace)
    loadings = Loadings.fit(study, axes)
    formula = gower.formula(axes.weights(loadings.reported))
    reference = distance_reference(gower, formula, folds=study.folds.labels)
    return loadings, loadings.statistics(loadings.beyond_chance(gower)), reference, gower


def _by_landmarks(study: Study, measure: Measure, correction: Correction, count: int) -> _Fit:
    found = landmark_axes(
        study.table, measure, count=count, correction=correction, fitted=study.fitted
    )
    require_accuracy(found.errors[: study.reported], count)
    loadings = Loadings.fit(study, found.axes)
    error = float(found.errors[: loadings.reported].max())
    remark(
        f"Approximate: the axes come from {count:,} landmarks. By the exact distances of other "
        f"samples, coordinates are off by up to {error:.1%} of an axis's spread."
    )
    formula = found.formula.leading(loadings.reported)
    reference = distance_reference(
        found.gower, formula, folds=study.folds.labels, anchors=found.positions
    )
    statistics = loadings.statistics(loadings.beyond_chance(found.gower))
    return loadings, replace(statistics, landmark_error=error), reference, found.gower


def _exact_distances(table: Table, measure: Measure) -> Triangle:
    n = len(table.samples)
    dtype = measure.precision(table)
    require_memory(
        Triangle.length(n) * np.dtype(dtype).itemsize + 8000 * n + 100 * table.values.nnz,
        f"The exact ordination of {n:,} samples",
        "Set `landmarks` (2000 suits most studies) for a close approximation in little memory.",
    )
    return measure.within(table, dtype)
