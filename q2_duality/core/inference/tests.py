"""The tests of one question. They take arrays and a plan, and decide nothing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..axes.gower import Gower
from ..linalg.bases import ALIASED
from ..linalg.lowrank import SparseLowRank
from . import permanova
from .abundances import Scales
from .columns import ColumnTests
from .discoveries import Discoveries, discoveries
from .exchange import Exchange
from .plan import Question, Untestable
from .results import BOTH, FREE, DistanceTest


@dataclass(frozen=True)
class Permuting:
    permutations: int
    random_seed: int

    def statistics(self, gower: Gower, exchange: Exchange) -> np.ndarray:
        return permanova.statistics(gower, exchange, self.permutations, self.random_seed)

    def p_value(self, gower: Gower, exchange: Exchange) -> float:
        return permanova.p_value(exchange, self.statistics(gower, exchange))


def distance_test(
    question: Question, gower: Gower, remeasured: Gower | None, permuting: Permuting
) -> tuple[DistanceTest, np.ndarray]:
    """The test, and its statistic for the data and each draw. Those are of any `remeasured`."""
    design, plan, exchange = question.design, question.plan, question.exchange
    parts = permanova.partition(gower, design)
    if not permanova.has_residual(parts):
        raise Untestable("leaves no variation to be tested against")
    statistics = permuting.statistics(remeasured or gower, exchange)
    alone = design.alone(design.variables[0])
    same = len(alone.covariates) == len(design.covariates)
    test = DistanceTest(
        variable=plan.term,
        df=design.df,
        sum_of_squares=parts.variables,
        r_squared=parts.variables / parts.total,
        adjusted_r_squared=permanova.adjusted_r_squared(parts, design),
        r_squared_alone=(parts if same else permanova.partition(gower, alone)).variables
        / parts.total,
        pseudo_f=permanova.pseudo_f(parts, design),
        p_value=permanova.p_value(exchange, statistics),
        permutations=len(statistics) - 1,
        scheme=plan.description,
        samples=len(design.samples),
        units=len(design.samples if plan.scheme == FREE else question.subjects),
        least_p=exchange.least_p,
        enumerated=exchange.arrangements.enumerated,
        depth_cap=plan.depth_cap,
        remeasured=remeasured is not None,
    )
    return test, statistics


def each_kind(question: Question, gower: Gower, permuting: Permuting) -> dict[str, Any]:
    """The p-values between subjects alone and within them alone, if there are both."""
    if question.plan.scheme != BOTH:
        return {}
    between, within = (permuting.p_value(gower, each) for each in question.kinds_of_evidence())
    return {"p_between": between, "p_within": within}


def taxon_tests(
    question: Question, scales: Scales, weights: np.ndarray, permuting: Permuting
) -> tuple[Discoveries, np.ndarray]:
    """With each taxon's direction, on the scale that speaks most strongly for it."""
    tests = ColumnTests(question.exchange, scales.tables, scales.noise)
    found = discoveries(tests, weights, permuting.permutations, permuting.random_seed)
    by_scale = [directions(question, X) for X in scales.tables]
    return found, np.choose(tests.best_scale, by_scale) * tests.varies


def directions(question: Question, X: SparseLowRank) -> np.ndarray:
    """The sign of a slope, a curve from end to end or a second level's effect; of more levels,
    the position of the highest, from 1. It is 0 where there is no effect."""
    (term,), exchange = question.design.variables, question.exchange
    weighted = exchange.subjects.weighted
    dual = weighted(weighted(exchange.tested))
    scores = X.transposed_times(dual)
    effects = scores @ np.linalg.pinv(dual.T @ term.columns, ALIASED).T
    if term.has_sign:
        codes = np.sign(effects[:, -1] - effects[:, 0] * term.factors[0].is_curve)
    else:
        near_top = effects >= effects.max(axis=1, keepdims=True) * (1 - ALIASED)
        codes = 1 + term.occupied[near_top.argmax(axis=1) * len(term.occupied) // effects.shape[1]]
    return codes * (np.sum(scores**2, axis=1) > ALIASED**2 * X.column_squares)
