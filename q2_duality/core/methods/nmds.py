"""Non-metric multidimensional scaling (Kruskal 1964)."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..axes.axes import Axes
from ..axes.gower import Gower
from ..axes.missing_distances import complete_by_paths
from ..axes.nmds_descent import MOST_ITERATIONS, SAME_STRESS
from ..axes.nmds_search import ENOUGH_RECURRENCES, Search, principal_axes, search
from ..axes.stress import RankedPairs
from ..axes.stress_surface import StressSurface
from ..data.folds import Folds
from ..data.ids import id_order, require_samples, samples_frame, seeded_order
from ..data.matrix import DistancesLike, Square, as_square, check_values
from ..data.table import TableLike, as_table
from ..linalg.eigen import axis_signs, non_null
from ..model.ordination import Ordination
from ..model.record import Record, axes_frame
from ..model.settings import Settings
from ..model.statistics import Statistics
from ..placement.nmds_route import knots_of
from ..placement.records import DistanceReference, outlier_limit
from ..support.messages import check_whole, counted, listed, remark, taking_notes, warn
from ..support.resources import require_memory, use_threads
from .steps.nmds_loadings import nmds_with_loadings
from .steps.study import Options, study_of_map, study_of_square

# Principal coordinates beyond those reported, for restarts to take random views of.
_SPARE_AXES = 6
_SUSPECT_STRESS, _POOR_STRESS = 0.005, 0.2


def nmds(
    distance_matrix: DistancesLike,
    number_of_dimensions: int = 2,
    subject: pd.Series | None = None,
    restarts: int = 20,
    missing_above: float | None = None,
    random_seed: int = 0,
    threads: int | None = None,
    table: TableLike | None = None,
    metric: str | None = None,
) -> Ordination:
    """The map whose distances best keep the order of the given ones: least stress-1, weak ties.

    The map is centred, turned to its principal axes and scaled so that its distances have the
    same mean square as the given ones.

    Parameters
    ----------
    distance_matrix : skbio.DistanceMatrix or square DataFrame
        In a DataFrame, NaN marks a missing distance. Zero is a real distance.
    number_of_dimensions : int
        Axes of the map. They are fitted together, so a 2-D map is not part of the 3-D one.
    subject : Series, optional
        By sample id. Samples with the same value are held out together, for the held-out R² and
        for what `project` counts as an outlier.
    restarts : int
        The most random starts to try after the PCoA. The search ends early once five of them
        have found the best solution again.
    missing_above : float, optional
        Treat larger distances as missing: 0.9999 leaves out the pairs that share nothing by
        Bray-Curtis or Jaccard.
    random_seed : int
        Seeds the restarts and the folds.
    threads : int, optional
        By default, every core that the process may use.
    table : biom.Table or DataFrame of samples x features, optional
        Adds loadings, and so arrows; the map is the same. The transform is chosen to suit the
        distances. For another transform or method, give the result to `explain`.
    metric : str, optional
        With `table`: what the distances are, as in `decompose`.

    Returns
    -------
    Ordination
        `statistics` holds `stress`, `sample_stress` (each sample's share of the squared
        residuals), `stopped`, `iterations`, `restarts`, `recurrences` and `missing_pairs`.
    """
    check_whole("number_of_dimensions", number_of_dimensions, 1)
    check_whole("restarts", restarts, 0)
    if missing_above is not None and not 0 < missing_above < np.inf:
        raise ValueError(f"`missing_above` is {missing_above!r}, but must be a number above 0.")
    options, study = Options(subject=subject, random_seed=random_seed, metric=metric), None
    if metric is not None and table is None:
        raise ValueError("`metric` is checked against the `table`. Give both, or neither.")
    with use_threads(threads), taking_notes() as notes:
        square, ids = as_square(distance_matrix, missing=True)
        require_samples(ids)
        check_values(square, ids, missing=True)
        n = len(ids)
        require_memory(
            24 * n**2,
            f"NMDS of {n:,} samples",
            "Fit it to fewer samples and `project` the rest, or use `pcoa`.",
        )
        # Before the search, so that a table of other samples is refused at once.
        table = None if table is None else as_table(table).select(ids, "distance matrix")
        if table is not None and not np.isnan(square.max()):
            study = study_of_square(table, Square(square, ids), options)
        folds = study.folds if study else Folds.of(ids, subject=subject, random_seed=random_seed)

        # The search runs in the order of the ids, so that the order of the input cannot steer it.
        by_id = id_order(ids)
        k = min(number_of_dimensions, n - 1)
        count = k + _SPARE_AXES if restarts else k
        start, known, pairs = _start_and_pairs(square, ids, by_id, missing_above, count)
        surface = StressSurface(pairs)
        found = search(surface, start, k, restarts, random_seed)

        points = principal_axes(found.best.points)
        squares = (points**2).sum(axis=0)
        points = points[:, non_null(squares, squares[0])]
        fit = surface.measure(points)
        unit = np.linalg.norm(surface.pairs.given) / np.sqrt(fit.total)
        knots = knots_of(surface.pairs.given, fit.steps.fitted(surface.mapped)) * [[1], [unit]]
        coordinates = (points * unit * axis_signs(points, ids[by_id]))[np.argsort(by_id)]
        by_sample = surface.stress_by_sample(fit)[np.argsort(by_id)]
        _note_search(found)
        _note_collapse(found.best.stress, coordinates, knots, ids, k)
        _note_missing(known, ids[by_id], k)
        stopped = "converged" if found.best.converged else "iteration limit"
        record = Record(
            kind="nmds",
            samples=samples_frame(coordinates, ids),
            axes=axes_frame(eigenvalue=(coordinates**2).sum(axis=0)),
            folds=folds,
            settings=Settings(
                restarts=int(restarts),
                missing_above=None if missing_above is None else float(missing_above),
            ),
            statistics=Statistics(
                stress=found.best.stress,
                stopped="perfect fit" if found.best.stress < SAME_STRESS else stopped,
                iterations=found.best.iterations,
                restarts=found.restarts,
                recurrences=found.recurrences,
                sample_stress=tuple(by_sample.tolist()),
                missing_pairs=n * (n - 1) // 2 - len(surface.mapped),
            ),
            distance_reference=_reference(square, ids, folds.labels, knots),
            notes=tuple(notes),
        )
        if table is None:
            return Ordination(record)
        study = study or study_of_map(table, ids, coordinates, options, orthogonal=True)
        return nmds_with_loadings(record, study, notes)


def _start_and_pairs(
    square: np.ndarray, ids: pd.Index, order: np.ndarray, missing_above: float | None, count: int
) -> tuple[np.ndarray, np.ndarray, RankedPairs]:
    """With the samples in `order`: up to `count` principal coordinates, each sample's number of
    known distances, and those pairs. Each large array is let go before the next is made."""
    distances = np.empty(square.shape)
    for row, source in zip(distances, order):
        square[source].take(order, out=row, mode="clip")
    np.fill_diagonal(distances, 0)
    known = distances <= (missing_above or np.inf)
    if not known.all():
        complete_by_paths(distances, known, ids[order])
    gower = Gower.of_square(distances, ids[order])
    start = Axes.principal(*gower.leading_axes(count), gower.trace).coordinates
    del gower
    below = np.tril(known, -1)
    given = distances[below]
    del distances, row
    labels = np.concatenate([np.flatnonzero(row) | i << 32 for i, row in enumerate(below)])
    return start, known.sum(axis=1) - 1, RankedPairs(given, labels.view(np.uint64))


def _note_search(found: Search) -> None:
    if not found.best.converged:
        warn(f"NMDS had not converged after {MOST_ITERATIONS:,} iterations.")
    settled = found.recurrences >= ENOUGH_RECURRENCES or found.best.stress < SAME_STRESS
    if found.restarts and not settled:
        remark(
            f"The best map was found again {counted(found.recurrences, 'time')} in "
            f"{counted(found.restarts, 'restart')}. More `restarts` may find a better one."
        )
    if found.best.stress > _POOR_STRESS:
        remark(
            f"Stress is above {_POOR_STRESS}, so read only the map's broad pattern, or raise "
            "`number_of_dimensions`."
        )


def _note_collapse(
    stress: float, coordinates: np.ndarray, knots: np.ndarray, ids: pd.Index, k: int
) -> None:
    """Why the stress is near zero, unless the distances truly fit in k dimensions."""
    if stress > _SUSPECT_STRESS:
        return
    given, fitted = knots
    close = 0.1 * fitted[-1]
    reach = given[fitted < close].max() / given[-1]  # of the most unlike pair drawn close together
    if len(ids) <= 4 * k + 1:  # Kruskal & Wish's rule of thumb
        cause = (
            f"{len(ids)} samples are too few for {counted(k, 'dimension')}: many different maps "
            "fit as well. Use `pcoa`, or fewer dimensions."
        )
    elif reach == 1 or given[given > 0].min() == given[-1]:
        cause = (
            "the distances are nearly all the same, as when samples share nothing, so almost any "
            "map fits. Compare the samples at a higher taxonomic level, or by UniFrac."
        )
    elif reach > 0.4:
        crowds = KDTree(coordinates).query_ball_point(coordinates, close, return_length=True)
        centre = coordinates[min(np.flatnonzero(crowds == crowds.max()), key=ids.__getitem__)]
        apart = ids[np.linalg.norm(coordinates - centre, axis=1) > close]
        cause = (
            f"the map has collapsed: {listed(apart, 'sample')} and the rest share little or "
            "nothing, so each group shrinks towards a point. Ordinate each group alone, or use "
            "`pcoa`."
        )
    else:
        return
    warn(f"Stress is near zero because {cause}")


def _note_missing(known: np.ndarray, ids: pd.Index, k: int) -> None:
    """`known` is each sample's number of distances."""
    n = len(ids)
    if not (missing := (n * (n - 1) - int(known.sum())) // 2):
        return
    remark(f"Left out {counted(missing, 'missing distance')} of {n * (n - 1) // 2:,}.")
    if len(loose := ids[known <= k]):
        warn(
            f"Too few distances are known to fix the place of {listed(loose, 'sample')} in "
            f"{counted(k, 'dimension')}. Do not interpret where they lie."
        )


def _reference(
    square: np.ndarray, ids: pd.Index, folds: np.ndarray, knots: np.ndarray
) -> DistanceReference:
    """As `distance_reference`, but over the distances that are not NaN."""
    means, nearest = np.empty(len(ids)), np.empty(len(ids))
    for start in range(0, len(ids), 64):
        rows = slice(start, start + 64)
        means[rows] = np.nanmean(square[rows], axis=1)
        elsewhere = np.where(folds[rows, None] == folds, np.nan, square[rows])
        nearest[rows] = np.fmin.reduce(elsewhere, axis=1)
    probes = seeded_order(ids, 0)[:3]
    limit = outlier_limit(nearest, np.nanmax(square[probes]))
    return DistanceReference(
        anchors=np.arange(len(ids)),
        row_means=means,
        probes=probes,
        probe_distances=square[probes],
        off_map_limit=limit,
        monotone_fit=knots,
    )
