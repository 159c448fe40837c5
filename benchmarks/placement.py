"""`project`: its speed against recomputing everything, and its accuracy on held-out samples."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import skbio
from harness import compare, report, timed

import q2_duality as qd

# isort: split
from distance_peers import run_unifrac
from large_studies import resampled
from support import data, load_table, load_tree, save_biom


def split(table, held):
    return table.filter(held, invert=True, inplace=False), table.filter(held, inplace=False)


def speed():
    table, tree = load_table("hmp-v35"), load_tree("hmp-v35")
    ids = np.random.default_rng(0).permutation(table.ids())[:5100]
    table = table.filter(ids)
    old, new = split(table, ids[:100])
    model = qd.ordinate(old, "weighted_unifrac", tree)
    with tempfile.TemporaryDirectory() as folder:
        job = save_biom(table, Path(folder, "all")), data("hmp-v35", "tree.nwk"), "weighted_unifrac"
        ((distances, peer),) = run_unifrac([job], 2)
    peer += timed(lambda: skbio.stats.ordination.pcoa(skbio.DistanceMatrix(distances)), 1)[0]
    for route, options in (("exact", {"reference_table": old, "phylogeny": tree}), ("ridge", {})):
        seconds, _ = timed(lambda options=options: model.project(new, **options))
        compare(f"100 onto 5,000, {route}", seconds, peer, "unifrac and scikit-bio", 50)
    times = []
    for count in (2000, 20000):
        batch, _ = resampled("hmp-v35", count)
        times.append(timed(lambda batch=batch: model.project(batch, None, old, tree), 1)[0])
    report("2,000 and 20,000 onto 5,000, exact", f"{times[0]:.2g} s, {times[1]:.2g} s")


def accuracy(study, metric, least, splits):
    """Over several random splits, each holding out a fifth."""
    table, tree = load_table(study), load_tree(study)
    spread, missed, stated = 0, 0, 0
    for seed in range(splits):
        ids = np.random.default_rng(seed).permutation(table.ids())
        held = ids[: len(ids) // 5]
        old, new = split(table, held)
        model = qd.ordinate(old, metric, tree)
        ridge, exact = model.project(new).loc[held], model.project(new, None, old, tree).loc[held]
        spread += exact.iloc[:, :3].var().to_numpy()
        missed += ((ridge.iloc[:, :3] - exact.iloc[:, :3]) ** 2).mean().to_numpy()
        stated += ridge.filter(like="error_").iloc[0].to_numpy() ** 2
    r_squared, ratio = 1 - missed / spread, np.sqrt(stated / missed)
    case = f"{study}, {splits} splits: ridge"
    report(f"{case} R²", r_squared.round(3), least, (r_squared >= least).all())
    report(f"{case} stated / observed error", ratio.round(2), "25%", abs(ratio - 1).max() <= 0.25)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="skbio")
    warnings.simplefilter("ignore", qd.DualityWarning)
    speed()
    accuracy("throat", "weighted_normalized_unifrac", 0, 10)  # a small study, with no target
    accuracy("global-gut", "weighted_normalized_unifrac", [0.98, 0.95, 0.94], 10)
    accuracy("hmp-v35", "unweighted_unifrac", [0.95, 0.95, 0.78], 3)
