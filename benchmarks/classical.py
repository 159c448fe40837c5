"""PCA, CA, DCA and NMDS against vegan, scikit-bio and scikit-learn.

The code was tuned on hmp-v35. The tables and UniFrac distances of ecam were not used for that.
`classical.py large_pca` runs only that part.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import compare, measured, report, timed
from large_studies import resampled
from support import load_table, load_tree

import q2_duality as duality
from q2_duality.core.data.table import as_table
from q2_duality.core.linalg.eigen import singular_triplets
from q2_duality.core.preparation.transforms import Transform
from q2_duality.core.support.resources import use_threads

# Full decompositions of hmp-v35 take many minutes, so they are stopped and give a lower bound.
PATIENCE = 12


def peer(command, patience):
    """The numbers that `command` prints after its first line, or None if it is out of time."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        try:
            process.wait(patience)
        except subprocess.TimeoutExpired:
            process.kill()
            return None
        if process.returncode:
            raise RuntimeError(f"{command[0]} failed")
        return [float(word) for word in process.stdout.read().split()]


def vegan(call, patience=None, value="0", prepare="", **matrices):
    """[seconds, value] of the R expression `call`, whose result is `fit`."""
    with tempfile.TemporaryDirectory() as folder:
        lines = ["suppressMessages(library(vegan))"]
        for name, matrix in matrices.items():
            np.asarray(matrix, float).T.tofile(f"{folder}/{name}")
            read = f"readBin('{folder}/{name}', 'double', {matrix.size})"
            lines.append(f"{name} <- matrix({read}, {len(matrix)})")
        lines += [prepare, "cat('ready\\n')", "flush(stdout())"]
        lines.append(f"seconds <- system.time(fit <- suppressWarnings({call}))[[3]]")
        lines.append(f"cat(seconds, format({value}, digits=12))")
        Path(folder, "script.R").write_text("\n".join(lines))
        return peer(["Rscript", f"{folder}/script.R"], patience)


def skbio_ca(counts):
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/x.npy", counts)
        script = f"""import time, numpy, pandas, skbio.stats.ordination
x = pandas.DataFrame(numpy.load('{folder}/x.npy')); print(flush=True); start = time.perf_counter()
skbio.stats.ordination.ca(x); print(time.perf_counter() - start)"""
        return peer([sys.executable, "-c", script], PATIENCE)


def compare_with_patience(case, ours, result, name, target):
    seconds, name = (result[0], name) if result else (PATIENCE, f"{name}, stopped unfinished")
    compare(case, ours, seconds, name, target)


def arpack_pca(table):
    """scikit-learn's sparse PCA of relative abundances, from the same biom table."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import normalize

    return PCA(3, svd_solver="arpack").fit_transform(normalize(table.matrix_data.T.tocsr(), "l1"))


def our_solve(table):
    """The part of `pca` that `arpack_pca` does too."""
    with use_threads(None):
        return singular_triplets(Transform("relative-abundance")(as_table(table)).centred(), 3)


def table_methods(study, targets):
    import sklearn

    table = load_table(study).remove_empty()
    counts = table.matrix_data.T.toarray()
    fifty, one, two = (50, 1, 2) if targets else (None, None, None)

    ours, _ = timed(lambda: duality.pca(table, "relative-abundance"), 7)
    rda = vegan("rda(x)", PATIENCE, prepare="x <- x / rowSums(x)", x=counts)
    compare_with_patience(f"PCA, {study}", ours, rda, "vegan::rda", fifty)
    if tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 4):  # sparse input from 1.4
        theirs, _ = timed(lambda: arpack_pca(table), 7)
        compare(f"PCA, {study}", ours, theirs, "scikit-learn ARPACK", one)
        solve, _ = timed(lambda: our_solve(table), 7)
        compare(f"PCA, {study}, copying and solving alone", solve, theirs, "scikit-learn ARPACK")

    ours, _ = timed(lambda: duality.ca(table), 7)
    cca = vegan("cca(x)", PATIENCE, x=counts)
    compare_with_patience(f"CA, {study}", ours, cca, "vegan::cca", fifty)
    compare_with_patience(f"CA, {study}", ours, skbio_ca(counts), "scikit-bio", fifty)

    ours, _ = timed(lambda: duality.dca(table))
    compare(f"DCA, {study}", ours, vegan("decorana(x)", x=counts)[0], "vegan::decorana", two)


def large_pca():
    for study, features in (("hmp-v35", None), ("hmp-v35", 20_000), ("global-gut", None)):
        table, _ = resampled(study, 100_000, features)
        case = f"PCA, 100,000 x {table.shape[0]:,} from {study}"
        ours, _ = timed(lambda table=table: duality.pca(table, "relative-abundance"), 5, 15)
        solve, _ = timed(lambda table=table: our_solve(table), 5)
        theirs, _ = timed(lambda table=table: arpack_pca(table), 5, 15)
        compare(case, ours, theirs, "scikit-learn ARPACK", 1)
        compare(f"{case}, copying and solving alone", solve, theirs, "scikit-learn ARPACK")


def distances_of(study, metric):
    phylogeny = load_tree(study) if "unifrac" in metric else None
    return duality.average_distance(load_table(study), metric, phylogeny, sampling_depth=0)


def same_start(case, distances, target=None):
    ours, model = timed(lambda: duality.nmds(distances, restarts=0))
    start = duality.pcoa(distances, 2).samples.to_numpy()
    theirs, stress = vegan(
        "monoMDS(d, y)", value="fit$stress", prepare="d <- as.dist(d)", d=distances.data, y=start
    )
    compare(f"NMDS from the PCoA, {case}", ours, theirs, "vegan::monoMDS", target)
    lower = model.stress <= stress
    report(f"its stress, {case}", f"{model.stress:.7f}", f"at most {stress:.7f}", lower)


def restarts_alone(case, distances):
    """Without `metaMDS`, which takes a minute at this size."""
    seconds, model = timed(lambda: duality.nmds(distances), 1)
    made, again = model.statistics["restarts"], model.statistics["recurrences"]
    figures = f"{seconds:.1f} s, stress {model.stress:.6f}, found again {again} times in {made}"
    report(f"NMDS with restarts, {case}", figures)


def with_restarts(case, distances):
    ours, model = timed(lambda: duality.nmds(distances), 1)
    theirs, stress = vegan(
        "metaMDS(d, trace=0)",
        value="fit$stress",
        prepare="d <- as.dist(d); set.seed(1)",
        d=distances.data,
    )
    compare(f"NMDS with restarts, {case}", ours, theirs, "vegan::metaMDS")
    close = model.stress <= stress + 1e-4
    report(f"its stress, {case}", f"{model.stress:.5f}", f"at most {stress:.5f} + 1e-4", close)


def nmds_memory(distances):
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/d.npy", distances.data)
        load = f"""import numpy, skbio, q2_duality
d = skbio.DistanceMatrix(numpy.load('{folder}/d.npy'), validate=False)"""
        idle, base = measured(sys.executable, "-c", load)
        seconds, peak = measured(sys.executable, "-c", f"{load}; q2_duality.nmds(d, restarts=0)")
    extra = (peak - base) / 1e9
    figures = f"{extra:.2f} GB, {seconds - idle:.1f} s"
    report("NMDS of all hmp-v35, beyond its input", figures, "under 1 GB", extra < 1)


def main():
    table_methods("hmp-v35", targets=True)
    table_methods("ecam", targets=False)
    large_pca()
    duality.nmds(distances_of("throat", "braycurtis"))  # so that no timing includes compiling
    for metric in ("weighted_normalized_unifrac", "unweighted_unifrac"):
        distances = distances_of("hmp-v35", metric)
        chosen = np.random.default_rng(0).choice(distances.ids, 2000, replace=False)
        same_start(f"2,000 of hmp-v35, {metric}", distances.filter(chosen), 5)
        restarts_alone(f"2,000 of hmp-v35, {metric}", distances.filter(chosen))
    nmds_memory(distances)
    same_start("ecam, unweighted_unifrac", distances_of("ecam", "unweighted_unifrac"))
    with_restarts("global-gut, braycurtis", distances_of("global-gut", "braycurtis"))
    with_restarts("ecam, unweighted_unifrac", distances_of("ecam", "unweighted_unifrac"))


if __name__ == "__main__":
    large_pca() if sys.argv[1:] == ["large_pca"] else main()
