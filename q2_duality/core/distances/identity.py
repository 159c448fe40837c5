"""Which metric a matrix is: the one that gives it exactly, or the one that its user names."""

from collections.abc import Iterator

import numpy as np

from ..preparation.rarefaction import Rarefaction
from .agreement import ROUNDING
from .candidates import LEAST_DEPTH, Candidates, mean_distances
from .measure import Measure
from .metrics import METRICS

# Every metric is tried on this few samples first, as each costs all the stated rarefactions.
_AT_A_GLANCE = 6
_DRAWS = 5
# What another program's conventions, or dropping the rarest features, may do to a distance.
_LATITUDE = 0.01
_LEAVE_OUT = "Correct `metric`, or leave it out."


def exact_measures(square: np.ndarray, tried: Candidates) -> list[Measure]:
    """Those that give the distances but for rounding and their unit; the nearest in unit first."""
    given = tried.among_few(square)
    if len(given) < 3 or not given.any():
        return []
    rounds, stated = range(tried.rarefaction.iterations), tried.rarefaction
    glance = list(stated.tables(tried.few.take(slice(_AT_A_GLANCE)), rounds))
    found = []
    for measure in tried.measures.values():
        own = mean_distances(measure.geometry, glance)
        if given[: len(own), : len(own)].any() and not _same(given[: len(own), : len(own)], own):
            continue
        own = mean_distances(measure.geometry, stated.tables(tried.few, rounds))
        unit = abs(np.log(given.max() / own.max())) if own.any() else np.inf
        # Distances that are all alike fit every metric that has no other, in some unit.
        varied = np.ptp(given[np.triu_indices(len(given), 1)]) > ROUNDING * given.max()
        if _same(given, own) and (varied or unit < ROUNDING):
            found.append((round(unit, 4), measure))
    return [measure for _, measure in sorted(found, key=lambda pair: pair[0])]


def require_agreement(
    metric: str, square: np.ndarray, tried: Candidates, exact: list[Measure]
) -> None:
    """Refuse a `metric` that is not among the `exact` ones, if the table contradicts it."""
    given, opening = tried.among_few(square), f"`metric` is {metric!r}, but"
    if exact:
        words = METRICS[exact[0].metric].words
        raise ValueError(f"{opening} these are exactly the table's {words} distances. {_LEAVE_OUT}")
    if (of_counts := tried.bray_curtis_of_counts()) is not None and _same(given, of_counts):
        raise ValueError(
            f"{opening} these are Bray-Curtis distances between raw values, which also reflect "
            "each sample's total. Compute them from relative abundances or from a rarefied "
            "table, or leave `metric` out."
        )
    if (measure := tried.measures.get(metric)) is None or len(given) < 3:
        return  # as for a UniFrac without its tree
    gaps = list(_gaps(given, measure, tried))
    if all(gap > allowed for gap, allowed in gaps):
        remedy = "Check the table" + " and the tree" * METRICS[metric].needs_tree
        if tried.table.holds_reads:
            remedy += ", and give the `sampling_depth` at which any rarefying was done"
        raise ValueError(
            f"{opening} the distances differ from the table's own {METRICS[metric].words} "
            f"distances by {min(gaps)[0] / _size(given):.0%} of their size. {remedy}. {_LEAVE_OUT}"
        )


def _gaps(given: np.ndarray, measure: Measure, tried: Candidates) -> Iterator[tuple[float, float]]:
    """At each depth that is possible: how far `given` is from the table's distances, and how far
    it may be, which is twice as far as one rarefaction strays from the mean of the others."""
    latitude, geometry, few = _LATITUDE * _size(given), measure.geometry, tried.few
    depths = [measure.sampling_depth]
    if not measure.sampling_depth:
        yield _size(given - mean_distances(geometry, [few])), latitude
        rarefiable = tried.table.holds_reads and measure.pseudocount != 0
        depths = [int(few.totals.min()) // k for k in (1, 2, 4)] * rarefiable
        depths = [depth for depth in depths if depth >= LEAST_DEPTH]
    for depth in depths:
        drawn = Rarefaction(depth, _DRAWS).tables(few, range(_DRAWS))
        first, *others = (mean_distances(geometry, [table]) for table in drawn)
        mean = np.mean(others, axis=0)
        yield _size(given - mean), 2 * _size(first - mean) + latitude


def _size(square: np.ndarray) -> float:
    return float(np.linalg.norm(square))


def _same(given: np.ndarray, own: np.ndarray) -> bool:
    if not (given.any() and own.any()):
        return False
    return bool(np.abs(given / given.max() - own / own.max()).max() < ROUNDING)
