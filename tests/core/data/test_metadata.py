import numpy as np
import pandas as pd
import pytest

from q2_duality.core.data.metadata import require_readable, tidy_metadata


def tidied(cells):
    frame, notes = tidy_metadata(pd.DataFrame({"x": cells}))
    return [None if pd.isna(cell) else cell for cell in frame["x"]], frame["x"].dtype, notes


@pytest.mark.parametrize(
    "word",
    [
        "NA",
        "na",
        "Na",
        "N/A",
        "NaN",
        "#N/A",
        "Missing",
        "not collected",
        "Not_Applicable",
        "missing: control sample",
        "restricted access",
        "unknown",
        "-",
        "?",
        " NA\xa0",
    ],
)
def test_a_word_for_a_missing_value_leaves_numbers_numeric(word):
    cells, dtype, (note,) = tidied(["31", word, " 2.5e1", "-4", ""])
    assert (cells, dtype) == ([31, None, 25, -4, None], np.float64)
    assert repr(word.strip()) in note and "'x'" in note


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["a b", " a b", "a\u00a0b\u00a0", "\u00a0"], ["a b", "a b", "a b", None]),
        (["gut", "NA", "not provided", "unknown"], ["gut", None, None, "unknown"]),
        (["b\u00e9b\u00e9", "be\u0301be\u0301"], ["b\u00e9b\u00e9"] * 2),
        (["M", "F", "NA"], ["M", "F", None]),
        (["No", "NA"], ["No", None]),
        (["none", "None", "penicillin"], ["none", "None", "penicillin"]),
        (["none", "5", "10", "NA"], ["none", "5", "10", None]),
        (["EU", "NA", "AS", "missing"], ["EU", "NA", "AS", None]),
        (["Na", "K", "Ca"], ["Na", "K", "Ca"]),
        (["Na", "K", "Control", "NA"], ["Na", "K", "Control", None]),
        (["Nan", "Phrae", "nan"], ["Nan", "Phrae", None]),
        (["missing", "Present", "NA"], ["missing", "Present", None]),
        (["1", "2", "3"] * 2 + ["not applicable"], ["1", "2", "3"] * 2 + [None]),
        (["1", "2", "", None], ["1", "2", None, None]),
        (["missing teeth", "nano"], ["missing teeth", "nano"]),
    ],
)
def test_real_levels_survive_and_no_others(cells, expected):
    assert tidied(cells)[:2] == (expected, object)


def test_a_categorical_keeps_every_level_in_its_own_order():
    cells, dtype, _ = tidied(pd.Categorical(["1", "NA", "2 ", "2"], ["2", "2 ", "NA", "1"], True))
    assert cells == ["1", "NA", "2", "2"]
    assert list(dtype.categories) == ["2", "NA", "1"] and dtype.ordered


def test_a_word_that_turns_many_numbers_into_categories_is_named():
    _, dtype, (note,) = tidied([*map(str, range(20)), "<5"])
    assert dtype == np.dtype(object) and "'<5'" in note
    for ending in (",5", " 200"):
        _, dtype, (note,) = tidied([f"{k}{ending}" for k in range(20)])
        assert dtype == np.dtype(object) and f"'0{ending}'" in note


@pytest.mark.parametrize("word", ["NR", "<5", "6,5", "70 kg"])
def test_a_word_among_measurements_stops_a_test_and_is_named(word):
    given = pd.DataFrame({"weight": [*"123456789" * 3, "NA", word]}).rename("s{}".format)
    with pytest.raises(ValueError, match=f"'weight'.*'{word}' for sample 's28'.*10 groups"):
        require_readable(tidy_metadata(given)[0]["weight"])
    require_readable(tidy_metadata(given.astype("category"))[0]["weight"])


@pytest.mark.parametrize(
    "cells", [["0", "1", "2", "3+"], ["control", "5", "10"], ["<5", "5-10", ">10"], [*"123456789"]]
)
def test_groups_with_numerals_for_names_can_be_tested(cells):
    column = tidy_metadata(pd.DataFrame({"x": cells * 3}))[0]["x"]
    require_readable(column)
    assert column.tolist() == cells * 3


def test_numbers_held_as_objects_are_numbers():
    assert tidied(pd.Series([1.5, 2, None], dtype=object)) == ([1.5, 2, None], np.float64, [])


def test_levels_that_differ_only_in_case_stay_apart_with_a_note():
    given = ["gut", "Skin", "GUT", "Tongue", "tongue"]
    cells, _, (note,) = tidied(given)
    assert cells == given and "'GUT' and 'gut'" in note and "'x'" in note
    assert len(tidied(["gut", "Missing", "missing"])[2]) == 1


def test_one_note_covers_all_columns_and_tidying_again_changes_nothing():
    given = pd.DataFrame({0: [1, "NA", 3], "b": ["u", "v", "missing"], "c": [True, False, True]})
    before = given.copy()
    frame, (note,) = tidy_metadata(given)
    assert "2 metadata columns ('0', 'b')" in note
    assert list(frame.index) == ["0", "1", "2"] and frame["c"].dtype == bool
    pd.testing.assert_frame_equal(given, before)
    again, notes = tidy_metadata(frame)
    pd.testing.assert_frame_equal(again, frame)
    assert not notes


def test_no_columns_and_repeated_columns_pass_through():
    assert tidy_metadata(pd.DataFrame(index=["a"]))[0].shape == (1, 0)
    frame, _ = tidy_metadata(pd.DataFrame([[1, "u"]], columns=["x", "x"]))
    assert frame.to_numpy().tolist() == [[1, "u"]]
