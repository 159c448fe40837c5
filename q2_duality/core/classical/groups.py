"""Words for samples that fall into groups with nothing in common."""

import numpy as np
import pandas as pd

from ..messages import listed


def describe_groups(labels: np.ndarray, samples: pd.Index) -> str:
    """Words for samples that fall into separate groups, naming those outside the largest."""
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    largest = np.flatnonzero(sizes[groups] == sizes.max())
    outside = samples[groups != groups[min(largest, key=samples.__getitem__)]]
    return f"{len(sizes):,} groups, with {listed(outside, 'sample')} outside the largest"
