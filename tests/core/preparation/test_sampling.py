"""Which samples are analysed, and that fitting, placing and resampling treat a table alike."""

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from support import assert_close, load_frame, load_table, proportions, scipy_distances

import q2_duality as qd
from q2_duality.core.data.table import as_table
from q2_duality.core.preparation.depths import read_depths
from q2_duality.core.preparation.sampling import default_min_depth
from q2_duality.simulation import simulate_study

OLD, NEW = simulate_study().frame, simulate_study(3, 1, "N").frame
BLANKS = pd.DataFrame(0.0, ["blank 1", "blank 2", "empty"], OLD.columns).assign(ASV80=[3, 7, 0])
UNTIDY = pd.concat([BLANKS, OLD])

FITS = {
    "ordinate": lambda table, **more: qd.ordinate(table, "braycurtis", **more),
    "pca": lambda table, **more: qd.pca(table, "clr", **more),
    "ca": qd.ca,
    "dca": qd.dca,
}


def thinned(frame, depths):
    rng = np.random.default_rng(0)
    rows = map(rng.multivariate_hypergeometric, frame.to_numpy(int), np.resize(depths, len(frame)))
    return pd.DataFrame(rows, frame.index, frame.columns)


def where(model, table, **options):
    return model.project(table, **options).query("sample_role == 'new'")[model.samples.columns]


@pytest.mark.parametrize("kind", FITS)
def test_blanks_are_dropped_and_named_and_change_nothing(kind):
    with pytest.warns(qd.DualityWarning) as caught:
        model = FITS[kind](UNTIDY)
    least = int(np.ceil(UNTIDY.sum(axis=1).drop("empty").median() / 10))
    assert [str(warning.message) for warning in caught] == [
        f"With fewer than {least} reads (`min_depth`), 2 samples ('blank 1', 'blank 2') were "
        "dropped.",
        "With no reads, 1 sample ('empty') was dropped.",
    ]
    assert {str(warning.message) for warning in caught} <= set(model.notes)
    assert model.settings["dropped_samples"] == list(BLANKS.index)
    clean = FITS[kind](OLD)
    assert_close(model.samples, clean.samples)
    assert_close(model.loadings, clean.loadings)


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
@pytest.mark.parametrize(("min_depth", "kept"), [(None, 60), (0, 62), (4, 61)])
def test_min_depth_sets_who_is_kept(duality, min_depth, kept):
    assert {len(fit(UNTIDY, min_depth=min_depth).samples) for fit in FITS.values()} == {kept}
    table = qiime2.Artifact.import_data("FeatureTable[Frequency]", UNTIDY)
    (distances,) = duality["average_distance"](table, "braycurtis", min_depth=min_depth)
    assert distances.view(skbio.DistanceMatrix).shape == (kept, kept)


def test_the_default_drops_one_sample_of_all_the_public_studies():
    dropped = []
    for name in (
        *("88-soils", "dune", "ecam", "enterotype", "global-gut", "global-patterns"),
        *("hmp-v35", "moving-pictures", "throat", "tobacco", "varespec"),
    ):
        table = as_table(load_table(name))
        dropped += [(name, reads) for reads in table.totals if reads < default_min_depth(table)]
    assert dropped == [("88-soils", 1)]


def test_surveys_and_measurements_keep_their_poor_sites():
    survey = pd.concat([BLANKS[:2], thinned(OLD, 250)])
    assert len(qd.ca(survey).samples) == 62
    assert (
        len(qd.pca(UNTIDY, "none").samples) == len(qd.ordinate(UNTIDY, "euclidean").samples) == 63
    )
    with pytest.raises(ValueError, match="does not hold counts"):
        qd.ca(proportions(OLD), min_depth=10)


def test_a_survey_of_plant_cover_is_not_told_of_reads():
    dune = load_frame("dune")
    with pytest.raises(ValueError, match=r"totals run from 15 to 48.*plant cover") as refusal:
        qd.ordinate(dune, "jaccard")
    (note,) = qd.ca(dune).notes
    assert "plant cover" in note and "reads" not in f"{note} {refusal.value}"


@pytest.mark.filterwarnings("ignore:Some axes are too close")
def test_the_users_own_blanks_are_kept_and_their_share_is_told(study):
    D = scipy_distances(proportions(UNTIDY).fillna(0), "cityblock")
    groups = pd.DataFrame({"group": np.resize(["a", "b"], 63)}, UNTIDY.index)
    for fit in (
        lambda: qd.decompose(UNTIDY, D),
        lambda: qd.explain(UNTIDY, qd.pcoa(D)),
        lambda: qd.constrain(UNTIDY, D, groups, "group", permutations=9),
    ):
        with pytest.warns(qd.DualityWarning) as caught:
            model = fit()
        squares = model.samples**2
        shares = squares.loc[BLANKS.index].sum() / squares.sum()
        assert_close(model.statistics["near_empty_shares"], shares)
        assert any(f"{shares['axis_3']:.0%} of axis 3" in str(each.message) for each in caught)
    with pytest.warns(qd.DualityWarning, match="few or no reads, 3 samples"):
        qd.bootstrap(UNTIDY, D, 20)


@pytest.mark.parametrize("table", [100 * proportions(OLD), OLD.clip(upper=2)])
def test_a_profile_or_plant_cover_is_not_said_to_lack_reads(table):
    empty = pd.DataFrame(0.0, ["bare"], table.columns)
    with pytest.warns(qd.DualityWarning, match="With only zeros, 1 sample .'bare'. was dropped"):
        model = qd.ordinate(pd.concat([table, empty]), "braycurtis")
        placement = model.project(pd.concat([table[:1].rename(index="new {}".format), empty]))
    assert placement["reason"]["bare"] == "only zeros"


def test_project_lists_the_samples_that_it_drops(duality):
    model = qiime2.Artifact.import_data("DualityModel", FITS["ordinate"](OLD))
    table = qiime2.Artifact.import_data("FeatureTable[Frequency]", pd.concat([BLANKS, NEW]))
    with pytest.warns(qd.DualityWarning, match="dropped"):
        ordination, placement = duality["project"](model, table)
    rows = placement.view(qiime2.Metadata).to_dataframe().query("sample_role == 'dropped'")
    assert list(rows.index) == list(BLANKS.index)
    assert rows["reason"]["empty"] == "no reads" and rows["axis_1"].isna().all()
    assert list(ordination.view(skbio.OrdinationResults).samples.index) == [*OLD.index, *NEW.index]


def test_warnings_are_of_the_class_that_the_command_line_shows(duality):
    shown = getattr(qiime2.core.exceptions, "RachisWarning", UserWarning)
    with pytest.warns(shown, match="dropped"):
        duality["ca"](qiime2.Artifact.import_data("FeatureTable[Frequency]", UNTIDY))


def one_fraction(frame):
    frame = frame.astype(float)
    frame.iloc[0, 0] += 0.5
    return frame


@pytest.mark.parametrize("depths", [[200, 900], [100, 1000], [317, 911, 650]])
@pytest.mark.parametrize(
    "saved",
    [
        proportions,
        lambda frame: 100 * proportions(frame),
        lambda frame: 1e6 * proportions(frame) / 7,
        lambda frame: proportions(frame).round(6),
        lambda frame: proportions(frame).astype(np.float32),
        one_fraction,
    ],
)
def test_proportions_give_away_unequal_depths(depths, saved):
    counts = thinned(OLD, depths)
    assert_close(read_depths(as_table(saved(counts))), counts.sum(axis=1), 1e-3)
    with pytest.raises(ValueError, match=f"from {min(depths)} to {max(depths):,} reads"):
        qd.ordinate(saved(counts), "jaccard")
    declined = qd.ordinate(saved(counts), "jaccard", sampling_depth=0)
    assert abs(declined.statistics["depth_correlation"][0]) > 0.5


def test_proportions_are_rarefied_as_their_counts():
    settings = {"metric": "jaccard", "sampling_depth": 500, "iterations": 3}
    model, counts = qd.ordinate(proportions(OLD), **settings), qd.ordinate(OLD, **settings)
    assert_close(model.loadings, counts.loadings)
    assert_close(
        where(model, proportions(NEW), reference_table=proportions(OLD)),
        where(counts, NEW, reference_table=OLD),
    )


def test_profiles_that_never_were_counts_or_had_one_depth_still_run():
    rng = np.random.default_rng(0)
    profile = 100 * proportions(OLD * rng.lognormal(size=OLD.shape))
    even = proportions(thinned(OLD, 777))
    for table in (profile, profile.round(2), profile.round(5), even, even.iloc[:, 5:]):
        assert len(qd.average_distance(table, "jaccard").ids) == 60
    for name in ("enterotype", "varespec"):
        assert read_depths(as_table(load_frame(name))) is None


def test_a_fraction_in_one_new_sample_does_not_move_another():
    model = qd.pca(thinned(OLD, 300), "presence-absence")
    assert_close(where(model, one_fraction(NEW))[1:], where(model, NEW)[1:])


@pytest.mark.filterwarnings("ignore:With up to")
def test_reads_in_unseen_features_count_towards_the_depth_of_a_log_ratio_model():
    model = qd.ordinate(OLD, "aitchison", sampling_depth=1000, iterations=3)
    sample = thinned(NEW[:1], 900).assign(novel=100)
    # All 1,000 reads are drawn, so nothing is random.
    logs = np.log1p(sample[OLD.columns])
    route = model.table_reference.routes["ridge"]
    expected = logs.sub(logs.mean(axis=1), axis=0) @ route.coefficients + route.intercept
    assert_close(where(model, sample), expected)
    assert len(where(model, sample, reference_table=OLD)) == 1


def test_percentages_are_refused_for_a_model_of_proportions_and_the_reverse():
    for fitted, given, unit in ((1, 100, "proportions"), (100, 1, "percentages")):
        model = qd.pca(fitted * proportions(OLD), "clr", pseudocount=1e-4)
        with pytest.raises(ValueError, match=f"Give the new samples as {unit}"):
            model.project(given * proportions(NEW))


@pytest.mark.filterwarnings("ignore:Some axes are too close")
def test_a_rarefied_model_is_refitted_and_resampled_from_its_distances(study):
    rarefied = {"phylogeny": study.phylogeny, "sampling_depth": 300, "iterations": 5}
    model = qd.ordinate(OLD, "unweighted_unifrac", **rarefied)
    D = qd.average_distance(OLD, "unweighted_unifrac", **rarefied)
    columns = [*model.samples.columns, "contribution"]
    assert_close(qd.decompose(OLD, D, **rarefied).loadings[columns], model.loadings[columns])
    assert_close(qd.bootstrap(OLD, D, 20, **rarefied)[columns], model.loadings[columns])
    with pytest.raises(ValueError, match="cannot have been rarefied to 2,000"):
        qd.decompose(OLD, D, sampling_depth=2000)


def test_blanks_in_a_table_of_proportions_are_named():
    blanks = pd.DataFrame(0.0, ["blank 1", "blank 2"], OLD.columns).assign(ASV79=[1, 2], ASV80=3)
    with pytest.warns(qd.DualityWarning, match="'blank 1', 'blank 2'.*If they are blanks"):
        model = qd.ordinate(proportions(pd.concat([blanks, OLD])), "braycurtis")
    squares = model.samples**2
    assert_close(model.statistics["near_empty_shares"], squares[:2].sum() / squares.sum())


def test_percentages_with_two_decimals_do_not_hide_unequal_depths():
    rng = np.random.default_rng(0)
    weights = rng.dirichlet(np.full(500, 0.1))

    def saved(*depths):
        counts = pd.DataFrame(rng.multinomial(np.repeat(depths, 10), weights)).rename(str)
        return (100 * proportions(counts)).round(2)

    with pytest.raises(ValueError, match=r"seem to have had.*Use the table of counts"):
        qd.average_distance(saved(3000, 25000), "jaccard")
    with pytest.raises(ValueError, match="Rarefaction needs"):  # the last decimal is not one read
        qd.average_distance(saved(3000, 25000), "jaccard", sampling_depth=3000)
    with pytest.warns(qd.DualityWarning, match="rounded too coarsely"):
        qd.average_distance(saved(9000, 25000), "jaccard")
