import numpy as np
from scipy.stats import rankdata

from q2_duality.core.linalg.elementwise import mid_ranks


def test_mid_ranks_agree_with_scipy():
    values = np.random.default_rng(0).normal(size=200).round(1)
    assert np.array_equal(mid_ranks(values), rankdata(values))
