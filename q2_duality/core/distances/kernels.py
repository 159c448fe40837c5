"""Compiled loops: carrying samples up a tree, and comparing sparse rows with a tile of others.

A *tile* holds `LANES` samples densely, one to a lane, over only the columns that they use.
`slots` gives each column's row in the tile, and every other column shares row 0, which is zeros.
For presence and absence no values are needed, and a slot is instead one bit for each lane.
"""

import math

import numpy as np

from ..support.compiled import compiled
from ..support.lanes import (
    LANES,
    sum_excesses,
    sum_products,
    sum_tempered,
    sum_unshared,
    sum_weighted,
    sum_weighted_minima,
    sum_weighted_tempered,
)

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # CSR: indptr, columns, values

# a·b; max(a - b, 0); the same where b can only be a or 0; and |a² - b²| / √(a² + b²).
PRODUCT, EXCESS, UNSHARED, TEMPERED = range(4)

# A squared distance under this fraction of the squared norms has lost digits to cancellation.
_CANCELLED = 1e-4
# Rows that are finished together, so that they can be added down the columns of the total.
_RUN = 64


@compiled
def count_branches(table: Rows, parents: np.ndarray, seen: np.ndarray, sizes: np.ndarray) -> None:
    """How many branches lie above each row's tips. `seen` starts as all -1."""
    indptr, tips, counts = table
    for row in range(len(indptr) - 1):
        size = 0
        for entry in range(indptr[row], indptr[row + 1]):
            branch = tips[entry]
            while counts[entry] != 0 and branch >= 0 and seen[branch] != row:
                seen[branch] = row
                size += 1
                branch = parents[branch]
        sizes[row] = size


@compiled
def carry_up(
    table: Rows,
    parents: np.ndarray,
    lengths: np.ndarray,
    power: float,
    beneath: np.ndarray,
    carried: Rows,
    sums: np.ndarray,
) -> None:
    """Give each of those branches its length, times the proportion of the reads beneath it to a
    `power` of 0, ½ or 1.

    Each row of `sums` gets the row's sum and that sum's rounding error. `beneath` starts as all -1.
    """
    indptr, tips, counts = table
    starts, branches, values = carried
    for row in range(len(indptr) - 1):
        # Each tip's path stops at a branch already listed, and goes in front of the earlier
        # paths, so that every branch comes before its parent.
        reads, front = 0.0, starts[row + 1]
        for entry in range(indptr[row], indptr[row + 1]):
            if counts[entry] != 0:
                reads += counts[entry]
                branch, steps = tips[entry], 0
                while branch >= 0 and beneath[branch] < 0:
                    beneath[branch] = 0
                    branch = parents[branch]
                    steps += 1
                front -= steps
                branch = tips[entry]
                beneath[branch] = counts[entry]
                for step in range(steps):
                    branches[front + step] = branch
                    branch = parents[branch]
        total = error = 0.0
        for entry in range(starts[row], starts[row + 1]):
            branch = branches[entry]
            weight = beneath[branch] / reads if power else 1.0
            value = lengths[branch] * (math.sqrt(weight) if power == 0.5 else weight)
            if parents[branch] >= 0:
                beneath[parents[branch]] += beneath[branch]
            beneath[branch] = -1
            values[entry] = value
            before = total
            total += value
            added = total - before
            error += (before - (total - added)) + (value - added)  # Knuth's two-sum
        sums[row, 0], sums[row, 1] = total, error


@compiled
def round_to_whole(samples: Rows, unit: float, whole: np.ndarray, sums: np.ndarray) -> None:
    """Give `whole` the values as multiples of `unit`, and `sums` their exact sums."""
    indptr, _, values = samples
    for row in range(len(indptr) - 1):
        own, out = values[indptr[row] : indptr[row + 1]], whole[indptr[row] : indptr[row + 1]]
        total = 0
        for entry in range(len(own)):
            out[entry] = np.int32(own[entry] * (1 / unit) + 0.5)
            total += out[entry]
        sums[row, 0], sums[row, 1] = total, 0


@compiled
def fill_tile(samples: Rows, slots: np.ndarray, tile: np.ndarray) -> None:
    indptr, columns, values = samples
    used = 0
    for lane in range(len(indptr) - 1):
        for entry in range(indptr[lane], indptr[lane + 1]):
            column = columns[entry]
            if slots[column] == 0:
                used += 1
                slots[column] = used
                for other in range(LANES):
                    tile[used, other] = 0
            tile[slots[column], lane] = values[entry]


@compiled
def fill_bits(samples: Rows, slots: np.ndarray) -> None:
    indptr, columns, _ = samples
    for lane in range(len(indptr) - 1):
        for entry in range(indptr[lane], indptr[lane + 1]):
            slots[columns[entry]] |= 1 << lane


# For each row a and lane b, these sum a term over the row's columns.


@compiled
def products(samples: Rows, slots: np.ndarray, tile: np.ndarray, out: np.ndarray) -> None:
    indptr, columns, values = samples
    for row in range(len(indptr) - 1):
        entries = slice(indptr[row], indptr[row + 1])
        sum_products(columns[entries], values[entries], slots, tile, out[row])


@compiled
def excesses(samples: Rows, slots: np.ndarray, tile: np.ndarray, out: np.ndarray) -> None:
    """With an empty tile, the slots are bits."""
    indptr, columns, values = samples
    for row in range(len(indptr) - 1):
        entries = slice(indptr[row], indptr[row + 1])
        if len(tile):
            sum_excesses(columns[entries], values[entries], slots, tile, out[row])
        else:
            sum_unshared(columns[entries], values[entries], slots, tile, out[row])


@compiled
def tempered(samples: Rows, slots: np.ndarray, tile: np.ndarray, out: np.ndarray) -> None:
    indptr, columns, values = samples
    for row in range(len(indptr) - 1):
        entries = slice(indptr[row], indptr[row + 1])
        sum_tempered(columns[entries], values[entries], slots, tile, out[row])


@compiled(fastmath={"reassoc", "contract"})
def add_overlaps(
    by_column: Rows,
    columns: np.ndarray,
    tile: np.ndarray,
    weights: np.ndarray,
    term: int,
    unit: float,
    total: np.ndarray,
) -> None:
    """Add to each of the tile's `columns` its Σ weight·overlap, over the rows a that have
    `weights` and the lanes b, times `unit`."""
    indptr, rows, values = by_column
    sums = np.empty(LANES, values.dtype)
    for slot, column in enumerate(columns, 1):
        start, stop = indptr[column], indptr[column + 1]
        if start < stop and rows[stop - 1] >= len(weights):
            stop = start + np.searchsorted(rows[start:stop], len(weights))
        if start == stop:
            continue
        b, overlap = tile[slot], 0.0
        if term == EXCESS:
            sum_weighted_minima(rows[start:stop], values[start:stop], b, weights, sums)
            for lane in range(LANES):
                overlap += sums[lane]
        elif term == TEMPERED:
            sum_weighted_tempered(rows[start:stop], values[start:stop], b, weights, sums)
            for lane in range(LANES):
                overlap += sums[lane] / 2
        else:  # b, or whether it is there, factors out
            sum_weighted(rows[start:stop], values[start:stop], b, weights, sums)
            for lane in range(LANES):
                overlap += sums[lane] * (b[lane] if term == PRODUCT else np.float64(b[lane] > 0))
        total[column] += unit * overlap


@compiled
def hand_down(
    tips: np.ndarray,
    parents: np.ndarray,
    parts: np.ndarray,
    trends: np.ndarray,
    tip_trends: np.ndarray,
    sizes: np.ndarray,
) -> np.ndarray:
    """Divide the branches' `parts` among the features beneath, by how far their trends follow
    the branch's; where none does, by their `sizes`. A trend is a row of covariances."""
    claims, handed = np.zeros((len(parts), 2)), np.zeros(len(tips))
    for counted in (False, True):
        for feature, branch in enumerate(tips):
            while branch >= 0 and sizes[feature] > 0:
                claim = bound = 0.0
                for k in range(trends.shape[1]):
                    claim += trends[branch, k] * tip_trends[feature, k]
                    bound += abs(trends[branch, k] * tip_trends[feature, k])
                claim = claim if claim > 1e-9 * bound else 0.0
                if not counted:
                    claims[branch, 0] += claim
                    claims[branch, 1] += sizes[feature]
                elif claims[branch, 0]:
                    handed[feature] += parts[branch] * (claim / claims[branch, 0])
                else:
                    handed[feature] += parts[branch] * (sizes[feature] / claims[branch, 1])
                branch = parents[branch]
    return handed


@compiled
def finish_absolute(
    excess: np.ndarray,
    sums: np.ndarray,
    lane_sums: np.ndarray,
    normalized: bool,
    weighted: bool,
    unit: float,
    total: np.ndarray,
) -> None:
    """Add the distances to `total`, by Σ|a - b| = 2 Σ max(a - b, 0) - (Σa - Σb).

    Neither term exceeds twice the result, and the sums carry their rounding errors, so nothing
    cancels however alike the samples are.
    """
    lanes = len(lane_sums)
    b, b_error, distances = lane_sums[:, 0].copy(), lane_sums[:, 1].copy(), np.empty((_RUN, LANES))
    for first in range(0, len(excess), _RUN):
        rows = min(_RUN, len(excess) - first)
        for row in range(rows):
            a, a_error = sums[first + row, 0], sums[first + row, 1]
            own, out = excess[first + row], distances[row]
            for lane in range(lanes):
                gap = abs(2.0 * own[lane] - ((a - b[lane]) + (a_error - b_error[lane])))
                whole = a + b[lane] if weighted else (a + b[lane] + gap) / 2
                out[lane] = _fraction(gap, whole) if normalized else gap * unit
        for lane in range(lanes):
            for row in range(rows):
                total[first + row, lane] += distances[row, lane]


@compiled
def finish_tempered(
    terms: np.ndarray, sums: np.ndarray, lane_sums: np.ndarray, total: np.ndarray
) -> None:
    """As `finish_absolute`, from the two runs of lanes that `tempered` fills."""
    for lane in range(len(lane_sums)):
        b, b_error = lane_sums[lane, 0], lane_sums[lane, 1]
        for row in range(len(terms)):
            a, a_error = sums[row, 0], sums[row, 1]
            difference = abs(terms[row, lane] - ((a - b) + (a_error - b_error)))
            total[row, lane] += _fraction(difference, terms[row, LANES + lane] + b)


@compiled(inline="always")
def _fraction(difference: float, whole: float) -> float:
    """Samples that share nothing must tie at 1."""
    fraction = difference / whole if difference > 0 else 0.0
    return 1.0 if fraction > 1 - 1e-13 else fraction


@compiled
def finish_euclidean(
    samples: Rows,
    sums: np.ndarray,
    lanes: Rows,
    lane_sums: np.ndarray,
    centre_over: int,
    out: np.ndarray,
) -> None:
    """Turn products into distances; rows are centred over that many columns, unless it is 0.

    Each row of `sums` holds a sample's sum and its sum of squares.
    """
    per_column = 1 / centre_over if centre_over else 0.0
    for row in range(len(out)):
        for lane in range(len(lane_sums)):
            norms, gap = sums[row, 1] + lane_sums[lane, 1], sums[row, 0] - lane_sums[lane, 0]
            square = norms - 2 * out[row, lane] - per_column * gap * gap
            if square < _CANCELLED * norms:
                gap, square, _ = _differences(samples, row, lanes, lane, 0.0)
                if centre_over:
                    mean = per_column * gap
                    _, square, held = _differences(samples, row, lanes, lane, mean)
                    square += (centre_over - held) * mean * mean
            out[row, lane] = math.sqrt(square)


@compiled
def _differences(left: Rows, i: int, right: Rows, k: int, mean: float) -> tuple[float, float, int]:
    """Σ(a - b - mean), Σ(a - b - mean)² and the count, over the columns that either row holds."""
    a, a_stop, b, b_stop = left[0][i], left[0][i + 1], right[0][k], right[0][k + 1]
    total, squares, held = 0.0, 0.0, 0
    while a < a_stop or b < b_stop:
        in_a = b == b_stop or (a < a_stop and left[1][a] <= right[1][b])
        in_b = a == a_stop or (b < b_stop and right[1][b] <= left[1][a])
        difference = (left[2][a] if in_a else 0.0) - (right[2][b] if in_b else 0.0) - mean
        total += difference
        squares += difference * difference
        held += 1
        a += in_a
        b += in_b
    return total, squares, held
