import io
import re

import numpy as np
import pandas as pd
import pytest
import skbio
from scipy.spatial.distance import pdist
from support import assert_close, load_frame, run_r, scipy_distances

from q2_duality import nmds, pcoa
from q2_duality.core.axes.gower import Gower
from q2_duality.core.summaries import diagnostics
from q2_duality.core.summaries.diagnostics import Spectrum, choose_pairs, fit_maps
from q2_duality.reports.diagnose import write_diagnosis

pytest_plugins = ["browser"]

DIGITS_IN_PAGE = 1e-5


@pytest.fixture(scope="module")
def varespec():
    return scipy_distances(load_frame("varespec"), "braycurtis")


def cloud(samples, spreads):
    points = np.random.default_rng(0).normal(size=(samples, len(spreads))) * spreads
    return pd.DataFrame(points).rename(index="s{}".format)


def as_ordination(points):
    return skbio.OrdinationResults("", "", pd.Series(np.ones(points.shape[1])), points)


@pytest.mark.slow
def test_the_page_equals_vegan_and_ape(show, varespec):
    model = pcoa(varespec, 4)
    report = show(write_diagnosis, model.to_skbio(), varespec)
    frames = {"D": varespec.to_data_frame(), "Y": model.samples}

    expected = run_r(
        "vegan",
        """D <- as.dist(D); t(sapply(1:4, function(k) {
          map <- dist(Y[, 1:k]); o <- order(D, map); fitted <- map
          fitted[o] <- isoreg(map[o])$yf
          own <- rowSums(as.matrix(map - fitted)^2) / mean(rowSums(as.matrix(map)^2))
          c(mantel(D, map, permutations=0)$statistic, sqrt(mean(own)), sqrt(own))}))""",
        **frames,
    ).to_numpy()
    assert_close(report.table("fits", index_col=0), expected[:, :2], DIGITS_IN_PAGE)
    misfits = report.table("misfits", dtype={"Sample": str}).set_index("Sample")
    assert_close(misfits.loc[list(varespec.ids)].T, expected[:, 2:], DIGITS_IN_PAGE)

    ape = run_r("ape", "pcoa(as.dist(D))$values", **frames).query("abs(Eigenvalues) > 1e-10")
    positive = ape["Eigenvalues"][ape["Eigenvalues"] > 0]
    stick = run_r("vegan", f"bstick({len(positive)})").iloc[:, 0]
    table = report.table("eigenvalues")
    for column, values in {
        "Eigenvalue": ape["Eigenvalues"],
        "Share of all eigenvalues": ape["Relative_eig"],
        "Share of the positive ones": positive / positive.sum(),
        "Broken stick": stick,
    }.items():
        assert_close(table[column].dropna(), values, DIGITS_IN_PAGE)
    negative = 1 - positive.sum() / ape["Eigenvalues"].abs().sum()
    assert f"make up {negative:.1%} of" in report.text("#summary")
    assert len(report.chart("shepard")[0][0]["x"]) == 24 * 23 / 2


def test_both_rules_find_planted_dimensions():
    spectrum = Spectrum.of(Gower.of(scipy_distances(cloud(200, [9, 8, 7, *[1] * 9]), "euclidean")))
    assert spectrum.axes_by_broken_stick == spectrum.axes_by_log_ratio == 3
    assert spectrum.negative_share == pytest.approx(0, abs=1e-12)


def test_a_misplaced_sample_fits_worst(show):
    points = cloud(150, [3, 2])
    distances = scipy_distances(points, "euclidean")
    points.loc["s7"] += 5
    # The matrix may hold more samples than the ordination, in another order.
    report = show(write_diagnosis, as_ordination(points[:140][::-1]), distances)
    assert report.texts("#worst-samples .ytick text")[0] == "s7"
    cells, line = report.chart("shepard")[0]
    assert round(sum(10**count for count in cells["marker"]["color"])) == 140 * 139 / 2
    assert np.all(np.diff(line["y"]) >= 0)
    assert b"<image" not in report.image("shepard", "svg")


def test_sampled_pairs_are_balanced_and_estimate_the_stress():
    points = cloud(1500, [3, 2, 1, 1])
    first, second = pairs = choose_pairs(points.index, 0)
    assert len(set(np.bincount(np.append(first, second)))) == 1
    codes = np.minimum(first, second) * 1500 + np.maximum(first, second)
    assert len(np.unique(codes)) == len(codes) <= diagnostics.MOST_PAIRS

    Y = points.to_numpy()
    sampled = fit_maps(Y[:, :2], np.linalg.norm(Y[first] - Y[second], axis=1), pairs)[1]
    exact = fit_maps(Y[:, :2], pdist(Y), np.triu_indices(1500, 1))[1]
    assert sampled.stress == pytest.approx(exact.stress, rel=0.005)


def test_a_large_matrix_leaves_out_the_whole_spectrum(show, varespec, monkeypatch):
    monkeypatch.setattr(diagnostics, "WHOLE_SPECTRUM_SAMPLES", 10)
    report = show(write_diagnosis, pcoa(varespec).to_skbio(), varespec)
    assert "broken stick and the negative eigenvalues are left out" in report.text(".notice")
    assert "Broken stick" not in report.table("eigenvalues")


def test_three_equidistant_samples(show):
    distances = skbio.DistanceMatrix(1 - np.eye(3), list("abc"))
    report = show(write_diagnosis, pcoa(distances).to_skbio(), distances)
    assert "stress is 0.000 and the Mantel correlation is undefined" in report.text("#summary")


def test_a_sample_without_distances_is_refused(tmp_path):
    points = cloud(6, [1, 1])
    with pytest.raises(ValueError, match=r"lacks 1 sample \('s5'\)"):
        write_diagnosis(tmp_path, as_ordination(points), scipy_distances(points[:5], "euclidean"))


def summary(folder, ordination, distances):
    """The text of the page's first section, for an ordination that has been through its file."""
    folder.mkdir(exist_ok=True)
    text = ordination.write(io.StringIO()).getvalue()
    write_diagnosis(folder, skbio.OrdinationResults.read(io.StringIO(text)), distances)
    section = (folder / "index.html").read_text().split("</section>")[0]
    return " ".join(re.sub("<.*?>", "", section).split())


@pytest.mark.parametrize("missing_above", [None, 0.7])
def test_an_nmds_is_reported_at_its_own_dimensions_and_pairs(tmp_path, varespec, missing_above):
    model = nmds(varespec, 3, restarts=0, missing_above=missing_above)
    text = summary(tmp_path, model.to_skbio(), varespec)
    assert "is an NMDS of these distances" in text and "Read all 3 axes together" in text
    assert f"On 3 axes, stress is {model.statistics['stress']:.3f}" in text
    assert ("left out those above" in text) == bool(missing_above)


def test_the_page_says_when_the_ordination_is_of_other_distances(tmp_path, varespec):
    jaccard = scipy_distances(load_frame("varespec") > 0, "jaccard")
    euclidean = scipy_distances(load_frame("varespec"), "euclidean")
    assert "is the PCoA of these" in summary(tmp_path / "own", pcoa(varespec).to_skbio(), varespec)
    others = [pcoa(jaccard), nmds(jaccard, restarts=0), pcoa(euclidean)]
    for index, model in enumerate(others):
        text = summary(tmp_path / str(index), model.to_skbio(), varespec)
        assert "does not seem to have been made from these distances" in text


def test_vegans_nmds_is_not_called_foreign(tmp_path, varespec):
    script = "set.seed(1); monoMDS(as.dist(D), cmdscale(D, 3), k=3)$points"
    points = run_r("vegan", script, D=varespec.to_data_frame()).rename(index=str)
    text = summary(tmp_path, as_ordination(points), varespec)
    assert "another program's NMDS" in text and "On 3 axes" in text


def test_a_suggestion_beyond_the_ordinations_axes_is_given_as_it_is(tmp_path):
    distances = scipy_distances(cloud(200, [9, 8, 7, *[1] * 9]), "euclidean")
    text = summary(tmp_path, pcoa(distances, 2).to_skbio(), distances)
    assert "The broken stick suggests 3 axes, of which this ordination has 2." in text
