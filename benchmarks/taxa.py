"""Planted taxa found in whole real tables, beside LinDA and LDM.

LinDA is in the R package MicrobiomeStat. A peer that `Rscript` cannot load is left out.
"""

import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from harness import report, timed  # isort: skip (it puts the tests' helpers on the path)
from designs import Study, real_study
from support import r_has, run_r

from q2_duality import DualityWarning, constrain

STUDIES, LDM_STUDIES, PLANTED, WHOLE = 24, 6, 20, 10**6
LINDA = """
    x <- t(x); m$x <- factor(m$x)
    seconds <- system.time(fit <- linda(x, m, "~ x{z}{mixed}", prev.filter=0.1, verbose=FALSE))[[3]]
    data.frame(q=fit$output[[1]]$padj, seconds=seconds, row.names=rownames(fit$output[[1]]))
"""
LDM = """
    counts <- as.matrix(x[, colSums(x > 0) >= 5])  # as its authors advise
    seconds <- system.time(fit <- ldm(counts{given} ~ group, data=transform(m, group=m$x), seed=1,
        fdr.nominal=0.05, test.omni3=TRUE, n.rej.stop=20, n.cores=1, verbose=FALSE))[[3]]
    data.frame(q=drop(fit$q.otu.omni3), seconds=seconds)
"""


def _drawn(rng, name, level, samples, *columns, keep=None):
    counts, metadata = real_study(name, level, *columns)
    metadata = metadata[counts.sum(axis=1) >= 500] if keep is None else keep(metadata)
    metadata = metadata.iloc[rng.permutation(len(metadata))[:samples]]
    return counts.loc[metadata.index], metadata


def _study(counts, cases, **columns):
    columns = {name: np.asarray(values) for name, values in columns.items()}
    metadata = pd.DataFrame({"x": np.where(cases, "case", "control"), **columns}, counts.index)
    counts = counts.loc[:, counts.any() | (counts.columns == "other")]
    counts = counts.set_axis([*(f"t{j}" for j in range(counts.shape[1] - 1)), "other"], axis=1)
    return Study(counts, metadata, np.asarray(cases), covariates="z" if "z" in columns else None)


def independent(name, level, samples, covariate=None, *columns, keep=None):
    def make(rng):
        wanted = [*filter(None, [covariate]), *columns]
        counts, metadata = _drawn(rng, name, level, samples, *wanted, keep=keep)
        given = {"z": metadata[covariate]} if covariate else {}
        return _study(counts, rng.permutation(len(counts)) % 2 == 0, **given)

    return make


def infants(within):
    def make(rng):
        columns = "host_subject_id", "month", "mom_child"
        counts, metadata = _drawn(
            rng, "ecam", "genus", 300, *columns, keep=lambda m: m[m["mom_child"] == "C"]
        )
        host = pd.factorize(metadata["host_subject_id"])[0]
        cases = (
            rng.random(300) < 0.5 if within else (rng.permutation(host.max() + 1) % 2 == 0)[host]
        )
        return _study(counts, cases, z=metadata["month"], host=[f"h{h}" for h in host])

    return make


def _one_tongue_each(metadata):
    tongues = metadata[metadata["HMPbodysubsite"] == "Tongue_dorsum"]
    return tongues.drop_duplicates("hostsubjectid")


# The method was chosen on the first four.
DESIGNS = {
    "throat, features": independent("throat", WHOLE, 60),
    "80 of global-gut, genera, with age": independent("global-gut", "genus", 80, "AGE"),
    "300 of ecam, genera, between infants": infants(within=False),
    "300 of ecam, genera, within infants": infants(within=True),
    "88-soils, genera, with pH": independent("88-soils", "genus", 88, "ph"),
    "80 tongues of hmp-v35, features": independent(
        "hmp-v35", WHOLE, 80, None, "HMPbodysubsite", "hostsubjectid", keep=_one_tongue_each
    ),
}


def moved(values, cases, chosen, rng):
    """In the cases, ten taxa lose three quarters of their reads to ten others."""
    lowered, raised = (np.ix_(cases, half) for half in np.split(chosen, 2))
    reads = rng.binomial(values[lowered], 0.75)
    values[lowered] -= reads
    values[raised] += reads


def thinned(values, cases, chosen, rng):
    """Ten taxa lose three quarters in the cases, and ten in the controls, to an unscored one."""
    for group, half in zip((cases, ~cases), np.split(chosen, 2)):
        reads = rng.binomial(values[np.ix_(group, half)], 0.75)
        values[np.ix_(group, half)] -= reads
        values[group, -1] += reads.sum(axis=1)


def planted(design, way, seed):
    """A study, and which of its taxa were changed. No other taxon's proportion changes."""
    rng = np.random.default_rng([list(DESIGNS).index(design), way is thinned, seed])
    study = DESIGNS[design](rng)
    values = study.counts.to_numpy().copy()
    common = np.flatnonzero((values[:, :-1] > 0).mean(axis=0) >= 0.15)
    chosen = rng.choice(common, PLANTED, replace=False)
    way(values, study.cases, chosen, rng)
    counts = pd.DataFrame(values, study.counts.index, study.counts.columns)
    return replace(study, counts=counts), counts.columns[chosen]


def ours(study):
    arguments = study.counts, study.distances(None), study.metadata, "x", study.covariates
    subject = study.metadata.get("host")
    seconds, model = timed(lambda: constrain(*arguments, subject=subject, threads=1), repeats=1)
    return model.loadings["q_value_x"], seconds


def _in_r(package, script, study):
    terms = {
        "z": " + z" * bool(study.covariates),
        "given": " | z" * bool(study.covariates),
        "mixed": " + (1 | host)" * ("host" in study.metadata),
    }
    counts = study.counts.loc[:, study.counts.any()]
    found = run_r(package, script.format(**terms), x=counts, m=study.metadata)
    return found["q"], found["seconds"].iloc[0]


def linda(study):
    return _in_r("MicrobiomeStat", LINDA, study)


def ldm(study):
    return _in_r("LDM", LDM, study)


def scored(method, design, way, seeds):
    rows = []
    for seed in range(seeds):
        study, changed = planted(design, way, seed)
        q_values, seconds = method(study)
        found = q_values.index[q_values <= 0.05].drop("other", errors="ignore")
        true = found.isin(changed).sum()
        rows.append([true / PLANTED, (len(found) - true) / max(len(found), 1), seconds])
    return pd.DataFrame(rows, columns=["found", "false", "seconds"])


def compare(design, way):
    """How many times as many as the better peer we find, on the studies that it was given."""
    results = {"ours": scored(ours, design, way, STUDIES)}
    if r_has("MicrobiomeStat"):
        results["LinDA"] = scored(linda, design, way, STUDIES)
    if r_has("LDM") and "ecam" not in design:  # it refuses unequal numbers of visits
        results["LDM"] = scored(ldm, design, way, LDM_STUDIES)
    figures = "{found:.1%} found, {false:.1%} false, {seconds:.2g} s"
    for name, rows in results.items():
        report(f"{design}, {way.__name__}, {name}", figures.format(**rows.mean()))
    own = results.pop("ours")
    ratios = [own["found"][: len(r)].sum() / r["found"].sum() for r in results.values()]
    ratio = min(ratios, default=np.nan)
    met = ratio >= 0.9 and own["false"].mean() <= 0.07
    report(f"{design}, {way.__name__}", f"{ratio:.2f}x the better peer", "0.9x, false ≤ 7%", met)
    return ratio


if __name__ == "__main__":
    warnings.simplefilter("ignore", DualityWarning)
    designs = [design for design in DESIGNS if all(word in design for word in sys.argv[1:])]
    mean = np.mean([compare(design, way) for design in designs for way in (moved, thinned)])
    report("on average", f"{mean:.2f}x the better peer", "1.2x", mean >= 1.2)
