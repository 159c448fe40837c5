"""Taxon loadings, biplots and placement of new samples, for any distance."""

from .core.classical import *  # noqa: F403
from .core.decompose import decompose  # noqa: F401
from .core.distances import *  # noqa: F403
from .core.explain import explain  # noqa: F401
from .core.inference import *  # noqa: F403
from .core.messages import DualityWarning  # noqa: F401
from .core.ordinate import ordinate  # noqa: F401
from .core.ordination import Ordination  # noqa: F401
from .core.pcoa import pcoa  # noqa: F401
