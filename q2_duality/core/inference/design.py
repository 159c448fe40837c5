"""From metadata columns to the orthonormal bases of a linear model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from ..data.ids import locate
from ..data.metadata import require_readable
from ..linalg.bases import span
from ..support.messages import counted, listed
from .factors import Factor
from .formula import Product, Written
from .terms import Term

# Combinations of groups that occur in a tested interaction. Time grows with their square.
MOST_CELLS = 500


@dataclass(frozen=True, eq=False)
class Design:
    """The variables of interest and the covariates, over the `samples` that have them all."""

    samples: pd.Index
    variables: list[Term]
    covariates: list[Term]

    @classmethod
    def of(
        cls,
        metadata: pd.DataFrame,
        samples: pd.Index,
        variables: list[Product],
        covariates: list[Product],
        references: Mapping[str, str] | None = None,
    ) -> tuple["Design", dict[str, str]]:
        """From tidied metadata; also why each sample that it leaves out is. The order is kept."""
        written = list(dict.fromkeys(sum(variables + covariates, ())))
        for each in written:
            if each.function != "groups":
                require_readable(metadata[each.column])
        used = metadata[list(dict.fromkeys(each.column for each in written))]
        rows, reasons = _complete_rows(used, samples)
        factors = {w: _referred(Factor.of(w, rows[w.column]), references or {}) for w in written}
        present = set(map(frozenset, variables + covariates))

        def term(parts: tuple[Written, ...]) -> Term:
            lower = (part for size in range(1, len(parts)) for part in combinations(parts, size))
            complete = present.issuperset(map(frozenset, lower))
            return Term(tuple(factors[each] for each in parts), complete)

        design = cls(rows.index, [*map(term, variables)], [*map(term, covariates)])
        design._check_estimable()
        return design, reasons

    def take(self, rows: np.ndarray) -> "Design":
        """The same terms on some of the samples. Nothing is checked."""
        variables, covariates = (
            [t.take(rows) for t in ts] for ts in (self.variables, self.covariates)
        )
        return Design(self.samples[rows], variables, covariates)

    def testing(self, *tested: Term) -> "Design":
        """The design that tests these terms, given the others.

        Interactions that contain a tested term are left out: given those, its effect would be
        only the one at some level, or at zero, of another column.
        """
        others = self.covariates + self.variables
        given = [term for term in others if not any(map(term.contains, tested))]
        return Design(self.samples, list(tested), given)

    def alone(self, term: Term) -> "Design":
        """The design that tests `term` given only its own parts, if it is an interaction."""
        design = self.testing(term)
        return replace(design, covariates=[t for t in design.covariates if term.contains(t)])

    def stacked(self, terms: Iterable[Term]) -> np.ndarray:
        """The columns of `terms`, side by side."""
        return np.hstack([np.empty((len(self.samples), 0)), *(term.columns for term in terms)])

    @cached_property
    def covariate_basis(self) -> np.ndarray:
        return span(self.stacked(self.covariates))

    @cached_property
    def variable_basis(self) -> np.ndarray:
        """What all the variables add to the covariates."""
        return span(self.stacked(self.variables), self.covariate_basis)

    @cached_property
    def basis(self) -> np.ndarray:
        return np.hstack([self.covariate_basis, self.variable_basis])

    @cached_property
    def marginal(self) -> dict[str, "Design"]:
        """The design that tests each variable."""
        return {term.name: self.testing(term) for term in self.variables}

    @property
    def factors(self) -> dict[str, Factor]:
        return {f.name: f for term in self.variables + self.covariates for f in term.factors}

    @property
    def df(self) -> int:
        return self.variable_basis.shape[1]

    @property
    def residual_df(self) -> int:
        return len(self.samples) - 1 - self.basis.shape[1]

    def _check_estimable(self) -> None:
        for term in self.variables:
            if len(term.factors) > 1 and len(term.occupied) > MOST_CELLS:
                raise ValueError(
                    f"The interaction {term.name!r} has {len(term.occupied):,} combinations of "
                    f"groups, and at most {MOST_CELLS} can be tested. Merge groups, or use `by`."
                )
            if wider := [other.name for other in self.covariates if other.contains(term)]:
                raise ValueError(
                    f"The variable {term.name!r} is part of {listed(wider, 'interaction')} in "
                    "`covariates`, so it has no single effect to test. Move the interaction to "
                    "`variables`, or leave it out."
                )
        if self.residual_df < 1:
            raise ValueError(
                f"The variables and covariates fit all {counted(len(self.samples), 'sample')} "
                "exactly, which leaves nothing to test them against. Use fewer columns, or "
                "columns with fewer categories."
            )
        if len(self.marginal) < len(self.variables):
            raise ValueError(
                "An interaction in `variables` has the same name as a column there. "
                "Rename the column."
            )
        for term in (term for term in self.variables if not self.marginal[term.name].df):
            others = self.marginal[term.name].covariates
            alone = [o for o in others if not span(term.columns, span(o.columns)).size]
            confounders = listed((other.name for other in alone or others), "other column")
            if len(term.factors) > 1:
                raise ValueError(
                    f"The interaction {term.name!r} is confounded with {confounders}: too few "
                    "combinations of its columns' values occur. Leave it out."
                )
            raise ValueError(
                f"Column {term.name!r} is confounded with {confounders}, so its effect cannot be "
                "told apart. Leave one out; a column that identifies the host belongs in `subject`."
            )


def _referred(factor: Factor, references: Mapping[str, str]) -> Factor:
    level = references.get(factor.name, references.get(factor.written.column))
    if level is None:
        return factor
    if level not in factor.levels:
        has = f"has {listed(factor.levels, 'level')}" if factor.levels else "holds numbers"
        raise ValueError(
            f"`reference_levels` names {level!r}, but {factor.name!r} {has} in the samples "
            "analysed. Name one of a categorical column's levels."
        )
    return replace(factor, reference=factor.levels.index(level))


def _complete_rows(metadata: pd.DataFrame, samples: pd.Index) -> tuple[pd.DataFrame, dict]:
    described = samples[samples.isin(metadata.index)]
    wanted = described if len(described) else samples  # with none, `locate` explains
    rows = metadata.iloc[locate(wanted, metadata.index, "table", "metadata")]
    blank = rows.isna()
    reasons = dict.fromkeys(samples.difference(described), "no row in the metadata")
    for name in rows.columns[::-1]:
        reasons |= dict.fromkeys(rows.index[blank[name]], f"no value for {name}")
    complete = rows[~blank.any(axis=1)]
    if len(complete) < 3:
        gaps = listed(rows.columns[blank.any()], "column")
        cause = f"values are missing in {gaps}" if blank.any(axis=None) else "no others have a row"
        raise ValueError(
            f"The metadata are complete for only {counted(len(complete), 'sample')}, and 3 are "
            f"needed: {cause}. Fill them in, or use other columns."
        )
    return complete, reasons
