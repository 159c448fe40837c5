"""Distances and rarefaction against the `unifrac` package and scikit-learn, on the same threads.

Both sides start from a BIOM file and a Newick file, and end with a square matrix in memory.
Name metrics, as in `distances.py generalized_unifrac`, to time only one pass of those.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import biom
import numpy as np
from harness import compare, report, timed
from sklearn.metrics import pairwise_distances

from q2_duality import average_distance
from q2_duality.plugin.formats.views import read_phylogeny

# isort: split
from distance_peers import run_unifrac
from support import data, load_table, save_biom

THREADS = len(os.sched_getaffinity(0))
# The peers' slowest jobs repeat the same work, so a part is timed and scaled up.
PEER_RAREFACTIONS, PEER_ROWS = 10, 1000


def ours(table, metric, tree=None, sampling_depth=0):
    def run():
        counts, phylogeny = biom.load_table(str(table)), read_phylogeny(tree)
        return average_distance(
            counts, metric, phylogeny, sampling_depth=sampling_depth, threads=THREADS
        ).data

    return timed(run)


def scikit_learn(table, metric):
    """Up to `PEER_ROWS` rows of the matrix; on several threads it works out each row in full."""
    X = biom.load_table(str(table)).matrix_data.T.toarray(order="C")
    X = X > 0 if metric == "jaccard" else X / X.sum(axis=1, keepdims=True)
    return pairwise_distances(X[:PEER_ROWS], X, metric=metric, n_jobs=THREADS)


def one_pass(name, table, tree, targets):
    """Print a row for each metric in `targets`; return the largest disagreement."""
    errors = []
    for metric, target in targets.items():
        if metric.endswith("unifrac"):
            seconds, distances = ours(table, metric, tree)
            ((expected, peer),) = run_unifrac([(table, tree, metric)], THREADS)
            compare(f"{name}, {metric}", seconds, peer, "unifrac", target)
        else:
            seconds, distances = ours(table, metric)
            peer, expected = timed(lambda metric=metric: scikit_learn(table, metric), budget=1)
            scale = len(distances) / len(expected)
            label = "scikit-learn" + (f" (scaled from {PEER_ROWS:,} rows)" if scale > 1 else "")
            compare(f"{name}, {metric}", seconds, peer * scale, label, target)
        errors.append(np.abs(distances[: len(expected)] - expected).max() / expected.max())
    return max(errors, default=0)


def rarefactions(name, depth, folder, target=None):
    table, tree = load_table(name), data(name, "tree.nwk")
    table = table.filter(table.ids()[table.sum("sample") >= depth])
    seconds, _ = ours(save_biom(table, folder / name), "weighted_unifrac", tree, depth)
    start = time.perf_counter()
    drawn = [save_biom(table.subsample(depth), folder / str(k)) for k in range(PEER_RAREFACTIONS)]
    peer = time.perf_counter() - start
    jobs = [(path, tree, "weighted_unifrac") for path in drawn]
    peer += sum(taken for _, taken in run_unifrac(jobs, THREADS))
    compare(
        f"{name}, weighted_unifrac, 100 rarefactions to {depth:,}",
        seconds,
        peer * 100 / PEER_RAREFACTIONS,
        f"biom and unifrac (scaled from {PEER_RAREFACTIONS})",
        target,
    )


def dense_table(folder):
    """1,000 samples over 3,000 of hmp-v35's features, 30% full."""
    rng = np.random.default_rng(0)
    features = rng.choice(load_table("hmp-v35").ids("observation"), 3000, replace=False)
    counts = rng.geometric(0.05, (3000, 1000)) * (rng.random((3000, 1000)) < 0.3)
    return save_biom(biom.Table(counts, features, [f"s{i}" for i in range(1000)]), folder / "dense")


def main(chosen):
    targets = {"weighted_unifrac": 10, "unweighted_unifrac": 5, "braycurtis": 20, "jaccard": 20}
    no_slower = dict.fromkeys(targets, 1)
    targets["generalized_unifrac"] = no_slower["generalized_unifrac"] = 4
    if chosen:
        targets, no_slower = ({m: aims[m] for m in chosen} for aims in (targets, no_slower))
    # `unifrac` needs minutes for the generalized distances of all hmp-v35.
    slow = {m: targets.pop(m) for m in list(targets) if m == "generalized_unifrac"}
    with tempfile.TemporaryDirectory() as temporary:
        folder, errors = Path(temporary), []
        for name, step, aims in [
            ("hmp-v35", 1, targets),
            ("hmp-v35", 4, slow),
            ("global-patterns", 1, no_slower),
            ("ecam", 1, no_slower),  # not tuned on
        ]:
            table = load_table(name)
            path = save_biom(table.filter(table.ids()[::step]), folder / name)
            label = name if step == 1 else f"1 in {step} of {name}"
            errors.append(one_pass(label, path, data(name, "tree.nwk"), aims))
        tree = data("hmp-v35", "tree.nwk")
        errors.append(one_pass("simulated, 30% full", dense_table(folder), tree, no_slower))
        if not chosen:
            rarefactions("global-gut", 5000, folder, target=10)
            rarefactions("88-soils", 400, folder)  # not tuned on
    report("largest disagreement with a peer", f"{max(errors):.1e}", "1e-6", max(errors) <= 1e-6)


if __name__ == "__main__":
    main(sys.argv[1:])
