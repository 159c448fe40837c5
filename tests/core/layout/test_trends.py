import numpy as np
import pandas as pd
import pytest
from support import assert_close, run_r

from q2_duality.core.layout.trends import trend


@pytest.mark.parametrize(
    "samples, quantiles",
    [(8, ""), (24, ".1, .5, .9"), (120, ".05, .275, .5, .725, .95")],
)
def test_equals_refitting_a_natural_spline_in_r_without_each_subject(samples, quantiles):
    rng = np.random.default_rng(0)
    x, subject = rng.exponential(5, samples), rng.permutation(samples) // 2 % 12
    y = np.sin(x / 2) + rng.normal(size=12)[subject] + rng.normal(0, 0.3, samples) - 9
    expected = run_r(
        "splines",
        f"""k <- quantile(d$x, c({quantiles}), type=1)
        form <- if (length(k)) y ~ ns(x, knots=k[-c(1, length(k))], Boundary.knots=range(k))
            else y ~ x
        at <- data.frame(x=seq(min(d$x), max(d$x), length.out=61))
        fit <- predict(lm(form, d), at); G <- length(unique(d$s))
        without <- sapply(unique(d$s), function(s) predict(lm(form, d[d$s != s, ]), at))
        reach <- qt(0.975, G - 1) * sqrt(rowSums((without - fit)^2) * (G - 1) / G)
        cbind(at, fit, low=fit - reach, high=fit + reach)""",
        d=pd.DataFrame({"x": x, "y": y, "s": subject}),
    )
    found = trend(x, y, subject)
    assert_close(np.vstack([found.x, found.y, found.band]).T, expected)


def test_bands_hold_the_true_line_only_if_they_allow_for_subjects():
    rng, subject, x = np.random.default_rng(0), np.repeat(range(12), 10), np.tile(range(10), 12)
    covered = []
    for _ in range(300):
        y = 0.1 * x - 9 + rng.normal(size=12)[subject] + rng.normal(0, 0.5, 120)
        fits = [trend(x, y, units) for units in (subject, np.arange(120))]
        truth = 0.1 * fits[0].x - 9
        covered.append([np.mean((f.band[0] < truth) & (truth < f.band[1])) for f in fits])
    allowing, ignoring = np.mean(covered, axis=0)
    assert abs(allowing - 0.95) < 3 * np.sqrt(0.95 * 0.05 / 300)
    assert ignoring < 0.8


def test_what_the_samples_cannot_give_is_left_out():
    x, y = np.tile([0.0, 1, 2], 6), np.array([0, 0, 5.0] * 5 + [0, 1, 9])
    through_means = trend(x, y, np.arange(18))
    assert_close(through_means.y[::30], y.reshape(6, 3).mean(axis=0))
    assert through_means.y.min() == through_means.band.min() == 0
    assert trend(x, y, np.arange(18) // 9).band is None  # two subjects
    assert trend(x, y, np.where(x == 2, 99, np.arange(18))).band is None  # one has every 2
    assert trend(x * 0, y, None) is trend(x[:2], y[:2], None) is None
