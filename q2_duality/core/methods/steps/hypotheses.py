"""The way of a test: a plan for every variable, and then their tests."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...axes.gower import Gower
from ...inference import permanova
from ...inference.abundances import Scales
from ...inference.caveats import note_group_codes
from ...inference.comparisons import pairs_of
from ...inference.design import Design
from ...inference.discoveries import MOST_PERMUTATIONS, Discoveries, benjamini_hochberg
from ...inference.dispersion import dispersion_test
from ...inference.forgotten import forgotten_subject
from ...inference.plan import Question, Untestable
from ...inference.results import (
    ALPHA,
    DispersionTest,
    DistanceTest,
    Inertia,
    ModelTest,
    PairTest,
    VariableTest,
)
from ...inference.terms import Term
from ...inference.tests import Permuting, distance_test, each_kind, taxon_tests
from ...support.messages import listed, warn
from ...support.resources import parallel_map
from .evidence import Abundances, Samples

# A curve is clearly better than a line if it explains this much more, and not by chance.
_CLEARLY, _SURELY = 1.25, 0.01


@dataclass(frozen=True, eq=False, kw_only=True)
class Answer:
    """All that was found for one variable. The taxa's results are of those that were tested."""

    question: Question
    test: VariableTest
    statistics: np.ndarray
    dispersion: DispersionTest | None
    scales: Scales
    taxa: Discoveries
    directions: np.ndarray


def inertia_of(gower: Gower, design: Design) -> Inertia:
    if not permanova.has_residual(parts := permanova.partition(gower, design)):
        raise ValueError(
            f"The variables and covariates leave no variation among the {len(gower.ids):,} "
            "samples, so there is nothing to test them against. Use fewer columns, check that "
            "replicates are not copies, or set `correction` if many eigenvalues are negative."
        )
    return parts


def require_independent(metadata: pd.DataFrame, design: Design, gower: Gower) -> None:
    if column := forgotten_subject(metadata, design, gower):
        raise ValueError(
            f"Samples that share a value of {column!r} are more alike than "
            f"{listed((term.name for term in design.variables), 'variable')} can explain, so they "
            "seem to be repeated measures. Tested as independent, they would give false findings. "
            f"Set `subject` to that column (--m-subject-file with your metadata, and "
            f"--m-subject-column {column}). If the samples really are independent, set "
            "`independent` (--p-independent)."
        )


def questions_of(design: Design, samples: Samples) -> list[Question]:
    questions = []
    for name, own in design.marginal.items():
        try:
            questions.append(samples.question(own))
        except Untestable as reason:
            raise ValueError(
                f"No permutation is valid for {name!r}: it {reason}. Each group needs more than "
                "one subject."
            ) from None
    return questions


def answer(
    question: Question, samples: Samples, abundances: Abundances, permuting: Permuting
) -> Answer:
    (term,), remeasured = question.design.variables, samples.remeasured(question.plan.depth_cap)
    tested = remeasured or samples.gower
    test, statistics = distance_test(question, samples.gower, remeasured, permuting)
    spread, differs = _spread(question, samples.gower, remeasured, permuting), None
    if spread:
        verdicts = ["neither", "location", "spread", "both"]
        differs = verdicts[(test.p_value <= ALPHA) + 2 * (spread.p_value <= ALPHA)]
    scales = abundances.scales(question.plan.depth_cap)
    weights = abundances.weights[abundances.tested]
    taxa, directions = taxon_tests(question, scales, weights, permuting)
    return Answer(
        question=question,
        test=VariableTest(
            **vars(test) | each_kind(question, tested, permuting),
            feature_permutations=taxa.permutations,
            feature_permutation_cap=max(MOST_PERMUTATIONS, permuting.permutations),
            columns=tuple(factor.written.column for factor in term.factors),
            numbers=tuple(factor.written.column for factor in term.factors if not factor.levels),
            signed=term.has_sign,
            differs=differs,
        ),
        statistics=statistics,
        dispersion=spread,
        scales=scales,
        taxa=taxa,
        directions=directions,
    )


def _spread(
    question: Question, gower: Gower, remeasured: Gower | None, permuting: Permuting
) -> DispersionTest | None:
    """Shallow samples scatter more, so the p-value is at an even depth where that is needed."""
    if not question.design.variables[0].is_grouping:
        return None
    spread = dispersion_test(gower, question, **vars(permuting))
    even = spread and remeasured and dispersion_test(remeasured, question, **vars(permuting))
    return replace(spread, p_value=even.p_value) if spread and even else spread


def pair_tests(found: Answer, samples: Samples, permuting: Permuting) -> list[PairTest]:
    """The q-values are over the variable's pairs that can be tested."""
    name, remeasured = found.test.variable, samples.remeasured(found.test.depth_cap)
    samples = replace(samples, reads=None)

    def tested(item: tuple[tuple[str, str], str | None, np.ndarray, Design]) -> PairTest:
        levels, within, rows, design = item
        pair = PairTest(variable=name, levels=levels, within=within, samples=len(rows))
        test: DistanceTest = found.test
        spread = found.dispersion
        if len(rows) < len(samples.gower.ids):
            try:
                own, even = samples.among(rows), remeasured and remeasured.among(rows)
                question = own.question(design)
                test, _ = distance_test(question, own.gower, even, permuting)
            except ValueError:  # too few samples or subjects, or all of them the same
                return pair
            spread = dispersion_test(even or own.gower, question, **vars(permuting))
        return replace(
            pair,
            **{key: getattr(test, key) for key in ("r_squared", "pseudo_f", "p_value", "least_p")},
            dispersion_p_value=spread.p_value if spread else None,
        )

    # Large pairs take their turns, each on all threads, so that one is in memory at a time.
    listed_pairs = list(pairs_of(found.question.design))
    small = all(len(rows) <= 2000 for _, _, rows, _ in listed_pairs)
    pairs = parallel_map(tested, listed_pairs) if small else [*map(tested, listed_pairs)]
    p_values = np.array([pair.p_value for pair in pairs if pair.p_value is not None])
    q_values = iter(benjamini_hochberg(p_values).tolist())
    return [p if p.p_value is None else replace(p, q_value=next(q_values)) for p in pairs]


def whole_model(
    design: Design, inertia: Inertia, answers: list[Answer], samples: Samples, permuting: Permuting
) -> ModelTest:
    p_value = answers[0].test.p_value
    if len(answers) > 1:
        cap = min(filter(None, (each.test.depth_cap for each in answers)), default=None)
        p_value = 1.0
        with suppress(Untestable):
            question = Question.planned(design, samples.subjects, samples.gower)
            p_value = permuting.p_value(samples.remeasured(cap) or samples.gower, question.exchange)
    return ModelTest(
        df=design.df,
        sum_of_squares=inertia.variables,
        r_squared=inertia.variables / inertia.total,
        adjusted_r_squared=permanova.adjusted_r_squared(inertia, design),
        pseudo_f=permanova.pseudo_f(inertia, design),
        p_value=p_value,
        residual_df=design.residual_df,
    )


def note_the_numbers(design: Design, samples: Samples, permuting: Permuting) -> None:
    """Say which of the numbers that are fitted as lines look like codes, or like curves."""
    for term in design.variables + design.covariates:
        factor, *others = term.factors
        if others or factor.levels or factor.written.function:
            continue
        note_group_codes(factor)
        line = design.testing(term)
        bend = Design(design.samples, [Term((factor.bent(),))], [*line.covariates, term])
        if not (line.df and bend.df and bend.residual_df > 0):
            continue
        straight, gain = (
            permanova.adjusted_r_squared(permanova.partition(samples.gower, each), each)
            for each in (line, bend)
        )
        if gain <= max((_CLEARLY - 1) * straight, 0.005):
            continue
        with suppress(Untestable):
            exchange = Question.planned(bend, samples.subjects, samples.gower).exchange
            if (p_value := permuting.p_value(samples.gower, exchange)) <= _SURELY:
                warn(
                    f"A curve fits {factor.name!r} clearly better than the straight line that was "
                    f"used: adjusted R² {straight + gain:.1%} against {max(straight, 0):.1%} "
                    f"(p = {p_value:.2g}). To use it, write spline({factor.name})."
                )
