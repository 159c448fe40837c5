"""The page that checks any ordination against its distances."""

from typing import Any

import numpy as np
import pandas as pd
import skbio

from ..core.axes.gower import Gower
from ..core.data.ids import locate
from ..core.data.matrix import DistancesLike, as_square
from ..core.methods.explain import given_coordinates
from ..core.summaries import diagnostics
from ..core.summaries.diagnostics import LEADING_EIGENVALUES, MapFit, Spectrum
from ..core.summaries.origin import Origin
from ..core.support.messages import counted
from ..core.support.resources import require_memory
from .page import write_page
from .paragraph import Methods
from .tables import TableColumn, column

_BINNED_ABOVE = 5000
_BINS = 60
_LINE_POINTS = 400
_BARS = 15


def write_diagnosis(
    output_dir: str,
    ordination: skbio.OrdinationResults,
    distance_matrix: DistancesLike,
    random_seed: int = 0,
) -> None:
    ids, coordinates = given_coordinates(ordination)
    coordinates = coordinates[:, np.ptp(coordinates, axis=0) > 0]
    square, measured = as_square(distance_matrix)
    rows = locate(ids, measured, "ordination", "distance matrix")
    axes, reordered = coordinates.shape[1], not ids.equals(measured)
    require_memory(
        diagnostics.peak_bytes(len(ids), axes, reordered),
        f"Checking an ordination of {counted(len(ids), 'sample')}",
        "Use fewer samples.",
    )
    if reordered:
        square = square[np.ix_(rows, rows)]
    gower = Gower.of_square(square, ids)
    spectrum = Spectrum.of(gower)
    origin = Origin.of(coordinates, _has_percentages(ordination), square, gower)
    del gower
    first, second = diagnostics.choose_pairs(ids, random_seed)
    pairs_used = _pairs_used(len(first), len(ids), origin, random_seed)
    given = square[first, second]
    used = given <= (origin.missing_above or np.inf)
    given = given[used]
    maps = diagnostics.fit_maps(coordinates, given, (first[used], second[used]))
    # The axes of any map but a PCoA are fitted together, and its first two are not its best two.
    whole_map = origin.kind in ("nmds", "map") and axes == len(maps)
    shown = axes if whole_map else min(2, axes)

    pearson = np.array([fit.pearson for fit in maps])
    stress = np.array([fit.stress for fit in maps])
    data = {
        "given": None if len(given) > _BINNED_ABOVE else given,
        "bins": _BINS,
        "shown": shown,
        "maps": [_map_data(given, fit, ids) for fit in maps],
        "pearson": pearson,
        "stress": stress,
        "spectrum": _spectrum_data(spectrum),
        "tables": {
            "fits": [
                column("Axes", np.arange(1, len(maps) + 1), "count"),
                column("Mantel correlation", pearson, "fixed"),
                column("Stress", stress, "fixed"),
            ],
            "misfits": _misfit_table(ids, maps, shown),
            "eigenvalues": _eigenvalue_table(spectrum),
        },
    }
    write_page(
        output_dir,
        "diagnose.html",
        ("diagnose.js",),
        data,
        title="How faithful is this ordination?",
        facts=[counted(len(ids), "sample"), counted(axes, "dimension")],
        origin=origin,
        dimensions=axes,
        whole_map=whole_map,
        spectrum=spectrum,
        shown=shown,
        fit=maps[shown - 1],
        pairs_used=pairs_used,
        binned=data["given"] is None,
        whole_spectrum_samples=diagnostics.WHOLE_SPECTRUM_SAMPLES,
        **_methods(pairs_used, spectrum).context(),
    )


def _has_percentages(ordination: skbio.OrdinationResults) -> bool:
    """An NMDS, a t-SNE or a UMAP has none, or writes zeros."""
    proportions = ordination.proportion_explained
    return proportions is not None and bool((np.asarray(proportions, dtype=float) > 0).any())


def _pairs_used(count: int, samples: int, origin: Origin, random_seed: int) -> str:
    every_pair = samples * (samples - 1) // 2
    words = f"all {every_pair:,} pairs of samples"
    if count < every_pair:
        words = (
            f"{count:,} of the {every_pair:,} pairs of samples, drawn at random (seed "
            f"{random_seed}) so that each sample is in equally many"
        )
    if origin.missing_above:
        words += f", less those above {origin.missing_above:.6g}, which the NMDS left out"
    return words


def _map_data(given: np.ndarray, fit: MapFit, ids: pd.Index) -> dict[str, Any]:
    worst = np.argsort(-fit.misfit, kind="stable")[:_BARS]
    data = {
        "line": diagnostics.fit_line(given, fit.fitted, _LINE_POINTS),
        "worst": {"names": ids[worst], "values": fit.misfit[worst]},
    }
    if len(given) <= _BINNED_ABOVE:
        return data | {"mapped": fit.mapped}
    cells = diagnostics.binned(given, fit.mapped, _BINS)
    return data | {"cells": cells, "largest": [given.max(), fit.mapped.max() or 1]}


def _spectrum_data(spectrum: Spectrum) -> dict[str, Any]:
    leading = slice(LEADING_EIGENVALUES)
    data: dict[str, Any] = {
        "log_ratios": spectrum.log_ratios,
        "suggested": spectrum.axes_by_log_ratio,
    }
    if not spectrum.whole:
        return data | {"shares": spectrum.positive[leading] / spectrum.trace, "stick": None}
    return data | {
        "shares": spectrum.proportions_of_positive[leading],
        "stick": spectrum.broken_stick[leading],
    }


def _misfit_table(ids: pd.Index, maps: list[MapFit], shown: int) -> list[TableColumn]:
    order = np.argsort(-maps[shown - 1].misfit, kind="stable")
    return [
        column("Sample", ids[order]),
        *(
            column("1 axis" if k == 1 else f"{k} axes", fit.misfit[order], "fixed")
            for k, fit in enumerate(maps, 1)
        ),
    ]


def _eigenvalue_table(spectrum: Spectrum) -> list[TableColumn]:
    values = spectrum.eigenvalues

    def padded(leading: np.ndarray) -> np.ndarray:
        return np.append(leading, np.full(len(values) - len(leading), np.nan))

    table = [
        column("Axis", np.arange(1, len(values) + 1), "count"),
        column("Eigenvalue", values, "number"),
        column("Share of all eigenvalues", values / spectrum.trace, "percent"),
    ]
    if spectrum.whole:
        table += [
            column(
                "Share of the positive ones", padded(spectrum.proportions_of_positive), "percent"
            ),
            column("Broken stick", padded(spectrum.broken_stick), "percent"),
        ]
    return [*table, column("Log-ratio to the next", padded(spectrum.log_ratios), "fixed")]


def _methods(pairs_used: str, spectrum: Spectrum) -> Methods:
    methods = Methods()
    methods.add(
        f"Distances on the ordination were compared with the given distances over {pairs_used}, by "
        f"Pearson's (Mantel) correlation and by stress-1 {methods.cite('kruskal1964')}, "
        "with weak ties."
    )
    stick = f" and the broken-stick model {methods.cite('legendre2012')}" if spectrum.whole else ""
    methods.add(
        f"The eigenvalues of the centred distance matrix {methods.cite('gower1966')} were judged "
        f"by their successive log-ratios{stick}."
    )
    return methods
