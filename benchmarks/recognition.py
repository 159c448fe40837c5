"""How often `auto` finds the transform that suits a matrix or a map, and `metric` is refused."""

import warnings
from collections import defaultdict

import biom
import numpy as np
import pandas as pd
from harness import report
from rpca_peer import run_rpca
from sklearn.manifold import TSNE
from support import has_tree, load_frame, load_tree, scipy_distances

import q2_duality as qd
from q2_duality.core.data.phylogeny import as_phylogeny
from q2_duality.core.data.table import as_table
from q2_duality.core.distances.candidates import Candidates
from q2_duality.core.distances.identity import exact_measures, require_agreement
from q2_duality.core.distances.metrics import METRICS
from q2_duality.core.distances.recognition import transform_for_distances, transform_for_map
from q2_duality.core.preparation.rarefaction import Rarefaction
from q2_duality.core.preparation.transforms import Transform

STUDIES = (
    *("tobacco", "moving-pictures", "throat", "88-soils", "global-patterns", "global-gut"),
    *("ecam", "hmp-v35", "enterotype", "dune", "varespec"),
)
MOST_SAMPLES, MOST_IN_RPCA = 300, 100


# For each case: whether the true `metric` was accepted, and whether each false one was.
ACCEPTED = defaultdict(list)


def recognise_distances(table, D, case=None, metric=None, **options):
    """The transform, and the metric if it matches exactly."""
    tried = Candidates(table, **options)
    exact = exact_measures(D, tried)
    for name in tried.measures if case else ():
        accepted = True
        try:
            if all(each.metric != name for each in exact):
                require_agreement(name, D, tried, exact)
        except ValueError:
            accepted = False
        ACCEPTED[case, name == metric].append(accepted)
        if accepted != (name == metric):
            print(f"{metric}, {case}: {name} {'accepted' if accepted else 'refused'}")
    if exact:
        return Transform(METRICS[exact[0].metric].transform), exact[0].metric
    return transform_for_distances(D, tried).transform, None


def recognise_map(table, points, orthogonal):
    return transform_for_map(points, Candidates(table), orthogonal=orthogonal).transform, None


def of_metric(table, tree, metric, depth):
    """(case, what was recognised) for one matrix and its maps."""
    own_tree = tree if METRICS[metric].needs_tree else None
    pseudocount = None if table.holds_counts else table.values.data.min() / 2
    distances = qd.average_distance(
        table,
        metric,
        own_tree,
        pseudocount,
        sampling_depth=depth,
        iterations=1,
        random_seed=1,
        threads=1,
    )
    table, D = table.select(pd.Index(distances.ids), "matrix"), distances.data
    case = "matrix, rarefied, depth not given" if depth else "matrix, not rarefied"
    yield case, recognise_distances(table, D, case, metric, phylogeny=tree)
    if depth:  # with another seed, as for a matrix from another program
        case, stated = "matrix, rarefied, depth given", Rarefaction(depth, 10)
        yield case, recognise_distances(table, D, case, metric, phylogeny=tree, rarefaction=stated)
    if own_tree:
        yield "UniFrac matrix, no tree", recognise_distances(table, D)

    def of_map(points, orthogonal=True):
        return recognise_map(table, np.asarray(points, dtype=float), orthogonal=orthogonal)

    axes = qd.pcoa(distances, len(D) - 1, threads=1).samples
    yield "PCoA, all axes", of_map(axes)
    yield "PCoA, three axes", of_map(axes.iloc[:, :3])
    yield "NMDS", of_map(qd.nmds(distances, restarts=0, threads=1).samples)
    if not depth:
        tsne = TSNE(perplexity=min(30, len(D) // 4), metric="precomputed", init="random")
        yield "t-SNE", of_map(tsne.set_params(random_state=0).fit_transform(D), orthogonal=False)


def trials(study):
    """(case, metric, the right transforms, what was recognised)."""
    frame = load_frame(study)
    frame = frame[frame.sum(axis=1) > frame.sum(axis=1).median() / 100]
    frame = frame.sample(min(len(frame), MOST_SAMPLES), random_state=1)
    frame = frame.loc[:, frame.any()]
    table = as_table(frame)
    tree = as_phylogeny(load_tree(study)) if has_tree(study) else None
    # A table that is already even is rarefied further.
    depth = int(np.quantile(table.totals, 0.1) if np.ptp(table.totals) else table.totals[0] / 2)
    depths = [0, depth] if table.holds_reads and depth > 100 else [0]
    for name, metric in METRICS.items():
        for depth in depths if tree or not metric.needs_tree else []:
            right = {metric.transform}
            if metric.transform == "none" and (
                depth or np.allclose(table.totals, table.totals[0], 1e-3)
            ):
                right.add("relative-abundance")  # the same but for the unit
            if name == "generalized_unifrac":  # it lies between the two
                right.add("relative-abundance")
            for case, found in of_metric(table, tree, name, depth):
                yield case, name, right, found
    found = recognise_distances(table, scipy_distances(frame, "braycurtis").data, phylogeny=tree)
    yield "Bray-Curtis of raw counts", "braycurtis", {"relative-abundance"}, found
    if len(depths) > 1:
        few = frame[:MOST_IN_RPCA].loc[:, lambda part: part.sum() >= 10]
        points = run_rpca(biom.Table(few.T.to_numpy(), few.columns, few.index)).samples
        found = recognise_map(as_table(few.loc[points.index]), points.to_numpy(), orthogonal=True)
        yield "RPCA", "rpca", {"robust-clr", "clr"}, found


if __name__ == "__main__":
    warnings.simplefilter("ignore", qd.DualityWarning)
    cases = defaultdict(list)
    for study in STUDIES:
        for case, metric, right, (transform, named) in trials(study):
            cases[case].append((transform.name in right, named is not None))
            if transform.name not in right or named not in (None, metric):
                print(f"{study}, {metric}, {case}: {transform.name}, named {named}")
    for case, results in cases.items():
        hits, identified = np.sum(results, axis=0)
        report(case, f"{hits} of {len(results)} right, {identified} named")
    for (case, true), accepted in sorted(ACCEPTED.items()):
        report(
            f"{case}: {'true' if true else 'false'} `metric`",
            f"{sum(accepted)} of {len(accepted)} accepted",
        )
