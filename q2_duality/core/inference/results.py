"""The plan and the results, as a model keeps them. A field that old models lack may be None."""

from dataclasses import dataclass

# What counts as significant wherever a result is put into words.
ALPHA = 0.05
# With fewer, no pattern of signs is as rare as 1 in 20.
FEWEST_SUBJECTS = 6
# A variable with more gets no pairs and no fold changes.
MOST_LEVELS = 20

FREE = "free"
BETWEEN = "between subjects"
WITHIN = "within subjects"
BOTH = "between and within subjects"
CROSSED = "changes compared between subjects"
WITHIN_ONLY = "samples within subjects"
OMNIBUS = "any"


@dataclass(frozen=True, kw_only=True)
class TermPlan:
    """
    Attributes
    ----------
    scheme : the kinds of evidence that the term has, and so what is exchanged
    crossed : the two terms whose product it is, if the first differs between subjects
    correlation : that within subjects, by which their samples are weighted
    stratum : the categorical column within whose levels subjects or samples change places
    by_size : whether subjects change places only with those of about as many samples
    depth_cap : the reads that deeper samples are rarefied to, if depth follows the term
    """

    term: str
    scheme: str
    crossed: tuple[str, ...] | None = None
    correlation: float = 0.0
    stratum: str | None = None
    by_size: bool = False
    depth_cap: int | None = None

    @property
    def description(self) -> str:
        within = f"within levels of {self.stratum}"
        if self.stratum is None:
            return self.scheme
        return within if self.scheme == FREE else f"{self.scheme}, {within}"


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What was decided before anything was tested. The samples and the metric are the model's.

    Attributes
    ----------
    subjects : a number for each sample
    scales : those on which each taxon is tested
    tested, untested : how many taxa are, and how many are too rare
    """

    terms: tuple[TermPlan, ...]
    subjects: tuple[int, ...]
    scales: tuple[str, ...]
    tested: int
    untested: int


@dataclass(frozen=True, kw_only=True)
class Inertia:
    """The distances' sum of squares, and its three parts."""

    total: float
    covariates: float
    variables: float
    residual: float


@dataclass(frozen=True, kw_only=True)
class DistanceTest:
    """A PERMANOVA of one term, given the other terms that do not contain it.

    Attributes
    ----------
    r_squared_alone : without the other terms
    p_between, p_within : from each kind of evidence alone, if it has both
    scheme, units : what was exchanged, and how many subjects or samples that rests on
    least_p : the smallest p-value that the design allows
    enumerated : whether the `permutations` are all that there are
    remeasured : whether the p-value is from the distances at the plan's `depth_cap`
    """

    variable: str
    p_value: float
    permutations: int
    scheme: str
    df: int | None = None
    sum_of_squares: float | None = None
    r_squared: float | None = None
    adjusted_r_squared: float | None = None
    r_squared_alone: float | None = None
    pseudo_f: float | None = None
    p_between: float | None = None
    p_within: float | None = None
    samples: int | None = None
    units: int | None = None
    least_p: float | None = None
    enumerated: bool = False
    depth_cap: int | None = None
    remeasured: bool = False

    @property
    def of_samples(self) -> bool:
        """Whether its `units` are samples, and not subjects."""
        return self.scheme == FREE or self.scheme.startswith("within levels")


@dataclass(frozen=True, kw_only=True)
class VariableTest(DistanceTest):
    """
    Attributes
    ----------
    columns, numbers : its metadata columns, several for an interaction, and the numeric ones
    signed : whether the features' directions are signs, or else positions among the levels
    differs : for groups, 'location', 'spread', 'both' or 'neither'
    """

    df: int
    sum_of_squares: float
    r_squared: float
    pseudo_f: float
    feature_permutations: int
    feature_permutation_cap: int
    columns: tuple[str, ...] | None = None
    numbers: tuple[str, ...] | None = None
    signed: bool | None = None
    differs: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """`columns`, for old models too."""
        return self.columns or (self.variable,)


@dataclass(frozen=True, kw_only=True)
class RepeatedTest(DistanceTest):
    """One of a list of tests: in a `group`, of a column, or under a `metric`.

    `sampling_depth` is that of a metric that had to be rarefied although the model was not.
    """

    q_value: float
    group: str | None = None
    metric: str | None = None
    sampling_depth: int | None = None


@dataclass(frozen=True, kw_only=True)
class Untested:
    """A group, column or metric of the list `among` that could not be tested, and why."""

    among: str
    name: str
    reason: str
    variable: str | None = None


@dataclass(frozen=True, kw_only=True)
class PairTest:
    """A PERMANOVA on the samples of two levels alone. What cannot be had from them is None.

    For an interaction, they are levels of its first column `within` one of its second.
    """

    variable: str
    levels: tuple[str, ...]
    samples: int
    within: str | None = None
    r_squared: float | None = None
    pseudo_f: float | None = None
    p_value: float | None = None
    q_value: float | None = None
    least_p: float | None = None
    dispersion_p_value: float | None = None


@dataclass(frozen=True, kw_only=True)
class DispersionTest:
    """PERMDISP. `distances` has each level's mean distance to its centroid, given the rest."""

    variable: str
    f: float
    p_value: float
    distances: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class ModelTest:
    """All the variables together, given the covariates."""

    df: int
    sum_of_squares: float
    r_squared: float
    adjusted_r_squared: float
    pseudo_f: float
    p_value: float
    residual_df: int | None = None


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A `level` of a `factor` against its `reference`, or a step of a number, which has none.

    For an interaction, that is `within` some value of its other columns. The taxa's figures are
    in the model's `effects`, in columns that end in the contrast's position.
    """

    variable: str
    factor: str
    level: str
    reference: str | None = None
    within: str | None = None
    numeric: bool = False
