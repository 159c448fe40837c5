"""The sentence above the plot, and the charts of what the axes are made of."""

import numpy as np
import pandas as pd
import pytest
from support import load_table, load_taxonomy, load_tree, proportions, scipy_distances

import q2_duality as duality

pytest_plugins = ["browser"]

# Along one gradient, the phylum Split has a class that rises and a class that falls.
SLOPES = {
    "p__Split; c__Up; g__Riser": 3,
    "p__Split; c__Down; g__<b>Faller": -2,
    "p__Calm; c__Steady; g__": -1,
    "p__Calm; c__Steady; g__Flat": 0,
}
TAXONOMY = pd.Series([lineage for lineage in SLOPES for _ in range(5)]).rename(index="f{}".format)
GRADIENT = np.linspace(-1, 1, 30)
COUNTS = pd.DataFrame(
    np.random.default_rng(0).poisson(400 + 100 * np.outer(GRADIENT, TAXONOMY.map(SLOPES))),
    columns=TAXONOMY.index,
)


def page(folder, model, taxonomy=TAXONOMY):
    duality.report(model, folder, taxonomy=taxonomy)


def bars(report):
    """The first chart's shares towards the low and the high end, by label."""
    (low, high, _), layout = report.chart("makeup-0")
    return dict(zip(layout["yaxis"]["ticktext"], zip(low["x"], high["x"])))


def test_the_page_names_the_taxa_at_each_end_and_opens_them(show):
    model = duality.ordinate(COUNTS, "braycurtis")
    rises = model.samples["axis_1"].iloc[-1] > 0
    up, down = ("right", "left") if rises else ("left", "right")
    report = show(page, model)
    # Under Bray-Curtis, shares of a linear gradient go as the slopes: 3, 2 and 1 in 6.
    shares = {name: high - low for name, (low, high) in bars(report).items()}
    assert list(shares.values())[:3] == pytest.approx([3 / 6, 2 / 6, 1 / 6], abs=0.02)
    assert bars(report)["Riser"][not rises] == 0
    answer = report.text("#makeup-answer")
    first, second = answer.partition(". Axis 2")[0].split("; ")
    assert first.startswith(f"Axis 1 is led by Riser ({shares['Riser']:.0%})")
    assert first.endswith(f"on the {up}")
    assert second.startswith("<b>Faller")
    assert second.endswith(f"unnamed Steady ({shares['Steady, unnamed genus']:.0%}) on the {down}")
    assert "Axis 2, which may be chance," in answer

    report.choose(axis_x="Axis 2", axis_y="Axis 1")
    assert f"at the {'top' if rises else 'bottom'}; <b>Faller" in report.text("#makeup-answer")

    report.choose(level="Phylum", axis_x="Axis 1")
    assert list(bars(report)) == ["↔ Split", "Calm"]
    report.page.locator("#makeup-0 .nsewdrag").click(position={"x": 9, "y": 12}, force=True)
    report.page.wait_for_selector("#makeup-0-back")
    assert list(bars(report.settle())) == ["Up", "Down"]
    assert list(bars(report.click("#makeup-0-back"))) == ["↔ Split", "Calm"]


def test_a_divided_phylum_names_its_largest_class_though_that_is_divided_too(tmp_path):
    classes = pd.Series(["Large"] * 16 + ["Up", "Up", "Down", "Down"], TAXONOMY.index)
    slopes = [3, -3] * 8 + [3, 3, -3, -3]
    counts = pd.DataFrame(400 + 100 * np.outer(GRADIENT, slopes), columns=classes.index)
    taxonomy = "p__Split; c__" + classes + "; g__G" + classes.index
    page(tmp_path, duality.ordinate(counts, "euclidean", number_of_dimensions=1), taxonomy)
    # Every feature has the same variance, so a class's share goes as its size.
    assert "Large (80%)" in (tmp_path / "data.js").read_text().partition("pull both ways")[2][:99]


def test_features_that_the_taxonomy_lacks_are_named(tmp_path):
    model, note = duality.ordinate(COUNTS, "braycurtis"), "has no entry for 2 features"
    page(tmp_path, model, TAXONOMY[2:])
    assert note in (tmp_path / "index.html").read_text()
    with pytest.warns(duality.DualityWarning, match=note):
        assert duality.by_taxon(model, TAXONOMY[2:]).loc["Unassigned", "features"] == 2


@pytest.mark.parametrize(
    ("lineage", "words"),
    [
        ("k__Eukaryota; p__Chordata; g__Homo", "Reads of humans or other animals"),
        ("Unassigned", "Features with no name at any rank"),
    ],
)
def test_leading_reads_that_are_no_known_microbe_get_a_caution(tmp_path, lineage, words):
    model, risers = duality.ordinate(COUNTS, "braycurtis"), TAXONOMY.index[:5]
    page(tmp_path, model, TAXONOMY.mask(TAXONOMY.index.isin(risers), lineage))
    text, share = (
        (tmp_path / "index.html").read_text(),
        model.loadings["axis_1_share"][risers].sum(),
    )
    assert text.index(f"{words} make {share:.0%} of axis 1") < text.index("no larger than chance")


def test_a_leading_organelle_gets_a_caution_and_an_unknown_metric_gets_advice(tmp_path):
    def text(name, model, features):
        page(tmp_path / name, model, TAXONOMY.mask(TAXONOMY.index.isin(features), "g__Chloroplast"))
        return " ".join((tmp_path / name / "index.html").read_text().split())

    model = duality.ordinate(COUNTS, "braycurtis", number_of_dimensions=1)
    risers = TAXONOMY.index[:5]
    share = model.loadings.loc[risers, "axis_1_share"].sum()
    assert f"Chloroplasts make {share:.0%} of axis 1" in text("leading", model, risers)
    assert "filter-table" not in text("idle", model, ["f19"])
    unknown = duality.decompose(COUNTS, scipy_distances(proportions(COUNTS), "chebyshev"), 1)
    written = text("unknown", unknown, risers)
    assert "Chloroplasts are among the leading taxa of axis 1" in written
    assert "To get the shares" in written


@pytest.mark.filterwarnings("ignore:With fewer than")
def test_acidobacteria_pull_both_ways_along_soil_ph(show):
    model = duality.ordinate(load_table("88-soils"), "weighted_unifrac", load_tree("88-soils"))
    answer = show(page, model, load_taxonomy("88-soils")).text("#makeup-answer")
    acid, alkaline = answer.partition("pull both ways:")[2].split(";")
    assert "Acidobacteriia" in acid
    assert "[Chloracidobacteria]" in alkaline
