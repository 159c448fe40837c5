"""`biplot`, checked on what matplotlib has drawn and saved."""

import io
import itertools
import pickle
import re
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from PIL import Image
from support import ROOT, assert_close, proportions

import q2_duality
from q2_duality import DualityWarning, biplot
from q2_duality.core.layout import palette


@pytest.fixture(scope="module")
def model(study):
    return q2_duality.ordinate(study.table, "braycurtis")


@pytest.fixture(scope="module")
def distances(study):
    return q2_duality.average_distance(study.table, "braycurtis", iterations=1)


def panel(size=(3.5, 3.5)):
    return Figure(size, layout="constrained").subplots()


def saved(ax, kind="svg"):
    ax.figure.savefig(file := io.BytesIO(), format=kind)
    return file.getvalue()


def words(ax):
    texts = ElementTree.fromstring(saved(ax)).iter("{http://www.w3.org/2000/svg}text")
    return ["".join(text.itertext()) for text in texts]


def dots(ax, model):
    """The colour of each sample, found by where its dot is."""
    at = np.vstack([layer.get_offsets() for layer in ax.collections])
    fills = np.vstack([layer.get_facecolors() for layer in ax.collections])
    colours = {tuple(xy): to_hex(fill) for xy, fill in zip(at, fills)}
    assert len(at) == len(model.samples)
    return model.samples.apply(lambda row: colours[tuple(row.iloc[:2])], axis=1)


def tips(ax):
    return np.array(
        [x.get_xydata()[1] for x in ax.lines if x.get_color() == palette.FEATURE_COLOUR]
    )


def test_samples_have_the_colour_of_their_level_whatever_the_order_of_the_metadata(study, model):
    metadata = study.metadata.sample(frac=1, random_state=0).iloc[2:]
    with pytest.warns(DualityWarning, match="no row for 2 samples"):
        ax = biplot(model, metadata, color="diet", ax=panel())
    names = [text.get_text() for text in ax.get_legend().get_texts() if text.get_text().strip()]
    assert names == [*sorted(set(metadata["diet"])), "No value (2)"]
    expected = metadata["diet"].map(dict(zip(names, palette.COLOURS)))
    assert (
        dots(ax, model).to_dict()
        == expected.reindex(model.samples.index).fillna(palette.GREY).to_dict()
    )


def test_a_gradient_runs_from_the_least_value_to_the_greatest_and_shows_dates_in_full(study, model):
    dates = pd.DataFrame({"date": 20081001.0 + np.arange(len(model.samples))}, model.samples.index)
    dates.iloc[5] = np.nan
    ax = biplot(model, dates, color="date", ax=panel())
    expected = [palette.GRADIENT[0], palette.GREY, palette.GRADIENT[-1]]
    assert dots(ax, model).iloc[[0, 5, -1]].tolist() == expected
    assert {"20081020", "No value (1)"} <= set(words(ax))


def test_dates_keep_their_spacing_and_an_infinite_value_is_blank(model):
    days = np.arange(60) ** 2
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    metadata = pd.DataFrame({"date": dates, 7: [*days[:-1], np.inf]}, model.samples.index)
    ax = biplot(model, metadata, axes=("date", 1), color="date", ax=panel())
    assert sorted(ax.collections[0].get_offsets()[:, 0]) == days.tolist()
    assert ax.get_xlabel() == "date (days since 2020-01-01)"
    shades = dots(biplot(model, metadata, color=7, ax=panel()), model)
    assert shades.iloc[-2:].tolist() == [palette.GRADIENT[-1], palette.GREY]


def test_arrows_are_least_squares_on_the_axes_shown_with_one_factor(study, model):
    wanted = list(study.drivers.values())
    ax = biplot(model, arrows=wanted, axes=(3, 1), ax=panel())
    scores = model.samples[["axis_3", "axis_1"]]
    power = {"hellinger": 0.5}.get(model.settings["transform"], 1)
    X = proportions(study.frame).loc[scores.index, wanted] ** power
    expected = np.linalg.lstsq(scores, X - X.mean(), rcond=None)[0].T
    assert_close(tips(ax) / np.abs(tips(ax)).max(), expected / np.abs(expected).max())
    assert [text.get_text() for text in ax.texts] == wanted
    assert ax.get_xlabel().startswith("Axis 3")
    named = biplot(model, None, study.taxonomy, ax=panel())
    assert {"Bacteroides", "Prevotella"} <= {text.get_text() for text in named.texts}


@pytest.mark.parametrize("layout, shared", [("constrained", False), ("tight", False), (None, True)])
def test_in_a_resized_grid_scales_are_equal_and_labels_are_apart(study, model, layout, shared):
    figure = Figure((9, 9), layout=layout)
    panels = figure.subplots(1, 2, sharex=shared, sharey=shared)
    for ax, axes in zip(panels, [(1, 2), (3, 2)]):
        options = {"color": "diet", "ellipses": True, "arrows": 12, "level": "feature"}
        biplot(model, study.metadata, study.taxonomy, axes=axes, ax=ax, **options)
    figure.set_size_inches(7.2, 3.6)
    saved(panels[0], "png")
    for ax in panels:
        across, up = np.diff(ax.transData.transform([(0, 0), (1, 1)]), axis=0)[0]
        # matplotlib itself stops adjusting the limits within half a percent.
        assert across == pytest.approx(up, rel=0.005)
        assert len(ax.texts) == 13 and all(text.get_visible() for text in ax.texts)
        boxes = [text.get_window_extent() for text in ax.texts]
        assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
        assert all(ax.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_name_leaves_the_samples_under_it_in_view(model):
    ax = biplot(model, arrows=3, ax=Figure((3.5, 3.5), dpi=300).subplots())
    ax.set_facecolor("black")
    image = np.asarray(Image.open(io.BytesIO(saved(ax, "png"))).convert("L"))[::-1]
    for text in ax.texts:
        left, low, right, high = text.get_window_extent().extents.astype(int)
        assert (image[low:high, left:right] == 0).mean() > 0.1


def test_a_legend_of_many_long_names_fits_a_single_column(model):
    names = [f"a treatment with a rather long name, number {i % 4}" for i in range(60)]
    metadata = pd.DataFrame({"long": names, "plot": np.arange(60) % 20}, model.samples.index)
    ax = biplot(model, metadata, color="long", symbol="plot", ax=panel((3.5, 5.5)))
    saved(ax, "png")
    legend = ax.get_legend().get_window_extent()
    assert all(ax.figure.bbox.contains(*corner) for corner in legend.corners())
    assert legend.y1 < ax.xaxis.label.get_window_extent().y0
    shown = [" ".join(text.get_text().split()) for text in ax.get_legend().get_texts()]
    assert {*names, "2 others"} <= set(shown) and shown.index("9") < shown.index("10")


def test_labels_without_room_are_announced_and_those_out_of_view_are_hidden(model):
    ax = biplot(model, labels=True, ax=panel((1.8, 1.8)))
    with pytest.warns(DualityWarning, match="no room for"):
        saved(ax, "png")
    ax = biplot(model, ax=panel())
    ax.set(adjustable="box", xlim=(5, 6), ylim=(5, 6))
    assert not any(word.startswith("ASV") for word in words(ax))


def test_text_stays_text_and_no_setting_changes(model):
    before = dict(mpl.rcParams)
    names = ["$5 to $10", "_control", r"$\nonsense{$", "<b>&"]
    metadata = pd.DataFrame({"$a$": names * 15, "$b$": np.arange(60.0)}, model.samples.index)
    ax = biplot(model, metadata, color="$b$", symbol="$a$")
    pyplot.close(ax.figure)
    assert {*names, "$a$", "$b$"} <= set(words(pickle.loads(pickle.dumps(ax))))
    pdf = saved(ax, "pdf")
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert {key for key in before if mpl.rcParams[key] != before[key]} <= {"backend"}
    ax = biplot(model, metadata, axes=("$a$", "$b$"), labels=model.samples.index[:1], ax=panel())
    assert {"$a$", "$b$", "_control", model.samples.index[0]} <= set(words(ax))


def test_a_book_of_pages_is_written_with_one_kind_of_font(model):
    ax, books = biplot(model, arrows=0, ax=panel()), [io.BytesIO(), io.BytesIO()]
    for book, save in zip(
        books, [ax.figure.savefig, lambda *a, **k: Figure.savefig(ax.figure, *a, **k)]
    ):
        ax.figure.set_layout_engine("none")
        with PdfPages(book, metadata={"CreationDate": None}) as pages:
            save(pages, format="pdf")
    assert books[0].getvalue() == books[1].getvalue()


@pytest.mark.parametrize("kind, caption", [(True, "of the samples"), ("confidence", "centroids")])
def test_ellipses_say_their_kind_and_lie_on_their_groups(study, model, kind, caption):
    ax = biplot(model, study.metadata, color="diet", ellipses=kind, axes=(2, 1), ax=panel())
    drawn = [patch.get_xy()[:-1] for patch in ax.patches if isinstance(patch, Polygon)]
    groups = model.samples[["axis_2", "axis_1"]].groupby(study.metadata["diet"])
    assert len(drawn) == 3 and any(caption in text.get_text() for text in ax.texts)
    for corners, (_, group) in zip(drawn, groups):
        offsets = corners - group.mean().to_numpy()
        squares = (offsets @ np.linalg.inv(group.cov()) * offsets).sum(axis=1)
        # 5.991 is the 95th percentile of chi-squared with two degrees of freedom.
        assert squares == pytest.approx(5.991 / (1 if kind is True else len(group)), rel=1e-3)


def test_paths_join_each_host_in_order_against_a_column(study, model):
    metadata = study.metadata.assign(day=np.arange(60.0)[::-1])
    ax = biplot(model, metadata, axes=("day", 1), paths=("host", "day"), ax=panel())
    drawn = {x.get_xydata().tobytes() for x in ax.lines if x.get_color() == palette.PATH_COLOUR}
    both = metadata.join(model.samples).sort_values("day").groupby("host")[["day", "axis_1"]]
    assert drawn == {rows.to_numpy().tobytes() for _, rows in both}
    assert ax.get_aspect() == "auto"
    with pytest.warns(DualityWarning, match="In 30 steps of the paths, both .* the same 'age'"):
        biplot(model, metadata, paths=("host", "age"), ax=panel())


def test_samples_with_no_place_along_a_column_are_named_and_leave_the_legend(study, model):
    metadata = study.metadata.copy()
    metadata.loc[metadata["diet"] == "vegan", "age"] = np.nan
    with pytest.warns(DualityWarning, match="no value for 20 samples"):
        ax = biplot(model, metadata, axes=("age", 1), color="diet", ellipses="hull", ax=panel())
    assert "omnivore" in words(ax) and "vegan" not in words(ax)


@pytest.mark.filterwarnings("ignore:A column in `axes`")
@pytest.mark.parametrize("color", ["diet", "age"])
def test_a_sample_keeps_its_colour_in_a_panel_that_leaves_others_out(study, model, color):
    metadata = study.metadata.assign(day=np.arange(60.0))
    metadata["day"] = metadata["day"].where(
        metadata["diet"].ne("omnivore") & metadata["age"].lt(50)
    )

    def colours(across):
        (drawn,) = biplot(model, metadata, axes=(across, 1), color=color, ax=panel()).collections
        return dict(zip(drawn.get_offsets()[:, 1], map(to_hex, drawn.get_facecolors())))

    assert colours("day").items() < colours(2).items()


def test_the_pages_cautions_on_the_axes_shown_are_warned_of():
    noise = q2_duality.pca(pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30))), "none")
    with pytest.warns(DualityWarning, match="no larger than chance"):
        biplot(noise, ax=panel())


def test_each_kind_of_model_shows_what_is_its_own(study, distances):
    ca = q2_duality.ca(study.table)
    ax = biplot(ca, arrows=["ASV01"], ax=panel())
    (point,) = (line.get_xydata()[0] for line in ax.lines if line.get_marker() == "+")
    assert_close(point, ca.loadings.loc["ASV01", ["axis_1", "axis_2"]])
    assert "Taxa" in words(ax)

    nmds = q2_duality.nmds(distances, restarts=1)
    assert f"NMDS, stress {nmds.stress:.3f}" in words(biplot(nmds, ax=panel()))

    variables = ["diet", "age"]
    model = q2_duality.constrain(
        study.table, distances, study.metadata, variables, permutations=99, independent=True
    )
    ax = biplot(model, study.metadata, ax=panel())
    centroids = [line.get_xydata()[0] for line in ax.lines if line.get_marker() == "D"]
    assert_close(centroids, model.samples.iloc[:, :2].groupby(study.metadata["diet"]).mean())
    assert ax.get_legend().get_title().get_text() == "diet" and "age" in words(ax)
    by_age = biplot(model, study.metadata, color="age", arrows=1, ax=panel())
    assert not any(line.get_marker() == "D" for line in by_age.lines)
    assert [x for x in words(by_age) if x.startswith("ASV")] == [study.drivers["age"]]
    adjusted = q2_duality.constrain(
        study.table, distances, study.metadata, "diet", "age", 99, independent=True
    )
    assert "After removing age" in words(biplot(adjusted, ax=panel()))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"color": "deit"}, "`color` is 'deit'.*mean 'diet'"),
        ({"color": "blank"}, "no sample has a value"),
        ({"axes": (0, 1)}, "axis from 1 to 3"),
        ({"axes": (2, 2)}, "two different"),
        ({"axes": 1}, "`axes` is 1"),
        ({"axes": ("age", 1), "arrows": 3}, "not a column"),
        ({"arrows": -1}, "`arrows` is -1"),
        ({"arrows": ["Bacteriodes"]}, "Did you mean 'Bacteroides'"),
        ({"ellipses": True}, "needs groups"),
        ({"ellipses": "se", "color": "diet"}, "'confidence'"),
        ({"paths": "host"}, "such as"),
        ({"labels": ["nobody"]}, "lacks 1 sample"),
    ],
)
def test_a_wrong_argument_is_named_before_any_figure_is_made(study, model, options, message):
    with pytest.raises(ValueError, match=message):
        biplot(model, study.metadata.assign(blank=np.nan), study.taxonomy, **options)
    assert not pyplot.get_fignums()


def test_values_in_place_of_a_columns_name_are_refused(study, model):
    with pytest.raises(TypeError, match="`color` is a Series"):
        biplot(model, study.metadata, color=study.metadata["diet"])


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "figures.md").read_text()
    exec("\n".join(re.findall("```python\n(.*?)```", text, re.S)), {})
    pyplot.close("all")
    assert ">Bacteroides<" in (tmp_path / "one-column.svg").read_text()
