"""The folds that every held-out estimate shares."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..support.deferred import Deferred
from ..support.messages import check_whole, listed, remark, warn
from .ids import id_order
from .metadata import tidy_metadata
from .near_duplicates import near_duplicate_groups
from .table import Table


class _Dealt(NamedTuple):
    labels: np.ndarray
    units: int | None
    near_duplicates: int
    alike: Collection[str] = ()
    groups: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Folds:
    """Which samples are held out together. They are dealt out when first asked for, as the search
    for near-duplicates can cost more than a fit that holds nothing out.

    Attributes
    ----------
    subject : the name of the column that grouped the samples; its values are not kept
    """

    subject: str | None
    random_seed: int
    _dealt: Deferred[_Dealt]

    @classmethod
    def of(
        cls,
        samples: pd.Index,
        *,
        subject: pd.Series | None,
        random_seed: int,
        table: Table | None = None,
    ) -> "Folds":
        """A subject's samples share a fold. Without subjects, near-duplicates in `table` do."""
        check_whole("random_seed", random_seed, 0)
        subjects = None if subject is None else subject_codes(samples, subject)
        name = None if subject is None else str(subject.name or "subject")
        deal = partial(_deal, samples, subjects, table, random_seed)
        return cls(name, int(random_seed), Deferred(deal))

    @classmethod
    def known(
        cls,
        *,
        labels: np.ndarray,
        subject: str | None,
        random_seed: int,
        units: int | None,
        near_duplicates: int,
    ) -> "Folds":
        return cls(subject, random_seed, Deferred.done(_Dealt(labels, units, near_duplicates)))

    @property
    def labels(self) -> np.ndarray:
        """Each sample's fold."""
        return self._dealt().labels

    @property
    def groups(self) -> np.ndarray | None:
        """Each sample's number among the `units`. A saved model does not keep them."""
        return self._dealt().groups

    @property
    def units(self) -> int | None:
        """How many subjects, groups of near-duplicates or single samples were dealt out."""
        return self._dealt().units

    @property
    def near_duplicates(self) -> int:
        """How many samples were found to have one, where no subject was given."""
        return self._dealt().near_duplicates

    @property
    def count(self) -> int:
        return len(np.unique(self.labels))

    def remark_on_near_duplicates(self) -> None:
        if len(alike := self._dealt().alike):
            remark(
                f"Being near-duplicates of others, {listed(alike, 'sample')} were held out "
                "together with them. If they are replicates or repeated measures, set `subject`, "
                "which tests and intervals need too."
            )


def _deal(
    samples: pd.Index, subjects: np.ndarray | None, table: Table | None, random_seed: int
) -> _Dealt:
    codes, alike = subjects, samples[:0]
    if codes is None:
        groups = near_duplicate_groups(table) if table else None
        codes = _numbered_by_id(np.arange(len(samples)) if groups is None else groups, samples)
        alike = samples[np.bincount(codes)[codes] > 1]
    units = int(codes.max()) + 1
    # A small study can spare fewer samples from each fit, and can afford more fits.
    count = 10 if len(samples) <= 500 else 5
    turns = np.argsort(np.random.default_rng(random_seed).permutation(units))
    return _Dealt((turns % count)[codes], units, len(alike), alike, codes)


def subject_codes(samples: pd.Index, subject: pd.Series | None) -> np.ndarray:
    """A number from 0 for each sample's subject, whatever the order of the samples.

    A sample with no subject is its own.
    """
    if subject is None:
        return _numbered_by_id(np.arange(len(samples)), samples)
    if not isinstance(subject, pd.Series):
        raise TypeError("`subject` must be a pandas.Series indexed by sample id.")
    labels = tidy_metadata(subject.to_frame())[0].iloc[:, 0].reindex(samples)
    blank = labels.isna().to_numpy()
    if blank.all():
        raise ValueError(
            f"`subject` has no value for any of the {listed(samples, 'sample')}. "
            "Check that the metadata belong to this study."
        )
    if blank.any():
        unknown = listed(samples[blank], "sample")
        warn(f"`subject` has no value for {unknown}, so each counts as a separate subject.")
    codes = _numbered_by_id(labels.to_numpy(), samples)
    codes[blank] = codes.max() + 1 + _numbered_by_id(np.arange(blank.sum()), samples[blank])
    if not codes.any():
        raise ValueError(
            "Every sample has the same `subject`, so none can be held out. "
            "Choose another column, or leave it unset."
        )
    return codes


def _numbered_by_id(labels: np.ndarray, samples: pd.Index) -> np.ndarray:
    """Numbers from 0 for the labels, in the order of their first sample ids; -1 for a blank."""
    by_id, codes = id_order(samples), np.empty(len(samples), dtype=np.int64)
    codes[by_id] = pd.factorize(labels[by_id])[0]
    return codes


def splits(labels: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """(training, held-out) positions for each fold."""
    for fold in np.unique(labels):
        yield np.flatnonzero(labels != fold), np.flatnonzero(labels == fold)
