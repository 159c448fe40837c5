"""The visualizers.

Each imports its page when it runs, so that other `qiime` commands do not pay for them.
"""

import pandas as pd
import qiime2
import skbio
from q2_types.distance_matrix import DistanceMatrixDirectoryFormat
from q2_types.feature_data import FeatureData
from q2_types.ordination import PCoAResults
from q2_types.sample_data import SampleData
from qiime2.plugin import Metadata, Plugin, Str
from qiime2.sdk.usage import Usage

from ...core.data.table import Table
from ...core.model.ordination import Ordination
from ...core.support.resources import use_threads
from ...reports.report import report
from ..examples import example, run, study_inputs
from ..formats.views import read_distance_matrix
from ..types import AnyTable, DualityPlacement, DualityStability
from .calls import in_python
from .signatures import (
    CITATIONS,
    NAMED_METRIC,
    inputs,
    parameters,
    signature,
)

METADATA = (Metadata, "Columns to colour the samples by, and to fit to the map.")
COLOR = (
    Str,
    "The metadata column that colours the samples when the page opens. By default it is the "
    "tested variable, or else the one that best fits the map.",
)
LEVEL = (
    Str,
    "The taxonomic rank that the page opens on: its name, such as 'family', its number, or "
    "'feature'. By default genus, or a higher rank if most reads have no genus. The page has a "
    "menu of every rank.",
)


def plot(
    output_dir: str,
    model: Ordination,
    metadata: qiime2.Metadata = None,
    taxonomy: pd.DataFrame = None,
    table: Table = None,  # type: ignore[assignment]
    placement: pd.DataFrame = None,
    stability: pd.DataFrame = None,
    threads: int | None = None,
    color: str | None = None,
    level: str | None = None,
) -> None:
    arguments = in_python(locals())
    report(folder=arguments.pop("output_dir"), **arguments)


def compare_methods(
    output_dir: str,
    table: Table,
    distance_matrix: DistanceMatrixDirectoryFormat,
    taxonomy: pd.DataFrame = None,
    number_of_dimensions: int = 3,
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: qiime2.MetadataColumn = None,
    correction: str = "none",
    random_seed: int = 0,
    threads: int | None = None,
    metric: str | None = None,
) -> None:
    arguments = in_python(locals())
    from ...reports.compare import write_comparison

    with use_threads(arguments.pop("threads")):
        write_comparison(**arguments)


def diagnose(
    output_dir: str,
    ordination: skbio.OrdinationResults,
    distance_matrix: DistanceMatrixDirectoryFormat,
    random_seed: int = 0,
    threads: int | None = None,
) -> None:
    from ...reports.diagnose import write_diagnosis

    with use_threads(threads):
        write_diagnosis(
            output_dir, ordination, read_distance_matrix(distance_matrix, threads), random_seed
        )


def _plot_a_decomposition(use: Usage) -> None:
    study = study_inputs(use, "table", "distance_matrix", "metadata", "taxonomy")
    distances = study.pop("distance_matrix")
    *_, model = run(use, "decompose", table=study["table"], distance_matrix=distances)
    run(use, "plot", model=model, **study)


def _diagnose_a_pcoa(use: Usage) -> None:
    distances = study_inputs(use, "distance_matrix")
    ordination, _ = run(use, "pcoa", **distances)
    run(use, "diagnose", ordination=ordination, **distances)


def register(plugin: Plugin) -> None:
    plugin.visualizers.register_function(
        function=plot,
        name="Draw a biplot, and say how far to trust it",
        description=(
            "An interactive page for any model: the biplot with arrows at any taxonomic rank, "
            "group ellipses, paths through time, how far to trust each axis, tables of taxa, "
            "metadata fitted to the map, and a methods paragraph. Figures download as SVG or PNG. "
            "The page discloses every metadata column for the samples drawn and, if the table is "
            "given, their counts of every feature. Its provenance holds the whole metadata file, "
            "with the rows of other samples."
        ),
        examples={"plot_a_decomposition": _plot_a_decomposition},
        **signature(
            inputs(
                "model",
                "taxonomy",
                table=(
                    AnyTable,
                    "The model's own table. It lets a click on a taxon colour the samples by its "
                    "abundance.",
                ),
                placement=(SampleData[DualityPlacement], "New samples, from `project`."),
                stability=(FeatureData[DualityStability], "Intervals, from `bootstrap`."),
            ),
            parameters("threads", metadata=METADATA, color=COLOR, level=LEVEL),
        ),
    )
    plugin.visualizers.register_function(
        function=compare_methods,
        name="Compare the four methods for loadings",
        description=(
            "Tables 1 to 3 and Figures 1 and 2 of Satten et al. (2017) for your data: how much of "
            "the table each method describes, how well it predicts the axes, and whether the "
            "methods name the same features. Orthogonal regression takes most of the time, "
            "and is left out beyond 1,000 axes. "
            "The page discloses the leading features and nothing about single samples."
        ),
        citations=[CITATIONS["gower1966"]],
        examples={
            "compare_on_bray_curtis": example(
                "compare_methods", "table", "distance_matrix", "taxonomy"
            )
        },
        **signature(
            inputs("table", "distance_matrix", "taxonomy"),
            parameters(
                "number_of_dimensions",
                "transform",
                "pseudocount",
                "subject",
                "correction",
                "random_seed",
                "threads",
                **NAMED_METRIC,
            ),
        ),
    )
    plugin.visualizers.register_function(
        function=diagnose,
        name="Check an ordination against its distances",
        description=(
            "How faithfully any ordination keeps the distances, and how many axes to read: a "
            "Shepard diagram, the Mantel correlation and stress by number of axes, each sample's "
            "misfit, the broken stick and the negative eigenvalues. The page discloses sample "
            "ids, their misfits and unlabelled distances."
        ),
        citations=[CITATIONS["kruskal1964"], CITATIONS["legendre2012"]],
        examples={"diagnose_a_pcoa": _diagnose_a_pcoa},
        **signature(
            inputs(
                "distance_matrix", ordination=(PCoAResults, "Any ordination of these distances.")
            ),
            parameters("random_seed", "threads"),
        ),
    )
