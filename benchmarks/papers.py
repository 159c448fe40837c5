"""The routes that papers take: subjects, large tests, sparse interactions and repeated tests.

Give names of the functions below to run only those. Those in FIRST run on release 0.2.0 too.
"""

import sys
import tracemalloc
import warnings

import numpy as np
import pandas as pd
from harness import compare, report, timed

import q2_duality as qd

# isort: split
from large_studies import resampled
from support import data, load_metadata, load_table, load_taxonomy, random_counts, run_r

METRICS = ["braycurtis", "jaccard", "unweighted_unifrac", "weighted_unifrac", "generalized_unifrac"]


def subjects():
    import qiime2
    from qiime2.plugins.duality.pipelines import analyze

    make, metadata = qiime2.Artifact.import_data, load_metadata("hmp-v35")
    inputs = (
        make("FeatureTable[Frequency]", load_table("hmp-v35")),
        metadata,
        make("Phylogeny[Rooted]", str(data("hmp-v35", "tree.nwk"))),
        make("FeatureData[Taxonomy]", load_taxonomy("hmp-v35")),
    )
    terms = {"variables": "HMPbodysubsite,sex", "covariates": "RUNCENTER"}
    host = metadata.get_column("hostsubjectid")
    seconds, _ = timed(lambda: analyze(*inputs, **terms, subject=host), 2, 30)
    report("analyze, hmp-v35, subsite and sex given centre, with subjects", f"{seconds:.1f} s")


def large(samples=15_000):
    table, rng = resampled("hmp-v35", samples)[0], np.random.default_rng(1)
    distances = qd.average_distance(table, "braycurtis")
    columns = {"group": rng.choice(list("abc"), samples), "age": rng.random(samples)}
    arguments = table, distances, pd.DataFrame(columns, table.ids()), "group", "age"
    tracemalloc.start()
    qd.constrain(*arguments)
    peak = tracemalloc.get_traced_memory()[1] / samples**2
    tracemalloc.stop()
    seconds, _ = timed(lambda: qd.constrain(*arguments), 1)
    figures = f"{seconds:.1f} s, {peak:.1f} bytes a cell beyond the input"
    report(f"constrain, {samples:,} samples, three groups and a covariate", figures, "6", peak <= 6)


def sparse_interaction():
    table = random_counts(0, 400, 60) + 20
    columns = {"a": np.arange(400) // 10, "b": np.random.default_rng(0).integers(80, size=400)}
    metadata = pd.DataFrame(columns, table.index).astype(str)
    distances = qd.average_distance(table, "braycurtis")
    seconds, _ = timed(lambda: qd.constrain(table, distances, metadata, "a*b"), 2, 10)
    report("constrain, 40 by 80 levels on 400 samples", f"{seconds:.1f} s")


def repeated():
    """Our whole call against vegan's loop, whose tests are timed at two lengths and scaled."""
    (table, tree), rng = resampled("hmp-v35", 2000), np.random.default_rng(1)
    columns = {
        f"c{k}": rng.choice(list("abc"), 2000) if k % 2 else rng.random(2000) for k in range(50)
    }
    metadata = pd.DataFrame(columns, table.ids())
    sites = metadata.assign(site=np.arange(2000) % 10)
    script = """
        square <- as.matrix(d); d <- as.dist(square); k <- m$site == 0
        once <- function(d, x, count) system.time(adonis2(d ~ x, permutations=count))[[3]]
        whole <- function(x) { few <- once(d, x, 9); few + (once(d, x, 49) - few) * 990 / 40 }
        group <- once(as.dist(square[k, k]), m$c1[k], 999)
        c(whole(m$c0), whole(m$c1), group)
    """
    distances = qd.average_distance(table, "braycurtis").to_data_frame()
    number, factor, group = run_r("vegan", script, d=distances, m=sites).iloc[:, 0]
    others = {"metric": METRICS[0], "other_metrics": METRICS[1:], "sampling_depth": 0}
    for case, inputs, settings, peer in (
        ("screen of 50 columns", [metadata], {"screen": "all"}, 25 * (number + factor)),
        ("by over 10 groups", [sites], {"variables": "c1", "by": "site"}, factor + 10 * group),
        ("five metrics", [metadata, tree], {"variables": "c1", **others}, 5 * factor),
    ):
        ours, _ = timed(lambda i=inputs, s=settings: qd.analyze(table, *i, **s), 2)
        compare(f"analyze, {case}, 2,000 samples", ours, peer, "vegan, scaled", 50)


FIRST = [subjects, large, sparse_interaction]

if __name__ == "__main__":
    warnings.simplefilter("ignore", qd.DualityWarning)
    for benchmark in (*FIRST, repeated):
        if not sys.argv[1:] or benchmark.__name__ in sys.argv:
            benchmark()
