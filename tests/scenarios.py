"""Error rates, power and coverage in simulated studies, for the tests and the benchmark."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import skbio
from designs import real_study, studies
from support import proportions, scipy_distances

from q2_duality import DualityWarning, analyze, bootstrap, decompose
from q2_duality.core.axes.gower import Gower
from q2_duality.core.data.folds import subject_codes
from q2_duality.core.data.matrix import as_square
from q2_duality.core.inference.dispersion import dispersion_test
from q2_duality.core.inference.forgotten import forgotten_subject
from q2_duality.core.inference.plan import Question
from q2_duality.core.inference.subjects import Subjects
from q2_duality.core.inference.tests import Permuting
from q2_duality.core.methods.steps import hypotheses
from q2_duality.core.methods.steps.asked import Asked
from q2_duality.core.methods.steps.findings import evidence_of
from q2_duality.core.methods.steps.sizes import sizes_of
from q2_duality.core.methods.steps.study import Options, study_of_distances
from q2_duality.core.support.resources import use_threads

PERMUTATIONS = 199


def analysed(simulated, seed, rng):
    """The distances' p-value and a frame of the features' results, by the steps of `constrain`.

    It leaves out the ordination, which takes most of that function's time.
    """
    square, metadata = as_square(simulated.distances(rng)), simulated.metadata
    asked = Asked(metadata=metadata, variables=simulated.variable, covariates=simulated.covariates)
    design, _ = asked.design(square.ids)
    options = Options(transform=simulated.transform, random_seed=seed, subject=metadata.get("host"))
    study, gower = study_of_distances(simulated.counts, square, options, correction="none")
    samples, abundances = evidence_of(study, study, None, gower, options, None)
    (question,), permuting = hypotheses.questions_of(design, samples), Permuting(PERMUTATIONS, seed)
    found = hypotheses.answer(question, samples, abundances, permuting)
    effects = sizes_of([found], abundances, samples, permuting, None)[1]
    return found.test.p_value, effects.assign(p=found.taxa.p_values, q=found.taxa.q_values)


def rates(design, count, features, planted=False, **changes):
    """The fractions, averaged over `count` studies, of what is significant at 0.05.

    `distances` and `features` are by p-value, the latter among unchanged features that are tested.
    `false` is the false discovery rate and `found` the fraction of planted features, by q-value.
    `covered` is how often the 95% interval of a group's or a number's fold change holds the truth:
    of unchanged features, or with `planted` of those that fell to a quarter.
    """
    rows = []
    with use_threads(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", DualityWarning)
        for seed, study, rng in studies(design, count, features):
            folds = np.ones(study.counts.shape[1])
            if planted:
                study, folds = study.planted(rng)
            p_value, own = analysed(replace(study, **changes), seed, rng)
            own["truth"] = pd.Series(folds, study.counts.columns)
            null, found = own["truth"] == 1, own["q"] <= 0.05
            rows.append(
                {
                    "distances": p_value <= 0.05,
                    "features": np.mean(own["p"][null] <= 0.05),
                    "false": (found & null).sum() / max(found.sum(), 1),
                    "found": (found & ~null).sum() / max(np.sum(folds != 1), 1),
                    "covered": _fold_covered(study, own[own["truth"] == (0.25 if planted else 1)]),
                }
            )
    return pd.DataFrame(rows).mean()


def _fold_covered(study, own):
    grouped = "x" in study.metadata and (study.metadata["x"] == "case").equals(
        pd.Series(study.cases, study.metadata.index)
    )
    if "low_0" not in own or not ((grouped and study.variable == "x") or (own["truth"] == 1).all()):
        return np.nan
    if ":" in study.variable or study.variable == "product":
        return np.nan  # the changes within each group are not known
    own = own.dropna(subset="low_0")
    return (1 / own["truth"]).between(own["low_0"], own["high_0"]).mean()  # control against case


def spread_differs(sizes, count, wider=1.0, covariate=False):
    """How often the test of dispersion has p ≤ 0.05, when the first group's logs vary `wider`.

    With `covariate`, the spread of every group grows with a number that follows the groups.
    """
    groups, p_values = np.repeat(np.arange(len(sizes)), sizes), []
    for seed in range(count):
        rng = np.random.default_rng([len(groups), seed])
        z = groups / groups.max() + rng.random(len(groups))
        scales = np.where(groups == 0, wider, 1) * (0.5 + z / 2 if covariate else 1)
        logs = rng.normal(0, 1.5, 30) + scales[:, None] * rng.normal(size=(len(groups), 30))
        frame = proportions(pd.DataFrame(np.exp(logs)).rename(str))
        metadata = pd.DataFrame({"x": groups.astype(str), "z": z}, frame.index)
        asked = Asked(metadata=metadata, variables="x", covariates="z" if covariate else None)
        gower, subjects = (
            Gower.of(scipy_distances(frame, "braycurtis")),
            Subjects.singly(frame.index),
        )
        question = Question.planned(asked.design(frame.index)[0], subjects, gower)
        p_values.append(dispersion_test(gower, question, PERMUTATIONS, seed).p_value)
    return np.mean(np.array(p_values) <= 0.05)


def lists_found(count, planted=False):
    """How often `by` over three groups, `screen` of ten columns and the omnibus of three metrics
    find anything, in 60 throats."""
    rows = []
    for seed, study, rng in studies("independent samples", count, 200):
        study = study.planted(rng)[0] if planted else study
        others = {
            f"c{k}": rng.choice(list("abc"), 60) if k % 2 else rng.random(60) for k in range(9)
        }
        statistics = analyze(
            study.counts,
            study.metadata.assign(site=np.arange(60) % 3, **others),
            variables="x",
            by="site",
            screen=["x", *others],
            other_metrics="jaccard,aitchison",
            permutations=PERMUTATIONS,
            min_prevalence=0.9,
            fitted_dimensions=3,
            random_seed=seed,
            threads=1,
        ).statistics
        lists = statistics | {"omnibus": statistics["metrics"][-1:]}
        rows.append(
            {k: min(r["q_value"] for r in lists[k]) <= 0.05 for k in ("by", "screen", "omnibus")}
        )
    return pd.DataFrame(rows).mean()


def stopped(design, count):
    """How often a subject is said to be forgotten. The metadata gain twenty unrelated columns, of
    which half are labels that, as a subject's would, lie within the variable's groups."""
    found = []
    for _, study, rng in studies(design, count, 200):
        n, gower = len(study.cases), Gower.of(study.distances(rng))
        labels = [rng.integers(rng.integers(2, n // 3), size=n) for _ in range(20)]
        columns = {f"c{k}": x + n * study.cases * (k % 2) for k, x in enumerate(labels)}
        metadata = study.metadata.assign(**columns).rename(columns={"host": "id"})
        asked = Asked(metadata=metadata, variables="x", covariates=study.covariates)
        found.append(forgotten_subject(asked.tidy, asked.design(gower.ids)[0], gower) is not None)
    return np.mean(found)


def coverage(name, metric, host, drawn, studies, replicates, **settings):
    """How often 90% intervals hold the true value, for the ten leading features.

    Up to 1,500 real samples are the population, and a study draws `drawn` of them, or of their
    hosts. Returns one row per study; an axis that was not marked distinct is blank.
    """
    frame, metadata = real_study(name, 150, *[host] if host else [])
    frame = proportions(frame).drop(columns="other")
    frame = frame[frame.any(axis=1)].sample(frac=1, random_state=0)[:1500]
    frame = np.sign(frame) if metric == "jaccard" else frame
    codes = subject_codes(frame.index, metadata.get(host))
    distances, settings = scipy_distances(frame, metric), settings | {"transform": "none"}
    truth, rows = decompose(frame, distances, **settings).loadings, []
    for seed in range(studies):
        hosts = np.random.default_rng(seed).integers(codes.max() + 1, size=drawn)
        subject, taken = np.nonzero(hosts[:, None] == codes)
        ids = [f"s{i}" for i in range(len(taken))]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DualityWarning)
            found = bootstrap(
                frame.iloc[taken].set_axis(ids),
                skbio.DistanceMatrix(distances.data[np.ix_(taken, taken)], ids),
                replicates,
                subject=pd.Series(subject, ids),
                random_seed=seed,
                **settings,
            )
        rows.append(_covered(found, truth, len(taken) / len(frame)))
    return pd.DataFrame(rows)


def _covered(found, truth, fraction):
    covered = {}
    for column in truth.filter(regex=r"^(axis_\d+|contribution)$"):
        true = truth[column]
        if column != "contribution":  # loadings grow with the study, and their sign is arbitrary
            true = true * np.sqrt(fraction) * np.sign(true @ found[column])
        inside = true.between(found[f"{column}_low"], found[f"{column}_high"])
        distinct = column == "contribution" or found[f"{column}_distinct"].all()
        covered[column] = inside[true.abs().nlargest(10).index].mean() if distinct else np.nan
    return covered
