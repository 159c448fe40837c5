"""The table as correspondence analysis sees it, detrended or not."""

import numpy as np

from ..data.ids import describe_groups, require_samples
from ..data.table import Table
from ..linalg.eigen import axis_signs, non_null, singular_triplets
from ..linalg.elementwise import ratio
from ..preparation.transforms import Transform
from ..support.messages import counted
from .chance import table_axes_beyond_chance

PROFILES = Transform("relative-abundance")


class Contingency:
    """A table of abundances, with its margins and its departures from independence.

    Attributes
    ----------
    row_weights, column_weights : (n,) and (p,) arrays, the margins as shares of the total
    profiles : the samples' relative abundances
    Q : (pᵢⱼ - pᵢ₊p₊ⱼ)/√(pᵢ₊p₊ⱼ), zero for an empty feature. Its sum of squares is the inertia.
    """

    def __init__(self, table: Table) -> None:
        require_samples(table.samples)
        self.table, self.profiles = table, PROFILES(table)
        self.row_weights = table.totals / table.totals.sum()
        self.column_weights = self.profiles.transposed_times(self.row_weights)
        rows, columns = np.sqrt(self.row_weights), np.sqrt(self.column_weights)
        self.Q = self.profiles.scaled(rows, ratio(np.float64(1), columns)).minus(rows, columns)

    def leading_axes(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Up to `count` eigenvalues, and the features' scores with unit weighted variance."""
        # Q is what is left of a matrix of norm one, so that is the scale of its rounding.
        if not non_null(np.array(self.Q.sum_of_squares), min(self.Q.shape)):
            n, p = self.Q.shape
            raise ValueError(
                f"All {n:,} samples have the same proportions of the table's "
                f"{counted(p, 'feature')}, so there is nothing to ordinate. Check the table, or "
                "use `pca` with transform 'none' to compare totals."
            )
        U, sigma = singular_triplets(self.Q, count)
        kept = non_null(sigma**2, 1)
        V = self.Q.transposed_times(U[:, kept]) / sigma[kept]
        return sigma[kept].clip(max=1) ** 2, self.feature_scores(V)

    def feature_scores(self, V: np.ndarray) -> np.ndarray:
        """Scores from right singular vectors, under the sign rule."""
        return self.signed(ratio(V, np.sqrt(self.column_weights)[:, None]))

    def signed(self, scores: np.ndarray) -> np.ndarray:
        return scores * axis_signs(self.profiles @ scores, self.table.samples)

    def separate_blocks(self, first_eigenvalue: float) -> str | None:
        """Words for the groups of samples that share no feature, if there are such."""
        if first_eigenvalue < 1 - 1e-6:  # each extra block gives an eigenvalue of one
            return None
        labels = self.table.connected_groups()
        if not np.ptp(labels):
            return None
        groups = describe_groups(labels, self.table.samples)
        return f"The table is disconnected: its samples fall into {groups}, that share no feature."

    def inertia_proportions(self, coordinates: np.ndarray) -> np.ndarray:
        """(p, k) shares of the inertia. Detrended axes correlate, so each gets what it adds."""
        U = np.linalg.qr(coordinates * np.sqrt(self.row_weights)[:, None])[0]
        return self.Q.transposed_times(U) ** 2 / self.Q.sum_of_squares

    def beyond_chance(self, eigenvalues: np.ndarray) -> int:
        return table_axes_beyond_chance(eigenvalues / self.Q.sum_of_squares, self.Q)

    def correlations(self, coordinates: np.ndarray) -> np.ndarray:
        """Of each feature's relative abundance with each axis; samples count equally."""
        X, Y = self.profiles.centred(), coordinates - coordinates.mean(axis=0)
        lengths = np.outer(np.sqrt(X.column_squares), np.linalg.norm(Y, axis=0))
        return ratio(X.transposed_times(Y), lengths).clip(-1, 1)
