"""A model cut down to what placing and drawing need, under noise, so that it can be handed over.

Everything is built anew from what is named here, so a field added to the model stays private.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ..data.folds import Folds
from ..data.ids import numbered, samples_frame
from ..placement.map_basis import FEWEST_CARRIERS, FEWEST_SUBJECTS
from ..placement.map_regressions import LEAST_R_SQUARED
from ..placement.records import Accuracy, LinearRoute, MapBasis, TableReference, outlier_limit
from ..support.deferred import Deferred
from ..support.messages import counted, joined, warn
from .artefacts import near_empty_axes, separating_axes
from .record import Record, axes_frame, ranks
from .settings import Settings
from .statistics import Numbers, Statistics

_NOTE = (
    "This is a shared map. Its points are random stand-ins for the reference samples, and its "
    "numbers carry noise that hides each subject's influence. It has only the commonest features, "
    "and arrows only for those that stand out from the noise, so a taxon without one may matter."
)
_SETTINGS_KEPT = (
    *("proportion_of", "correction", "fitted_dimensions", "rotated", "metric", "recognised_metric"),
    *("metric_pseudocount", "landmarks", "standardize", "scaling", "detrending", "segments"),
    *("degree", "rescale", "restarts", "metric_stated"),
)
# Without `subject`, it stops to ask if over a third of the samples seem to repeat another.
_DISTINCT = 2 / 3
_OTHERWISE = "Hand the model over only to someone who may see the table."


class _Noise:
    """For a study-wide figure: as much as another sample of as many subjects would change it."""

    def __init__(self, rng: np.random.Generator, subjects: int) -> None:
        self.rng, self.relative = rng, subjects**-0.5

    def factors(self, count: int) -> np.ndarray:
        return self.rng.lognormal(0, self.relative, count)

    def around(self, value: float | None) -> float | None:
        return value and float(value * self.factors(1)[0])

    def above(self, limit: float, ceiling: float = np.inf) -> float:
        """A limit for outliers, which must not shrink, nor reach what no sample can exceed."""
        factor = np.exp(abs(self.rng.normal(0, self.relative)))
        return float(factor * limit / (1 + (factor - 1) * limit / ceiling))


def shared_map(record: Record, taxonomy: pd.Series | None, rng: np.random.Generator) -> Record:
    """`taxonomy` has a lineage for each feature, if the map is to name them.

    Whoever can repeat the draws of `rng` can take the noise off.
    """
    if record.has_noise:
        return record if taxonomy is None else replace(record, taxonomy=taxonomy)
    basis, subjects = _require_shareable(record)
    preparation = record.feature_preparation
    assert preparation is not None  # as it has a basis
    noise, (n, k) = _Noise(rng, subjects), (len(record.samples), len(basis.errors))
    features, fitted = preparation.features[basis.features], record.samples.to_numpy()[:, :k]
    if taxonomy is None and record.collapsed_from is not None:
        taxonomy = record.collapsed_from.taxa

    stand_ins = _stand_ins(fitted, record.folds.labels, rng)
    axes, profile = _axes(record, noise, k), basis.noisy_profile(rng)
    centre = basis.centre + fitted.std(axis=0) * noise.relative * rng.standard_normal(k)
    slopes = profile[:, 1:]
    explained = slopes**2 @ stand_ins.var(axis=0)
    total = max(basis.sum_of_squares * noise.factors(1)[0], explained.sum())
    min_depth = round(preparation.sampling.min_depth * noise.factors(1)[0])  # follows the median
    return Record(
        kind=record.kind,
        samples=samples_frame(
            stand_ins, pd.Index([f"(stand-in {i + 1})" for i in range(n)], dtype=object)
        ),
        axes=axes,
        loadings=_loadings(
            slopes * np.sqrt(axes["eigenvalue"].to_numpy()), explained / total, features
        ),
        taxonomy=None if taxonomy is None else taxonomy.reindex(features).fillna(""),
        folds=Folds.known(
            labels=np.arange(n) % record.folds.count,
            subject=None,
            random_seed=record.folds.random_seed,
            units=subjects,
            near_duplicates=0,
        ),
        preparation=replace(
            preparation,
            sampling=replace(preparation.sampling, dropped=(), reasons=(), min_depth=min_depth),
            features=features,
        ),
        settings=Settings(
            method="unconstrained-decomposition",
            transform_reason="The map keeps the transform of its model.",
            **{name: getattr(record.settings, name) for name in _SETTINGS_KEPT},
        ),
        statistics=_statistics(record.statistics, noise, k),
        by_table=Deferred.done(
            TableReference(
                routes={"ridge": _route(basis, centre, stand_ins, noise)},
                checksums=None,
                seen=np.ones(len(features), dtype=bool),
                profile=profile,
                off_map_limit=noise.above(basis.off_map_limit, 90),
                unseen_limit=noise.above(basis.unseen_limit, 1),
                map_basis=None,
            )
        ),
        notes=(_NOTE,),
    )


def _require_shareable(record: Record) -> tuple[MapBasis, int]:
    """The basis and the number of subjects, if the map would be both safe and useful."""
    if record.is_shared_map:
        raise ValueError(
            "This map was shared by release 0.2.0, and can reveal who was in its study. Do not "
            "pass it on: ask its maker to fit the model again and share that."
        )
    if (known := record.table_reference) is None:
        raise ValueError(
            "A shared map places samples from their table, which this model cannot do. Share a "
            "model that was fitted with a table, and without covariates."
        )
    (n, reported), subjects = record.samples.shape, record.folds.units
    if subjects is not None and subjects < FEWEST_SUBJECTS:
        size = counted(n, "sample") + f" from {counted(subjects, 'subject')}" * (subjects < n)
        raise ValueError(
            f"With {size}, the study is too small for a shared map to hide anyone: it needs "
            f"{FEWEST_SUBJECTS} subjects. {_OTHERWISE}"
        )
    if subjects is None or (basis := known.map_basis) is None:
        raise ValueError(
            "The model lacks what a shared map is made from. If it was saved by a release before "
            "0.3.0, fit it again. Otherwise too few of its features are common: collapse the "
            "table to a higher rank first."
        )
    if record.folds.subject is None and n * basis.distinct < max(FEWEST_SUBJECTS, n * _DISTINCT):
        raise ValueError(
            f"The {n:,} samples are so alike that they may come from "
            f"{counted(max(round(n * basis.distinct), 1), 'subject')} or fewer, and a shared map "
            "can hide a subject only if it knows their samples. Fit the model again with `subject` "
            "naming whose each sample is, even if each is from someone else."
        )
    k = len(basis.errors)
    r_squared = 1 - basis.errors**2 / record.samples.to_numpy()[:, :k].var(axis=0)
    if r_squared.min() < LEAST_R_SQUARED:
        raise ValueError(
            f"With {counted(subjects, 'subject')}, the study is too small for a map of these axes "
            "that is both safe and useful: under the noise that hides them, it would place "
            f"samples with an R² of {joined([f'{x:.2f}' for x in r_squared.clip(min=0)])}, and "
            f"needs {LEAST_R_SQUARED}. Metrics that weigh abundance need fewer subjects. "
            + _OTHERWISE
        )
    if k < reported:
        warn(
            f"The shared map keeps {k} of the {reported} axes. With more, the noise that hides "
            "each subject would leave too little to place samples by."
        )
    if record.folds.subject is None:
        warn(
            f"As `subject` was not set, the shared map hides each of the {n:,} samples as if it "
            "were from someone else. If anyone gave several, it does not hide them: fit the model "
            "again with `subject` before you hand it over."
        )
    return basis, subjects


def _route(
    basis: MapBasis, centre: np.ndarray, stand_ins: np.ndarray, noise: _Noise
) -> LinearRoute:
    rng = noise.rng
    C = basis.coefficients + basis.coefficient_noise * rng.standard_normal(basis.coefficients.shape)
    errors = basis.errors * noise.factors(len(centre))
    half = len(stand_ins) // 2  # which stand in for held-out samples, as their order is random
    landed = stand_ins[half:] + errors * rng.standard_normal(stand_ins[half:].shape)
    gaps = KDTree(stand_ins[:half]).query(landed)[0]
    return LinearRoute(
        coefficients=C,
        intercept=centre - basis.mean_input @ C,
        held_out=Accuracy(errors=errors, gap_limit=outlier_limit(gaps)),
        power=basis.power,
    )


def _stand_ins(fitted: np.ndarray, folds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Points from around random samples' neighbours in five folds, and so of five subjects."""
    drawn = fitted[rng.integers(len(fitted), size=len(fitted))]
    parts = [fitted[folds == fold] for fold in np.unique(folds)]
    near = np.stack([part[KDTree(part).query(drawn)[1]] for part in parts], axis=1)
    nearest = np.argsort(((near - drawn[:, None]) ** 2).sum(axis=2))[:, :FEWEST_CARRIERS]
    near = np.take_along_axis(near, nearest[:, :, None], axis=1)
    scatter = np.hypot(near.std(axis=1), fitted.std(axis=0) / 10)
    return near.mean(axis=1) + scatter * rng.standard_normal(drawn.shape)


def _axes(record: Record, noise: _Noise, k: int) -> pd.DataFrame:
    """The axes keep their order, and so their names."""
    own = record.axes[:k]
    eigenvalues = own["eigenvalue"].to_numpy()
    noisy = np.empty(k)
    noisy[np.argsort(eigenvalues)] = np.sort(eigenvalues * noise.factors(k))
    proportions = unexplained = None
    if "proportion_explained" in own:
        proportions = own["proportion_explained"].to_numpy()
        rest = (1 - proportions.sum()) * noise.factors(1)[0]
        proportions = proportions * noisy / eigenvalues
        proportions /= proportions.sum() + rest
    if "r_squared_cv" in own:
        unexplained = (1 - own["r_squared_cv"].to_numpy()) * noise.factors(k)
    return axes_frame(
        eigenvalue=noisy,
        proportion_explained=proportions,
        r_squared_cv=None if unexplained is None else 1 - unexplained,
    )


def _loadings(arrows: np.ndarray, contribution: np.ndarray, features: pd.Index) -> pd.DataFrame:
    k = arrows.shape[1]
    columns = {
        **dict(zip(numbered("axis", k), arrows.T)),
        "contribution": contribution,
        "rank": ranks(contribution, features),
        **dict(zip(numbered("arrow", k), arrows.T)),
    }
    return pd.DataFrame(columns, features.rename("feature-id"))


def _statistics(own: Statistics, noise: _Noise, k: int) -> Statistics:
    def at_most(count: int | None, kept: int) -> int | None:
        return count and min(count, kept)

    def blurred(values: Numbers | None, spoilt: object = True) -> Numbers | None:
        if not (values and spoilt):
            return None
        return tuple(np.clip(values[:k] * noise.factors(len(values[:k])), -1, 1).tolist())

    # What speaks against an axis goes with it, but not the samples that are to blame.
    separate = separating_axes(own)
    constrained, doubted = at_most(own.constrained_axes, k), own.constrained_by_chance
    return Statistics(
        axes_beyond_chance=at_most(own.axes_beyond_chance, k),
        constrained_axes=constrained,
        constrained_by_chance=doubted and tuple(axis for axis in doubted if axis <= k),
        residual_beyond_chance=at_most(own.residual_beyond_chance, k - (constrained or 0)),
        depth_correlation=blurred(own.depth_correlation),
        small_totals=own.small_totals,
        near_empty_shares=blurred(own.near_empty_shares, near_empty_axes(own)),
        separate_groups=own.separate_groups if separate else None,
        between_groups=blurred(own.between_groups, separate),
        landmark_error=noise.around(own.landmark_error),
        stress=noise.around(own.stress),
    )
