"""Interactions, pairs, dispersion and the whole model against vegan, and how terms are read."""

import numpy as np
import pandas as pd
import pytest
from support import (
    assert_close,
    load_frame,
    load_metadata,
    proportions,
    random_counts,
    run_r,
    scipy_distances,
)

from q2_duality import analyze, constrain
from q2_duality.core.inference.formula import read_terms

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")

COLUMNS = pd.Index(
    ["a", "b", "c", "body-site", "age (y)", "C:N", "C", "N", "x*y", "p, q", "log(b)"]
)


def names(products):
    return ["|".join(written.name for written in product) for product in products]


@pytest.fixture(scope="module")
def dune():
    x = proportions(load_frame("dune"))
    metadata = load_metadata("dune").to_dataframe().loc[x.index, ["Management", "Use", "A1"]]
    metadata = metadata.assign(wet=np.tile(["no", "yes"], 10), year=2000.0 + np.arange(20) % 7)
    distances = scipy_distances(x, "braycurtis")

    def ours(variables, covariates=None, permutations=1, **settings):
        model = constrain(x, distances, metadata, variables, covariates, permutations, **settings)
        return model.statistics

    def vegan(script):
        return run_r("vegan", f"d <- as.dist(d); {script}", d=distances.to_data_frame(), m=metadata)

    return ours, vegan


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("a*b", ["a", "b", "a|b"]),
        ("a*b, a * c", ["a", "b", "a|b", "c", "a|c"]),
        ("a*b*c", ["a", "b", "c", "a|b", "a|c", "b|c", "a|b|c"]),
        ("a:b*c", ["a|b", "c", "a|b|c"]),
        ("body-site : age (y)", ["body-site|age (y)"]),
        ("C:N,C:N:a,N:C", ["C:N", "C:N|a", "N|C"]),
        ("x*y*a", ["x*y", "a", "x*y|a"]),
        ("p, q:a", ["p, q|a"]),
        (["p, q", "a:b"], ["p, q", "a|b"]),
        ("p, q,a", ["p, q", "a"]),
        ("bins( a,12,3 ),log(age (y)+.5)", ["bins(a, 3, 12)", "log(age (y) + 0.5)"]),
        ("spline(C:N)*groups(b)", ["spline(C:N)", "groups(b)", "spline(C:N)|groups(b)"]),
    ],
)
def test_terms_are_read(given, expected):
    assert names(read_terms(given, None, COLUMNS)[0]) == expected


def test_a_column_wins_over_a_function_of_the_same_name():
    (((written,),), _) = read_terms("log(b)", None, COLUMNS)
    assert (written.column, written.function) == ("log(b)", None)


def test_a_column_of_an_interaction_can_be_a_covariate():
    assert [*map(names, read_terms("a*b", "b", COLUMNS))] == [["a", "a|b"], ["b"]]


def test_interactions_and_main_effects_are_those_of_adonis2(dune):
    ours, vegan = dune
    cases = [  # our variables and covariates, the term, and the formula in which it is marginal
        ("Management*A1", None, "Management:A1", "Management*A1"),
        ("Management*A1", None, "Management", "Management+A1"),
        ("Management*A1,wet", None, "wet", "Management*A1+wet"),
        ("Use*wet", "A1", "Use:wet", "Use*wet+A1"),
        ("Management*Use", None, "Management:Use", "Management*Use"),  # with empty cells
        ("A1*year*wet", None, "A1:year:wet", "A1*year*wet"),
        ("A1*year*wet", None, "A1:year", "A1*year+A1*wet+year*wet"),
        ("Use", "A1*wet", "Use", "Use+A1*wet"),
        ("Use:A1", None, "Use:A1", "Use:A1"),
    ]
    calls = [f"adonis2(d ~ {f}, m, 9, by='margin')['{term}', 1:4]" for *_, term, f in cases]
    bent = [  # in R, the term is the last
        ("log(A1)", "wet", "log(A1)", "wet + log(A1)"),
        ("spline(A1)", "groups(year)", "spline(A1)", "factor(year) + splines::ns(A1, 3)"),
        ("bins(A1, 3.5, 5)", None, "bins(A1, 3.5, 5)", "cut(A1, c(-Inf, 3.5, 5, Inf))"),
        ("wet*spline(A1)", None, "wet:spline(A1)", "wet * splines::ns(A1, 3)"),
    ]
    calls += [f"tail(adonis2(d ~ {f}, m, 9, by='terms'), 3)[1, 1:4]" for *_, f in bent]
    cases += bent
    expected = vegan(f"rbind({', '.join(calls)})").to_numpy()
    for (variables, covariates, term, _), row in zip(cases, expected):
        tests = pd.DataFrame(ours(variables, covariates)["tests"]).set_index("variable")
        assert_close(tests.loc[term, ["df", "sum_of_squares", "r_squared", "pseudo_f"]], row)


def test_pairs_dispersion_and_the_whole_model_are_those_of_vegan(dune):
    ours, vegan = dune
    script = """
        set.seed(1)
        pairs <- combn(levels(m$Management), 2, function(two) {
            k <- m$Management %in% two
            fit <- adonis2(as.dist(as.matrix(d)[k, k]) ~ A1 + Management, m[k, ], 9, by="margin")
            c(fit$R2[2], fit$F[2])
        })
        spread <- betadisper(d, m$Management, type="centroid", bias.adjust=TRUE)
        means <- tapply(spread$distances, m$Management, mean)
        test <- permutest(spread, permutations=1999)$tab
        fit <- dbrda(d ~ Management + wet + Condition(A1), m)
        whole <- anova(fit, permutations=199)
        unname(c(pairs, means, test$F[1], test[1, "Pr(>F)"], unlist(RsquareAdj(fit)), whole$F[1],
                 whole[1, "Pr(>F)"]))
    """
    expected = vegan(script).to_numpy()[:, 0]
    pairs, distances, (f, p), whole, (whole_p,) = np.split(expected, [12, 16, 18, 21])

    statistics = ours("Management", "A1", 1999)
    rows, (spread,) = pd.DataFrame(statistics["pairwise"]), ours("Management")["dispersion"]
    assert list(rows["levels"][1]) == ["BF", "NM"]
    assert_close(rows[["r_squared", "pseudo_f"]], pairs.reshape(6, 2))
    assert_close(rows["q_value"], run_r("stats", "p.adjust(x$p_value, 'BH')", x=rows).iloc[:, 0])
    assert_close([*spread["distances"].values(), spread["f"]], [*distances, f])
    assert p > 0.05 and spread["p_value"] > p  # vegan's is too small for groups of three to six
    model = ours("Management,wet", "A1", 1999)["model"]
    assert_close([model[key] for key in ("r_squared", "adjusted_r_squared", "pseudo_f")], whole)
    assert model["p_value"] < 0.05 and whole_p < 0.05


@pytest.mark.parametrize("correction", ["lingoes", "cailliez"])
def test_a_pair_has_the_correction_of_its_own_distances(dune, correction):
    ours, vegan = dune
    expected = vegan(f"""k <- m$Use != "Haypastu"
        adonis2(as.dist(as.matrix(d)[k, k]) ~ Use, m[k, ], 9, add="{correction}")[1, 3:4]""")
    pair = ours("Use", correction=correction)["pairwise"][1]
    assert_close([[pair["r_squared"], pair["pseudo_f"]]], expected, 1e-6)


def fit(study, variables, covariates=None, **columns):
    metadata, subject = study.metadata.assign(**columns), study.metadata["host"]
    return constrain(
        study.frame, study.distance_matrix, metadata, variables, covariates, 199, subject=subject
    )


def test_a_pair_is_the_test_of_its_own_samples_and_subjects(study):
    pair = fit(study, "diet", "age").statistics["pairwise"][0]
    kept = study.distance_matrix.filter(study.metadata.index[study.metadata["diet"] != "vegan"])
    subject = study.metadata["host"]
    alone = constrain(study.frame, kept, study.metadata, "diet", "age", 199, subject=subject)
    keys = "r_squared", "pseudo_f", "p_value"
    assert_close([pair[key] for key in keys], [alone.statistics["tests"][0][key] for key in keys])


def test_an_interaction_has_the_pairs_of_its_first_column_within_each_of_its_second(study):
    rows = pd.DataFrame(fit(study, "diet*visit").statistics["pairwise"]).dropna(subset="within")
    assert list(rows["within"]) == ["first"] * 3 + ["second"] * 3
    second = study.metadata["visit"] == "second"
    alone = constrain(study.frame, study.distance_matrix, study.metadata, "diet", where=second)
    assert_close(rows["pseudo_f"][3:], [pair["pseudo_f"] for pair in alone.statistics["pairwise"]])


def test_small_and_many_groups(study):
    lone = ["one", "two", *study.metadata["diet"][2:]]
    metadata = study.metadata.assign(lone=lone).drop(columns="host")
    statistics = constrain(study.frame, study.distance_matrix, metadata, "lone", None, 9).statistics
    (pair,) = (row for row in statistics["pairwise"] if row["samples"] == 2)
    assert pair["p_value"] is pair["q_value"] is None
    assert list(statistics["dispersion"][0]["distances"]) == ["omnivore", "pescatarian", "vegan"]
    model = constrain(study.frame, study.distance_matrix, study.metadata, "host", None, 9)
    assert "30 levels, and pairs are compared only for up to 20" in " ".join(model.notes)
    assert model.statistics["pairwise"] == model.statistics["dispersion"] == []


def test_missing_text_in_a_numeric_column_is_noted_once(study):
    age = ["NA", *study.metadata["age"][1:].astype(str)]
    model = fit(study, "diet*age", age=age)
    assert [test["df"] for test in model.statistics["tests"]] == [2, 1, 2]
    assert len(model.samples) == 59
    assert sum("'NA'" in note for note in model.notes) == 1


@pytest.mark.parametrize(
    ("variables", "covariates", "message"),
    [
        ("diet:aeg", None, "'aeg'.*Did you mean 'age'"),
        ("diet:", None, "that the metadata lack"),
        ("age*age", None, "a column with itself"),
        ("log(diet)", None, "needs numbers.*has text"),
        ("log(age + -99)", None, "undefined for 60 samples.*Add a number"),
        ("bins(age, 999)", None, "is constant: it is 'up to 999'"),
        ("bins(aeg, 3, 6)", None, r"'bins\(aeg, 3, 6\)'"),
        ("diet:age,age:diet", None, "more than once"),
        ("diet", "diet:age", "part of 1 interaction"),
        ("diet:copy", "diet", "too few combinations"),
    ],
)
def test_unusable_interactions_are_refused(study, variables, covariates, message):
    with pytest.raises(ValueError, match=message):
        fit(study, variables, covariates, copy=study.metadata["diet"])


def test_an_interaction_of_too_many_groups_is_refused():
    rows = np.arange(1200)
    metadata = pd.DataFrame({"a": rows % 23, "b": rows % 29}, rows.astype(str)).astype(str)
    with pytest.raises(ValueError, match="667 combinations of groups, and at most 500"):
        analyze(random_counts(0, 1200, 3).set_axis(metadata.index), metadata, variables="a*b")
