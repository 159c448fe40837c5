"""Every test of a model, in the order in which they are planned and made."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...axes.gower import Gower
from ...data.folds import subject_codes
from ...data.taxonomy import FEATURE, Taxa, Taxonomy
from ...distances.metrics import METRICS
from ...inference.caveats import note_the_depth, note_the_reach, note_the_term
from ...inference.design import Design
from ...inference.results import Plan
from ...inference.subjects import Subjects
from ...inference.tests import Permuting
from ...linalg.lowrank import SparseLowRank
from ...preparation.depths import Depths
from ...preparation.transforms import Transform
from . import hypotheses
from .asked import Asked
from .evidence import Abundances, Samples
from .hypotheses import Answer
from .other_metrics import measured, other_measures
from .repeats import Repeats, groups_of
from .sizes import sizes_of
from .study import ASKED_FOR, Options, Study


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """
    Attributes
    ----------
    study : that of the `taxa`, if those are tested, or else of the features
    tested : the positions of those that are
    statistics : fields of `Statistics`
    """

    study: Study
    taxa: Taxa | None
    subjects: Subjects
    answers: list[Answer]
    tested: np.ndarray
    statistics: dict[str, Any]
    effects: pd.DataFrame | None = None

    @classmethod
    def of(
        cls, features: Study, gower: Gower, design: Design, options: Options, asked: Asked
    ) -> "Findings":
        inertia = hypotheses.inertia_of(gower, design)
        if design.variables and options.subject is None and not asked.independent:
            hypotheses.require_independent(asked.tidy, design, gower)
        taxa = _taxa(features, asked) if design.variables else None
        study = features if taxa is None else _by_taxa(features, options, taxa)
        samples, abundances = evidence_of(
            features, study, taxa, gower, options, asked.min_prevalence
        )
        others = other_measures(asked.other_metrics or (), features, options)
        groups = groups_of(asked, design.samples) if asked.grouping else {}
        questions = hypotheses.questions_of(design, samples)

        permuting = Permuting(int(asked.permutations), options.random_seed)
        answers, pairs, noun = [], [], "feature" if taxa is None else "taxon"
        for question in questions:
            answers.append(found := hypotheses.answer(question, samples, abundances, permuting))
            pairs += (own := hypotheses.pair_tests(found, samples, permuting))
            count, rarefied = (
                abundances.effective_count,
                bool(abundances.rarefaction.sampling_depth),
            )
            note_the_term(found.test, question.design.variables[0])
            note_the_reach(found.test, own, taxa=count, noun=noun)
            note_the_depth(found.test, noun=noun, rarefied=rarefied)
        hypotheses.note_the_numbers(design, samples, permuting)

        repeats = Repeats(permuting)
        if groups:
            repeats.by_group(groups, design, samples)
        if asked.screen:
            repeats.screen(asked, design.samples, samples, features.folds.subject)
        if asked.other_metrics:
            further = {name: measured(samples, *each) for name, each in others.items()}
            repeats.under_metrics(answers, features.metric or "given", samples, further)
        if not abundances.rarefaction.sampling_depth:
            repeats.note_the_depth()
        statistics = {name: tuple(rows) for name, rows in repeats.rows.items()}
        findings = cls(
            study=study,
            taxa=taxa,
            subjects=samples.subjects,
            answers=answers,
            tested=abundances.tested,
            statistics={
                "inertia": inertia,
                "untested": tuple(repeats.untested) or None,
                **statistics,
            },
        )
        if not answers:
            return findings
        richness = _richness(features, taxa)
        contrasts, effects = sizes_of(answers, abundances, samples, permuting, richness)
        of_variables = {
            "plan": _plan(answers, abundances),
            "tests": tuple(found.test for found in answers),
            "pairwise": tuple(pairs),
            "dispersion": tuple(found.dispersion for found in answers if found.dispersion),
            "model": hypotheses.whole_model(design, inertia, answers, samples, permuting),
            "contrasts": contrasts,
        }
        return replace(findings, statistics=findings.statistics | of_variables, effects=effects)


def evidence_of(
    features: Study,
    study: Study,
    taxa: Taxa | None,
    gower: Gower,
    options: Options,
    min_prevalence: float | None,
) -> tuple[Samples, Abundances]:
    subjects = Subjects(subject_codes(features.table.samples, options.subject))
    transform, depths = study.preparation.transform, Depths.of(features.table)
    # Small totals may be of individuals, and are then part of what is studied.
    has_reads = depths.least_usual and not transform.rule.raw and transform.pseudocount != 0
    reads = depths.counts(features.table) if has_reads else None
    # Roots and ranks need abundances, and give way to a transform that the user chose.
    only_presence = not np.ptp(features.table.values.data)
    free = options.chosen is None and not transform.rule.raw and not only_presence
    return (
        Samples(
            gower=gower,
            subjects=subjects,
            reads=reads,
            measure=features.measure,
            random_seed=options.random_seed,
        ),
        Abundances(
            table=study.table,
            reads=taxa.collapsed_by_id(reads) if taxa and reads else reads,
            transform=None if free else transform,
            rarefaction=study.preparation.sampling.rarefaction,
            subjects=subjects,
            min_prevalence=min_prevalence,
            only_presence=only_presence,
        ),
    )


def _taxa(features: Study, asked: Asked) -> Taxa | None:
    """None if it is the features that are tested."""
    table = features.table
    taxa = Taxonomy(table.features, asked.taxonomy).with_warnings().at(asked.level)
    return None if taxa.level == FEATURE else taxa


def _by_taxa(features: Study, options: Options, taxa: Taxa) -> Study:
    transform, reason = options.transform, ASKED_FOR
    if options.chosen is None:
        transform, reason = "hellinger", "Roots are one of the scales on which taxa are tested."
    table = taxa.collapsed_by_id(features.table)
    return features.collapsed(table, options, transform=transform, reason=reason)


def _richness(features: Study, taxa: Taxa | None) -> SparseLowRank | None:
    """Each taxon's features present, if that is all that the distances compare."""
    transform = features.measure and Transform(METRICS[features.measure.metric].transform)
    if not (transform and transform.rule.binary):
        return None
    same = features.preparation.transform == transform
    X = features.X if same else transform(features.table).centred()
    return X if taxa is None else taxa.summed(X)


def _plan(answers: list[Answer], abundances: Abundances) -> Plan:
    return Plan(
        terms=tuple(found.question.plan for found in answers),
        subjects=tuple(abundances.subjects.codes.tolist()),
        scales=abundances.scale_names,
        tested=len(abundances.tested),
        untested=len(abundances.weights) - len(abundances.tested),
    )
