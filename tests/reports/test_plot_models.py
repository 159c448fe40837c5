"""Every kind of model, and the results that are drawn with one."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT, assert_close, scipy_distances

import q2_duality as api
from q2_duality.io.model_file import read_model
from q2_duality.reports.plot import write_plot
from q2_duality.simulation import simulate_study

pytest_plugins = ["browser"]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model(study):
    return api.decompose(study.table, study.distance_matrix)


@pytest.mark.parametrize(
    ("fit", "title", "marks"),
    [
        (lambda s: api.pcoa(s.distance_matrix), "of the distances)", None),
        (lambda s: api.nmds(s.distance_matrix, 3, restarts=1), "Axis 1", None),
        (lambda s: api.nmds(s.distance_matrix, restarts=1, table=s.table), "Axis 1", "heads"),
        (lambda s: api.pca(s.table, "clr"), "of the table)", "heads"),
        (lambda s: api.ca(s.table), "of the inertia)", "point"),
        (lambda s: api.dca(s.table), "of the inertia)", "point"),
        (lambda s: api.explain(s.table, api.ca(s.table)), "of the ordination)", "heads"),
    ],
    ids=["pcoa", "nmds", "nmds with a table", "pca", "ca", "dca", "explain"],
)
@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
def test_every_kind_is_drawn_where_the_model_has_it(show, study, fit, title, marks):
    model = fit(study)
    report = show(write_plot, model, study.metadata, study.taxonomy["Taxon"], study.table)
    drawing = report.drawing(downloaded=True)
    assert_close(drawing.samples().loc[model.samples.index], model.samples.iloc[:, :2], 1e-4)
    assert drawing.texts("bottom", "title")[0].endswith(title)
    assert len(drawing.lines("heads")) == (5 if marks == "heads" else 0)
    assert len(drawing.find("point")) == (5 if marks == "point" else 0)
    assert drawing.texts("sign") == ["Taxa"] * (marks == "point")
    if marks == "point":
        genera = api.by_taxon(model, study.taxonomy).loc[drawing.texts("of-point")]
        assert_close(drawing.symbols("point"), genera[["axis_1", "axis_2"]], 1e-4)
    if model.stress is not None:
        where = " in 3 dimensions" if "axis_3" in model.samples else ""
        assert f"NMDS, stress {model.stress:.3f}{where}" in drawing.texts("note")
    assert not {"nan", "nan%", "None.", "undefined", "NaN"} & set(report.text().split())


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
def test_a_constrained_page_follows_the_chosen_variable(show, study):
    model = api.constrain(
        study.table,
        study.distance_matrix,
        study.metadata,
        "diet,age",
        "visit",
        99,
        independent=True,
    )
    report = show(write_plot, model, study.metadata)
    drawing = report.drawing()
    centres = model.samples.groupby(study.metadata["diet"]).mean().iloc[:, :2]
    assert_close(drawing.symbols("centroid"), centres, 1e-4)
    assert drawing.texts("of-centroid") == list("diet: " + centres.index)
    assert set(drawing.texts("of-arrow")[:3]) == {study.drivers[diet] for diet in centres.index}

    drawing = report.choose(variable="age").drawing()
    assert drawing.texts("of-arrow")[0] == study.drivers["age"]
    assert drawing.texts("of-vector") == drawing.texts("key") == ["age"]
    assert "After removing visit" in drawing.texts("note")
    fits = report.table("metadata-fits", index_col=0)
    assert "visit" not in fits.index and "p" not in fits


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
def test_covariates_alone_are_gone_from_the_map_and_seen_in_the_plain_pcoa(show, study):
    model = api.constrain(study.table, study.distance_matrix, study.metadata, covariates="diet")
    report = show(write_plot, model, study.metadata)
    assert (report.menus()["map"], report.menus()["colour"]) == ("Adjusted", "diet")
    for name, removed in (("Adjusted", True), ("Plain PCoA", False)):
        drawing = report.choose(map=name).drawing()
        samples = drawing.samples()
        centres = samples.groupby(study.metadata["diet"]).mean()
        assert (np.abs(centres.values).max() < 1e-3 * np.abs(samples.values).max()) == removed
        assert ("After removing diet" in drawing.texts("note")) == removed
        assert "PERMANOVA" not in report.text("#biplot")


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
def test_bootstrap_intervals_are_on_the_arrows_and_in_the_table(show, study, model, tmp_path):
    stability = api.bootstrap(study.table, study.distance_matrix, 40)
    report = show(write_plot, model, stability=stability[::-1])
    drawing = report.choose(scaling="Unit axes").drawing()
    rows = stability.loc[drawing.arrows().index]
    bars = np.array(drawing.lines("intervals", ("top", "right")))
    assert_close(bars[0::2, :, 0], rows[["axis_1_low", "axis_1_high"]], 1e-4)
    assert_close(bars[1::2, :, 1], rows[["axis_2_low", "axis_2_high"]], 1e-4)
    table = report.table("features", index_col="Feature").loc[stability.index]
    assert_close(table["Contribution, high"], stability["contribution_high"], 1e-5)
    assert_close(table["In the top 10"], stability["top_frequency"], 1e-5)
    assert "90% bootstrap intervals" in report.text("#methods")

    for other, cause in [
        (api.decompose(study.table, study.distance_matrix, transform="clr"), "they differ for"),
        (api.decompose(study.table, study.distance_matrix, 2), "numbers of axes differ"),
        (api.pcoa(study.distance_matrix), "has no loadings"),
    ]:
        with pytest.raises(ValueError, match=cause):
            write_plot(tmp_path, other, stability=stability)


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
def test_placed_samples_stand_apart_and_flagged_ones_are_ringed(show, study, model, tmp_path):
    new = simulate_study(3, 1, "N").frame
    new.loc["alien"] = np.eye(new.shape[1])[-1] * 1000
    placement = model.project(new)
    report = show(write_plot, model, study.metadata, placement=placement)
    drawing = report.choose(colour="None", symbol="diet").drawing()
    dots = drawing.dots()
    assert_close(drawing.samples().loc[placement.index], placement[["axis_1", "axis_2"]], 1e-4)
    assert set(dots.index[dots["edge"] == "black"]) == set(new.index)
    roles = drawing.legend().query("key == 'Samples'")["colour"]
    assert [dots["colour"]["S01"], dots["colour"]["N01"]] == roles.tolist()[:2]
    flagged = dots.index.intersection(placement.index[placement["outlier"] == "yes"])
    assert "alien" in flagged
    assert_close(drawing.symbols("flag"), drawing.samples().loc[flagged], 1e-4)
    for name in new.index:
        assert report.hover(dots.loc[name, ["across", "down"]].to_numpy(float) + 1)[0] == name

    assert set(report.table("placement")["Sample"]) == set(new.index)
    assert not report.toggle("Placed (7)").drawing().find("flag")
    assert report.click("#placement .link:text('N03')").drawing().texts("of-sample") == ["N03"]

    with pytest.raises(ValueError, match="placement does not belong to this model"):
        write_plot(tmp_path, api.pca(study.table, "clr"), placement=placement)


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
def test_dropped_samples_are_counted_and_listed(show, study):
    table, new = study.frame, simulate_study(2, 1, "N").frame
    for i in range(7):
        table.loc[f"blank{i}"] = 0
    new.loc["N02"] = 0
    model = api.ordinate(table, "braycurtis")
    report = show(write_plot, model, study.metadata, placement=model.project(new))
    assert "60 samples · 3 placed · 8 dropped" in report.text("header")
    dropped = report.table("dropped", index_col="Sample")
    assert list(dropped.index) == [*(f"blank{i}" for i in range(7)), "N02"]
    assert dropped.loc["N02"].tolist() == ["project", "no reads"]
    assert len(report.drawing().dots()) == 63


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
def test_a_shared_map_is_drawn_with_its_own_names(show, study, model, tmp_path):
    api.share(model, tmp_path / "map", taxonomy=study.taxonomy["Taxon"])
    shared, new = api.load(tmp_path / "map"), simulate_study(3, 1, "N")
    table = pd.concat([new.frame, new.frame[:1].rename(index={"N01": "twin"})])
    placement, metadata = shared.project(table), new.metadata.reindex(table.index)
    report = show(write_plot, shared, metadata[["diet"]], table=table, placement=placement)
    drawing = report.choose(outline="Convex hulls").drawing()
    assert report.menus()["colour"] == "diet" and len(drawing.find("outline")) == 3
    assert "Convex hulls, from the placed samples" in drawing.texts("note")
    assert "Stand-ins (60)" in drawing.texts("entry") and "Reference" not in report.text("#biplot")
    # The map's noise is secret, and may bring a third sample to the twins' place.
    assert {"×2", "×3", "×4"} & set(drawing.texts("of-stack"))
    lines = report.hover(drawing.dots().loc["N01"][:2].to_numpy(float))
    assert {"N01", "twin"} <= {lines[0], *lines[-1].removeprefix("Also here: ").split(", ")}
    assert {"Prevotella", "Bacteroides"} < set(drawing.texts("of-arrow"))
    assert_close(drawing.samples().loc[placement.index], placement[["axis_1", "axis_2"]], 1e-4)
    assert "no row" not in report.text()
    assert len(show(write_plot, shared).drawing().dots()) == 60


def test_an_earlier_model_says_that_its_arrows_are_loadings(show):
    model = read_model(ROOT / "tests" / "data" / "format-2" / "ordinate")
    report = show(write_plot, model)
    drawing = report.drawing(downloaded=True)
    arrows = drawing.arrows()
    assert_close(arrows, model.biplot_features().loc[arrows.index].iloc[:, :2], 1e-4)
    assert "This earlier model has no others" in drawing.texts("note")[-1]
    assert "has only the loadings" in report.text("#trust") and "loadings" not in report.menus()


def test_landmarks_are_called_approximate(show):
    model = api.ordinate(simulate_study(150).table, "braycurtis", landmarks=60)
    report = show(write_plot, model)
    for part in ("header", "#trust", "#methods"):
        assert "approximate" in report.text(part).lower()
    assert f"{model.statistics['landmark_error']:.1%}" in report.text("#methods")


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_three_samples_and_one_feature_at_any_scale(show, scale):
    table = pd.DataFrame({"é": [1.0, 2, 4]}, index=list("aβc")) * scale
    model = api.decompose(table, scipy_distances(table, "euclidean"), transform="none")
    report = show(write_plot, model, table=table)
    drawing = report.drawing()
    left = np.sort(drawing.dots()["across"])
    assert np.diff(left)[1] / np.diff(left)[0] == pytest.approx(2, rel=0.01)
    assert drawing.texts("label") == ["é"]


def test_a_page_opens_on_the_column_and_rank_asked_for(show, study, model, tmp_path):
    report = show(write_plot, model, study.metadata, study.taxonomy, color="visit", level=2)
    assert (report.menus()["colour"], report.menus()["level"]) == ("visit", "Phylum")
    with pytest.raises(ValueError, match=r"`color` is 'Diet', but the metadata has only 4 columns"):
        api.report(model, tmp_path, study.metadata, color="Diet")
    with pytest.raises(ValueError, match="features have no lineages"):
        api.report(model, tmp_path, level="genus")


def test_report_needs_no_qiime(tmp_path):
    script = """if True:
        import sys
        sys.modules.update(qiime2=None, rachis=None, q2_types=None)
        import q2_duality
        from q2_duality.simulation import simulate_study
        study = simulate_study()
        model = q2_duality.pcoa(study.distance_matrix)
        print(q2_duality.report(model, sys.argv[1], study.metadata))
    """
    folder = tmp_path / "new" / "page"
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    assert done.stdout.strip() == str(folder / "index.html"), done.stderr
    assert "Gower 1966" in (folder / "index.html").read_text()
