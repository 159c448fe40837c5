import numpy as np
import pandas as pd
import pytest
from support import assert_close, load_frame, load_taxonomy, load_tree, proportions, random_counts

import q2_duality as duality

COUNTS = random_counts(1, 20, 30)
GENERA = pd.Series([f"G{j % 4}" for j in range(30)], COUNTS.columns)
TAXONOMY = "f__F; g__" + GENERA
AXES = ["axis_1", "axis_2", "axis_3"]


def collapsed(frame):
    return frame.T.groupby(GENERA).sum().T


def test_an_arrow_is_the_least_squares_arrow_of_the_collapsed_table():
    model = duality.ordinate(COUNTS, "braycurtis")
    taxa = duality.by_taxon(model, TAXONOMY[::-1], table=COUNTS.iloc[::-1, ::-1]).sort_index()
    B, genera = (
        model.samples / np.linalg.norm(model.samples, axis=0),
        collapsed(proportions(COUNTS)),
    )
    assert_close(taxa.filter(like="arrow_").to_numpy(), (genera.T @ B).to_numpy())
    assert_close(taxa["correlation_2"], genera.corrwith(B["axis_2"]))
    assert taxa["features"].to_dict() == GENERA.value_counts().to_dict()


@pytest.mark.parametrize(
    ("metric", "depth"), [("braycurtis", 0), ("aitchison", 0), ("jaccard", 20)]
)
def test_at_feature_level_it_is_the_loadings(metric, depth):
    model = duality.ordinate(COUNTS, metric, sampling_depth=depth, iterations=3)
    features = duality.by_taxon(model, level="feature", table=COUNTS).drop(columns="features")
    assert_close(features, model.loadings.loc[features.index, features.columns])


@pytest.mark.parametrize("scaling", [1, 2])
def test_in_ca_a_taxon_lies_at_the_weighted_mean_of_its_features(scaling):
    model, reads = duality.ca(COUNTS, scaling=scaling), COUNTS.sum()
    expected = collapsed(model.loadings[AXES].T * reads) / reads.groupby(GENERA).sum()
    assert_close(duality.by_taxon(model, TAXONOMY).sort_index()[AXES], expected.T)


def test_a_model_without_features_is_refused():
    with pytest.raises(ValueError, match="without a table"):
        duality.by_taxon(duality.pcoa(duality.average_distance(COUNTS, "braycurtis")), TAXONOMY)


def test_arrows_are_the_regression_of_each_taxon_on_the_map():
    table, taxonomy = load_frame("global-gut"), load_taxonomy("global-gut")["Taxon"]
    model = duality.ordinate(table, "weighted_normalized_unifrac", load_tree("global-gut"))
    taxa = duality.by_taxon(model, taxonomy, table=table)
    arrows, correlations = taxa.filter(like="arrow_"), taxa.filter(like="correlation_")
    assert (arrows.to_numpy() * correlations.to_numpy() >= 0).all()

    frame = table.loc[model.samples.index]
    genus = frame.loc[:, taxonomy.loc[frame.columns].str.contains("g__Bacteroides")].sum(axis=1)
    slopes = np.linalg.lstsq(model.samples, genus / frame.sum(axis=1), rcond=None)[0]
    roots = np.sqrt(model.axes["eigenvalue"][:3].to_numpy())
    np.testing.assert_allclose(arrows.loc["Bacteroides"], slopes * roots)


GROUPS = pd.DataFrame({"group": np.arange(20) % 2, "age": np.arange(20.0)}, COUNTS.index)
DISTANCES = duality.average_distance(COUNTS, "braycurtis")
FITS = {
    "rarefied": lambda: duality.ordinate(COUNTS, "jaccard", sampling_depth=20, iterations=3),
    "explain": lambda: duality.explain(COUNTS, duality.nmds(DISTANCES, restarts=0)),
    "pca": lambda: duality.pca(COUNTS, "clr", standardize=True),
    "dca": lambda: duality.dca(COUNTS),
    "taxa": lambda: duality.constrain(
        COUNTS, DISTANCES.filter(COUNTS.index[2:]), GROUPS, "group", "age", 9, taxonomy=TAXONOMY
    ),
}


@pytest.mark.parametrize("fit", FITS)
def test_only_the_models_own_table_is_accepted(fit):
    model = FITS[fit]()
    larger = pd.concat([COUNTS, random_counts(2, 3, 30).rename("new{}".format)]).iloc[::-1, ::-1]
    assert "correlation_1" in duality.by_taxon(model, TAXONOMY, table=larger)
    relabelled = COUNTS.set_axis(COUNTS.index[::-1])
    for other in COUNTS.iloc[:, :25], random_counts(5, 20, 30), relabelled:
        with pytest.raises(ValueError, match="not the model's"):
            duality.by_taxon(model, TAXONOMY, table=other)


def test_the_table_that_the_models_was_rarefied_from_is_accepted():
    table, rng = load_frame("moving-pictures").astype(int), np.random.default_rng(0)
    rarefied = table.apply(lambda row: rng.multivariate_hypergeometric(row, 800), axis=1)
    model = duality.ordinate(pd.DataFrame([*rarefied], table.index, table.columns), "jaccard")
    assert "correlation_1" in duality.by_taxon(model, level="feature", table=table)
    with pytest.raises(ValueError, match="not the model's"):
        duality.by_taxon(model, level="feature", table=table.set_axis(table.index[::-1]))
