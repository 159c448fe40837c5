"""How often an axis of noise stands out from chance, and how often a planted one does not."""

import warnings
from collections import defaultdict

import numpy as np
import pandas as pd
from harness import report

import q2_duality as qd

SHAPES = ((10, 200), (20, 400), (30, 30), (60, 300), (100, 10), (200, 100))
METRICS = ("braycurtis", "jaccard", "aitchison")
STUDIES = 20


def tables(rng, n, p):
    """(case, its number of real axes, counts)."""
    base = rng.normal(0, 1.5, p)

    def reads(logs):
        weights = np.exp(base + logs * np.ones((n, p)))
        return np.array([rng.multinomial(3000, row / row.sum()) for row in weights])

    def groups(count):
        return rng.normal(0, 1, (count, p))[np.arange(n) % count] + rng.normal(0, 1, (n, p))

    yield "noise: features alike", 0, rng.integers(0, 11, (n, p))
    yield "noise: reads from one community", 0, reads(0)
    yield "independent features, from common to rare", 0, reads(rng.normal(0, 1, (n, p)))
    gradient = np.outer(np.linspace(-1, 1, n), rng.normal(0, 1.5, p))
    yield "a gradient", 1, reads(gradient + rng.normal(0, 1, (n, p)))
    yield "two groups", 1, reads(groups(2))
    yield "four groups", 3, reads(groups(4))


if __name__ == "__main__":
    warnings.simplefilter("ignore", qd.DualityWarning)
    rng, passed = np.random.default_rng(0), defaultdict(lambda: defaultdict(list))
    for shape in SHAPES * STUDIES:
        for case, real, counts in tables(rng, *shape):
            for metric in METRICS:
                if metric == "jaccard" and (counts == 0).mean() < 0.02:
                    continue
                options = {"sampling_depth": 0, "fitted_dimensions": 3, "threads": 1}
                model = qd.ordinate(pd.DataFrame(counts), metric, **options)
                passed[case][metric].append(model.statistics["axes_beyond_chance"] >= max(real, 1))
    for case, by_metric in passed.items():
        report(case, ", ".join(f"{name} {np.mean(x):.0%}" for name, x in by_metric.items()))
