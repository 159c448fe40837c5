"""The permutation schemes and tests, against enumeration, scipy and R."""

import re
from collections import Counter
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_close, run_r, scipy_distances

from q2_duality import constrain
from q2_duality.core.inference.arrangements import Arrangements

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")


def fit(values, metadata, variables, covariates=None, **settings):
    """A Euclidean analysis of `values`; a column `host` of the metadata is the subject."""
    ids = [f"s{i:03d}" for i in range(len(values))]
    frame, metadata = pd.DataFrame(values, ids), pd.DataFrame(metadata, ids)
    settings |= {"transform": "none", "subject": metadata.get("host")}
    distances = scipy_distances(frame, "euclidean")
    return constrain(frame, distances, metadata, variables, covariates, **settings)


def assert_within_sampling_error(estimates, exact, draws):
    exact = np.asarray(exact)
    error = np.sqrt(exact * (1 - exact) / draws)
    assert (np.abs(np.asarray(estimates) - exact) <= 4 * error + 1 / draws).all()


def p_values(model, name):
    return [model.statistics["tests"][0]["p_value"], *model.loadings[f"p_value_{name}"]]


def exact_test(*groups, **settings):
    """scipy's, of the squared difference of the means: over all columns, and then of each."""

    def squares(a, b, axis):
        each = (a.mean(axis) - b.mean(axis)) ** 2
        return np.concatenate([each.sum(-1, keepdims=True), each], -1).round(9)

    rows = np.split(np.arange(sum(map(len, groups))), [len(groups[0])])
    Y = np.vstack(groups)
    null = stats.permutation_test(
        rows,
        lambda a, b: np.sum(2.0 ** np.asarray(a)),  # names each arrangement by its first group
        n_resamples=np.inf,
        **settings,
    ).null_distribution
    first = (null.astype(np.int64)[:, None] >> np.arange(len(Y))) & 1 == 1
    drawn = np.array([squares(Y[own], Y[~own], 0) for own in first])
    return np.mean(drawn >= squares(*groups, 0), axis=0)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_small_balanced_design_gets_the_exact_test_whatever_the_seed(seed):
    rng = np.random.default_rng(3)
    Y = np.column_stack([rng.poisson(2, (12, 15)), np.eye(12)[:3].sum(axis=0)])
    model = fit(Y, {"group": ["a"] * 6 + ["b"] * 6}, "group", random_seed=seed)
    assert model.statistics["tests"][0]["permutations"] == 924
    assert_close(p_values(model, "group"), exact_test(Y[:6], Y[6:]))


def test_whole_subjects_change_places():
    rng = np.random.default_rng(2)
    host = np.repeat(range(8), 3)
    Y = rng.gamma(1, size=(24, 8)) + rng.random((8, 8))[host]
    means = Y.reshape(8, 3, 8).mean(axis=1)
    model = fit(Y, {"x": host // 4, "host": host}, "x")
    assert model.statistics["tests"][0]["scheme"] == "between subjects"
    assert_close(model.loadings["p_value_x"], exact_test(means[:4], means[4:])[1:])
    assert_close(p_values(model, "x")[0], exact_test(means[:4], means[4:])[0])


@pytest.mark.parametrize("pairs", [5, 9])
def test_pairs_get_the_exact_paired_test(pairs):
    Y = np.random.default_rng(1).gamma(2, size=(2 * pairs, 6)) + np.tile([0, 1], pairs)[:, None]
    model = fit(Y, {"x": ["pre", "post"] * pairs, "host": np.arange(2 * pairs) // 2}, "x")
    exact = exact_test(Y[::2], Y[1::2], permutation_type="samples")
    assert_close(p_values(model, "x"), exact)
    assert model.statistics["tests"][0]["least_p"] == 2.0 ** (1 - pairs)


def test_unequal_groups_are_ordered_as_by_f2_of_anderson_et_al():
    """F2 = SS / Σ (1 - n/N) V. For two groups, taking the variances from the model without them
    is the same as taking each group's own V with the divisor n."""
    Y = np.random.default_rng(4).normal(size=(15, 30)) * np.repeat([2, 1], [5, 10])[:, None]
    Y[:5] += 0.5

    def f2(a, b):
        between = np.sum((Y[a].mean(axis=0) - Y[b].mean(axis=0)) ** 2) * 10 / 3
        return between / sum((1 - len(g) / 15) * Y[g].var(axis=0).sum() for g in (a, b))

    groups = np.arange(5), np.arange(5, 15)
    exact = stats.permutation_test(groups, f2, n_resamples=np.inf, alternative="greater").pvalue
    ours = p_values(fit(Y, {"x": list("a" * 5 + "b" * 10)}, "x"), "x")[0]
    assert_close(ours, exact)


def test_a_shift_is_found_in_a_group_that_is_also_more_spread():
    Y = np.random.default_rng(0).normal(size=(200, 50)) * np.repeat([1, 2], 100)[:, None]
    Y[100:, :4] += 2
    (test,) = fit(Y, {"x": np.repeat(["a", "b"], 100)}, "x").statistics["tests"]
    assert (test["p_value"], test["differs"]) == (0.001, "both")


@pytest.mark.parametrize("changers", [1, 3])
def test_a_few_subjects_that_change_do_not_discard_the_others(changers):
    rng = np.random.default_rng(0)
    host = np.repeat(np.arange(60), 2)
    ill = host < 30
    ill[1 : 2 * changers : 2] = False
    Y = rng.normal(0, 0.1, (120, 20)) + rng.normal(size=(60, 20))[host] + (host < 30)[:, None] / 2
    (test,) = fit(Y, {"ill": ill, "host": host}, "ill").statistics["tests"]
    assert (test["p_value"], test["p_between"]) == (0.001, 0.001)
    assert test["p_within"] >= 2.0 ** (1 - changers)


def test_each_kind_of_evidence_is_judged_alone():
    rng = np.random.default_rng(6)
    host, visit = np.divmod(np.arange(30), 3)
    Y = rng.normal(size=(30, 4)) + rng.normal(size=(10, 4))[host]
    (test,) = fit(Y, {"age": 5 * host + visit, "host": host}, "age").statistics["tests"]
    changes = exact_test(Y[::3], Y[2::3], permutation_type="samples")  # the slope of three visits
    assert_close(test["p_within"], changes[0])
    means = Y.reshape(10, 3, 4).mean(axis=1)
    exact = fit(means, {"age": np.arange(10)}, "age", permutations=9999).statistics["tests"][0]
    assert_within_sampling_error(test["p_between"], exact["p_value"], 900)


@pytest.mark.parametrize("variable", ["group:time", "time:group", "product", "cell"])
def test_an_interaction_compares_the_subjects_changes(variable):
    """With two visits, it is the two-sample test of the differences."""
    Y = np.random.default_rng(10).gamma(2, size=(20, 6))
    host, time = np.divmod(np.arange(20), 2)
    group = host // 5
    metadata = {"host": host, "time": time, "group": group, "product": group * time}
    metadata["cell"] = [f"{g} at {t}" for g, t in zip(group, time)]
    changes = Y[1::2] - Y[::2]
    exact = exact_test(changes[:5], changes[5:])
    model = fit(Y, metadata, variable, "group,time")
    assert model.statistics["tests"][0]["scheme"] == "changes compared between subjects"
    assert_close(model.loadings[f"p_value_{variable}"], exact[1:])
    if variable != "cell":
        steeper = np.sign(changes[5:].mean(axis=0) - changes[:5].mean(axis=0))
        assert_close(model.loadings[f"direction_{variable}"], steeper)


def test_samples_are_permuted_within_the_levels_of_a_confounder():
    z, x = np.repeat([0, 1], [12, 40]), np.repeat([0, 1, 0, 1], [6, 6, 20, 20])
    Y = np.ones((52, 3))
    Y[:12] = np.random.default_rng(9).gamma(2, size=(12, 3)) + np.outer(x[:12], [0, 1, 2])
    exact = stats.permutation_test(
        (Y[:6], Y[6:12]), lambda a, b, axis: abs(a.mean(axis) - b.mean(axis)), alternative="greater"
    ).pvalue
    model = fit(Y, {"x": x, "z": z.astype(str)}, "x", "z", permutations=19999)
    assert model.statistics["tests"][0]["scheme"] == "within levels of z"
    assert_within_sampling_error(model.loadings["p_value_x"], exact, 19999)


def test_log_ratios_are_tested_as_if_they_were_dense(study):
    logs = np.log(study.frame + 1)
    dense = logs.sub(logs.mean(axis=1), axis=0) + 10
    arguments = (study.distance_matrix, study.metadata, "diet,age", "visit", 99)
    subject = study.metadata["host"]
    ours = constrain(
        study.frame, *arguments, transform="clr", subject=subject, min_prevalence=0
    ).loadings
    expected = constrain(
        dense, *arguments, transform="none", subject=subject, min_prevalence=0
    ).loadings
    assert_close(ours[expected.columns], expected)


@pytest.mark.parametrize("listed", [True, False])
def test_every_arrangement_is_equally_likely(listed, monkeypatch):
    monkeypatch.setattr("q2_duality.core.inference.arrangements.FEW_ARRANGEMENTS", 100 * listed)
    values, changing = np.array([0.0, 1, 1, 2, 9]), np.arange(5) < 2
    ways = Arrangements(values[:, None], np.array([0, 0, 0, 1, 1]), changing)
    sources, signs = ways.draw(range(24 if listed else 12000), 0)
    seen = Counter(map(tuple, np.vstack([values[sources], signs]).T))
    each = product(permutations(values[:3]), permutations(values[3:]), product([1, -1], repeat=2))
    assert set(seen) == {(*a, *b, *flips, 1, 1, 1) for a, b, flips in each}
    assert ways.count == 24 and stats.chisquare(list(seen.values())).pvalue > 0.001


def test_q_values_are_those_of_r(study):
    arguments = study.table, study.distance_matrix, study.metadata, "visit"
    loadings = constrain(*arguments, min_prevalence=0.5).loadings
    tested = ((study.frame > 0).mean() >= 0.5)[loadings.index]
    script = "p <- x$p_value_visit; nulls <- min(1, (sum(p > 0.5) + 1) / length(p) * 2)"
    expected = run_r("stats", f"{script}; pmax(p, nulls * p.adjust(p, 'BH'))", x=loadings[tested])
    assert_close(loadings["q_value_visit"][tested], expected.iloc[:, 0])
    assert (loadings["q_value_visit"][~tested] == 1).all() and not tested.all()


def test_a_lone_effect_gets_the_permutations_to_survive_the_correction():
    rng = np.random.default_rng(4)
    x, Y = rng.normal(size=50), rng.gamma(2, size=(50, 1000))
    Y[:, 0] += 3 * (x - x.min())
    model = fit(Y, {"x": x}, "x", permutations=99)
    (test,), loadings = model.statistics["tests"], model.loadings
    assert loadings["p_value_x"].iloc[0] == 1 / (test["feature_permutations"] + 1)
    assert list(loadings.index[loadings["q_value_x"] < 0.05]) == ["0"]
    # Stopping early must leave the null p-values uniform, in the tail too.
    levels = np.array([0.01, 0.05, 0.2, 0.5])
    below = [(loadings["p_value_x"][1:] <= level).mean() for level in levels]
    assert_within_sampling_error(below, levels, 999)


def test_permuting_stops_once_many_effects_are_clear():
    rng = np.random.default_rng(5)
    x, Y = rng.normal(size=50), rng.gamma(2, size=(50, 1000))
    Y[:, :300] += 3 * (x - x.min())[:, None]
    model = fit(Y, {"x": x}, "x")
    assert (model.loadings["p_value_x"][:300] == 1 / 1000).all()
    assert (model.loadings["q_value_x"][:300] < 0.01).all()


def test_subjects_that_can_be_arranged_in_only_one_way_are_refused():
    Y = np.random.default_rng(7).random((12, 5))
    with pytest.raises(ValueError, match=r"No permutation is valid for 'x'.*3 subjects"):
        fit(Y, {"x": list("aaaabbbbcccc"), "host": np.arange(12) // 4}, "x")


def test_missed_visits_do_not_use_up_the_subjects_of_a_small_study():
    """Each of ten mice misses another of ten days, so the days they attended tell them apart."""
    rng = np.random.default_rng(13)
    host, day = np.nonzero(~np.eye(10, dtype=bool))
    own = rng.gamma(2, size=(10, 6)) + np.outer(np.arange(10) % 2, np.arange(6))
    Y = own[host] + 50 * rng.random((10, 6))[day]
    metadata = {"x": host % 2, "day": day.astype(str), "host": host}
    (test,) = fit(Y, metadata, "x", "day").statistics["tests"]
    assert test["scheme"] == "between subjects"
    assert test["p_value"] == test["least_p"] == exact_test(own[::2], own[1::2])[0]


@pytest.mark.parametrize(
    ("hosts", "x", "message"),
    [
        (4, "aabb" * 4, "within 4 subjects.*takes 6.*do not drift"),
        (6, "a" * 12 + "b" * 12, "10 ways among 6 subjects, too few to reach p = 0.05"),
        (
            8,
            "aabb" * 8,
            "128 ways among 8 subjects.*no feature can reach q = 0.05 unless about 5",
        ),
    ],
)
def test_too_few_subjects_are_pointed_out(hosts, x, message):
    Y = np.random.default_rng(11).random((len(x), 30))
    model = fit(Y, {"x": list(x), "host": np.repeat(range(hosts), 4)}, "x")
    assert re.search(message, " ".join(model.notes))


def test_pairs_that_cannot_reach_significance_are_pointed_out():
    model = fit(np.random.default_rng(0).random((9, 5)), {"x": list("aaabbbccc")}, "x")
    assert re.search("3 pairs.*no p-value can be below 0.1", " ".join(model.notes))


def test_spread_is_compared_given_the_covariates():
    rng = np.random.default_rng(0)
    age = rng.uniform(1, 3, 200)
    Y = rng.normal(size=(200, 20)) * age[:, None]
    metadata = {"older": age + rng.normal(0, 0.3, 200) > 2, "age": age}
    assert fit(Y, metadata, "older").statistics["dispersion"][0]["p_value"] == 0.001
    statistics = fit(Y, metadata, "older", "age").statistics
    assert statistics["pairwise"][0]["dispersion_p_value"] > 0.05
    assert statistics["dispersion"][0]["p_value"] > 0.05


def test_a_large_matrix_in_single_precision_gives_the_sums_of_squares_of_an_anova():
    rng = np.random.default_rng(0)
    groups = np.arange(4200) % 3
    points = pd.DataFrame(rng.normal(size=(4200, 4)) + groups[:, None] / 20).rename(str)
    distances = scipy_distances(points, "euclidean")
    metadata = pd.DataFrame({"g": groups.astype(str)}, points.index)
    settings = {"permutations": 9, "fitted_dimensions": 3, "transform": "none"}
    test = constrain(points, distances, metadata, "g", **settings).statistics["tests"][0]
    between = (points.groupby(groups).transform("mean") - points.mean()) ** 2
    assert_close(test["sum_of_squares"], between.to_numpy().sum(), 1e-5)
