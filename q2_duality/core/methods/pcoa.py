"""Principal coordinates analysis (Gower 1966)."""

import pandas as pd

from ..axes.axes import Axes
from ..axes.chance import gower_beyond_chance
from ..axes.gower import Gower
from ..data.folds import Folds
from ..data.ids import samples_frame
from ..data.matrix import DistancesLike
from ..model.ordination import Ordination
from ..model.record import Record, axes_frame
from ..model.settings import Settings
from ..model.statistics import Statistics
from ..placement.exact_route import distance_reference
from ..support.messages import check_whole, taking_notes
from ..support.resources import use_threads


def pcoa(
    distance_matrix: DistancesLike,
    number_of_dimensions: int = 10,
    subject: pd.Series | None = None,
    correction: str = "none",
    random_seed: int = 0,
    threads: int | None = None,
) -> Ordination:
    """The leading principal coordinates, exactly.

    Parameters
    ----------
    distance_matrix : skbio.DistanceMatrix or square DataFrame
    number_of_dimensions : int
        Axes to report; fewer if there are not that many positive eigenvalues.
    subject, random_seed
        Set the folds from which `project` learns what counts as an outlier.
    correction, threads
        As in `decompose`.
    """
    check_whole("number_of_dimensions", number_of_dimensions, 1)
    with use_threads(threads), taking_notes() as notes:
        gower = Gower.of(distance_matrix, correction)
        folds = Folds.of(gower.ids, subject=subject, random_seed=random_seed)
        axes = Axes.principal(*gower.leading_axes(number_of_dimensions), gower.trace)
        k = axes.coordinates.shape[1]
        proportions, formula = axes.eigenvalues[:k] / gower.trace, gower.formula(axes.weights(k))
        beyond_chance = gower_beyond_chance(gower, axes.eigenvalues, k)
        record = Record(
            kind="pcoa",
            samples=samples_frame(axes.coordinates, gower.ids),
            axes=axes_frame(eigenvalue=axes.eigenvalues[:k], proportion_explained=proportions),
            folds=folds,
            settings=Settings(proportion_of="distances", correction=correction),
            statistics=Statistics(axes_beyond_chance=beyond_chance),
            distance_reference=distance_reference(gower, formula, folds=folds.labels),
            notes=tuple(notes),
        )
    return Ordination(record)
