"""Transforms of the table. Each acts on a sample alone, so new samples are treated alike.

To add one, add its entry to `TRANSFORMS`. Other modules read its properties, never its name.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..data.table import Table
from ..linalg.csr import per_entry, row_sums, with_values
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from ..support.messages import check_choice, listed


@dataclass(frozen=True)
class Rule:
    """What a transform does, and all that the rest of the package needs to know of it.

    Attributes
    ----------
    words : what the transformed table holds, for a methods paragraph
    advice : when to use it, for the help
    entries : what the stored entries of a table become, given the pseudocount. Some may be 0
    raw : the values are kept, in their unit; they may be negative, and a sample may be all zeros
    binary : only presence counts, so deeper samples seem richer
    sums_to_one : rows do, and are their own expectation under rarefaction
    log_ratio : each value is set against the sample's own geometric mean
    fills_zeros : absent features enter too, by a pseudocount, and each row is then centred
    ridge_power : the power of the entries that best predicts the axes
    """

    words: str
    advice: str
    entries: Callable[[Table, float | None], np.ndarray]
    raw: bool = False
    binary: bool = False
    sums_to_one: bool = False
    log_ratio: bool = False
    fills_zeros: bool = False
    ridge_power: float = 1.0


def _proportions(table: Table, _: float | None = None) -> np.ndarray:
    totals = per_entry(table.values, table.totals)
    return np.divide(table.values.data, totals, out=totals)


def _logs(table: Table, pseudocount: float | None) -> np.ndarray:
    if pseudocount:  # log(x + c) less the constant log(c), which centring the row removes
        return np.log1p(table.values.data / pseudocount)
    _refuse_zeros(table)
    return np.log(table.values.data)


def _robust_log_ratios(table: Table, _: float | None) -> np.ndarray:
    values, present = table.values, table.values.data > 0
    logs = np.log(np.where(present, values.data, 1))
    means = ratio(row_sums(with_values(values, logs)), row_sums(with_values(values, present)))
    return (logs - per_entry(values, means)) * present


TRANSFORMS = {
    "relative-abundance": Rule(
        "relative abundances",
        "is led by the commonest features",
        _proportions,
        sums_to_one=True,
        # Bray-Curtis and weighted UniFrac saturate as an abundance grows. On real studies this
        # power follows them better than the proportions do, and better than their roots.
        ridge_power=0.75,
    ),
    "hellinger": Rule(
        "square roots of relative abundances (Hellinger)",
        "suits most community data",
        lambda table, _: np.sqrt(_proportions(table)),
    ),
    "presence-absence": Rule(
        "presence and absence",
        "ignores abundance",
        lambda table, _: (table.values.data > 0).astype(np.float64),
        binary=True,
    ),
    "clr": Rule(
        "centred log-ratios",
        "compares ratios, as Aitchison distances do",
        _logs,
        log_ratio=True,
        fills_zeros=True,
    ),
    "robust-clr": Rule(
        "robust centred log-ratios",
        "compares ratios among the features present, as RPCA does",
        _robust_log_ratios,
        log_ratio=True,
    ),
    "none": Rule(
        "untransformed values",
        "is for measurements, which may be negative; on raw counts it mostly shows depth",
        lambda table, _: table.values.data,
        raw=True,
    ),
}


@dataclass(frozen=True)
class Transform:
    """One of `TRANSFORMS`, with its pseudocount if it takes one."""

    name: str
    pseudocount: float | None = None

    def __post_init__(self) -> None:
        check_choice("transform", self.name, TRANSFORMS)

    @classmethod
    def for_table(cls, name: str, table: Table, pseudocount: float | None = None) -> "Transform":
        """Check the settings, and choose the pseudocount if it is needed and unset."""
        needed = cls(name).rule.fills_zeros
        return cls(name, _chosen_pseudocount(table, pseudocount) if needed else None)

    @property
    def rule(self) -> Rule:
        return TRANSFORMS[self.name]

    @property
    def words(self) -> str:
        return self.rule.words + (
            f" (pseudocount {self.pseudocount:g})" if self.pseudocount else ""
        )

    @property
    def needs_same_unit(self) -> bool:
        """Whether counts and their proportions come out differently."""
        return self.rule.raw or bool(self.pseudocount)

    def __call__(self, table: Table) -> SparseLowRank:
        """The transformed table, not centred."""
        return self.assemble(with_values(table.values, self.entries(table)))

    def entries(self, table: Table) -> np.ndarray:
        """What the table's stored entries become. The transform is linear in these, so they
        can be averaged over rarefactions and passed to `assemble`."""
        return self.rule.entries(table, self.pseudocount)

    def assemble(self, entries: sparse.csr_matrix) -> SparseLowRank:
        """The transformed table from a CSR matrix of `entries`."""
        X, p = SparseLowRank.of(entries), entries.shape[1]
        return X.minus(row_sums(entries) / p, np.ones(p)) if self.rule.fills_zeros else X


def _chosen_pseudocount(table: Table, pseudocount: float | None) -> float:
    """The given pseudocount, else 1 for counts and 0 for other tables, which need no zeros."""
    if pseudocount is None:
        pseudocount = 1 if table.holds_counts else 0
    if not isinstance(pseudocount, int | float | np.number) or not 0 <= pseudocount < np.inf:
        raise ValueError(f"`pseudocount` is {pseudocount!r}, but must be a number of 0 or more.")
    if not pseudocount:
        _refuse_zeros(table)
    return float(pseudocount)


def _refuse_zeros(table: Table) -> None:
    with_zeros = table.samples[np.diff(table.values.indptr) < len(table.features)]
    if len(with_zeros):
        raise ValueError(
            f"Log-ratios are undefined for the zeros in {listed(with_zeros, 'sample')}. Fit with "
            "a `pseudocount` above 0; for a table that does not hold counts, half of its smallest "
            f"value ({table.values.data.min() / 2:.3g}) is a common choice."
        )
