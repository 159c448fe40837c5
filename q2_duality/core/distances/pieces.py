"""Sharing the rows of a sparse matrix among threads."""

from itertools import pairwise

import numpy as np

from ..resources import thread_count

# Fewer entries than the first do not repay a thread; more than the second would delay Ctrl-C.
_FEWEST_ENTRIES, _MOST_ENTRIES = 2**17, 2**19


def row_pieces(indptr: np.ndarray) -> list[slice]:
    """Runs of rows with about as many stored entries each."""
    entries = int(indptr[-1])
    size = min(max(entries // (2 * thread_count()) + 1, _FEWEST_ENTRIES), _MOST_ENTRIES)
    cuts = np.searchsorted(indptr, np.arange(size, entries, size)).tolist()
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts, len(indptr) - 1}))]
