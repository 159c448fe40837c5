"""What the page and the figure draw: levels, outlines and arrows."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, run_r

import q2_duality
from q2_duality.core.data.taxonomy import Taxonomy
from q2_duality.core.layout import palette
from q2_duality.core.layout.arrows import Arrows, variable_vector
from q2_duality.core.layout.levels import is_gradient, key_of, levels_of
from q2_duality.core.layout.outlines import RADII, ellipse, groups_of, hull, paths


@pytest.mark.parametrize(
    "values, names",
    [
        (["10", "9", "-1", "-20", "0.5", "0.25"], ["-20", "-1", "0.25", "0.5", "9", "10"]),
        (
            ["plot-10", "Plot-9", "plot-2", "7", "edge"],
            ["7", "edge", "plot-2", "Plot-9", "plot-10"],
        ),
        ([20081028.0, 3.0, 0.1], ["0.1", "3", "20081028"]),
        (pd.Categorical(["high", "low"], ["low", "unused", "high"]), ["low", "high"]),
        (pd.to_datetime(["2020-11-02", "2020-02-11"]), ["2020-02-11", "2020-11-02"]),
        (pd.Categorical(["10.0", "2.0"], ["10.0", "2.0"]), ["10", "2"]),
        (
            ["1/20/2009", "10/28/2008", "2/17/2009 9:05"],
            ["10/28/2008", "1/20/2009", "2/17/2009 9:05"],
        ),
        (["1/2/2009", "28/1/2009"], ["28/1/2009", "1/2/2009"]),
        (["3-Jan-09", "28-Oct-08"], ["28-Oct-08", "3-Jan-09"]),
        ([True, False], ["False", "True"]),
        ([1, "1", "a"], ["1", "a"]),
    ],
)
def test_levels_are_in_the_order_that_a_reader_expects(values, names):
    assert levels_of(pd.Series(values)).names == names


@pytest.mark.parametrize(
    "values, alphabetical, days",
    [
        (["pre", "post"], True, None),
        (["day 10", "Day 9"], False, None),
        (["12/31/2008", "1/1/2009 12:00"], False, [0, 1.5]),
        # Day first or month first: these have one order either way, and the next have two.
        (["1/2/2009", "1/3/2009"], False, None),
        (["1/2/2009", "2/1/2009"], True, None),
    ],
)
def test_an_order_that_cannot_be_known_is_marked(values, alphabetical, days):
    levels = levels_of(pd.Series(values))
    assert levels.alphabetical == alphabetical
    assert (None if levels.numbers is None else levels.numbers.tolist()) == days


@pytest.mark.parametrize(
    "values, gradient",
    [
        ([1, 2, 3, 4] * 3, False),
        ([2008, 2009, np.nan], False),
        ([0, 84, 112] * 3, True),
        (range(25), True),
        ([np.nan] * 3, False),
        (list("abc"), False),
    ],
)
def test_numbered_groups_open_as_groups(values, gradient):
    assert is_gradient(levels_of(pd.Series(values)), "x") == gradient


def test_numbered_subjects_open_as_groups():
    levels = levels_of(pd.Series([*range(1, 41)] * 3))
    names = ["host_subject_id", "SubjectID", "mouse", "who", "lipid", "host_age"]
    assert [name for name in names if is_gradient(levels, name, "who")] == ["lipid", "host_age"]


@pytest.mark.parametrize("limit", [palette.CLEAR_COLOURS, len(palette.COLOURS)])
@pytest.mark.parametrize("count", [0, 3, 10, 11, 30])
def test_a_key_accounts_for_every_sample(count, limit):
    column = pd.Series([f"g{i}" for i in range(count) for _ in range(i + 1)] + [None] * 4)
    column = column.sample(frac=1, random_state=0)
    key = key_of(levels_of(column), limit)
    assert np.bincount(key.codes).tolist() == [entry.size for entry in key.entries]
    assert len({entry.colour for entry in key.entries}) == len(key.entries)
    for value, code in zip(column, key.codes):
        entry = key.entries[code]
        if value is None:
            assert (entry.kind, entry.name) == ("blank", "No value (4)")
        elif int(value[1:]) < count - limit:
            assert entry.kind == "other"
        else:
            assert entry.name == value


def test_ellipses_and_hulls_are_vegans():
    rng = np.random.default_rng(0)
    points = pd.DataFrame(rng.normal(size=(30, 3)) @ rng.normal(size=(3, 3)))
    groups = pd.DataFrame({"g": np.repeat(["a", "b", "c"], [3, 10, 17])})
    script = """
        pdf(NULL); X <- as.matrix(X); plot(X[, c(3, 1)])
        of <- function(...) sapply(ordiellipse(X, G$g, choices=c(3, 1), ...), function(e)
            c(e$center, e$cov * e$scale^2))
        cbind(spread=c(of(kind="sd", conf=0.95)), confidence=c(of(kind="se", conf=0.95)),
              sd=c(of(kind="sd")),
              hull=rep(sapply(ordihull(X, G$g, choices=c(3, 1)), function(h) sum(h[-1, ])), each=6))
    """
    vegan = run_r("vegan", script, X=points, G=groups)
    key = key_of(levels_of(groups["g"]), 10)
    for position, (_, rows) in enumerate(groups_of(key, np.arange(30))):
        expected, members = vegan.iloc[6 * position :][:6], points.to_numpy()[rows][:, [2, 0]]
        for kind in RADII:
            corners = ellipse(members, kind)
            # Even steps round a unit circle have the covariance I/2.
            shape = 2 * np.cov(corners.T, bias=True)
            assert_close([*corners.mean(axis=0), *shape.ravel()], expected[kind])
        assert_close(members[hull(members)].sum(), expected["hull"].iloc[0])


def test_small_flat_and_blank_groups():
    column = pd.Series(["line"] * 3 + ["pair"] * 2 + [None] * 3)
    points = np.arange(8.0)[:, None] * [1, 2]
    (_, line), _ = groups_of(key_of(levels_of(column)), np.arange(8))
    assert_close(ellipse(points[line], "sd").max(axis=0), [2, 4], 1e-6)
    assert hull(points).tolist() == [0, 7]
    assert hull(points[:1]).tolist() == hull(np.ones((4, 2))).tolist() == [0]


def test_paths_follow_each_subject_in_order():
    subject = pd.Series(["b", "a", "b", "a", "b", None, "c", "a"])
    day = pd.Series(["day 10", "day 2", "day 9", "day 1", "day 1", "day 3", "day 1", None])
    found = paths(levels_of(subject).codes[None], levels_of(day).codes)
    assert [path.tolist() for path in found.each] == [[3, 1], [4, 2, 0]]


def test_paths_are_split_by_colour_only_where_that_unties_them():
    subject, site, day = np.zeros((1, 6), int), np.tile([0, 1], 3), np.repeat([2, 1, 0], 2)
    found = paths(subject, day, site)
    assert [path.tolist() for path in found.each] == [[4, 2, 0], [5, 3, 1]]
    assert (found.split, found.ties, paths(subject, day).ties) == (True, 0, 3)
    assert not paths(subject, np.arange(6), site).split


def arrows_of(model):
    return Arrows.of(model, Taxonomy(model.loadings.index).at())


def test_arrows_follow_the_axes_shown_or_the_variable():
    rng = np.random.default_rng(0)
    group = np.repeat([0, 1], 30)
    values = 200 + rng.normal(0, 1, (60, 12))
    values[:, :2] += 40 * np.tile(rng.normal(0, 1, (30, 1)), (2, 1)) * [1, -1]
    values[:, 2:4] += 25 * np.tile(rng.normal(0, 1, (30, 1)), (2, 1)) * [1, -1]
    # The first differs more between the groups, but by no more than its noise allows.
    values[:, 0] += 12 * group
    values[:, 9] += 8 * group
    table = pd.DataFrame(values).rename(index="s{:02}".format, columns="f{:02}".format)
    model = q2_duality.pca(table, transform="none")
    arrows = arrows_of(model)
    assert sorted(arrows.leading((0,), 2)) == [0, 1]
    assert arrows.leading((1, 2), 3)[2] == 9
    assert not len(arrows.leading((0, 1), 0))

    metadata = pd.DataFrame({"group": np.where(group, "b", "a")}, table.index)
    distances = q2_duality.average_distance(table, "braycurtis")
    model = q2_duality.constrain(table, distances, metadata, "group")
    assert arrows_of(model).leading((0, 1), 1, "group").tolist() == [9]


def test_a_variable_points_up_its_regression_on_the_axes():
    rng = np.random.default_rng(0)
    raw = rng.normal(size=(20, 2))
    roots = np.array([5.0, 1.0])
    axes = np.linalg.qr(raw - raw.mean(axis=0))[0] * roots
    values = axes @ [1, 3] + rng.normal(size=20)
    slope = np.linalg.lstsq(axes, values, rcond=None)[0]
    length = np.corrcoef(axes @ slope, values)[0, 1]
    correlations = np.corrcoef(values, axes.T)[0, 1:]
    assert_close(variable_vector(correlations, roots), slope / np.linalg.norm(slope) * length)
