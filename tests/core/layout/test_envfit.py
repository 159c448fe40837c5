import numpy as np
import pandas as pd
import pytest
from support import assert_close, load_frame, load_metadata, run_r, scipy_distances

from q2_duality import pcoa
from q2_duality.core.layout.envfit import envfit, why_unfit
from q2_duality.core.layout.views import views_of


@pytest.fixture(scope="module")
def dune():
    samples = pcoa(scipy_distances(load_frame("dune"), "braycurtis"), 3).samples
    metadata = load_metadata("dune").to_dataframe()[["A1", "Management", "Use"]]
    return samples, metadata.loc[samples.index]


@pytest.fixture(scope="module")
def simulated(study):
    return pcoa(study.distance_matrix, 3).samples, study.metadata[["age", "visit"]]


@pytest.mark.parametrize(
    ("case", "view", "blanks"),
    [("dune", (0, 1), 0), ("dune", (0, 1, 2), 0), ("dune", (1, 2), 4), ("simulated", (0, 1), 0)],
)
def test_equals_vegan(request, case, view, blanks):
    samples, metadata = request.getfixturevalue(case)
    # Without some samples the axes are neither centred nor orthogonal.
    known = metadata[blanks:]
    expected = run_r(
        "vegan",
        """fit <- envfit(Y, env, choices=seq_len(ncol(Y)), permutations=0)
        v <- fit$vectors; f <- fit$factors
        rbind(cbind(v$arrows, r=v$r), cbind(f$centroids, r=f$r[f$var.id]))""",
        Y=samples.iloc[blanks:, list(view)],
        env=known,
    )
    fits = envfit(samples, known, [view])
    assert list(fits) == list(metadata)
    for name, fit in fits.items():
        if fit.centroids is None:
            rows, drawn = expected.loc[[name]], fit.directions
        else:
            rows, drawn = expected.loc[name + fit.centroids.index], fit.centroids[list(view)]
        assert fit.samples == len(known)
        assert_close(drawn, rows.iloc[:, : len(view)])
        assert_close(fit.r_squared, rows["r"][:1])


def test_order_scale_and_the_blanks_of_other_columns_do_not_matter(dune):
    samples, metadata = dune
    changed = metadata.assign(A1=metadata["A1"] * 1e200, Use=metadata["Use"][5:])
    plain = envfit(samples, metadata.drop(columns="Use"), views_of(3))
    other = envfit(samples[::-1] * 1e-30, changed.sample(frac=1, random_state=0), views_of(3))
    for name, fit in plain.items():
        assert_close(other[name].r_squared, fit.r_squared)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([np.nan] * 4, "blank"),
        (["a", "a", "a", None], "constant"),
        ([1, 2, np.nan, np.nan], "fewer than three values"),
        (list("aabcde"), "different in most samples"),
        (list("aabbcc"), None),
        ([1, 2, 3, 4], None),
    ],
)
def test_columns_that_cannot_be_fitted(values, reason):
    assert why_unfit(pd.Series(values)) == reason
