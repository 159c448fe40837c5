"""The page that compares the four ways of deriving loadings."""

import numpy as np
import pandas as pd

from ..core.data.matrix import DistancesLike, as_square
from ..core.data.table import TableLike
from ..core.data.taxonomy import Taxonomy
from ..core.duality.solutions import METHODS, MOST_REGRESSION_AXES
from ..core.methods.steps.study import Options, study_of_distances
from ..core.summaries.comparison import Comparison, compare_methods
from ..core.support.messages import counted
from .features import SCREE_FEATURES
from .methods import cite_metric, describe_correction
from .page import write_page
from .paragraph import Methods
from .tables import TableColumn, column

_R_SQUARED_AXES = 9
_LEADING = 5


def write_comparison(
    output_dir: str,
    table: TableLike,
    distance_matrix: DistancesLike,
    taxonomy: pd.Series | None = None,
    number_of_dimensions: int = 3,
    transform: str = "auto",
    pseudocount: float | None = None,
    subject: pd.Series | None = None,
    correction: str = "none",
    random_seed: int = 0,
    metric: str | None = None,
) -> None:
    options = Options(
        number_of_dimensions=number_of_dimensions,
        transform=transform,
        pseudocount=pseudocount,
        subject=subject,
        random_seed=random_seed,
        metric=metric,
    )
    study, gower = study_of_distances(
        table, as_square(distance_matrix), options, correction=correction
    )
    ids, names = gower.ids, Taxonomy(study.table.features, taxonomy).labels
    comparison = compare_methods(study, gower)

    fits = comparison.fits
    leading = {
        method: fit.loadings.nsmallest(SCREE_FEATURES, "rank")["contribution"]
        for method, fit in fits.items()
    }
    agreement = comparison.agreement.rename(index=_title, columns=_title)
    data = {
        "methods": [
            {
                "name": _title(method),
                "shares": fits[method].proportions,
                "contributions": values,
                "features": names[values.index],
            }
            for method, values in leading.items()
        ],
        "tables": {
            "fit": _fit_table(comparison),
            "agreement": [
                column("Method", agreement.index),
                *(column(method, values, "fixed") for method, values in agreement.items()),
            ],
            "leading": _leading_table(comparison, leading, names),
        },
    }
    fitted, reported = len(fits[METHODS[0]].proportions), comparison.reported
    transformed = study.preparation.transform.words
    methods = Methods()
    if study.metric:
        methods.add(f"Samples were compared by {cite_metric(methods, study.metric)}.")
    methods.add(
        f"The {len(ids):,} samples were ordinated by principal coordinates analysis "
        f"{methods.cite('gower1966')}{describe_correction(correction)}. The table was analysed as "
        f"{transformed}. Feature loadings were found by {len(fits)} methods "
        f"{methods.cite('satten2017')}, fitted to the first {fitted:,} and summed over the first "
        f"{reported} of the axes."
    )
    if len(fits) == len(METHODS):
        methods.add(
            "Orthogonal regression was started from the orthogonal decomposition, which can lead "
            "to another local optimum than the original authors' search does."
        )
    write_page(
        output_dir,
        "compare.html",
        ("compare.js",),
        data,
        title="Methods for loadings, compared",
        facts=[counted(len(ids), "sample"), counted(len(names), "feature"), transformed],
        fitted=fitted,
        reported=reported,
        reason=study.transform_reason,
        transformed=transformed,
        leading=_LEADING,
        regression_limit=None if len(fits) == len(METHODS) else MOST_REGRESSION_AXES,
        **methods.context(),
    )


def _title(method: str) -> str:
    return method.replace("-", " ").capitalize()


def _fit_table(comparison: Comparison) -> list[TableColumn]:
    fits = comparison.fits
    r_squared = pd.DataFrame([fit.r_squared[:_R_SQUARED_AXES] for fit in fits.values()])
    return [
        column("Method", [_title(method) for method in fits]),
        column(
            "Share of the table",
            np.array([fit.proportions.sum() for fit in fits.values()]),
            "percent",
        ),
        *(column(f"R², axis {k + 1}", values, "fixed") for k, values in r_squared.items()),
    ]


def _leading_table(
    comparison: Comparison, leading: dict[str, pd.Series], names: pd.Series
) -> list[TableColumn]:
    features = pd.concat(values[:_LEADING] for values in leading.values()).index.unique()
    table = [column("Feature", features)]
    if not features.equals(pd.Index(names[features])):
        table.append(column("Name", names[features]))
    for method, fit in comparison.fits.items():
        rows = fit.loadings.loc[features]
        table += [
            column(f"{_title(method)}: rank", rows["rank"], "count"),
            column(f"{_title(method)}: contribution", rows["contribution"], "percent"),
        ]
    return table
