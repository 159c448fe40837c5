"""Moving samples that a descent has left on the wrong side of the map."""

import numpy as np
from scipy.spatial.distance import cdist

from .stress_surface import StressSurface

_SUSPECTS, _SITES, _FOLLOWED, _STEPS = 100, 200, 48, 16
_OUTLIERS = 4
# A place nearer than this, on a map of unit size, is in the sample's present basin.
_ELSEWHERE = 0.3


def relocated(
    surface: StressSurface, points: np.ndarray, rng: np.random.Generator
) -> np.ndarray | None:
    """The map with badly fitted or loosely held samples at better places; None if there are none.

    With the fitted distances held, what a sample adds to the stress at each of many sites is one
    matrix product. The most promising moves are then followed downhill.
    """
    fit = surface.measure(points)
    worst = np.argsort(-surface.stress_by_sample(fit), kind="stable")
    loosest = np.argsort(np.linalg.eigvalsh(surface.curvatures(fit))[:, 0], kind="stable")
    samples = np.union1d(worst[:_SUSPECTS], loosest[:_SUSPECTS])
    targets = surface.fitted_rows(fit, samples) / (1 - fit.squared_stress)
    known = (~np.isnan(targets)).astype(float)
    targets[known == 0] = 0

    def cost(places: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """Σ(d - d̂)² - stress² Σd², but for a constant and a factor."""
        mapped = cdist(places, points)
        return np.einsum("ij,ij->i", mapped, known[rows] * mapped - 2 * targets[rows])

    sites = _sites(points, worst[:_OUTLIERS], rng)
    from_sites, present = cdist(points, sites), cost(points[samples], slice(None))
    extra = known @ from_sites**2 - 2 * (targets @ from_sites) - present[:, None]
    extra[from_sites[samples] < _ELSEWHERE] = np.inf
    promise = np.where(np.isin(samples, worst[:_OUTLIERS]), -np.inf, extra.min(axis=1))
    rows = np.argsort(promise, kind="stable")[:_FOLLOWED]
    places = sites[extra[rows].argmin(axis=1)]
    counts, sums = known[rows].sum(axis=1, keepdims=True).clip(min=1), known[rows] @ points
    wanted, before = targets[rows], places
    for _ in range(_STEPS):  # Guttman's transform, with momentum for the flat valleys
        ahead, before = places + 0.75 * (places - before), places
        ratios = wanted / (cdist(ahead, points) + 1e-12)
        places = (sums + ratios.sum(axis=1, keepdims=True) * ahead - ratios @ points) / counts
    far = np.linalg.norm(places - points[samples[rows]], axis=1) > _ELSEWHERE / 2
    better = far & (cost(places, rows) < present[rows])
    if not better.any():
        return None
    moved = points.copy()
    moved[samples[rows[better]]] = places[better]
    return moved


def _sites(points: np.ndarray, outliers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random places among and around the samples, and as far out as each of the `outliers`."""
    among = points[rng.integers(len(points), size=_SITES)] * rng.uniform(0.8, 1.8, (_SITES, 1))
    radii = np.linalg.norm(points[outliers], axis=1).repeat(8)
    rings = rng.standard_normal((len(radii), points.shape[1]))
    rings *= (radii / np.linalg.norm(rings, axis=1))[:, None]
    return np.vstack([among + 0.3 * rng.standard_normal(among.shape), rings])
