"""What the user asks to have tested, and which samples that leaves."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...data.ids import as_ids
from ...data.metadata import tidy_metadata
from ...data.taxonomy import TaxonomyLike
from ...inference.design import Design
from ...inference.formula import Names, Product, Written, name_of, read_entries, read_terms
from ...preparation.sampling import warn_of_dropped
from ...support.messages import check_whole, counted, listed, warn

ALL = "all"


@dataclass(frozen=True, eq=False, kw_only=True)
class Asked:
    """The parameters of `constrain` and `analyze` that concern tests."""

    metadata: pd.DataFrame
    variables: Names | None = None
    covariates: Names | None = None
    permutations: int = 999
    taxonomy: TaxonomyLike | None = None
    level: str | int | None = None
    independent: bool = False
    min_prevalence: float | None = None
    reference_levels: Names | None = None
    by: str | None = None
    screen: Names | None = None
    other_metrics: Names | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.metadata, pd.DataFrame):
            tidy_metadata(self.metadata)  # which explains
        check_whole("permutations", self.permutations, 1)
        if self.min_prevalence is not None and not 0 <= self.min_prevalence <= 1:
            raise ValueError(
                f"`min_prevalence` is {self.min_prevalence!r}, but must be from 0 to 1: 0.1 tests "
                "the taxa that are in a tenth of the samples."
            )
        if not (any(self.terms) or self.screen):
            raise ValueError("There is nothing to fit. Name `variables`, `covariates` or `screen`.")
        for name in ("by", "other_metrics", "min_prevalence", "reference_levels"):
            if getattr(self, name) is not None and not self.terms[0]:
                raise ValueError(
                    f"`{name}` is set, but there are no `variables` to test. Name some."
                )
        _ = self.grouping, self.screened  # a misspelling is refused before the long work

    @cached_property
    def columns(self) -> pd.Index:
        return self.metadata.columns.map(str)

    @cached_property
    def terms(self) -> tuple[list[Product], list[Product]]:
        return read_terms(self.variables, self.covariates, self.columns)

    @cached_property
    def tidy(self) -> pd.DataFrame:
        """Every column; the notes on those that are used are made by `design`."""
        usable = [
            column.dtype != object or column.map(pd.api.types.is_hashable).all()
            for _, column in self.metadata.items()
        ]
        return tidy_metadata(
            self.metadata.loc[:, ~self.columns.duplicated() & np.array(usable, bool)]
        )[0]

    @cached_property
    def grouping(self) -> Written | None:
        """The term of `by`."""
        if self.by is None:
            return None
        entries = read_entries("by", str(self.by), self.columns)
        if len(entries) != 1 or len(entries[0][-1]) != 1:
            raise ValueError(
                f"`by` is {self.by!r}, but must be one column, groups(a) or bins(a, 3, 6, 12)."
            )
        return entries[0][-1][0]

    @cached_property
    def screened(self) -> list[Product]:
        if self.screen not in (ALL, [ALL]) or ALL in self.columns:
            terms = [each[-1] for each in read_entries("screen", self.screen, self.columns)]
            if crossed := [name_of(term) for term in terms if len(term) > 1]:
                raise ValueError(
                    f"`screen` tests single columns, but has {listed(crossed, 'interaction')}. "
                    "Put interactions in `variables`."
                )
            return terms
        given = {written.column for product in self.terms[1] for written in product}
        return [(Written(name),) for name in self.tidy if name not in given]

    def design(self, samples: pd.Index) -> tuple[Design, dict[str, str]]:
        """The design, and why each sample that it drops is dropped."""
        variables, covariates = self.terms
        used = [*sum(variables + covariates, ()), *filter(None, [self.grouping])]
        columns = self.columns.isin([written.column for written in used])
        for note in tidy_metadata(self.metadata.loc[:, columns])[1]:
            warn(note)
        design, reasons = Design.of(
            self.tidy, samples, variables, covariates, self._references(used)
        )
        warn_of_dropped(pd.Series(reasons, dtype=object))
        return design, reasons

    def _references(self, used: list[Written]) -> dict[str, str]:
        given = self.reference_levels or []
        entries = _cut_before_pairs(given) if isinstance(given, str) else given
        pairs = [(a.strip(), b.strip()) for a, _, b in (e.partition("::") for e in entries)]
        names = {name for written in used for name in (written.column, written.name)}
        if unread := [
            e for e, (name, level) in zip(entries, pairs) if name not in names or not level
        ]:
            raise ValueError(
                f"`reference_levels` has {unread[0]!r}. Write column::level, such as "
                f"diet::control, for any of the model's {listed(names, 'column')}."
            )
        return dict(pairs)


def _cut_before_pairs(text: str) -> list[str]:
    """A level's name may hold commas, so only one that another term follows ends an entry."""
    entries: list[str] = []
    for part in text.split(","):
        if not entries or (
            "::" in entries[-1] and ("::" in part or part.count("(") > part.count(")"))
        ):
            entries.append(part)
        else:
            entries[-1] += f",{part}"
    return entries


def chosen_samples(samples: pd.Index, where: pd.Series | None) -> pd.Index:
    """Those for which `where` is true, in their order."""
    if where is None:
        return samples
    if not isinstance(where, pd.Series) or not pd.api.types.is_bool_dtype(where):
        raise TypeError(
            "`where` must be a pandas.Series of True and False, indexed by sample id, such as "
            "metadata['site'] == 'gut'."
        )
    true = as_ids(where.index, "sample")[np.asarray(where.fillna(False), dtype=bool)]
    if len(chosen := samples[samples.isin(true)]) < 3:
        raise ValueError(
            f"`where` chooses {len(chosen)} of the {counted(len(samples), 'sample')}, and 3 are "
            "needed. Check the spelling of its values."
        )
    return chosen
