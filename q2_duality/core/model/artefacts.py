"""Words for what may have made an axis other than biology. A fit warns in them, and a page too."""

from ..support.messages import joined, listed
from .statistics import Numbers, Statistics

# How much of an axis the near-empty samples, or the gaps between separate groups, make to spoil it.
_NEAR_EMPTY, _SEPARATE = 0.1, 0.5


def near_empty_axes(statistics: Statistics) -> dict[int, float]:
    return _made(statistics.near_empty_shares, _NEAR_EMPTY)


def separating_axes(statistics: Statistics) -> dict[int, float]:
    return _made(statistics.between_groups, _SEPARATE)


def near_empty_note(statistics: Statistics) -> str:
    made = _made(statistics.near_empty_shares, 0)
    # A shared map does not hold their ids.
    samples = statistics.near_empty_samples
    few = listed(samples, "sample") if samples else "some samples"
    remedy = "If they are blanks or failed, filter them out and compute the map again."
    if depth := statistics.near_empty_depth:
        remedy = f"If they are blanks or failed, a `min_depth` of {depth} drops them."
    return f"With few or no reads, {few} made {_of_axes(made)}. {remedy}"


def separate_groups_note(statistics: Statistics) -> str:
    samples = statistics.separate_samples  # which a shared map does not hold
    outside = f", with {listed(samples, 'sample')} outside the largest," if samples else ""
    return (
        f"The table is disconnected: its samples fall into {statistics.separate_groups:,} groups"
        f"{outside} that share no feature. The gaps between them make "
        f"{_of_axes(separating_axes(statistics))}. Runs that were trimmed or amplified differently "
        "give different features for the same organisms: process them alike, collapse the table to "
        "genera, or ordinate each group alone."
    )


def _made(fractions: Numbers | None, least: float) -> dict[int, float]:
    return {k: value for k, value in enumerate(fractions or (), 1) if value >= least}


def _of_axes(made: dict[int, float]) -> str:
    return joined([f"{value:.0%} of axis {k}" for k, value in list(made.items())[:5]])
