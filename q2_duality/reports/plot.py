"""The biplot page, for every kind of model."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..core.data.table import TableLike
from ..core.data.taxonomy import FEATURE, TaxonomyLike
from ..core.layout.views import AXES_IN_2D, views_of
from ..core.model.ordination import Ordination
from ..core.summaries.companions import fitted_if_whole, matched_stability, placed_samples
from ..core.summaries.taxa import opening_level, over_model_rows, taxonomy_of
from ..core.support.messages import counted, listed
from . import axis_labels, trust
from .columns import Fits
from .features import MOST_ABUNDANCES
from .methods import Methods, describe_intervals, describe_metric, describe_model, describe_table
from .page import write_page
from .paper_files import write_paper_files
from .plot_data import plot_data
from .samples import align_metadata, dropped_table, lost_groups, placement_table, sample_table
from .sections import Inputs
from .sections_list import SECTIONS
from .tables import TableColumn, column

_SCRIPTS = (
    *("state.js", "groups.js", "ranks.js", "drawing.js", "camera.js", "rulers.js", "looks.js"),
    *("dots.js", "legend.js", "outlines.js", "trends.js", "paths.js", "labels.js", "marks.js"),
    *("panels.js", "biplot.js", "pointer.js", "controls.js", "levels.js", "links.js", "scree.js"),
)
_EARLIER_ARROWS = (
    "This model is from an earlier release, and has only the loadings of Satten et al. to draw as "
    "arrows. They can point away from a taxon's abundance. Fit it again for arrows that follow it."
)
_AXIS_COLUMNS = {
    "eigenvalue": "Eigenvalue",
    "r_squared": "In-sample R²",
    "r_squared_cv": "Held-out R²",
}


def write_plot(
    folder: str | Path,
    model: Ordination,
    metadata: pd.DataFrame | None = None,
    taxonomy: TaxonomyLike | None = None,
    table: TableLike | None = None,
    placement: pd.DataFrame | None = None,
    stability: pd.DataFrame | None = None,
    color: str | None = None,
    level: str | int | None = None,
) -> None:
    record = model.record
    reference, loadings = record.samples.iloc[:, :AXES_IN_2D], record.loadings
    placed = placed_samples(model, placement)
    samples = pd.concat([reference, placed[reference.columns]]) if len(placed) else reference
    anonymous = len(reference) if record.is_shared_map else 0
    lost = lost_groups(record, metadata)
    metadata, notices = align_metadata(metadata, samples.index, anonymous)
    if loadings is None and not (table is None and taxonomy is None and level is None):
        notices.append("This model has no features, so the table and taxonomy are not used.")
    lineages = record.taxonomy if taxonomy is None else taxonomy
    own_table = None
    if table is not None and loadings is not None:
        own_table = over_model_rows(model, table, lineages)
    inputs = Inputs(
        model,
        metadata,
        None if loadings is None else taxonomy_of(model, lineages),
        own_table,
        None if own_table is None else fitted_if_whole(model, own_table),
        None if stability is None else matched_stability(model, stability),
        lineages,
    )
    if stability is not None:
        trust.require_same_units(record, stability)
    level = _opening_level(inputs, level)
    check_color(metadata, color)

    # One axis is a view too: it can be drawn against a column.
    views = list(dict.fromkeys([*views_of(reference.shape[1]), *zip(range(reference.shape[1]))]))
    fits = Fits(model, reference, metadata, views)
    sections = [section for make in SECTIONS if (section := make(inputs))]
    tables = {"samples": sample_table(model)}
    if model.stress is None:
        tables["axes"] = _axis_table(model)
    if len(placed):
        tables["placement"] = placement_table(placed)
    if dropped := dropped_table(model, placement):
        tables["dropped"] = dropped
    data = plot_data(
        inputs, samples, placed, views, fits, sections, tables, color=color, level=level
    )
    if data["features"] and data["features"]["earlier"]:
        notices.append(_EARLIER_ARROWS)
    further = [caution for section in sections for caution in section.cautions]
    methods = _methods(model, placed, stability).context()
    files = write_paper_files(
        Path(folder),
        inputs,
        data["opening"],
        {name: frame for section in sections for name, frame in section.files.items()},
        [methods["methods"], *methods["references"]],
    )
    write_page(
        folder,
        "plot.html",
        (*_SCRIPTS, *(script for section in sections for script in section.scripts)),
        data,
        title=record.title,
        facts=_facts(model, len(placed), len(dropped[0]["values"]) if dropped else 0),
        page=data,
        sections=sections,
        settings=record.settings,
        summary=axis_labels.axis_summary(model),
        over_100=axis_labels.why_over_100(model),
        verdicts=trust.verdicts(model, inputs.stability),
        lost=lost,
        cautions=trust.cautions(model, inputs.stability, further, notices),
        transform=describe_table(model),
        fits=fits,
        most_abundances=MOST_ABUNDANCES,
        files=files,
        private=_private_parts(inputs),
        **methods,
    )


def _private_parts(inputs: Inputs) -> list[str]:
    columns = ["every metadata column for the samples drawn"] * len(inputs.metadata.columns[:1])
    has_table = inputs.table is not None
    return columns + ["each feature's abundance in each sample"] * has_table


def check_color(metadata: pd.DataFrame, color: str | None) -> None:
    if color is not None and color not in metadata:
        has = f"has only {listed(metadata, 'column')}" if len(metadata.columns) else "is not given"
        raise ValueError(
            f"`color` is {color!r}, but the metadata {has}. Name one of its columns, or leave "
            "`color` out."
        )


def _opening_level(inputs: Inputs, level: str | int | None) -> str:
    if inputs.taxonomy is None:
        return FEATURE
    # Only features have intervals, and whoever gives them wants to see them.
    if level is None and inputs.stability is None:
        return opening_level(inputs.model, inputs.taxonomy, inputs.table)
    return inputs.taxonomy.level(FEATURE if level is None else level)


def _methods(model: Ordination, placed: pd.DataFrame, stability: pd.DataFrame | None) -> Methods:
    methods = describe_model(model)
    if stability is not None:
        describe_intervals(methods, stability)
    for route, rows in placed.groupby("route"):
        by_gower = route == "exact" and model.stress is None
        methods.add(
            f"New samples (n = {len(rows):,}) were placed on the fixed axes by the {route} route"
            + (f" {methods.cite('gower1968')}." if by_gower else ".")
        )
    return methods


def _rows(model: Ordination, count: int) -> str:
    level = model.record.settings.level
    return f"{count:,} taxa by {level}" if level else counted(count, "feature")


def _facts(model: Ordination, placed: int, dropped: int) -> list[str]:
    loadings, settings = model.record.loadings, model.record.settings
    facts = [
        counted(len(model.samples), "sample"),
        model.record.is_shared_map and "a shared map",
        placed and f"{placed:,} placed",
        dropped and f"{dropped:,} dropped",
        loadings is not None and _rows(model, len(loadings)),
        describe_metric(model),
        settings.landmarks and "approximate, from landmarks",
        (settings.method or "").replace("-", " "),
    ]
    return [fact for fact in facts if isinstance(fact, str) and fact]


def _axis_table(model: Ordination) -> list[TableColumn]:
    axes = model.axes.dropna(axis=1, how="all")
    return [
        column("Axis", np.arange(1, len(axes) + 1), "count"),
        *(
            column(f"Share of {whole}", x, "percent")
            for whole, x in axis_labels.proportions(model).items()
        ),
        *(
            column(title, axes[name], "number")
            for name, title in _AXIS_COLUMNS.items()
            if name in axes
        ),
    ]
