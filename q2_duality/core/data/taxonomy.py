"""The features' lineages, the ranks that they offer, and the taxa at each rank."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from ..linalg.lowrank import SparseLowRank
from ..support.messages import listed, warn
from .ids import as_ids
from .lineage_parts import ORGANELLES
from .lineages import (
    USUAL_RANKS,
    Lineage,
    are_lineages,
    read_lineages,
    write_lineage,
)
from .table import Table

FEATURE = "feature"
UNASSIGNED = "Unassigned"

TaxonomyLike: TypeAlias = pd.Series | pd.DataFrame

_HASH = re.compile(r"[0-9a-f-]{20,}", re.IGNORECASE)
_SEQUENCE = re.compile(r"[ACGTUNRYKMSWBDHV]{20,}", re.IGNORECASE)
_ALONE, _AFTER_NAME = 12, 6  # letters kept of a hash or a sequence
_HOSTS = {
    "Animal DNA": re.compile(
        r"(?<![a-z])(Metazoa|Animalia|Chordata|Vertebrata|Mammalia|Arthropoda|Homo[ _]sapiens"
        r"|Mus[ _]musculus)(?![a-z])"
    ),
    "Plant DNA": re.compile(r"(?<![a-z])(Viridiplantae|Streptophyta|Embryophyta)(?![a-z])"),
}
_SYNONYMS = {"domain": "kingdom", "kingdom": "domain"}


@dataclass(frozen=True, eq=False)
class Taxa:
    """Features grouped at one level. Every feature is in exactly one taxon.

    Attributes
    ----------
    level : a rank's name, or 'feature'
    names : (t,) unique names
    ids : (t,) as a collapsed table has them: lineages with prefixes, or the features' own ids
    lineages : (t,) each taxon's lineage, in words
    features : (p,) feature ids
    members : (p,) each feature's taxon, as a position in `names`
    """

    level: str
    names: pd.Index
    ids: pd.Index
    lineages: np.ndarray
    features: pd.Index
    members: np.ndarray

    @cached_property
    def _membership(self) -> sparse.csr_matrix:
        p = len(self.features)
        entries = np.ones(p), self.members, np.arange(p + 1)
        return sparse.csr_matrix(entries, shape=(p, len(self.names)))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.members, minlength=len(self.names))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each taxon's sum of the rows of `values`, which has one for each feature."""
        return self._membership.T @ values

    def collapsed(self, table: Table) -> Table:
        """The table over taxa, by name. Features that are not among `features` are left out."""
        values = table.over(self.features).values @ self._membership
        return Table(values.sorted_indices(), table.samples, self.names)

    def collapsed_by_id(self, table: Table) -> Table:
        """`collapsed`, over `ids`, which carry the lineages."""
        return Table(self.collapsed(table).values, table.samples, self.ids)

    def summed(self, X: SparseLowRank) -> SparseLowRank:
        """A transformed table over `features`, with each taxon's columns added up."""
        stored = (X.stored @ self._membership).sorted_indices()
        return SparseLowRank(stored, X.left, self.sums(X.right))


class Taxonomy:
    """What is known of the lineages of `features`. Ids that are lineages are their own taxonomy.

    Attributes
    ----------
    features : (p,) feature ids
    written : each feature's lineage as it was given; blank if it has none
    levels : the ranks that have names, from the top, and then 'feature' unless the rows were
        `summed` to a rank
    notes : what its reader must know
    """

    def __init__(
        self, features: pd.Index, taxonomy: TaxonomyLike | None = None, *, summed: bool = False
    ) -> None:
        self.features = features
        self.written, self.notes = _written(features, taxonomy)
        self._kinds, texts = pd.factorize(self.written, sort=True)
        self._lineages, self._ranks = read_lineages(texts)
        named = {place for lineage in self._lineages for place, _ in lineage}
        self._places = {rank: place for place, rank in self._ranks.items() if place in named}
        self._summed = summed and bool(self._places)
        self.levels = (*self._places, *[FEATURE] * (not self._summed))

    def with_warnings(self) -> "Taxonomy":
        """Itself, after warning of its `notes`, for a result that has no room for them."""
        for note in self.notes:
            warn(note)
        return self

    def level(self, level: str | int | None = None) -> str:
        """The one of `levels` that a rank's name, its number from 1 or 'feature' stands for.

        Unset, it is genus; without genera, the lowest rank at which most features have a name.
        """
        if level is None:
            return "genus" if "genus" in self.levels else self.opening()
        numbers = {str(number): rank for number, rank in enumerate(self._ranks.values(), 1)}
        asked = str(level).strip().lower()
        if asked == FEATURE:
            return self.levels[-1]
        for name in (asked, numbers.get(asked.removeprefix("level ")), _SYNONYMS.get(asked)):
            if name in self.levels:
                return str(name)
        if not self._places:
            raise ValueError(
                f"`level` is {level!r}, but the features have no lineages. Give a `taxonomy`, "
                "or leave `level` out."
            )
        ranks = [f"{rank!r} ({number})" for number, rank in numbers.items() if rank in self.levels]
        raise ValueError(
            f"`level` is {level!r}, but the lineages have no names at such a rank. "
            f"Use {', '.join(ranks)} or {FEATURE!r}."
        )

    def opening(self, reads: np.ndarray | None = None) -> str:
        """The lowest rank, down to genus, at which most of the named `reads` of the features have
        a name. Without those, the features count alike."""
        named = Counter[str]()
        for lineage, size in zip(self._lineages, np.bincount(self._kinds, reads)):
            named.update({self._ranks[place]: size for place, _ in lineage})
        common = [rank for rank in self._places if 2 * named[rank] >= max(named.values())]
        if "genus" in common:
            return "genus"
        return common[-1] if common else FEATURE

    @cached_property
    def foreign(self) -> np.ndarray:
        """For each feature: an organelle, 'Animal DNA', 'Plant DNA', `UNASSIGNED` or a blank.

        Animals and plants are not foreign in a table that is mostly of them.
        """
        unnamed = UNASSIGNED if self._places else ""
        lowest = np.array([each[-1][1] if each else unnamed for each in self._lineages], object)
        kinds = np.where(np.isin(lowest, (*ORGANELLES, UNASSIGNED)), lowest, "")[self._kinds]
        texts = self.written.where(self.written != "", self.features.to_numpy())
        hosts = np.full(len(kinds), "", object)
        for host, pattern in _HOSTS.items():
            found = {text for text in set(texts) if pattern.search(text)}
            hosts[texts.isin(found).to_numpy() & ~np.isin(kinds, ORGANELLES)] = host
        return np.where((hosts != "") & (np.mean(hosts != "") < 0.5), hosts, kinds)

    def at(self, level: str | int | None = None) -> Taxa:
        """The taxa at that level. A feature unnamed there counts under its lowest named taxon."""
        level = self.level(level)
        if level == FEATURE:
            names, own = pd.Index(self.labels.to_numpy()), np.arange(len(self.features))
            written = self.written.to_numpy()
            return Taxa(level, names, self.features, written, self.features, own)
        place = self._places[level]
        ranks = {above: rank for above, rank in self._ranks.items() if above <= place}
        cut = [tuple(item for item in lineage if item[0] <= place) for lineage in self._lineages]
        taxa = {lineage: position for position, lineage in enumerate(sorted(set(cut)))}
        return Taxa(
            level,
            pd.Index(self._names(list(taxa), level), dtype=object),
            pd.Index([write_lineage(lineage, ranks) for lineage in taxa], dtype=object),
            np.array(["; ".join(name for _, name in lineage) for lineage in taxa], object),
            self.features,
            np.array([taxa[lineage] for lineage in cut])[self._kinds],
        )

    def _names(self, taxa: list[Lineage], level: str) -> list[str]:
        def name(lineage: Lineage, aside: str) -> str:
            if not lineage:
                return UNASSIGNED
            place, lowest = lineage[-1]
            named = place == self._places[level] or lowest in ORGANELLES
            unnamed = f", unnamed {level if level in USUAL_RANKS else f'at {level}'}"
            return lowest + (f" ({aside})" if aside else "") + ("" if named else unnamed)

        return self._kept_apart(taxa, name)

    def _kept_apart(self, taxa: list[Lineage], name: Callable[[Lineage, str], str]) -> list[str]:
        """`name(lineage, aside)` of each, with the shortest aside that tells homonyms apart."""
        homonyms: dict[str, list[Lineage]] = {}
        for lineage in taxa:
            homonyms.setdefault(name(lineage, ""), []).append(lineage)
        asides: dict[Lineage, str] = {}
        for group in homonyms.values():
            if len(group) > 1:
                ways = self._asides(group)
                asides |= dict(zip(group, next(way for way in ways if len(set(way)) == len(group))))
        return [name(lineage, asides.get(lineage, "")) for lineage in taxa]

    def _asides(self, group: list[Lineage]) -> Iterable[list[str]]:
        ranks = [self._ranks[lineage[-1][0]] for lineage in group]
        if len(set(ranks)) > 1:
            yield ranks
        for up in range(2, max(map(len, group)) + 1):
            yield [lineage[-up][1] if up <= len(lineage) else "" for lineage in group]
        yield [", ".join(f"{self._ranks[at]} {name}" for at, name in lineage) for lineage in group]

    @cached_property
    def labels(self) -> pd.Series:
        """A unique label for each feature: its lowest named taxon, and its id where needed."""
        ids = self.features.tolist()
        if self._summed:
            taxa = self.at(self.levels[-1])
            labels = taxa.names[taxa.members].tolist()
        elif self.written.tolist() == ids:
            distinct = sorted(set(self._lineages))
            apart = dict(zip(distinct, self._kept_apart(distinct, _lowest)))
            labels = [apart[self._lineages[kind]] for kind in self._kinds]
        else:
            lowest = [lineage[-1][1] if lineage else "" for lineage in self._lineages]
            uses = Counter(lowest[kind] for kind in self._kinds)
            labels = [
                _label(lowest[kind], feature, uses[lowest[kind]] > 1)
                for kind, feature in zip(self._kinds, ids)
            ]
        return pd.Series(_numbered_apart(labels, ids), self.features, object)


def in_a_list(name: str) -> str:
    """A taxon's name without its comma, which would read as two taxa."""
    lowest, unnamed, _ = name.partition(", unnamed ")
    return f"unnamed {lowest}" if unnamed else lowest


def _written(features: pd.Index, taxonomy: TaxonomyLike | None) -> tuple[pd.Series, list[str]]:
    given = None if taxonomy is None else _as_series(taxonomy)
    if given is not None and features.isin(given.index).any():
        absent = features[~features.isin(given.index)]
        note = (
            f"The taxonomy has no entry for {listed(absent, 'feature')}, counted as "
            f"{UNASSIGNED!r}. Check that it is the taxonomy of this table."
        )
        written = given.reindex(features).fillna("").astype(str).astype(object)
        return written, [note] if len(absent) else []
    if are_lineages(features):
        return pd.Series(features, features, object), []
    if given is not None:
        raise ValueError(
            f"The taxonomy has no entry for any of the {listed(features, 'feature')}; it has "
            f"{listed(given.index, 'feature')}. Use the taxonomy of this table, or leave it out."
        )
    return pd.Series("", features, object), []


def _as_series(taxonomy: TaxonomyLike) -> pd.Series:
    if isinstance(taxonomy, pd.DataFrame):
        if "Taxon" not in taxonomy:
            raise ValueError(
                f"The taxonomy has no column 'Taxon' among its {listed(taxonomy, 'column')}. "
                "Give a Series of whole lineages, such as 'd__Bacteria; p__Firmicutes'."
            )
        taxonomy = taxonomy["Taxon"]
    if not isinstance(taxonomy, pd.Series):
        raise TypeError(
            f"The taxonomy is a {type(taxonomy).__name__}, but must be a pandas.Series of "
            "lineages by feature id."
        )
    return pd.Series(taxonomy.to_numpy(object), as_ids(taxonomy.index, "feature"))


def _lowest(lineage: Lineage, aside: str) -> str:
    return (lineage[-1][1] if lineage else UNASSIGNED) + (f" ({aside})" if aside else "")


def _label(name: str, feature: str, shared: bool) -> str:
    unreadable = _HASH.fullmatch(feature) or _SEQUENCE.fullmatch(feature)
    if not name:
        return f"{feature[:_ALONE]}…" if unreadable else feature
    if not shared or name == feature:
        return name
    return f"{name} {feature[:_AFTER_NAME] if unreadable else feature}"


def _numbered_apart(labels: list[str], ids: list[str]) -> list[str]:
    """Sequences begin alike, so only a number can tell them apart. It follows the ids' order."""
    while len(uses := Counter(labels)) < len(labels):
        seen = Counter[str]()
        for j in sorted(range(len(ids)), key=ids.__getitem__):
            if uses[label := labels[j]] > 1:
                seen[label] += 1
                labels[j] = f"{label} #{seen[label]}"
    return labels
