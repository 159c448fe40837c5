"""Finding the metadata column that names the subjects, when `subject` was forgotten."""

import re

import numpy as np
import pandas as pd

from ..axes.gower import Gower
from ..data.ids import id_order
from ..linalg.bases import span, without
from .design import Design
from .results import FEWEST_SUBJECTS
from .subjects import Subjects
from .terms import Term

_NAMED = re.compile(r"subject|host|patient|person|participant|donor|mouse|animal|cage|plot", re.I)
_HARDLY = 0.1  # of a variable's variance, within labels
# No shuffle may do as well, so that twenty columns stop a study by chance once in fifty.
_SHUFFLES = 999
_MOST_SAMPLES, _MOST_OF_A_LABEL = 600, 10


def forgotten_subject(metadata: pd.DataFrame, design: Design, gower: Gower) -> str | None:
    """A column of labels, most samples sharing theirs, within which a variable hardly changes and
    whose samples are more alike than the model explains."""
    n, used = len(design.samples), {factor.written.column for factor in design.factors.values()}
    tested = [Term((factor,)).columns for term in design.variables for factor in term.factors]
    candidates = []
    for name, column in metadata.reindex(design.samples).items():
        numeric = pd.api.types.is_numeric_dtype(column)
        if name in used or (numeric and (column.dropna().astype(float) % 1).any()):
            continue  # a measurement
        codes = pd.factorize(column, sort=True)[0]
        labels = Subjects(np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes))
        shared, named = labels.sizes > 1, bool(_NAMED.search(str(name)))
        # A few large groups, such as the parts of a body site, are seldom subjects.
        if shared.sum() < FEWEST_SUBJECTS or 2 * labels.sizes[shared].sum() < n:
            continue
        within = min(1 - labels.between(each) for each in tested) * (n - 1) / (n - len(labels))
        if within <= _HARDLY and (named or len(labels) ** 2 >= n):
            candidates.append((not named, -len(labels), str(name), labels, numeric))
    for *_, name, labels, numeric in sorted(candidates, key=lambda each: each[:3]):
        if _alike(labels, design, gower, ordered=numeric):
            return name
    return None


def _alike(labels: Subjects, design: Design, gower: Gower, *, ordered: bool) -> bool:
    """Numbers are shuffled only with the next, so that a trend, as over days, does not count."""
    by_id = pd.Series(labels.codes).iloc[id_order(design.samples)]
    chosen = by_id[labels.sizes[by_id] > 1].groupby(by_id).head(_MOST_OF_A_LABEL)
    chosen = chosen.sort_values(kind="stable")[:_MOST_SAMPLES]
    rows, codes = np.sort(chosen.index), pd.factorize(chosen)[0]
    order = np.searchsorted(rows, chosen.index)
    basis = span(np.column_stack([np.full(len(rows), len(rows) ** -0.5), design.basis[rows]]))
    left = without(basis, without(basis, gower.among(rows).dense()).T)[np.ix_(order, order)]
    first, second = np.nonzero(np.triu(codes[:, None] == codes, 1))
    keys = ordered * (codes // 2) + np.random.default_rng(0).random((_SHUFFLES, len(codes)))
    shuffled = np.argsort(keys, axis=1)
    by_chance = left[shuffled[:, first], shuffled[:, second]].sum(axis=1).max()
    return bool(left[first, second].sum() > by_chance + 1e-9 * np.trace(left))
