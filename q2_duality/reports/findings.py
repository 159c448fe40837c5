"""The page's section on the tests."""

from collections.abc import Collection
from typing import TypedDict

import pandas as pd

from ..core.inference.results import ALPHA, OMNIBUS, RepeatedTest, VariableTest
from ..core.model.record import Record
from ..core.sentences import findings
from ..core.sentences.directions import title_of
from ..core.sentences.tables_of_tests import TITLES, metric_words, tables_of_tests
from ..core.summaries.contrasts import FIGURES, Sized, sized
from ..core.support.messages import joined
from .sections import Inputs, Section
from .tables import Style, TableColumn, column

MOST_ROWS, _DRAWN, _FEWEST_DRAWN = 5000, 15, 5
_STYLES: dict[str, Style] = {
    **dict.fromkeys(["df", "Samples", "Reads capped at"], "count"),
    **dict.fromkeys(["R²", "Adjusted R²", "R² alone"], "percent"),
}


class Folds(TypedDict):
    """One contrast of the leading taxa. `notes` say why a fold change is missing."""

    title: str
    colour: int
    folds: Collection[float]
    low: Collection[float]
    high: Collection[float]
    notes: Collection[str]
    significant: Collection[bool]


class Variable(TypedDict):
    name: str
    answer: str
    table: list[TableColumn]
    leading: Collection[str]
    contrasts: list[Folds]


class Bars(TypedDict):
    names: list[str]
    values: list[float]
    significant: list[bool]


def section(inputs: Inputs) -> Section | None:
    record, taxonomy = inputs.model.record, inputs.taxonomy
    tests, others = record.statistics.tests or (), findings.other_answers(record)
    frames = tables_of_tests(record)
    if taxonomy is None or not (frames or others):
        return None
    level, names = findings.tested_names(record, taxonomy)
    rows = {test.variable: findings.tested_rows(record, test) for test in tests}
    variables = [
        _variable(
            test, " ".join([answer, *_also(tests, test), *others]), record, rows, names, level
        )
        for test, answer in zip(tests, findings.answers(record, taxonomy))
    ]
    opening = tests.index(findings.leading_test(record)) if tests else None
    lists = {key: getattr(record.statistics, key) for key in ("by", "screen", "metrics")}
    files = {"tests.tsv": _all_tests(frames)} if frames else {}
    if tests:
        files["taxa.tsv"] = pd.concat(
            [_all_taxa(record, t, rows[t.variable], names) for t in tests]
        )
    return Section(
        "findings",
        "findings.html",
        ("findings.js",),
        data={
            "variables": variables,
            "lists": {key: _bars(own, len(tests) > 1) for key, own in lists.items() if own},
        },
        tables={key: _columns(frame) for key, frame in frames.items()},
        context={
            "tables": list(frames),
            "noun": "taxon" if record.settings.level else "feature",
            "covariates": record.settings.covariates,
            "by": record.settings.by,
            "plan": record.statistics.plan,
            "has_folds": any(variable["contrasts"] for variable in variables),
            "rows_cut": MOST_ROWS if any(len(own) > MOST_ROWS for own in rows.values()) else None,
            "has_table": inputs.table is not None,
        },
        answers=tuple(others) if opening is None else (variables[opening]["answer"],),
        files=files,
        opens_on=None if opening is None else tests[opening].variable,
    )


def _also(tests: tuple[VariableTest, ...], shown: VariableTest) -> list[str]:
    others = [findings.in_brief(test) for test in tests if test is not shown]
    return [f"Also tested: {joined(others)}."] if others else []


def _columns(frame: pd.DataFrame) -> list[TableColumn]:
    return [
        column(name, values, _STYLES.get(name, "number" if values.dtype.kind in "fi" else "text"))
        for name, values in frame.items()
    ]


def _bars(rows: tuple[RepeatedTest, ...], several: bool) -> Bars:
    def name(row: RepeatedTest) -> str:
        own = row.group or (row.metric and metric_words(row))
        return ": ".join(filter(None, [row.variable * (several or not own), own]))

    drawn = [row for row in rows if row.metric != OMNIBUS]
    return {
        "names": [*map(name, drawn)],
        "values": [row.adjusted_r_squared or 0 for row in drawn],
        "significant": [row.q_value <= ALPHA for row in drawn],
    }


def _variable(
    test: VariableTest,
    answer: str,
    record: Record,
    every: dict[str, pd.DataFrame],
    names: pd.Series,
    level: str,
) -> Variable:
    rows = every[test.variable][:MOST_ROWS]
    parts = [(contrast, figures.loc[rows.index]) for contrast, figures in sized(record, test)]
    significant = rows["q_value"] <= ALPHA
    levels = (record.statistics.levels or {}).get(test.variable, ())  # coloured as on the map
    drawn = min(max(significant.sum(), _FEWEST_DRAWN), _DRAWN)
    shares = [("Share of the distances", "distance_share"), ("Own R²", "r_squared")]
    table = [
        column(level.capitalize(), names[rows.index]) | {"taxon": level},
        column("Significant", significant.map({True: "● yes", False: "no"})),
        column("Direction", rows["direction"]),
        column("p", rows["p_value"], "number"),
        column("q", rows["q_value"], "number"),
        *(column(title, rows[name], "percent") for title, name in shares if name in rows),
        *(
            column(f"Fold change, {title_of(contrast)}", own["fold_change"], "number")
            | {"low": own["low"], "high": own["high"]}
            for contrast, own in parts
        ),
        *_groups(record, parts),
    ]
    return {
        "name": test.variable,
        "answer": answer,
        "table": table,
        "leading": names[rows.index[:drawn]],
        "contrasts": [
            {
                "title": title_of(contrast),
                "colour": levels.index(contrast.level) if contrast.level in levels else place,
                "folds": own["fold_change"][:drawn],
                "low": own["low"][:drawn],
                "high": own["high"][:drawn],
                "notes": own["note"][:drawn],
                "significant": (own["q_value"].fillna(rows["q_value"])[:drawn] <= ALPHA).tolist(),
            }
            for place, (contrast, own) in enumerate(parts)
        ],
    }


def _groups(record: Record, parts: Sized) -> list[TableColumn]:
    raw = record.preparation is not None and record.preparation.transform.rule.raw
    columns = {}
    for contrast, own in (part for part in parts if not part[0].numeric):
        for prefix, level in (("reference_", contrast.reference), ("", contrast.level)):
            group = ", ".join(filter(None, [contrast.within, level]))
            columns[group] = [
                column(f"Mean in {group}", own[f"{prefix}mean"], "number" if raw else "percent"),
                column(f"Present in {group}", own[f"{prefix}prevalence"], "percent"),
            ]
    return [each for pair in columns.values() for each in pair]


def _all_tests(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    titled = {
        TITLES[key]: frame.rename(columns={"Pseudo-F": "F", "Test": "Variable"})
        for key, frame in frames.items()
    }
    frame = _rounded(pd.concat(titled, names=["Table"]).droplevel(1))
    whole = [name for name in frame if _STYLES.get(name) == "count"]
    first = [
        name for name in ("Variable", "Within", "Group", "Against", "Distance") if name in frame
    ]
    frame = frame.astype(dict.fromkeys(whole, "Int64")).astype(dict.fromkeys(whole, object))
    return frame[[*first, *frame.columns.drop(first)]]


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    numbers = frame.select_dtypes(float).items()
    return frame.assign(**{name: [float(f"{x:.10g}") for x in own] for name, own in numbers})


def _all_taxa(
    record: Record, test: VariableTest, rows: pd.DataFrame, names: pd.Series
) -> pd.DataFrame:
    """A row for each taxon and contrast, the leading taxa first."""
    rows = rows.assign(
        taxon=names[rows.index], variable=test.variable, id=rows.index, place=range(len(rows))
    )
    own = {name: f"contrast_{name}" for name in FIGURES[3:]}
    parts = [
        rows.assign(contrast=title_of(contrast)).join(figures.rename(columns=own))
        for contrast, figures in sized(record, test)
    ]
    frame = pd.concat(parts or [rows]).sort_values("place", kind="stable").set_index("taxon")
    first = [
        "variable",
        "direction",
        "p_value",
        "q_value",
        *["contrast", *FIGURES[:3]] * bool(parts),
    ]
    return _rounded(frame[[*first, *frame.columns.drop([*first, "place", "id", "share"]), "id"]])
