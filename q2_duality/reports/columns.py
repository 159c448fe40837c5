"""The metadata of the biplot page: each column's groups, and its fit to the map."""

import numpy as np
import pandas as pd

from ..core.layout.arrows import axis_roots, variable_vector
from ..core.layout.envfit import ColumnFit, envfit, why_unfit
from ..core.layout.levels import is_gradient, key_of, levels_of
from ..core.layout.palette import CLEAR_COLOURS
from ..core.layout.views import View
from ..core.model.ordination import Ordination
from .maps import groups_title
from .payload import ColumnData, FitData, Overlay


def column_data(values: pd.Series, subject: str | None) -> ColumnData:
    levels = levels_of(values)
    key = key_of(levels)
    entry_of = np.full(len(levels.names) + 1, len(key.entries))
    entry_of[levels.codes] = key.codes
    return {
        "name": values.name,
        "levels": levels.names,
        "codes": levels.codes,
        "numeric": levels.numbers is not None,
        "days": levels.numbers.tolist() if levels.numbers is not None and levels.unit else None,
        "unit": levels.unit,
        "gradient": is_gradient(levels, values.name, subject),
        "alphabetical": levels.alphabetical,
        "entries": [
            {"name": e.name, "colour": e.colour, "symbol": e.symbol, "size": e.size, "kind": e.kind}
            for e in key.entries
        ],
        "entryOf": entry_of,
    }


class Fits:
    """The columns fitted to each view of the model's samples."""

    def __init__(
        self, model: Ordination, samples: pd.DataFrame, metadata: pd.DataFrame, views: list[View]
    ) -> None:
        self.removed = list(model.record.settings.covariates or ())
        self.metadata = metadata.iloc[: len(samples)].drop(columns=self.removed, errors="ignore")
        self.fits = envfit(samples, self.metadata, views)

    def data(self) -> list[FitData]:
        def described(name: str, fit: ColumnFit) -> FitData:
            lengths, means = np.sqrt(fit.r_squared.clip(0)), fit.centroids
            return {
                "name": name,
                "title": name,
                "samples": fit.samples,
                "rSquared": fit.r_squared,
                "adjusted": fit.adjusted_r_squared,
                "vectors": fit.directions and [r * u for r, u in zip(lengths, fit.directions)],
                "levels": None if means is None else means.index,
                "centroids": None if means is None else means.to_numpy(),
            }

        return [described(name, fit) for name, fit in self.fits.items()]

    def unfitted(self) -> list[str]:
        reasons = {name: why_unfit(values) for name, values in self.metadata.items()}
        return [f"{name} ({reason})" for name, reason in reasons.items() if reason]


def telling_column(samples: pd.DataFrame, metadata: pd.DataFrame) -> str | None:
    """The column that best accounts for the first two axes, and has colours enough."""
    fits = envfit(samples, metadata, [tuple(range(min(2, samples.shape[1])))])

    def merit(name: str) -> tuple[bool, float]:
        fit = fits[name]
        distinct = fit.centroids is None or len(fit.centroids) <= CLEAR_COLOURS
        # A number with few values mostly stands for groups that another column names.
        stand_in = fit.centroids is None and metadata[name].nunique() <= 2 * CLEAR_COLOURS
        return distinct, fit.adjusted_r_squared[0] * fit.samples / (2 if stand_in else 1)

    # A few placed samples are too few for a fit, but can still be told apart.
    varied = (name for name in metadata if 1 < metadata[name].nunique() <= CLEAR_COLOURS)
    return max(fits, key=merit, default=next(varied, None))


def variable_data(model: Ordination, views: list[View]) -> list[Overlay]:
    """The centroids and vectors of a constrained ordination's own variables."""
    statistics, roots = model.record.statistics, axis_roots(model)
    overlays: list[Overlay] = []
    for row in statistics.centroids or ():
        name, at = row.variable, np.array([row.coordinates])
        title = groups_title(model.record, name)
        overlays.append(
            Overlay(name=name, title=title, vectors=None, levels=[row.level], centroids=at)
        )
    for each in statistics.vectors or ():
        vectors = [variable_vector(np.take(each.correlations, v), roots.take(v)) for v in views]
        name = each.variable
        overlays.append(
            Overlay(name=name, title=name, vectors=vectors, levels=None, centroids=None)
        )
    return overlays
