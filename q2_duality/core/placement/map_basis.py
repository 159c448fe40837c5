"""What a model keeps so that a shared map can be drawn from it when the table has gone."""

import hashlib
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..data.ids import id_order
from ..data.table import Table
from ..linalg.csr import row_sums, with_values
from ..linalg.elementwise import ratio
from ..linalg.lowrank import SparseLowRank
from .limits import angle_limit, angle_to_map, unseen_limit
from .map_regressions import profile_with_noise, ridge_with_noise
from .records import MapBasis

FEWEST_SUBJECTS, FEWEST_CARRIERS = 30, 5
# The list of features tells of the subjects too, and the more so the rarer those that it reaches.
_FEATURES_PER_SUBJECT, _SCATTER_OF_SCORES = 1.5, 0.5
_FEWEST_IN_COMMON = 5
# Every saved model pays for these regressions.
_MOST_FEATURES, _MOST_SAMPLES, _MOST_AXES = 500, 1000, 10


def map_basis(
    table: Table, X: SparseLowRank, coordinates: np.ndarray, subjects: np.ndarray, *, power: float
) -> MapBasis | None:
    """None if there are too few subjects or common features. X is not centred."""
    if subjects.max() + 1 < FEWEST_SUBJECTS:
        return None
    # Seeded by every count, so that the draws are secret, and new if one sample comes or goes.
    secret = hashlib.sha256(np.sort(table.checksums()).tobytes()).digest()
    rng = np.random.default_rng(int.from_bytes(secret, "little"))
    rows = _some_of_every_subject(rng.permutation(id_order(table.samples)), subjects)
    table, X, subjects = table.take(rows), X.rows(rows), _renumbered(subjects[rows])
    features = _commonest(table, X, subjects, rng)
    over = _over(X, features)
    inputs = over.powered(power) @ np.eye(len(features))
    if len(features) < 2 or not np.ptp(inputs, axis=0).any():
        return None

    ridge = ridge_with_noise(inputs, coordinates[rows, :_MOST_AXES], subjects)
    Y = coordinates[rows, : len(ridge.errors)]
    profile, profile_noise = profile_with_noise(over @ np.eye(len(features)), Y, subjects)
    basis = MapBasis(
        features=features,
        power=power,
        mean_input=ridge.mean_input,
        coefficients=ridge.coefficients,
        coefficient_noise=ridge.noise,
        errors=ridge.errors,
        profile=profile,
        profile_noise=profile_noise,
        centre=ridge.centre,
        sum_of_squares=over.centred().sum_of_squares / len(rows),
        off_map_limit=0,
        unseen_limit=unseen_limit(table, ~np.isin(np.arange(X.shape[1]), features)),
        distinct=_sources(table) / len(rows),
    )
    # The limit is for a profile with noise, so it is measured on trials of that.
    angles = []
    for _ in range(5):
        trial = basis.noisy_profile(rng)
        landed = Y + ridge.errors * rng.standard_normal(Y.shape)
        angles.append(_angles(X, over, features, trial, landed))
    return replace(basis, off_map_limit=angle_limit(np.concatenate(angles)))


def _some_of_every_subject(order: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """The rows in that `order`, but each subject's first before any second, and so on."""
    in_order = subjects[order]
    grouped = np.argsort(in_order, kind="stable")
    turns = np.empty(len(order), dtype=np.int64)
    turns[grouped] = np.arange(len(order)) - np.searchsorted(in_order[grouped], in_order[grouped])
    return order[np.argsort(turns, kind="stable")[:_MOST_SAMPLES]]


def _renumbered(subjects: np.ndarray) -> np.ndarray:
    return np.unique(subjects, return_inverse=True)[1]


def _commonest(
    table: Table, X: SparseLowRank, subjects: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Positions of features, in the order of their ids. Both cut-offs are blurred, or a feature
    that is listed only while someone is in the study would be known to be theirs."""
    sizes = np.bincount(subjects)
    mean_of = sparse.csr_matrix((1 / sizes[subjects], (subjects, np.arange(len(subjects)))))
    by_id = id_order(table.features)
    by_subject = (mean_of @ with_values(X.stored, np.sqrt(np.abs(X.stored.data))))[:, by_id]
    carriers = by_subject.getnnz(axis=0) - rng.exponential(FEWEST_CARRIERS, len(by_id))
    scores = row_sums(by_subject.T.tocsr()) * rng.lognormal(0, _SCATTER_OF_SCORES, len(by_id))
    eligible = np.flatnonzero(carriers >= FEWEST_CARRIERS)
    count = min(int(_FEATURES_PER_SUBJECT * len(sizes)), _MOST_FEATURES)
    return by_id[np.sort(eligible[np.argsort(-scores[eligible])[:count]])]


def _centres_rows(X: SparseLowRank) -> bool:
    """Before its columns are centred, a table has a low-rank part for no other reason."""
    return X.left.shape[1] > 0


def _over(X: SparseLowRank, features: np.ndarray) -> SparseLowRank:
    """X as a model of these features alone transforms it."""
    kept = SparseLowRank.of(X.stored[:, features])
    if _centres_rows(X):
        return kept.minus(ratio(row_sums(kept.stored), len(features)), np.ones(len(features)))
    return kept


def _angles(
    X: SparseLowRank,
    over: SparseLowRank,
    features: np.ndarray,
    profile: np.ndarray,
    landed: np.ndarray,
) -> np.ndarray:
    """As `place_by_table` finds them: a row keeps its other features, unless it is centred."""
    if _centres_rows(X):
        return angle_to_map(over, profile, landed)
    padded = np.zeros((X.shape[1], profile.shape[1]))
    padded[features] = profile
    return angle_to_map(X, padded, landed)


def _sources(table: Table) -> int:
    """How many groups the samples form if those are joined that could be of one host: the features
    that they have and lack, beyond what is usual in the study, correlate by more than a half.

    Where nearly every sample has every feature, one shared absence would do that, so several must.
    """
    present = with_values(table.values, np.ones(table.values.nnz))
    inner = (present @ present.T).toarray()
    inner += inner.mean() - inner.mean(axis=0) - inner.mean(axis=1)[:, None]
    sizes = np.sqrt(inner.diagonal().clip(min=0))
    alike = inner > np.maximum(np.outer(sizes, sizes) / 2, _FEWEST_IN_COMMON)
    return int(connected_components(sparse.csr_matrix(alike), directed=False)[0])
