"""Loadings for an ordination that the user already has."""

from dataclasses import replace

import numpy as np
import pandas as pd
import skbio

from ..axes.axes import Axes
from ..axes.chance import given_axes_beyond_chance
from ..data.ids import as_ids
from ..data.table import TableLike, check_scale
from ..linalg.eigen import axis_signs, non_null
from ..model.ordination import Ordination
from ..model.record import Record
from ..support.messages import counted, listed, remark, taking_notes
from ..support.resources import use_threads
from .steps.loadings import Loadings
from .steps.nmds_loadings import nmds_with_loadings
from .steps.study import Options, study_of_map

# Cosine up to which axes count as orthogonal: files with six digits stay well within it.
_ORTHOGONAL = 1e-5


def explain(
    table: TableLike,
    ordination: skbio.OrdinationResults | Ordination,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "orthogonal-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: pd.Series | None = None,
    random_seed: int = 0,
    threads: int | None = None,
) -> Ordination:
    """The features that drive each axis of any ordination: PCoA, RPCA, UMAP, NMDS.

    Null axes are dropped. Orthogonal axes keep their coordinates, signs and percentages; others
    are centred and rotated rigidly to principal axes. The parameters are those of `decompose`.
    A model of `nmds` stays one, with all its axes and its stress.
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
    with use_threads(threads), taking_notes() as notes:
        if isinstance(ordination, Ordination):
            if ordination.stress is not None:
                return _explain_nmds(table, ordination.record, options, notes)
            ordination = ordination.to_skbio()
        ids, given = given_coordinates(ordination)
        axes, rotated = _orthogonal_axes(given, ordination.proportion_explained, ids)
        study = study_of_map(table, ids, axes.coordinates, options, orthogonal=not rotated)
        if rotated:
            remark(
                "The given axes were correlated, so the map was centred and turned to its "
                "principal axes. Distances on it are unchanged; percentages are shares of that "
                "ordination alone."
            )
        loadings = Loadings.fit(study, axes)
        statistics = loadings.statistics(_beyond_chance(loadings))
        settings = replace(
            loadings.settings, proportion_of="ordination" if rotated else "source", rotated=rotated
        )
        return loadings.ordination("explain", settings=settings, statistics=statistics, notes=notes)


def _explain_nmds(table: TableLike, nmds: Record, options: Options, notes: list[str]) -> Ordination:
    # The distances tell the transform more surely than the map does.
    earlier = nmds.preparation.transform if nmds.preparation and not options.chosen else None
    if earlier:
        pseudocount = earlier.pseudocount if options.pseudocount is None else options.pseudocount
        options = replace(options, transform=earlier.name, pseudocount=pseudocount)
    samples = nmds.samples
    study = study_of_map(table, samples.index, samples.to_numpy(), options, orthogonal=True)
    if earlier and nmds.settings.transform_reason:
        study = replace(study, transform_reason=nmds.settings.transform_reason)
    return nmds_with_loadings(nmds, study, notes)


def _beyond_chance(loadings: Loadings) -> int:
    """By the ordination's percentages, if they are of more than a small map; else by the table."""
    X, proportions, k = loadings.X, loadings.axes.proportions, loadings.reported
    if proportions is None or (proportions.sum() > 0.99 and 2 * len(proportions) < min(X.shape)):
        return loadings.table_beyond_chance()
    return min(given_axes_beyond_chance(proportions, *X.shape), k)


def given_coordinates(ordination: skbio.OrdinationResults) -> tuple[pd.Index, np.ndarray]:
    """The sample ids and coordinates of a user's ordination, checked."""
    if not isinstance(ordination, skbio.OrdinationResults):
        raise TypeError(
            f"The ordination is a {type(ordination).__name__}, but must be a "
            "skbio.OrdinationResults."
        )
    ids = as_ids(ordination.samples.index, "sample")
    given = ordination.samples.to_numpy(dtype=np.float64)
    # Some programs write the axes of negative eigenvalues as NaN throughout.
    given = np.where(np.isnan(given).all(axis=0), 0, given)
    if (undefined := ~np.isfinite(given).all(axis=1)).any():
        raise ValueError(
            f"The ordination has missing or infinite coordinates for "
            f"{listed(ids[undefined], 'sample')}. Remove those samples from it."
        )
    if len(ids) < 3 or not np.ptp(given, axis=0).any():
        raise ValueError(
            f"The ordination has {counted(len(ids), 'sample')}, and needs three or more that are "
            "not all at one point. Check how it was made."
        )
    check_scale(np.abs(given).max(), "ordination")
    return ids, given


def _given_proportions(proportions: pd.Series | None, columns: np.ndarray) -> np.ndarray | None:
    """The percentages of those axes, if the ordination has them all."""
    if proportions is None or len(proportions) <= columns.max():
        return None
    proportions = np.asarray(proportions, dtype=float)[columns]
    return proportions if np.isfinite(proportions).all() and proportions.any() else None


def _orthogonal_axes(
    given: np.ndarray, proportions: pd.Series | None, ids: pd.Index
) -> tuple[Axes, bool]:
    """The axes, and whether they had to be rotated."""
    centred = given - given.mean(axis=0)
    squares = (centred**2).sum(axis=0)
    kept = non_null(squares, squares.sum())
    centred, squares = centred[:, kept], squares[kept]
    B = centred / np.sqrt(squares)
    cosines = B.T @ B - np.eye(len(squares))
    # An axis too small to be seen may be mere rounding, and is no reason to turn the others.
    visible = squares > 1e-6 * squares.sum()
    if np.abs(cosines[np.ix_(visible, visible)]).max() <= _ORTHOGONAL:
        sound = visible | (np.abs(cosines).max(axis=0) <= _ORTHOGONAL)
        columns = np.flatnonzero(kept)[sound]
        proportions = _given_proportions(proportions, columns)
        B = B[:, sound] - B[:, sound] @ cosines[np.ix_(sound, sound)] / 2  # exactly orthonormal
        return Axes(B, squares[sound], proportions, given[:, columns]), False
    B, sigma, _ = np.linalg.svd(centred, full_matrices=False)
    kept = non_null(sigma**2, squares.sum())
    B = B[:, kept] * axis_signs(B[:, kept], ids)
    return Axes.principal(sigma[kept] ** 2, B, squares.sum()), True
