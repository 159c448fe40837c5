"""Quotients and correlations whose denominator may be zero, and ranks."""

import numpy as np


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Elementwise quotient, 0 where the denominator is."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Pearson's, or NaN where either is constant but for rounding."""
    if any(np.ptp(values) <= 1e-12 * np.abs(values).max() for values in (x, y)):
        return np.nan
    return float(np.corrcoef(x, y)[0, 1])


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1, with ties at their mean. pandas and scipy sort stably, which is much slower."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]
