"""Whether groups differ in spread: PERMDISP (Anderson 2006), given the covariates."""

import numpy as np

from ..axes.gower import Gower
from ..linalg.bases import ALIASED, without
from .columns import column_p_values
from .permanova import residual_squares
from .plan import Question
from .results import DispersionTest


def dispersion_test(
    gower: Gower, question: Question, permutations: int, random_seed: int
) -> DispersionTest | None:
    """An analysis of each sample's distance from its fitted value, or None if there is none.

    A small group lies closer to its own centroid, so distances are scaled by their leverage, which
    without covariates is √(n / (n - 1)) (Stier et al. 2013). A group of one is left out.
    """
    basis = question.design.basis
    free = 1 - 1 / len(basis) - np.sum(basis**2, axis=1)
    rows = np.flatnonzero(free > ALIASED)
    distances = np.sqrt(residual_squares(gower, basis)[rows].clip(min=0) / free[rows])
    if len(rows) < 3:
        return None
    question = question if len(rows) == len(free) else question.take(rows)
    design, (term,) = question.design, question.design.variables
    if not design.df or design.residual_df < 1:
        return None
    groups, sizes = term.cells, np.bincount(term.cells)
    left = without(design.basis, distances - distances.mean())
    columns = np.hstack([term.columns, design.covariate_basis])
    effects = term.columns @ np.linalg.lstsq(columns, distances, ALIASED)[0][: len(sizes)]
    means = np.bincount(groups, distances.mean() + effects) / sizes

    # The k members of a group share its centroid, so that their distances agree too well: their
    # mean is off by (k - 1) / (k - 2) times what their scatter suggests, as the jackknife shows
    # (Miller 1968; Gijbels & Omelka 2013). Each group's effect is shrunk by that much.
    units = question.exchange.subjects.codes
    members = np.bincount(np.unique(np.column_stack([groups, units]), axis=0)[:, 0])
    kept = ((members - 2) / (members - 1).clip(min=1)).clip(min=0)[groups]
    if not kept.any() or left @ left <= 1e-12 * distances @ distances:
        return None
    shrunk = distances - (1 - kept) * (effects - np.average(effects, weights=kept**2))
    explained = np.sum((design.variable_basis.T @ distances) ** 2)
    return DispersionTest(
        variable=term.name,
        f=float(explained / design.df / (left @ left / design.residual_df)),
        p_value=float(
            column_p_values(shrunk[:, None], question.exchange, permutations, random_seed)[0]
        ),
        distances=dict(zip(term.levels, means.tolist())),
    )
