"""The actions `pca`, `ca`, `dca` and `nmds`."""

import qiime2
from q2_types.distance_matrix import DistanceMatrixDirectoryFormat
from qiime2.plugin import Bool, Choices, Float, Int, Plugin, Range, Str

import q2_duality as api

from ...core.data.table import Table
from ...core.methods.dca import DETRENDINGS, FEWEST_SEGMENTS
from ...core.preparation.transforms import TRANSFORMS
from ..examples import example
from ..types import AnyTable
from .calls import Fitted, Mapped, fitted, in_python, mapped
from .signatures import (
    CITATIONS,
    FITTED_OUTPUTS,
    MAPPED_OUTPUTS,
    NAMED_METRIC,
    inputs,
    parameters,
    signature,
)

_SHARED = ("number_of_dimensions", "subject", "random_seed", "threads")


def pca(
    table: Table,
    transform: str,
    number_of_dimensions: int = 3,
    pseudocount: float | None = None,
    subject: qiime2.MetadataColumn = None,
    standardize: bool = False,
    random_seed: int = 0,
    threads: int | None = None,
    min_depth: int | None = None,
) -> Fitted:
    return fitted(api.pca(**in_python(locals())))


def ca(
    table: Table,
    number_of_dimensions: int = 3,
    subject: qiime2.MetadataColumn = None,
    scaling: int = 1,
    random_seed: int = 0,
    threads: int | None = None,
    min_depth: int | None = None,
) -> Fitted:
    return fitted(api.ca(**in_python(locals())))


def dca(
    table: Table,
    number_of_dimensions: int = 4,
    subject: qiime2.MetadataColumn = None,
    detrending: str = "segments",
    segments: int = 26,
    degree: int = 2,
    rescale: bool = True,
    random_seed: int = 0,
    threads: int | None = None,
    min_depth: int | None = None,
) -> Fitted:
    return fitted(api.dca(**in_python(locals())))


def nmds(
    distance_matrix: DistanceMatrixDirectoryFormat,
    number_of_dimensions: int = 2,
    subject: qiime2.MetadataColumn = None,
    restarts: int = 20,
    missing_above: float | None = None,
    random_seed: int = 0,
    threads: int | None = None,
    table: Table = None,  # type: ignore[assignment]
    metric: str | None = None,
) -> Mapped:
    ordination, model = mapped(api.nmds(**in_python(locals())))
    # `emperor plot` would draw an arrow for every feature.
    ordination.features = None
    return ordination, model


def register(plugin: Plugin) -> None:
    plugin.methods.register_function(
        function=pca,
        name="Principal component analysis",
        description=(
            "Finds the directions in which the transformed table varies most. The samples fall "
            "where a PCoA of their Euclidean distances would put them, and each feature gets an "
            "exact arrow. The transform decides what you see, so it has no default."
        ),
        citations=[CITATIONS["legendre2012"]],
        examples={"hellinger_pca": example("pca", "table", transform="hellinger")},
        **signature(
            inputs("table"),
            parameters(
                *_SHARED,
                "min_depth",
                "pseudocount",
                transform=(
                    Str % Choices(*TRANSFORMS),
                    " ".join(f"{name!r} {rule.advice}." for name, rule in TRANSFORMS.items()),
                ),
                standardize=(
                    Bool,
                    "Give every feature the same variance (PCA of correlations). Use it for "
                    "measurements in different units. On a feature table it gives the rarest "
                    "features as much say as the commonest.",
                ),
            ),
            FITTED_OUTPUTS,
        ),
    )
    plugin.methods.register_function(
        function=ca,
        name="Correspondence analysis",
        description=(
            "Puts samples and features on one map by chi-squared distance: a feature lies towards "
            "the samples that are rich in it. It suits long gradients, along which features rise "
            "and then fall, though it bends such a gradient into an arch. Deep samples weigh more "
            "than shallow ones, and a sample full of rare features can take an axis to itself. "
            "For counts, --verbose shows the chi-squared test of independence."
        ),
        citations=[CITATIONS["legendre2012"]],
        examples={"samples_and_features": example("ca", "table")},
        **signature(
            inputs("table"),
            parameters(
                *_SHARED,
                "min_depth",
                scaling=(
                    Int % Range(1, 2, inclusive_end=True),
                    "Use 1 to compare samples: it keeps their chi-squared distances, and puts each "
                    "at the weighted average of its features. Use 2 to compare features.",
                ),
            ),
            FITTED_OUTPUTS,
        ),
    )
    plugin.methods.register_function(
        function=dca,
        name="Detrended correspondence analysis",
        description=(
            "Correspondence analysis with the arch flattened and axes in units of species "
            "turnover: samples 4 units apart share almost nothing. `ca` or a PCoA (`decompose`) "
            "is usually the better choice: detrending also removes real curved patterns, its "
            "result depends on the number of segments, and distances on the later axes lose their "
            "meaning. Use it to measure a gradient's length, or to compare with earlier studies."
        ),
        citations=[CITATIONS["hill1980"]],
        examples={
            "by_segments": example("dca", "table"),
            "by_polynomials": example("dca", "table", detrending="polynomials", degree=3),
        },
        **signature(
            inputs("table"),
            parameters(
                *_SHARED,
                "min_depth",
                detrending=(
                    Str % Choices(*DETRENDINGS),
                    "'segments' subtracts local means along the earlier axes, as DECORANA does. "
                    "'polynomials' makes each axis uncorrelated with powers of the earlier ones.",
                ),
                segments=(
                    Int % Range(FEWEST_SEGMENTS, None),
                    "For 'segments': how many parts each earlier axis is cut into.",
                ),
                degree=(
                    Int % Range(2, 4, inclusive_end=True),
                    "For 'polynomials': the highest power removed. 2 removes the arch.",
                ),
                rescale=(
                    Bool,
                    "For 'segments': stretch each axis so that turnover is even along it, rather "
                    "than leaving samples bunched at its ends.",
                ),
            ),
            FITTED_OUTPUTS,
        ),
    )
    plugin.methods.register_function(
        function=nmds,
        name="Non-metric multidimensional scaling",
        description=(
            "Finds the map that best keeps the rank order of the distances. Its stress, shown by "
            "--verbose and by `plot`, is the misfit: under 0.1 is good and over 0.2 is poor, "
            "though it rises with the number of samples. Near zero, it usually means too few "
            "samples or groups that share nothing, and you are told so. The axes have no "
            "percentages. Give the table too, and `plot` draws taxon arrows."
        ),
        citations=[CITATIONS["kruskal1964"]],
        examples={"nmds_with_taxon_arrows": example("nmds", "distance_matrix", "table")},
        **signature(
            inputs(
                "distance_matrix",
                table=(
                    AnyTable,
                    "The table behind the distances. It adds arrows to the model, and "
                    "leaves the map as it is.",
                ),
            ),
            parameters(
                *_SHARED,
                number_of_dimensions=(
                    Int % Range(1, None),
                    "How many axes the map has. They are fitted together, so adding one changes "
                    "them all.",
                ),
                restarts=(
                    Int % Range(0, None),
                    "The most random starts to try after starting from the PCoA. The search ends "
                    "early once five have found the best map again. Set it to 0 for a quick look.",
                ),
                missing_above=(
                    Float % Range(0, None, inclusive_start=False),
                    "Leave out distances above this. For Bray-Curtis or Jaccard, 0.9999 leaves out "
                    "the pairs that share nothing, whose true separation is unknown.",
                ),
                **NAMED_METRIC,
            ),
            MAPPED_OUTPUTS,
        ),
    )
