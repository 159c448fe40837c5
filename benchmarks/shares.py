"""What the shares of the axes cost, how close their estimates are, and how much taxa hold.

Name functions, as in `shares.py fewer_draws`, to run only those.
"""

import sys
import tracemalloc
from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import compare, report, timed

import q2_duality as qd
from q2_duality.core.axes.gower import Gower
from q2_duality.core.data.table import as_table
from q2_duality.core.data.taxonomy import Taxonomy
from q2_duality.core.distances.measure import Measure
from q2_duality.core.duality import shares
from q2_duality.core.linalg.bases import span
from q2_duality.core.preparation.rarefaction import Rarefaction
from q2_duality.core.support.resources import use_threads

# isort: split
from support import load_metadata, load_table, load_taxonomy, load_tree


def splitter(table, measure, repeats=3):
    """The seconds that the distances take, and a function that splits their first three axes."""
    seconds, distances = timed(lambda: measure.within(table, np.float32), repeats)
    gower = Gower(distances, table.samples)
    bases = np.hsplit(gower.leading_axes(3)[1], 3)
    return seconds, lambda: shares.distance_shares(measure, table, bases, gower, measured=True)


def peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def cost_and_error():
    table, tree = as_table(load_table("hmp-v35")), load_tree("hmp-v35")
    genera = Taxonomy(table.features, load_taxonomy("hmp-v35")).at("genus")
    for metric in ("weighted_unifrac", "unweighted_unifrac", "braycurtis"):
        measure = Measure.for_table(table, metric, tree)
        _, split_half = splitter(table.take(slice(None, None, 2)), measure)
        split_half()  # compiles
        distances, split = splitter(table, measure)
        seconds, exact = timed(split)
        value = f"{seconds:.2f} s, {seconds / distances:.1f} times the distances"
        target = ("4 times", seconds <= 4 * distances) if metric == "weighted_unifrac" else ()
        report(f"hmp-v35, shares of three axes, {metric}", value, *target)
        if target:
            half, whole = peak_megabytes(split_half), peak_megabytes(split)
            value = f"{half:.0f} MB and {whole:.0f} MB"
            report("their memory, on half and on all", value, "linear", whole < 2.2 * half)
        with patch.object(shares, "MOST_EXACT", 2000):
            rough = split()
        worst = np.abs(genera.sums(rough.values - exact.values)).max()
        value = f"worst genus off by {100 * worst:.1f} points; stated {100 * rough.error:.1f}"
        report(f"from 2,000 samples, {metric}", value)


def fewer_draws():
    """Shares from the fewest rarefactions, against those from all 100."""
    for study, step, depth in (("hmp-v35", 4, 500), ("ecam", 1, 1000), ("global-gut", 1, 2000)):
        table, tree = as_table(load_table(study)), load_tree(study)
        table = table.take(np.flatnonzero(table.totals >= depth)[::step])
        genera = Taxonomy(table.features, load_taxonomy(study)).at("genus")
        for metric in ("weighted_normalized_unifrac", "unweighted_unifrac", "braycurtis"):
            measure = Measure.for_table(table, metric, tree, Rarefaction(depth, 100))
            _, split = splitter(table, measure, repeats=1)
            with patch.object(shares, "_CHEAP", 10**15):
                exact = split()
            with patch.object(shares, "_CHEAP", 0):
                rough = split()
            misses = 100 * (rough.values - exact.values)
            report(
                f"{len(table.samples):,} of {study}, 10 rarefactions, {metric}",
                f"worst feature off by {np.abs(misses).max():.2f} points, worst genus by "
                f"{np.abs(genera.sums(misses)).max():.2f}; stated {100 * rough.error:.2f}",
            )


def many_columns():
    table, tree = as_table(load_table("hmp-v35")), load_tree("hmp-v35")
    measure = Measure.for_table(table, "weighted_normalized_unifrac", tree)
    gower = Gower(measure.within(table, np.float32), table.samples)
    metadata = load_metadata("hmp-v35").to_dataframe()
    sites = pd.get_dummies(metadata.loc[table.samples, "HMPbodysubsite"])
    Q = span((sites - sites.mean()).to_numpy(float))
    one, every = (
        timed(lambda B=B: shares.distance_shares(measure, table, [B], gower, measured=True))[0]
        for B in (Q[:, :1], Q)
    )
    case = f"hmp-v35, shares of a variable of {Q.shape[1]} columns"
    compare(case, every, one, "one column")


def held_by_the_leading_ten():
    for study, metric in (("88-soils", "weighted_unifrac"), ("global-gut", "unweighted_unifrac")):
        model = qd.ordinate(load_table(study), metric, load_tree(study), sampling_depth=0)
        features, genera = (
            qd.by_taxon(model, load_taxonomy(study), level)["axis_1_share"].nlargest(10).sum()
            for level in ("feature", "genus")
        )
        value = f"ten features {features:.1%}, ten genera {genera:.1%}"
        report(f"{study}, axis 1 of {metric}", value)


if __name__ == "__main__":
    for part in (cost_and_error, fewer_draws, many_columns, held_by_the_leading_ten):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with use_threads(None):
                part()
