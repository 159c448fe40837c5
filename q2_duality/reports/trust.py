"""How far a model's axes can be trusted, in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.inference.intervals import limits_of_intervals
from ..core.inference.results import ALPHA
from ..core.model import artefacts
from ..core.model.ordination import Ordination
from ..core.model.record import Record
from ..core.support.messages import counted, joined, listed
from .axis_labels import percent, why_over_100

WELL_PREDICTED, PARTLY_PREDICTED = 0.7, 0.3
FOLLOWS_DEPTH = 0.5
FEWEST_TO_HOLD_OUT = 5
SMALL_EFFECT = 0.1  # of the distances, on one constrained axis
# An axis rests on a few samples if so few, and at most a tenth of them all, make this much of it.
FEW_SAMPLES, RESTING_SHARE = 3, 2 / 3
SEPARATES = "only separates groups of samples that share no feature"
_CHANCE = "may be chance"


@dataclass(frozen=True)
class Objection:
    """A reason not to read some `axes`, counted from 1. `doubt` completes 'Axis 1, which ...,'."""

    axes: list[int]
    doubt: str
    sentence: str


def verdicts(model: Ordination, stability: pd.DataFrame | None = None) -> list[str]:
    """What the figures mean. Arrows are called readable only where nothing speaks against it."""
    record = model.record
    sentences, statistics = [], record.statistics
    if statistics.stress is not None:
        sentences.append(
            f"Stress is {statistics.stress:.3f}. As a rule of thumb, a map under 0.1 keeps the "
            "order of the distances well, and one over 0.2 can mislead. Only the distances between "
            "points have meaning: the axes have no share of the distances."
        )
    if excess := why_over_100(model, record.samples.shape[1]):
        sentences.append(excess)
    if (parts := statistics.partition) is not None:
        rest = (
            f", later axes {percent(parts.truncated)}, and {percent(parts.residual)} is left over"
        )
        sentences.append(
            f"The {'axes' if model.features_are_points else 'loadings on the axes'} reported "
            f"describe {percent(parts.reported)} of the table's variation"
            f"{rest if parts.truncated else ''}."
        )
    doubted = {k for objection in objections(record, stability) for k in objection.axes}
    held_out = {k: value for k, value in _held_out(record).items() if k not in doubted}
    if good := [k for k, value in held_out.items() if value >= WELL_PREDICTED]:
        sentences.append(
            f"The features predict {_named(good)} well in samples left out of the fit, so the "
            "arrows can be read there."
        )
    if fair := [k for k, value in held_out.items() if PARTLY_PREDICTED <= value < WELL_PREDICTED]:
        sentences.append(
            f"The features predict {_named(fair)} only in part in samples left out of the fit, so "
            "there the arrows tell only some of the story."
        )
    return sentences


def cautions(
    model: Ordination,
    stability: pd.DataFrame | None = None,
    further: Sequence[str] = (),
    notices: Sequence[str] = (),
) -> list[str]:
    """What a reader must know before relying on the figure, with every warning that was raised.

    Each is said once. What spoils axis 1 comes first, then the `further` cautions on the taxa,
    and then what spoils axis 2. The `notices`, on the page's own inputs, come last.
    """
    record, found = model.record, objections(model.record, stability)
    first, second = ([each.sentence for each in found if each.axes[0] == k] for k in (1, 2))
    every = [each.sentence for each in found]
    notes = [note for note in record.notes if note not in every]
    limits = _interval_limits(record, stability)
    return list(dict.fromkeys([*first, *further, *second, *notes, *every, *limits, *notices]))


def axis_cautions(record: Record, stability: pd.DataFrame | None = None) -> list[str]:
    """Those that the model's notes lack."""
    sentences = [objection.sentence for objection in objections(record, stability)]
    return [sentence for sentence in sentences if sentence not in record.notes]


def doubts(record: Record) -> dict[int, str]:
    """For each axis that has one, from 1: the gravest objection, as in 'may be chance'."""
    return {k: each.doubt for each in reversed(_by_gravity(record)) for k in each.axes}


def objections(record: Record, stability: pd.DataFrame | None = None) -> list[Objection]:
    """By the first axis that they concern, and then the gravest first."""
    found = [*_by_gravity(record), *_mixed(record, stability)]
    return sorted(found, key=lambda objection: objection.axes[0])


def _by_gravity(record: Record) -> list[Objection]:
    """An axis that one cause accounts for is not blamed on its other symptoms too."""
    found = [*_artefacts(record)]
    found += [each for each in _few_samples(record) if each.axes[0] not in _axes_of(found)]
    found += [*_chance(record), *_few_subjects(record)]
    return [*found, *_depth(record), *_ill_predicted(record, _axes_of(found))]


def _axes_of(found: list[Objection]) -> set[int]:
    return {k for objection in found for k in objection.axes}


def _artefacts(record: Record) -> Iterator[Objection]:
    statistics = record.statistics
    if axes := artefacts.separating_axes(statistics):
        yield Objection([*axes], SEPARATES, artefacts.separate_groups_note(statistics))
    if axes := artefacts.near_empty_axes(statistics):
        doubt = "may show only samples with few reads"
        yield Objection([*axes], doubt, artefacts.near_empty_note(statistics))


def _chance(record: Record) -> Iterator[Objection]:
    statistics, reported = record.statistics, record.samples.shape[1]
    constrained, doubted = statistics.constrained_axes or 0, statistics.constrained_by_chance
    none_found = bool(statistics.tests) and all(t.p_value > ALPHA for t in statistics.tests or ())
    if doubted is None:  # formats 1 and 2 have only the tests
        doubted = tuple(range(1, constrained + 1)) if none_found else ()
    if axes := [k for k in doubted if k <= reported]:
        cause = f"The tests do not vouch for {_named(axes)}, which"
        if none_found and 1 in axes:
            cause = f"No variable has p ≤ {ALPHA}, so {_named(axes)}"
        yield Objection(
            axes,
            _CHANCE,
            f"{cause} may show only chance: a constrained axis separates groups even in noise.",
        )
    real = statistics.residual_beyond_chance
    real = statistics.axes_beyond_chance if real is None else constrained + real
    if real is not None and (axes := list(range(real + 1, reported + 1))):
        yield Objection(
            axes,
            _CHANCE,
            f"{_being(axes)} no larger than chance could give. Another study may find other "
            "directions, so do not read meaning into the positions or the features there.",
        )


def _few_samples(record: Record) -> Iterator[Objection]:
    samples = record.samples
    # The points of a shared map are not its samples.
    few = 0 if record.is_shared_map else min(FEW_SAMPLES, len(samples) // 10)
    for k, (_, axis) in enumerate(samples.iloc[:, :10].items(), 1):
        squares = (axis - axis.mean()) ** 2
        made = (squares.nlargest(few) / squares.sum()).cumsum()
        leading = made.index[: np.searchsorted(made, RESTING_SHARE) + 1]
        if few and made.iloc[-1] >= RESTING_SHARE:
            yield Objection(
                [k],
                f"rests on {counted(len(leading), 'sample')}",
                f"Axis {k} rests on {listed(leading, 'sample')}, with "
                f"{made[leading[-1]]:.0%} of it. It shows what sets them apart, not a pattern "
                "in the study: check them, and fit again without them.",
            )


def _few_subjects(record: Record) -> Iterator[Objection]:
    folds, held_out = record.folds, _held_out(record)
    if held_out and (units := folds.units or folds.count) < FEWEST_TO_HOLD_OUT:
        few = counted(units, "sample" if folds.subject is None else "subject")
        yield Objection(
            list(held_out),
            f"rests on only {few}",
            f"With only {few} to hold out, the held-out R² cannot say whether the arrows would "
            "hold for others.",
        )


def _depth(record: Record) -> Iterator[Objection]:
    depth = dict(enumerate(record.statistics.depth_correlation or (), 1))
    if axes := [k for k, value in depth.items() if abs(value) >= FOLLOWS_DEPTH]:
        values = joined([f"{depth[k]:.2f}".replace("-", "−") for k in axes])
        small = record.statistics.small_totals
        follows = f"{_named(axes).capitalize()} {'follows' if len(axes) == 1 else 'follow'}"
        yield Objection(
            axes,
            "follows the samples' totals" if small else "follows sequencing depth",
            f"{follows} the samples' totals (Spearman's ρ {values}). If the totals reflect how "
            "thoroughly each was sampled, the map may show that effort rather than biology."
            if small
            else f"{follows} sequencing depth (Spearman's ρ {values}), and may show sampling "
            "effort rather than biology.",
        )


def _ill_predicted(record: Record, explained: set[int]) -> Iterator[Objection]:
    held_out = _held_out(record)
    axes = [k for k, value in held_out.items() if value < PARTLY_PREDICTED and k not in explained]
    if constrained := [k for k in axes if k <= (record.statistics.constrained_axes or 0)]:
        cause = _why_constrained_axes_fail(record, constrained)
        if record.statistics.tests:
            noun = "taxon" if record.settings.level else "feature"
            cause += f" The tests of the variables and of each {noun} still stand, so read those."
        yield _hardly_predicted(constrained, cause)
    if not (axes := axes[len(constrained) :]):
        return
    if record.folds.near_duplicates and max(held_out.values()) < PARTLY_PREDICTED:
        cause = "Only near-duplicates predict each other, so check that the map is of this table."
    elif max(held_out.values()) >= PARTLY_PREDICTED or record.settings.metric is not None:
        cause = "That is usual in a small study, on a late axis, or on the bend of an arch."
    else:
        cause = "No axis follows this table: check that the map was made from it, with these ids."
    yield _hardly_predicted(axes, cause)


def _why_constrained_axes_fail(record: Record, axes: list[int]) -> str:
    if record.axes["proportion_explained"].iloc[axes[0] - 1] < SMALL_EFFECT:
        return "The variables' effect in that direction is small."
    if level := record.settings.level:
        return f"Sums by {level} may hide the features that differ."
    return "There may be too few samples, or a transform that does not suit the distances."


def _hardly_predicted(axes: list[int], cause: str) -> Objection:
    return Objection(
        axes,
        "the features hardly predict",
        f"The features hardly predict {_named(axes)} in samples left out of the fit, so do not "
        f"interpret the arrows there. {cause}",
    )


def _mixed(record: Record, stability: pd.DataFrame | None) -> Iterator[Objection]:
    if stability is None:
        return
    distinct = stability[record.samples.columns + "_distinct"].iloc[0]
    if axes := [k for k, value in enumerate(distinct, 1) if not value]:
        yield Objection(
            axes,
            "mixes with a neighbour",
            f"Resampling mixes {_named(axes)} with a neighbour of similar eigenvalue. Another "
            "study could swap or mix them, so read such axes together, not one by one.",
        )


def _interval_limits(record: Record, stability: pd.DataFrame | None) -> list[str]:
    if stability is None:
        return []
    first = stability.iloc[0]
    if "units" not in first:
        return [
            "These intervals do not record how they were resampled. If hosts were sampled more "
            "than once, run `bootstrap` again with `subject`."
        ]
    return limits_of_intervals(
        units=int(first["units"]),
        by_subject=bool(first["by_subject"]),
        replicates=int(first["replicates"]),
        confidence=first["confidence"],
    )


def require_same_units(record: Record, stability: pd.DataFrame) -> None:
    """Refuse intervals that took a subject's samples for independent ones."""
    folds, n = record.folds, len(record.samples)
    if folds.subject is None or "units" not in stability:
        return
    resampled = int(stability["units"].iloc[0])
    if resampled != folds.units and (folds.units is not None or resampled == n):
        raise ValueError(
            f"The intervals were not resampled by the model's subject, {folds.subject!r}, so they "
            "would be too narrow. Run `bootstrap` with that `subject`."
        )


def _held_out(record: Record) -> dict[int, float]:
    values = record.axes.get("r_squared_cv", pd.Series([], dtype=float))
    return dict(enumerate(values[: record.samples.shape[1]], 1))


def _named(axes: list[int]) -> str:
    if len(axes) > 3 and axes[-1] - axes[0] == len(axes) - 1:
        return f"axes {axes[0]} to {axes[-1]}"
    return ("axis " if len(axes) == 1 else "axes ") + joined([str(k) for k in axes])


def _being(axes: list[int]) -> str:
    return f"{_named(axes).capitalize()} {'is' if len(axes) == 1 else 'are'}"
