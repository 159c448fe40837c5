"""The metrics. To add one, add its entry to `METRICS`; other modules read its properties."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ..data.phylogeny import Branches
from ..preparation.transforms import Transform

if TYPE_CHECKING:  # it loads numba
    from .geometry import Geometry


@dataclass(frozen=True)
class Metric:
    """A way to compare two samples.

    Attributes
    ----------
    words : its name in a sentence
    transform : how it sees the table, which is also the transform that suits its loadings
    geometry : what computes it, given that transform and the branches
    needs_tree : whether the branches are a phylogeny's, or else one for each feature
    citation : its key in citations.bib
    """

    words: str
    transform: str
    geometry: Callable[[Transform, Branches], "Geometry"]
    needs_tree: bool = False
    citation: str | None = None


def _absolute(transform: Transform, branches: Branches, normalized: bool = True) -> "Geometry":
    from .geometry import BranchGeometry

    return BranchGeometry(branches, weighted=not transform.rule.binary, normalized=normalized)


def _euclidean(transform: Transform, _: Branches) -> "Geometry":
    from .geometry import EuclideanGeometry

    return EuclideanGeometry(transform)


def _generalized(_: Transform, branches: Branches) -> "Geometry":
    from .geometry import GeneralizedGeometry

    return GeneralizedGeometry(branches)


_unifrac = partial(Metric, needs_tree=True)

METRICS = {
    "braycurtis": Metric("Bray-Curtis", "relative-abundance", _absolute, citation="bray1957"),
    "jaccard": Metric("Jaccard", "presence-absence", _absolute, citation="jaccard1912"),
    "euclidean": Metric("Euclidean", "none", _euclidean),
    "aitchison": Metric("Aitchison", "clr", _euclidean, citation="aitchison1992"),
    "unweighted_unifrac": _unifrac(
        "unweighted UniFrac", "presence-absence", _absolute, citation="lozupone2005"
    ),
    "weighted_unifrac": _unifrac(
        "weighted UniFrac",
        "relative-abundance",
        partial(_absolute, normalized=False),
        citation="lozupone2007",
    ),
    "weighted_normalized_unifrac": _unifrac(
        "normalised weighted UniFrac", "relative-abundance", _absolute, citation="lozupone2007"
    ),
    "generalized_unifrac": _unifrac(
        "generalized UniFrac (α = 0.5)", "hellinger", _generalized, citation="chen2012"
    ),
    "hellinger": Metric("Hellinger", "hellinger", _euclidean, citation="legendre2001"),
}
