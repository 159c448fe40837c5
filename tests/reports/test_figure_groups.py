"""`biplot` with trends, panels, distances and taxa, and the files in a page's folder."""

import io
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from longitudinal import DATES, PHASES, percent_of, principal_coordinates, study_over_time
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.patches import Polygon
from support import assert_close

import q2_duality
from q2_duality import DualityWarning
from q2_duality.core.layout import palette
from q2_duality.core.layout.trends import trend
from q2_duality.reports.figure.journal import write_journal_figure

# The study's variables are invented, so its axes are rightly doubted.
pytestmark = pytest.mark.filterwarnings("ignore:.*[Aa]x[ie]s:q2_duality.DualityWarning")


@pytest.fixture
def metadata():
    return study_over_time()[1]


@pytest.fixture
def draw():
    study, whole, model = study_over_time()
    yield lambda metadata=whole, **options: q2_duality.biplot(
        model, metadata, study.taxonomy, **options
    )
    pyplot.close("all")


def words(svg):
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return " ".join(" ".join("".join(text.itertext()) for text in texts).split())


def saved(ax):
    ax.figure.savefig(file := io.BytesIO(), format="svg")
    return words(file.getvalue())


def dots(ax):
    """Places and colours, in order of the upright value."""
    at = np.vstack([layer.get_offsets() for layer in ax.collections])
    fills = np.vstack([layer.get_facecolors() for layer in ax.collections])
    frame = pd.DataFrame(at, columns=[*"xy"]).assign(colour=[*map(to_hex, fills)])
    return frame.sort_values("y", kind="stable")


def test_a_taxon_against_a_number_has_a_band_for_each_group_and_subject(draw, metadata):
    study = study_over_time()[0]
    ax = draw(axes=("month", "Blautia"), trend=True, table=study.table)
    rows = metadata.assign(y=percent_of(study, "Blautia"))
    bands = [patch.get_xy()[:-1] for patch in ax.patches if isinstance(patch, Polygon)]
    for line, band, (_, own) in zip(ax.lines, bands, rows.groupby("arm"), strict=True):
        expected = trend(*(own[name].to_numpy() for name in ("month", "y", "who")))
        assert_close(line.get_ydata(), expected.y)
        assert_close(band[:, 1], [*expected.band[0], *expected.band[1, ::-1]])
    assert "Blautia (% of the sample)" in saved(ax) and "allowing for who" in saved(ax)
    ax = draw(metadata.drop(columns="who"), axes=("month", 1), trend=True)
    assert not ax.patches and "no bands, as the metadata lacks who" in saved(ax)


def test_a_taxon_colours_the_samples(draw):
    study, _, model = study_over_time()
    percent = percent_of(study, "Blautia")
    colours = dots(draw(color="Blautia", table=study.table)).set_index("y")["colour"]
    ends = model.samples["axis_2"][[percent.idxmin(), percent.idxmax()]]
    assert colours[ends].tolist() == [palette.GRADIENT[0], palette.GRADIENT[-1]]


def test_distances_by_group_have_boxes(draw, metadata):
    title = "Distance to its group's centre (arm)"
    values = pd.Series(study_over_time()[2].statistics["sample_distances"][title], metadata.index)
    ax = draw(axes=("arm", title))
    quartiles = values.groupby(metadata["arm"]).quantile([0.25, 0.5, 0.75])
    assert_close(np.ravel([np.unique(line.get_ydata()) for line in ax.lines]), quartiles)
    arms = metadata["arm"][values.sort_values().index]
    assert_close(dots(ax)["x"].round(), arms == "placebo")


def test_the_plain_pcoa_carries_the_test(draw):
    study, _, model = study_over_time()
    ax, test = draw(pcoa=True, color="month"), model.statistics["tests"][1]
    expected = principal_coordinates(study)
    assert_close(np.sort(dots(ax)[["x", "y"]].abs(), 0), np.sort(expected.abs(), 0))
    result = f"R² = {test['r_squared']:.3f}, p = {test['p_value']:g}"
    assert f"of month, given arm: {result}" in saved(ax)
    assert ax.get_xlabel().startswith("PCoA 1")


def test_panels_have_one_legend_in_your_colours_and_order(draw, metadata):
    colours = {"placebo": "grey", "drug": "#123456"}
    order = {"phase": PHASES, "arm": ["placebo"]}
    figure = draw(facets="phase", palette=colours, order=order, ellipses=True, arrows=2).figure
    text, panels = saved(figure.axes[0]), figure.axes[:4]
    assert [ax.get_title() for ax in panels] == PHASES and "all the samples together" in text
    (legend,) = filter(None, (ax.get_legend() for ax in figure.axes))
    assert [each.get_text() for each in legend.get_texts()] == ["placebo", "drug"]
    assert len({(*ax.get_xlim(), *ax.get_ylim()) for ax in panels}) == 1
    Y = study_over_time()[2].samples.join(metadata).sort_values("axis_2")
    for ax, phase in zip(panels, PHASES):
        own = Y[Y["phase"] == phase]
        assert_close(dots(ax)[["x", "y"]], own[["axis_1", "axis_2"]])
        assert dots(ax)["colour"].tolist() == own["arm"].map(colours).map(to_hex).tolist()
    figure.canvas.draw()
    box = legend.get_window_extent()
    assert all(figure.bbox.contains(*corner) for corner in box.corners())
    assert box.y1 < min(ax.bbox.y0 for ax in panels)


def test_paths_follow_dates_or_say_their_order(draw):
    first = study_over_time()[2].samples.iloc[:4, :2].to_numpy()

    def has_first_path(ax):
        return any(np.array_equal(line.get_xydata(), first) for line in ax.lines)

    ax = draw(paths=("who", "date"))
    assert has_first_path(ax) and " → ".join(DATES) in saved(ax)
    with pytest.warns(DualityWarning, match="alphabetically: during → late → post → pre"):
        assert not has_first_path(draw(paths=("who", "phase")))
    assert has_first_path(draw(paths=("who", "phase"), order={"phase": PHASES}))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"trend": True}, "needs a numeric column across"),
        ({"facets": "who"}, "40 levels"),
        ({"palette": {"drg": "red"}}, "Did you mean 'drug'"),
        ({"palette": ["red"]}, "2 colours or more"),
        ({"palette": ["red", "reddish"]}, "'reddish'"),
        ({"order": {"arm": ["Drug"]}}, "the column lacks"),
        ({"color": "Blautia"}, "give the `table`"),
        ({"pcoa": True, "arrows": 3}, "or the `pcoa`"),
    ],
)
def test_a_wrong_argument_is_named(draw, options, message):
    with pytest.raises(ValueError, match=message):
        draw(**options)
    assert not pyplot.get_fignums()


def test_the_journals_figure_of_a_tested_model_has_both_maps(metadata, tmp_path):
    study, _, model = study_over_time()
    path, options = tmp_path / "figure.svg", {"color": "arm", "level": "genus", "variable": "arm"}
    write_journal_figure(path, model, metadata, study.taxonomy, **options)
    text = words(path.read_bytes())
    assert "PCoA 1" in text and "Axis 1, constrained" in text
    assert text.count("PERMANOVA of arm") == 1
    assert ElementTree.parse(path).getroot().get("width") == "518.4pt"  # 7.2 inches


def test_a_new_figure_grows_to_hold_a_long_legend(draw, metadata):
    names = metadata["site"] * 4 + "x" * 120
    figure = draw(metadata.assign(names=names), color="names", arrows=0).figure
    figure.canvas.draw()
    box = figure.axes[0].get_legend().get_window_extent()
    assert all(figure.bbox.contains(*corner) for corner in box.corners())
    assert figure.axes[0].bbox.height > 2 * figure.dpi


def test_the_folder_has_a_papers_parts(study, tmp_path):
    model = q2_duality.ordinate(study.table, "braycurtis")
    page = q2_duality.report(model, tmp_path / "page", study.metadata, study.taxonomy, study.table)
    taxa = pd.read_csv(page.parent / "taxa.tsv", sep="\t", index_col="genus")
    assert_close(taxa, q2_duality.by_taxon(model, study.taxonomy, table=study.table))
    methods = (page.parent / "methods.txt").read_text(encoding="utf-8")
    assert "Bray-Curtis" in methods and "PLoS ONE 12: e0168131" in methods
    pdf = (page.parent / "figure.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert all(f'href="{name}"' in page.read_text() for name in ("figure.pdf", "taxa.tsv"))
