"""What the tests found, in sentences. Each is written from the results' fields."""

import numpy as np
import pandas as pd

from ..data.taxonomy import FEATURE, Taxonomy, in_a_list
from ..inference.results import (
    ALPHA,
    FEWEST_SUBJECTS,
    OMNIBUS,
    WITHIN_ONLY,
    Inertia,
    RepeatedTest,
    VariableTest,
)
from ..model.record import Record
from ..support.messages import counted, joined
from .directions import directions_in_words
from .tables_of_tests import metric_words

_NAMED, _GROUPS_NAMED = 3, 6


def tested_names(record: Record, taxonomy: Taxonomy) -> tuple[str, pd.Series]:
    """The level that was tested, and the name there of each row of the loadings."""
    level = record.settings.level
    taxa = taxonomy.at(level if level in taxonomy.levels else FEATURE)
    return taxa.level, pd.Series(taxa.names[taxa.members], taxa.features)


def answers(record: Record, taxonomy: Taxonomy | None = None) -> list[str]:
    """A few sentences on each variable."""
    if record.loadings is None or not record.statistics.tests:
        return []
    _, names = tested_names(record, taxonomy or Taxonomy(record.loadings.index))

    def sentences(test: VariableTest) -> list[str | None]:
        repeated = _in_groups(record, test), _under_metrics(record, test)
        opening = _effect(record, test), _kinds(test), _spread(record, test)
        return [*opening, *repeated, _hits(record, test, names)]

    return [" ".join(filter(None, sentences(test))) for test in record.statistics.tests]


def other_answers(record: Record) -> list[str]:
    """On covariates that were only removed, and on the columns that were screened."""
    statistics, covariates, sentences = record.statistics, record.settings.covariates, []
    if covariates and not statistics.tests and isinstance(inertia := statistics.inertia, Inertia):
        sentences.append(
            f"This map is of what is left without {joined(covariates)}, which made "
            f"{_percent(inertia.covariates / inertia.total)} of the distances."
        )
    if rows := statistics.screen:
        found = [row for row in rows if row.q_value <= ALPHA]
        leading = [f"{row.variable} ({_percent(row.adjusted_r_squared)})" for row in found[:_NAMED]]
        given = f", given {joined(covariates)}" if covariates else ""
        verdict = f"{len(found) or 'none'} {'have' if found[1:] else 'has'} q ≤ {ALPHA}"
        if untested := sum(row.among == "screen" for row in statistics.untested or ()):
            given += f" ({untested:,} more could not be)"
        led = f", led in adjusted R² by {joined(leading)}" if found else ""
        sentences.append(
            f"Of {counted(len(rows), 'column')} tested one at a time{given}, {verdict}{led}."
        )
    return sentences


def leading_test(record: Record) -> VariableTest:
    """The widest interaction that is significant, for the distances or for any taxon, since its
    columns then have no single effect. Without one, the first variable."""

    def width(test: VariableTest) -> int:
        assert record.loadings is not None
        least = min(test.p_value, record.loadings[f"q_value_{test.variable}"].min())
        return len(test.names) - 1 if least <= ALPHA else 0

    return max(record.statistics.tests or (), key=width)


def in_brief(test: VariableTest) -> str:
    return f"{test.variable} ({_percent(test.r_squared)}, p = {_p(test.p_value)})"


def _percent(fraction: float | None) -> str:
    return "under 0.1%" if (fraction or 0) < 0.0005 else f"{fraction:.1%}"


def _p(value: float) -> str:
    """Two digits, or as many as show which side of 0.05 it is on."""
    return f"{value:.4g}" if value > ALPHA >= float(f"{value:.2g}") else f"{value:.2g}"


def _effect(record: Record, test: VariableTest) -> str:
    own, whole = set(test.names), record.statistics.model
    others = [t.variable for t in record.statistics.tests or () if not own <= set(t.names)]
    given = [*(record.settings.covariates or ()), *others]
    name = test.variable if len(own) == 1 else f"the interaction of {joined(test.names)}"
    opening = f"After allowing for {joined(given)}, {name}" if given else name
    if not given and len(own) > 1:
        opening = opening.replace("the", "The", 1)
    alone, least = test.r_squared_alone or 0, min(t.p_value for t in record.statistics.tests or ())
    overlaps = alone > max(2 * test.r_squared, test.r_squared + 0.01)
    together = overlaps and others and whole and whole.p_value <= ALPHA < least
    chance = ", which could be chance" if test.p_value > ALPHA and not together else ""
    if (test.least_p or 0) > ALPHA:
        chance = ", which so small a study cannot tell from chance"
    basis = ", ".join(filter(None, [f"p = {_p(test.p_value)}", _permuted(test)]))
    sentence = f"{opening} explains {_percent(test.r_squared)} of the distances{chance} ({basis})"
    if test.units and test.units < FEWEST_SUBJECTS and not test.of_samples:
        sentence += (
            f"; that rests on only {counted(test.units, 'subject')}, and is wrong if their labels "
            "were reused between groups, as cage numbers often are"
        )
    if overlaps:
        sentence += f". Alone it explains {_percent(alone)}, as it overlaps with {joined(given)}"
    if together and whole:
        sentence += (
            f". Together the variables explain {_percent(whole.r_squared)} "
            f"(p = {_p(whole.p_value)}), but their parts cannot be told apart"
        )
    return f"{sentence}."


def _permuted(test: VariableTest) -> str | None:
    if test.units is None:
        return None
    if test.scheme == WITHIN_ONLY:
        return f"samples permuted within {counted(test.units, 'subject')}"
    return f"{counted(test.units, 'sample' if test.of_samples else 'subject')} permuted"


def _kinds(test: VariableTest) -> str | None:
    if test.p_between is None or test.p_within is None:
        return None
    return f"Between subjects alone p = {_p(test.p_between)}, and within them {_p(test.p_within)}."


def _spread(record: Record, test: VariableTest) -> str | None:
    if test.differs not in ("spread", "both"):
        return None
    (spread,) = (t for t in record.statistics.dispersion or () if t.variable == test.variable)
    widest = max(spread.distances, key=spread.distances.__getitem__)
    basis = f"(p = {_p(spread.p_value)}; {widest} varies most)"
    if test.differs == "both":
        return f"Its groups also differ in spread {basis}, which may be part of that difference."
    return f"Its groups differ in spread {basis}."


def _in_groups(record: Record, test: VariableTest) -> str | None:
    rows = [row for row in record.statistics.by or () if row.variable == test.variable]
    untested = sum(row.variable == test.variable for row in record.statistics.untested or ())
    if not rows:
        return f"It could not be tested within any group of {record.settings.by}." * bool(untested)
    found = [row for row in rows if row.q_value <= ALPHA]
    groups = f"{len(found) or 'none'} of {counted(len(rows), 'group')}"
    sentence = f"By {record.settings.by}, it has q ≤ {ALPHA} in {groups}"
    if len(found) > _GROUPS_NAMED:
        found = sorted(found, key=lambda row: -(row.adjusted_r_squared or 0))[:_NAMED]
        sentence += f", led by {_sizes(found)}"
    elif found:
        sentence += f": {_sizes(found)}"
    return sentence + f"; {untested:,} more could not be tested" * bool(untested) + "."


def _sizes(rows: list[RepeatedTest]) -> str:
    return joined([f"{row.group} (R² {_percent(row.r_squared)})" for row in rows])


def _under_metrics(record: Record, test: VariableTest) -> str | None:
    rows = [row for row in record.statistics.metrics or () if row.variable == test.variable]
    if not (each := [row for row in rows if row.metric != OMNIBUS]):
        return None
    missed = [metric_words(row) for row in each if row.p_value > ALPHA]
    but = f" (not {joined(missed)})" if 0 < len(missed) < len(each) else ""
    return (
        f"It has p ≤ {ALPHA} under {len(each) - len(missed) or 'none'} of "
        f"{counted(len(each), 'distance')}{but}; over all of them p = {_p(rows[-1].p_value)}."
    )


def _hits(record: Record, test: VariableTest, names: pd.Series) -> str:
    noun, nouns = ("taxon", "taxa") if record.settings.level else ("feature", "features")
    rows, plan = tested_rows(record, test), record.statistics.plan
    if not len(rows):
        return f"No {noun} is common enough to test; see `min_prevalence`."
    rare = ""
    if plan and plan.untested:
        were = "was" if plan.untested == 1 else "were"
        rare = f" Of {len(names):,} {nouns}, {plan.untested:,} {were} too rare to test."
    if not len(hits := rows[rows["q_value"] <= ALPHA]):
        return f"No {noun} has q ≤ {ALPHA}.{rare}"
    leading = [
        f"{in_a_list(names[row])} ({words})" for row, words in hits["direction"][:_NAMED].items()
    ]
    count = f"1 {noun} has" if len(hits) == 1 else f"{len(hits):,} {nouns} have"
    return (
        f"{count} q ≤ {ALPHA}{', led by' if len(hits) > _NAMED else ':'} {joined(leading)}.{rare}"
    )


def tested_rows(record: Record, test: VariableTest) -> pd.DataFrame:
    """Each tested feature or taxon, with its direction in words.

    Significant ones come first, by their share of the effect; the rest follow by p-value.
    """
    assert record.loadings is not None
    wanted = ("distance_share", "share", "r_squared", "p_value", "q_value")
    names = {f"{name}_{test.variable}": name for name in wanted}
    words = directions_in_words(record, test)
    rows = record.loadings.filter(names).rename(columns=names).loc[words.index]
    share = rows.get("distance_share", rows["share"])
    order = np.lexsort([-share, rows["p_value"] * (rows["q_value"] > ALPHA)])
    return rows.assign(direction=words).iloc[order]
