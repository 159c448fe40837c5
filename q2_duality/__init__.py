"""Taxon loadings, biplots and placement of new samples, for any distance."""

from .core.classical import *  # noqa: F403
from .core.distances import *  # noqa: F403
from .core.inference import *  # noqa: F403
from .core.messages import DualityWarning  # noqa: F401
from .core.ordination import Ordination  # noqa: F401
