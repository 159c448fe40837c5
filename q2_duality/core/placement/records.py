"""What a model keeps of its reference samples in order to place new ones.

n counts reference samples, p features and k reported axes, each in the model's order.
"""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..axes.gower import GowerFormula
from ..linalg.elementwise import ratio
from ..preparation.preparation import Preparation
from ..preparation.transforms import Transform

# The share of held-out reference samples within each of the two limits, on the map and off it,
# so that 99% are within both. A new sample beyond either is an outlier.
_COVERAGE = 0.995


def outlier_limit(held_out: np.ndarray, ceiling: float = np.inf) -> float:
    """The distance beyond which a sample is an outlier, from those of held-out samples.

    Any at the `ceiling`, such as blanks that share nothing, are outliers themselves. They are left
    out, or no sample could be further.
    """
    ordinary = held_out[held_out < ceiling * (1 - 1e-6)]
    return float(np.quantile(ordinary, _COVERAGE)) if len(ordinary) else ceiling * (1 - 1e-5)


class _ReadOnly:
    def __post_init__(self) -> None:
        for field in fields(self):  # type: ignore[arg-type]
            if isinstance(value := getattr(self, field.name), np.ndarray):
                # A view of a larger array would keep all of that alive.
                value = value.view() if value.base is None else value.copy()
                value.flags.writeable = False
                object.__setattr__(self, field.name, value)


@dataclass(frozen=True, eq=False, kw_only=True)
class Accuracy(_ReadOnly):
    """A route's (k,) `errors`, and the gap to the nearest sample that held-out ones stay within."""

    errors: np.ndarray
    gap_limit: float


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearRoute(_ReadOnly):
    """Places transformed rows X at `X ** power @ coefficients + intercept`.

    Attributes
    ----------
    coefficients : (p, k) array
    intercept : (k,) array
    held_out : (n, k) array, or in a shared map only the `Accuracy` that follows from it
        Where the route puts each reference sample when fitted without its fold. For a method's
        own formula, which has no error, these are the samples' coordinates.
    """

    coefficients: np.ndarray
    intercept: np.ndarray
    held_out: np.ndarray | Accuracy
    power: float = 1.0


@dataclass(frozen=True, eq=False, kw_only=True)
class MapBasis(_ReadOnly):
    """A shared map of d features and m axes before its noise, and so as private as the table.

    Attributes
    ----------
    features : (d,) positions
    coefficients : (d, m) array, which takes `X ** power - mean_input` to a place less `centre`
    errors : (m,) of those places, held out and with the noise
    profile : (d, 1 + m) array: as in `TableReference`
    coefficient_noise, profile_noise : the standard deviation that each column of those needs
    sum_of_squares : of the centred table over these features, for each sample
    off_map_limit, unseen_limit : as in `TableReference`
    distinct : a guess, from the table alone, at the number of subjects over that of the samples
    """

    features: np.ndarray
    power: float
    mean_input: np.ndarray
    centre: np.ndarray
    coefficients: np.ndarray
    coefficient_noise: np.ndarray
    errors: np.ndarray
    profile: np.ndarray
    profile_noise: np.ndarray
    sum_of_squares: float
    off_map_limit: float
    unseen_limit: float
    distinct: float

    def noisy_profile(self, rng: np.random.Generator) -> np.ndarray:
        """Slopes that noise alone could give are set to 0, so that one map in twenty at most has
        an arrow that is only noise."""
        noisy = self.profile + self.profile_noise * rng.standard_normal(self.profile.shape)
        squares = (ratio(noisy, self.profile_noise)[:, 1:] ** 2).sum(axis=1)
        noisy[squares <= chdtri(len(self.errors), 0.05 / len(noisy)), 1:] = 0
        return noisy


@dataclass(frozen=True, eq=False, kw_only=True)
class TableReference(_ReadOnly):
    """For placing samples from their table alone.

    Attributes
    ----------
    routes : by name, the default first: 'ridge' and 'loadings', or 'formula'
    checksums : (n,) array, from `Table.checksums`; None in a shared map
    seen : (p,) array, whether any reference sample has the feature
    profile : (p, 1 + k) array
        The transformed row expected at a point y of the map is `profile @ [1, y]`.
    off_map_limit : the angle to that row that held-out reference samples stay within
    unseen_limit : the share of reads in unseen features that they stay within
    map_basis : None in a shared map, an earlier format, or a study too small to be shared
    """

    routes: dict[str, LinearRoute]
    checksums: np.ndarray | None
    seen: np.ndarray
    profile: np.ndarray
    off_map_limit: float
    unseen_limit: float
    map_basis: MapBasis | None


@dataclass(frozen=True, eq=False, kw_only=True)
class DistanceReference(_ReadOnly):
    """For placing samples from their distances to m anchors: every sample, or the landmarks.

    Attributes
    ----------
    anchors : (m,) positions among the reference samples
    row_means : (m,) mean distance of each anchor to the anchors
    probes : (3,) positions among the anchors
    probe_distances : (3, m) array; with `row_means`, they tell another metric, tree or table
    off_map_limit : the distance to the nearest anchor that held-out ones stay within
    formula : how distances become coordinates
    monotone_fit : (2, j) array
        For NMDS instead: increasing given distances, and the map distances fitted to them.
    """

    anchors: np.ndarray
    row_means: np.ndarray
    probes: np.ndarray
    probe_distances: np.ndarray
    off_map_limit: float
    formula: GowerFormula | None = None
    monotone_fit: np.ndarray | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Reference:
    """A fitted map, as the routes see it.

    Attributes
    ----------
    name : what to call the model in an error
    folds : (n,) array, each sample's fold
    metric, metric_transform : how the model computed its distances, if it did
    stress, missing_above : for NMDS
    """

    name: str
    samples: pd.DataFrame
    folds: np.ndarray
    preparation: Preparation | None
    by_table: TableReference | None
    by_distances: DistanceReference | None
    metric: str | None
    metric_transform: Transform | None
    stress: float | None
    missing_above: float | None

    @property
    def is_shared_map(self) -> bool:
        return self.by_table is not None and self.by_table.checksums is None

    @property
    def has_formula(self) -> bool:
        return self.by_table is not None and "formula" in self.by_table.routes


@dataclass(frozen=True, eq=False, kw_only=True)
class Placed:
    """Where a route put the new samples, how far each is off the map, and the route's limits."""

    route: str
    ids: pd.Index
    coordinates: np.ndarray
    held_out: np.ndarray | Accuracy
    off_map: np.ndarray
    off_map_limit: float
