"""A model cut down to what placing new samples needs, so that it can be handed over.

Everything is built anew from what is named here, so a field added to the model stays private.
"""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..data.ids import samples_frame
from ..placement.placement import accuracy
from ..placement.records import (
    FEWEST_CARRIERS,
    Accuracy,
    LinearRoute,
    RareFeatures,
    TableReference,
)
from ..support.deferred import Deferred
from ..support.messages import counted, warn
from .record import Record, ranks
from .settings import Settings
from .statistics import Statistics

# Each axis adds a number to what is known of a feature, and few samples leave little to hide in.
_SAMPLES_PER_AXIS, _FEWEST_SAMPLES, _FEWEST_SUBJECTS = 10, 30, 10
# Exact places would let the features' sums be solved for the samples that have them.
_BLUR = 0.1
_LOADINGS_KEPT = r"^(axis_\d+(_share)?|correlation_\d+|contribution|inertia|weight)$"
_WITHHELD = "(withheld features)"
_NOTE = (
    "This is a shared map. Its points only stand in for the reference samples, its numbers are "
    f"rounded, and it leaves out the features that fewer than {FEWEST_CARRIERS} samples have."
)


def shared_map(record: Record, taxonomy: pd.Series | None = None) -> Record:
    """`taxonomy` has a lineage for each of the model's features, if the map is to name them."""
    if record.is_shared_map:
        return record if taxonomy is None else replace(record, taxonomy=taxonomy)
    known, rare = _require_shareable(record)
    assert record.preparation and record.loadings is not None  # as it has a table reference
    n, reported = record.samples.shape
    if (k := min(reported, n // _SAMPLES_PER_AXIS)) < reported:
        warn(
            f"The shared map keeps only {k} of the {reported} axes, because more would reveal too "
            f"much about a study of {n} samples."
        )
    fitted = record.samples.to_numpy()[:, :k]
    stand_ins, kept = _stand_ins(fitted), np.flatnonzero(rare.common)
    by_id = np.argsort(record.preparation.features[kept])
    kept = kept[by_id]

    loadings = record.loadings.iloc[kept].filter(regex=_LOADINGS_KEPT)
    later = [name for name in loadings if "_" in name and int(name.split("_")[1]) > k]
    loadings = loadings.drop(columns=later).transform(_rounded)
    route = _rounded_route(
        rare.route, known.profile[kept, 0], by_id, (fitted, stand_ins), record.folds.labels
    )
    profile = _rounded(known.profile[kept, : 1 + k])
    angle_limit = known.off_map_limit + 1  # the rounding turns the profile by up to a degree
    if record.preparation.transform.rule.fills_zeros and not rare.common.all():
        # Centring a row over fewer features changes it. A feature that is always absent shows by
        # how much, and coefficients that sum to zero undo that. The angle cannot be restored.
        loadings.loc[_WITHHELD], profile, angle_limit = 0.0, np.pad(profile, ((0, 1), (0, 0))), 180
        route = _summing_to_zero(route)
    features = pd.Index(list(loadings.index), dtype=object)

    settings, statistics = record.settings, record.statistics
    return Record(
        kind=record.kind,
        samples=samples_frame(
            stand_ins[np.lexsort(stand_ins.T)],
            pd.Index([f"(reference {i + 1})" for i in range(n)], dtype=object),
        ),
        axes=record.axes[:k].transform(_rounded, digits=3),
        loadings=loadings.assign(rank=ranks(loadings["contribution"].to_numpy(), features)),
        taxonomy=None if taxonomy is None else taxonomy.reindex(features).fillna(""),
        folds=record.folds.anonymous(n),
        preparation=replace(
            record.preparation,
            sampling=replace(record.preparation.sampling, dropped=(), reasons=()),
            features=features,
        ),
        settings=Settings(**{name: getattr(settings, name) for name in _SETTINGS_KEPT}),
        statistics=Statistics(
            axes_beyond_chance=statistics.axes_beyond_chance
            and min(statistics.axes_beyond_chance, k),
            constrained_axes=statistics.constrained_axes and min(statistics.constrained_axes, k),
            depth_correlation=_leading(statistics.depth_correlation, k),
            small_totals=statistics.small_totals,
            near_empty_shares=_leading(statistics.near_empty_shares, k),
            landmark_error=statistics.landmark_error and round(statistics.landmark_error, 3),
            share_error=statistics.share_error and round(statistics.share_error, 4),
            stress=statistics.stress and round(statistics.stress, 3),
        ),
        by_table=Deferred.done(
            TableReference(
                routes={next(iter(known.routes)): route},
                checksums=None,
                seen=np.ones(len(features), dtype=bool),
                profile=profile,
                off_map_limit=round(angle_limit, 1),
                unseen_limit=float(np.ceil(100 * rare.unseen_limit) / 100),
                rare=None,
            )
        ),
        notes=(_NOTE,),
    )


_SETTINGS_KEPT = (
    *("proportion_of", "correction", "method", "fitted_dimensions", "transform_reason", "rotated"),
    *("metric", "recognised_metric", "metric_pseudocount", "landmarks", "standardize", "scaling"),
    *("detrending", "segments", "degree", "rescale", "restarts"),
)


def _require_shareable(record: Record) -> tuple[TableReference, RareFeatures]:
    if (known := record.table_reference) is None:
        raise ValueError(
            "A shared map places samples from their table, which this model cannot do. Share a "
            "model that was fitted with a table, and without covariates."
        )
    if known.rare is None or (units := record.folds.units) is None:
        raise ValueError(
            "This model was saved by release 0.1.0, which did not record how many samples have "
            "each feature. Fit it again to share it."
        )
    n = len(record.samples)
    if n < _FEWEST_SAMPLES or units < _FEWEST_SUBJECTS:
        size = counted(n, "sample") + (
            f" from {counted(units, 'subject')}" if units < min(n, _FEWEST_SUBJECTS) else ""
        )
        raise ValueError(
            f"With {size}, the study is too small for a shared map to protect anyone: it needs "
            f"{_FEWEST_SAMPLES} samples from {_FEWEST_SUBJECTS} subjects. Hand the model over only "
            "to someone who may see the table."
        )
    if known.rare.common.sum() < 2:
        raise ValueError(
            f"Fewer than two features are in {FEWEST_CARRIERS} samples or more, so a shared map "
            "could place nothing. Collapse the table to a higher rank, and fit it again."
        )
    return known, known.rare


def _rounded_route(
    route: LinearRoute,
    mean_row: np.ndarray,
    order: np.ndarray,
    places: tuple[np.ndarray, np.ndarray],
    folds: np.ndarray,
) -> LinearRoute:
    """With its features in that `order`; `places` are the samples' and their stand-ins'."""
    k, spread = places[0].shape[1], places[0].std(axis=0)
    exact = route.coefficients[order, :k]
    coefficients, intercept = _rounded(exact), route.intercept[:k]
    if route.power == 1:  # rounding shifts every sample alike where the mean row is large
        intercept = intercept + mean_row @ (exact - coefficients)
    before, after = (accuracy(each, np.asarray(route.held_out)[:, :k], folds) for each in places)
    errors = np.hypot(before.errors, spread / 100)  # which is about what two digits add
    gap_limit = max(before.gap_limit, after.gap_limit) + np.linalg.norm(spread / 100)
    return LinearRoute(
        coefficients=coefficients,
        intercept=_to_a_hundredth_of(spread, intercept),
        held_out=Accuracy(errors=_rounded(errors), gap_limit=float(_rounded(gap_limit))),
        power=route.power,
    )


def _summing_to_zero(route: LinearRoute) -> LinearRoute:
    C = route.coefficients
    return replace(route, coefficients=np.vstack([C, -C.sum(axis=0)]))


def _stand_ins(fitted: np.ndarray) -> np.ndarray:
    """For each sample, a point drawn from around it and its nearest neighbours.

    The noise is seeded by the exact places, which the map does not hold.
    """
    order, spread = np.lexsort(fitted.T), fitted.std(axis=0)
    exact = fitted[order]
    around = exact[KDTree(exact).query(exact, FEWEST_CARRIERS)[1]]
    secret = int.from_bytes(hashlib.sha256(exact.tobytes()).digest(), "little")
    noise = np.random.default_rng(secret).standard_normal(exact.shape)
    drawn = around.mean(axis=1) + np.hypot(around.std(axis=1), _BLUR * spread) * noise
    return _to_a_hundredth_of(spread, drawn)[np.argsort(order)]


def _to_a_hundredth_of(spread: np.ndarray, values: np.ndarray) -> np.ndarray:
    step = 10.0 ** (np.rint(np.log10(spread)) - 2)
    return np.rint(values / step) * step


def _leading(values: tuple[float, ...] | None, count: int) -> tuple[float, ...] | None:
    return values and tuple(round(value, 2) for value in values[:count])


def _rounded(values: np.ndarray, digits: int = 2) -> np.ndarray:
    """To that many significant digits."""
    sizes = np.abs(values) + (values == 0)
    step = 10.0 ** (np.floor(np.log10(sizes)) - digits + 1)
    return np.rint(values / step) * step
