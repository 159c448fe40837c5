"""The pipeline `analyze`: from a table to the page."""

import pandas as pd
from q2_types.distance_matrix import DistanceMatrix, DistanceMatrixDirectoryFormat
from q2_types.tree import NewickFormat
from qiime2.plugin import Choices, Plugin, Str, Visualization
from qiime2.sdk.usage import Usage

import q2_duality as api

from ...core.data.table import Table
from ...core.data.taxonomy import Taxonomy
from ...core.distances.metrics import METRICS
from ...core.duality.solutions import METHODS
from ...reports.plot import check_color
from ...reports.samples import align_metadata
from ..examples import example, run, study_inputs
from .calls import in_python
from .decomposition import ORDINATE_PARAMETERS
from .inference import TEST_CITATIONS, TESTED_TERMS, chosen_by, tested
from .pages import COLOR, LEVEL, METADATA
from .signatures import CITATIONS, FITTED_OUTPUTS, inputs, parameters, signature

_VIEWS = {
    "table": Table,
    "phylogeny": NewickFormat,
    "taxonomy": pd.DataFrame,
    "distance_matrix": DistanceMatrixDirectoryFormat,
}


# QIIME 2 2022.11 refuses a pipeline that has annotations.
def analyze(  # type: ignore[no-untyped-def]
    ctx,
    table,
    metadata=None,
    phylogeny=None,
    taxonomy=None,
    metric=None,
    variables=None,
    covariates=None,
    subject=None,
    sampling_depth=None,
    level=None,
    number_of_dimensions=3,
    fitted_dimensions=None,
    method=None,
    transform="auto",
    pseudocount=None,
    correction="none",
    iterations=100,
    landmarks=None,
    random_seed=0,
    threads=None,
    min_depth=None,
    color=None,
    permutations=999,
    distance_matrix=None,
    where=None,
    by=None,
    screen=None,
    other_metrics=None,
    reference_levels=None,
    min_prevalence=None,
    independent=False,
):
    given = {name: value for name, value in locals().items() if name not in ("ctx", "color")}
    viewed = {name: given[name].view(view) for name, view in _VIEWS.items() if given[name]}
    arguments = in_python(given | viewed) | {"where": chosen_by(where, metadata)}
    # Inputs from another study should be refused before the long work, not after it.
    check_color(align_metadata(arguments["metadata"], viewed["table"].samples)[0], color)
    Taxonomy(viewed["table"].features, arguments["taxonomy"]).with_warnings().level(level)

    # Fitted here: another action would write the distances as text, and lose its warnings under
    # --parallel.
    kinds = (kind for kind, _ in FITTED_OUTPUTS.values())
    outputs = [*map(ctx.make_artifact, kinds, tested(api.analyze(**arguments)))]
    del viewed, arguments
    (visualization,) = ctx.get_action("duality", "plot")(
        model=outputs[-1],
        metadata=metadata,
        taxonomy=taxonomy,
        table=table,
        color=color,
        level=level,
        threads=threads,
    )
    return (*outputs, visualization)


def _testing_diet(use: Usage) -> None:
    study = study_inputs(use, "table", "metadata", "taxonomy")
    host = use.get_metadata_column("host", "host", study["metadata"])
    run(use, "analyze", **study, variables="diet", covariates="age", subject=host)


def register(plugin: Plugin) -> None:
    plugin.pipelines.register_function(
        function=analyze,
        name="Start here: from a feature table to a biplot and its taxa",
        description=(
            "Draws the PCoA of your samples and names the taxa behind each axis. With "
            "--p-variables it also tests your groups (PERMANOVA) and finds the taxa that differ. "
            "Open the page with `qiime tools view`; `qiime tools export` gives its tables, methods "
            "and figure as files.\n\n"
            "Most studies need only --i-table, --i-phylogeny, --i-taxonomy, --m-metadata-file, "
            "--p-variables and --p-covariates; --m-subject-file and --m-subject-column if any "
            "host was sampled twice; and --p-sampling-depth, or the --i-distance-matrix and "
            "rarefied table of `core-metrics`.\n\n"
            "For more of a paper: --p-where chooses samples, --p-by repeats the tests in each site "
            "or period, --p-screen ranks columns, and --p-other-metrics tries other distances. "
            "The rest seldom need changing.\n\n"
            "Before you share any output, note that its provenance holds the whole metadata file, "
            "with the rows of other samples, and that the page holds every feature's counts."
        ),
        citations=[CITATIONS["gower1966"], *TEST_CITATIONS],
        examples={
            "with_a_tree": example("analyze", "table", "metadata", "phylogeny", "taxonomy"),
            "testing_a_variable": _testing_diet,
            "from_your_own_distances": example(
                "analyze", "table", "distance_matrix", "metadata", variables="visit"
            ),
            "without_a_tree": example("analyze", "table", "metadata"),
        },
        **signature(
            inputs(
                "table",
                "phylogeny",
                "taxonomy",
                distance_matrix=(
                    DistanceMatrix,
                    "Your own distances, in place of computing them. Give the table that they came "
                    "from, and for UniFrac its tree, and each taxon gets its share of them.",
                ),
            ),
            parameters(
                *ORDINATE_PARAMETERS,
                **TESTED_TERMS,
                metadata=(METADATA[0], "The columns to test, and to colour the samples by."),
                color=COLOR,
                level=(LEVEL[0], f"{LEVEL[1]} With `variables`, taxa are tested at this rank."),
                method=(
                    Str % Choices(*METHODS),
                    "How the loadings are fitted. It seldom needs changing. The "
                    "default is 'orthogonal-decomposition', or with `variables` "
                    "'unconstrained-decomposition'.",
                ),
                metric=(
                    Str % Choices(*METRICS),
                    "The distance between samples. By default 'weighted_normalized_unifrac' if "
                    "there is a phylogeny, and 'braycurtis' if not. With a `distance_matrix` that "
                    "the table does not give exactly, say here what it is.",
                ),
                other_metrics=(
                    Str,
                    "Repeat the tests under these metrics, separated by commas, or 'all', and give "
                    "one p-value over all of them. Without a sampling depth, Jaccard and "
                    "unweighted UniFrac are rarefied to the smallest sample.",
                ),
            ),
            FITTED_OUTPUTS | {"visualization": (Visualization, "The interactive page.")},
        ),
    )
