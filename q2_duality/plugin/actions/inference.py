"""The actions `constrain` and `bootstrap`."""

import pandas as pd
import qiime2
from q2_types.distance_matrix import DistanceMatrixDirectoryFormat
from q2_types.feature_data import FeatureData, Taxonomy
from q2_types.tree import NewickFormat
from qiime2.plugin import Bool, Choices, Float, Int, Metadata, Plugin, Range, Str
from qiime2.sdk.usage import Usage

import q2_duality as api

from ...core.data.table import Table
from ...core.duality.solutions import METHODS
from ...core.model.ordination import Ordination
from ...core.sentences.findings import answers, other_answers
from ...core.sentences.tables_of_tests import TITLES, tables_of_tests
from ...reports.methods_of_tests import CITED
from ..examples import example, run, study_inputs
from ..types import DualityLoadings, DualityModel, DualityStability
from .calls import Fitted, fitted, in_python, say
from .decomposition import LOADING_PARAMETERS
from .signatures import (
    CITATIONS,
    FITTED_OUTPUTS,
    GIVEN_METRIC,
    GIVEN_RAREFACTION,
    METRIC_CITATIONS,
    RECOGNISING_TREE,
    inputs,
    parameters,
    signature,
)


def constrain(
    table: Table,
    distance_matrix: DistanceMatrixDirectoryFormat,
    metadata: qiime2.Metadata,
    variables: str | None = None,
    covariates: str | None = None,
    permutations: int = 999,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "unconstrained-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: qiime2.MetadataColumn = None,
    correction: str = "none",
    random_seed: int = 0,
    threads: int | None = None,
    phylogeny: NewickFormat = None,
    sampling_depth: int | None = None,
    iterations: int = 100,
    taxonomy: pd.DataFrame = None,
    level: str | None = None,
    metric: str | None = None,
    independent: bool = False,
    min_prevalence: float | None = None,
    reference_levels: str | None = None,
    where: str | None = None,
    by: str | None = None,
    screen: str | None = None,
) -> Fitted:
    return tested(api.constrain(**in_python(locals() | {"where": chosen_by(where, metadata)})))


def chosen_by(where: str | None, metadata: qiime2.Metadata | None) -> pd.Series | None:
    """`where` as the Python API takes it, with its own words for the methods."""
    if where is None:
        return None
    if metadata is None:
        raise ValueError("`where` chooses samples by their metadata, but none is given. Give it.")
    chosen = pd.Series(True, sorted(metadata.get_ids(where)), dtype=bool)
    chosen.attrs["condition"] = where
    return chosen


def tested(model: Ordination) -> Fitted:
    """The outputs of a model, whose tests are printed for --verbose."""
    results = fitted(model)
    say("", *answers(model.record), *other_answers(model.record))
    for key, frame in tables_of_tests(model.record).items():
        say("", TITLES[key], frame.to_string(index=False, float_format="{:.4g}".format, na_rep=""))
    return results


def bootstrap(
    table: Table,
    distance_matrix: DistanceMatrixDirectoryFormat,
    replicates: int = 200,
    confidence: float = 0.9,
    top_n: int = 10,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "orthogonal-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: qiime2.MetadataColumn = None,
    correction: str = "none",
    random_seed: int = 0,
    threads: int | None = None,
    phylogeny: NewickFormat = None,
    sampling_depth: int | None = None,
    iterations: int = 100,
    metric: str | None = None,
) -> pd.DataFrame:
    return api.bootstrap(**in_python(locals()))


def _diet_with_repeated_measures(use: Usage) -> None:
    study = study_inputs(use, "table", "distance_matrix", "metadata")
    host = use.get_metadata_column("host", "host", study["metadata"])
    run(use, "constrain", **study, variables="diet", covariates="age", subject=host)


TEST_CITATIONS = [*(CITATIONS[key] for key in CITED), *METRIC_CITATIONS]

TESTED_TERMS = parameters(
    variables=(
        Str,
        "The metadata columns to test, separated by commas, such as 'diet,age'. Each is tested "
        "given the others. 'a*b' is both columns and their interaction, 'a:b'. A numeric column "
        "is a straight line, unless you write log(a), spline(a) for a curve, groups(a), or "
        "bins(a, 3, 6, 12) for ranges. Put these in quotes.",
    ),
    covariates=(
        Str,
        "Columns to adjust for, written as the variables are. Their effects are removed from the "
        "distances and the table. Without `variables`, you get the PCoA of what they leave, as "
        "for a batch. A model with covariates cannot be used in `project`.",
    ),
    permutations=(
        Int % Range(1, None),
        "How many permutations each test gets. A small design gets all its arrangements instead, "
        "and a taxon whose verdict is in doubt gets more.",
    ),
    where=(
        Str,
        "The samples to use, for the map and the tests, as in `feature-table filter-samples`: "
        "\"[body-site]='gut'\".",
    ),
    by=(
        Str,
        "Repeat the tests within each level of this column, such as a site, or of "
        "bins(month, 6, 12). The q-values are over the levels.",
    ),
    screen=(
        Str,
        "Columns to test one at a time, given the covariates, or 'all'. They are ranked by "
        "adjusted R², each on those of the samples analysed that have it.",
    ),
    reference_levels=(
        Str,
        "The groups that fold changes are against, as column::level, separated by commas. By "
        "default each column's first level in alphabetical order.",
    ),
    min_prevalence=(
        Float % Range(0, 1, inclusive_end=True),
        "Taxa in a smaller fraction of the samples are not tested. By default rare ones "
        "count for less in the correction, and those in one or two subjects are not tested.",
    ),
    independent=(
        Bool,
        "Test the samples as independent, even if a metadata column looks like their subjects.",
    ),
)

_CONSTRAIN_PARAMETERS = parameters(
    *LOADING_PARAMETERS,
    "correction",
    **GIVEN_RAREFACTION,
    **GIVEN_METRIC,
    method=(
        Str % Choices(*METHODS),
        "How the loadings are fitted. By default each is the feature's covariance with the axis. "
        "With the orthogonal methods, a feature that follows a variable may point elsewhere.",
    ),
    metadata=(Metadata, "Samples that lack a value in a column used are dropped and named."),
    **TESTED_TERMS,
    level=(
        Str,
        "The rank at which taxa are tested, if there is a taxonomy: its name, its number or "
        "'feature'. By default genus.",
    ),
)

_CONSTRAIN_OUTPUTS = FITTED_OUTPUTS | {
    "loadings": (
        FeatureData[DualityLoadings],
        "A row for each feature, or with a taxonomy for each taxon. It has the loadings and, for "
        "each variable, the p-value, the q-value, the size of the effect and "
        "its direction. The direction is 1 if the feature rises with a number or is higher in the "
        "second of two groups, and -1 if not. With more groups it is the position of the highest. "
        "Groups are sorted as text, capitals first, and counted from 1. `plot` says this in words.",
    ),
    "model": (
        DualityModel,
        f"{FITTED_OUTPUTS['model'][1]} It does name the columns and categories used, with their "
        "tests and centroids, and a sample's category can often be guessed from its coordinates.",
    ),
}

_BOOTSTRAP_PARAMETERS = parameters(
    *LOADING_PARAMETERS,
    "correction",
    **GIVEN_RAREFACTION,
    **GIVEN_METRIC,
    replicates=(Int % Range(2, None), "How many times to resample and refit."),
    confidence=(
        Float % Range(0, 1, inclusive_start=False),
        "The confidence level: 0.9 gives 90% intervals.",
    ),
    top_n=(
        Int % Range(1, None),
        "Also report how often each feature ranks among this many leading ones.",
    ),
)


def register(plugin: Plugin) -> None:
    plugin.methods.register_function(
        function=constrain,
        name="Test metadata variables (PERMANOVA, dbRDA) and find their taxa",
        description=(
            "Tests each variable on the distances (PERMANOVA), with every pair of its levels and "
            "their dispersion (PERMDISP), and gives each feature or taxon a q-value and a fold "
            "change. "
            "The map is a distance-based redundancy analysis (dbRDA): the axes that your variables "
            "explain come first. Read the tests with `plot` or --verbose. Set `subject` if any "
            "host was sampled twice. When one taxon blooms, every other's proportion falls. A hit "
            "therefore means that its proportion differs, not that its absolute abundance does."
        ),
        citations=TEST_CITATIONS,
        examples={"diet_with_repeated_measures": _diet_with_repeated_measures},
        **signature(
            inputs(
                "table",
                "distance_matrix",
                **RECOGNISING_TREE,
                taxonomy=(
                    FeatureData[Taxonomy],
                    "Test taxa instead of features. The distances stay those of the features.",
                ),
            ),
            _CONSTRAIN_PARAMETERS,
            _CONSTRAIN_OUTPUTS,
        ),
    )
    plugin.methods.register_function(
        function=bootstrap,
        name="Bootstrap confidence intervals for the loadings",
        description=(
            "Shows how far the loadings of `decompose` would move in another study of this size, "
            "by resampling samples, or whole subjects, and refitting. Give it the same inputs and "
            "settings as `decompose`, and pass the result to `plot`. It also marks axes that are "
            "so close in size that another study could swap or mix them."
        ),
        examples={
            "intervals": example("bootstrap", "table", "distance_matrix", number_of_dimensions=2)
        },
        **signature(
            inputs("table", "distance_matrix", **RECOGNISING_TREE),
            _BOOTSTRAP_PARAMETERS,
            {
                "stability": (
                    FeatureData[DualityStability],
                    "Each feature's loadings and contribution with their intervals, and how often "
                    "it is in the top N. It discloses nothing about single samples.",
                )
            },
        ),
    )
