"""Results and tables that are shown with a model: checks that they belong to it."""

import numpy as np
import pandas as pd
from scipy import sparse

from ..data.table import Table
from ..linalg.lowrank import SparseLowRank
from ..model.ordination import Ordination
from ..support.messages import counted, listed
from .taxa import as_fitted

# Loose enough for a model in single precision and a companion in double.
_TOLERANCE = 1e-4


def placed_samples(model: Ordination, placement: pd.DataFrame | None) -> pd.DataFrame:
    """The new samples of `placement`, whose reference samples must lie where the model's do."""
    if placement is None:
        return pd.DataFrame(columns=["route", "outlier"])
    reference = placement["sample_role"] == "reference"
    remedy = "Run `project` with this model, or plot the model that it was made with."
    _require_same(model.samples, placement[reference], "placement", "sample", remedy)
    return placement[placement["sample_role"] == "new"]


def matched_stability(model: Ordination, stability: pd.DataFrame) -> pd.DataFrame:
    """`stability` in the order of the model's loadings, which it must have resampled."""
    if (loadings := model.loadings) is None:
        raise ValueError("This model has no loadings to draw intervals on. Leave out `stability`.")
    remedy = "Run `bootstrap` with the table, distances and settings of this model."
    _require_same(loadings[model.samples.columns], stability, "stability", "feature", remedy)
    return stability.loc[loadings.index]


def _require_same(
    own: pd.DataFrame, given: pd.DataFrame, what: str, noun: str, remedy: str
) -> None:
    axes = given.filter(regex=r"^axis_\d+$").shape[1]
    if axes != own.shape[1]:
        cause = f"the numbers of axes differ ({axes} and {own.shape[1]})"
    elif len(unshared := own.index.symmetric_difference(given.index)):
        cause = f"only one of them has {listed(unshared, noun)}"
    else:
        gaps = (given.loc[own.index, own.columns] - own).abs().to_numpy()
        if not (differs := ~(gaps <= _TOLERANCE * own.abs().to_numpy().max()).all(axis=1)).any():
            return
        cause = f"they differ for {listed(own.index[differs], noun)}"
    raise ValueError(f"The {what} does not belong to this model: {cause}. {remedy}")


def fitted_if_whole(model: Ordination, table: Table) -> SparseLowRank | None:
    """The table as the model saw it, if it has all the samples. Another table is refused."""
    if model.record.is_shared_map or not model.record.samples.index.isin(table.samples).all():
        return None
    return as_fitted(model, table)


def abundances(
    table: Table, samples: pd.Index, features: pd.Index
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Samples x features, and each sample's total over the whole table, NaN if it is not there."""
    rows = table.samples.get_indexer(samples)
    for noun, wanted, held in (
        ("sample", samples, table.samples),
        ("feature", features, table.features),
    ):
        if len(wanted) and not wanted.isin(held).any():
            raise ValueError(
                f"The table has none of the model's {listed(wanted, noun)} among its "
                f"{counted(len(held), noun)}. Use the table that the model was fitted to."
            )
    found = sparse.diags((rows >= 0).astype(float)) @ table.over(features).values[rows]
    found.eliminate_zeros()
    return found, np.where(rows >= 0, table.totals[rows], np.nan)


def is_relative(model: Ordination, table: Table) -> bool:
    """Whether an abundance is shown as a percentage of its sample, or else as it is."""
    preparation = model.record.preparation
    return bool(table.values.min() >= 0 and not (preparation and preparation.transform.rule.raw))


def affordable(
    costs: list[np.ndarray], priorities: list[np.ndarray], budget: int
) -> list[np.ndarray]:
    """Which items of each list fit in one `budget`, when the lowest priorities are served first."""
    order = np.argsort(np.concatenate(priorities), kind="stable")
    kept = np.empty(len(order), dtype=bool)
    kept[order] = np.concatenate(costs)[order].cumsum() <= budget
    return np.split(kept, np.cumsum([len(each) for each in costs])[:-1])
