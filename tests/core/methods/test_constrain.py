"""`constrain` against vegan and against identities, and what it refuses."""

import json

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from support import (
    assert_close,
    assert_same_axes,
    load_frame,
    load_metadata,
    proportions,
    run_r,
    scipy_distances,
)

from q2_duality import DualityWarning, Ordination, average_distance, constrain, decompose
from q2_duality.core.data.taxonomy import Taxonomy
from q2_duality.plugin.examples import study_artifact

# The study, its variables, its covariates.
MODELS = [
    ("dune", ["Management", "A1"], []),
    ("dune", ["Management", "A1"], ["Moisture"]),
    ("simulated", ["diet", "visit"], ["age"]),
    ("throat", ["SmokingStatus"], ["Sex"]),
    ("throat", ["SmokingStatus", "Age", "Sex"], []),
]


def fit(study, variables="diet", covariates=None, **changes):
    arguments = {
        "table": study.frame,
        "distance_matrix": study.distance_matrix,
        "metadata": study.metadata,
        "permutations": 99,
        "transform": "relative-abundance",
        "independent": True,
    }
    return constrain(variables=variables, covariates=covariates, **arguments | changes)


def with_vegan(name, variables, covariates, script, metric="braycurtis", **settings):
    """Our model, and the value of `script` given the table x, distances d and metadata m."""
    x = proportions(load_frame(name))
    metadata = load_metadata(name).to_dataframe().loc[x.index, variables + covariates]
    for column in metadata.select_dtypes(object):
        metadata[column] = "level " + metadata[column]  # or R would read digits as numbers
    distances = scipy_distances(x, metric)
    terms = " + ".join(variables + [f"Condition({name})" for name in covariates])
    script = "d <- as.dist(d); " + script.replace("TERMS", terms)
    expected = run_r("vegan", script, x=x, d=distances.to_data_frame(), m=metadata)
    model = constrain(x, distances, metadata, variables, covariates, transform="none", **settings)
    return model, expected


def random_study(n, p, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.gamma(2, size=(n, p)), [f"s{i}" for i in range(n)])
    return frame, scipy_distances(frame, "euclidean")


@pytest.mark.parametrize(("name", "variables", "covariates"), MODELS)
def test_eigenvalues_and_scores_are_those_of_dbrda(name, variables, covariates):
    script = """
        fit <- dbrda(d ~ TERMS, m)
        fitted <- fit$CCA$eig; residual <- fit$CA$eig; k <- ncol(fit$CCA$wa)
        values <- c(fitted[fitted > 0], sort(c(fitted[fitted < 0], residual), decreasing=TRUE))
        cbind(values[seq_len(nrow(m))], fit$CCA$wa[, 1:k, drop=FALSE])
    """
    settings = {"fitted_dimensions": 60, "number_of_dimensions": 4, "permutations": 1}
    model, expected = with_vegan(name, variables, covariates, script, **settings)
    values, scores = expected.iloc[:, 0].dropna().to_numpy(), expected.iloc[:, 1:]
    k = scores.shape[1]
    assert model.statistics["constrained_axes"] == k
    assert_close(model.axes["eigenvalue"], values)
    assert_same_axes(model.samples.iloc[:, :k], scores * np.sqrt(values[:k]))


@pytest.mark.parametrize(("name", "variables", "covariates"), MODELS)
def test_tests_are_those_of_adonis2(name, variables, covariates):
    terms = " + ".join(variables + covariates)
    script = f"adonis2(d ~ {terms}, m, by='margin', permutations=9)"
    model, expected = with_vegan(name, variables, covariates, script, permutations=1)
    tests = pd.DataFrame(model.statistics["tests"]).set_index("variable")
    residual, expected = expected.loc["Residual", "SumOfSqs"], expected.loc[variables]
    for ours, theirs in [("df", "Df"), ("sum_of_squares", "SumOfSqs"), ("r_squared", "R2")]:
        assert_close(tests[ours], expected[theirs])
    assert_close(tests["pseudo_f"], expected["F"])
    assert_close(model.statistics["inertia"]["residual"], residual)


def test_p_values_agree_with_adonis2_where_spreads_are_equal():
    frame, distances = random_study(60, 20)
    metadata = pd.DataFrame({"x": list("abc") * 20, "z": np.sin(np.arange(60))}, frame.index)
    script = "set.seed(1); adonis2(as.dist(d) ~ x + z, m, 1999, by='margin')"
    p = run_r("vegan", script, d=distances.to_data_frame(), m=metadata).loc["x", "Pr(>F)"]
    (test,) = constrain(frame, distances, metadata, "x", "z", 1999).statistics["tests"]
    assert abs(test["p_value"] - p) <= 4 * np.sqrt(2 * p * (1 - p) / 2000)


@pytest.mark.parametrize("covariates", [[], ["Moisture"]])
def test_euclidean_distances_give_rda(covariates):
    script = """
        fit <- rda(x ~ TERMS, m)
        rbind(fit$CCA$eig * (nrow(x) - 1), fit$CCA$wa, fit$CCA$v)
    """
    model, expected = with_vegan(
        "dune",
        ["Management", "A1"],
        covariates,
        script,
        "euclidean",
        number_of_dimensions=4,
        method="unconstrained-decomposition",
    )
    values, scores, species = np.split(expected.to_numpy(), [1, 21])
    assert_close(model.axes["eigenvalue"][:4], values[0])
    assert_same_axes(model.samples, scores * np.sqrt(values))
    assert_same_axes(model.loadings.iloc[:, :4], species * np.sqrt(values))


def test_residual_axes_of_a_large_study_are_those_of_the_residuals():
    frame, distances = random_study(400, 30)
    metadata = pd.DataFrame({"group": list("ab") * 200}, frame.index)
    model = constrain(frame, distances, metadata, "group", fitted_dimensions=6, transform="none")
    residuals = frame - frame.groupby(metadata["group"]).transform("mean")
    _, sigma, Vt = np.linalg.svd(residuals, full_matrices=False)
    assert model.statistics["constrained_axes"] == 1
    assert_close(model.axes["eigenvalue"][1:], sigma[:5] ** 2)
    assert_same_axes(model.samples.iloc[:, 1:], (frame - frame.mean()) @ Vt[:2].T)


def test_the_planted_features_are_found_with_their_directions(study):
    model = fit(study, "diet, age", subject=study.metadata["host"], permutations=999)
    loadings, levels = model.loadings, model.statistics["levels"]["diet"]
    assert levels == ["omnivore", "pescatarian", "vegan"]
    for position, level in enumerate(levels, start=1):
        assert loadings.loc[study.drivers[level], "direction_diet"] == position
        assert loadings.loc[study.drivers[level], "q_value_diet"] < 0.05
    assert loadings["share_age"].idxmax() == study.drivers["age"]
    assert loadings.loc[study.drivers["age"], "direction_age"] == 1
    assert np.isfinite(loadings).all(axis=None)
    json.dumps([model.settings, model.statistics], allow_nan=False)


def test_shares_and_directions_are_those_of_least_squares(study):
    X = proportions(study.frame)
    loadings = fit(study, "visit,age", "diet", table=X, transform="none").loadings
    X -= X.mean()
    columns = pd.get_dummies(study.metadata[["diet", "visit", "age"]], dtype=float)
    columns = columns.drop(columns="visit_first")

    def regression(columns):
        coefficients = np.linalg.lstsq(columns, X, rcond=None)[0]
        residuals = X - columns.to_numpy() @ coefficients
        return pd.DataFrame(coefficients, columns.columns), (residuals**2).sum()

    coefficients, residual = regression(columns)
    for name, column in [("visit", "visit_second"), ("age", "age")]:
        explained = regression(columns.drop(columns=column))[1] - residual
        assert_close(loadings[f"share_{name}"], explained / (X**2).sum().sum())
        assert_close(loadings[f"r_squared_{name}"], explained / (X**2).sum())
        assert_close(loadings[f"direction_{name}"], np.sign(coefficients.loc[column]))


def test_centroids_and_vectors_describe_the_drawn_samples(study):
    model = fit(study, "diet,age")
    centroids = [centroid["coordinates"] for centroid in model.statistics["centroids"]]
    assert_close(centroids, model.samples.groupby(study.metadata["diet"]).mean())
    (vector,) = model.statistics["vectors"]
    assert_close(vector["correlations"], model.samples.corrwith(study.metadata["age"]))


@pytest.mark.parametrize("correction", ["none", "sqrt"])
def test_a_copy_of_a_sample_is_projected_onto_it(study, correction):
    model = fit(study, correction=correction)
    rows = [*range(60), 3, 40]
    ids = [*study.distance_matrix.ids, "copy 1", "copy 2"]
    distances = skbio.DistanceMatrix(study.distance_matrix.data[np.ix_(rows, rows)], ids)
    placed = model.project(distance_matrix=distances)
    assert_close(placed.loc[ids[-2:], model.samples.columns], model.samples.iloc[[3, 40]])


def test_a_model_with_covariates_is_not_projected(study):
    with pytest.raises(ValueError, match="covariates"):
        fit(study, "diet", "age").project(study.frame.rename(index="new {}".format))


@pytest.mark.parametrize(("variable", "covariate"), [("many", None), ("noise", "pair")])
def test_noise_does_not_predict_itself_in_held_out_samples(variable, covariate):
    scores = []
    for seed in range(5):
        frame, distances = random_study(120, 40, seed)
        metadata = pd.DataFrame(index=frame.index).assign(
            many=(np.arange(120) % 24).astype(str),
            pair=(np.arange(120) // 2).astype(str),
            noise=np.random.default_rng(seed).normal(size=120),
        )
        model = constrain(frame, distances, metadata, variable, covariate, 1, transform="none")
        assert model.axes["r_squared"].iloc[0] > 0.2
        scores.append(model.axes["r_squared_cv"].iloc[0])
    assert np.mean(scores) < 0


def test_a_real_effect_is_predicted_in_held_out_samples(study):
    model = fit(study, "diet", "age", subject=study.metadata["host"])
    assert (model.axes["r_squared_cv"][:2] > 0.6).all()


def test_the_transform_is_chosen_as_decompose_chooses_it(study):
    distances = scipy_distances(study.frame > 5, "jaccard")
    table = study.frame.where(study.frame > 5, 0)
    model = fit(study, table=table, distance_matrix=distances, transform="auto")
    assert model.settings["transform"] == "presence-absence"
    reason = decompose(table, distances).settings["transform_reason"]
    assert model.settings["transform_reason"] == reason


@pytest.mark.parametrize("repeated", [False, True])
def test_order_units_and_threads_change_nothing(study, repeated):
    subject = study.metadata["host"] if repeated else None
    before = study.metadata.copy()
    expected = fit(study, "diet,visit", "age", subject=subject, threads=1)
    pd.testing.assert_frame_equal(study.metadata, before)
    ids = list(study.frame.sample(frac=1, random_state=0).index)
    model = fit(
        study,
        "visit,diet",
        "age",
        table=study.frame.iloc[::-1, ::-1],
        distance_matrix=skbio.DistanceMatrix(study.distance_matrix.filter(ids).data * 1e-30, ids),
        metadata=study.metadata.assign(age=study.metadata["age"] * 1e30).iloc[::-1],
        subject=subject,
        threads=2,
    )
    assert_close(model.samples.loc[expected.samples.index] * 1e30, expected.samples)
    assert_close(model.axes["r_squared_cv"][:3], expected.axes["r_squared_cv"][:3])
    for column, values in expected.loadings.items():
        assert_close(model.loadings.loc[values.index, column], values)
    for ours, theirs in zip(model.statistics["tests"][::-1], expected.statistics["tests"]):
        assert ours["p_value"] == theirs["p_value"]
        assert_close(ours["pseudo_f"], theirs["pseudo_f"])


def test_incomplete_samples_are_dropped_and_named(study):
    metadata = study.metadata.drop(index="S01")
    metadata.loc["S05", "diet"] = metadata.loc["S09", "age"] = metadata.loc["S10", "visit"] = np.nan
    with pytest.warns(DualityWarning) as warned:
        model = fit(study, "diet", "age", metadata=metadata)
    assert {str(each.message) for each in warned} >= {
        "With no row in the metadata, 1 sample ('S01') was dropped.",
        "With no value for diet, 1 sample ('S05') was dropped.",
        "With no value for age, 1 sample ('S09') was dropped.",
    }
    assert model.settings["dropped_samples"] == ["S01", "S05", "S09"]
    kept = study.distance_matrix.filter(model.samples.index)
    assert_close(model.loadings, fit(study, "diet", "age", distance_matrix=kept).loadings)


def test_features_with_nothing_to_test_do_not_count_as_tests(study):
    table = study.frame.assign(empty=0, by_age=study.metadata["age"])
    loadings = fit(study, "diet", "age", table=table, transform="none").loadings
    columns = ["direction_diet", "p_value_diet", "q_value_diet"]
    assert (loadings.loc[["empty", "by_age"], columns] == [0, 1, 1]).all(axis=None)
    assert_close(
        loadings[columns][:-2], fit(study, "diet", "age", transform="none").loadings[columns]
    )


def test_a_partly_confounded_variable_keeps_what_can_be_tested(study):
    metadata = study.metadata.assign(vegan=study.metadata["diet"] == "vegan")
    with pytest.warns(DualityWarning, match="only 1 of its 2 degrees"):
        model = fit(study, "diet", "vegan", metadata=metadata)
    assert model.statistics["tests"][0]["df"] == 1


def test_column_names_are_only_names(study):
    name = "__import__('os').exit(), größe"
    model = fit(study, name, metadata=study.metadata.rename(columns={"age": name}))
    assert_close(model.loadings[f"share_{name}"], fit(study, "age").loadings["share_age"])


@pytest.mark.parametrize("features", [1, 5])
def test_three_samples(features):
    frame, distances = random_study(3, features)
    metadata = pd.DataFrame({"x": [0.0, 1, 3]}, frame.index)
    with pytest.warns(DualityWarning, match="only 6 ways"):
        model = constrain(frame, distances, metadata, "x", transform="none")
    assert_close(model.loadings["r_squared_x"], frame.corrwith(metadata["x"]) ** 2)
    assert np.isfinite(model.axes["r_squared_cv"]).all()


def test_groups_with_the_same_centroid_have_no_constrained_axis():
    half, _ = random_study(8, 5)
    frame = pd.concat([half, half.rename(index="{} again".format)])
    metadata = pd.DataFrame({"group": np.repeat(["a", "b"], 8)}, frame.index)
    model = constrain(frame, scipy_distances(frame, "euclidean"), metadata, "group")
    assert model.statistics["constrained_axes"] == 0
    assert model.statistics["tests"][0]["p_value"] == 1
    assert (model.loadings[["direction_group", "p_value_group"]] == [0, 1]).all(axis=None)


@pytest.mark.parametrize(
    ("variables", "covariates", "message"),
    [
        ("Deit", None, "'Deit'.*Did you mean 'diet'"),
        ("diet + age", None, "separated by commas"),
        ("diet", "aeg", "`covariates` names 1 column"),
        (" , ", None, "`variables` is empty"),
        ("diet", "diet", "more than once"),
        ("site", None, "'site' is constant: it is 'gut'"),
        ("diet", "zero", "'zero' is constant"),
        ("barcode", None, "different category for each"),
        ("diet", "host,visit", r"'diet' is confounded with 1 other column \('host'\)"),
        ("age,months", None, "'age' is confounded"),
        ("infinite", None, "infinite in 1 sample"),
        ("diet,blank", None, r"only 0 samples.*\('blank'\)"),
        ("host,chain", None, "fit all 60 samples exactly"),
    ],
)
def test_unusable_columns_are_refused(study, variables, covariates, message):
    metadata = study.metadata.assign(
        site="gut",
        zero=0,
        barcode=study.metadata.index,
        months=study.metadata["age"] * 12 + 6,
        infinite=[np.inf, *range(59)],
        blank=np.nan,
        chain=(np.arange(1, 61) // 2).astype(str),
    )
    with pytest.raises(ValueError, match=message):
        fit(study, variables, covariates, metadata=metadata)


def test_other_unusable_input_is_refused(study):
    with pytest.raises(ValueError, match="share no sample ids"):
        fit(study, metadata=study.metadata.rename(index=str.lower))
    with pytest.raises(TypeError, match="DataFrame"):
        fit(study, metadata=study.metadata["diet"])
    with pytest.raises(ValueError, match="`permutations` is 0"):
        fit(study, permutations=0)
    copies = study.frame.groupby(study.metadata["diet"]).transform("first")
    with pytest.raises(ValueError, match="leave no variation"):
        fit(study, distance_matrix=scipy_distances(copies, "braycurtis"))
    with pytest.raises(ValueError, match="account for the whole table"):
        fit(study, "age", "diet", table=copies)


def test_each_features_share_of_the_distances_adds_up_to_r_squared(study):
    model = fit(study, "diet*age")
    for test in model.statistics["tests"]:
        assert_close(model.loadings[f"distance_share_{test['variable']}"].sum(), test["r_squared"])
    # For Euclidean distances it is the share of the table.
    loadings = fit(
        study, distance_matrix=scipy_distances(study.frame, "euclidean"), transform="none"
    ).loadings
    assert_close(loadings["distance_share_diet"], loadings["share_diet"])


def test_taxa_are_tested_on_the_distances_of_the_features(study):
    taxa = Taxonomy(study.frame.columns, study.taxonomy).at("genus")
    genera = pd.DataFrame(taxa.sums(study.frame.T).T, study.frame.index, taxa.ids)
    model, by_feature = fit(study, taxonomy=study.taxonomy, transform="hellinger"), fit(study)
    expected = fit(study, table=genera, transform="hellinger").loadings
    assert (model.settings["level"], model.settings["transform"]) == ("genus", "hellinger")
    assert_close(model.loadings[expected.columns], expected)
    assert model.statistics["pairwise"] == by_feature.statistics["pairwise"]
    for name in ("distance_share_diet", "axis_1_share"):
        assert_close(model.loadings[name], taxa.sums(by_feature.loadings[name].to_numpy()))
    assert fit(study, table=genera, transform="auto").settings["level"] == "genus"  # lineage ids
    assert "level" not in fit(study, taxonomy=study.taxonomy, level="feature").settings
    with pytest.raises(ValueError, match="Give a `taxonomy`"):
        fit(study, level="genus")


def test_analyze_rarefies_the_table_and_the_distances_alike(study, duality):
    metadata = qiime2.Metadata(study.metadata)
    depth = int(study.frame.sum(axis=1).nsmallest(3).iloc[-1])
    rarefied = {"sampling_depth": depth, "iterations": 3, "random_seed": 2}
    terms = {"variables": "diet*visit", "covariates": "age", "permutations": 99}
    with pytest.warns(DualityWarning, match="2 samples"):
        _, _, model, _ = duality["analyze"](
            study_artifact("table"),
            metadata,
            taxonomy=study_artifact("taxonomy"),
            subject=metadata.get_column("host"),
            level="family",
            **terms | rarefied,
        )
        distances = average_distance(study.frame, "braycurtis", **rarefied)
        expected = constrain(
            study.frame,
            distances,
            study.metadata,
            subject=study.metadata["host"],
            taxonomy=study.taxonomy,
            level="family",
            **terms | rarefied,
        )
    model = model.view(Ordination)
    assert_close(model.loadings, expected.loadings)
    assert model.statistics["model"] == pytest.approx(expected.statistics["model"])
    assert len(model.settings["dropped_samples"]) == 2
    with pytest.raises(ValueError, match="no `metadata`"):
        duality["analyze"](study_artifact("table"), variables="diet")


def test_the_action_gives_the_model_of_the_function(study, duality, tmp_path):
    metadata = qiime2.Metadata(study.metadata)
    _, loadings, model = duality["constrain"](
        study_artifact("table"),
        study_artifact("distance_matrix"),
        metadata,
        "diet,visit",
        covariates="age",
        permutations=99,
        transform="relative-abundance",
        subject=metadata.get_column("host"),
    )
    expected = fit(study, "diet,visit", "age", subject=study.metadata["host"])
    assert_close(loadings.view(qiime2.Metadata).to_dataframe(), expected.loadings)
    saved = qiime2.Artifact.load(model.save(str(tmp_path / "model.qza"))).view(Ordination)
    schemes = [test["scheme"] for test in saved.statistics["tests"]]
    assert schemes == ["between subjects", "within subjects"]


def test_features_that_the_taxonomy_lacks_are_named_when_taxa_are_tested(study):
    distances = scipy_distances(study.frame, "braycurtis")
    with pytest.warns(UserWarning, match=f"1 feature \\('{study.taxonomy.index[0]}'\\)"):
        constrain(study.table, distances, study.metadata, "visit", taxonomy=study.taxonomy[1:])
