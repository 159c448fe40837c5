"""Each metric against independent programs, and the identities that distances must keep."""

import functools
import io
import tracemalloc
import zipfile
from fractions import Fraction

import biom
import numpy as np
import pandas as pd
import pytest
import skbio
from distance_peers import UNIFRACS, run_unifrac
from scipy.spatial.distance import pdist, squareform
from skbio.stats.composition import clr
from support import (
    assert_close,
    at_hand,
    data,
    load_table,
    load_tree,
    proportions,
    run_r,
    save_biom,
)

from q2_duality import average_distance
from q2_duality.core.data.table import as_table
from q2_duality.core.distances import measure
from q2_duality.core.distances.measure import Measure
from q2_duality.core.distances.metrics import METRICS
from q2_duality.core.linalg import csr
from q2_duality.core.preparation.rarefaction import Rarefaction
from q2_duality.core.support import resources
from q2_duality.plugin.formats.views import read_phylogeny
from q2_duality.simulation import simulate_study

WITH_TREES = (
    "simulated",
    "moving-pictures",
    "hmp-v35",
    "global-gut",
    "ecam",
    "88-soils",
    "throat",
    "global-patterns",
)
WITHOUT_TREES = ("tobacco", "enterotype", "dune", "varespec")


@functools.cache
def some_samples(name):
    """At most 100 samples from across the study, which keeps the peers quick."""
    table = load_table(name)
    return table.filter(table.ids()[:: -(-table.length() // 100)], inplace=False)


@pytest.fixture(scope="module")
def unifrac_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unifrac")
    tables = {name: save_biom(some_samples(name), folder / name) for name in at_hand(WITH_TREES)}
    cases = [(name, metric) for name in tables for metric in UNIFRACS]
    results = run_unifrac([(tables[name], data(name, "tree.nwk"), m) for name, m in cases])
    return {case: distances for case, (distances, _) in zip(cases, results)}


@pytest.fixture(scope="module")
def larger():
    """More samples than two strips of a triangle hold."""
    return simulate_study(hosts=75)


@pytest.mark.parametrize("name", WITH_TREES)
def test_unifrac_agrees_with_the_unifrac_package(unifrac_results, name):
    tree = read_phylogeny(data(name, "tree.nwk"))
    for metric in UNIFRACS:
        ours = average_distance(some_samples(name), metric, tree, sampling_depth=0, min_depth=0)
        assert_close(ours.data, unifrac_results[name, metric], 1e-6)


@pytest.mark.parametrize("name", WITH_TREES + WITHOUT_TREES)
def test_other_metrics_agree_with_scipy(name):
    table = some_samples(name)
    X = table.matrix_data.T.toarray()
    logs = np.log(X + 0.5)
    expected = {
        "braycurtis": pdist(X / X.sum(axis=1, keepdims=True), "braycurtis"),
        "jaccard": pdist(X > 0, "jaccard"),
        "euclidean": pdist(X),
        "aitchison": pdist(logs - logs.mean(axis=1, keepdims=True)),
    }
    for metric, distances in expected.items():
        ours = average_distance(table, metric, pseudocount=0.5, sampling_depth=0, min_depth=0)
        assert ours.ids == tuple(table.ids())
        assert_close(ours.data, squareform(distances), 1e-11)


def test_hellinger_agrees_with_vegan(study):
    expected = run_r("vegan", "as.matrix(dist(decostand(x, 'hellinger')))", x=study.frame)
    assert_close(average_distance(study.table, "hellinger").data, expected)


def between(ruler, samples, anchors):
    return np.vstack([block for _, block in ruler.blocks(samples, anchors)])


def saved_by_qiime(artifact):
    with zipfile.ZipFile(data("moving-pictures", f"qza-2020.8/{artifact}.qza")) as archive:
        (payload,) = (name for name in archive.namelist() if name.split("/")[1] == "data")
        return archive.read(payload)


def test_agrees_with_the_matrices_that_qiime_saved(tmp_path):
    (tmp_path / "table.biom").write_bytes(saved_by_qiime("rarefied_table"))
    table, tree = biom.load_table(str(tmp_path / "table.biom")), load_tree("moving-pictures")
    for metric in ("bray_curtis", "jaccard", "unweighted_unifrac", "weighted_unifrac"):
        text = saved_by_qiime(f"{metric}_distance_matrix").decode()
        saved = skbio.DistanceMatrix.read(io.StringIO(text))
        ours = average_distance(table, metric.replace("bray_", "bray"), tree)
        assert_close(ours.filter(saved.ids).data, saved.data, 1e-6)


@pytest.mark.parametrize("metric", METRICS)
def test_identical_samples_are_exactly_zero_apart(larger, metric):
    frame = larger.frame * np.pi
    doubled = pd.concat([frame, frame.rename(index="copy {}".format)])
    square = average_distance(doubled, metric, larger.phylogeny, pseudocount=0.3).data
    assert not square.diagonal().any() and not square.diagonal(len(frame)).any()
    assert np.array_equal(square, square.T)


@pytest.mark.parametrize("metric", ["braycurtis", "euclidean", "aitchison"])
def test_near_identical_samples_keep_their_relative_accuracy(metric):
    """One read in 2^45 moves between two features; each share is then an exact double."""
    first = np.random.default_rng(0).multinomial(2**45, np.full(300, 1 / 300)).astype(float)
    first[:2] = 5, 9
    first[2] += 2**45 - first.sum()
    second = first + np.r_[1, -1, np.zeros(298)]
    ratios = np.log(second + 1) - np.log(first + 1)
    expected = {
        "braycurtis": 2.0**-45,
        "euclidean": np.sqrt(2),
        "aitchison": np.linalg.norm(ratios - ratios.mean()),
    }
    distance = average_distance(pd.DataFrame([first, second]), metric)[0, 1]
    assert distance == pytest.approx(expected[metric], rel=1e-12, abs=0)


def test_one_tiny_branch_keeps_its_relative_accuracy():
    tree = skbio.TreeNode.read(["((a:0.1,b:1e-13):0.7,(c:0.3,d:0.9):0.2);"])
    frame = pd.DataFrame([[1, 1, 1, 1], [1, 0, 1, 1]], columns=list("abcd"))
    expected = Fraction(1e-13) / sum(map(Fraction, (0.1, 1e-13, 0.7, 0.3, 0.9, 0.2)))
    distance = average_distance(frame, "unweighted_unifrac", tree)[0, 1]
    assert distance == pytest.approx(float(expected), rel=1e-12, abs=0)


def test_samples_that_share_nothing_are_exactly_one_apart():
    values = np.kron(np.eye(40), np.ones(7)) * np.random.default_rng(0).random(280)
    assert (average_distance(pd.DataFrame(values), "braycurtis").condensed_form() == 1).all()


@pytest.mark.parametrize("depth", [0, 400])
@pytest.mark.parametrize("metric", METRICS)
def test_order_and_threads_do_not_matter(larger, metric, depth):
    settings = {"sampling_depth": depth, "iterations": 5}
    expected = average_distance(larger.frame, metric, larger.phylogeny, threads=1, **settings)
    same = average_distance(larger.frame, metric, larger.phylogeny, threads=2, **settings)
    assert same == expected
    shuffled = larger.frame.sample(frac=1, random_state=0).sample(frac=1, random_state=1, axis=1)
    actual = average_distance(shuffled, metric, larger.phylogeny, **settings)
    assert_close(actual.filter(expected.ids).data, expected.data, 1e-12)


@pytest.mark.parametrize("depth", [0, 400])
@pytest.mark.parametrize("metric", METRICS)
def test_between_two_sets_is_a_block_of_the_whole(larger, metric, depth, monkeypatch):
    monkeypatch.setattr(measure, "BLOCK_ROWS", 30)
    table = as_table(larger.table)
    ruler = Measure.for_table(table, metric, larger.phylogeny, Rarefaction(depth, 3))
    samples, anchors = table.take(slice(80)), table.take(slice(80, None))
    block = between(ruler, samples, anchors)
    assert_close(block, ruler.within(table).to_square()[:80, 80:], 1e-12)
    assert np.array_equal(between(ruler, samples.take(slice(41, 42)), anchors)[0], block[41])


@pytest.mark.parametrize("metric", sorted(set(METRICS) - {"aitchison"}))
def test_other_samples_and_features_do_not_matter(study, metric):
    frame = study.frame
    frame.iloc[:10, ::3] = 0
    few = frame.iloc[:10].loc[:, lambda part: part.any()]
    settings = {"sampling_depth": 50, "iterations": 3}
    whole = average_distance(frame, metric, study.phylogeny, **settings)
    part = average_distance(few, metric, study.phylogeny, **settings)
    assert_close(part.data, whole.filter(part.ids).data, 1e-12)


@pytest.mark.parametrize("depth", [0, 400])
@pytest.mark.parametrize("metric", METRICS)
def test_single_precision_keeps_its_digits(larger, metric, depth, monkeypatch):
    monkeypatch.setattr(measure, "BAND_ENTRIES", 5000)
    table = as_table(larger.table)
    ruler = Measure.for_table(
        table, metric, larger.phylogeny, Rarefaction(depth, 5 if depth else 1)
    )
    single = ruler.within(table, np.float32).values
    assert single.dtype == np.float32
    np.testing.assert_allclose(single, ruler.within(table).values, rtol=3e-7)


def test_single_precision_does_not_drift_over_many_equal_values():
    counts = np.ones((3, 40_000))
    counts[0, :10_000] = counts[1, 10_000:20_000] = 0
    table = as_table(pd.DataFrame(counts))
    single = Measure.for_table(table, "braycurtis").within(table, np.float32).to_square()
    assert_close(squareform(single), [1 / 3, 1 / 4, 1 / 4], 1e-5)


@pytest.mark.parametrize("metric", UNIFRACS)
def test_single_precision_keeps_short_branches_beside_a_very_long_one(metric):
    tree = skbio.TreeNode.read(["((a:0.1,b:0.3):0.7,c:0.2,d:1e9);"])
    table = as_table(pd.DataFrame([[1, 2, 0, 0], [3, 0, 1, 0], [0, 0, 1, 1]], columns=list("abcd")))
    ruler = Measure.for_table(table, metric, tree)
    np.testing.assert_allclose(ruler.within(table, np.float32).values, ruler.within(table).values)


@pytest.mark.parametrize("metric", ["jaccard", "aitchison"])
def test_samples_that_have_just_the_depth_are_measured_once(metric, monkeypatch):
    counts = np.random.default_rng(0).multinomial(60, np.full(30, 1 / 30), 12)
    table = as_table(pd.DataFrame(counts))
    expected = average_distance(table, metric, sampling_depth=0).data
    monkeypatch.delattr(Rarefaction, "_draw")
    ruler = Measure.for_table(table, metric, None, Rarefaction(60, 10**9))
    assert_close(ruler.within(table).to_square(), expected, 1e-14)
    assert_close(ruler.part(table, range(10**8)).to_square(), expected / 10, 1e-14)
    assert_close(between(ruler, table, table), expected, 1e-14)


def test_large_tables_share_out_the_work_differently_to_the_same_end(larger, monkeypatch):
    arguments = (larger.table, "weighted_unifrac", larger.phylogeny)
    expected = average_distance(*arguments, sampling_depth=400, iterations=7)
    monkeypatch.setattr(measure, "FEW_SAMPLES", 0)
    monkeypatch.setattr(csr, "FEWEST_ENTRIES", 100)
    assert average_distance(*arguments, sampling_depth=400, iterations=7) == expected


def test_single_precision_holds_nothing_else_of_that_size():
    table = as_table(pd.DataFrame(np.random.default_rng(0).integers(1, 9, (4000, 5))))
    ruler = Measure.for_table(table, "braycurtis")
    ruler.within(table.take(slice(3)))
    tracemalloc.start()
    triangle = ruler.within(table, np.float32)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * triangle.values.nbytes


@pytest.mark.parametrize("scale", [1e-50, 1e50])
def test_single_precision_refuses_what_it_cannot_hold(study, scale):
    table = as_table(study.frame * scale)
    with pytest.raises(ValueError, match="single precision"):
        Measure.for_table(table, "euclidean").within(table, np.float32)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_unit_of_the_table(study, scale):
    for metric, factor in (("braycurtis", 1), ("euclidean", scale)):
        expected = average_distance(study.frame, metric).data * factor
        assert_close(average_distance(study.frame * scale, metric).data, expected, 1e-12)


def test_euclidean_takes_negative_values_and_a_large_offset():
    X = np.random.default_rng(0).normal(size=(40, 3)) + np.array([1e9, 0, -1e9])
    assert_close(average_distance(pd.DataFrame(X), "euclidean").data, squareform(pdist(X)), 1e-13)


def test_aitchison_without_zeros_needs_no_pseudocount(study):
    shares = proportions(study.frame + 1)
    expected = squareform(pdist(clr(shares.to_numpy())))
    assert_close(average_distance(shares, "aitchison").data, expected, 1e-11)


@pytest.mark.parametrize("metric", ["braycurtis", "jaccard", "aitchison"])
def test_one_feature_makes_every_sample_alike(metric):
    frame = pd.DataFrame({"é": [1, 2, 3]}, index=["α", "β", "γ"])
    result = average_distance(frame, metric, sampling_depth=0)
    assert result.ids == ("α", "β", "γ") and not result.data.any()


def test_inputs_are_not_modified(study):
    table, newick = study.table.copy(), str(study.phylogeny)
    average_distance(table, "weighted_unifrac", study.phylogeny, sampling_depth=100, iterations=2)
    assert table == study.table and str(study.phylogeny) == newick


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([[1, 2], [3, 4]], {"metric": "bray"}, "`metric` is 'bray'"),
        ([[1, 2], [3, 4]], {"metric": "weighted_unifrac"}, "needs a `phylogeny`"),
        ([[1, 2], [0, 0]], {"metric": "braycurtis"}, "empty samples leaves 1 of 2"),
        ([[1, 2], [-1, 4]], {"metric": "aitchison"}, "negative values in 1 sample"),
        ([[1, 2], [-1, 4]], {"metric": "braycurtis"}, "negative values in 1 sample"),
        ([[0.5, 0], [0.2, 0.8]], {"metric": "aitchison"}, "`pseudocount` above 0"),
        ([[1, 2], [3, 4]], {"metric": "euclidean", "threads": -1}, "`threads` is -1"),
    ],
)
def test_bad_input_is_explained(rows, settings, message):
    with pytest.raises(ValueError, match=message):
        average_distance(pd.DataFrame(rows), **settings)


def test_too_many_samples_are_refused_at_once(monkeypatch):
    monkeypatch.setattr(resources, "available_memory", lambda: 10**9)
    with pytest.raises(MemoryError, match=r"20,000 samples needs about 4\.8 GB.*landmarks"):
        average_distance(pd.DataFrame(np.ones((20_000, 2))), "braycurtis")
