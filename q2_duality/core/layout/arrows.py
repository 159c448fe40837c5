"""Features, taxa and variables on the map: where they lie, which are drawn, and how long."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.taxonomy import Taxa
from ..model.ordination import Ordination
from ..summaries.taxa import require_loadings, taxon_loadings
from .views import View

# The longest arrow, as a fraction of the furthest that a sample lies along an axis shown.
ARROW_REACH = 0.9
_SIGNIFICANT = 0.05


@dataclass(frozen=True, eq=False)
class Arrows:
    """The features or taxa of a model, on every reported axis.

    Attributes
    ----------
    at : (p, k) tips for samples at `B√Λ`; or, if `points`, places among the samples
    weight : (p, k) how much of each axis a row accounts for, comparable between axes
    variables : for each variable of `constrain`, how much each row matters to it
    """

    at: np.ndarray
    points: bool
    weight: np.ndarray
    variables: dict[str, np.ndarray]

    @classmethod
    def of(cls, model: Ordination, taxa: Taxa) -> "Arrows":
        """In the order of `taxa.names`."""
        summed, features = taxon_loadings(model, taxa), require_loadings(model).loc[taxa.features]
        effects = _effects(model, features, taxa)
        return cls(summed.at, model.features_are_points, summed.importance, effects)

    def leading(self, view: View, count: int, variable: str | None = None) -> np.ndarray:
        """Positions of the `count` rows that matter most to `variable`, or else to `view`."""
        merit = self.weight[:, view].sum(axis=1) if variable is None else self.variables[variable]
        least = np.partition(merit, -count)[-count] if 0 < count < len(merit) else 0
        leading = np.flatnonzero((merit >= least) & (merit > 0))
        return leading[np.argsort(-merit[leading], kind="stable")][:count]


def axis_roots(model: Ordination) -> np.ndarray:
    """√λ of each reported axis, or 1. For unit axes, divide samples and multiply arrows by it."""
    eigenvalues = model.axes.reindex(model.samples.columns, columns=["eigenvalue"])["eigenvalue"]
    return np.sqrt(eigenvalues.fillna(1).to_numpy())


def variable_vector(correlations: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """A number's vector on uncorrelated axes: up its slope, and as long as its correlation."""
    slope = correlations / roots
    return slope * np.linalg.norm(correlations) / (np.linalg.norm(slope) or 1)


def _effects(model: Ordination, features: pd.DataFrame, taxa: Taxa) -> dict[str, np.ndarray]:
    """Shares of each effect, raised for a significant row: a noisy one has a share by chance."""
    effects = {}
    for name in (test.variable for test in model.record.statistics.tests or ()):
        # Shares of the distances add up over a taxon; shares of the table only roughly do.
        share = features.get(f"distance_share_{name}", features[f"share_{name}"]).to_numpy()
        significant = (features[f"q_value_{name}"] <= _SIGNIFICANT).to_numpy(float)
        effects[name] = taxa.sums(share) + (taxa.sums(significant) > 0)
    return effects
