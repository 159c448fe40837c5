import warnings

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from scipy.stats import hypergeom
from support import (
    assert_close,
    assert_same_axes,
    load_frame,
    load_metadata,
    load_table,
    load_tree,
    proportions,
    random_counts,
    run_r,
    scipy_distances,
)

import q2_duality as qd
from q2_duality.core.axes.gower import CORRECTIONS
from q2_duality.core.distances.metrics import METRICS
from q2_duality.core.placement.placement import placement_summary
from q2_duality.plugin.examples import NEW_SAMPLES, study_artifact
from q2_duality.simulation import simulate_study

STUDY = simulate_study()
OLD, NEW = STUDY.frame, simulate_study(**NEW_SAMPLES).frame
BOTH = pd.concat([OLD, NEW])
COPIES = OLD[:4].rename(index="copy of {}".format)


def bray_curtis(frame):
    return scipy_distances(proportions(frame), "braycurtis")


def new_rows(placement):
    return placement[placement["sample_role"] == "new"]


def where(placement):
    return new_rows(placement).filter(like="axis_")


def split(table, held):
    return table.filter(held, invert=True, inplace=False), table.filter(held, inplace=False)


def fifth(ids, seed=0):
    return np.random.default_rng(seed).permutation(sorted(ids))[: len(ids) // 5]


FITS = {
    "decompose": lambda: qd.decompose(OLD, bray_curtis(OLD)),
    "explain": lambda: qd.explain(OLD, qd.pcoa(bray_curtis(OLD))),
    "constrain": lambda: qd.constrain(
        OLD, bray_curtis(OLD), STUDY.metadata[["diet"]], "diet", None, 9
    ),
    "pcoa": lambda: qd.pcoa(bray_curtis(OLD)),
    "nmds": lambda: qd.nmds(bray_curtis(OLD), restarts=0),
    "ordinate": lambda: qd.ordinate(OLD, "jaccard", sampling_depth=500, iterations=5),
    "landmarks": lambda: qd.ordinate(OLD, "braycurtis", landmarks=25),
    "aitchison": lambda: qd.ordinate(OLD, "aitchison"),
    "pca": lambda: qd.pca(OLD, "clr"),
    "ca": lambda: qd.ca(OLD),
    "dca": lambda: qd.dca(OLD),
}
BY_MATRIX = ["decompose", "explain", "constrain", "pcoa", "nmds", "landmarks"]
BY_TABLE = [kind for kind in FITS if kind not in ("pcoa", "nmds")]


@pytest.mark.parametrize("name", ["dune", "simulated"])
def test_exact_route_equals_ade4(name):
    frame = load_frame(name)[:20]
    D = scipy_distances(frame, "braycurtis")
    reference = list(frame.index[:15])
    expected = run_r(
        "ade4",
        "supdist(as.dist(D), factor(rep(c('A', 'S'), c(15, 5))))$coordSup[, 1:3]",
        D=D.to_data_frame(),
    )
    model = qd.pcoa(D.filter(reference), 3)
    assert_same_axes(where(model.project(distance_matrix=D)), expected)


@pytest.mark.parametrize("kind", [kind for kind in BY_MATRIX if kind != "nmds"])
def test_a_copy_lands_on_its_original_by_distances(kind):
    model = FITS[kind]()
    placement = model.project(distance_matrix=bray_curtis(pd.concat([COPIES, OLD])))
    assert np.array_equal(placement[:60].filter(like="axis_"), model.samples)
    assert_close(where(placement), model.samples[:4])
    assert new_rows(placement)["nearest_reference"].tolist() == list(OLD.index[:4])
    assert set(new_rows(placement)["route"]) == {"exact"}
    # With landmarks, the nearest known distance is to a landmark and not to the original.
    assert kind == "landmarks" or set(new_rows(placement)["outlier"]) == {"no"}


@pytest.mark.parametrize("kind", ["pca", "ca", "dca"])
def test_a_copy_lands_on_its_original_by_formula(kind):
    model = FITS[kind]()
    placement = model.project(COPIES)
    assert_close(where(placement), model.samples[:4])
    assert set(new_rows(placement)["route"]) == {"formula"}


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_corrections_reach_the_new_distances(correction):
    model = qd.pcoa(bray_curtis(OLD), 3, correction=correction)
    placed = where(model.project(distance_matrix=bray_curtis(pd.concat([OLD, COPIES]))))
    # A copy is the constant away from its original, which shrinks it by that square over 2λ.
    constant = model.distance_reference.formula.correction.constant
    square = {"lingoes": 2 * constant, "cailliez": constant**2}.get(correction, 0)
    assert_close(placed, model.samples[:4] * (1 - square / 2 / model.axes["eigenvalue"]))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("depth", [0, 800])
def test_computed_distances_equal_the_users_matrix(metric, depth):
    options = {"phylogeny": STUDY.phylogeny, "sampling_depth": depth, "iterations": 3}
    model = qd.ordinate(OLD, metric, **options)
    given = model.project(distance_matrix=qd.average_distance(BOTH, metric, **options))
    tree = STUDY.phylogeny if METRICS[metric].needs_tree else None
    computed = model.project(BOTH, reference_table=OLD[::-1], phylogeny=tree)
    assert_close(where(computed), where(given))


@pytest.mark.parametrize("kind", BY_TABLE)
@pytest.mark.parametrize("route", ["ridge", "loadings"])
def test_batch_and_feature_order_do_not_matter(kind, route):
    model = FITS[kind]()
    together = new_rows(model.project(BOTH.assign(novel=0), route=route))
    one = NEW[2:3].loc[:, lambda frame: frame.any()].iloc[:, ::-1]
    alone = new_rows(model.project(one, route=route))
    pd.testing.assert_frame_equal(alone, together[2:3], rtol=1e-8, atol=1e-10)


@pytest.mark.parametrize("kind", BY_MATRIX)
def test_batch_does_not_matter_by_distances(kind):
    model = FITS[kind]()
    alone = model.project(distance_matrix=bray_curtis(BOTH[:61][::-1]))
    assert_close(where(alone), where(model.project(distance_matrix=bray_curtis(BOTH)))[:1])


@pytest.mark.parametrize("samples", [60, 1100])  # the direct and the iterative solver
def test_ridge_solves_its_normal_equations(samples):
    frame = random_counts(0, samples, 150)
    model = qd.ordinate(frame, "braycurtis")
    route, Y = model.table_reference.routes["ridge"], model.samples.to_numpy()
    X = (proportions(frame) ** 0.75).pipe(lambda X: X - X.mean()).to_numpy()
    C = route.coefficients
    gradient = X.T @ (Y - X @ C)
    penalty = (gradient * C).sum(axis=0) / (C**2).sum(axis=0)
    assert penalty.min() > 0
    assert_close(gradient, penalty * C, 1e-6)

    held, y = model.folds == 0, Y[:, 1]
    A = X - X[~held].mean(axis=0)
    refitted = np.linalg.solve(
        A[~held].T @ A[~held] + penalty[1] * np.eye(150), y[~held] @ A[~held]
    )
    assert_close(route.held_out[held, 1], A[held] @ refitted + y[~held].mean(), 1e-6)


def test_the_loadings_route_is_equation_3_times_r_squared():
    model = FITS["decompose"]()
    W, axes = model.loadings[model.samples.columns], model.axes[:3]
    equation_3 = (proportions(NEW) - proportions(OLD).mean()) @ W / (W**2).sum()
    expected = equation_3 * axes["r_squared"] * np.sqrt(axes["eigenvalue"])
    assert_close(where(model.project(NEW, route="loadings")), expected)


@pytest.mark.filterwarnings("ignore:With up to 50%")
def test_unseen_features_count_towards_the_total_but_not_in_log_ratios():
    diluted = NEW.assign(novel=NEW.sum(axis=1))
    model = FITS["decompose"]()
    linear = model.table_reference.routes["ridge"]
    placement = model.project(diluted)
    halved = (proportions(NEW) / 2) ** 0.75
    assert_close(where(placement), halved @ linear.coefficients + linear.intercept)
    assert_close(new_rows(placement)["unseen_share"], np.full(6, 0.5))
    model = FITS["aitchison"]()
    for reference in (None, OLD):
        assert_close(
            where(model.project(diluted, reference_table=reference)),
            where(model.project(NEW, reference_table=reference)),
        )


@pytest.mark.parametrize(
    ("study", "metric", "least"),
    [
        ("global-gut", "weighted_normalized_unifrac", [0.98, 0.95, 0.94]),
        ("hmp-v35", "unweighted_unifrac", [0.95, 0.95, 0.78]),
    ],
)
@pytest.mark.filterwarnings("ignore:With up to")
@pytest.mark.slow
def test_ridge_is_accurate_and_knows_its_error(study, metric, least):
    table, tree = load_table(study), load_tree(study)
    order = np.random.default_rng(0).permutation(sorted(table.ids()))
    misses, exact, stated = [], [], []
    # Each fifth in turn where one fifth is too few samples to measure an error by.
    for held in np.array_split(order, 5)[: 5 if len(order) < 1000 else 1]:
        old, new = split(table, held)
        model = qd.ordinate(old, metric, tree)
        ridge = model.project(new)
        exact.append(where(model.project(new, reference_table=old, phylogeny=tree)))
        misses.append(((where(ridge) - exact[-1]) ** 2).mean())
        stated.append(new_rows(ridge).filter(like="error_").iloc[0] ** 2)
    observed = np.mean(misses, axis=0)
    assert (1 - observed / np.mean([part.var() for part in exact], axis=0) >= least).all()
    assert np.abs(np.sqrt(np.mean(stated, axis=0) / observed) - 1).max() <= 0.25


def flagged(model, new, old, tree):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "With up to")
        placements = model.project(new), model.project(new, reference_table=old, phylogeny=tree)
    return np.array([new_rows(each)["outlier"].eq("yes").mean() for each in placements])


@pytest.mark.parametrize("metric", ["weighted_normalized_unifrac", "unweighted_unifrac"])
def test_mouths_are_flagged_among_stools(metric):
    table, tree = load_table("hmp-v35"), load_tree("hmp-v35")
    site = load_metadata("hmp-v35").get_column("HMPbodysupersite").to_series()
    stools = table.filter(site.index[site == "Gastrointestinal_tract"], inplace=False)
    old, new = split(stools, fifth(stools.ids()))
    model = qd.ordinate(old, metric, tree)
    assert flagged(model, new, old, tree).max() <= 0.05
    mouths = table.filter(site.index[site == "Oral"], inplace=False)
    assert flagged(model, mouths, old, tree).min() >= 0.99


def test_new_infants_are_not_flagged():
    table, tree = load_table("ecam"), load_tree("ecam")
    subject = load_metadata("ecam").get_column("host_subject_id").to_series().astype(str)
    table = table.filter(set(subject.index) & set(table.ids()), inplace=False)
    held = subject[list(table.ids())].isin(fifth(subject.unique()))
    old, new = split(table, held.index[held])
    model = qd.ordinate(old, "weighted_normalized_unifrac", tree, subject=subject)
    assert pd.Series(model.folds).groupby(subject[model.samples.index].values).nunique().max() == 1
    assert flagged(model, new, old, tree).max() <= 0.05


def test_another_rarefaction_is_accepted_and_another_metric_is_not():
    table, tree = load_table("throat"), load_tree("throat")
    metrics = ["braycurtis", "jaccard", "unweighted_unifrac", "weighted_normalized_unifrac"]

    def distances(metric, seed):
        return qd.average_distance(table, metric, tree, None, 700, 1, seed)

    for metric in metrics:
        first = distances(metric, 0)
        model = qd.pcoa(first.filter(first.ids[:50]))
        with pytest.warns(qd.DualityWarning, match="another rarefaction"):
            assert len(model.project(distance_matrix=distances(metric, 1))) == 60
        for other in set(metrics) - {metric}:
            with pytest.raises(ValueError, match="same metric"):
                model.project(distance_matrix=distances(other, 0))


def test_shallow_new_samples_are_dropped_and_named():
    shallow = pd.concat([NEW[:1], NEW[1:2] // 20])
    with pytest.warns(qd.DualityWarning, match="'N02'"):
        placement = FITS["ordinate"]().project(shallow)
    assert placement["sample_role"][-2:].to_dict() == {"N01": "new", "N02": "dropped"}
    assert placement["reason"]["N02"] == "fewer than 500 reads (`sampling_depth`)"


@pytest.mark.filterwarnings("ignore:The table is disconnected")
def test_blanks_in_the_reference_do_not_hide_a_foreign_sample():
    blanks = pd.DataFrame(20 * np.eye(2), ["blank 1", "blank 2"], ["own 1", "own 2"])
    old = pd.concat([OLD, blanks]).fillna(0)
    foreign = NEW.assign(novel=20 * NEW.sum(axis=1))
    assert flagged(qd.ordinate(old, "braycurtis", min_depth=0), foreign, old, None).min() == 1


def test_deep_samples_are_rarefied_to_a_reference_that_was():
    rng = np.random.default_rng(0)
    rarefied = OLD.astype(int).transform(
        lambda row: rng.multivariate_hypergeometric(row, 100), axis=1
    )
    model = qd.pca(rarefied, "presence-absence")
    new = NEW.astype(int)
    totals = new.sum(axis=1).to_numpy()[:, None]
    chance_of_presence = 1 - hypergeom.pmf(0, totals, new, 100)
    expected = (chance_of_presence - (rarefied > 0).mean().to_numpy()) @ model.biplot_features()
    # The mean of 100 draws has a standard error of at most 0.05 along a unit vector.
    assert np.abs(where(model.project(new)).to_numpy() - expected.to_numpy()).max() < 0.25


def test_the_other_unit_is_refused_where_it_matters():
    for kind in ("aitchison", "pca", "ordinate"):
        with pytest.raises(ValueError, match="Give the new samples as counts"):
            FITS[kind]().project(proportions(NEW))
    with pytest.raises(ValueError, match="Give the new samples as proportions"):
        qd.pca(proportions(OLD), "none").project(NEW)
    model = FITS["decompose"]()
    assert_close(where(model.project(proportions(NEW))), where(model.project(NEW)))


def test_the_profile_omits_a_feature_that_one_sample_has():
    model = qd.ordinate(OLD.assign(own=np.eye(60)[0] * 7), "braycurtis")
    assert not model.table_reference.profile[-1].any()


def other_tree():
    tree = STUDY.phylogeny.copy()
    tree.find("ASV01").length *= 1.5
    return tree


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to place"),
        ({"table": NEW.add_prefix("x")}, "no features in common"),
        ({"table": OLD[:2] + 1}, r"2 samples \('S01', 'S02'\) with the id of a reference"),
        ({"table": NEW * 0}, "With no reads, none of the 6 new samples"),
        ({"table": NEW, "phylogeny": STUDY.phylogeny}, "would not use the `phylogeny`"),
        ({"table": NEW, "reference_table": OLD, "route": "ridge"}, "not use the `reference_table`"),
        ({"distance_matrix": bray_curtis(BOTH), "reference_table": OLD}, "not use the `reference_"),
        ({"table": NEW, "route": "exact"}, "needs the `table`"),
        ({"table": NEW, "reference_table": OLD}, "needs a `phylogeny`"),
        ({"table": NEW, "reference_table": OLD[1:]}, r"lacks 1 sample \('S01'\)"),
        ({"table": NEW, "reference_table": OLD * 2}, "other counts"),
        ({"table": NEW, "reference_table": OLD, "phylogeny": other_tree()}, "same tree"),
        ({"distance_matrix": bray_curtis(BOTH)}, "same metric"),
        ({"distance_matrix": bray_curtis(BOTH[1:])}, "lacks 1 sample"),
    ],
)
def test_what_does_not_fit_the_model_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        qd.ordinate(OLD, "weighted_unifrac", STUDY.phylogeny).project(**arguments)


def test_models_say_what_they_can_place():
    with pytest.raises(ValueError, match="without a table"):
        FITS["pcoa"]().project(NEW)
    with pytest.raises(ValueError, match="does not know its metric"):
        FITS["decompose"]().project(NEW, reference_table=OLD)
    with pytest.raises(ValueError, match="not the PCoA"):
        FITS["explain"]().project(distance_matrix=scipy_distances(BOTH > 0, "jaccard"))
    with pytest.raises(ValueError, match="1 covariate"):
        qd.constrain(OLD, bray_curtis(OLD), STUDY.metadata, "visit", "age", 9).project(NEW)


@pytest.mark.parametrize("kind", BY_TABLE)
def test_reference_samples_alone_are_fine(kind):
    with pytest.warns(qd.DualityWarning, match="none to place"):
        assert set(FITS[kind]().project(OLD[:5])["sample_role"]) == {"reference"}


def test_the_action_gives_an_ordination_and_its_metadata(duality):
    model = FITS["decompose"]()
    saved = qiime2.Artifact.import_data("DualityModel", model)
    ordination, placement = duality["project"](saved, study_artifact("table", **NEW_SAMPLES))
    joint = ordination.view(skbio.OrdinationResults)
    assert joint.features is None
    assert np.array_equal(joint.samples[:60], model.samples)
    assert placement.view(qiime2.Metadata).ids == tuple(joint.samples.index) == tuple(BOTH.index)
    pd.testing.assert_frame_equal(placement.view(pd.DataFrame), model.project(NEW))


@pytest.mark.parametrize("route", ["ridge", "loadings", "tables", "matrix", "formula"])
def test_reads_in_unseen_features_are_flagged_on_every_route(route):
    new = NEW.assign(novel=NEW.sum(axis=1) * [0, 0, 0, 0.005, 1, 999]).round()
    inputs = {
        "tables": {"reference_table": OLD},
        "matrix": {"distance_matrix": qd.average_distance(BOTH, "aitchison")},
        "formula": {},
    }.get(route, {"route": route})
    with pytest.warns(qd.DualityWarning, match=r"2 new samples \('N05', 'N06'\)"):
        placement = FITS["pca" if route == "formula" else "aitchison"]().project(new, **inputs)
    unseen = placement["reason"].str.contains("many reads in unseen features", na=False)
    assert list(placement.index[unseen]) == ["N05", "N06"]
    assert set(placement["outlier"][-2:]) == {"yes"}
    assert "Flagged, many reads in unseen features: 2 samples" in placement_summary(placement)


def test_a_foreign_sample_is_given_every_reason_and_not_blamed_on_its_processing():
    foreign = pd.DataFrame({OLD.sum().idxmin(): 1000, "novel": 3000}, ["mouth"])
    with pytest.warns(qd.DualityWarning, match="another kind of sample, as from another body site"):
        placement = FITS["decompose"]().project(foreign)
    reasons = placement.loc["mouth", "reason"].split("; ")
    assert reasons[:2] == ["many reads in unseen features", "unlike the reference samples"]
    assert placement_summary(placement).count("('mouth')") == len(reasons)


def test_a_model_tested_by_taxon_places_samples_as_one_tested_by_feature(tmp_path):
    study = simulate_study(12)
    inputs = study.table, study.distance_matrix, study.metadata, "diet"
    by_feature = qd.constrain(*inputs, permutations=9, independent=True)
    qd.save(
        qd.constrain(*inputs, permutations=9, independent=True, taxonomy=study.taxonomy),
        tmp_path / "model",
    )
    by_genus, new = qd.load(tmp_path / "model"), pd.concat([study.frame, NEW])
    assert len(by_genus.loadings) == 8
    for route in ("ridge", "loadings"):
        expected = by_feature.project(new, route=route)
        pd.testing.assert_frame_equal(by_genus.project(new, route=route), expected)
