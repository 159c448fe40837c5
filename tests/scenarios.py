"""Studies simulated from real tables, for the tests and for the calibration benchmark.

Samples are real; only the variable x is invented, so that it is known to have no effect until one
is planted.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats
from support import load_frame, load_metadata, proportions, scipy_distances

from q2_duality.core.folds import subject_codes
from q2_duality.core.gower import Gower
from q2_duality.core.inference.design import Design
from q2_duality.core.inference.permutation import Scheme
from q2_duality.core.inference.significance import (
    benjamini_hochberg,
    distance_p_value,
    feature_tests,
)
from q2_duality.core.resources import use_threads
from q2_duality.core.table import as_table
from q2_duality.core.transform import Transform

PERMUTATIONS = 199


@dataclass(frozen=True)
class Simulated:
    """Relative abundances, and metadata with x, perhaps a confounder z and perhaps a host."""

    frame: pd.DataFrame
    metadata: pd.DataFrame

    def naive(self):
        """As an analyst who ignores the confounder and the hosts would see it."""
        return replace(self, metadata=self.metadata[["x"]])

    @functools.cached_property
    def scheme(self):
        samples = self.frame.index
        design = Design.of(self.metadata, samples, "x", "z" if "z" in self.metadata else None)
        subjects = subject_codes(samples, self.metadata.get("host"))
        return Scheme.of(design, design.variables[0], subjects)

    def distance_p_value(self, seed):
        gower = Gower.of(scipy_distances(self.frame, "braycurtis"))
        return distance_p_value(gower, self.scheme, PERMUTATIONS, seed)

    def feature_tests(self, seed):
        X = Transform("none")(as_table(self.frame)).centred()
        return feature_tests(X, self.scheme, PERMUTATIONS, seed)


@functools.cache
def real_study(name, features, *columns):
    """The most abundant features, rare in most samples all the same, and complete metadata."""
    metadata = load_metadata(name).to_dataframe()[list(columns)].dropna()
    frame = proportions(load_frame(name))
    frame = frame.loc[frame.index.intersection(metadata.index).sort_values()]
    return frame[frame.mean().nlargest(features).index], metadata.loc[frame.index]


def _groups(chances, rng):
    return np.where(rng.random(len(chances)) < chances, "case", "control")


def independent(rng, features):
    frame, metadata = real_study("throat", features)
    return Simulated(frame, metadata.assign(x=_groups(np.full(len(frame), 0.5), rng)))


def confounded(rng, features):
    """Cases are commoner in some countries, whose guts differ."""
    frame, metadata = real_study("global-gut", features, "COUNTRY")
    rows = rng.choice(len(frame), 100, replace=False)
    z = metadata["COUNTRY"].iloc[rows]
    x = _groups(np.where(z.str.contains("America"), 0.3, 0.7), rng)
    return Simulated(frame.iloc[rows], pd.DataFrame({"x": x, "z": z}))


def _infants(rng, features):
    """About four samples of each infant, in unequal numbers; z is the age, and shapes the gut."""
    frame, metadata = real_study("ecam", features, "host_subject_id", "day_of_life")
    rows = rng.choice(len(frame), 160, replace=False)
    metadata = metadata.iloc[rows].set_axis(["host", "z"], axis=1)
    return frame.iloc[rows], metadata, pd.factorize(metadata["host"])[0]


def between_subjects(rng, features):
    frame, metadata, host = _infants(rng, features)
    x = _groups(np.full(host.max() + 1, 0.5), rng)[host]
    return Simulated(frame, metadata.assign(x=x))


def within_subjects(rng, features):
    """An exposure that is commoner in some infants, and commoner with age."""
    frame, metadata, host = _infants(rng, features)
    chances = rng.uniform(0, 0.6, host.max() + 1)[host] + 0.4 * metadata["z"] / metadata["z"].max()
    return Simulated(frame, metadata.assign(x=_groups(chances, rng)))


SCENARIOS = {
    "independent samples": independent,
    "confounder": confounded,
    "between subjects": between_subjects,
    "within subjects": within_subjects,
}


def simulated(scenario, studies, features):
    """(seed, study, random generator) for each of `studies`."""
    with use_threads(1):
        for seed in range(studies):
            rng = np.random.default_rng([list(SCENARIOS).index(scenario), seed])
            yield seed, SCENARIOS[scenario](rng, features), rng


def error_rates(scenario, studies, features):
    """How often a test rejects at 5%, or any feature at q = 0.05, when x has no effect."""
    rows = []
    for seed, study, _ in simulated(scenario, studies, features):
        tests, present = study.feature_tests(seed), study.frame.any().to_numpy()
        rows.append(
            {
                "distances": study.distance_p_value(seed) <= 0.05,
                "naive": study.naive().distance_p_value(seed) <= 0.05,
                "features": np.mean(tests.p_values[present] <= 0.05),
                "any discovery": np.any(tests.q_values <= 0.05),
            }
        )
    return pd.DataFrame(rows).mean()


def plant(study, rng, count=20, fold=4):
    """Raise half of `count` common features in the cases and lower the rest.

    Their total is kept, so that no other feature's relative abundance changes.
    """
    values, cases = study.frame.to_numpy().copy(), (study.metadata["x"] == "case").to_numpy()
    planted = rng.choice(np.argsort(-(values > 0).sum(axis=0), kind="stable")[:50], count, False)
    before = values[np.ix_(cases, planted)]
    after = before * np.resize([fold, 1 / fold], count)
    scale = before.sum(axis=1) / np.maximum(after.sum(axis=1), 1e-300)
    values[np.ix_(cases, planted)] = after * scale[:, None]
    frame = pd.DataFrame(values, study.frame.index, study.frame.columns)
    return replace(study, frame=frame), np.isin(np.arange(values.shape[1]), planted)


def discovery_rates(scenario, studies, features):
    """False discovery rate and power at q = 0.05: ours, and per-feature Wilcoxon tests'."""
    rows = []
    for seed, study, rng in simulated(scenario, studies, features):
        study, planted = plant(study, rng)
        present, cases = study.frame.any().to_numpy(), study.metadata["x"] == "case"
        frame = study.frame.loc[:, present]
        wilcoxon = stats.mannwhitneyu(frame[cases], frame[~cases], method="asymptotic").pvalue
        q_values = {
            "relative abundance": study.feature_tests(seed).q_values[present],
            "Hellinger": replace(study, frame=frame**0.5).feature_tests(seed).q_values,
            "Wilcoxon": benjamini_hochberg(wilcoxon),
        }
        for name, values in q_values.items():
            found, true = values <= 0.05, planted[present]
            rows.append((name, (found & ~true).sum() / max(found.sum(), 1), found[true].mean()))
    rates = pd.DataFrame(rows, columns=["test", "false discoveries", "power"])
    return rates.groupby("test", sort=False).mean()
