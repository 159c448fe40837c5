"""Principal component analysis."""

import numpy as np
import pandas as pd

from ..axes.chance import table_axes_beyond_chance
from ..data.folds import Folds
from ..data.ids import require_samples, samples_frame
from ..data.table import TableLike, as_table
from ..duality.solutions import Solution
from ..linalg.csr import column_sums
from ..linalg.eigen import axis_signs, singular_triplets
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from ..model.ordination import Ordination
from ..model.record import Record, axes_frame, with_shares
from ..model.settings import Settings
from ..placement.table_route import formula_reference
from ..preparation.preparation import Preparation
from ..preparation.sampling import Sampling
from ..preparation.transforms import Transform
from ..support.messages import check_whole, listed, remark, taking_notes
from ..support.resources import use_threads
from .steps.loadings import feature_loadings
from .steps.study import varying
from .steps.table_statistics import table_statistics


def pca(
    table: TableLike,
    transform: str,
    number_of_dimensions: int = 3,
    pseudocount: float | None = None,
    subject: pd.Series | None = None,
    standardize: bool = False,
    random_seed: int = 0,
    threads: int | None = None,
    min_depth: int | None = None,
) -> Ordination:
    """The principal components of a transformed table, which stays sparse.

    Coordinates equal the PCoA of Euclidean distances, so an eigenvalue is a sum of squares:
    divide by n - 1 for the variance. `biplot_features()` gives the unit eigenvectors.

    Parameters
    ----------
    table : biom.Table or DataFrame of samples x features
    transform : str
        Such as 'hellinger' or 'clr'; the manual lists them all. Only 'none' takes negative values.
    number_of_dimensions : int
        Axes to report; fewer if the table's rank is lower.
    pseudocount : float, optional
        Added for 'clr'; by default 1 for counts.
    subject, random_seed
        Set the folds from which `project` learns what counts as an outlier.
    standardize : bool
        Give each feature unit variance, so as to analyse correlations rather than covariances.
    threads : int, optional
        By default, every core that the process may use.
    min_depth : int, optional
        Samples with fewer reads are dropped and named. By default a tenth of the median depth, at
        most 500, for counts whose median is 300 or more. 0 keeps all that are not empty.
    """
    check_whole("number_of_dimensions", number_of_dimensions, 1)
    with use_threads(threads), taking_notes() as notes:
        raw = Transform(transform).rule.raw
        sampling, kept = Sampling.choosing(
            as_table(table), raw=raw, min_depth=min_depth, random_seed=random_seed
        )
        require_samples(kept.samples)
        chosen = Transform.for_table(transform, kept, pseudocount)
        preparation = Preparation.of(kept, sampling, chosen)
        folds = Folds.of(kept.samples, subject=subject, random_seed=random_seed, table=kept)
        uncentred = preparation.transformed(kept)
        X = varying(uncentred, chosen)
        scales = (X.column_squares > 0).astype(float)
        if standardize:
            scales = _unit_variances(X, kept.features)
            X = X.scaled(np.ones(len(kept.samples)), scales)

        B, sigma = singular_triplets(X, number_of_dimensions)
        B = B * axis_signs(B, kept.samples)
        V = X.transposed_times(B) / sigma
        coordinates, proportions = B * sigma, sigma**2 / X.sum_of_squares

        coefficients = V * scales[:, None]
        intercept = -uncentred.column_means @ coefficients
        if chosen.rule.sums_to_one:
            # Rows sum to one, so the coefficients can carry the intercept. Reads in features
            # that the model has not seen then pull towards the centroid.
            seen = column_sums(kept.values)[:, None] > 0
            coefficients, intercept = (coefficients + intercept) * seen, np.zeros(len(sigma))
        loadings = feature_loadings(X, B, Solution(V, sigma, np.ones(len(sigma))), kept.features)
        record = Record(
            kind="pca",
            samples=samples_frame(coordinates, kept.samples),
            axes=axes_frame(
                eigenvalue=sigma**2,
                proportion_explained=proportions,
                table_variance_explained=proportions,
            ),
            loadings=with_shares(loadings, V**2),
            folds=folds,
            preparation=preparation,
            settings=Settings(proportion_of="table", standardize=bool(standardize)),
            statistics=table_statistics(
                kept,
                sampling,
                coordinates=coordinates,
                proportions=proportions,
                beyond_chance=table_axes_beyond_chance(proportions, X),
            ),
            by_table=formula_reference(
                kept,
                uncentred,
                coordinates=coordinates,
                coefficients=coefficients,
                intercept=intercept,
                folds=folds,
            ),
            notes=tuple(notes),
        )
    return Ordination(record)


def _unit_variances(X: SparseLowRank, features: pd.Index) -> np.ndarray:
    """What each column of the centred table must be multiplied by."""
    scales = ratio(np.sqrt(X.shape[0] - 1), np.sqrt(X.column_squares))
    if not scales.all():
        constant = listed(features[scales == 0], "constant feature")
        remark(f"With no variance to standardize, {constant} had to be left out.")
    return scales
