"""The search for the map of least stress."""

from dataclasses import dataclass, replace

import numpy as np

from ..support.resources import progress
from .nmds_descent import SAME_STRESS, Solution, descend
from .nmds_relocation import relocated
from .stress_surface import StressSurface

ENOUGH_RECURRENCES = 5
# Tolerances. Restarts need only tell solutions apart; the best is then finished precisely.
_ROUGH, _ROUGHER, _SKETCH, _GLANCE = 2e-4, 3e-3, 1e-2, 5e-2
_THROWN = 6
# In a large study, restarts are screened on about this many pairs for each sample. One that is
# worse there than the best map, by more than this factor, cannot win.
_PARTNERS, _HOPELESS = 128, 1.005
_MOST_SMALL = 4 * _PARTNERS


@dataclass(frozen=True, eq=False)
class Search:
    """The best solution, how many restarts were made, and how many of them found it again."""

    best: Solution
    restarts: int
    recurrences: int


def search(
    surface: StressSurface, coordinates: np.ndarray, k: int, restarts: int, random_seed: int
) -> Search:
    """Descend from the first k principal `coordinates`, then from up to `restarts` other maps.

    Wholly random maps mostly end in poor minima. So restarts take turns between a map relaxed in
    one more dimension, where samples can pass each other, and a random view of the coordinates.
    """
    first = descend(surface, coordinates[:, :k])
    if not restarts or first.stress < SAME_STRESS:
        return Search(first, 0, 0)
    rng = np.random.default_rng(random_seed)
    n, rank = coordinates.shape
    best = _mended(surface, first, rng)
    screen, bar = _screen(surface, best)
    # Each sample of a small map bears on all the others, so moving one at a time is not enough.
    shakes, last_shakes = (1, 12) if n <= _MOST_SMALL else (0, 2)

    def restart(turn: int) -> Solution | None:
        if turn % 2 and rank > k:
            start = coordinates @ rng.standard_normal((rank, k))
        else:
            roomy = descend(screen, rng.standard_normal((n, k + 1)), _ROUGHER)
            start = principal_axes(roomy.points)[:, :k]
        if screen is not surface:
            sketch = _mended(screen, descend(screen, start, _SKETCH), rng, enough=bar)
            if sketch.stress > bar:
                return None
            # Samples that the screen has misplaced are quicker to move than to wait for.
            start = descend(surface, sketch.points, _GLANCE).points
            if (moved := relocated(surface, start, rng)) is not None:
                start = moved
        return _mended(surface, descend(surface, start, _tolerance(n)), rng)

    made = recurrences = 0
    for turn in progress(range(restarts), "NMDS restarts"):
        if best.stress < SAME_STRESS or recurrences == ENOUGH_RECURRENCES:
            break
        made += 1
        if found := restart(turn):
            if best.beats(found):
                found = _shaken(surface, found, rng, shakes)
            if found.beats(best):
                best, recurrences = found, 0
            elif not best.beats(found):
                recurrences += 1
        last = made == restarts or recurrences == ENOUGH_RECURRENCES
        if (found := _shaken(surface, best, rng, last_shakes if last else shakes)) is not best:
            best, recurrences = found, 0
    if best is not first:
        best = _continued(best, descend(surface, best.points))
    return Search(best, made, recurrences)


def _tolerance(n: int) -> float:
    """Rough. The more samples there are, the less one that is still moving adds to the stress."""
    return _ROUGH if n <= _MOST_SMALL else _ROUGHER


def _screen(surface: StressSurface, best: Solution) -> tuple[StressSurface, float]:
    """A share of the pairs that stands for them all, and the most stress that a rival of `best`
    can have on it. It is the whole surface if no small share will do."""
    fraction = _PARTNERS * len(best.points) / 2 / len(surface.mapped)
    while fraction < 1 / 4:
        screen = surface.thinned(fraction)
        stress = descend(screen, best.points, _ROUGHER).stress
        if stress > 0.9 * best.stress:  # else it lacks the few pairs that hold the map in shape
            return screen, _HOPELESS * stress
        fraction *= 2
    return surface, np.inf


def _mended(
    surface: StressSurface, solution: Solution, rng: np.random.Generator, enough: float = 0
) -> Solution:
    """`solution`, once no sample is better off elsewhere, or its stress is low `enough`."""
    while solution.stress > max(enough, SAME_STRESS):
        if (points := relocated(surface, solution.points, rng)) is None:
            break
        moved = descend(surface, points, _tolerance(len(points)))
        if moved.stress > solution.stress - SAME_STRESS / 10:
            break
        solution = _continued(solution, moved)
    return solution


def _continued(earlier: Solution, later: Solution) -> Solution:
    return replace(later, iterations=earlier.iterations + later.iterations)


def _shaken(
    surface: StressSurface, solution: Solution, rng: np.random.Generator, tries: int
) -> Solution:
    """The best of `solution` and the minima near it, which differ in a few samples' places.

    Each try blurs the whole map or, more often, throws some badly fitted samples across it.
    """
    for _ in range(tries):
        if solution.stress < SAME_STRESS:
            break
        points = solution.points.copy()
        noise = points.std() * rng.standard_normal(points.shape)
        if rng.random() < 0.3:
            points += rng.uniform(0.4, 1) * noise
        else:
            odds = surface.stress_by_sample(surface.measure(points)) ** 2
            thrown = rng.choice(len(points), _THROWN, p=odds / odds.sum())
            points[thrown] = 2 * noise[thrown]
        if (other := descend(surface, points, _tolerance(len(points)))).beats(solution):
            solution = _mended(surface, other, rng)
    return solution


def principal_axes(points: np.ndarray) -> np.ndarray:
    """The same map, centred and turned so that its axes are uncorrelated, the widest first."""
    U, sigma, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    return U * sigma
