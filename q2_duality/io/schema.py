"""What a model file holds, in format 3.

A released file must open in every later release. A new setting or statistic with a default needs
no change here. For any other change, raise `FORMAT_VERSION` and add a step to `migrations.py`.
The sample checksum and the rarefaction draws are part of the format too.
"""

from ..core.axes.gower import CORRECTIONS, Correction, GowerFormula
from ..core.data.folds import Folds
from ..core.data.ids import numbered
from ..core.distances.metrics import METRICS
from ..core.duality.solutions import METHODS
from ..core.model.record import KINDS, Record, Uncollapsed
from ..core.model.settings import Settings
from ..core.model.statistics import Statistics
from ..core.placement.records import (
    Accuracy,
    DistanceReference,
    LinearRoute,
    MapBasis,
    TableReference,
)
from ..core.preparation.preparation import Preparation
from ..core.preparation.sampling import Sampling
from ..core.preparation.transforms import Transform
from ..core.preparation.units import Unit
from .schema_parts import (
    Array,
    ArrayOr,
    ByName,
    Choice,
    Computed,
    Documented,
    Fields,
    Frame,
    Ids,
    Maybe,
    PatchyArray,
    Plain,
    Store,
    Texts,
)

FORMAT_VERSION = 3

_TEXT, _WHOLE, _NUMBER, _FLAG = Plain(str), Plain(int), Plain(float), Plain(bool)


def _preparation(features: str) -> Fields:
    return Fields(
        Preparation,
        sampling=Fields(
            Sampling,
            sampling_depth=Maybe(_WHOLE),
            iterations=_WHOLE,
            random_seed=_WHOLE,
            min_depth=_WHOLE,
            drops_empty=_FLAG,
            from_proportions=_FLAG,
            dropped=Plain(tuple[str, ...]),
            reasons=Plain(tuple[str, ...]),
        ),
        features=Ids(features),
        unit=Choice({unit.value: unit for unit in Unit}),
        common_depth=_WHOLE,
        transform=Fields(Transform, name=_TEXT, pseudocount=Maybe(_NUMBER)),
    )


_ROUTE = Fields(
    LinearRoute,
    coefficients=Array("inputs", "axes"),
    intercept=Array("axes"),
    held_out=ArrayOr(
        Array("samples", "axes"), Fields(Accuracy, errors=Array("axes"), gap_limit=_NUMBER)
    ),
    power=_NUMBER,
)

# Its inputs are the features of the loadings, or those that the loadings' taxa were made of.
_TABLE_REFERENCE = Fields(
    TableReference,
    routes=ByName(_ROUTE),
    checksums=Maybe(Array("samples", kinds="u")),
    seen=Array("inputs", kinds="b"),
    profile=Array("inputs", "axes and a constant"),
    off_map_limit=_NUMBER,
    unseen_limit=_NUMBER,
    map_basis=Maybe(
        Fields(
            MapBasis,
            features=Array("listed features", below="inputs"),
            power=_NUMBER,
            mean_input=Array("listed features"),
            centre=Array("kept axes"),
            coefficients=Array("listed features", "kept axes"),
            coefficient_noise=Array("kept axes"),
            errors=Array("kept axes"),
            profile=Array("listed features", "kept axes and a constant"),
            profile_noise=Array("kept axes and a constant"),
            sum_of_squares=_NUMBER,
            off_map_limit=_NUMBER,
            unseen_limit=_NUMBER,
            distinct=_NUMBER,
        )
    ),
)

_DISTANCE_REFERENCE = Fields(
    DistanceReference,
    anchors=Array("anchors", below="samples"),
    row_means=Array("anchors"),
    probes=Array("probes", below="anchors"),
    probe_distances=PatchyArray("probes", "anchors"),
    off_map_limit=_NUMBER,
    formula=Maybe(
        Fields(
            GowerFormula,
            weights=Array("anchors", "axes"),
            intercept=Array("axes"),
            correction=Fields(Correction, name=_TEXT, constant=_NUMBER),
        )
    ),
    monotone_fit=Maybe(Array(2, "knots")),
)

MODEL = Fields(
    Record,
    kind=Choice({kind: kind for kind in KINDS}),
    samples=Frame("samples", "sample-id"),
    axes=Frame("fitted axes", "axis", PatchyArray),
    loadings=Maybe(Frame("features", "feature-id")),
    effects=Maybe(Frame("tested features", "feature-id", PatchyArray)),
    taxonomy=Maybe(Texts("features")),
    folds=Fields(
        Folds.known,
        labels=Array("samples", below="samples"),
        subject=Maybe(_TEXT),
        random_seed=_WHOLE,
        units=Maybe(_WHOLE),
        near_duplicates=_WHOLE,
    ),
    preparation=Maybe(_preparation("features")),
    collapsed_from=Maybe(
        Fields(Uncollapsed, preparation=_preparation("inputs"), taxa=Texts("inputs"))
    ),
    settings=Documented(Settings),
    statistics=Documented(Statistics),
    notes=Plain(tuple[str, ...]),
    by_table=Maybe(Computed(_TABLE_REFERENCE)),
    distance_reference=Maybe(_DISTANCE_REFERENCE),
)

_LOADINGS = ("proportion_of", "method", "fitted_dimensions", "transform_reason")
_REQUIRED_SETTINGS = {
    "decompose": (*_LOADINGS, "correction"),
    "ordinate": (*_LOADINGS, "correction", "metric"),
    "explain": (*_LOADINGS, "rotated"),
    "constrain": (*_LOADINGS, "correction"),
    "pcoa": ("proportion_of", "correction"),
    "pca": ("proportion_of", "standardize"),
    "ca": ("proportion_of", "scaling"),
    "dca": ("proportion_of", "detrending", "rescale"),
    "nmds": ("restarts",),
}
_CHOICES = {
    "metric": METRICS,
    "recognised_metric": METRICS,
    "method": METHODS,
    "correction": CORRECTIONS,
}


def check_whole_model(record: Record, store: Store) -> None:
    """What no single part can check. Raises ValueError, naming the part."""
    k, settings = record.samples.shape[1], record.settings
    reported, by_table = numbered("axis", k), record.table_reference
    store.require_size("axes", k)
    store.require_size("axes and a constant", k + 1)
    if (preparation := record.feature_preparation) is not None:
        store.require_size("inputs", len(preparation.features))
    eigenvalues = record.axes.reindex(reported, columns=["eigenvalue"])["eigenvalue"]
    by_distances = record.distance_reference
    for part, sound in {
        "samples": k > 0 and list(record.samples.columns) == reported,
        "eigenvalues": eigenvalues.notna().all(),
        "loadings": record.loadings is None
        or {*reported, "contribution", "rank"} <= {*record.loadings},
        "correlations": record.loadings is None
        or record.has_noise
        or {*numbered("correlation", k)} <= {*record.loadings},
        "preparation": (record.preparation is None) == (record.loadings is None),
        "settings": None
        not in (getattr(settings, name) for name in _REQUIRED_SETTINGS[record.kind])
        and all(getattr(settings, name) in (None, *known) for name, known in _CHOICES.items()),
        "stress": record.kind != "nmds" or record.statistics.stress is not None,
        "routes": by_table is None
        or (
            record.preparation
            and [*by_table.routes] in (["formula"], ["ridge"], ["ridge", "loadings"])
        ),
        "distances": by_distances is None
        or (by_distances.formula is None) != (by_distances.monotone_fit is None),
    }.items():
        if not sound:
            raise ValueError(f"bad {part}")
