"""Taxon loadings, biplots and placement of new samples, for any distance."""

from .core.methods.analyze import analyze
from .core.methods.average_distance import average_distance
from .core.methods.bootstrap import bootstrap
from .core.methods.ca import ca
from .core.methods.constrain import constrain
from .core.methods.dca import dca
from .core.methods.decompose import decompose
from .core.methods.explain import explain
from .core.methods.nmds import nmds
from .core.methods.ordinate import ordinate
from .core.methods.pca import pca
from .core.methods.pcoa import pcoa
from .core.model.ordination import Ordination
from .core.summaries.by_taxon import by_taxon
from .core.summaries.contrasts import contrasts
from .core.support.messages import DualityWarning
from .io.model_file import load, save, share
from .reports.figure.biplot import biplot
from .reports.report import report

__all__ = [
    "DualityWarning",
    "Ordination",
    "analyze",
    "average_distance",
    "biplot",
    "bootstrap",
    "by_taxon",
    "ca",
    "constrain",
    "contrasts",
    "dca",
    "decompose",
    "explain",
    "load",
    "nmds",
    "ordinate",
    "pca",
    "pcoa",
    "report",
    "save",
    "share",
]
