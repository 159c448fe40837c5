"""Which features explain a variable, and how sure the loadings are."""

from .bootstrap import bootstrap
from .constrain import constrain

__all__ = ["bootstrap", "constrain"]
