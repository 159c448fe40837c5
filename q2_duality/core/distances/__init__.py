"""Distances between samples, averaged over rarefactions."""

from .average import average_distance
from .measure import Measure
from .phylogeny import Phylogeny
from .rarefaction import Rarefaction

__all__ = ["Measure", "Phylogeny", "Rarefaction", "average_distance"]
