"""A tree as arrays, and the part of it that a table uses. Nothing here recurses."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import skbio

from ..support.messages import counted, listed, warn
from .table import Table, check_scale


@dataclass(frozen=True, eq=False)
class Phylogeny:
    """A rooted tree. Node 0 is the root, and every node comes after its parent.

    Attributes
    ----------
    parents : each node's parent; -1 for the root
    lengths : the length of the branch above each node; None where the tree gives none
    names : each node's name, or None
    """

    parents: list[int]
    lengths: list[float | None]
    names: list[str | None]


PhylogenyLike: TypeAlias = skbio.TreeNode | Phylogeny


def as_phylogeny(tree: PhylogenyLike) -> Phylogeny:
    if isinstance(tree, Phylogeny):
        return tree
    if not isinstance(tree, skbio.TreeNode):
        raise TypeError(f"The phylogeny is a {type(tree).__name__}, but must be a skbio.TreeNode.")
    nodes, parents = [tree], [-1]
    for index, node in enumerate(nodes):  # the list grows as it is read
        nodes += node.children
        parents += [index] * len(node.children)
    return Phylogeny(parents, [node.length for node in nodes], [node.name for node in nodes])


@dataclass(frozen=True, eq=False)
class Branches:
    """The branches that lead to a table's features; a run of them with no fork is one branch.

    Attributes
    ----------
    tips : each feature's branch; -1 for an empty feature that the tree lacks
    parents : the branch above each branch; -1 at the root
    lengths : each branch's length
    """

    tips: np.ndarray
    parents: np.ndarray
    lengths: np.ndarray

    @property
    def is_star(self) -> bool:
        """Whether each feature has a branch of its own, and there are no others."""
        return bool(self.parents.max() < 0 <= self.tips.min())

    @classmethod
    def star(cls, features: int) -> "Branches":
        """The tree on which UniFrac is Bray-Curtis or Jaccard."""
        return cls(
            np.arange(features, dtype=np.int32), np.full(features, -1, np.int32), np.ones(features)
        )

    @classmethod
    def for_table(cls, table: Table, tree: Phylogeny) -> "Branches":
        tips = _match_tips(table, tree)
        used_children = [0] * len(tree.parents)
        used = set(tips.tolist())
        for node in range(len(tree.parents) - 1, 0, -1):
            if used_children[node] or node in used:
                used.add(node)
                used_children[tree.parents[node]] += 1

        # UniFrac leaves out any length that the root itself has.
        nodes = sorted(used - {0, -1})
        branch_of = [-1] * (len(tree.parents) + 1)  # the spare last entry serves a tip of -1
        parents: list[int] = []
        for node in nodes:
            parent = tree.parents[node]
            if parent and used_children[parent] == 1:
                branch_of[node] = branch_of[parent]
            else:
                branch_of[node] = len(parents)
                parents.append(branch_of[parent])
        branches = np.array(branch_of, np.int32)
        lengths = np.bincount(branches[nodes], _checked_lengths(tree, nodes))
        return cls(branches[tips], np.array(parents, np.int32), lengths)


def _match_tips(table: Table, tree: Phylogeny) -> np.ndarray:
    """Each feature's node. Newick writes a space as an underscore and readers differ on turning
    it back, so a feature with no tip of its exact name may have one that differs only so."""
    forks = set(tree.parents)
    nodes = [node for node, name in enumerate(tree.names) if name is not None and node not in forks]
    tips = pd.Series(nodes, pd.Index([str(tree.names[node]) for node in nodes], object), np.int64)
    occupied = np.bincount(table.values.indices, minlength=len(table.features)) > 0

    found = _look_up(table.features, tips)
    if (unmatched := found < 0).any():
        spare = tips[~tips.isin(found[occupied])].rename(index=_underscored)
        found[unmatched] = _look_up(table.features[unmatched].map(_underscored), spare)

    shared = pd.Index(np.where(occupied, found, -1)).duplicated(keep=False)
    if (missing := occupied & ((found < 0) | shared)).any():
        raise ValueError(
            f"The phylogeny has no tip for {listed(table.features[missing], 'feature')} of the "
            f"table; it has {listed(tips.index, 'named tip')}. Use the tree built from these "
            "features, or remove them with `qiime phylogeny filter-table`."
        )
    return found


def _underscored(name: str) -> str:
    return name.replace(" ", "_")


def _look_up(features: pd.Index, tips: pd.Series) -> np.ndarray:
    wanted = tips[tips.index.isin(features)]
    if not wanted.index.is_unique:
        repeated = wanted.index[wanted.index.duplicated()].unique()
        raise ValueError(
            f"The phylogeny has more than one tip for {listed(repeated, 'feature')}. "
            "Give each tip its own name."
        )
    return np.append(wanted.to_numpy(), -1)[wanted.index.get_indexer(features)]


def _checked_lengths(tree: Phylogeny, nodes: list[int]) -> np.ndarray:
    given = [tree.lengths[node] for node in nodes]
    lengths = np.array([length or 0 for length in given], np.float64)
    if len(wrong := np.flatnonzero(~np.isfinite(lengths) | (lengths < 0))):
        names = [tree.names[nodes[index]] or "unnamed" for index in wrong]
        raise ValueError(
            f"The phylogeny has a negative or undefined branch length at {listed(names, 'node')}. "
            "Set those lengths to 0."
        )
    if not lengths.any():
        raise ValueError(
            "The phylogeny has no branch lengths on the way to the table's features. "
            "UniFrac needs them: use a tree that has lengths, or a metric that needs no tree."
        )
    check_scale(lengths.max(), "phylogeny's branch lengths")
    if absent := given.count(None):
        warn(f"The phylogeny has no branch length at {counted(absent, 'node')}; 0 is used.")
    return lengths
