"""Distances between samples, averaged over rarefactions."""

from .average import average_distance
from .measure import Measure as Measure
from .phylogeny import Phylogeny as Phylogeny
from .rarefaction import Rarefaction as Rarefaction

__all__ = ["average_distance"]
