"""The biplot, as drawn in a browser."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import skbio
from scipy.spatial import ConvexHull
from support import assert_close, data, load_metadata, load_table, proportions, scipy_distances

from q2_duality import by_taxon, decompose
from q2_duality.core.data.taxonomy import Taxonomy
from q2_duality.core.layout.arrows import Arrows
from q2_duality.core.layout.levels import levels_of
from q2_duality.core.layout.outlines import ELLIPSES, ellipse, paths
from q2_duality.reports import features
from q2_duality.reports.plot import write_plot

pytest_plugins = ["browser"]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model(study):
    return decompose(study.table, study.distance_matrix)


def test_tobacco_gives_the_papers_figure_3(show):
    distances = skbio.DistanceMatrix.read(str(data("tobacco", "weighted-unifrac.tsv")))
    metadata = load_metadata("tobacco").to_dataframe()
    report = show(write_plot, decompose(load_table("tobacco"), distances), metadata)
    report.choose(axis_y="Axis 3", axis_x="Axis 2", symbol="product")
    drawing = report.choose(level="Features, as in Satten et al.").drawing()

    dots, samples, arrows = drawing.dots(), drawing.samples(), drawing.arrows()
    for look, column, count in (("colour", "type", 3), ("symbol", "product", 15)):
        assert dots[look].nunique() == len(dots.groupby([look, metadata[column]])) == count
    assert list(arrows.index) == ["4312974", "52399", "4379247", "29012", "810425"]
    published = pd.read_csv(data("tobacco", "expected-features.tsv"), sep="\t", index_col=1)
    published = published[published["method"].str.match("orthogonal.decomposition")]
    assert_close(arrows.abs(), published.loc[arrows.index.astype(int), ["w2", "w3"]].abs(), 1e-4)

    # Each arrow points at the type that is commonest within 30 degrees of it.
    places = samples["x"] + 1j * samples["y"]
    pointed_at = [
        metadata["type"][places.index[np.abs(np.angle(places / tip, deg=True)) < 30]].mode()[0]
        for tip in arrows["x"] + 1j * arrows["y"]
    ]
    assert pointed_at == ["moist", "moist", "dry", "moist", "toombak"]
    assert drawing.texts("bottom", "title") == ["Axis 2 (21.2% of the distances)"]
    assert drawing.texts("top", "title") == ["Loading, axis 2"]


def assert_apart(boxes):
    for a, b in combinations(boxes.itertuples(), 2):
        assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top


@pytest.mark.parametrize("width", [1280, 390])
def test_equal_scales_and_labels_that_belong_to_their_arrows(show, study, model, width):
    report = show(write_plot, model, study.metadata, study.taxonomy, level="feature", width=width)
    assert report.page.evaluate("document.documentElement.scrollWidth") <= width
    if width > 400:
        assert report.boxes("#reset")["bottom"][0] <= 720
    drawing = report.choose(count=25).drawing()
    assert drawing.ruler("bottom")[0] == pytest.approx(-drawing.ruler("left")[0], rel=1e-4)
    assert_apart(report.boxes("#biplot .label rect"))

    taxa = Taxonomy(model.loadings.index, study.taxonomy).at("feature")
    names = taxa.names[Arrows.of(model, taxa).leading((0, 1), 25)]
    tips = np.array([head[0] for head in drawing.pixel_lines("heads")])
    labelled = drawing.texts("label")
    assert len(labelled) >= (25 if width > 400 else 12)
    assert all(name in report.text("#remarks") for name in names.difference(labelled))
    leaders = drawing.pixel_lines("leaders")
    corner = report.on_screen((0, 0))
    for name, box in zip(labelled, report.boxes("#biplot .label rect").itertuples()):
        ends = np.array([[box.left, box.top], [box.right, box.bottom]]) - corner
        own = tips[names.get_loc(name)]
        led = any(
            np.allclose(line[0], own) and np.allclose(line[1].clip(*ends), line[1], atol=0.1)
            for line in leaders
        )
        nearest = np.linalg.norm(tips.clip(*ends) - tips, axis=1).argmin()
        assert led or names[nearest] == name


def test_both_scalings_reproduce_a_table_of_rank_two(show):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((12, 2)) @ rng.random((2, 4))).rename(index=str, columns=str)
    model = decompose(table, scipy_distances(table, "euclidean"), transform="none")
    report = show(write_plot, model)
    for scaling in ("Keep distances", "Unit axes"):
        drawing = report.choose(scaling=scaling).drawing()
        products = drawing.samples() @ drawing.arrows().T
        assert_close(products.loc[table.index, table.columns], table - table.mean(), 1e-4)


def test_arrows_are_chosen_by_the_axes_shown_and_follow_abundance(show, study, model):
    report = show(write_plot, model)
    drawing = report.choose(count=25, axis_y="Axis 3").drawing()
    taxa = Taxonomy(model.loadings.index).at()
    leading = taxa.names[Arrows.of(model, taxa).leading((0, 2), 25)]
    assert drawing.texts("of-arrow") == list(leading)
    drawing = report.choose(ranking="Axes reported").drawing()
    assert drawing.texts("of-arrow") == list(model.loadings.nsmallest(25, "rank").index)

    # An arrow is the slope of its feature's least-squares plane over the map.
    arrows, scores = drawing.arrows(), model.samples[["axis_1", "axis_3"]]
    X = proportions(study.frame).loc[scores.index, arrows.index] ** {"hellinger": 0.5}.get(
        model.settings["transform"], 1
    )
    assert_close(arrows, np.linalg.lstsq(scores, X - X.mean(), rcond=None)[0].T, 1e-4)
    drawing = report.choose(loadings="Loadings of Satten et al.").drawing()
    expected = model.biplot_features().loc[arrows.index, scores.columns]
    assert_close(drawing.arrows(), expected, 1e-4)
    assert "can point away" in drawing.texts("note")[-1]


def test_the_page_opens_at_genus_and_offers_every_rank(show, study, model):
    report = show(write_plot, model, None, study.taxonomy, study.table)
    assert report.menus()["level"] == "Genus"
    for level in ("genus", "phylum"):
        expected = by_taxon(model, study.taxonomy, level, study.table)
        arrows = report.choose(level=level.title(), scaling="Unit axes").drawing().arrows()
        assert_close(arrows, expected.loc[arrows.index, ["arrow_1", "arrow_2"]], 1e-4)
        table = report.table("features", index_col=level.title())
        assert list(table.index) == list(expected.index)
        assert_close(table["Correlation 2"], expected["correlation_2"], 1e-5)


def test_any_row_can_colour_the_samples_and_be_pinned(show, study, model):
    report = show(write_plot, model, None, study.taxonomy, study.frame.drop("S01"))
    shares = 100 * proportions(study.frame).drop("S01")

    def assert_coloured_by(name, expected):
        drawing = report.drawing()
        dots = drawing.dots()
        assert drawing.texts("key") == [f"{name} (% of the sample)"]
        assert drawing.legend()["name"].tolist() == ["No value (1)"]
        assert dots["colour"][[expected.idxmin(), expected.idxmax()]].tolist() == [
            "#440154",
            "#fde725",
        ]
        top = dots.index[-1]
        shown = float(report.hover(dots.iloc[-1, :2].to_numpy(float))[1].split(": ")[1])
        assert shown == pytest.approx(expected[top], rel=0.005)

    genus = report.drawing().texts("of-arrow")[1]
    report.click("#biplot .label >> nth=1")
    assert_coloured_by(
        genus, shares.loc[:, study.taxonomy["Taxon"].str.endswith(genus)].sum(axis=1)
    )

    least = model.loadings["rank"].idxmax()
    report.choose(level="Features", scaling="Unit axes").page.fill("#features-search", least)
    name = report.text("#features .link")
    report.click("#features .link")
    assert_coloured_by(name, shares[least])
    arrows = report.click("#features .pin").choose(level="Genus").drawing().arrows()
    assert len(arrows) == 6
    np.testing.assert_allclose(
        arrows.loc[name], model.loadings.loc[least, ["arrow_1", "arrow_2"]], atol=1e-5
    )
    assert len(report.click("#pinned button").drawing().arrows()) == 5


def test_abundances_stay_within_the_budget(show, study, model, monkeypatch):
    monkeypatch.setattr(features, "MOST_ABUNDANCES", 600)
    report = show(write_plot, model, table=study.table)
    held = report.page.evaluate("DATA.features.abundances.ranks.feature")
    assert 540 < sum(len(row[1]) for row in held if row) <= 600
    assert "the later rows can only be pinned" in report.text()
    assert len(report.texts("#features .link")) < len(report.texts("#features .pin"))


def test_three_axes_turn_rigidly_and_download_as_vectors(show, model):
    report = show(write_plot, model)
    report.choose(axis_z="Axis 3")
    Y, cameras = model.samples, []
    # A click and then drags, at once: none of them is a double click.
    for drag in (0, 80, 80):
        dots = report.drag((300, 200), (300 + drag, 200 + drag / 2)).drawing().dots()
        drawn = dots.loc[Y.index, ["across", "down"]]
        drawn -= drawn.mean()
        camera = np.linalg.lstsq(Y, drawn, rcond=None)[0]
        assert_close(Y @ camera, drawn, 1e-4)
        cameras.append(camera / np.linalg.norm(camera[:, 0]))
        assert_close(cameras[-1].T @ cameras[-1], np.eye(2), 1e-4)
    assert np.abs(np.diff(cameras, axis=0)).max(axis=(1, 2)).min() > 0.2
    svg = report.image("biplot", "svg").decode()
    assert "<image" not in svg
    assert len(re.findall(r">Axis \d", svg)) == 3


def test_labels_keep_off_the_ticks_and_titles_of_a_box(show, study, model):
    report = show(write_plot, model, None, study.taxonomy, level="feature", width=390)
    report.choose(axis_z="Axis 3", count=12)
    covered = """nodes => nodes.flatMap((text) => [...text.textContent].map((_, i) => {
      const { x, y, width, height } = text.getExtentOfChar(i);
      const at = new DOMPoint(x + width / 2, y + height / 2).matrixTransform(text.getScreenCTM());
      return document.elementsFromPoint(at.x, at.y).some((node) => node.closest(".label"));
    }))"""
    letters = report.page.eval_on_selector_all("#biplot .ruler text", covered)
    assert len(letters) > 30 and not any(letters)


def test_hovering_and_zooming(show, study, model):
    report = show(write_plot, model, study.metadata)
    whole = report.drawing()
    dot = whole.dots().iloc[-1]
    assert report.hover(dot[:2].to_numpy(float)) == [
        dot.name,
        f"diet: {study.metadata['diet'][dot.name]}",
    ]

    origin = whole.pixel_lines("arrows")[0][0]
    zoomed = report.drag(origin - 40, origin + 40).drawing()
    assert zoomed.ruler("bottom")[0] == pytest.approx(-zoomed.ruler("left")[0], rel=1e-4)
    assert zoomed.ruler("bottom")[0] < whole.ruler("bottom")[0] / 3
    assert zoomed.texts("of-arrow") == whole.texts("of-arrow")
    assert_close(zoomed.arrows(), whole.arrows(), 1e-3)
    report.page.mouse.dblclick(*report.on_screen(origin))
    assert_close(report.settle().drawing().ruler("left"), whole.ruler("left"))

    corner = whole.pixel_lines("zeros")[0][0]
    report.drag(corner + 2, corner + 12)
    assert all(name in report.text("#remarks") for name in whole.texts("of-arrow"))


def test_ellipses_hulls_centroids_and_paths_are_those_of_the_static_figure(show, study, model):
    metadata = study.metadata.copy()
    metadata["day"] = np.random.default_rng(0).permutation(60) * 3.0
    report = show(write_plot, model, metadata).choose(axis_x="Axis 3", centroids="Yes")
    Y = model.samples[["axis_3", "axis_2"]]
    groups = [rows.to_numpy() for _, rows in Y.groupby(metadata["diet"])]
    for kind, words in ELLIPSES.items():
        drawing = report.choose(outline=words).drawing(downloaded=True)
        assert words in drawing.texts("note")
        for corners, group in zip(drawing.lines("outline"), groups, strict=True):
            expected = ellipse(group, kind)
            assert_close(corners.mean(axis=0), expected.mean(axis=0), 1e-3)
            assert_close(np.cov(corners.T), np.cov(expected.T), 1e-3)
    assert_close(drawing.symbols("centroid"), Y.groupby(metadata["diet"]).mean(), 1e-4)

    drawing = report.choose(outline="Convex hulls", path_by="diet", path_order="day").drawing()
    for corners, (_, rows) in zip(
        drawing.lines("outline"), Y.groupby(metadata["diet"]), strict=True
    ):
        expected = rows.iloc[ConvexHull(rows).vertices]
        assert_close(np.sort(corners, axis=0), np.sort(expected, axis=0), 1e-4)
    found = paths(levels_of(metadata["diet"]).codes[None], levels_of(metadata["day"]).codes)
    for line, path in zip(drawing.lines("path"), sorted(found.each, key=min), strict=True):
        assert_close(line, Y.iloc[path], 1e-4)
    assert "have the same visit" in report.choose(path_order="visit").text("#remarks")
    assert (
        report.choose(path_by="visit", path_order="diet", colour="host").drawing().texts("note")[-1]
        == "Paths join each visit and host in order of diet: omnivore → pescatarian → vegan"
    )
    report.choose(colour="diet", path_by="diet", path_order="day")
    drawing = report.toggle("vegan").drawing()
    assert [len(drawing.find(name)) for name in ("outline", "centroid", "path")] == [2, 2, 2]


def test_an_axis_against_a_column_and_sample_labels(show, study, model):
    metadata = study.metadata.assign(age=study.metadata["age"][3:])
    report = show(write_plot, model, metadata).choose(axis_x="age", labels="Sample id")
    drawing = report.drawing()
    samples = drawing.samples().loc[metadata.index[3:]]
    assert_close(samples["x"], metadata["age"][3:], 1e-4)
    assert_close(samples["y"], model.samples["axis_1"][3:], 1e-4)
    assert drawing.texts("note")[-1] == "Not drawn: 3 samples with no age"
    assert sorted(drawing.texts("of-sample")) == list(samples.index)
    assert_apart(report.boxes("#biplot .label rect"))
    assert len(report.choose(axis_x="Axis 2").drawing().arrows()) == 5


def test_against_a_column_the_legend_has_only_samples_with_a_place(show, study, model):
    metadata = study.metadata[["diet", "age"]].copy()
    vegan = metadata["diet"] == "vegan"
    metadata.loc[vegan, "age"] = np.nan
    metadata.loc[[vegan.idxmax(), vegan.idxmin()], "diet"] = np.nan
    report = show(write_plot, model, metadata).choose(colour="diet")
    assert report.texts("#biplot .entry")[2:] == ["vegan", "No value (2)"]
    names = report.choose(axis_x="age").texts("#biplot .entry")
    assert names == ["omnivore", "pescatarian", "No value (1)"]
    assert report.choose(colour="age").texts("#biplot .entry") == []


def test_metadata_on_the_map(show, study, model):
    report = show(
        write_plot, model, study.metadata.assign(tube=[*range(59), 0]).astype({"tube": str})
    )
    drawing = report.choose(axis_x="Axis 3", overlay="diet").drawing()
    Y = model.samples[["axis_3", "axis_2"]]
    centres = Y.groupby(study.metadata["diet"]).mean()
    assert_close(drawing.symbols("centroid"), centres, 1e-4)
    assert drawing.texts("of-centroid") == list("diet: " + centres.index)

    age = study.metadata["age"] - study.metadata["age"].mean()
    slope = np.linalg.lstsq(Y, age, rcond=None)[0]
    ((_, tip),) = report.choose(overlay="age").drawing().lines("vectors")
    assert_close(tip / np.linalg.norm(tip), slope / np.linalg.norm(slope), 1e-4)
    fits = report.table("metadata-fits", index_col=0)
    assert_close(fits.loc["age", "R², axes 2, 3"], (Y @ slope).var() / age.var(), 1e-5)
    assert "p" not in fits and "tube (different in most samples)" in report.text()


def test_the_feature_table_searches_sorts_and_downloads(show, study, model):
    report = show(write_plot, model, taxonomy=study.taxonomy["Taxon"][10:], level="feature")
    loadings, ids = model.loadings, "#features td:nth-last-child(2)"
    report.page.fill("#features-search", "blautia")
    report.page.click("#features th:has-text('Loading 2') button")
    blautia = study.taxonomy["Taxon"].str.contains("Blautia")
    assert report.texts(ids) == list(loadings["axis_2"][blautia].nlargest(10).index)

    table = report.table("features", index_col="Feature").loc[loadings.index]
    assert_close(table["Contribution"], loadings["contribution"], 1e-5)
    report.unfold("workings")
    assert_close(
        report.chart("feature-scree")[0][0]["y"], loadings["contribution"].nlargest(50), 1e-5
    )
    assert report.image("axis-scree", "png").startswith(b"\x89PNG")

    assert "Nothing matches" in report.choose(level="Phylum").text("#features")
    assert report.page.is_visible("#features-search")
    assert report.click("#start-over").page.input_value("#features-search") == ""


def test_the_page_says_how_far_to_trust_it(show, study, model):
    report = show(write_plot, model)
    axis = model.axes.iloc[0]
    assert report.texts("#trust tbody tr:first-child td") == [
        "1",
        f"{axis['proportion_explained']:.1%}",
        f"{axis['table_variance_explained']:.1%}",
        f"{axis['r_squared_cv']:.2f}",
    ]
    assert "predict axes 1, 2 and 3 well" in report.text("#trust")
    assert model.settings["transform_reason"] in report.texts("#trust")[0]
    methods = report.download("[data-save-text]").decode()
    assert "orthogonal decomposition (Satten et al. 2017)" in methods
    assert "PLoS ONE 12: e0168131" in methods

    # Distances between the depths alone: the axis follows depth, and no feature explains it.
    depths = scipy_distances(study.frame.sum(axis=1).to_frame(), "euclidean")
    warnings = show(write_plot, decompose(study.table, depths, transform="hellinger")).text(
        "#trust"
    )
    assert "Axis 1 follows sequencing depth" in warnings
    assert "hardly predict axis 1" in warnings
