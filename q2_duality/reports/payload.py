"""What the scripts of the biplot page receive as DATA. The keys are as the scripts spell them.

An array becomes a list, with six digits and null for a blank.
"""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from ..core.layout.views import View
from .tables import TableColumn


class MapData(TypedDict):
    """`coordinates` is axes x samples, and stops before the placed ones if they are not on it."""

    name: str
    titles: list[str]
    roots: np.ndarray
    coordinates: np.ndarray
    notes: list[str]
    doubts: dict[int, str]


class SampleData(TypedDict):
    """The first `reference` samples are the model's, and each later one has its `placements`."""

    ids: pd.Index
    reference: int
    standIns: bool
    flagged: np.ndarray
    placements: list[str]


class EntryData(TypedDict):
    name: str
    colour: str
    symbol: str
    size: int
    kind: str


class ColumnData(TypedDict):
    """`codes` are positions in `levels`, or -1. `entryOf` has one for each level, then a blank's.

    The number of a `numeric` level is its name, or its `days` if it is a date.
    """

    name: str
    levels: list[str]
    codes: np.ndarray
    numeric: bool
    days: list[float] | None
    unit: str
    gradient: bool
    alphabetical: bool
    entries: list[EntryData]
    entryOf: np.ndarray


class Overlay(TypedDict):
    """A vector for each view; or else some `levels`, and their centroids on every axis."""

    name: str
    title: str
    vectors: Sequence[np.ndarray] | None
    levels: Sequence[str] | None
    centroids: np.ndarray | None


class FitData(Overlay):
    samples: int
    rSquared: np.ndarray
    adjusted: np.ndarray


class RankData(TypedDict):
    """The listed rows, out of `size`. `at`, `loadings`, `low` and `high` are axes x rows.

    `overall`, `byView` and `byVariable` have the leading rows, as positions among those listed.
    """

    name: str
    size: int
    names: pd.Index
    ids: pd.Index | None
    lineages: pd.Index
    at: np.ndarray
    loadings: np.ndarray | None
    low: np.ndarray | None
    high: np.ndarray | None
    overall: np.ndarray
    byView: list[np.ndarray]
    byVariable: dict[str, np.ndarray]
    columns: list[TableColumn]


class AbundanceData(TypedDict):
    """A row of `ranks` has the steps between the samples that have it, and their amounts."""

    relative: bool
    totals: np.ndarray
    ranks: dict[str, list[tuple[np.ndarray, np.ndarray] | None]]
    complete: bool


class NamedValues(TypedDict):
    names: pd.Series
    values: pd.Series


class FeatureData(TypedDict):
    """A model has `both` kinds of arrow, or one that is both; an `earlier` one has loadings."""

    points: bool
    both: bool
    earlier: bool
    loadingsNote: str | None
    ranks: list[RankData]
    scree: NamedValues
    abundances: AbundanceData | None


class Proportions(TypedDict):
    name: str
    values: pd.Series


class ScreeData(TypedDict):
    eigenvalues: pd.Series
    proportions: list[Proportions]


class EllipseRules(TypedDict):
    words: Mapping[str, str]
    radii: Mapping[str, tuple[float, float]]
    fewest: int
    corners: int


class TrendRules(TypedDict):
    words: Mapping[str, str]
    knots: Sequence[tuple[int, Sequence[float]]]
    fewest: int
    steps: int
    t: np.ndarray
    singular: float


class Rules(TypedDict):
    """The constants by which `biplot` draws, so that the page draws the same."""

    ellipse: EllipseRules
    trend: TrendRules
    ofAllSamples: str
    splitAbove: float
    arrowReach: float
    mostArrows: int
    mostPanels: int
    leadingAxes: int


class Opening(TypedDict):
    axes: View
    level: str
    loadings: bool
    variable: str | None
    colour: str | None


class PlotData(TypedDict):
    """`tests` and `colours` have a note and a column for each of `variables`."""

    maps: list[MapData]
    views: list[str]
    samples: SampleData
    columns: list[ColumnData]
    subject: str | None
    fits: list[FitData]
    variables: list[str]
    tests: list[str]
    colours: list[str | None]
    variableFits: list[Overlay]
    features: FeatureData | None
    confidence: str | None
    scree: ScreeData
    rules: Rules
    opening: Opening
    sections: dict[str, Mapping[str, object]]
    tables: dict[str, list[TableColumn]]


class Layout(TypedDict):
    """How a chart of measures.js opens for a `variable`: by `groups`, and `against` a number."""

    variable: str
    groups: list[str]
    against: str | None


class DistanceData(Layout):
    title: str
    values: np.ndarray


class MeasureData(TypedDict):
    layouts: list[Layout]
    distances: list[DistanceData]
