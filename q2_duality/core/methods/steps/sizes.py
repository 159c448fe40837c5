"""How much each taxon differs: the columns of a model's `effects`."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from ...data.table import Table
from ...inference.comparisons import Comparison, comparisons_of
from ...inference.discoveries import Discoveries
from ...inference.fold_changes import log_fold_changes
from ...inference.plan import Question, Untestable
from ...inference.results import Contrast
from ...inference.tests import Permuting, directions, taxon_tests
from ...linalg.lowrank import SparseLowRank
from ...support.resources import parallel_map
from .evidence import Abundances, Samples
from .hypotheses import Answer

_ALONG_A_CURVE = np.linspace(0.025, 0.975, 20)
_WIDEST = 700  # beyond which a logarithm's exponential overflows


def sizes_of(
    answers: list[Answer],
    abundances: Abundances,
    samples: Samples,
    permuting: Permuting,
    richness: SparseLowRank | None,
) -> tuple[tuple[Contrast, ...], pd.DataFrame]:
    """`richness` is each taxon's features present, where that is what the distances compare."""
    contrasts: list[Contrast] = []
    columns, table = {}, abundances.proportions
    for found in answers:
        question, name = found.question, found.test.variable
        if richness is not None:
            columns[f"richness_{name}"] = directions(question, richness)[abundances.tested]
        comparisons = comparisons_of(question.design, samples.subjects)
        if table is None or not comparisons:
            continue
        changes = [each.settings for each in comparisons]
        logs, margins = log_fold_changes(
            table.values, question.design, question.exchange.subjects, changes
        )
        tests = parallel_map(partial(_tests, found, abundances, samples, permuting), comparisons)
        for each, log, margin, own in zip(comparisons, logs.T, margins.T, tests):
            figures = _figures(each, table, log, margin)
            if own:
                figures |= {"p_value": own.p_values, "q_value": own.q_values}
            columns |= {f"{key}_{len(contrasts)}": values for key, values in figures.items()}
            contrasts.append(each.contrast)
        if len(factors := question.design.variables[0].factors) == 1 and factors[0].is_curve:
            columns[f"peak_{name}"], columns[f"trough_{name}"] = _turns(table, question)
    ids = abundances.table.features[abundances.tested].rename("feature-id")
    return tuple(contrasts), pd.DataFrame(columns, ids, dtype=np.float64)


def _figures(
    comparison: Comparison, table: Table, log: np.ndarray, margin: np.ndarray
) -> dict[str, np.ndarray]:
    ends = {"fold_change": log, "low": log - margin, "high": log + margin}
    figures = {key: np.exp(each.clip(-_WIDEST, _WIDEST)) for key, each in ends.items()}
    for prefix, members in zip(("reference_", ""), comparison.members):
        own = table.values[members]
        figures[f"{prefix}mean"] = np.asarray(own.mean(axis=0)).ravel()
        figures[f"{prefix}prevalence"] = own.getnnz(axis=0) / own.shape[0]
    return figures


def _tests(
    found: Answer,
    abundances: Abundances,
    samples: Samples,
    permuting: Permuting,
    comparison: Comparison,
) -> Discoveries | None:
    """On the contrast's own samples, if it has any; else the variable's, if it is one column."""
    rows, design = comparison.rows, comparison.design
    if design is None:
        return None if comparison.contrast.within else found.taxa
    with suppress(Untestable):
        question = found.question.narrowed(design, samples.subjects.take(rows))
        weights = abundances.weights[abundances.tested]
        return taxon_tests(question, found.scales.take(rows), weights, permuting)[0]
    return None


def _turns(table: Table, question: Question) -> tuple[np.ndarray, np.ndarray]:
    """Where each taxon's curve is highest and lowest, if clearly beyond both of its ends."""
    (factor,) = question.design.variables[0].factors
    places = np.quantile(factor.values, _ALONG_A_CURVE)
    changes = [({factor.name: end}, {factor.name: x}) for end in places[[0, -1]] for x in places]
    found = log_fold_changes(table.values, question.design, question.exchange.subjects, changes)
    logs, margins = (np.nan_to_num(each).reshape(-1, 2, len(places)) for each in found)

    def turn(heights: np.ndarray) -> np.ndarray:
        at = heights[:, 0].argmax(axis=1)
        clear = (heights > margins)[np.arange(len(at)), :, at].all(axis=1)
        return np.where(clear, np.array([*map(factor.as_given, places)])[at], np.nan)

    return turn(logs), turn(-logs)
