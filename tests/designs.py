"""Simulated studies in which the tested variable is known to have no effect until one is planted.

Where they can, they use real samples and invent only the variable.
"""

import functools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from support import data, load_frame, load_metadata, proportions, scipy_distances

from q2_duality.core.data.taxonomy import Taxonomy

READS = 5000


@dataclass(frozen=True)
class Study:
    """Counts, and metadata with the columns named and perhaps a `host`.

    An effect is planted in the `cases`. With `sampling_depth` the distances are rarefied.
    """

    counts: pd.DataFrame
    metadata: pd.DataFrame
    cases: np.ndarray
    variable: str = "x"
    covariates: str | None = None
    metric: str = "braycurtis"
    sampling_depth: int | None = None
    transform: str = "auto"

    def distances(self, rng):
        frame = self.counts
        if self.sampling_depth:
            frame = _thinned(frame, [self.sampling_depth] * len(frame), rng)
        if self.transform == "none":
            return scipy_distances(frame, self.metric)
        return scipy_distances(
            frame > 0 if self.metric == "jaccard" else proportions(frame), self.metric
        )

    def planted(self, rng):
        """In the cases, ten common features lose three quarters of their reads to ten others.

        No other feature's proportion changes, so the rest stay null. Among logarithms, twenty
        change fourfold. Returns each feature's fold change too, or NaN for one that gained reads.
        """
        values, folds = self.counts.to_numpy().copy(), np.ones(self.counts.shape[1])
        common = np.argsort(-(values[:, :-1] > 0).sum(axis=0), kind="stable")[:50]
        changed = rng.choice(common, 20, replace=False)
        lowered, raised = np.ix_(self.cases, changed[:10]), np.ix_(self.cases, changed[10:])
        moved = np.log(4) if self.transform == "none" else rng.binomial(values[lowered], 0.75)
        values[lowered] -= moved
        values[raised] += moved
        folds[changed] = np.repeat([0.25, np.nan], 10)
        counts = pd.DataFrame(values, self.counts.index, self.counts.columns)
        return replace(self, counts=counts), folds


@functools.cache
def real_study(name, features, *columns):
    """The most abundant features, rare in most samples all the same, and complete metadata.

    A last feature holds the other reads. `features` is how many, or a rank to take taxa at.
    """
    metadata = load_metadata(name).to_dataframe()[list(columns)].dropna()
    frame = load_frame(name).astype(np.int64)
    frame = frame.loc[frame.index.intersection(metadata.index).sort_values()]
    if isinstance(features, str):
        taxonomy = pd.read_csv(data(name, "taxonomy.tsv"), sep="\t", index_col=0, dtype=str)
        taxa = Taxonomy(frame.columns, taxonomy).at(features)
        frame = pd.DataFrame(taxa.sums(frame.T).T.astype(np.int64), frame.index, taxa.names)
        features = len(taxa.names)
    leading = frame[proportions(frame).mean().nlargest(features).index]
    return leading.assign(other=frame.sum(axis=1) - leading.sum(axis=1)), metadata.loc[frame.index]


def _thinned(frame, depths, rng):
    rows = [rng.multivariate_hypergeometric(*pair) for pair in zip(frame.to_numpy(), depths)]
    return pd.DataFrame(rows, frame.index, frame.columns)


def _sequenced(weights, rng):
    counts = rng.multinomial(READS, weights / weights.sum(axis=1, keepdims=True))
    return pd.DataFrame(counts).rename(index="s{:03d}".format, columns="f{}".format)


def _two_groups(counts, cases, covariates=None, **columns):
    columns = {name: np.asarray(values) for name, values in columns.items()}
    metadata = pd.DataFrame({"x": np.where(cases, "case", "control"), **columns}, counts.index)
    return Study(counts, metadata, np.asarray(cases), covariates=covariates)


def independent(rng, features):
    counts, _ = real_study("throat", features)
    return _two_groups(counts, rng.random(len(counts)) < 0.5)


def confounded(rng, features):
    """Cases are commoner in some countries, whose guts differ."""
    counts, metadata = real_study("global-gut", features, "COUNTRY")
    rows = rng.choice(len(counts), 100, replace=False)
    z = metadata["COUNTRY"].iloc[rows]
    cases = rng.random(100) < np.where(z.str.contains("America"), 0.5, 0.15)
    return _two_groups(counts.iloc[rows], cases, "z", z=z)


def _infants(rng, features, samples):
    """Unequal numbers of samples of each host, their ages, and a code for their hosts."""
    counts, metadata = real_study("ecam", features, "host_subject_id", "day_of_life")
    rows = rng.choice(len(counts), samples, replace=False)
    host, age = (metadata[column].iloc[rows].to_numpy() for column in metadata)
    return counts.iloc[rows], age, pd.factorize(host)[0]


def between_subjects(rng, features):
    counts, age, host = _infants(rng, features, 160)
    return _two_groups(counts, (rng.random(host.max() + 1) < 0.5)[host], "z", z=age, host=host)


def within_subjects(rng, features):
    """An exposure that is commoner in some infants, and commoner with age."""
    counts, age, host = _infants(rng, features, 160)
    chances = rng.uniform(0, 0.6, host.max() + 1)[host] + 0.4 * age / age.max()
    return _two_groups(counts, rng.random(160) < chances, "z", z=age, host=host)


def interaction(rng, features):
    """A third of the infants are cases, and the question is whether they age differently."""
    counts, age, host = _infants(rng, features, 300)
    cases = (rng.permutation(host.max() + 1) % 3 == 0)[host]
    study = _two_groups(counts, cases, "x,z", z=age, host=host)
    return replace(study, variable="x:z", cases=cases & (age > np.median(age)))


def product_column(rng, features):
    study = interaction(rng, features)
    metadata = study.metadata.eval("product = (x == 'case') * z", engine="python")
    return replace(study, metadata=metadata, variable="product")


def _series(rng, features, hosts, visits, correlation=0.7, slopes=0.0, trend=0.0):
    """Each host's log abundances drift, as AR(1) series, about those of a real throat."""
    real = real_study("throat", features)[0].to_numpy()
    own = np.log(real[rng.choice(len(real), hosts, replace=False)] + 0.1)
    noise = rng.normal(size=(visits, *own.shape))
    for visit in range(1, visits):
        noise[visit] = correlation * noise[visit - 1] + (1 - correlation**2) ** 0.5 * noise[visit]
    slope = slopes * rng.normal(size=own.shape) + trend * rng.normal(size=own.shape[1])
    logs = own + noise + np.linspace(-1, 1, visits)[:, None, None] * slope
    counts = _sequenced(np.exp(logs).reshape(visits * hosts, -1), rng)
    return counts, np.repeat(np.arange(visits), hosts), np.tile(np.arange(hosts), visits)


def drifting(rng, features):
    """Before against after."""
    counts, visit, host = _series(rng, features, 20, 8)
    return _two_groups(counts, visit >= 4, host=host)


def baseline(rng, features):
    """One visit against four later ones, so that a rare feature's change is far from symmetric."""
    counts, visit, host = _series(rng, features, 24, 5)
    return _two_groups(counts, visit == 0, host=host)


def own_slopes(rng, features):
    """Every host changes steadily, each in a direction of its own."""
    counts, visit, host = _series(rng, features, 24, 5, correlation=0, slopes=1)
    return Study(counts, pd.DataFrame({"x": visit, "host": host}, counts.index), visit > 2)


def dropout(rng, features):
    """All hosts share a trend. At each visit, a case is twice as likely as a control to leave."""
    counts, visit, host = _series(rng, features, 40, 6, slopes=0.3, trend=0.3)
    cases = np.arange(40) < 16
    seen = visit < rng.geometric(np.where(cases, 0.2, 0.1))[host]
    return _two_groups(counts[seen], cases[host[seen]], "z", z=visit[seen], host=host[seen])


def dropout_interaction(rng, features):
    study = dropout(rng, features)
    cases = study.cases & (study.metadata["z"] > 1).to_numpy()
    return replace(study, variable="x:z", covariates="x,z", cases=cases)


def missed_visits(rng, features):
    """Few hosts, with the visit as a category. Any sample may be lost, and cases leave sooner."""
    counts, visit, host = _series(rng, features, 16, 8, slopes=0.3, trend=0.7)
    cases = np.arange(16) < 8
    seen = visit < 3 + rng.geometric(np.where(cases, 0.2, 0.1))[host]
    seen &= rng.random(len(seen)) < 0.9
    z = visit[seen].astype(str)
    return _two_groups(counts[seen], cases[host[seen]], "z", z=z, host=host[seen])


def _at_depths(rng, features, depths):
    """The first half are the cases. Five times the features, since it is rare ones that mislead."""
    counts, _ = real_study("global-gut", 5 * features)
    counts = counts[counts.sum(axis=1) >= 9000]
    counts = counts.iloc[rng.choice(len(counts), len(depths), replace=False)]
    return _two_groups(_thinned(counts, depths, rng), np.arange(len(depths)) < len(depths) // 2)


def shallow_cases(rng, features):
    return _at_depths(rng, features, np.repeat([900, 9000], 40))


def overlapping_depths(rng, features):
    depths = np.repeat([2000, 5000], 40) * rng.lognormal(0, 0.5, 80)
    study = _at_depths(rng, features, depths.clip(500, 9000).astype(int))
    return replace(study, metric="jaccard", sampling_depth=500)


def _spread(rng, features, scales):
    """10 cases and 50 controls, whose normal logs have one mean and are compared as they are."""
    logs = np.repeat(scales, [10, 50])[:, None] * rng.normal(size=(60, features + 1))
    values = pd.DataFrame(logs).rename(index="s{:03d}".format, columns="f{}".format)
    return replace(_two_groups(values, np.arange(60) < 10), metric="euclidean", transform="none")


def switching(rng, features):
    """Between subjects, but for three samples."""
    study = between_subjects(rng, features)
    cases = study.cases ^ (rng.permutation(160) < 3)
    return _two_groups(study.counts, cases, "z", z=study.metadata["z"], host=study.metadata["host"])


def stable_switching(rng, features):
    """Hosts whose samples are almost the same, one of which is mistyped."""
    counts, _, host = _series(rng, features, 30, 4, correlation=0.98)
    study = _two_groups(counts, (host % 2 == 0) ^ (rng.permutation(120) == 0), host=host)
    return replace(study, cases=host % 2 == 0)


def age_at_sampling(rng, features):
    """Adults who are seen twice, a few weeks apart."""
    counts, visit, host = _series(rng, features, 40, 2)
    age = rng.uniform(20, 70, 40)[host] + visit * rng.uniform(0.02, 0.1, 40)[host]
    return Study(counts, pd.DataFrame({"x": age, "host": host}, counts.index), age > 45)


def three_way(rng, features):
    counts, visit, host = _series(rng, features, 32, 2, trend=0.3)
    a, b = host % 2 == 0, host // 2 % 2 == 0
    study = _two_groups(counts, a, "x,b,t,x:b,x:t,b:t", b=b, t=visit.astype(str), host=host)
    return replace(study, variable="x:b:t", cases=(a == b) & (visit == 1))


def cages(rng, features):
    """Twelve cages of two to five mice."""
    counts, mouse, cage = _series(rng, features, 12, 5, correlation=0)
    kept = mouse < rng.integers(2, 6, 12)[cage]
    return _two_groups(counts[kept], cage[kept] < 6, host=cage[kept])


def sporadic_baseline(rng, features):
    """As `baseline`, of unrelated throats: a rare feature is often in no baseline by chance."""
    counts, _ = real_study("throat", features)
    return _two_groups(
        counts.iloc[rng.permutation(60)], np.arange(60) < 15, host=np.arange(60) % 15
    )


DESIGNS = {
    "independent samples": independent,
    "confounder": confounded,
    "between subjects": between_subjects,
    "within subjects": within_subjects,
    "AR(1) series": drifting,
    "baseline against later visits": baseline,
    "subject-specific slopes": own_slopes,
    "between-by-within interaction": interaction,
    "the same as a product column": product_column,
    "dropout, groups": dropout,
    "dropout, interaction": dropout_interaction,
    "depth, tenfold": shallow_cases,
    "depth, overlapping": overlapping_depths,
    "small group more spread": functools.partial(_spread, scales=[2**0.5, 1]),
    "small group less spread": functools.partial(_spread, scales=[1, 2**0.5]),
    "missed visits": missed_visits,
    "switching subjects": switching,
    "age at sampling": age_at_sampling,
    "three-way interaction": three_way,
    "mice in cages": cages,
    "baseline, sporadic features": sporadic_baseline,
    "stable subjects, one mistyped": stable_switching,
}


def studies(design, count, features):
    """(seed, study, random generator) for each of `count` studies."""
    for seed in range(count):
        rng = np.random.default_rng([list(DESIGNS).index(design), seed])
        yield seed, DESIGNS[design](rng, features), rng
