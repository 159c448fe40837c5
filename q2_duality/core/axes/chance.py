"""How many leading axes stand out from what chance gives, by the ordination's own eigenvalues."""

import numpy as np

from ..data.table import Table
from ..linalg.csr import column_sums, with_values
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from .gower import Gower

# Up to twenty axes are tried, so each is held to Tracy and Widom's 0.1% point.
_MOST_TESTED, _TRACY_WIDOM = 20, 3.27
_MOST_FOR_GRAM = 1000
# A map of so few dimensions shows them all, and picks out nothing.
_FEWEST_DIMENSIONS = 4
_ROUNDING = 1e-9


def axes_standing_out(
    leading: np.ndarray, *, total: float, squares: float, rows: int, features: int | None = None
) -> int:
    """The last of the `leading` eigenvalues that noise like the later ones would seldom reach.

    It is the test of Patterson, Price & Reich (2006), with the next eigenvalue in place of the one
    tested, which would otherwise count towards its own noise. All the eigenvalues, of which there
    are `rows`, have this `total` and sum of `squares`.
    """
    dimensions = min(rows, features or rows)
    if dimensions < _FEWEST_DIMENSIONS:
        return dimensions
    found, scale = 0, _ROUNDING * np.sqrt(squares)
    for k, value in enumerate(leading[: min(dimensions // 2, _MOST_TESTED)]):
        total, squares = total - value, max(squares - value**2, 0)
        # Where the next one is not known, it may be as large as this, or as all that is left.
        after = leading[k + 1] if k + 1 < len(leading) else min(value, np.sqrt(squares))
        edge = noise_edge(total + after, squares + after**2, rows - k, rows - k)
        if value > max(edge, scale):
            found = k + 1
    return found


def noise_edge(total: float, squares: float, rows: int, among: int) -> float:
    """What the first axis of noise seldom reaches, when it is sought `among` so many of its `rows`
    dimensions. The noise's eigenvalues have this `total` and sum of `squares`."""
    if max(total, 0) ** 2 <= squares:  # negative eigenvalues outweigh the rest
        return float(np.sqrt(squares))
    # So many independent features would spread the eigenvalues as much.
    features = (rows + 2) * total**2 / max(rows * squares - total**2, _ROUNDING * total**2)
    roots = np.sqrt([features - 1, among])
    reach = roots.sum() * (roots.sum() + _TRACY_WIDOM * (1 / roots).sum() ** (1 / 3))
    return float(total / rows * reach / features)


def gower_beyond_chance(
    gower: Gower, eigenvalues: np.ndarray, reported: int, features: int | None = None
) -> int:
    """How many of the `reported` principal coordinates stand out, given some leading ones."""
    squares, rows = gower.squared_proportions(), len(gower.ids) - 1

    def count(leading: np.ndarray) -> int:
        proportions = leading / gower.trace
        return axes_standing_out(
            proportions, total=1, squares=squares, rows=rows, features=features
        )

    if (found := count(eigenvalues)) < reported and len(eigenvalues) <= min(
        rows // 2, _MOST_TESTED
    ):
        found = count(gower.leading_axes(_MOST_TESTED + 1)[0])
    return min(found, reported)


def table_axes_beyond_chance(proportions: np.ndarray, X: SparseLowRank) -> int:
    """For the principal axes of a centred table, which hold these `proportions` of it."""
    every = proportions
    if min(X.shape) <= _MOST_FOR_GRAM:
        every = np.linalg.eigvalsh(X.gram())[::-1] / X.sum_of_squares
    features = int(np.count_nonzero(X.column_squares))
    return min(given_axes_beyond_chance(every, X.shape[0], features), len(proportions))


def given_axes_beyond_chance(proportions: np.ndarray, samples: int, features: int) -> int:
    """For axes known only by their `proportions`. A few of them do not show the noise, so those are
    held against the broken stick."""
    pieces = min(samples - 1, features)
    if pieces < _FEWEST_DIMENSIONS or (proportions.sum() > 0.99 and 2 * len(proportions) >= pieces):
        total, squares = float(proportions.sum()), float(proportions @ proportions)
        return axes_standing_out(
            proportions, total=total, squares=squares, rows=samples - 1, features=features
        )
    stick = broken_stick(pieces)[: len(proportions)]
    return int(np.cumprod(proportions[: len(stick)] > stick).sum())


def broken_stick(pieces: int) -> np.ndarray:
    """Expected proportions, largest first, of a stick broken at random into that many pieces."""
    return np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / pieces


def differ_only_by_sampling(table: Table) -> bool:
    """Whether the counts vary just as draws of reads from one community would, by Pearson's χ².

    The commonest features then still give axes that stand out.
    """
    if not table.holds_reads:
        return False
    values, columns, one = table.values, column_sums(table.values), np.float64(1)
    # The sum of observed² / expected, over the grand total.
    excess = ratio(one, table.totals) @ (with_values(values, values.data**2) @ ratio(one, columns))
    chi_squared = (excess - 1) * columns.sum()
    freedom = (np.count_nonzero(table.totals) - 1) * (np.count_nonzero(columns) - 1)
    return bool(abs(chi_squared - freedom) < 3 * np.sqrt(2 * freedom))
