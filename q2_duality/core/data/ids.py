"""Sample and feature ids: the one place where they are matched."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..support.messages import listed


def as_ids(ids: Iterable[object], noun: str) -> pd.Index:
    """Ids as unique strings."""
    names = ids.tolist() if isinstance(ids, np.ndarray | pd.Index) else ids  # much the quicker
    index = pd.Index(np.fromiter(map(str, names), object), dtype=object)
    if not index.is_unique:
        repeated = listed(index[index.duplicated()].unique(), f"{noun} id")
        raise ValueError(f"Found {repeated} more than once. Make the ids unique.")
    return index


def numbered(prefix: str, count: int) -> list[str]:
    """['axis_1', 'axis_2', ...] for the prefix 'axis'."""
    return [f"{prefix}_{k}" for k in range(1, count + 1)]


def samples_frame(coordinates: np.ndarray, ids: pd.Index) -> pd.DataFrame:
    columns = numbered("axis", coordinates.shape[1])
    return pd.DataFrame(coordinates, index=ids.rename("sample-id"), columns=columns)


def locate(wanted: pd.Index, among: pd.Index, source: str, target: str) -> np.ndarray:
    """Positions in `among` (the samples of `target`) of all `wanted` (the samples of `source`)."""
    positions = among.get_indexer(wanted)
    absent = wanted[positions < 0]
    if len(absent) == len(wanted):
        raise ValueError(
            f"The {source} and the {target} share no sample ids: one has "
            f"{listed(wanted, 'sample')}, the other {listed(among, 'sample')}. Check that they "
            f"come from the same study and that the {target} is not transposed."
        )
    if len(absent):
        raise ValueError(
            f"The {target} lacks {listed(absent, 'sample')} of the {source}. "
            f"Use a {target} that has them, or remove them from the {source}."
        )
    return positions


def require_samples(samples: pd.Index) -> None:
    if len(samples) < 3:
        raise ValueError(
            f"An ordination needs 3 samples, and got {listed(samples, 'sample')}. "
            "Check how the input was filtered."
        )


def id_order(ids: pd.Index) -> np.ndarray:
    """Positions of `ids` in sorted order. Python compares text much faster than numpy does."""
    return np.array(sorted(range(len(ids)), key=ids.tolist().__getitem__), dtype=np.int64)


def seeded_order(ids: pd.Index, random_seed: int) -> np.ndarray:
    """Positions of `ids` in a random order that does not depend on the order they came in."""
    return np.random.default_rng(random_seed).permutation(id_order(ids))


def describe_groups(labels: np.ndarray, samples: pd.Index) -> str:
    """Words for samples that fall into separate groups, naming those outside the largest."""
    _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    largest = np.flatnonzero(sizes[groups] == sizes.max())
    outside = samples[groups != groups[min(largest, key=samples.__getitem__)]]
    return f"{len(sizes):,} groups, with {listed(outside, 'sample')} outside the largest"
