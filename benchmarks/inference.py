"""Speed and memory of `constrain` and `bootstrap`."""

import tracemalloc
import warnings

import numpy as np
from harness import compare, report, timed
from support import load_frame, load_metadata, proportions, run_r

from q2_duality import DualityWarning, average_distance, bootstrap, constrain, decompose
from q2_duality.core.data.table import as_table


def study(name, columns=(), samples=None):
    """Counts, their Bray-Curtis distances and complete metadata."""
    frame, metadata = load_frame(name), load_metadata(name).to_dataframe()[list(columns)].dropna()
    frame = frame.loc[frame.index.intersection(metadata.index)]
    frame = frame.sample(samples or len(frame), random_state=0)
    frame = frame.loc[:, frame.any()]
    distances = average_distance(proportions(frame), metric="braycurtis", sampling_depth=0)
    return frame, distances, metadata.loc[frame.index]


def against_vegan(name, columns, samples=None, timed_at=999, target=None):
    """Our whole call, loadings and feature tests included, against the tests on the distances.

    Those are PERMANOVA, and the pairs and dispersion of the first column. vegan's time is a line
    in the permutations, drawn through 9 and `timed_at`; `betadisper` itself is run once.
    """
    frame, distances, metadata = study(name, columns, samples)
    table = as_table(frame)
    ours, model = timed(lambda: constrain(table, distances, metadata, columns, independent=True))
    script = f"""
        square <- as.matrix(d)
        d <- as.dist(square)
        groups <- m[[1]]
        names <- sort(levels(groups), method="radix")
        test <- function(d, m, count) adonis2(d ~ {" + ".join(columns)}, m, count, by="margin")$F
        pair <- function(two, count) {{
            k <- groups %in% two
            test(as.dist(square[k, k]), m[k, , drop=FALSE], count)[1]
        }}
        run <- function(count) c(
            test(d, m, count)[1:ncol(m)],
            if (length(names) > 2) combn(names, 2, pair, count=count),
            permutest(spread, permutations=count)$tab$F[1])
        test(as.dist(square[1:50, 1:50]), m[1:50, , drop=FALSE], 9)  # loads what it needs
        once <- system.time(spread <- betadisper(d, groups, "centroid", bias.adjust=TRUE))[[3]]
        few <- system.time(f <- run(9))[[3]]
        many <- system.time(run({timed_at}))[[3]]
        cbind(seconds=once + few + (many - few) * 990 / {timed_at - 9}, f=f)
    """
    peer = run_r("vegan", script, d=distances.to_data_frame(), m=metadata)
    statistics = model.statistics
    pairs = [pair for pair in statistics["pairwise"] if pair["variable"] == columns[0]]
    f = [row["pseudo_f"] for row in statistics["tests"] + (pairs if len(pairs) > 1 else [])]
    np.testing.assert_allclose(f, peer["f"][:-1], rtol=1e-6)
    case = f"constrain, {name}, {len(frame):,} samples, {' + '.join(columns)}, 999 permutations"
    peer_name = "vegan" if timed_at == 999 else f"vegan, scaled from {timed_at}"
    compare(case, ours, peer["seconds"].iloc[0], peer_name, target)


def against_decompose(name):
    frame, distances, _ = study(name)
    table = as_table(frame)
    once, _ = timed(lambda: decompose(table, distances))
    ours, _ = timed(lambda: bootstrap(table, distances), repeats=1)
    case = f"200 bootstraps, {name}, {len(frame):,} samples"
    compare(case, ours, 200 * once, "200 x one decompose", 2)


def memory(name, column):
    frame, distances, metadata = study(name, [column])
    table, peaks = as_table(frame), []
    for permutations in (999, 19_999):
        tracemalloc.start()
        constrain(table, distances, metadata, column, None, permutations)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    figures = f"{peaks[0]:.0f} MB, {peaks[1]:.0f} MB"
    report("constrain at 999 and 19,999 permutations", figures, "flat", peaks[1] < 1.2 * peaks[0])


if __name__ == "__main__":
    warnings.simplefilter("ignore", DualityWarning)
    against_vegan("hmp-v35", ["HMPbodysupersite"], 2000, timed_at=79, target=20)
    against_vegan("ecam", ["delivery", "day_of_life"], timed_at=199)
    against_decompose("global-gut")
    against_decompose("88-soils")
    memory("global-gut", "COUNTRY")
