"""The classical ordinations."""

from .ca import ca
from .dca import dca
from .nmds import nmds
from .pca import pca

__all__ = ["ca", "dca", "nmds", "pca"]
