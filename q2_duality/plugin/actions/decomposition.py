"""The actions `decompose`, `ordinate`, `explain` and `pcoa`."""

import qiime2
import skbio
from q2_types.distance_matrix import DistanceMatrixDirectoryFormat
from q2_types.ordination import PCoAResults
from q2_types.tree import NewickFormat
from qiime2.plugin import Plugin

import q2_duality as api

from ...core.data.table import Table
from ..examples import example, run, study_inputs
from .calls import Fitted, Mapped, fitted, in_python, mapped
from .signatures import (
    CITATIONS,
    FITTED_OUTPUTS,
    GIVEN_METRIC,
    GIVEN_RAREFACTION,
    MAPPED_OUTPUTS,
    METRIC_CITATIONS,
    RECOGNISING_TREE,
    inputs,
    parameters,
    signature,
)

LOADING_PARAMETERS = (
    "number_of_dimensions",
    "fitted_dimensions",
    "method",
    "transform",
    "pseudocount",
    "subject",
    "random_seed",
    "threads",
)
ORDINATE_PARAMETERS = (
    *LOADING_PARAMETERS,
    "correction",
    "sampling_depth",
    "iterations",
    "landmarks",
    "min_depth",
)


def decompose(
    table: Table,
    distance_matrix: DistanceMatrixDirectoryFormat,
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
) -> Fitted:
    return fitted(api.decompose(**in_python(locals())))


def ordinate(
    table: Table,
    metric: str,
    phylogeny: NewickFormat = None,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "orthogonal-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: qiime2.MetadataColumn = None,
    correction: str = "none",
    sampling_depth: int | None = None,
    iterations: int = 100,
    landmarks: int | None = None,
    random_seed: int = 0,
    threads: int | None = None,
    min_depth: int | None = None,
) -> Fitted:
    return fitted(api.ordinate(**in_python(locals())))


def explain(
    table: Table,
    ordination: skbio.OrdinationResults,
    number_of_dimensions: int = 3,
    fitted_dimensions: int | None = None,
    method: str = "orthogonal-decomposition",
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: qiime2.MetadataColumn = None,
    random_seed: int = 0,
    threads: int | None = None,
) -> Fitted:
    return fitted(api.explain(**in_python(locals())))


def pcoa(
    distance_matrix: DistanceMatrixDirectoryFormat,
    number_of_dimensions: int = 10,
    subject: qiime2.MetadataColumn = None,
    correction: str = "none",
    random_seed: int = 0,
    threads: int | None = None,
) -> Mapped:
    return mapped(api.pcoa(**in_python(locals())))


def _explain_a_pcoa(use: qiime2.sdk.usage.Usage) -> None:
    ordination, _ = run(use, "pcoa", names="pcoa_", **study_inputs(use, "distance_matrix"))
    run(use, "explain", ordination=ordination, **study_inputs(use, "table"))


def register(plugin: Plugin) -> None:
    plugin.methods.register_function(
        function=decompose,
        name="Find the taxa that drive each PCoA axis",
        description=(
            "Gives the PCoA of any distance matrix, such as UniFrac or Bray-Curtis, together with "
            "each feature's loadings and, if the metric is known, its share of each axis. Before "
            "you read an axis's loadings, look at its held-out R² (r_squared_cv, shown by "
            "--verbose and by `plot`): near 1, the table explains the axis; near 0, the loadings "
            "mean nothing. The table may hold samples that the matrix lacks."
        ),
        citations=[CITATIONS["gower1966"], *METRIC_CITATIONS],
        examples={"find_driver_taxa": example("decompose", "table", "distance_matrix")},
        **signature(
            inputs("table", "distance_matrix", **RECOGNISING_TREE),
            parameters(*LOADING_PARAMETERS, "correction", **GIVEN_RAREFACTION, **GIVEN_METRIC),
            FITTED_OUTPUTS,
        ),
    )
    plugin.methods.register_function(
        function=ordinate,
        name="Compute distances, their PCoA and the taxa that drive it",
        description=(
            "Computes the distances, averaged over rarefactions if you give a sampling depth, and "
            "gives their PCoA with each feature's loadings and shares. It is `analyze` without "
            "the page. It writes no distance matrix, so it suits large studies. The model records "
            "the metric and the rarefaction, so `project` can place new samples exactly."
        ),
        citations=[CITATIONS["gower1966"], *METRIC_CITATIONS],
        examples={
            "rarefied_unifrac": example(
                "ordinate", "table", "phylogeny", metric="unweighted_unifrac", sampling_depth=1000
            ),
            "bray_curtis": example("ordinate", "table", metric="braycurtis"),
        },
        **signature(
            inputs("table", "phylogeny"), parameters("metric", *ORDINATE_PARAMETERS), FITTED_OUTPUTS
        ),
    )
    plugin.methods.register_function(
        function=explain,
        name="Find the taxa that drive an ordination you already have",
        description=(
            "Gives the loadings of `decompose` for any ordination: a core-metrics PCoA, RPCA, UMAP "
            "or NMDS. A PCoA keeps its coordinates and percentages. A map whose axes are "
            "correlated, such as a UMAP, is first centred and rotated, and its percentages then "
            "describe that map alone. Arrows are straight, so check the held-out R² of a curved "
            "map. For each taxon's share of a PCoA axis, give `decompose` the distances instead."
        ),
        examples={"explain_a_pcoa": _explain_a_pcoa},
        **signature(
            inputs("table", ordination=(PCoAResults, "The ordination to explain.")),
            parameters(*LOADING_PARAMETERS),
            FITTED_OUTPUTS,
        ),
    )
    plugin.methods.register_function(
        function=pcoa,
        name="Principal coordinates analysis",
        description=(
            "The leading axes of a distance matrix, exactly and quickly. Percentages are shares of "
            "the sum of all eigenvalues, negative ones included, so they do not depend on the "
            "number of axes. Use `decompose` to get the taxa as well."
        ),
        citations=[CITATIONS["gower1966"]],
        examples={"ten_axes": example("pcoa", "distance_matrix")},
        **signature(
            inputs("distance_matrix"),
            parameters("number_of_dimensions", "subject", "correction", "random_seed", "threads"),
            MAPPED_OUTPUTS,
        ),
    )
