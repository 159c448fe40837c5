"""Trees as users have them."""

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from distance_peers import UNIFRACS
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, proportions

from q2_duality import DualityWarning, average_distance
from q2_duality.io.newick import parse_newick

COUNTS = pd.DataFrame(
    [[5, 0, 0, 1], [0, 3, 3, 0], [1, 1, 1, 9], [2, 0, 0, 0], [0, 0, 4, 4]], columns=list("abcd")
)
PLAIN = "((a:1,b:2):3,(c:4,d:5):6);"


def tree_node(newick, **options):
    return skbio.TreeNode.read([newick], format="newick", **options)


def unifrac(frame, tree, metric="weighted_unifrac"):
    return average_distance(frame, metric, tree, sampling_depth=0).data


def by_definition(shares, lengths, metric):
    """UniFrac from each sample's share of reads beneath each branch (Lozupone et al. 2007)."""
    a, b = shares[:, None], shares[None]
    if metric == "unweighted_unifrac":
        return (((a > 0) ^ (b > 0)) @ lengths) / (((a > 0) | (b > 0)) @ lengths)
    if metric == "generalized_unifrac":  # Chen et al. 2012
        weights = np.sqrt(a + b) * lengths
        return (weights * np.abs(a - b) / (a + b).clip(min=1e-300)).sum(axis=2) / weights.sum(2)
    distances = np.abs(a - b) @ lengths
    return distances if metric == "weighted_unifrac" else distances / ((a + b) @ lengths)


def assert_follows_the_definition(newick):
    tree, shares = tree_node(newick), proportions(COUNTS)
    nodes = list(tree.preorder(include_self=False))
    tips = [[tip.name for tip in node.preorder() if tip.is_tip()] for node in nodes]
    beneath = np.column_stack([shares.filter(items=names).sum(axis=1) for names in tips])
    for metric in UNIFRACS:
        expected = by_definition(beneath, np.array([node.length for node in nodes]), metric)
        for reading in (tree, parse_newick(newick)):
            assert_close(unifrac(COUNTS, reading, metric), expected, 1e-13)


@pytest.mark.parametrize(
    "newick",
    [
        PLAIN,
        "(((a:1,x:7):2,b:2):3,((y:1,z:1):1,(c:4,d:5):6):1,w:9);",
        "(a:1,b:2,(c:4,d:5,x:1,y:2):6);",
        "(((a:1,b:2):3,(c:4,d:5):6):7);",
        "((a:1,b:2):3,(c:4,d:5):6):100;",
        "((a:1,b:0):0,(c:0,d:0):6);",
        "((((a:1):1):1,b:2)c:3,(c:4,d:5)0.98:6)root;",
        "((a:1,b:2,x:1,x:1):3,(c:4,d:5,:1):6);",
        " (\n(a : 1e0, b:2[note [nested]] ) :3,\r\n('c':4,d:5):6 ) ;\n",
    ],
    ids=[
        "plain",
        "extra tips",
        "polytomies",
        "root with one child",
        "root with a length",
        "zero lengths",
        "chains and inner names",
        "unused tips repeated or unnamed",
        "spaces and comments",
    ],
)
def test_shapes(newick):
    assert_follows_the_definition(newick)


@given(st.integers(0, 2**32))
def test_random_trees(seed):
    rng = np.random.default_rng(seed)
    clades = list("abcdwxyz")
    while len(clades) > 1:
        rng.shuffle(clades)
        count = rng.integers(1, 4)
        joined = ",".join(f"{clade}:{rng.uniform(0.1, 2)}" for clade in clades[:count])
        clades[:count] = [f"({joined})"]
    assert_follows_the_definition(clades[0] + ";")


def test_ladder_50000_deep():
    depth = 50_000
    newick = "(" * depth + "t0:1" + "".join(f",t{k}:1):0.5" for k in range(1, depth + 1)) + ";"
    counts = np.random.default_rng(0).poisson(0.01, (4, depth + 1))
    frame = pd.DataFrame(counts, columns=[f"t{k}" for k in range(depth + 1)])
    shares = counts / counts.sum(axis=1, keepdims=True)
    beneath = np.hstack([shares, shares.cumsum(axis=1)[:, 1:-1]])
    lengths = np.r_[np.ones(depth + 1), np.full(depth - 1, 0.5)]
    for tree in (parse_newick(newick), tree_node(newick)):
        for metric in UNIFRACS:
            expected = by_definition(beneath, lengths, metric)
            assert_close(unifrac(frame, tree, metric), expected, 1e-11)


def test_samples_on_branches_of_no_length_are_zero_apart():
    frame = pd.DataFrame(np.eye(3), columns=list("abc"))
    for metric in UNIFRACS:
        distances = unifrac(frame, tree_node("(a:0,b:0,c:1);"), metric)
        assert distances.tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


def test_names_match_however_the_tree_was_read():
    newick = "((OTU_1:1,'it''s [b]; (c)':2):3,(two_words:4,'é_x y':5):6);"
    frame = COUNTS.set_axis(["OTU_1", "it's [b]; (c)", "two words", "é_x y"], axis=1)
    readings = [tree_node(newick), tree_node(newick, convert_underscores=False)]
    for tree in (*readings, parse_newick(newick)):
        assert_close(unifrac(frame, tree), unifrac(COUNTS, tree_node(PLAIN)), 1e-14)


def test_names_that_differ_only_by_an_underscore_survive_an_artifact(duality):
    names = dict(zip("abcd", ["a b", "a_b", "c_1", "d 1"]))
    tree = tree_node(PLAIN)
    for tip in tree.tips():
        tip.name = names[tip.name]
    frame = COUNTS.rename(columns=names, index="s{}".format)
    (result,) = duality["average_distance"](
        qiime2.Artifact.import_data("FeatureTable[Frequency]", frame),
        "weighted_unifrac",
        qiime2.Artifact.import_data("Phylogeny[Rooted]", tree),
    )
    written = result.view(skbio.DistanceMatrix).data
    assert_close(written, unifrac(COUNTS, tree_node(PLAIN)), 5e-10)  # ten digits


def test_one_tip_does_not_serve_two_features():
    frame = COUNTS.set_axis(["a b", "a_b", "c", "d"], axis=1)
    with pytest.raises(ValueError, match=r"no tip for 1 feature \('a_b'\)"):
        unifrac(frame, tree_node("(a_b:1,c:1,d:1);"))


def test_empty_features_need_no_tip():
    assert_close(unifrac(COUNTS.assign(e=0), tree_node(PLAIN)), unifrac(COUNTS, tree_node(PLAIN)))


def test_missing_lengths_count_as_zero_with_a_warning():
    with pytest.warns(DualityWarning, match="no branch length at 2 nodes"):
        actual = unifrac(COUNTS, tree_node("((a,b:2),(c:4,d:5):6);"))
    assert_close(actual, unifrac(COUNTS, tree_node("((a:0,b:2):0,(c:4,d:5):6);")))


@pytest.mark.parametrize(
    ("newick", "message"),
    [
        ("((a:1,b:2)c:3,x:1);", r"no tip for 2 features \('c', 'd'\).*filter-table"),
        ("(:1,:2);", "no tip for 4 features"),
        ("((a:1,b:2):3,(c:4,d:5,a:1):6);", r"more than one tip for 1 feature \('a'\)"),
        ("((a:1,b:-2):3,(c:4,d:nan):6);", r"negative or undefined .* 2 nodes \('b', 'd'\)"),
        ("((a,b),(c,d));", "no branch lengths"),
        ("((a:1e200,b:2):3,(c:4,d:5):6);", "Change its unit"),
    ],
)
def test_unusable_tree_is_explained(newick, message):
    with pytest.raises(ValueError, match=message):
        unifrac(COUNTS, parse_newick(newick))


def test_path_is_not_a_tree():
    with pytest.raises(TypeError, match="TreeNode"):
        unifrac(COUNTS, "tree.nwk")
