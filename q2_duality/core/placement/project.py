"""New samples on a frozen ordination: choosing the route, and checking what it is given."""

import pandas as pd

from ..data.matrix import DistancesLike
from ..data.phylogeny import PhylogenyLike
from ..data.table import TableLike, as_table
from ..distances.metrics import METRICS
from ..preparation.sampling import warn_of_dropped
from ..support.messages import check_choice, listed
from .exact_route import place_by_matrix, place_by_tables
from .new_samples import new_samples
from .placement import placement
from .records import Reference
from .table_route import place_by_table

ROUTES = ("exact", "ridge", "loadings")


def project(
    reference: Reference,
    *,
    table: TableLike | None,
    distance_matrix: DistancesLike | None,
    reference_table: TableLike | None,
    phylogeny: PhylogenyLike | None,
    route: str | None,
) -> pd.DataFrame:
    """See `Ordination.project`."""
    inputs = {
        "table": table,
        "distance_matrix": distance_matrix,
        "reference_table": reference_table,
        "phylogeny": phylogeny,
    }
    route = _route(reference, route, {name for name, given in inputs.items() if given is not None})
    preparation, dropped = reference.preparation, pd.Series([], dtype=object)
    new = None
    if table is not None and preparation is not None:
        new = new_samples(reference, preparation, as_table(table))
    if distance_matrix is not None:  # the user chose its samples, so all are kept
        return placement(reference, place_by_matrix(reference, distance_matrix), new, dropped)

    assert preparation and new is not None and reference.by_table  # `_route` saw to these
    kept, dropped = preparation.admit(new, reference.metric_transform)
    if len(dropped) and not len(kept.samples):
        raise ValueError(
            f"With {' or '.join(dropped.unique())}, none of the "
            f"{listed(dropped.index, 'new sample')} can be placed. Check the table, or fit the "
            "model again with a lower limit."
        )
    if reference_table is None:
        placed = place_by_table(preparation, reference.by_table, kept, route)
    else:
        placed = place_by_tables(reference, preparation, kept, as_table(reference_table), phylogeny)
    warn_of_dropped(dropped)
    return placement(reference, placed, kept, dropped)


def _route(reference: Reference, route: str | None, given: set[str]) -> str:
    """The route to take, which must have all the inputs that it needs and use all those given."""
    if route is not None:
        check_choice("route", route, ROUTES)
    has_distances = bool(given & {"distance_matrix", "reference_table"})
    if reference.has_formula:
        route = "formula"
    route = route or ("exact" if has_distances else "ridge")
    used = _exact_inputs(reference, given) if route == "exact" else _table_inputs(reference, given)
    if route != "exact" and reference.by_table and route not in reference.by_table.routes:
        raise ValueError(f"A shared map has no route {route!r}. Leave `route` unset.")
    if unused := given - used:
        remedy = "Leave that out."
        if route not in ("exact", "formula") and reference.metric:
            remedy = (
                "Leave that out, or for the exact route give the `reference_table`, no `route`."
            )
        raise ValueError(
            f"The {route} route of {reference.name} would not use the "
            f"{' or the '.join(f'`{name}`' for name in sorted(unused))}. {remedy}"
        )
    return route


def _table_inputs(reference: Reference, given: set[str]) -> set[str]:
    if reference.by_table is None:
        raise ValueError(
            f"As {reference.name} was fitted without a table, it places samples by their "
            "distances alone. Give a `distance_matrix` over the new and the reference samples."
        )
    if "table" not in given:
        raise ValueError("There is nothing to place. Give the `table` of the new samples.")
    return {"table"}


def _exact_inputs(reference: Reference, given: set[str]) -> set[str]:
    if reference.is_shared_map:
        raise ValueError(
            "A shared map holds no reference samples to measure distances to, so it has no exact "
            "route. Give only the `table` of the new samples."
        )
    if "distance_matrix" in given:  # a table then tells the share of reads in unseen features
        return {"distance_matrix", "table"} if reference.by_table else {"distance_matrix"}
    if reference.metric is None:
        raise ValueError(
            f"As {reference.name} does not know its metric, the exact route needs a "
            "`distance_matrix` over the new and the reference samples. Give that, or fit the "
            "model with `ordinate`."
        )
    if not {"table", "reference_table"} <= given:
        raise ValueError(
            "The exact route needs the `table` of the new samples and the `reference_table` that "
            "the model was fitted on, or else a `distance_matrix` over both."
        )
    return {"table", "reference_table", *["phylogeny"] * METRICS[reference.metric].needs_tree}
