"""The tests on the distances as tables, for the page, its folder and --verbose."""

from typing import Any

import numpy as np
import pandas as pd

from ..distances.metrics import METRICS
from ..inference.results import FREE, OMNIBUS, DistanceTest, Inertia, ModelTest, RepeatedTest
from ..model.record import Record

Row = dict[str, Any]

TITLES = {
    "tests": "PERMANOVA",
    "pairs": "Pairs of groups",
    "dispersion": "Dispersion",
    "by": "Within each group",
    "screen": "Each column alone",
    "metrics": "Under each distance",
    "untested": "Not tested",
}
_DIFFERS = {
    "neither": "Neither",
    "location": "Location",
    "spread": "Spread",
    "both": "Location and spread",
}


def tables_of_tests(record: Record) -> dict[str, pd.DataFrame]:
    """By the keys of TITLES, as far as the model has them. No column is empty."""
    statistics = record.statistics
    tables = {
        "tests": _tests(record),
        "pairs": _pairs(record),
        "dispersion": _spreads(record),
        "by": [*map(_repeated, statistics.by or ())],
        "screen": [*map(_repeated, statistics.screen or ())],
        "metrics": [*map(_repeated, statistics.metrics or ())],
        "untested": [{"Test": row.name, "Why": row.reason} for row in statistics.untested or ()],
    }
    frames = {key: pd.DataFrame(rows).dropna(axis=1, how="all") for key, rows in tables.items()}
    return {key: frame.where(frame.notna(), np.nan) for key, frame in frames.items() if len(frame)}


def metric_words(row: RepeatedTest) -> str:
    if row.metric not in METRICS:
        return "Any of them" if row.metric == OMNIBUS else "the given distances"
    depth = f" at {row.sampling_depth:,} reads" if row.sampling_depth else ""
    return METRICS[row.metric].words + depth


def _permuted(test: DistanceTest) -> str:
    return f"samples {test.scheme.removeprefix(FREE)}".strip() if test.of_samples else test.scheme


def _sizes(test: DistanceTest | ModelTest) -> Row:
    return {
        "df": test.df,
        "Sum of squares": test.sum_of_squares,
        "R²": test.r_squared,
        "Adjusted R²": test.adjusted_r_squared,
        "Pseudo-F": test.pseudo_f,
        "p": test.p_value,
    }


def _tests(record: Record) -> list[Row]:
    statistics = record.statistics
    if not (tests := statistics.tests):
        return []
    several = len(tests) > 1 or record.settings.covariates
    rows = [
        {
            "Variable": test.variable,
            **_sizes(test),
            "p between subjects": test.p_between,
            "p within subjects": test.p_within,
            "R² alone": test.r_squared_alone if several else None,
            "Groups differ in": _DIFFERS.get(test.differs or ""),
            "Permuted": _permuted(test),
        }
        for test in tests
    ]
    whole, parts, total_df = statistics.model, statistics.inertia, len(record.samples) - 1
    if whole and len(tests) > 1:
        rows.append({"Variable": "All variables", **_sizes(whole)})
    if isinstance(parts, Inertia):
        left = whole and whole.residual_df
        removed = total_df - whole.df - whole.residual_df if whole and whole.residual_df else None
        rest = [("Residual", left, parts.residual), ("Total", total_df, parts.total)]
        rest[:0] = [("Covariates", removed, parts.covariates)] * bool(record.settings.covariates)
        rows += [
            {"Variable": name, "df": df, "Sum of squares": squares, "R²": squares / parts.total}
            for name, df, squares in rest
        ]
    return rows


def _pairs(record: Record) -> list[Row]:
    return [
        {
            "Variable": pair.variable,
            "Within": pair.within,
            "Group": pair.levels[0],
            "Against": pair.levels[1],
            "Samples": pair.samples,
            "R²": pair.r_squared,
            "Pseudo-F": pair.pseudo_f,
            "p": pair.p_value,
            "q": pair.q_value,
            "p of spread": pair.dispersion_p_value,
        }
        for pair in record.statistics.pairwise or ()
        if pair.samples < len(record.samples)  # else it is the variable's own test
    ]


def _spreads(record: Record) -> list[Row]:
    return [
        {
            "Variable": test.variable,
            "F": test.f,
            "p": test.p_value,
            "Mean distance to the centroid": "; ".join(
                f"{level} {test.distances[level]:.3g}"
                for level in sorted(test.distances, key=test.distances.__getitem__, reverse=True)
            ),
        }
        for test in record.statistics.dispersion or ()
    ]


def _repeated(row: RepeatedTest) -> Row:
    return {
        "Variable": row.variable,
        "Group": row.group,
        "Distance": metric_words(row) if row.metric else None,
        "Samples": row.samples,
        **_sizes(row),
        "q": None if row.metric == OMNIBUS else row.q_value,
        "Permuted": _permuted(row),
        "Reads capped at": row.depth_cap if row.remeasured else None,
    }
