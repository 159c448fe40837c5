"""What a shared map keeps back, and how well it still places samples."""

import io
import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
import qiime2
from scipy.optimize import nnls
from scipy.stats import mannwhitneyu
from support import ROOT, load_frame, proportions, qiime, random_counts

import q2_duality as qd
from q2_duality.core.model.shared_map import shared_map
from q2_duality.io.model_file import read_model
from q2_duality.reports.plot import write_plot
from q2_duality.reports.trust import doubts
from q2_duality.simulation import simulate_study

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")

NEW = simulate_study(50, 1, "N").frame


def handed_over(model, seed=0):
    return qd.Ordination(shared_map(model.record, None, np.random.default_rng(seed)))


def placed(model, table, **options):
    return model.project(table, **options).query("sample_role == 'new'")


def means(model):
    return pd.Series(model.table_reference.profile[:, 0], model.loadings.index)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        assert archive.namelist() == ["model.json", "arrays.npz"]
        arrays = dict(np.load(io.BytesIO(archive.read("arrays.npz"))))
        return archive.read("model.json").decode(), arrays


@pytest.fixture(scope="module")
def model(study):
    return qd.ordinate(study.table, "braycurtis", subject=study.metadata["host"])


def test_it_holds_no_id_no_test_and_no_feature_of_few_subjects(study, tmp_path):
    table = study.frame.assign(of_four_hosts=[900] * 8 + [0] * 52)
    lineages = pd.concat([study.taxonomy["Taxon"], pd.Series({"of_four_hosts": "g__Secreta"})])
    metadata, distances = study.metadata, qd.average_distance(table, "braycurtis")
    model = qd.constrain(
        table, distances, metadata, "diet", None, 9, subject=metadata["host"], taxonomy=lineages
    )
    qd.share(model, tmp_path / "map")
    text, _ = contents(tmp_path / "map")
    assert "Prevotella" in text
    assert not [word for word in (*table.index, "Secreta", "host", "diet", "vegan") if word in text]
    content = json.loads(text)["model"]
    assert content["distance_reference"] is content["by_table"]["checksums"] is None
    assert content["effects"] is content["by_table"]["map_basis"] is None
    cautions = "chance|constrained_axes|depth_correlation|small_totals"
    assert all(re.search(cautions, name) for name in content["statistics"])


def test_every_measured_number_has_fresh_noise(model, tmp_path):
    for name in "ab":
        qd.share(model, tmp_path / name)
    (text, arrays), (other_text, others) = contents(tmp_path / "a"), contents(tmp_path / "b")
    for name, array in arrays.items():
        if array.dtype.kind == "f":
            assert not ((array == others[name]) & (array != 0)).any()
    numbers = set(), set()
    for found, each in zip(numbers, (text, other_text)):
        json.loads(each, parse_float=found.add)
    assert numbers[0] & numbers[1] == {"0.75"}  # the power of the abundances


@pytest.mark.parametrize("metric", ["braycurtis", "aitchison"])
def test_the_stated_error_is_that_of_new_samples_under_the_noise(metric):
    old = simulate_study(80)
    model = qd.ordinate(old.table, metric, subject=old.metadata["host"])
    exact, ratios, flagged = placed(model, NEW, reference_table=old.table), [], []
    for seed in range(40):
        rows = placed(handed_over(model, seed), NEW)
        misses = (rows.iloc[:, :2] - exact.iloc[:, :2]) ** 2
        ratios.append(misses.mean().to_numpy() / rows[["error_1", "error_2"]].iloc[0] ** 2)
        flagged.append((rows["outlier"] == "yes").mean())
    assert np.mean(flagged) < 0.05
    assert np.abs(np.sqrt(np.mean(ratios, axis=0)) - 1).max() < 0.25


def test_its_arrows_are_those_of_the_drivers_and_none_is_noise(study, model):
    arrows = model.loadings[["arrow_1", "arrow_2"]]
    drawn = handed_over(model).loadings[arrows.columns].query("arrow_1 != 0")
    assert {study.drivers[diet] for diet in set(study.metadata["diet"])} <= set(drawn.index)
    cosines = (drawn * arrows).dropna().sum(axis=1) / np.linalg.norm(drawn, axis=1)
    assert (cosines / np.linalg.norm(arrows.loc[drawn.index], axis=1)).min() > 0.8


def test_a_pool_does_not_tell_who_was_in_the_study():
    frame, rng, aucs = load_frame("throat"), np.random.default_rng(0), []
    for seed in range(8):
        member = rng.permutation(60) < 45
        model = qd.ordinate(frame[member], "braycurtis")
        for known in (model, handed_over(model, seed)):
            mean = means(known)
            weights = nnls(proportions(frame)[mean.index].T, mean, maxiter=10**4)[0]
            aucs.append(mannwhitneyu(weights[member], weights[~member])[0] / (45 * 15))
    whole, shared = np.mean(np.reshape(aucs, (-1, 2)), axis=0)
    assert whole > 0.99 and shared < 0.7


def test_two_maps_do_not_give_the_person_who_left():
    frame = simulate_study(80).frame[::2]
    before, after = (qd.ordinate(each, "braycurtis") for each in (frame, frame[1:]))
    own = proportions(frame).iloc[0]
    assert (80 * means(before) - 79 * means(after)).corr(own) > 0.99
    pairs = ((handed_over(before, seed), handed_over(after, seed + 9)) for seed in range(9))
    assert np.mean([abs((80 * means(a) - 79 * means(b)).corr(own)) for a, b in pairs]) < 0.3


def test_the_noise_covers_a_subjects_pull_on_axes_that_the_table_gives_exactly():
    frame = simulate_study(100).frame[::2]
    whole, shifts = qd.pca(frame, "hellinger", 2).table_reference.map_basis, []
    for gone in frame.index[:9]:
        other = qd.pca(frame.drop(gone), "hellinger", 2).table_reference.map_basis
        _, ours, theirs = np.intersect1d(whole.features, other.features, return_indices=True)
        C, D = whole.coefficients[ours], other.coefficients[theirs]
        change = C - D @ np.linalg.lstsq(D, C, rcond=None)[0]  # less the turn within the map
        shifts.append(np.linalg.norm(change / whole.coefficient_noise))
    assert np.median(shifts) < 2


def test_the_order_of_the_table_does_not_matter(study, model):
    turned = qd.ordinate(study.frame.iloc[::-1, ::-1], "braycurtis", subject=study.metadata["host"])
    one, other = (each.table_reference.map_basis for each in (model, turned))
    np.testing.assert_allclose(one.coefficients, other.coefficients, atol=1e-8)


@pytest.mark.parametrize(
    "fit",
    [
        lambda s: qd.pca(s.frame + 1000, "none"),
        lambda s: qd.pca(s.table, "clr", 2),
        lambda s: qd.dca(s.table),
        lambda s: qd.nmds(s.distance_matrix, table=s.table, restarts=1),
        lambda s: qd.explain(s.table, qd.pcoa(s.distance_matrix)),
        lambda s: qd.constrain(
            s.table,
            s.distance_matrix,
            s.metadata,
            "diet",
            None,
            9,
            subject=s.metadata["host"],
            taxonomy=s.taxonomy,
        ),
        lambda s: qd.ordinate(s.table, "hellinger", sampling_depth=500, iterations=5),
    ],
)
def test_every_kind_still_places_and_plots(fit, tmp_path):
    study = simulate_study(75)
    model = fit(study)
    qd.save(handed_over(model), tmp_path / "map")
    shared, new = qd.load(tmp_path / "map"), NEW + 1000 * (model.settings["transform"] == "none")
    placement, axes = placed(shared, new), shared.samples.columns
    misses = ((placement[axes] - placed(model, new)[axes]) ** 2).mean()
    assert (misses / model.samples[axes].var()).max() < 0.5
    assert placement[["nearest_reference", "nearest_distance"]].isna().all(axis=None)
    write_plot(str(tmp_path), shared, taxonomy=study.taxonomy, placement=shared.project(new))
    assert "Prevotella" in (tmp_path / "data.js").read_text()
    assert qd.by_taxon(shared, study.taxonomy)["features"].sum() == len(shared.loadings)
    with pytest.raises(ValueError, match="no exact route"):
        shared.project(new, reference_table=study.table)


def test_a_study_that_cannot_be_hidden_is_refused(study):
    # Each has strains of their own.
    two_people = random_counts(0, 200, 80) * np.kron(np.eye(2), np.ones((100, 40)))
    strains = np.random.default_rng(0).random((40, 300)) < 0.2
    thrice = (random_counts(0, 120, 300) + 1) * np.repeat(strains, 3, axis=0)
    for model, message in (
        (qd.ca(study.frame[:29]), "With 29 samples.*, the study is too small"),
        (qd.ca(study.table, subject=study.metadata["diet"]), "60 samples from 3 subjects"),
        (qd.ordinate(two_people, "braycurtis"), "may come from 2 subjects or fewer"),
        (qd.ordinate(thrice, "braycurtis"), "may come from 40 subjects or fewer"),
        (
            qd.pca(study.table, "presence-absence", subject=study.metadata["host"]),
            "safe and useful",
        ),
        (qd.pcoa(study.distance_matrix), "fitted with a table"),
        (read_model(ROOT / "tests/data/format-2/ca"), "too small"),
        (read_model(ROOT / "tests/data/format-1/ca"), "fit it again"),
        (read_model(ROOT / "tests/data/format-2/shared"), "can reveal who was in its study"),
    ):
        with pytest.raises(ValueError, match=message):
            handed_over(model)


def test_what_speaks_against_an_axis_goes_with_it():
    runs = random_counts(0, 200, 80) * np.kron(np.eye(2), np.ones((100, 40)))
    shared = handed_over(qd.ordinate(runs, "braycurtis", subject=runs.index.to_series()))
    assert 1 in doubts(shared.record) and "s1" not in str(shared.statistics)


def test_without_subjects_it_says_whom_it_does_not_hide(study):
    with pytest.warns(qd.DualityWarning, match="If anyone gave several, it does not hide them"):
        handed_over(qd.ordinate(study.table, "braycurtis", number_of_dimensions=2))


def test_it_is_exported_imported_and_placed_on(study, duality, tmp_path):
    table = qiime2.Artifact.import_data("FeatureTable[Frequency]", study.table)
    host = qiime2.Metadata(study.metadata).get_column("host")
    model = duality["ordinate"](table, "braycurtis", subject=host).model.save(str(tmp_path / "m"))
    exported, imported, kind = tmp_path / "exported", tmp_path / "map.qza", "DualitySharedMapFormat"
    qiime(
        "tools", "export", "--input-path", model, "--output-path", exported, "--output-format", kind
    )
    assert qd.load(exported).record.has_noise

    qiime2.Artifact.import_data("DualityModel", str(exported), kind).save(str(imported))
    with zipfile.ZipFile(imported) as archive:
        assert not any(b"S-host01" in archive.read(name) for name in archive.namelist())
    new = qiime2.Artifact.import_data("FeatureTable[Frequency]", NEW)
    placement = duality["project"](qiime2.Artifact.load(str(imported)), new).placement
    pd.testing.assert_frame_equal(placement.view(pd.DataFrame), qd.load(exported).project(NEW))
    assert placement.view(qiime2.Metadata).id_count == 60 + len(NEW)
