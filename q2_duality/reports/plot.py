"""The biplot page, for every kind of model."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..core.data.table import TableLike
from ..core.data.taxonomy import FEATURE, Taxonomy, TaxonomyLike
from ..core.model.ordination import Ordination
from ..core.model.record import KINDS
from ..core.summaries.arrows import ARROW_REACH, axis_roots
from ..core.summaries.companions import matched_stability, placed_samples
from ..core.summaries.outlines import ELLIPSES
from ..core.summaries.taxa import over_model_rows
from ..core.summaries.views import AXES_IN_2D, AXES_IN_3D, View, views_of
from ..core.support.messages import counted, listed
from ..io.tsv import write_tsv
from . import axis_labels, trust
from .columns import Fits, column_data, variable_data
from .features import MOST_ABUNDANCES, MOST_ARROWS, feature_data
from .methods import Methods, describe_intervals, describe_metric, describe_model, describe_table
from .page import Payload, column, write_page
from .samples import align_metadata, dropped_table, placement_table, sample_data, sample_table
from .sections import Inputs
from .sections_list import SECTIONS

_SCRIPTS = (
    *("state.js", "ranks.js", "drawing.js", "camera.js", "rulers.js", "looks.js", "dots.js"),
    *("legend.js", "outlines.js", "paths.js", "labels.js", "marks.js", "biplot.js"),
    *("pointer.js", "controls.js", "links.js", "scree.js"),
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
    samples = sample_data(reference, placed)
    anonymous = len(reference) if record.is_shared_map else 0
    metadata, notices = align_metadata(metadata, samples["ids"], anonymous)
    if loadings is None and not (table is None and taxonomy is None and level is None):
        notices.append("This model has no features, so the table and taxonomy are not used.")
    lineages = record.taxonomy if taxonomy is None else taxonomy
    inputs = Inputs(
        model,
        metadata,
        None if loadings is None else Taxonomy(loadings.index, lineages),
        None if table is None else over_model_rows(model, table, lineages),
        None if stability is None else matched_stability(model, stability),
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
    variables = [test.variable for test in record.statistics.tests or ()]
    confidence = None if stability is None else f"{100 * stability['confidence'].iloc[0]:g}%"
    variable = next(filter(None, [*(each.opens_on for each in sections), *variables]), None)
    tests = sorted(record.statistics.tests or (), key=lambda test: test.variable != variable)
    tested = [name for test in tests for name in test.names]
    own_colours = [name for name in (color, *tested) if name in metadata]
    data = _axis_data(model, views) | {
        "samples": samples,
        "columns": [column_data(values, reference.to_numpy()) for _, values in metadata.items()],
        "fits": fits.data(),
        "variables": variables,
        "variableFits": variable_data(model, views),
        "features": feature_data(inputs, views, level),
        "confidence": confidence,
        "notes": axis_labels.figure_notes(model),
        "rules": {
            "ellipses": ELLIPSES,
            "arrowReach": ARROW_REACH,
            "mostArrows": MOST_ARROWS,
            "leadingAxes": AXES_IN_3D,
        },
        "opening": {
            "axes": views[0],
            "level": level,
            "variable": variable,
            "colour": next(iter(own_colours), fits.first_colour()),
            "subject": fits.subject if fits.subject in metadata else None,
        },
        "sections": {section.name: section.data for section in sections},
        "tables": tables | {k: v for section in sections for k, v in section.tables.items()},
    }

    write_page(
        folder,
        "plot.html",
        (*_SCRIPTS, *(script for section in sections for script in section.scripts)),
        data,
        title=KINDS[model.kind],
        facts=_facts(model, len(placed), len(dropped[0]["values"]) if dropped else 0),
        page=data,
        sections=sections,
        settings=record.settings,
        summary=axis_labels.axis_summary(model),
        over_100=axis_labels.why_over_100(model),
        verdicts=trust.verdicts(model, inputs.stability),
        cautions=[
            *trust.cautions(model, inputs.stability),
            *(caution for section in sections for caution in section.cautions),
            *(notice for notice in notices if notice not in model.notes),
        ],
        transform=describe_table(model),
        fits=fits,
        most_abundances=MOST_ABUNDANCES,
        **_methods(model, placed, stability, fits).context(),
    )
    for section in sections:
        for name, frame in section.files.items():
            write_tsv(frame, Path(folder, name), str(frame.index.name))


def check_color(metadata: pd.DataFrame, color: str | None) -> None:
    if color is not None and color not in metadata:
        has = f"has only {listed(metadata, 'column')}" if len(metadata.columns) else "is not given"
        raise ValueError(
            f"`color` is {color!r}, but the metadata {has}. Name one of its columns, or leave "
            "`color` out."
        )


def _opening_level(inputs: Inputs, level: str | int | None) -> str:
    # Only features have intervals, and whoever gives them wants to see them.
    if inputs.taxonomy is None or (level is None and inputs.stability is not None):
        return FEATURE
    return inputs.taxonomy.level(level)


def _methods(
    model: Ordination, placed: pd.DataFrame, stability: pd.DataFrame | None, fits: Fits
) -> Methods:
    methods = describe_model(model)
    if stability is not None:
        describe_intervals(methods, stability)
    for route, rows in placed.groupby("route"):
        by_gower = route == "exact" and model.stress is None
        methods.add(
            f"New samples (n = {len(rows):,}) were placed on the fixed axes by the {route} route"
            + (f" {methods.cite('gower1968')}." if by_gower else ".")
        )
    if sentence := fits.method():
        methods.add(sentence)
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


def _axis_data(model: Ordination, views: list[View]) -> Payload:
    eigenvalues = model.axes.reindex(columns=["eigenvalue"])["eigenvalue"]
    titles, shares = axis_labels.axis_titles(model)[:AXES_IN_2D], axis_labels.shares(model)
    return {
        "axes": [{"title": t, "root": root} for t, root in zip(titles, axis_roots(model))],
        "views": [",".join(map(str, view)) for view in views],
        "scree": {
            "eigenvalues": eigenvalues,
            "shares": [{"name": f"Of {whole}", "values": shares[whole]} for whole in shares],
        },
    }


def _axis_table(model: Ordination) -> list[Payload]:
    axes = model.axes.dropna(axis=1, how="all")
    return [
        column("Axis", np.arange(1, len(axes) + 1), "count"),
        *(
            column(f"Share of {whole}", x, "percent")
            for whole, x in axis_labels.shares(model).items()
        ),
        *(
            column(title, axes[name], "number")
            for name, title in _AXIS_COLUMNS.items()
            if name in axes
        ),
    ]
