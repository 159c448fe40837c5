"""The values that a figure can use by name: metadata columns, distances and taxa."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from ...core.data.table import Table, as_table
from ...core.data.taxonomy import Taxonomy, TaxonomyLike
from ...core.layout.levels import Levels, level_name, levels_of
from ...core.model.ordination import Ordination
from ...core.summaries.companions import abundances, fitted_if_whole, is_relative
from ...core.summaries.taxa import over_model_rows
from ...core.support.messages import listed, warn
from ..samples import align_metadata
from .options import Options


class Columns:
    """Reads a column when it is asked for, so that warnings concern only those that are drawn.

    Every column has all of the model's `samples`, and `drawn` marks those that have a place.
    """

    def __init__(
        self,
        model: Ordination,
        metadata: pd.DataFrame | None,
        taxonomy: TaxonomyLike | None,
        options: Options,
    ) -> None:
        if metadata is not None and not isinstance(metadata, pd.DataFrame):
            raise TypeError(
                f"`metadata` is a {type(metadata).__name__}, but must be a pandas.DataFrame "
                "indexed by sample id. QIIME 2's Metadata gives one with `to_dataframe()`."
            )
        if not isinstance(options.order or {}, Mapping):
            raise TypeError(
                f"`order` is a {type(options.order).__name__}, but must be a dict from a column to "
                "its levels, such as {'visit': ['pre', 'post']}."
            )
        self.model, self.metadata, self.options = model, metadata, options
        self.samples, self._lineages = model.record.samples.index, taxonomy
        self.distances = model.record.statistics.sample_distances or {}
        self.drawn = np.ones(len(self.samples), bool)
        self._notices: list[str] = []
        for name in options.order or ():
            self.levels("order", name)

    def __contains__(self, name: object) -> bool:
        """Whether it is a column of the metadata."""
        return self.metadata is not None and name in self.metadata

    def get(self, parameter: str, name: str) -> pd.Series:
        """Its name is the title to draw."""
        if not isinstance(name, Hashable):
            raise TypeError(
                f"`{parameter}` is a {type(name).__name__}, but must be the name of a column. Put "
                "the values in `metadata`."
            )
        if name not in self and name in self.distances:
            return pd.Series(self.distances[name], self.samples, float, name)
        if name not in self and (abundance := self._abundance(name)) is not None:
            return abundance
        if self.metadata is None or list(self.metadata.columns).count(name) != 1:
            raise ValueError(self._why_unknown(parameter, name))
        aligned, notices = align_metadata(self.metadata[[name]], self.samples)
        self._notices += notices
        if not aligned.iloc[:, 0].count():
            raise ValueError(
                f"`{parameter}` names the column {name!r}, which no sample has a value in."
            )
        return aligned.iloc[:, 0]

    def levels(self, parameter: str, name: str) -> Levels:
        """In the order that was asked for, with any that it leaves out at the end."""
        levels = levels_of(self.get(parameter, name))
        if name not in (self.options.order or {}):
            return levels
        wanted = named_levels("order", (self.options.order or {})[name], levels)
        return levels.reordered([*dict.fromkeys([*wanted.values(), *range(len(levels.names))])])

    def keep(self, parameter: str, known: np.ndarray) -> None:
        """Leave out the samples for which a column in `parameter` has no value."""
        if (lost := self.drawn & ~known).any():
            self._notices.append(
                f"A column in `{parameter}` has no value for "
                f"{listed(self.samples[lost], 'sample')}, which the figure leaves out."
            )
        self.drawn &= known
        if not self.drawn.any():
            raise ValueError(f"No sample has all the values that `{parameter}` needs.")

    def warn(self) -> None:
        for notice in dict.fromkeys(self._notices):
            warn(notice)

    @cached_property
    def _table(self) -> tuple[Table, Taxonomy]:
        table = as_table(self.options.table)
        if self.model.record.loadings is not None:
            fitted_if_whole(self.model, over_model_rows(self.model, table, self._lineages))
        return table, Taxonomy(table.features, self._lineages)

    def _abundance(self, name: str) -> pd.Series | None:
        """Of the taxon of that name at the arrows' rank, or else at the highest that has it."""
        if self.options.table is None:
            return None
        table, taxonomy = self._table
        for level in (self.options.level, *taxonomy.levels):
            taxa = taxonomy.at(level)
            if name in taxa.names or name in taxa.features:
                own = (taxa.names[taxa.members] == name) | (taxa.features == name)
                values, totals = abundances(table, self.samples, taxa.features[own])
                sums = np.where(np.isnan(totals), np.nan, np.ravel(values.sum(axis=1)))
                amounts = pd.Series(sums, self.samples, name=name)
                if not is_relative(self.model, table):
                    return amounts
                return (100 * amounts / totals).rename(f"{name} (% of the sample)")
        return None

    def _why_unknown(self, parameter: str, name: str) -> str:
        known = [*(() if self.metadata is None else self.metadata.columns), *self.distances]
        hint = " To draw a taxon, give the `table`."
        if self.options.table is not None:
            known, hint = [*known, *self._table[1].at(self.options.level).names], ""
        hint = did_you_mean([name], known) or hint
        if self.metadata is None:
            return f"`{parameter}` names the column {name!r}, but there is no `metadata`.{hint}"
        return (
            f"`{parameter}` is {name!r}, but must name exactly one of the metadata's "
            f"{listed(self.metadata.columns, 'column')}.{hint}"
        )


def named_levels(
    parameter: str, given: Collection[Hashable], levels: Levels
) -> dict[Hashable, int]:
    """The position of each level in `given`. One list can serve for a study and for part of it."""
    positions = {name: position for position, name in enumerate(levels.names)}
    found = {key: positions[level_name(key)] for key in given if level_name(key) in positions}
    unknown = [level_name(key) for key in given if key not in found]
    if unknown and len(found) < len(positions):
        raise ValueError(
            f"`{parameter}` has {listed(unknown, 'name')} that the column lacks. It has "
            f"{listed(levels.names, 'level')}.{did_you_mean(unknown, levels.names)}"
        )
    return found


def did_you_mean(unknown: list[str], known: Iterable[object]) -> str:
    """A sentence to append to an error, if there are names like the `unknown` ones."""
    others = [str(name) for name in known if name not in unknown]
    similar = [match for name in unknown[:5] for match in get_close_matches(str(name), others, 1)]
    return f" Did you mean {', '.join(map(repr, similar))}?" if similar else ""
