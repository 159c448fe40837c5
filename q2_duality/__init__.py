"""Taxon loadings, biplots and placement of new samples, for any distance."""

from .core.classical import ca, dca, nmds, pca
from .core.decompose import decompose
from .core.distances import average_distance
from .core.explain import explain
from .core.inference import bootstrap, constrain
from .core.messages import DualityWarning
from .core.ordinate import ordinate
from .core.ordination import Ordination
from .core.pcoa import pcoa

__all__ = [
    "DualityWarning",
    "Ordination",
    "average_distance",
    "bootstrap",
    "ca",
    "constrain",
    "dca",
    "decompose",
    "explain",
    "nmds",
    "ordinate",
    "pca",
    "pcoa",
]
