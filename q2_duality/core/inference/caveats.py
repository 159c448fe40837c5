"""What a reader must be told about a variable's tests."""

import math

import numpy as np

from ..support.messages import counted, remark, warn
from .factors import Factor
from .results import ALPHA, FEWEST_SUBJECTS, MOST_LEVELS, WITHIN_ONLY, PairTest, VariableTest
from .terms import Term

_MOST_CODES = 9


def note_the_term(test: VariableTest, term: Term) -> None:
    name = repr(test.variable)
    if not term.complete:
        warn(
            f"The interaction {name} is in the model without all of its columns, so its test "
            f"includes their effects. Write {'*'.join(f.name for f in term.factors)} to test it "
            "alone."
        )
    elif test.df < term.nominal_df:
        warn(
            f"The variable {name} is partly confounded with the other columns: only {test.df} of "
            f"its {term.nominal_df} degrees of freedom can be tested."
        )
    if term.is_grouping and len(term.levels) > MOST_LEVELS:
        remark(
            f"The variable {name} has {len(term.levels):,} levels, and pairs are compared only for "
            f"up to {MOST_LEVELS}. To compare some, choose their samples with `where`."
        )
    if test.differs == "spread":
        warn(
            f"The groups of {name} differ in spread, but not detectably in location. Its R² and "
            "pseudo-F may reflect the spread alone."
        )


def note_group_codes(factor: Factor) -> None:
    values = np.unique(factor.values)
    counting = values[0] in (0, 1) and (np.diff(values) == 1).all()
    if counting and 2 < len(values) <= min(_MOST_CODES, len(factor.values) / 2):
        warn(
            f"Column {factor.name!r} holds only the numbers {values[0]:g} to {values[-1]:g}, and "
            f"was fitted as a straight line. If they stand for groups, write groups({factor.name})."
        )


def note_the_depth(test: VariableTest, *, noun: str, rarefied: bool) -> None:
    """What is tested is called a `noun`; the distances may be known to be `rarefied`."""
    if not test.depth_cap:
        return
    note = (
        f"Sequencing depth follows {test.variable!r}, so samples were rarefied to at most "
        f"{counted(test.depth_cap, 'read')} for the p-value of each {noun}"
    )
    if test.remeasured:
        remark(f"{note} and of the distances. R² and the axes still include depth.")
    elif rarefied:
        remark(f"{note}.")
    else:
        warn(
            f"{note}. The test on the distances allows for depth only if they were rarefied: if "
            "they were, give their `sampling_depth`, and if not, their `metric`."
        )


def note_the_reach(test: VariableTest, pairs: list[PairTest], *, taxa: float, noun: str) -> None:
    """Whether there are enough subjects to test the variable, its pairs, and this many `taxa`."""
    assert test.units and test.least_p
    variable = f"The variable {test.variable!r}"
    units = counted(test.units, "sample" if test.of_samples else "subject")
    arranged = f"{variable} can be arranged in only {counted(round(1 / test.least_p), 'way')}"
    if test.least_p > ALPHA:
        warn(f"{arranged} among {units}, too few to reach p = {ALPHA} however strong its effect.")
        return
    if test.scheme == WITHIN_ONLY:
        warn(
            f"{variable} was tested by permuting samples within {units}, as it takes "
            f"{FEWEST_SUBJECTS} for a test of subjects to reach p = {ALPHA}. That assumes that a "
            "subject's samples are independent, and do not drift over time."
        )
    if (least := math.ceil(taxa * test.least_p / ALPHA)) > 1:
        remark(
            f"{arranged} among {units}, so no p-value is below {test.least_p:.2g}, and no {noun} "
            f"can reach q = {ALPHA} unless about {least:,} or more do."
        )
    if beyond := [pair.least_p for pair in pairs if (pair.least_p or 0) > ALPHA]:
        warn(
            f"For {counted(len(beyond), 'pair')} of {test.variable!r}, the "
            f"groups are too small to reach p = {ALPHA} however much they differ: no p-value can "
            f"be below {min(filter(None, beyond)):.2g}. Judge those pairs by their R²."
        )
