"""A quick, seeded version of benchmarks/calibration.py, and the faults that it guards against."""

from dataclasses import replace

import numpy as np
import pytest
from designs import DESIGNS, studies
from scenarios import PERMUTATIONS, analysed, rates, spread_differs, stopped
from scipy import stats
from support import assert_close, proportions

from q2_duality import DualityWarning, constrain

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")

STUDIES, FEATURES = 20, 40


def fit(study, rng, **settings):
    subject = study.metadata.get("host")
    arguments = study.counts, study.distances(rng), study.metadata, study.variable, study.covariates
    settings |= {"subject": subject, "fitted_dimensions": 3, "transform": study.transform}
    return constrain(*arguments, PERMUTATIONS, **settings)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.slow
def test_nothing_is_found_where_there_is_nothing(design):
    found = rates(design, STUDIES, FEATURES)
    by_chance = stats.binom.ppf(0.995, STUDIES, 0.05) / STUDIES
    assert found["distances"] <= by_chance
    assert found["false"] <= by_chance
    if found["features"] > 0.07:  # a study's features err together, so twenty studies are few
        found = rates(design, 10 * STUDIES, FEATURES)
    assert found["features"] <= 0.07


def test_dispersion_is_valid_in_groups_of_three():
    assert spread_differs([3] * 8, 40) <= stats.binom.ppf(0.995, 40, 0.05) / 40


def test_the_guard_on_subjects_stops_cages_and_not_throats():
    assert stopped("mice in cages", 5) == 1
    assert stopped("independent samples", 10) <= stats.binom.ppf(0.995, 10, 0.02) / 10


@pytest.mark.parametrize("design", ["independent samples", "AR(1) series", "depth, tenfold"])
@pytest.mark.slow
def test_planted_effects_are_found(design):
    found = rates(design, 10, FEATURES, planted=True)
    assert found["distances"] > stats.binom.ppf(0.999, 10, 0.05) / 10
    assert found["found"] > 0.25
    assert found["false"] < 0.1


@pytest.mark.parametrize("design", ["the same as a product column", "depth, tenfold"])
def test_the_simulations_measure_what_constrain_gives(design):
    ((seed, study, rng),) = studies(design, 1, FEATURES)
    p_value, features = analysed(study, seed, rng)
    model = fit(study, rng)
    assert model.statistics["tests"][0]["p_value"] == p_value
    assert_close(model.loadings.loc[features.index, f"p_value_{study.variable}"], features["p"])


@pytest.mark.slow
def test_the_seed_hardly_chooses_the_taxa_under_a_depth_cap():
    parts = []
    for _, study, rng in studies("depth, tenfold", 5, FEATURES):  # one has only a dozen findings
        study = study.planted(rng)[0]
        parts.append([fit(study, rng, random_seed=k).loadings["q_value_x"] for k in range(3)])
    found = np.hstack(parts) <= 0.05
    assert found.all(axis=0).sum() >= 0.85 * found.any(axis=0).sum() > 0


def test_depth_is_capped_only_where_it_follows_the_variable():
    ((_, study, rng),) = studies("depth, tenfold", 1, FEATURES)
    study.counts.iloc[0] = rng.multivariate_hypergeometric(study.counts.iloc[0].to_numpy(), 400)
    model = fit(study, rng)
    assert "depth follows 'x', so samples were rarefied to at most 900" in " ".join(model.notes)
    assert model.statistics["tests"][0]["remeasured"]
    study.metadata["x"] = np.tile(["case", "control"], 40)
    assert fit(study, rng).statistics["tests"][0]["depth_cap"] is None


@pytest.mark.parametrize(
    "saved",
    [lambda counts: (100 * proportions(counts)).round(6), lambda counts: counts.replace(7, 7.25)],
    ids=["rounded percentages", "some fractional counts"],
)
def test_depth_is_allowed_for_in_a_table_that_is_nearly_counts(saved):
    ((_, study, rng),) = studies("depth, tenfold", 1, FEATURES)
    expected, model = fit(study, rng), fit(replace(study, counts=saved(study.counts)), rng)
    assert model.statistics["tests"][0]["depth_cap"] == 900
    assert model.statistics["tests"][0]["p_value"] == expected.statistics["tests"][0]["p_value"]
    assert_close(model.loadings["p_value_x"], expected.loadings["p_value_x"])


def test_the_result_says_whether_location_or_spread_differs():
    ((_, study, rng),) = studies("small group more spread", 1, 200)
    with pytest.warns(DualityWarning, match="differ in spread, but not detectably in location"):
        assert fit(study, rng).statistics["tests"][0]["differs"] == "spread"
    assert fit(study.planted(rng)[0], rng).statistics["tests"][0]["differs"] == "both"
