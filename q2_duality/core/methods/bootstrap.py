"""Bootstrap intervals for the loadings of `decompose`."""

from numbers import Real

import numpy as np
import pandas as pd

from ..axes.axes import Axes
from ..data.folds import subject_codes
from ..data.ids import numbered
from ..data.matrix import DistancesLike, as_square
from ..data.phylogeny import PhylogenyLike
from ..data.table import TableLike
from ..inference.intervals import (
    DISTINCT_SEPARATION,
    interval,
    limits_of_intervals,
    separations,
    top_frequency,
)
from ..inference.resampling import Resampler, draw_counts
from ..support.messages import check_whole, taking_notes, warn
from ..support.resources import parallel_map, progress, require_memory, thread_count, use_threads
from .steps.loadings import Loadings
from .steps.study import Options, study_of_distances


def bootstrap(
    table: TableLike,
    distance_matrix: DistancesLike,
    replicates: int = 200,
    confidence: float = 0.9,
    top_n: int = 10,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "orthogonal-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: pd.Series | None = None,
    correction: str = "none",
    random_seed: int = 0,
    threads: int | None = None,
    phylogeny: PhylogenyLike | None = None,
    sampling_depth: int | None = None,
    iterations: int = 100,
    metric: str | None = None,
) -> pd.DataFrame:
    """How far the loadings of `decompose` would move in another study of the same size.

    Parameters not described here are those of `decompose`; give the same values.

    Parameters
    ----------
    replicates : int
        How many times to resample and refit.
    confidence : float
        The coverage that the intervals aim for.
    top_n : int
        `top_frequency` is how often a feature is among this many largest contributions.
    subject : Series, optional
        By sample id. Whole subjects are resampled.

    Returns
    -------
    DataFrame
        Features x (`axis_k`, `axis_k_low`, `axis_k_high` for each axis; `contribution`,
        `contribution_low`, `contribution_high`; `top_frequency`). Constant columns give
        `confidence`, `top_n`, `replicates`, `units` (how many samples or subjects were resampled),
        `by_subject`, `axis_k_separation` (the gap to the nearest eigenvalue, in standard
        errors) and `axis_k_distinct` (1 if the axis can be read apart from the others).
    """
    options = Options(
        number_of_dimensions=number_of_dimensions,
        fitted_dimensions=fitted_dimensions,
        method=method,
        transform=transform,
        pseudocount=pseudocount,
        subject=subject,
        random_seed=random_seed,
        phylogeny=phylogeny,
        sampling_depth=sampling_depth,
        iterations=iterations,
        metric=metric,
    )
    check_whole("replicates", replicates, 2)
    check_whole("top_n", top_n, 1)
    if not (isinstance(confidence, Real) and 0 < confidence < 1):
        raise ValueError(f"`confidence` is {confidence!r}, but must lie between 0 and 1.")
    with use_threads(threads), taking_notes():
        study, gower = study_of_distances(
            table, as_square(distance_matrix), options, correction=correction
        )
        n, p = study.table.values.shape
        require_memory(
            (8 + 4 * thread_count()) * n**2 + 8 * replicates * p * (min(study.reported, n) + 2),
            f"Drawing {replicates:,} replicates of {n:,} samples and {p:,} features",
            "Use fewer replicates, threads or samples, or filter out rare features.",
        )
        subjects = subject_codes(gower.ids, subject)
        fit = Loadings.fit(study, Axes.principal(*gower.leading_axes(study.fitted), gower.trace))
        fit.statistics(None)  # for its warnings
        resampler = Resampler(gower.dense(), fit.X, fit.coordinates, method, study.fitted)
        refits = _refits(resampler, subjects, replicates, random_seed)
        separation = separations(gower, fit.reported, subjects)

    loadings, axes, columns = fit.features(), numbered("axis", fit.reported), {}
    for name, values in zip([*axes, "contribution"], refits):
        columns[name] = loadings[name].to_numpy()
        ends = interval(columns[name], values, confidence)
        columns[f"{name}_low"], columns[f"{name}_high"] = ends if name in axes else ends.clip(0, 1)
    columns["top_frequency"] = top_frequency(refits[-1], top_n)
    constants = {"confidence": float(confidence), "top_n": int(top_n)}
    for axis, gap in zip(axes, separation.min(axis=1)):
        constants[f"{axis}_separation"] = gap
        constants[f"{axis}_distinct"] = int(gap >= DISTINCT_SEPARATION)
    units = int(subjects.max()) + 1
    constants |= {"replicates": int(replicates), "units": units, "by_subject": int(units < n)}
    _warn_of_close_axes(separation)
    for note in limits_of_intervals(
        units=units, by_subject=units < n, replicates=replicates, confidence=confidence
    ):
        warn(note)
    return pd.DataFrame(columns | constants, index=loadings.index)


def _refits(
    resampler: Resampler, subjects: np.ndarray, replicates: int, random_seed: int
) -> np.ndarray:
    """(axes + 1, replicates, features): the loadings on each axis, then the contributions."""
    refits = np.empty((resampler.coordinates.shape[1] + 1, replicates, resampler.X.shape[1]))

    def refit(number: int) -> None:
        W, refits[-1, number] = resampler.refit(draw_counts(subjects, (random_seed, number)))
        refits[:-1, number] = W.T

    step = 4 * thread_count()
    for start in progress(range(0, replicates, step), "Resampling"):
        parallel_map(refit, range(start, min(start + step, replicates)))
    return refits


def _warn_of_close_axes(separation: np.ndarray) -> None:
    close = np.argwhere(np.triu(separation < DISTINCT_SEPARATION)) + 1
    if len(close):
        pairs = "; ".join(f"axes {k} and {other}" for k, other in close)
        warn(
            f"Some axes are too close in eigenvalue to be read apart: {pairs}. Another study "
            "could swap or mix them, so read their loadings together, or use `contribution`."
        )
