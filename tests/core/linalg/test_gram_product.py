import numpy as np
import pytest
from scipy import sparse
from support import assert_close, assert_same_axes

from q2_duality.core.linalg import eigen
from q2_duality.core.linalg.lowrank import SparseLowRank
from q2_duality.core.support.resources import use_threads


@pytest.fixture(autouse=True)
def compiled_at_any_size(monkeypatch):
    monkeypatch.setattr(eigen, "_MOST_FOR_SCIPY", 0)
    monkeypatch.delattr(eigen, "all_eigenpairs")


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shape", [(500, 300), (300, 500)])
def test_agrees_with_the_dense_svd(shape, threads):
    rng = np.random.default_rng(0)
    dense = rng.exponential(size=shape) * (rng.random(shape) < 0.1) / np.arange(1, shape[1] + 1)
    dense[[0, 7, -1]] = 0
    left, right = rng.normal(size=shape[0]), rng.normal(size=shape[1]) / 100
    X = SparseLowRank.of(sparse.csr_matrix(dense)).minus(left, right).centred()
    dense -= np.outer(left, right)
    U, sigma, _ = np.linalg.svd(dense - dense.mean(axis=0), full_matrices=False)
    with use_threads(threads):
        vectors, values = eigen.singular_triplets(X, 3)
    assert_close(values, sigma[:3])
    assert_same_axes(vectors, U[:, :3])


def test_finds_more_copies_of_a_value_than_it_takes_vectors():
    diagonal = np.r_[np.full(6, 3.0), 2, np.linspace(0, 1, 400)]
    X = SparseLowRank.of(sparse.diags(diagonal).tocsr())
    assert_close(eigen.singular_triplets(X, 7)[1], diagonal[:7])
