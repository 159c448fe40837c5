"""Error rates, power and coverage of `constrain` and `bootstrap`, simulated from real tables."""

import contextlib
import io
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from harness import report  # isort: skip (it puts the tests' helpers on the path)
from designs import DESIGNS
from scenarios import coverage, lists_found, rates, spread_differs, stopped

from q2_duality import DualityWarning

# With 500 null studies, an exact test would exceed 7% in one of the designs about one run in five.
NULL_STUDIES, PLANTED_STUDIES, FEATURES, MOST_ERRORS = 1000, 150, 200, 0.07
GROUPS = [[3] * 4, [3] * 8, [5] * 6, [2, 30], [3, 30], [10, 10]]
# The study, the metric, the column of its hosts, and how many samples or hosts are drawn from it.
POPULATIONS = [
    ("ecam", "jaccard", None, 200),
    ("hmp-v35", "braycurtis", None, 200),
    ("hmp-v35", "braycurtis", "hostsubjectid", 40),
]


def errors_and_power(design):
    null = rates(design, NULL_STUDIES, FEATURES)
    figures = "distances {distances:.1%}, features {features:.1%}, false discoveries {false:.1%}"
    met = null.drop("covered").max() <= MOST_ERRORS
    report(f"no effect, {design}", figures.format(**null), "≤ 7%", met)
    planted = rates(design, PLANTED_STUDIES, FEATURES, planted=True)
    figures = "distances {distances:.0%}, found {found:.1%}, false discoveries {false:.1%}"
    met = planted["false"] <= MOST_ERRORS
    report(f"planted, {design}", figures.format(**planted), "false ≤ 7%", met)
    for what, covered in (("unchanged", null["covered"]), ("planted", planted["covered"])):
        if not np.isnan(covered):
            report(
                f"fold changes, {what}, {design}",
                f"{covered:.1%}",
                "92-98%",
                0.92 <= covered <= 0.98,
            )


def dispersion(sizes, covariate=False):
    error = spread_differs(sizes, NULL_STUDIES, covariate=covariate)
    power = spread_differs(sizes, PLANTED_STUDIES, wider=2, covariate=covariate)
    case = f"dispersion, groups of {sizes}{', with a covariate' * covariate}"
    report(case, f"{error:.1%}, power {power:.0%}", "≤ 7%", error <= MOST_ERRORS)


def lists():
    power = lists_found(PLANTED_STUDIES, planted=True)
    for name, error in lists_found(NULL_STUDIES // 2).items():
        report(name, f"{error:.1%}, power {power[name]:.0%}", "≤ 7%", error <= MOST_ERRORS)


def forgotten_subjects():
    wrongly = stopped("independent samples", NULL_STUDIES // 2)
    report("stopped, independent samples", f"{wrongly:.1%}", "≤ 5%", wrongly <= 0.05)
    for design in ("between subjects", "mice in cages", "dropout, groups"):
        report(f"stopped, {design} without `subject`", f"{stopped(design, 100):.0%}")


def intervals(name, metric, host, drawn):
    covered = coverage(name, metric, host, drawn, studies=30, replicates=100, threads=1)
    case = f"coverage, {drawn} {'hosts' if host else 'samples'} of {name}, {metric}"
    axes = covered.drop(columns="contribution")
    for what, shares in [("distinct axes", axes), ("contributions", covered[["contribution"]])]:
        share, error = np.nanmean(shares), shares.mean(axis=1).sem()
        report(f"{case}, {what}", f"{share:.1%} (SE {error:.1%})", "85-95%", 0.85 <= share <= 0.95)


def printed(job):
    warnings.simplefilter("ignore", DualityWarning)
    with contextlib.redirect_stdout(io.StringIO()) as rows:
        job()
    return rows.getvalue()


if __name__ == "__main__":
    jobs = [partial(intervals, *population) for population in POPULATIONS]
    jobs += [partial(errors_and_power, design) for design in DESIGNS]
    jobs += [partial(dispersion, sizes) for sizes in GROUPS]
    jobs += [partial(dispersion, [20, 20], covariate=True), lists, forgotten_subjects]
    with ProcessPoolExecutor() as pool:
        for rows in pool.map(printed, jobs):
            print(rows, end="")
