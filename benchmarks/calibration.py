"""Error rates, power and coverage of `constrain` and `bootstrap`, simulated from real tables."""

import contextlib
import io
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from harness import report
from scenarios import SCENARIOS, coverage, discovery_rates, distance_error_rate, feature_error_rates

NULL_STUDIES, FEATURE_STUDIES, FEATURES = 1000, 150, 200
# The study, the metric, the column of its hosts, and how many samples or hosts are drawn from it.
POPULATIONS = [
    ("ecam", "jaccard", None, 200),
    ("hmp-v35", "braycurtis", None, 200),
    ("hmp-v35", "braycurtis", "hostsubjectid", 40),
]


def type_one_error(scenario):
    rate = distance_error_rate(scenario, NULL_STUDIES, FEATURES)
    naive = distance_error_rate(scenario, 50, FEATURES, naive=True)
    margin = 1.96 * np.sqrt(0.05 * 0.95 / NULL_STUDIES)
    report(
        f"type I error on the distances, {scenario}",
        f"{rate:.1%} ({naive:.0%} without covariate and subject)",
        f"5% ± {margin:.1%}",
        abs(rate - 0.05) <= margin,
    )
    rate, any_found = feature_error_rates(scenario, FEATURE_STUDIES, FEATURES)
    figures = f"{rate:.1%} (any q ≤ 0.05 in {any_found:.1%} of studies)"
    report(f"type I error per feature, {scenario}", figures)


def discoveries(scenario):
    for test, rates in discovery_rates(scenario, FEATURE_STUDIES, FEATURES).iterrows():
        false, power, error = rates
        verdict = () if test == "Wilcoxon" else ("FDR ≤ 5%", false <= 0.05)
        figures = f"FDR {false:.1%} (SE {error:.1%}), power {power:.0%}"
        report(f"planted features, {scenario}, {test}", figures, *verdict)


def intervals(name, metric, host, drawn):
    covered = coverage(name, metric, host, drawn, studies=30, replicates=100, threads=1)
    case = f"coverage, {drawn} {'hosts' if host else 'samples'} of {name}, {metric}"
    axes = covered.drop(columns="contribution")
    for what, shares in [("distinct axes", axes), ("contributions", covered[["contribution"]])]:
        share, error = np.nanmean(shares), shares.mean(axis=1).sem()
        report(f"{case}, {what}", f"{share:.1%} (SE {error:.1%})", "85-95%", 0.85 <= share <= 0.95)


def printed(job):
    with contextlib.redirect_stdout(io.StringIO()) as rows:
        job()
    return rows.getvalue()


if __name__ == "__main__":
    jobs = [partial(intervals, *population) for population in POPULATIONS]
    jobs += [partial(job, name) for job in (type_one_error, discoveries) for name in SCENARIOS]
    with ProcessPoolExecutor() as pool:
        for rows in pool.map(printed, jobs):
            print(rows, end="")
