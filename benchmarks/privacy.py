"""What a shared map gives away, and what hiding that costs. These are error rates, not timings."""

import functools
import sys
import warnings

import numpy as np
import pandas as pd
from harness import report
from scipy.optimize import nnls
from scipy.spatial import KDTree
from scipy.stats import mannwhitneyu, rankdata

import q2_duality as qd
from q2_duality.core.model.shared_map import shared_map

# isort: split
from support import load_frame, load_metadata, load_tree, proportions

WEIGHTED, UNWEIGHTED = "weighted_normalized_unifrac", "unweighted_unifrac"
SUBJECTS = {"ecam": "host_subject_id"}
MAPS_OF_EACH_FIT = 5
rng = np.random.default_rng(0)


class Study:
    def __init__(self, name, metric):
        frame = load_frame(name)
        self.frame = frame[frame.sum(axis=1) >= 500]
        self.subject = self.frame.index.to_series()
        if name in SUBJECTS:
            known = load_metadata(name).to_dataframe()[SUBJECTS[name]]
            self.subject = known.reindex(self.frame.index).dropna()
            self.frame = self.frame.loc[self.subject.index]
        self.people = self.subject.unique()
        self.case, self.metric = f"{name}, {metric}", metric
        self.tree = load_tree(name) if "unifrac" in metric else None

    def of(self, people):
        return self.frame[self.subject.isin(people)]

    def fit(self, people, axes=3):
        options = {"number_of_dimensions": axes, "subject": self.subject, "sampling_depth": 0}
        return qd.ordinate(self.of(people), self.metric, self.tree, **options)

    @functools.cached_property
    def axes(self):
        """A constant and the leading axes of the whole pool."""
        samples = self.fit(self.people, 10).samples.loc[self.frame.index]
        return samples.assign(constant=1).to_numpy()

    def rows(self, shared, power=1):
        """The samples as the map transforms them, over its features."""
        rows = proportions(self.frame)[shared.loadings.index] ** power
        return (rows > 0) * 1.0 if shared.settings["transform"] == "presence-absence" else rows

    def by_person(self, rows):
        return pd.DataFrame(rows, self.frame.index).groupby(self.subject).mean().loc[self.people]


def maps_of(model):
    """No maps if it is refused."""
    try:
        return [qd.Ordination(shared_map(model.record, None, rng)) for _ in range(MAPS_OF_EACH_FIT)]
    except ValueError:
        return []


def regressed(pool, numbers):
    """The size of each person's weight when the numbers are regressed on the pool."""
    gram = pool @ pool.T
    gram += 0.01 * np.trace(gram) / len(gram) * np.eye(len(gram))
    return np.linalg.solve(gram, pool @ numbers)


def suspicions(study, shared):
    """For each part of the map, a score of each person in the pool that is to be high if they
    were in the study."""
    known = shared.table_reference
    route, means, slopes = known.routes["ridge"], known.profile[:, 0], known.profile[:, 1:]
    rows, inputs = (study.rows(shared, power).to_numpy() for power in (1, route.power))
    pool, places = study.by_person(rows).to_numpy(), inputs @ route.coefficients + route.intercept
    scale, centred = np.abs(pool).mean(axis=0), rows - rows.mean(axis=0)
    leaning = (centred @ (slopes - np.linalg.lstsq(places, centred, rcond=None)[0].T)) * places
    own = study.by_person(inputs - inputs.mean(axis=0)).to_numpy()

    # A study's axes lean towards its own samples, which so lie further out than on the pool's.
    beyond = places - study.axes @ np.linalg.lstsq(study.axes, places, rcond=None)[0]

    # Which features are listed, beyond what their abundance in the pool would lead one to expect.
    roots = study.by_person(np.sqrt(proportions(study.frame)))
    listed = pd.Series(roots.columns.isin(shared.loadings.index) * 1.0, roots.columns)
    listed = listed[roots.sum().sort_values().index]
    surprise = listed - listed.rolling(41, center=True, min_periods=1).mean()
    relative = (roots / roots.mean()).fillna(1) - 1
    return {
        "means": nnls(pool.T, means, maxiter=10**5)[0],
        "scaled means": nnls((pool / scale).T, means / scale, maxiter=10**5)[0],
        "coefficients": np.linalg.norm(
            regressed(own, route.coefficients / places.std(axis=0)), axis=1
        ),
        "arrows": study.by_person(leaning.sum(axis=1))[0].to_numpy(),
        "places": study.by_person((beyond * places / places.var(axis=0)).sum(axis=1))[0].to_numpy(),
        "stand-ins": -study.by_person(KDTree(shared.samples).query(places)[0])[0].to_numpy(),
        "features listed": rankdata(relative[surprise.index] @ surprise),
    }


def membership(study, fraction, fits):
    """The pool is the whole study, of which a random `fraction` of the people made the map."""
    aucs = []
    for _ in range(fits):
        member = rng.permutation(len(study.people)) < round(fraction * len(study.people))
        for shared in maps_of(study.fit(study.people[member])):
            aucs.append(
                {
                    part: mannwhitneyu(x[member], x[~member])[0] / member.sum() / (~member).sum()
                    for part, x in suspicions(study, shared).items()
                }
            )
    if not aucs:
        return report(f"{study.case}: AUC", f"{member.sum()} people are refused")
    mean = pd.DataFrame(aucs).mean()
    case = f"{study.case}: AUC, {member.sum()} of {len(member)} people, {len(aucs)} maps"
    report(case, mean.round(2).to_dict(), 0.7, mean.max() <= 0.7)


def two_maps(study, fits):
    """The change in the means when a person leaves, against that person's own abundances, and
    against those of someone who stayed."""
    before, left, stayed = maps_of(study.fit(study.people)), [], []
    for gone, other in rng.choice(study.people, (fits * bool(before), 2), replace=False):
        for pair in zip(before, maps_of(study.fit(study.people[study.people != gone]))):
            a, b = (pd.Series(m.table_reference.profile[:, 0], m.loadings.index) for m in pair)
            change, rows = (a - b).dropna(), study.by_person(study.rows(pair[0]))
            left.append(change.corr(rows.loc[gone]))
            stayed.append(change.corr(rows.loc[other]))
    if left:
        size, chance = np.abs(left), np.abs(stayed)
        case = f"{study.case}: |r| in {len(left)} pairs of maps, mean and largest"
        found = f"{size.mean():.2f}, {size.max():.2f}"
        found += f" (someone who stayed: {chance.mean():.2f}, {chance.max():.2f})"
        report(case, found, 0.3, size.mean() < 0.3)


def cost(study, fits):
    """On a fifth of the people, held out, against the exact route."""
    spread, whole, missed, stated, flagged, refused = [], [], [], [], [], 0
    for _ in range(fits):
        held = rng.permutation(len(study.people)) < len(study.people) / 5
        old, new = study.of(study.people[~held]), study.of(study.people[held])
        model = study.fit(study.people[~held])
        exact = model.project(new, None, old, study.tree).query("sample_role == 'new'")
        axes, new = model.samples.columns, new.loc[exact.index]
        refused += not (maps := maps_of(model))
        for shared in maps:
            placed = shared.project(new).query("sample_role == 'new'")
            kept = shared.samples.columns
            spread.append((exact[kept] ** 2).mean())
            whole.append(((model.project(new)[kept] - exact[kept]) ** 2).mean())
            missed.append(((placed[kept] - exact[kept]) ** 2).mean())
            stated.append(pd.Series(placed.filter(like="error_").iloc[0].to_numpy() ** 2, kept))
            flagged.append((placed["outlier"] == "yes").mean())
    report(f"{study.case}: refused", f"{refused} of {fits}")
    if missed:
        spread, whole, missed, stated = (
            pd.DataFrame(each, columns=axes).mean().to_numpy()
            for each in (spread, whole, missed, stated)
        )
        report(f"{study.case}: R² of the model", (1 - whole / spread).round(2))
        report(f"{study.case}: R² of the map", (1 - missed / spread).round(2))
        report(f"{study.case}: stated / observed error", np.sqrt(stated / missed).round(2))
        report(f"{study.case}: flagged", f"{np.mean(flagged):.1%}")


# The fraction of the people who make the map, and how many fits are made for each figure.
STUDIES = {"throat": (0.75, 10), "ecam": (0.8, 6), "global-gut": (0.5, 3)}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="skbio")
    warnings.simplefilter("ignore", qd.DualityWarning)
    for name in sys.argv[1:] or STUDIES:
        for metric in (WEIGHTED, UNWEIGHTED, "braycurtis"):
            study, (fraction, fits) = Study(name, metric), STUDIES[name]
            membership(study, fraction, fits)
            two_maps(study, fits)
            cost(study, fits)
