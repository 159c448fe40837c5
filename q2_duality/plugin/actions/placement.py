"""The action `project`."""

import pandas as pd
import skbio
from q2_types.distance_matrix import DistanceMatrix, DistanceMatrixDirectoryFormat
from q2_types.ordination import PCoAResults
from q2_types.sample_data import SampleData
from q2_types.tree import NewickFormat
from qiime2.plugin import Choices, Plugin, Str
from qiime2.sdk.usage import Usage

from ...core.data.table import Table
from ...core.model.ordination import Ordination
from ...core.placement.placement import placement_summary
from ...core.placement.project import ROUTES
from ..examples import NEW_SAMPLES, run, study_artifact, study_inputs
from ..types import AnyTable, DualityPlacement
from .calls import in_python, say
from .signatures import CITATIONS, inputs, parameters, signature


def project(
    model: Ordination,
    table: Table = None,  # type: ignore[assignment]
    distance_matrix: DistanceMatrixDirectoryFormat = None,
    reference_table: Table = None,  # type: ignore[assignment]
    phylogeny: NewickFormat = None,
    route: str | None = None,
    threads: int | None = None,
) -> (skbio.OrdinationResults, pd.DataFrame):  # type: ignore[syntax]
    arguments = in_python(locals())
    del arguments["model"]
    placement = model.project(**arguments)
    say(placement_summary(placement))
    placed = placement[placement["sample_role"] != "dropped"]
    own = model.to_skbio()
    joint = skbio.OrdinationResults(
        own.short_method_name,
        own.long_method_name,
        own.eigvals,
        placed[own.samples.columns],
        proportion_explained=own.proportion_explained,
    )
    return joint, placement


def _place_new_samples(use: Usage) -> None:
    table, phylogeny = study_inputs(use, "table", "phylogeny").values()
    new = use.init_artifact("new_table", lambda: study_artifact("table", **NEW_SAMPLES))
    *_, model = run(use, "ordinate", table=table, phylogeny=phylogeny, metric="weighted_unifrac")
    use.comment("From the model alone:")
    run(use, "project", model=model, table=new)
    use.comment("Exactly, from the new samples' distances to the reference:")
    run(
        use, "project", "exact_", model=model, table=new, reference_table=table, phylogeny=phylogeny
    )


def register(plugin: Plugin) -> None:
    plugin.methods.register_function(
        function=project,
        name="Place new samples on an existing ordination",
        description=(
            "Puts a new patient, batch or control on a fitted map, which does not move. With the "
            "model and the new table alone, their place is predicted, with a stated error. With "
            "distances, or with the reference table of an `ordinate` model, it is exact. Samples "
            "unlike any in the reference are marked as outliers: do not trust where they land."
        ),
        citations=[CITATIONS["gower1968"]],
        examples={"place_new_samples": _place_new_samples},
        **signature(
            inputs(
                "model",
                table=(AnyTable, "The new samples. It may also hold unchanged reference samples."),
                distance_matrix=(
                    DistanceMatrix,
                    "Distances over the new and the reference samples, computed as for the model.",
                ),
                reference_table=(
                    AnyTable,
                    "The table that was given to `ordinate`, to compute those distances here.",
                ),
                phylogeny=(
                    inputs("phylogeny")["phylogeny"][0],
                    "With the reference table, for UniFrac: the same tree, with any new features.",
                ),
            ),
            parameters(
                "threads",
                route=(
                    Str % Choices(*ROUTES),
                    "'exact' uses distances, and is the default if a distance matrix or reference "
                    "table is given. Otherwise 'ridge' predicts from the table; 'loadings' does so "
                    "by the loadings, less accurately. PCA, CA and DCA use their own formulas.",
                ),
            ),
            {
                "ordination": (PCoAResults, "The reference samples, unmoved, and the new ones."),
                "placement": (
                    SampleData[DualityPlacement],
                    "Coordinates, error, nearest reference sample and outlier flag, and any "
                    "samples that were dropped, with the reason. Usable as Emperor metadata. It "
                    "discloses the reference's ids and coordinates.",
                ),
            },
        ),
    )
