"""Keeping sequencing depth out of the tests.

A deeper sample shows more of its rare features, under any transform. So where depth follows the
variable, the deeper samples are rarefied for its tests.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from ..data.table import Table
from ..preparation.rarefaction import Rarefaction
from .columns import column_p_values
from .exchange import Exchange
from .results import ALPHA

# Depth that follows a variable is capped until its p-value passes this.
UNRELATED = 0.3
_PERMUTATIONS = 499
# The more samples, the less one draw's luck matters, and the more a draw costs.
_SAMPLES_DRAWN, _MOST_DRAWS = 10_000, 100


def depth_cap(depths: np.ndarray, exchange: Exchange) -> int | None:
    """The most reads that a sample may keep if depth is not to follow the variable, or None.

    Capping, unlike rarefying to the smallest depth, loses no sample, and a few shallow ones do not
    decide what the rest lose. It is part of the plan, so the user's seed has no say in it.
    """
    n = len(depths)
    ranks = np.append(2 ** np.arange(int(np.log2(n))) - 1, np.linspace(0, n - 1, 21).astype(int))
    caps = np.unique(np.sort(depths)[ranks])
    if len(caps) == 1:
        return None
    p_values = column_p_values(
        np.log(np.minimum(depths[:, None], caps)), exchange, _PERMUTATIONS, 0
    )
    return None if p_values[-1] > ALPHA else int(caps[p_values > UNRELATED].max())


def rarefactions(samples: int) -> int:
    return min(-(-_SAMPLES_DRAWN // samples), _MOST_DRAWS)


def capped(table: Table, cap: int, random_seed: int) -> Iterator[Table]:
    """Draws of the table in which no sample has more than `cap` reads. All store its entries."""
    deep, draws = table.totals > cap, rarefactions(len(table.samples))
    entries = np.repeat(deep, np.diff(table.values.indptr))
    for drawn in Rarefaction(cap, draws, random_seed).tables(
        table.take(np.flatnonzero(deep)), range(draws)
    ):
        values = sparse.csr_matrix(table.values, copy=True)
        values.data[entries] = drawn.values.data
        yield replace(table, values=values)
