"""What a fit learned beside its tables."""

from dataclasses import dataclass

from ..inference.results import (
    Contrast,
    DispersionTest,
    Inertia,
    ModelTest,
    PairTest,
    Plan,
    RepeatedTest,
    Untested,
    VariableTest,
)

Numbers = tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Partition:
    """The table's sum of squares, split three ways."""

    reported: float
    truncated: float
    residual: float


@dataclass(frozen=True, kw_only=True)
class IndependenceTest:
    statistic: float
    degrees_of_freedom: int
    p_value: float


@dataclass(frozen=True, kw_only=True)
class Centroid:
    variable: str
    level: str
    coordinates: Numbers


@dataclass(frozen=True, kw_only=True)
class Vector:
    variable: str
    correlations: Numbers


@dataclass(frozen=True, kw_only=True)
class PlainMap:
    """The samples' leading principal coordinates, axis by axis, before any term is fitted."""

    coordinates: tuple[Numbers, ...]
    proportions: Numbers


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """None marks what does not apply, or what an earlier release did not record. The names are
    those of `Ordination.statistics` and of the model file, so a new field needs only a default.

    Attributes
    ----------
    axes_beyond_chance : how many of the reported axes stand out from what chance gives
    residual_beyond_chance : the same for the residual axes of a constrained ordination
    constrained_by_chance : the constrained axes, from 1, that no test vouches for
    depth_correlation : each axis's rank correlation with the samples' reads, if those differ
    small_totals : whether the counts are so few that they may be cover or individuals, not reads
    near_empty_samples, near_empty_shares : those that were kept, and their share of each axis
    near_empty_depth : a `min_depth` that would drop them, if the fit chose its samples
    separate_groups, separate_samples, between_groups : how many groups of samples share no
        feature, the samples outside the largest, and how much of each axis lies between them
    share_error : the largest standard error of a feature's share, if the shares are estimates
    table_check : a sum over the table, by which another table is told from it
    """

    partition: Partition | None = None
    axes_beyond_chance: int | None = None
    depth_correlation: Numbers | None = None
    small_totals: bool | None = None
    near_empty_samples: tuple[str, ...] | None = None
    near_empty_shares: Numbers | None = None
    near_empty_depth: int | None = None
    separate_groups: int | None = None
    separate_samples: tuple[str, ...] | None = None
    between_groups: Numbers | None = None
    landmark_error: float | None = None
    share_error: float | None = None
    inertia: float | Inertia | None = None
    # constrain
    constrained_axes: int | None = None
    constrained_by_chance: tuple[int, ...] | None = None
    residual_beyond_chance: int | None = None
    table_check: float | None = None
    plan: Plan | None = None
    tests: tuple[VariableTest, ...] | None = None
    pairwise: tuple[PairTest, ...] | None = None
    dispersion: tuple[DispersionTest, ...] | None = None
    model: ModelTest | None = None
    contrasts: tuple[Contrast, ...] | None = None
    by: tuple[RepeatedTest, ...] | None = None
    screen: tuple[RepeatedTest, ...] | None = None
    metrics: tuple[RepeatedTest, ...] | None = None
    untested: tuple[Untested, ...] | None = None
    centroids: tuple[Centroid, ...] | None = None
    vectors: tuple[Vector, ...] | None = None
    levels: dict[str, tuple[str, ...]] | None = None
    sample_distances: dict[str, tuple[float | None, ...]] | None = None
    pcoa: PlainMap | None = None
    # ca and dca
    chi_squared: IndependenceTest | None = None
    axis_lengths: Numbers | None = None
    # nmds
    stress: float | None = None
    stopped: str | None = None
    iterations: int | None = None
    restarts: int | None = None
    recurrences: int | None = None
    sample_stress: Numbers | None = None
    missing_pairs: int | None = None
