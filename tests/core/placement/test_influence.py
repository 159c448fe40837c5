"""Each subject's influence on a regression, against fitting it again without the subject."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from support import assert_close

from q2_duality.core.placement.influence import Regression, bounded, influences

RNG = np.random.default_rng(0)
SUBJECTS = RNG.permutation(np.repeat(np.arange(20), RNG.integers(1, 4, 20)))


def refitted(X, Y, weights, penalty):
    """The fit to all, and each subject's change in it."""
    weights = weights[SUBJECTS] / weights[SUBJECTS].sum()
    whole, *others = (
        Ridge(penalty).fit(X[s != SUBJECTS], Y[s != SUBJECTS], weights[s != SUBJECTS])
        for s in range(-1, 20)
    )
    return others, np.array([np.linalg.norm(whole.coef_ - fit.coef_, axis=1) for fit in others])


@pytest.mark.parametrize("features", [5, 60])
def test_residuals_and_influences_are_those_of_refitting(features):
    X, Y = RNG.normal(3, 1, (len(SUBJECTS), features)), RNG.normal(1, 1, (len(SUBJECTS), 2))
    regression = Regression(X, SUBJECTS, weights := RNG.uniform(0.2, 1, 20))
    others, changes = refitted(X, Y, weights, 0.3)
    residuals = regression.left_out_residuals(Y, 0.3)
    expected = [y - others[s].predict(x[None])[0] for x, y, s in zip(X, Y, SUBJECTS)]
    assert_close(residuals, expected, 1e-7)
    assert_close(influences(regression.solver(0.3), residuals, SUBJECTS), changes, 1e-7)


def test_an_outlying_subject_is_held_within_the_bound_and_does_not_set_it():
    X, Y = RNG.normal(size=(len(SUBJECTS), 5)), RNG.normal(size=(len(SUBJECTS), 2))
    found = []
    for targets in (Y, Y + 30 * (SUBJECTS == 0)[:, None]):
        changes, units = bounded(lambda w, Y=targets: (refitted(X, Y, w, 0.3)[1],) * 2, 20)
        assert np.linalg.norm(changes / units, axis=1).max() == pytest.approx(1)
        found.append(units)
    assert (found[1] < 1.5 * found[0]).all()
