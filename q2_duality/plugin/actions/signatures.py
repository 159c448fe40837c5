"""The inputs, parameters and outputs that actions share, each with its type and help."""

from typing import Any

from q2_types.distance_matrix import DistanceMatrix
from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.ordination import PCoAResults
from q2_types.tree import Phylogeny, Rooted
from qiime2.plugin import (
    Categorical,
    Choices,
    Citations,
    Float,
    Int,
    MetadataColumn,
    Numeric,
    Range,
    Str,
)

from ...core.axes.gower import CORRECTIONS
from ...core.distances.metrics import METRICS
from ...core.duality.solutions import METHODS
from ...core.preparation.transforms import TRANSFORMS
from ..releases import Threads
from ..types import AnyTable, Biplot, DualityLoadings, DualityModel

Described = dict[str, tuple[Any, str]]

CITATIONS = Citations.load("citations.bib", package="q2_duality")
# An action's citations are fixed, so one that measures distances cites every metric.
METRIC_CITATIONS = [
    CITATIONS[key] for key in dict.fromkeys(metric.citation for metric in METRICS.values()) if key
]

_INPUTS: Described = {
    "table": (AnyTable, "The feature table."),
    "distance_matrix": (DistanceMatrix, "Distances between the samples, by any metric."),
    "phylogeny": (Phylogeny[Rooted], "A tree with every feature as a tip. UniFrac needs it."),
    "taxonomy": (FeatureData[Taxonomy], "Lets the page name taxa, such as genera, at any rank."),
    "model": (DualityModel, "The model that `analyze` or another action of this plugin wrote."),
}

_PARAMETERS: Described = {
    "number_of_dimensions": (Int % Range(1, None), "How many axes to report."),
    "fitted_dimensions": (
        Int % Range(1, None),
        "Seldom needs changing. The loadings are fitted to this many axes, and the later ones "
        "affect the reported ones slightly. By default it is 50, or the number reported if that "
        "is more. Orthogonal regression fits every axis.",
    ),
    "method": (
        Str % Choices(*METHODS),
        "How the loadings are fitted; see Satten et al. 2017. The default suits most "
        "studies, as it both describes the table and predicts the axes. Unconstrained regression "
        "overfits and favours rare features. Orthogonal regression is much slower, and is "
        "limited to 1,000 axes. The page's arrows are fitted by least squares, whatever this is.",
    ),
    "transform": (
        Str % Choices("auto", *TRANSFORMS),
        "How the table is transformed for the loadings. It should match what the distance "
        "compares: relative abundances for Bray-Curtis, presence and absence for Jaccard, and so "
        "on. 'auto' works that out from the metric, or by comparing your distances or ordination "
        "with the table. The page and --verbose say what it chose, and why.",
    ),
    "pseudocount": (
        Float % Range(0, None),
        "Added to every value before log-ratios are taken ('clr', 'aitchison'). By default 1 for "
        "counts; any other table with zeros needs a value.",
    ),
    "subject": (
        MetadataColumn[Categorical | Numeric],
        "The metadata column that names each sample's host, cage or plot. Set it if any was "
        "sampled more than once: otherwise its samples count as independent, and tests, intervals "
        "and the held-out R² look better than they are.",
    ),
    "correction": (
        Str % Choices(*CORRECTIONS),
        "Changes the distances to deal with negative eigenvalues: 'sqrt' takes their roots, "
        "'lingoes' adds a constant to their squares and 'cailliez' to the distances themselves. "
        "Seldom needed: the leading axes are valid without it.",
    ),
    "metric": (Str % Choices(*METRICS), "The distance between samples, as q2-diversity names it."),
    "sampling_depth": (
        Int % Range(0, None),
        "Rarefy each sample to this many reads; samples with fewer are dropped and named. "
        "Jaccard and unweighted UniFrac need it when depths differ. "
        "Set it to 0 to skip rarefaction.",
    ),
    "min_depth": (
        Int % Range(0, None),
        "Samples with fewer reads, such as blanks, are dropped and named. By default a tenth of "
        "the median depth, at most 500, for counts whose median is 300 or more. Set it to 0 to "
        "keep all that are not empty.",
    ),
    "iterations": (
        Int % Range(1, None),
        "With a sampling depth: how many rarefactions to average.",
    ),
    "landmarks": (
        Int % Range(3, None),
        "For tens of thousands of samples: fit the axes on this many (2000 suits most studies) and "
        "place the rest. The result is approximate, and states its measured error.",
    ),
    "random_seed": (Int % Range(0, None), "The same seed always gives the same result."),
    "threads": (
        Threads,
        "How many threads to use. Set it to 0 for every core that the job may use. That is also "
        "the default, unless OMP_NUM_THREADS asks for fewer.",
    ),
}

# For the actions that are given distances.
RECOGNISING_TREE: Described = {
    "phylogeny": (
        Phylogeny[Rooted],
        "If the distances are UniFrac, give their tree. Without it they cannot be split into "
        "each taxon's share of each axis.",
    )
}
GIVEN_METRIC: Described = {
    "metric": (
        Str % Choices(*METRICS),
        "What your distances are. It is needed only if this table does not give them exactly, as "
        "when they were rarefied elsewhere. Each taxon then gets its share of each axis, and the "
        "methods name the metric. It is refused if the table contradicts it.",
    )
}
# For those that give no shares.
NAMED_METRIC: Described = {
    "metric": (
        GIVEN_METRIC["metric"][0],
        "What your distances are, if this table does not give them exactly. It sets the transform, "
        "and the methods name it. It is refused if the table contradicts it.",
    )
}
GIVEN_RAREFACTION: Described = {
    "sampling_depth": (
        Int % Range(0, None),
        "If your distances were rarefied and this table was not, the depth that you used. The "
        "table is then rarefied to the same depth.",
    ),
    "iterations": _PARAMETERS["iterations"],
}

_MODEL_OUTPUT = (
    DualityModel,
    "The fit, for `plot` and `project`. It is as private as the table, much of which can be "
    "rebuilt from it. To give someone your map, use `qiime tools export` with "
    "--output-format DualitySharedMapFormat.",
)

FITTED_OUTPUTS: Described = {
    "biplot": (
        Biplot,
        "Samples and features on the reported axes, for `emperor biplot`. It discloses their ids "
        "and, as any biplot does, an approximation of the table that improves with each axis.",
    ),
    "loadings": (
        FeatureData[DualityLoadings],
        "A row for each feature: its loadings, arrow, share of each axis where that is known, "
        "rank and its correlations. It can be used as feature metadata. Together with the "
        "samples' coordinates, it can reveal which sample has a very rare feature.",
    ),
    "model": _MODEL_OUTPUT,
}
MAPPED_OUTPUTS: Described = {
    "ordination": (PCoAResults, "The samples on the reported axes, for `emperor plot`."),
    "model": _MODEL_OUTPUT,
}


def inputs(*shared: str, **own: tuple[Any, str]) -> Described:
    return {name: _INPUTS[name] for name in shared} | own


def parameters(*shared: str, **own: tuple[Any, str]) -> Described:
    return {name: _PARAMETERS[name] for name in shared} | own


def signature(
    inputs: Described, parameters: Described, outputs: Described | None = None
) -> dict[str, Any]:
    """Keyword arguments for `register_function`; a visualizer has no `outputs`."""
    arguments: dict[str, Any] = {}
    for kind, described in (("input", inputs), ("parameter", parameters), ("output", outputs)):
        if described is not None:
            arguments[f"{kind}s"] = {name: entry[0] for name, entry in described.items()}
            arguments[f"{kind}_descriptions"] = {
                name: entry[1] for name, entry in described.items()
            }
    if outputs is not None:
        arguments["outputs"] = list(arguments["outputs"].items())
    return arguments
