"""`analyze`: its routes, its choice of samples, its repeated tests and the guard on subjects."""

import numpy as np
import pandas as pd
import pytest
import qiime2
from support import assert_close, assert_same_axes, proportions, run_r, scipy_distances

import q2_duality as qd
from q2_duality.plugin.examples import study_artifact

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")

SIZES = ["df", "r_squared", "adjusted_r_squared", "pseudo_f", "p_value"]


def analyze(study, metadata=None, **settings):
    metadata = study.metadata if metadata is None else metadata
    settings = {"subject": metadata["host"], "permutations": 199} | settings
    return qd.analyze(study.frame, metadata, **settings)


def sizes(row):
    return [row[name] for name in SIZES]


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("variables", [None, "diet"])
def test_where_is_the_analysis_of_those_samples(study, given, variables):
    chosen = study.metadata["visit"] == "first"
    distances = study.distance_matrix if given else None
    model = analyze(study, variables=variables, where=chosen, distance_matrix=distances)
    alone = qd.analyze(study.frame[chosen], study.metadata, variables=variables)
    assert_close(model.samples.loc[alone.samples.index], alone.samples)
    assert model.settings["dropped_samples"] == []
    assert "axis_1_share" in model.loadings


def test_by_is_the_test_within_each_group_corrected_across_them(study):
    metadata = study.metadata.assign(wave=["lone", *study.metadata["visit"][1:]])
    statistics = analyze(study, metadata, variables="diet", covariates="age", by="wave").statistics
    rows = pd.DataFrame(statistics["by"]).set_index("group")
    for group, row in rows.iterrows():
        own = analyze(study, variables="diet", covariates="age", where=metadata["wave"] == group)
        assert_close(sizes(row), sizes(own.statistics["tests"][0]))
    assert_close(rows["q_value"], run_r("stats", "p.adjust(x$p_value, 'BH')", x=rows).iloc[:, 0])
    assert [row["name"] for row in statistics["untested"]] == ["diet in lone"]


def test_groups_too_small_to_reach_significance_are_not_counted_as_negative(study):
    metadata = pd.DataFrame({"x": list("ab") * 30, "site": np.arange(60) // 6}, study.frame.index)
    statistics = qd.analyze(study.frame, metadata, variables="x", by="site").statistics
    assert statistics["by"] == [] and len(statistics["untested"]) == 10
    assert "too small for a p-value below 0.1" in statistics["untested"][0]["reason"]


def test_screen_ranks_columns_each_on_its_own_samples(study):
    gappy = study.metadata["age"].mask(np.arange(60) < 10)
    metadata = study.metadata.assign(gappy=gappy, same="x", barcode=study.metadata.index)
    statistics = analyze(study, metadata, screen="all", covariates="visit").statistics
    rows = pd.DataFrame(statistics["screen"]).set_index("variable")
    assert rows["adjusted_r_squared"].is_monotonic_decreasing
    for name in ("diet", "gappy"):
        own = analyze(study, metadata, variables=name, covariates="visit").statistics["tests"][0]
        assert_close(sizes(rows.loc[name]), sizes(own))
    reasons = {row["name"]: row["reason"] for row in statistics["untested"]}
    assert "constant" in reasons["same"] and "different category for each" in reasons["barcode"]


def test_other_metrics_share_their_permutations(study):
    rng = np.random.default_rng(1)
    metadata = study.metadata.assign(coin=rng.permutation(60) % 2)
    settings = {"variables": "coin", "phylogeny": study.phylogeny, "sampling_depth": 0}
    others = "jaccard, generalized_unifrac"
    *rows, omnibus = analyze(study, metadata, other_metrics=others, **settings).statistics[
        "metrics"
    ]
    for row in rows:
        own = analyze(study, metadata, metric=row["metric"], **settings).statistics["tests"][0]
        assert_close(sizes(row)[:-1], sizes(own)[:-1])
    least = min(row["p_value"] for row in rows)
    assert omnibus["metric"] == "any" and least <= omnibus["p_value"] < 3 * least


def test_another_metric_of_presence_is_rarefied_to_the_smallest_sample(study):
    least, settings = int(study.frame.sum(axis=1).min()), {"variables": "diet", "iterations": 3}
    row = analyze(study, other_metrics="jaccard", **settings).statistics["metrics"][1]
    alone = analyze(study, metric="jaccard", sampling_depth=least, **settings)
    assert row["sampling_depth"] == least
    assert_close(row["r_squared"], alone.statistics["tests"][0]["r_squared"])


def test_the_omnibus_of_one_distance_in_two_units_is_its_own_p_value(study):
    given = scipy_distances(proportions(study.frame), "cityblock")
    metadata = study.metadata.assign(coin=np.arange(60) // 4 % 2)
    statistics = analyze(
        study, metadata, variables="coin", distance_matrix=given, other_metrics="braycurtis"
    ).statistics
    assert {row["p_value"] for row in statistics["metrics"]} == {statistics["tests"][0]["p_value"]}


def test_covariates_alone_give_the_pcoa_of_what_they_leave(study):
    model = analyze(study, covariates="diet", metric="hellinger")
    roots = np.sqrt(proportions(study.frame))
    left = roots - roots.groupby(study.metadata["diet"]).transform("mean")
    U, sigma, _ = np.linalg.svd(left, full_matrices=False)
    assert_same_axes(model.samples, U[:, :3] * sigma[:3])
    assert_same_axes(
        np.transpose(model.statistics["pcoa"]["coordinates"]), qd.pca(roots, "none").samples
    )


def test_sample_distances_are_true_distances(study):
    metadata = study.metadata.assign(day=(study.metadata["visit"] == "second") * 7.0)
    model = analyze(study, metadata, variables="diet,day", metric="hellinger")
    found = pd.DataFrame(model.statistics["sample_distances"], model.samples.index)
    roots = np.sqrt(proportions(study.frame))
    centres = roots.groupby(metadata["diet"]).transform("mean")
    first = roots.groupby(metadata["host"]).transform("first")
    references = centres, centres[metadata["diet"] == "omnivore"].iloc[0], first
    assert_close(found.fillna(0).T, [np.linalg.norm(roots - each, axis=1) for each in references])


def test_a_forgotten_subject_stops_the_tests(study):
    with pytest.raises(ValueError, match=r"--m-subject-column host\).*`independent`"):
        analyze(study, variables="diet", subject=None)
    assert analyze(study, variables="diet", subject=None, independent=True).statistics["tests"]
    assert analyze(study, variables="visit", subject=None).statistics["tests"]  # it changes
    (row,) = analyze(study, screen="diet", subject=None).statistics["untested"]
    assert "'host'" in row["reason"]


def test_a_finer_version_of_the_variable_is_not_a_subject():
    day = np.arange(120) // 3
    metadata = pd.DataFrame({"day": day, "period": (day // 10).astype(str)}).rename(str)
    values = np.random.default_rng(0).normal(size=(120, 8)) + day[:, None] / 5
    table = pd.DataFrame(values, metadata.index)
    model = qd.analyze(table, metadata, variables="period", metric="euclidean")
    assert model.statistics["tests"][0]["p_value"] == 0.001


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"by": "visit"}, "nothing to fit"),
        ({"covariates": "age", "by": "visit"}, "no `variables`"),
        ({"variables": "diet", "by": "visit,age"}, "must be one column"),
        ({"variables": "diet", "by": "bins(age, 999)"}, "into 2 to 100 groups"),
        ({"screen": "diet*visit"}, "single columns"),
        ({"variables": "diet", "other_metrics": "bray"}, "`other_metrics` is 'bray'"),
        ({"variables": "diet", "other_metrics": "weighted_unifrac"}, "needs a `phylogeny`"),
        ({"variables": "diet", "reference_levels": "diet::meat"}, "names 'meat'"),
        ({"variables": "diet", "reference_levels": "vegan"}, "column::level"),
        ({"variables": "diet", "min_prevalence": 10}, "from 0 to 1"),
        ({"where": pd.Series({"S01": True})}, "chooses 1 of the 60"),
    ],
)
def test_unusable_requests_are_refused(study, settings, message):
    with pytest.raises(ValueError, match=message):
        analyze(study, **settings)


def test_the_action_wraps_the_function(study, duality):
    terms = {"variables": "diet", "by": "bins(age, 40)", "permutations": 99}
    *_, model, _ = duality["analyze"](
        study_artifact("table"),
        qiime2.Metadata(study.metadata),
        distance_matrix=study_artifact("distance_matrix"),
        where="visit='first'",
        **terms,
    )
    model = model.view(qd.Ordination)
    expected = analyze(study, where=study.metadata["visit"] == "first", subject=None, **terms)
    assert_close(*([sizes(row) for row in x.statistics["by"]] for x in (model, expected)))
    assert_close(*(qd.contrasts(x)["fold_change"].fillna(0) for x in (model, expected)))
    assert model.settings["where"] == "visit='first'"
