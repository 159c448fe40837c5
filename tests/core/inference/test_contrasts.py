"""Which taxa are tested, their fold changes against R's `glm`, and the words for them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_close, load_metadata, load_table, load_taxonomy, proportions, run_r

from q2_duality import analyze, contrasts, report
from q2_duality.core.sentences.directions import directions_in_words
from q2_duality.core.sentences.findings import answers, leading_test

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")


def simulated(metadata, shift, noise=0.3):
    """Forty taxa, of which the first has `shift` added to its logarithm."""
    rng, metadata = np.random.default_rng(0), pd.DataFrame(metadata).rename("s{:03d}".format)
    logs = rng.normal(0, noise, (len(metadata), 40))
    logs[:, 0] += shift
    counts = rng.multinomial(5000, np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True))
    return pd.DataFrame(counts, metadata.index).rename(columns="t{}".format), metadata


def fitted(metadata, shift, variables, **settings):
    table, metadata = simulated(metadata, shift)
    return analyze(table, metadata, variables=variables, subject=metadata.get("host"), **settings)


def words(model, test=0):
    return directions_in_words(model.record, model.record.statistics.tests[test])["t0"]


def test_fold_changes_are_those_of_a_log_linear_model(study):
    settings = {"subject": study.metadata["host"], "reference_levels": "diet::vegan"}
    model = analyze(study.table, study.metadata, variables="diet,age", **settings)
    taxa = list(study.drivers.values())
    script = """sapply(x, function(y) coef(glm(y ~ relevel(diet, "vegan") + age, quasipoisson, m,
                control=list(epsilon=1e-14)))[-1])"""
    logs = run_r("stats", script, x=proportions(study.frame)[taxa], m=study.metadata)
    ours = contrasts(model).pivot(index="level", columns="taxon", values="fold_change")
    expected = np.exp(logs.to_numpy() * [[1], [1], [10]])
    assert_close(
        ours.loc[["omnivore", "pescatarian", "+10"], taxa] / expected, 0 * expected + 1, 1e-6
    )


def test_without_covariates_it_is_the_ratio_of_the_means_with_the_delta_methods_interval():
    table, metadata = simulated({"x": ["a", "b"] * 300}, np.tile([0, 1], 300))
    row = contrasts(analyze(table, metadata, variables="x", permutations=9)).iloc[0]
    groups = proportions(table)["t0"].groupby(metadata["x"])
    assert_close(row[["reference_mean", "mean"]], groups.mean())
    assert_close(row["fold_change"], groups.mean()["b"] / groups.mean()["a"])
    error = np.sqrt(np.sum((groups.sem() / groups.mean()) ** 2))
    assert np.log(row["high"] / row["low"]) == pytest.approx(2 * 1.96 * error, rel=0.05)


def test_copies_of_a_subjects_sample_do_not_narrow_the_interval():
    table, metadata = simulated({"x": ["a", "b"] * 10, "host": range(20)}, 0)
    copies = [
        pd.concat([x.rename(index=f"{k}{{}}".format) for k in range(3)]) for x in (table, metadata)
    ]
    once = contrasts(analyze(table, metadata, variables="x"))
    thrice = contrasts(analyze(*copies, variables="x", subject=copies[1]["host"]))
    assert_close(thrice[["low", "high"]], once[["low", "high"]], 1e-6)


def test_a_taxon_of_one_small_group_is_found_and_gets_words():
    table, metadata = simulated({"x": ["few"] * 4 + ["many"] * 76}, 0)
    table["t0"] *= metadata["x"] == "few"
    table = table.assign(once=np.arange(80) == 9, never=0).astype(int)
    model = analyze(table, metadata, variables="x")
    row = contrasts(model).iloc[0]
    assert row["q_value"] <= 0.05 and row["note"] == words(model) == "absent from many"
    assert np.isnan(row["fold_change"])
    assert "Of 42 features, 2 were too rare to test." in answers(model.record)[0]
    usual = analyze(table, metadata, variables="x", min_prevalence=0.1)
    assert usual.loadings.loc["t0", "q_value_x"] == 1


def test_ranks_find_what_one_huge_value_hides_from_the_roots():
    table, metadata = simulated({"x": ["a", "b"] * 8}, np.tile([0, 1.5], 8))
    table.iloc[0, 0] = 10**5
    model = analyze(table, metadata, variables="x")
    by_ranks = stats.mannwhitneyu(
        *(own for _, own in proportions(table)["t0"].groupby(metadata["x"]))
    )
    assert by_ranks.pvalue <= model.loadings.loc["t0", "p_value_x"] <= 2 * by_ranks.pvalue
    assert words(model) == "higher in b in most samples, but not on average"


@pytest.mark.parametrize(
    ("shifts", "expected"),
    [([0, 0, -3], "lowest in c"), ([0, 2, 0], "highest in b"), ([0, 0, -30], "absent from c")],
)
def test_the_group_that_stands_apart_is_named(shifts, expected):
    model = fitted({"x": list("abc") * 20}, np.tile(shifts, 20), "x")
    assert words(model) == expected
    own = contrasts(model).query("taxon == 't0'")
    assert list(own["q_value"] <= 0.05) == [shift != 0 for shift in shifts[1:]]


def test_the_words_do_not_depend_on_the_reference():
    given = ({"reference_levels": level} for level in ("x::a", "x::b"))
    first, second = (words(fitted({"x": list("ab") * 15}, [0, 1] * 15, "x", **k)) for k in given)
    assert first == second and first.endswith("-fold higher in b")


def test_a_table_of_presence_gives_ratios_of_prevalences():
    metadata = pd.DataFrame({"x": list("ab") * 20}).rename(str)
    chances = np.where(metadata[["x"]] == "a", 0.3, 0.8)
    table = pd.DataFrame(np.random.default_rng(0).random((40, 30)) < chances, metadata.index) * 1
    rows = contrasts(analyze(table, metadata, variables="x", metric="jaccard"))
    assert_close(rows["fold_change"], rows["prevalence"] / rows["reference_prevalence"], 1e-6)


def test_nothing_to_test_is_said(tmp_path):
    table, metadata = simulated({"x": list("ab") * 20}, 0)
    model = analyze(table * (1 - np.eye(40, dtype=int)), metadata, variables="x", min_prevalence=1)
    assert "No feature is common enough to test" in report(model, tmp_path / "page").read_text()


def test_a_direction_that_the_plain_means_contradict_says_so():
    z, x = np.repeat([0, 1], 40), np.repeat(list("abab"), [35, 5, 5, 35])
    model = fitted({"x": x, "z": z}, 2 * z - 0.8 * (x == "b"), "x", covariates="z")
    assert words(model).endswith("higher in a, after the other terms")


def test_an_interaction_leads_and_says_where_the_change_is():
    host, visit = np.divmod(np.arange(80), 2)
    metadata = {
        "arm": np.where(host % 2, "drug", "placebo"),
        "visit": np.where(visit, "post", "pre"),
    }
    model = fitted(metadata | {"host": host}, 1.0 * (host % 2) * visit, "arm*visit")
    assert leading_test(model.record).variable == "arm:visit"
    assert words(model, 2) == "higher in post than in pre for drug, and not clearly for placebo"


def test_a_curve_is_suggested_and_described_by_its_shape():
    ph = np.linspace(4, 9, 60)
    line, curve = (fitted({"ph": ph}, 2 - (ph - 6.5) ** 2 / 2, x) for x in ("ph", "spline(ph)"))
    assert "write spline(ph)" in " ".join(line.notes)
    assert words(curve) in ("peaks near ph 6.4", "peaks near ph 6.6")
    years = fitted({"year": ph + 2010}, 2 - (ph - 6.5) ** 2 / 2, "spline(year)")
    assert words(years) == words(curve).replace("ph ", "year 201")
    straight = fitted({"ph": ph}, ph / 4, "spline(ph)", covariates=None)
    assert words(straight) == "rises with ph"
    assert "groups(x)" in " ".join(fitted({"x": [1, 2, 3] * 9}, 0, "x").notes)


def test_presence_is_described_where_it_is_what_the_distances_compare():
    table, metadata = simulated({"x": ["a", "b"] * 15}, np.tile([3, 0], 15))
    table.loc[metadata["x"] == "a", ["t1", "t2"]] = 0
    table.iloc[:, 3:] *= np.random.default_rng(0).random((30, 37)) < 0.9
    lineages = pd.Series([f"k__K; g__G{max(j - 2, 0)}" for j in range(40)], table.columns)
    model = analyze(
        table, metadata, None, lineages, variables="x", metric="jaccard", sampling_depth=0
    )
    assert "higher in a; by its number of features, higher in b" in answers(model.record)[0]


@pytest.mark.slow
def test_bacteroides_follows_delivery_in_ecam_with_one_cell_mistyped():
    metadata = load_metadata("ecam").to_dataframe().query("mom_child == 'C'").copy()
    metadata.loc[metadata.index[metadata["delivery"] == "Vaginal"][0], "delivery"] = "Cesarean"
    inputs = load_table("ecam"), metadata, None, load_taxonomy("ecam")
    terms = {"variables": "delivery", "covariates": "month"}
    model = analyze(*inputs, **terms, subject=metadata["host_subject_id"])
    assert model.statistics["tests"][0]["p_value"] <= 0.01
    assert model.loadings["q_value_delivery"].filter(regex="g__Bacteroides$").item() <= 0.05
    with pytest.raises(ValueError, match="--m-subject-column host_subject_id"):
        analyze(*inputs, **terms)
