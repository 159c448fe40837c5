import numpy as np
import pandas as pd
import pytest
import skbio
from rpca_peer import run_rpca
from scipy.spatial.distance import pdist, squareform
from support import load_frame, load_table, load_tree, proportions, scipy_distances

from q2_duality import average_distance, decompose, explain, nmds, pcoa
from q2_duality.core.distances.metrics import METRICS
from q2_duality.reports.methods import describe_model

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")


@pytest.fixture(scope="module")
def pictures():
    return load_frame("moving-pictures"), load_tree("moving-pictures")


def measured(frame, tree, metric, depth=0):
    tree = tree if METRICS[metric].needs_tree else None
    return average_distance(frame, metric, tree, sampling_depth=depth, iterations=1, random_seed=5)


def found(frame, distances, **options):
    model = decompose(frame, distances, fitted_dimensions=3, **options)
    metric = model.settings.get("recognised_metric")
    assert ("axis_1_share" in model.loadings) == bool(metric)
    return metric, model.settings["transform"]


def methods(model):
    return describe_model(model).context()["methods"]


@pytest.mark.parametrize("metric", METRICS)
def test_a_metric_is_named_only_on_an_exact_match_or_the_users_word(pictures, metric):
    frame, tree = pictures
    known = metric, METRICS[metric].transform
    assert found(frame, measured(frame, tree, metric), phylogeny=tree) == known

    rarefied = measured(frame, tree, metric, 1000)
    stated = {"phylogeny": tree, "sampling_depth": 1000, "iterations": 1}
    assert found(frame, rarefied, **stated, random_seed=5) == known
    assert found(frame, rarefied, **stated)[0] is None
    assert found(frame, rarefied, **stated, metric=metric) == known


@pytest.mark.parametrize("metric", ["braycurtis", "unweighted_unifrac"])
def test_a_stated_metric_may_have_been_rarefied_to_a_depth_that_is_not_stated(pictures, metric):
    frame, tree = pictures
    rarefied, transform = measured(frame, tree, metric, 700), METRICS[metric].transform
    assert found(frame, rarefied, phylogeny=tree) == (None, transform)
    assert found(frame, rarefied, phylogeny=tree, metric=metric) == (metric, transform)


@pytest.mark.parametrize("like", ["jaccard", "braycurtis", "hellinger"])
def test_a_metric_that_resembles_ours_gets_its_transform_but_not_its_name(like):
    frame = load_frame("throat")
    P, bray = proportions(frame), pdist(proportions(frame), "braycurtis")
    sorensen, ruzicka = pdist(P > 0, "dice"), 2 * bray / (1 + bray)
    pairs = {"jaccard": sorensen, "braycurtis": ruzicka}.get(like, pdist(P, "jensenshannon"))
    distances = skbio.DistanceMatrix(squareform(pairs), frame.index)
    assert found(frame, distances) == (None, METRICS[like].transform)
    assert METRICS[like].words + " distances" not in methods(decompose(frame, distances))
    with pytest.raises(ValueError, match=f"`metric` is '{like}', but the distances differ"):
        decompose(frame, distances, metric=like)


def test_a_metric_is_refused_for_the_distances_of_another(pictures):
    with pytest.raises(ValueError, match="exactly the table's Jaccard distances"):
        decompose(pictures[0], measured(*pictures, "jaccard"), metric="weighted_unifrac")


@pytest.mark.parametrize("metric", ["unweighted_unifrac", "weighted_unifrac"])
def test_unifrac_without_its_tree_has_no_shares_and_only_the_name_it_is_given(pictures, metric):
    distances = measured(*pictures, metric, 1000)
    assert found(pictures[0], distances) == (None, METRICS[metric].transform)
    model = decompose(pictures[0], distances, metric=metric, sampling_depth=1000, iterations=3)
    assert METRICS[metric].words in methods(model) and "axis_1_share" not in model.loadings
    assert "1,000 reads. The table was averaged over 3 rarefactions" in methods(model)


def test_bray_curtis_of_raw_counts_gets_relative_abundance_but_no_metric(pictures):
    distances = scipy_distances(pictures[0], "braycurtis")
    assert found(pictures[0], distances) == (None, "relative-abundance")
    with pytest.raises(ValueError, match="between raw values"):
        decompose(pictures[0], distances, metric="braycurtis")


def test_of_two_proportional_metrics_the_one_in_the_same_unit_is_named():
    frame, tree = load_frame("throat"), load_tree("throat")  # every tip is as far from the root
    for metric in ("weighted_unifrac", "weighted_normalized_unifrac"):
        assert found(frame, measured(frame, tree, metric), phylogeny=tree)[0] == metric


@pytest.mark.parametrize("metric", ["canberra", "braycurtis"])
def test_order_and_unit_do_not_matter(metric):
    frame = load_frame("enterotype")
    distances = scipy_distances(proportions(frame), metric)
    other = skbio.DistanceMatrix(distances.data[::-1, ::-1] * 1e-7, distances.ids[::-1])
    assert found(frame, distances) == found(frame.iloc[:, ::-1], other)


def test_an_empty_sample_in_the_matrix_does_not_hide_the_metric(pictures):
    frame = pd.concat([pictures[0], pictures[0][:1].set_axis(["blank"]) * 0])
    model = decompose(frame, scipy_distances(frame > 0, "jaccard"))
    assert model.settings["transform"] == "presence-absence"


def test_log_ratios_of_proportions_get_a_pseudocount():
    frame = load_frame("varespec")
    model = decompose(frame, average_distance(frame, "aitchison", pseudocount=0.02))
    assert model.settings["transform"] == "clr"
    assert model.settings["pseudocount"] == frame[frame > 0].min().min() / 2


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard", "aitchison"])
def test_explain_gives_a_map_the_transform_of_its_metric(metric):
    table = load_table("throat")
    distances = average_distance(table, metric, sampling_depth=0)
    for model in (pcoa(distances, 3), nmds(distances, restarts=0)):
        assert explain(table, model).settings["transform"] == METRICS[metric].transform


def test_explain_gives_a_tsne_of_bray_curtis_relative_abundance():
    from sklearn.manifold import TSNE

    table = load_table("throat")
    distances = average_distance(table, "braycurtis")
    tsne = TSNE(perplexity=15, metric="precomputed", init="random", random_state=0)
    points = pd.DataFrame(tsne.fit_transform(distances.data), distances.ids)
    ordination = skbio.OrdinationResults("", "", pd.Series(np.zeros(2)), points)
    assert explain(table, ordination).settings["transform"] == "relative-abundance"


@pytest.mark.parametrize("name", ["throat", "simulated"])
def test_an_rpca_gets_robust_log_ratios_and_its_own_leading_features(name):
    table = load_table(name)
    rpca = run_rpca(table)
    model = explain(table, rpca)
    assert model.settings["transform"] == "robust-clr"
    # gemelli gives every axis unit length; our rank weighs each by its size, so theirs must too.
    theirs = ((rpca.features * rpca.eigvals.to_numpy()) ** 2).sum(axis=1).nlargest(10).index
    assert len(theirs.intersection(model.loadings.nsmallest(10, "rank").index)) >= 8
    matrix = scipy_distances(rpca.samples, "euclidean")
    assert decompose(table, matrix).settings["transform"] == "robust-clr"
