"""One tested study over time, for the tests of the page and of the static figure."""

import functools
import warnings

import numpy as np
import pandas as pd

import q2_duality
from q2_duality.simulation import simulate_study

SITES = [f"site {k}, on the inner side of the left forearm" for k in range(14)]
DATES = ["10/28/2008", "1/20/2009", "2/17/2009", "11/3/2009"]
PHASES = ["pre", "during", "post", "late"]


@functools.cache
def study_over_time():
    """The study, metadata for 40 subjects with four visits each, and the model of `arm`."""
    study, rng = simulate_study(80), np.random.default_rng(0)
    subject, visit = np.divmod(np.arange(160), 4)
    metadata = pd.DataFrame(
        {
            "who": subject + 1.0,
            "arm": np.where(subject % 2, "drug", "placebo"),
            "month": 3.0 * visit + rng.integers(3, size=160),
            "date": np.take(DATES, visit),
            "phase": np.take(PHASES, visit),
            "site": np.take(SITES, np.arange(160) % 14),
            "sex": np.where(subject < 6, None, np.where(subject % 3, "f", "m")),
            "a column with a name far too long for one line " * 3: 1e11 * rng.random(160),
        },
        study.metadata.index,
    ).rename(columns=str.strip)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", q2_duality.DualityWarning)
        model = q2_duality.constrain(
            study.table,
            study.distance_matrix,
            metadata,
            "arm,month",
            permutations=99,
            subject=metadata["who"],
            taxonomy=study.taxonomy,
        )
    return study, metadata, model


def percent_of(study, genus):
    counts = study.frame
    own = study.taxonomy["Taxon"].str.endswith(genus)
    return 100 * counts.loc[:, own].sum(axis=1) / counts.sum(axis=1)


def principal_coordinates(study):
    """The first two, from Gower's matrix."""
    squares, ids = study.distance_matrix.data**2, list(study.distance_matrix.ids)
    centring = np.eye(len(ids)) - 1 / len(ids)
    values, vectors = np.linalg.eigh(-centring @ squares @ centring / 2)
    return pd.DataFrame(vectors[:, :-3:-1] * np.sqrt(values[:-3:-1]), ids)
