"""The titles of a model's axes, and their shares by what they are shares of."""

import pandas as pd

from ..core.model.ordination import Ordination
from ..core.support.messages import counted, joined

_WHOLES = {
    "distances": "the distances",
    "ordination": "the ordination",
    "source": "the variation, as given",
    "table": "the table",
    "inertia": "the inertia",
}


def percent(proportion: float) -> str:
    return f"{proportion:.1%}".replace("-", "−")


def proportions(model: Ordination) -> dict[str, pd.Series]:
    """Each fitted axis's shares, by what they are shares of."""
    whole = _WHOLES[model.record.settings.proportion_of or "distances"]
    axes = model.axes.dropna(axis=1, how="all")
    found = {whole: axes["proportion_explained"]} if "proportion_explained" in axes else {}
    if "table_variance_explained" in axes and not model.features_are_points:
        found.setdefault(_WHOLES["table"], axes["table_variance_explained"])
    return found


def why_over_100(model: Ordination, axes: int | None = None) -> str | None:
    """A word on percentages that add to more than 100, on the first `axes` or on all."""
    values = model.record.axes.get("proportion_explained")
    if values is None or (total := values[:axes].clip(lower=0).sum()) < 1.0005:
        return None
    return (
        f"The percentages of these axes add to {percent(total)}. That is no error: no map can "
        "hold these distances exactly, and further axes with negative eigenvalues take the excess "
        "back."
    )


def axis_titles(model: Ordination) -> list[str]:
    constrained = model.record.statistics.constrained_axes
    # An NMDS axis has a share of the table, but in a title it would pass for one of the distances.
    first_proportion = list(proportions(model).items())[: int(model.stress is None)]
    titles = []
    for k, name in enumerate(model.samples.columns, 1):
        title = f"Axis {k}"
        if constrained:
            title += ", constrained" if k <= constrained else ", residual"
        for whole, values in first_proportion:
            title += f" ({percent(values[name])} of {whole})" if pd.notna(values[name]) else ""
        titles.append(title)
    return titles


def figure_notes(model: Ordination) -> list[str]:
    """What must travel with any figure of the model."""
    notes = []
    if model.record.is_shared_map:
        notes.append("A shared map: its own points are stand-ins, not samples")
    if model.stress is not None:
        dimensions = model.samples.shape[1]
        where = "" if dimensions == 2 else f" in {counted(dimensions, 'dimension')}"
        notes.append(f"NMDS, stress {model.stress:.3f}{where}")
    if removed := model.record.settings.covariates:
        notes.append(f"After removing {joined(list(removed))}")
    return notes


def axis_summary(model: Ordination) -> dict[str, list[str]]:
    """Columns of text, with a row for each reported axis."""
    reported = model.samples.columns
    axes = model.axes.loc[reported].dropna(axis=1, how="all")
    summary = {
        f"Share of {whole}": [percent(x) if pd.notna(x) else "" for x in values[reported]]
        for whole, values in proportions(model).items()
    }
    if "eigenvalue" in axes and len(summary) < 2 and model.stress is None:
        summary["Eigenvalue"] = [f"{value:.3g}" for value in axes["eigenvalue"]]
    if "r_squared_cv" in axes:
        summary["Held-out R²"] = [f"{x:.2f}".replace("-", "−") for x in axes["r_squared_cv"]]
    return summary
