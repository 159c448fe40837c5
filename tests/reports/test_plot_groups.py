"""Groups, panels, trends and the plain PCoA, all on one page of a tested model."""

import numpy as np
import pandas as pd
import pytest
from longitudinal import DATES, PHASES, SITES, percent_of, principal_coordinates, study_over_time
from support import assert_close, assert_same_axes

from q2_duality import report as write_report
from q2_duality.core.layout.outlines import ellipse
from q2_duality.core.layout.trends import trend

pytest_plugins = ["browser"]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    study, metadata, model = study_over_time()
    page = tmp_path_factory.mktemp("tested") / "page"
    return write_report(model, page, metadata, study.taxonomy, study.table, color="arm").parent


@pytest.fixture
def report(tab, folder):
    tab.problems.clear()
    yield tab.reopen(folder).choose(variable="arm")
    assert tab.problems == []


@pytest.fixture
def metadata():
    return study_over_time()[1]


def expected_trends(metadata, y):
    rows = metadata.assign(y=y).dropna(subset="y").groupby("arm")
    return [trend(*(x[name].to_numpy() for name in ("month", "y", "who"))) for _, x in rows]


def test_the_plain_pcoa_is_one_menu_away_and_carries_the_test(report, metadata):
    study, _, model = study_over_time()
    drawing = report.choose(map="Plain PCoA").drawing(downloaded=True)
    pcoa = principal_coordinates(study)
    assert_same_axes(drawing.samples().loc[pcoa.index], pcoa, 1e-4)
    test = model.statistics["tests"][0]
    result = f"R² = {test['r_squared']:.3f}, p = {test['p_value']:g}"
    assert drawing.texts("note")[0] == f"PERMANOVA of arm, given month: {result}"
    assert len(drawing.find("outline")) == 2 and not drawing.find("heads")
    # Nothing that is said of the constrained axes stays in view.
    assert "is led by" not in report.text() and "Metadata on the map" not in report.text()
    assert "of month, given arm" in report.choose(variable="month").drawing().texts("note")[0]
    assert "is led by" in report.choose(map="Constrained").text()


def test_trends_and_bands_are_those_of_the_static_figure(report, metadata):
    drawing = report.choose(axis_x="month").drawing(downloaded=True)
    assert "Trends with 95% bands, allowing for who" in drawing.texts("note")
    expected = expected_trends(metadata, study_over_time()[2].samples["axis_1"])
    for line, band, own in zip(
        drawing.lines("trend"), drawing.lines("band"), expected, strict=True
    ):
        assert_close(line[:, 0], own.x, 1e-4)
        assert_close(line[:, 1], own.y, 1e-3)
        assert_close(band[:, 1], [*own.band[0], *own.band[1, ::-1]], 1e-3)
    assert not report.choose(trend="Lines").drawing().find("band")


def test_panels_share_their_axes_and_one_legend(report, metadata):
    drawing = report.choose(facet="sex", outline="95% ellipses of the samples").drawing()
    assert drawing.texts("panel-title") == ["f", "m"] and drawing.texts("key") == ["arm"]
    assert "Not drawn: 24 samples with no sex" in drawing.texts("note")
    Y, known = study_over_time()[2].samples.iloc[:, :2], metadata.dropna(subset="sex")
    left, right = drawing.symbols("frame")
    shift = np.outer(known["sex"] == "m", right - left)
    assert_close(drawing.samples().loc[known.index] - shift, Y.loc[known.index], 1e-3)
    for corners, (_, rows) in zip(drawing.lines("outline"), known.groupby(["sex", "arm"])):
        assert_close(np.cov(corners.T), np.cov(ellipse(Y.loc[rows.index].values, "spread").T), 1e-2)
    last = drawing.dots().iloc[-1]
    assert "sex: m" in report.hover(last[:2].to_numpy(float))


def test_hidden_samples_stay_hidden_whatever_the_legend_shows(report, metadata):
    report.choose(colour="site", centroids="Yes", outline="Convex hulls", overlay="None")
    for name in ("outline", "centroid"):
        assert len({mark.get("fill") for mark in report.drawing().find(name)}) == 14
    for site in SITES[:3]:
        report.page.locator("#biplot .entry", has_text=site).click()
    shown = metadata[~metadata["site"].isin(SITES[:3])]
    report.choose(symbol="sex")
    assert f"No value ({shown['sex'].isna().sum()})" in report.texts("#biplot .entry")
    report.toggle("m").toggle("m").click("#features .link").unfold("workings")
    assert set(report.drawing().dots().index) == set(shown.index)
    found = report.text("#samples .link >> nth=0")
    assert set(report.click("#samples .link").drawing().dots().index) == {*shown.index, found}
    assert len(report.click("#show-all").drawing().dots()) == 160


def test_any_of_40_subjects_can_be_shown_alone(report, metadata):
    report.unfold("more").choose(colour="who", listed="who")
    assert report.texts("#biplot .entry")[-1] == "22 others"
    drawing = report.click("[title='Show only 35']").drawing(downloaded=True)
    assert set(drawing.dots().index) == set(metadata.index[metadata["who"] == 35])
    assert drawing.texts("entry") == ["35"] and "Hidden: 156 samples" in drawing.texts("note")


def test_paths_follow_dates_and_any_other_order_can_be_changed(report, metadata):
    first = study_over_time()[2].samples.iloc[:4, :2]

    def first_path():
        return min(
            report.drawing().lines("path"), key=lambda x: np.abs(x.sum(0) - first.sum()).sum()
        )

    report.unfold("more").choose(path_order="date")
    assert_close(first_path(), first, 1e-3)
    assert report.drawing().texts("note")[-1].endswith(" → ".join(DATES))
    assert "alphabetical" in report.choose(path_order="phase").text("#remarks")
    assert report.drawing().texts("note")[-1].endswith("during → late → post → pre")
    for move in ["pre up"] * 3 + ["late down"]:
        report.click(f"[title='Move {move}']")
    assert_close(first_path(), first, 1e-3)
    assert "alphabetical" not in report.text("#remarks")

    report.page.locator("[title='Colour of pre']").fill("#123456")
    drawing = report.choose(colour="phase", facet="phase").drawing(downloaded=True)
    assert drawing.texts("entry") == drawing.texts("panel-title") == PHASES
    assert set(drawing.dots()["colour"][metadata["phase"] == "pre"]) == {"#123456"}


def test_the_abundance_chart_has_every_group_and_keeps_its_taxon(report, metadata):
    percent = percent_of(study_over_time()[0], "Blautia")
    report.click("#features .link:text-is('Blautia')").choose(colour="sex", by_group_groups="who")
    assert report.text("#by-group-title") == "Blautia by who"
    assert report.texts("#by-group .ytick text") == [str(k) for k in range(1, 41)]
    table = report.table("group-abundances")
    assert_close(table["Mean: Blautia (% of the sample)"], percent.groupby(metadata["who"]).mean())
    report.choose(by_group_groups="site")
    assert [" ".join(x.split()) for x in report.texts("#by-group .ytick text")] == SITES
    with report.page.expect_download() as download:
        report.page.click("[data-save-chart=by-group][data-format=svg]")
    assert download.value.suggested_filename == "Blautia-by-site.svg"
    assert "Blautia (% of the sample)" in download.value.path().read_text()

    traces, _ = report.choose(by_group_groups="arm", by_group_against="month").chart("by-group")
    lines = [trace["y"] for trace in traces if trace["mode"] == "lines"]
    assert_close(lines, [own.y for own in expected_trends(metadata, percent)], 1e-5)


def test_true_distances_are_drawn_by_group_and_along_a_number(report, metadata):
    distances = study_over_time()[0].distance_matrix.to_data_frame()
    assert report.unfold("distances").text("#sample-distances-title").endswith("(arm) by arm")
    assert len(report.texts("#sample-distances .ytick text")) == 2
    report.choose(sample_distances_choice="Distance to its subject's first sample (month)")
    firsts = metadata["month"].groupby(metadata["who"]).transform("idxmin")
    moved = pd.Series({i: distances.at[i, first] for i, first in firsts.items() if i != first})
    traces, _ = report.chart("sample-distances")
    dots = [pd.Series(x["y"], x["text"]) for x in traces if x["mode"] == "markers"]
    assert_close(pd.concat(dots)[moved.index], moved, 1e-5)
    lines = [trace["y"] for trace in traces if trace["mode"] == "lines"]
    assert_close(lines, [own.y for own in expected_trends(metadata, moved)], 1e-4)


def test_the_chart_of_shares_answers_clicks_on_names_and_the_keyboard(report):
    report.choose(level="Phylum")
    name = report.texts("#makeup-0 .ytick text")[0].removeprefix("↔ ")
    assert report.click("#makeup-0 .ytick text").menus()["colour"] == name
    report.page.locator("#makeup-0 .point [role=button]").first.press("Enter")
    assert report.settle().text("#makeup-0-title").startswith(f"Axis 1, within {name}")


@pytest.mark.parametrize("width", [1280, 390])
def test_no_title_or_tick_is_clipped(report, folder, metadata, width):
    report.reopen(folder, width)
    for choices in ({}, {"axis_x": metadata.columns[-1]}, {"facet": "site"}):
        texts = report.choose(**choices).boxes("#biplot text")
        paper = report.boxes("#biplot .paper").iloc[0]
        assert (texts[["left", "top"]] >= paper[["left", "top"]] - 1).all(axis=None)
        assert (texts[["right", "bottom"]] <= paper[["right", "bottom"]] + 1).all(axis=None)
        assert report.page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_phone_can_zoom_and_scroll_and_start_over(report, folder):
    opening = report.reopen(folder, 390).menus()
    report.page.locator("#biplot").scroll_into_view_if_needed()

    def scale():
        return report.drawing().ruler("bottom")[0]

    whole = scale()
    report.touch(*([(200 - gap, 150), (200 + gap, 150)] for gap in (30, 40, 50, 60)))
    assert scale() == pytest.approx(whole / 2, rel=0.01)
    report.click("#zoom-out").click("#zoom-out")
    assert scale() == pytest.approx(whole)
    report.click("#zoom-in").choose(colour="sex", axis_y="Axis 3").toggle("f")
    assert report.click("#start-over").menus() == opening and scale() == pytest.approx(whole)

    report.page.locator("#biplot").scroll_into_view_if_needed()
    before = report.page.evaluate("scrollY")
    report.touch(*([(200, 250 - 40 * step)] for step in range(5)))
    report.page.wait_for_function(f"scrollY > {before} + 100")
