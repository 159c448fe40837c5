import tracemalloc

import numpy as np
import pandas as pd
import pytest
import skbio
from support import assert_close, proportions, random_counts, scipy_distances

import q2_duality as duality
from q2_duality.core.data.table import as_table
from q2_duality.core.distances import pair_sums
from q2_duality.core.distances.metrics import METRICS
from q2_duality.core.duality import shares as module
from q2_duality.core.methods.steps import study as study_module
from q2_duality.core.preparation.rarefaction import Rarefaction

AXES = ["axis_1", "axis_2", "axis_3"]
SHARES = [f"{axis}_share" for axis in AXES]


def random_tree(names, seed=0):
    rng = np.random.default_rng(seed)
    nodes = [skbio.TreeNode(name, rng.exponential()) for name in names]
    while len(nodes) > 2:
        pair = [nodes.pop(rng.integers(len(nodes))) for _ in range(2)]
        nodes.append(skbio.TreeNode(length=rng.exponential(), children=pair))
    return skbio.TreeNode(children=nodes)


# More samples than a strip of the triangle, and so several tiles, the last of them part empty.
COUNTS = random_counts(0, 75, 24)
TREE = random_tree(COUNTS.columns)


def beneath(metric):
    """Features x columns, 1 where the feature counts towards the column; and their lengths."""
    if "unifrac" not in metric:
        return np.eye(COUNTS.shape[1]), 1
    nodes = list(TREE.preorder(include_self=False))
    under = [COUNTS.columns.isin([tip.name for tip in node.preorder()]) for node in nodes]
    return np.transpose(under).astype(float), np.array([node.length for node in nodes])


def by_definition(counts, metric):
    """The values that a metric compares, by feature and by column, and each column's part of
    each distance."""
    under, lengths = beneath(metric)
    shares, logs = counts / counts.sum(axis=1, keepdims=True), np.log(counts + 1)
    squared = {
        "euclidean": counts,
        "hellinger": np.sqrt(shares),
        "aitchison": logs - logs.mean(axis=1, keepdims=True),
    }
    if metric in squared:
        E = squared[metric]
        gaps = (E[:, None] - E) ** 2
        return E, E, gaps / np.sqrt(gaps.sum(axis=2, keepdims=True)).clip(min=1e-300)
    if metric == "generalized_unifrac":
        P = shares @ under
        both = np.sqrt(P[:, None] + P)
        gaps = lengths * np.abs(P[:, None] - P) / both.clip(min=1e-300)
        return shares, lengths * np.sqrt(P), gaps / (both @ lengths)[..., None]
    binary = metric in ("jaccard", "unweighted_unifrac")
    E = (shares @ under > 0 if binary else shares @ under) * (1.0 * lengths)
    whole = np.maximum(E[:, None], E) if binary else E[:, None] + E
    scale = 1 if metric == "weighted_unifrac" else whole.sum(axis=2, keepdims=True)
    return (counts > 0) * 1.0 if binary else shares, E, np.abs(E[:, None] - E) / scale


def brute_force(model, tables, metric, corrected=np.square):
    X, E, parts = (np.mean(x, axis=0) for x in zip(*(by_definition(t, metric) for t in tables)))
    distances = parts.sum(axis=2)
    fractions = parts / distances.clip(min=1e-300)[..., None]
    eigenvalues = model.axes.loc[AXES, "eigenvalue"].to_numpy()
    B = model.samples.to_numpy() / np.sqrt(eigenvalues)
    shares = np.einsum("ik,jk,ijc->ck", B, B, corrected(distances)[..., None] * fractions) / -2
    if "unifrac" not in metric:
        return shares / eigenvalues
    under = beneath(metric)[0][..., None]
    trends = np.round(E.T @ B, 12)
    claims = under * np.maximum((X.T @ B)[:, None] * trends, 0)
    claims = np.where(claims.any(axis=0), claims, under * X.sum(axis=0)[:, None, None])
    return (claims / claims.sum(axis=0) * shares).sum(axis=1) / eigenvalues


def ordinate(metric, counts=COUNTS, **options):
    return duality.ordinate(counts, metric, TREE, **{"sampling_depth": 0, **options})


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("depth", [0, 20])
def test_shares_are_the_sum_over_pairs(metric, depth, monkeypatch):
    monkeypatch.setattr(pair_sums, "_BLOCK_ROWS", 40)
    model = ordinate(metric, sampling_depth=depth, iterations=3)
    drawn = Rarefaction(depth, 3).tables(as_table(COUNTS), range(3))
    expected = brute_force(model, [table.values.toarray() for table in drawn], metric)
    assert_close(model.loadings[SHARES], expected)
    assert_close(expected.sum(axis=0), np.ones(3))


@pytest.mark.parametrize("metric", ["braycurtis", "aitchison", "unweighted_unifrac"])
@pytest.mark.parametrize("correction", ["sqrt", "lingoes", "cailliez"])
def test_corrected_distances_are_split_in_the_same_fractions(metric, correction):
    model = ordinate(metric, correction=correction)
    c = model.distance_reference.formula.correction.constant
    corrected = {
        "sqrt": lambda d: d,
        "lingoes": lambda d: d**2 + 2 * c,
        "cailliez": lambda d: (d + c) ** 2,
    }[correction]
    assert_close(model.loadings[SHARES], brute_force(model, [COUNTS.values], metric, corrected))


def test_samples_that_differ_only_by_rounding_count_as_identical():
    exact = pd.concat([COUNTS, COUNTS.iloc[:5].rename(index="copy of {}".format)])
    rounded = exact.mul(np.linspace(0.1, 0.7, len(exact)), axis=0)
    fits = (ordinate("braycurtis", counts, correction="lingoes") for counts in (rounded, exact))
    assert_close(*(fit.loadings[SHARES] for fit in fits))


@pytest.mark.parametrize("standardize", [False, True])
def test_for_pca_they_are_the_squared_eigenvectors(standardize):
    X = COUNTS - COUNTS.mean()
    V = np.linalg.svd(X / X.std() if standardize else X, full_matrices=False)[2][:3].T
    assert_close(duality.pca(COUNTS, "none", standardize=standardize).loadings[SHARES], V**2)


@pytest.mark.parametrize("scaling", [1, 2])
def test_for_ca_they_are_the_contributions_to_each_axis(scaling):
    P = COUNTS / COUNTS.to_numpy().sum()
    independent = np.outer(P.sum(axis=1), P.sum())
    V = np.linalg.svd((P - independent) / np.sqrt(independent), full_matrices=False)[2][:3].T
    assert_close(duality.ca(COUNTS, scaling=scaling).loadings[SHARES], V**2)


def test_order_and_threads_do_not_matter():
    counts = random_counts(1, 300, 24)
    one = ordinate("unweighted_unifrac", counts, threads=1).loadings
    other = ordinate("unweighted_unifrac", counts.iloc[::-1, ::-1], threads=2).loadings
    assert_close(other.loc[one.index, SHARES], one[SHARES])


@pytest.mark.parametrize("landmarks", [None, 200])
def test_a_large_study_gets_estimates_with_their_error(landmarks, monkeypatch):
    counts = random_counts(2, 900, 24)
    counts.iloc[::2, :4] *= 100
    exact = ordinate("braycurtis", counts, number_of_dimensions=1)
    assert "share_error" not in exact.statistics
    monkeypatch.setattr(module, "MOST_EXACT", 600)
    rough = ordinate("braycurtis", counts, number_of_dimensions=1, landmarks=landmarks)
    miss = (rough.loadings - exact.loadings)["axis_1_share"].abs().max()
    assert rough.statistics["share_error"] / 4 < miss < 3 * rough.statistics["share_error"] < 0.1
    assert rough.loadings["axis_1_share"].sum() == pytest.approx(1)


@pytest.mark.parametrize("metric", ["braycurtis", "aitchison", "unweighted_unifrac"])
@pytest.mark.parametrize("correction", ["none", "sqrt"])
def test_some_of_the_rarefactions_give_estimates_with_their_error(metric, correction, monkeypatch):
    settings = {"sampling_depth": 20, "iterations": 60, "correction": correction}
    exact = ordinate(metric, **settings)
    assert "share_error" not in exact.statistics
    monkeypatch.setattr(module, "_CHEAP", 0)
    rough = ordinate(metric, **settings)
    miss = (rough.loadings - exact.loadings)[SHARES].abs().to_numpy().max()
    assert rough.statistics["share_error"] / 4 < miss < 3 * rough.statistics["share_error"]
    assert_close(rough.loadings[SHARES].sum(), np.ones(3))
    assert_close(rough.samples, exact.samples)


def test_rarefying_to_the_depth_that_all_have_changes_nothing(monkeypatch):
    counts = pd.DataFrame(np.random.default_rng(0).multinomial(40, [1 / 24] * 24, 30))
    monkeypatch.setattr(module, "_CHEAP", 0)
    monkeypatch.delattr(Rarefaction, "_draw")
    rarefied, plain = (ordinate("jaccard", counts, sampling_depth=depth) for depth in (40, 0))
    assert "share_error" not in rarefied.statistics
    assert_close(rarefied.loadings, plain.loadings)


@pytest.mark.parametrize("metric", ["braycurtis", "generalized_unifrac", "unweighted_unifrac"])
@pytest.mark.parametrize("unit", [1, 1e-50])
def test_single_precision_gives_the_same_shares_in_any_unit(metric, unit, monkeypatch):
    monkeypatch.setattr(pair_sums, "MOST_IN_DOUBLE", 0)
    tree = TREE.copy()
    for node in tree.preorder(include_self=False):
        node.length *= unit
    model = duality.ordinate(COUNTS, metric, tree, sampling_depth=0)
    assert_close(model.loadings[SHARES], brute_force(model, [COUNTS.values], metric), 1e-5)


@pytest.mark.parametrize("metric", ["braycurtis", "aitchison", "unweighted_unifrac"])
def test_a_recognised_matrix_gets_the_same_shares_in_any_unit(metric):
    rarefied = {"phylogeny": TREE, "sampling_depth": 20, "iterations": 3}
    distances = 7 * duality.average_distance(COUNTS, metric, **rarefied).to_data_frame()
    given, own = (
        duality.decompose(COUNTS, distances, **rarefied),
        duality.ordinate(COUNTS, metric, **rarefied),
    )
    assert_close(given.loadings[SHARES], own.loadings[SHARES])


def test_an_unknown_metric_has_no_shares():
    model = duality.decompose(COUNTS, scipy_distances(proportions(COUNTS), "chebyshev"))
    assert model.loadings.filter(like="share").empty
    assert duality.by_taxon(model, level="feature").filter(like="share").empty


def test_splitting_a_feature_leaves_its_taxon_alone():
    copies = pd.DataFrame({f"f0 copy {j}": COUNTS["f0"] for j in range(100)})
    split = pd.concat([100 * COUNTS.drop(columns="f0"), copies], axis=1)

    def genus(counts):
        taxonomy = pd.Series("g__" + counts.columns.str.split().str[0], counts.columns)
        return duality.by_taxon(ordinate("braycurtis", counts), taxonomy).loc["f0"]

    whole, parts = genus(COUNTS), genus(split)
    assert_close(parts[SHARES], whole[SHARES])
    arrows = [row[AXES] / np.linalg.norm(row[AXES]) for row in (whole, parts)]
    assert arrows[0] @ arrows[1] > 0.99


def test_a_genus_split_over_many_variants_beats_a_weaker_single_one():
    rng = np.random.default_rng(0)
    genera = ["Planted"] * 60 + ["Decoy"] + [f"Other{j}" for j in range(60)]
    means = np.tile([5.0] * 60 + [100] + [50] * 60, (40, 1))
    means[:20, :61] *= [3] * 60 + [2.5]
    counts = pd.DataFrame(rng.poisson(means * rng.lognormal(0, 0.3, means.shape)))
    model = duality.ordinate(counts, "braycurtis")
    assert model.loadings["contribution"].idxmax() == "60"
    taxa = duality.by_taxon(model, "g__" + pd.Series(genera))
    assert taxa["axis_1_share"].nlargest(2).index.tolist() == ["Planted", "Decoy"]


def test_many_axes_of_a_wide_tree_fit_in_the_memory_that_was_asked_for(monkeypatch):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(1.0 * (rng.random((60, 4000)) < 0.02)).rename(index=str, columns=str)
    tree, asked = random_tree(counts.columns), []
    table = as_table(counts)
    duality.ordinate(table, "weighted_unifrac", tree)  # loads the kernels
    monkeypatch.setattr(study_module, "require_memory", lambda needed, *_: asked.append(needed))
    tracemalloc.start()
    duality.ordinate(table, "weighted_unifrac", tree, 50, threads=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak <= max(asked)
