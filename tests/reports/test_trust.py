"""What the page says of how far to trust a model."""

import html
import re

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from support import assert_close, load_frame, proportions, scipy_distances

import q2_duality as qd
from q2_duality.core.axes.gower import Gower
from q2_duality.reports.plot import write_plot
from q2_duality.reports.samples import lost_groups
from q2_duality.reports.trust import cautions, doubts, verdicts

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")

CHANCE, READABLE = "no larger than chance", "arrows can be read"


def said(model, stability=None):
    return " ".join([*verdicts(model, stability), *cautions(model, stability)])


def page(folder, model, **inputs):
    write_plot(str(folder), model, **inputs)
    return html.unescape(re.sub("</?code>", "`", (folder / "index.html").read_text()))


def noise(samples, features, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).integers(0, 11, (samples, features)))


@pytest.mark.parametrize("shape", [(20, 400), (100, 100), (100, 10)])
def test_noise_is_called_chance_by_every_method(shape):
    table = noise(*shape)
    D = qd.average_distance(table, "braycurtis")
    for model in (
        qd.ordinate(table, "braycurtis"),
        qd.decompose(table, D),
        qd.explain(table, qd.pcoa(D)),
        qd.explain(table, qd.nmds(D, restarts=0)),
        qd.pca(table, "hellinger"),
        qd.ca(table),
    ):
        assert model.statistics["axes_beyond_chance"] == 0
        assert CHANCE in said(model) and READABLE not in said(model)


def test_draws_from_one_uneven_community_are_called_chance():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.multinomial(3000, rng.dirichlet(np.full(40, 0.2)), 80))
    assert "Axes 1, 2 and 3 are " + CHANCE in said(qd.ordinate(table, "braycurtis"))


def test_a_weak_effect_among_many_features_is_told_from_the_noise_after_it():
    table = noise(60, 2000)
    table.iloc[:30, :100] += 3
    model = qd.ordinate(table, "braycurtis")
    assert model.axes["proportion_explained"].iloc[0] < np.mean(1 / np.arange(1, 60))  # the stick
    assert "Axes 2 and 3 are " + CHANCE in said(model)


def test_noise_is_called_chance_though_the_table_has_a_pattern_that_the_metric_ignores():
    rng = np.random.default_rng(0)
    common = [rng.poisson(200 + 1500 * (np.arange(20) % 4 == k % 4)) for k in range(60)]
    table = pd.DataFrame(np.hstack([common, rng.random((60, 300)) < 0.3]))
    assert qd.ordinate(table, "jaccard", sampling_depth=0).statistics["axes_beyond_chance"] == 0
    assert qd.ordinate(table, "braycurtis").statistics["axes_beyond_chance"] == 3


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_axes_with_no_noise_behind_them_are_real(rank):
    points = pd.DataFrame(np.random.default_rng(0).normal(size=(30, rank)))
    model = qd.pcoa(scipy_distances(points, "euclidean"))
    assert model.statistics["axes_beyond_chance"] == rank


def test_the_number_of_axes_reported_does_not_change_which_are_real(study):
    real = qd.pcoa(study.distance_matrix, 30).statistics["axes_beyond_chance"]
    for k in (1, 2, 5):
        assert qd.pcoa(study.distance_matrix, k).statistics["axes_beyond_chance"] == min(k, real)


def test_groups_of_samples_that_share_no_feature_get_a_caution_and_no_taxa(study, tmp_path):
    table = pd.concat([study.frame[:35], study.frame[35:].add_suffix("b")]).fillna(0)
    with pytest.warns(qd.DualityWarning, match="2 groups, with 25 samples"):
        model = qd.ordinate(table, "braycurtis")
    axis = model.samples["axis_1"]
    between = axis.groupby(np.arange(60) < 35).transform("mean").var() / axis.var()
    first, *others = cautions(model)
    assert f"{between:.0%} of axis 1" in first and not any("no feature" in each for each in others)
    page(tmp_path, model)
    assert "Axis 1 only separates groups" in (tmp_path / "data.js").read_text()


def test_shallow_samples_that_were_kept_are_named_with_a_depth_that_drops_them():
    depths = np.r_[[20] * 20, [150, 155, 160], np.linspace(600, 4000, 37).astype(int)]
    weights, rng = np.ones((60, 30)), np.random.default_rng(0)
    weights[20:23, 0] = 100
    table = pd.DataFrame([rng.multinomial(n, w / w.sum()) for n, w in zip(depths, weights)])
    (caution,) = (each for each in cautions(qd.ordinate(table, "braycurtis")) if "'20'" in each)
    assert "('20', '21', '22')" in caution and "`min_depth` of 161" in caution
    assert "near_empty_samples" not in qd.ordinate(table, "braycurtis", min_depth=161).statistics


def test_groups_that_lost_most_of_their_samples_are_named(study):
    table, metadata = study.frame.copy(), pd.DataFrame(index=study.frame.index)
    table.iloc[:18] //= 200
    metadata["site"] = ["lung"] * 20 + ["gut"] * 40
    metadata["lobe"] = ["left", "right"] * 5 + [None] * 50
    metadata["sex"], metadata["reads"] = ["f", "m"] * 30, table.sum(axis=1) + np.arange(60) / 99
    record = qd.ordinate(table, "braycurtis").record
    assert lost_groups(record, metadata) == [
        "In site, 18 of the 20 samples of 'lung' were dropped."
    ]
    assert not lost_groups(qd.ordinate(study.frame, "braycurtis").record, metadata)


def test_the_sum_of_squared_shares_is_that_of_the_eigenvalues(study):
    J = np.eye(60) - 1 / 60
    values = np.linalg.eigvalsh(-J @ study.distance_matrix.data**2 @ J / 2)
    assert_close(
        Gower.of(study.distance_matrix).squared_proportions(), np.sum((values / values.sum()) ** 2)
    )


def test_a_real_pattern_can_be_read(study):
    model = qd.decompose(study.table, study.distance_matrix, subject=study.metadata["host"])
    assert "predict axes 1 and 2 well" in said(model) and not cautions(model)


def test_replicates_of_an_unrelated_table_are_held_out_together():
    throat, rng = proportions(load_frame("throat")).to_numpy(), np.random.default_rng(0)
    table, other = (
        pd.DataFrame([rng.multinomial(2000, row) for row in np.repeat(part, 3, axis=0)])
        for part in (throat[:20], throat[20:40])
    )
    model = qd.decompose(table, qd.average_distance(other, "braycurtis"))
    assert np.ptp(model.folds.reshape(20, 3), axis=1).max() == 0
    assert model.axes["r_squared_cv"].max() < 0.1
    assert "Only near-duplicates predict each other" in said(model)


@pytest.mark.parametrize("features", [2, 3, 10, 300])
def test_independent_samples_have_no_near_duplicates(features):
    table = pd.DataFrame(np.random.default_rng(0).gamma(2, size=(200, features)))
    assert not qd.pca(table, "none").notes


def test_an_axis_that_rests_on_two_samples_names_them(study):
    table = study.frame.assign(bloom=0)
    table.loc[["S07", "S30"], "bloom"] = 10**6
    model = qd.pca(table, "relative-abundance")
    assert "rests on 2 samples ('S07', 'S30')" in said(model)


def test_too_few_subjects_to_hold_out(study):
    thirds = pd.Series(np.arange(60) // 20, study.frame.index)
    model = qd.decompose(study.table, study.distance_matrix, subject=thirds)
    assert model.axes["r_squared_cv"].min() > 0.7
    assert "only 3 subjects to hold out" in said(model) and READABLE not in said(model)


def test_a_constrained_axis_without_an_effect_is_called_chance(study):
    model = qd.constrain(study.table, study.distance_matrix, study.metadata, "visit")
    assert "No variable has p ≤ 0.05, so axis 1 may show only chance" in said(model)


def test_a_weak_but_significant_axis_sends_the_reader_to_the_tests():
    table = noise(200, 60)
    table.iloc[:100, 0] += 5
    groups = pd.DataFrame({"group": ["a"] * 100 + ["b"] * 100})
    model = qd.constrain(table, qd.average_distance(table, "braycurtis"), groups, "group", None, 99)
    assert model.statistics["tests"][0]["p_value"] <= 0.05
    (caution,) = (sentence for sentence in cautions(model) if "predict axis 1 " in sentence)
    assert "of each feature still stand" in caution


def test_a_large_effect_that_cancels_within_phyla_is_not_called_small(study):
    arguments = study.table, study.distance_matrix, study.metadata, "diet"
    model = qd.constrain(
        *arguments, taxonomy=study.taxonomy, level="phylum", permutations=99, independent=True
    )
    (caution,) = (text for text in cautions(model) if "still stand" in text)
    assert "Sums by phylum" in caution and "small" not in caution


def test_percentages_that_add_to_more_than_100_are_explained(study, tmp_path):
    few, many = (qd.pcoa(study.distance_matrix, k) for k in (3, 30))
    total = many.axes["proportion_explained"].sum()
    assert total > 1 and f"add to {total:.1%}" in said(many)
    assert "add to" not in page(tmp_path, few) + said(qd.pca(study.table, "hellinger", 60))
    assert "no map can hold" in page(tmp_path, qd.decompose(study.table, study.distance_matrix))


def test_every_warning_of_a_fit_and_its_bootstrap_is_on_the_page(study, tmp_path):
    tree, subject = study.phylogeny.copy(), study.metadata["host"][:30].iloc[1:]
    tree.find("ASV01").length = None
    table = pd.concat([study.frame[:30], study.frame[30:31] * 0])
    D = qd.average_distance(table, "weighted_unifrac", tree)
    with pytest.warns(qd.DualityWarning) as caught:
        model = qd.ordinate(table, "weighted_unifrac", tree, 2, subject=subject)
        stability = qd.bootstrap(table, D, 10, number_of_dimensions=2, subject=subject)
    text = page(tmp_path, model, stability=stability)
    warned = {str(each.message) for each in caught if each.category is not FutureWarning}
    close = {note for note in warned if "too close" in note}
    assert len(warned - close) == 5 and all(note in text for note in warned - close)
    assert ("could swap or mix them" in text) == bool(close)


def test_intervals_without_the_models_subject_are_refused(study, tmp_path):
    inputs, host = (study.table, study.distance_matrix), study.metadata["host"]
    model = qd.decompose(*inputs, subject=host)
    with pytest.raises(ValueError, match="not resampled by the model's subject, 'host'"):
        page(tmp_path, model, stability=qd.bootstrap(*inputs, 20))


def test_numbered_subjects_group_samples_as_named_ones_do(study, duality):
    numbers = qiime2.Metadata(study.metadata.assign(host=np.arange(60.0) // 2)).get_column("host")
    table = qiime2.Artifact.import_data("FeatureTable[Frequency]", study.table)
    model = duality["ca"](table, subject=numbers).model.view(qd.Ordination)
    assert np.array_equal(model.folds, qd.ca(study.table, subject=study.metadata["host"]).folds)


def test_an_ordination_with_too_few_percentages_gets_none(study):
    given = qd.pcoa(scipy_distances(study.frame, "braycurtis")).to_skbio()
    short = skbio.OrdinationResults(
        "", "", given.eigvals, given.samples, proportion_explained=given.proportion_explained[:2]
    )
    model = qd.explain(study.table, short)
    assert "proportion_explained" not in model.axes
    assert_close(model.loadings.iloc[:, :3], qd.explain(study.table, given).loadings.iloc[:, :3])


def test_only_the_constrained_axes_of_a_real_effect_can_be_read(tmp_path):
    table, groups = noise(100, 200), pd.DataFrame({"group": list("abcd") * 25})
    table.iloc[::4, :40] += 6
    table.iloc[::4, 40:88] = 0
    distances = qd.average_distance(table, "braycurtis")
    model = qd.constrain(table, distances, groups, "group", None, 99, number_of_dimensions=5)
    assert doubts(model.record) == dict.fromkeys([2, 3, 4, 5], "may be chance")
    assert "axes 2 and 3, which may show only chance" in said(model)
    assert "Axes 4 and 5 are " + CHANCE in said(model)
    page(tmp_path, model)
    opening = (tmp_path / "data.js").read_text()
    assert "Axis 1 is led by" in opening and "Axis 2, which may be chance," in opening


def test_a_residual_axis_is_real_if_the_variables_leave_a_pattern():
    table, groups = noise(100, 200), pd.DataFrame({"group": list("ab") * 50})
    table.iloc[:50, :40] += 6
    table.iloc[:50, 40:88] = 0
    model = qd.constrain(table, qd.average_distance(table, "braycurtis"), groups, "group", None, 99)
    assert doubts(model.record) == dict.fromkeys([1, 3], "may be chance")


def test_a_large_axis_of_a_variable_that_could_be_chance_is_not_vouched_for_by_another():
    rng, hosts = np.random.default_rng(1), np.arange(60) // 10
    design = pd.DataFrame({"cage": np.where(hosts % 2, "a", "b"), "dose": np.arange(60) % 2})
    logs = rng.normal(size=(6, 80))[hosts] + 0.2 * np.outer(design["dose"], rng.normal(size=80))
    table = pd.DataFrame(rng.poisson(50 * np.exp(logs)))
    distances = qd.average_distance(table, "braycurtis")
    model = qd.constrain(table, distances, design, "cage,dose", None, 99, subject=pd.Series(hosts))
    assert [test["p_value"] <= 0.05 for test in model.statistics["tests"]] == [False, True]
    assert model.statistics["constrained_by_chance"] == [1]
