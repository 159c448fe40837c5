"""The methods paragraph says what was done, and not merely what was asked for."""

from dataclasses import replace

import pytest
from qiime2.plugin import Citations
from support import ROOT, load_table, random_counts

import q2_duality
from q2_duality.io.model_file import read_model
from q2_duality.reports.bibliography import works
from q2_duality.reports.methods import describe_intervals, describe_model
from q2_duality.reports.paragraph import Methods
from q2_duality.reports.samples import dropped_table
from q2_duality.reports.trust import cautions

pytestmark = pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")


@pytest.fixture(scope="module")
def distances(study):
    return q2_duality.average_distance(study.table, "braycurtis", iterations=1)


def paragraph(model):
    return describe_model(model).context()["methods"]


def test_the_references_are_read_as_qiime_reads_them():
    library = Citations.load("citations.bib", package="q2_duality")
    assert works() == {key: dict(entry.fields) for key, entry in library.items()}


def test_restarts_are_those_that_ran(distances):
    model = q2_duality.nmds(distances, restarts=500)
    ran = model.statistics["restarts"]
    assert ran < 500 and "500" not in paragraph(model)
    assert f"{ran} random restarts, of which 5 found" in paragraph(model)
    assert f"in 2 dimensions was {model.stress:.3f}" in paragraph(model)


@pytest.mark.parametrize(
    ("subject", "units"), [(None, "60 samples."), ("host", "30 subjects, each")]
)
def test_intervals_give_their_replicates_and_what_was_resampled(study, distances, subject, units):
    stability = q2_duality.bootstrap(
        study.table, distances, replicates=4, confidence=0.9, subject=study.metadata.get(subject)
    )
    describe_intervals(methods := Methods(), stability)
    expected = f"90% bootstrap intervals, from 4 replicates that resampled the {units}"
    assert expected in methods.context()["methods"]
    describe_intervals(methods := Methods(), stability[["confidence"]])
    assert "90% bootstrap intervals." in methods.context()["methods"]


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        ("ca", {"scaling": 2}, "in scaling 2"),
        ("dca", {"segments": 20, "rescale": False}, "20 segments, without nonlinear rescaling"),
        ("dca", {"detrending": "polynomials", "degree": 3}, "polynomials of degree 3"),
        ("pca", {"transform": "hellinger", "standardize": True}, "scaled to unit variance"),
        ("pca", {"transform": "hellinger", "min_depth": 20}, "fewer than 20 reads (n = 1)"),
        (
            "ordinate",
            {"metric": "jaccard", "sampling_depth": 20, "iterations": 3, "random_seed": 7},
            "Jaccard distances (Jaccard 1912), averaged over 3 rarefactions to 20 reads",
        ),
    ],
)
def test_each_choice_is_in_words(function, options, words):
    table = random_counts(0, 15, 20)
    table.iloc[0] = [1, 1] + [0] * 18
    text = paragraph(getattr(q2_duality, function)(table, **options))
    assert words in text and f"seed was {options.get('random_seed', 0)}." in text


@pytest.mark.parametrize("name", ["dune", "varespec"])
def test_plant_cover_is_not_said_to_be_sequenced(name):
    for model in (
        q2_duality.ca(load_table(name)),
        q2_duality.ordinate(load_table(name), "jaccard", sampling_depth=0),
    ):
        assert not any("sequencing depth" in sentence for sentence in cautions(model))


@pytest.mark.parametrize(
    ("scale", "words"), [(1, "the samples' totals"), (100, "sequencing depth")]
)
def test_an_axis_that_follows_the_totals_is_named_for_what_they_count(scale, words):
    table = random_counts(0, 30, 8).clip(upper=3).add(1).mul(range(1, 31), axis=0) * scale // 2
    assert f"Axis 1 follows {words}" in " ".join(cautions(q2_duality.pca(table, "none")))


def test_the_references_are_ascii():
    assert (ROOT / "q2_duality" / "citations.bib").read_bytes().isascii()


def test_weighted_unifrac_cites_its_own_paper_in_the_methods_and_the_provenance(study, duality):
    text = paragraph(q2_duality.ordinate(study.table, "weighted_unifrac", study.phylogeny))
    assert "UniFrac distances (Lozupone et al. 2007)" in text and "2005" not in text
    for action in ("ordinate", "decompose"):
        titles = [each.fields["title"] for each in duality[action].citations]
        assert works()["lozupone2007"]["title"] in titles


def test_each_dropped_sample_has_its_own_reason(study):
    table = study.frame.copy()
    table.iloc[0], table.iloc[1:3] = 0, table.iloc[1:3] // 100
    model = q2_duality.ordinate(table, "braycurtis", min_depth=300)
    assert "had fewer than 300 reads (n = 2) or no reads (n = 1)." in paragraph(model)
    samples, _, reasons = (column["values"] for column in dropped_table(model, None))
    expected = ["no reads", "fewer than 300 reads", "fewer than 300 reads"]
    assert dict(zip(samples, reasons)) == dict(zip(table.index, expected))


def test_a_metric_that_an_earlier_model_only_guessed_is_not_named():
    exact = read_model(ROOT / "tests" / "data" / "format-2" / "decompose")
    reason = "The distances follow the table's Bray-Curtis distances (r = 0.997)."
    settings = replace(exact.record.settings, transform_reason=reason)
    guessed = replace(exact, record=replace(exact.record, settings=settings))
    assert "compared by" in paragraph(exact) and "compared by" not in paragraph(guessed)


def test_a_shared_map_says_that_it_is_one_and_does_not_count_its_axes_as_fitted(study, tmp_path):
    q2_duality.share(q2_duality.ordinate(study.table, "braycurtis"), tmp_path / "map")
    earlier = read_model(ROOT / "tests" / "data" / "format-2" / "shared")
    for model in (q2_duality.load(tmp_path / "map"), earlier):
        assert paragraph(model).startswith("This is a shared map: its points are random stand-ins")
        assert "fitted" not in paragraph(model)
