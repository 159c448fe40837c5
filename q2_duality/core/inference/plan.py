"""All that is decided about a test, before it is made."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from ..axes.gower import Gower
from ..linalg.bases import span
from ..support.messages import counted
from .arrangements import FEW_ARRANGEMENTS, Arrangements
from .depth import depth_cap
from .design import Design
from .exchange import Exchange, crossed_exchange
from .results import BETWEEN, BOTH, CROSSED, FEWEST_SUBJECTS, FREE, WITHIN, WITHIN_ONLY, TermPlan
from .subjects import Subjects
from .terms import Term, row_products

# Subjects whose numbers of samples are about this alike count as of one size.
_SIZE_RATIO = 1.25


class Untestable(ValueError):
    """A variable cannot be tested on these samples. The message follows "It"."""


@dataclass(frozen=True, eq=False)
class Question:
    """Whether the design's variables matter, given its covariates; and how that is to be judged."""

    design: Design
    subjects: Subjects
    plan: TermPlan

    @classmethod
    def planned(
        cls, design: Design, subjects: Subjects, gower: Gower, depths: np.ndarray | None = None
    ) -> "Question":
        """The distances give only the correlation within subjects, without the variables."""
        correlation = subjects.correlation_in(gower, design.covariate_basis)
        question = cls._exchanging(design, subjects, correlation)
        if depths is None or (cap := depth_cap(depths, question.exchange)) is None:
            return question
        return replace(question, plan=replace(question.plan, depth_cap=cap))

    def narrowed(self, design: Design, subjects: Subjects) -> "Question":
        """Another question of some of the samples, which are weighted as they are here."""
        return self._exchanging(design, subjects, self.plan.correlation)

    @classmethod
    def _exchanging(cls, design: Design, subjects: Subjects, correlation: float) -> "Question":
        _require_testable(design)
        scheme, crossed = _scheme(design, subjects)
        plan = TermPlan(
            term=", ".join(term.name for term in design.variables),
            scheme=scheme,
            crossed=crossed,
            correlation=0.0 if scheme in (FREE, WITHIN_ONLY) else correlation,
        )
        if scheme not in (WITHIN, WITHIN_ONLY):
            plan = _restricted(design, subjects, plan)
        question = cls(design, subjects, plan)
        if question.exchange.least_p == 1:
            units = counted(len(subjects), "subject" if subjects.repeated else "sample")
            raise Untestable(f"rests on {units}, which can be arranged in only one way")
        return question

    def take(self, rows: np.ndarray) -> "Question":
        return Question(self.design.take(rows), self.subjects.take(rows), self.plan)

    @cached_property
    def exchange(self) -> Exchange:
        design, plan = self.design, self.plan
        variable, covariates = design.stacked(design.variables), design.stacked(design.covariates)
        subjects, blocks = self._units
        if plan.scheme == WITHIN_ONLY:
            own = np.eye(len(self.subjects))[self.subjects.codes]
            covariates = np.hstack([covariates, own / np.sqrt(len(own))])
        if plan.crossed is None:
            exchange = Exchange.of(variable, covariates, subjects, blocks)
            # Where subjects are stable, the weights would give a change in a few of them most of
            # the say, although a few signs can prove nothing.
            changing = subjects.changing(variable).sum()
            few = plan.scheme == BOTH and changing < FEWEST_SUBJECTS
            return exchange.with_changes_at_most(changing / len(subjects)) if few else exchange
        terms = {term.name: term for term in design.covariates}
        between, within = (_with_parts(design, terms[name]) for name in plan.crossed)
        return crossed_exchange(between, within, covariates, subjects, blocks)

    @property
    def _units(self) -> tuple[Subjects, np.ndarray]:
        """What is exchanged, and each one's block."""
        if self.plan.scheme == WITHIN_ONLY:
            samples = Subjects.singly(self.design.samples)
            return samples, self.subjects.codes[samples.first]
        weighted = replace(self.subjects, correlation=self.plan.correlation)
        return weighted, _blocks(self.design, self.subjects, self.plan)

    def kinds_of_evidence(self) -> tuple[Exchange, Exchange]:
        """The exchanges that use only the differences between subjects, and only those within."""
        (subjects, blocks), given = self._units, self.design.stacked(self.design.covariates)
        variable = self.design.stacked(self.design.variables)
        means = subjects.means(variable)
        return (
            Exchange.of(means, np.hstack([given, variable - means]), subjects, blocks),
            Exchange.of(variable - means, given, replace(subjects, correlation=1.0), blocks),
        )


def _require_testable(design: Design) -> None:
    if design.residual_df < 1:
        raise Untestable(f"has too few samples ({len(design.samples):,}) for the model")
    if not design.df:
        varies = design.stacked(design.variables).any()
        raise Untestable("is confounded with the other columns" if varies else "does not vary")


def _scheme(design: Design, subjects: Subjects) -> tuple[str, tuple[str, ...] | None]:
    if not subjects.repeated:
        return FREE, None
    variable, covariates = design.stacked(design.variables), design.covariate_basis
    changes = variable - subjects.means(variable)
    if not span(changes, span(covariates - subjects.means(covariates))).size:
        return BETWEEN, None
    if crossed := _crossed(design, subjects):
        return CROSSED, crossed
    if len(subjects) < FEWEST_SUBJECTS:
        return WITHIN_ONLY, None
    differs = span(variable - changes, span(np.hstack([covariates, changes]))).size
    return BOTH if differs else WITHIN, None


def _crossed(design: Design, subjects: Subjects) -> tuple[str, ...] | None:
    """The covariates whose product the variable is: one that differs mostly between subjects, and
    one that does so within. They are found by what they span, so a column of products counts."""
    own = {term.name: design.alone(term).variable_basis for term in design.covariates}
    between = [name for name, basis in own.items() if subjects.between(basis) > 1 / 2]
    for first, second in product(between, [name for name in own if name not in between]):
        if own[first].shape[1] * own[second].shape[1] < design.df:
            continue
        products = row_products(own[first], own[second]) * np.sqrt(len(design.samples))
        added = span(products - products.mean(axis=0), design.covariate_basis)
        if added.shape[1] == design.df and not span(added, design.variable_basis).size:
            return first, second
    return None


def _with_parts(design: Design, term: Term) -> tuple[np.ndarray, np.ndarray]:
    return term.columns, design.stacked(design.alone(term).covariates)


def _restricted(design: Design, subjects: Subjects, plan: TermPlan) -> TermPlan:
    """With the blocks within which subjects change places, as far as many arrangements are left.

    A sparse taxon's variance follows its mean, so the levels of the categorical covariate nearest
    the variable are not exchangeable. Nor are changes seen over many visits and over few.
    """
    exchanged = [t for t in design.covariates if plan.crossed and t.name == plan.crossed[0]]
    own = span(design.stacked(exchanged or design.variables))
    groupings = [
        term
        for term in design.covariates
        if term.is_grouping and term not in exchanged and not subjects.changing(term.columns).any()
    ]
    groupings.sort(key=lambda t: (np.sum((own.T @ span(t.columns)) ** 2).round(9), t.name))
    means, fixed = subjects.averaging @ own, np.zeros(len(subjects), dtype=bool)

    def if_enough(finer: TermPlan) -> TermPlan:
        left = Arrangements(means, _blocks(design, subjects, finer), fixed).count
        return finer if left > FEW_ARRANGEMENTS else plan

    if plan.crossed:
        plan = if_enough(replace(plan, by_size=True))
    return if_enough(replace(plan, stratum=groupings[-1].name)) if groupings else plan


def _blocks(design: Design, subjects: Subjects, plan: TermPlan) -> np.ndarray:
    strata = [term.cells[subjects.first] for term in design.covariates if term.name == plan.stratum]
    sizes = (np.log(subjects.sizes) // np.log(_SIZE_RATIO)).astype(np.int64) * plan.by_size
    return sizes + sum(strata) * (sizes.max() + 1)
