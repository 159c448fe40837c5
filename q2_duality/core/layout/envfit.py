"""Metadata on a map: vectors for numbers and centroids for categories, as vegan's envfit.

A fit describes the axes. It tests nothing, as that needs the design and the depths.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .levels import levels_of
from .views import View


@dataclass(frozen=True, eq=False)
class ColumnFit:
    """One metadata column, fitted on the samples that have a value.

    Attributes
    ----------
    r_squared : an array with one value for each view
    directions : for a numeric column, a unit vector for each view
    centroids : for a categorical column, levels x axes, the commonest level first
    """

    samples: int
    r_squared: np.ndarray
    directions: list[np.ndarray] | None
    centroids: pd.DataFrame | None

    @property
    def adjusted_r_squared(self) -> np.ndarray:
        """R² less what chance gives, which grows with the number of levels."""
        if self.centroids is None:
            fitted = np.array([len(direction) + 1 for direction in self.directions or []])
        else:
            fitted = np.array(len(self.centroids))
        return 1 - (1 - self.r_squared) * (self.samples - 1) / np.maximum(self.samples - fitted, 1)


def why_unfit(column: pd.Series) -> str | None:
    """Why `column` cannot be fitted, if it cannot."""
    samples, levels = column.count(), column.nunique()
    if not samples:
        return "blank"
    if levels == 1:
        return "constant"
    if samples < 3:
        return "fewer than three values"
    if levels > max(samples / 2, 2) and not pd.api.types.is_numeric_dtype(column):
        return "different in most samples"
    return None


def envfit(
    samples: pd.DataFrame, metadata: pd.DataFrame, views: list[View]
) -> dict[str, ColumnFit]:
    """Fit every column that can be fitted to every view of the coordinates in `samples`."""
    coordinates, fits = samples.to_numpy(), {}
    for name, column in metadata.reindex(samples.index).items():
        if not why_unfit(column):
            fit = _vector if pd.api.types.is_numeric_dtype(column) else _centroids
            fits[name] = fit(column.dropna(), coordinates[column.notna().to_numpy()], views)
    return fits


def _vector(column: pd.Series, coordinates: np.ndarray, views: list[View]) -> ColumnFit:
    x, Y = column.to_numpy(dtype=float), coordinates - coordinates.mean(axis=0)
    x = x / np.abs(x).max()
    x -= x.mean()
    products, gram = x @ Y / np.linalg.norm(x), Y.T @ Y
    slopes = [products.take(v) @ np.linalg.pinv(gram[np.ix_(v, v)], 1e-12, True) for v in views]
    r_squared = np.array([slope @ products.take(view) for view, slope in zip(views, slopes)])
    return ColumnFit(len(x), r_squared, [b / (np.linalg.norm(b) or 1) for b in slopes], None)


def _centroids(column: pd.Series, coordinates: np.ndarray, views: list[View]) -> ColumnFit:
    levels, centre = levels_of(column), coordinates.mean(axis=0)
    means = pd.DataFrame(coordinates).groupby(levels.codes).mean().set_axis(levels.names)
    among = levels.sizes @ (means.to_numpy() - centre) ** 2
    total = ((coordinates - centre) ** 2).sum(axis=0)
    r_squared = np.array([among.take(v).sum() / (total.take(v).sum() or 1) for v in views])
    commonest = np.argsort(-levels.sizes, kind="stable")
    return ColumnFit(len(column), r_squared, None, means.iloc[commonest])
