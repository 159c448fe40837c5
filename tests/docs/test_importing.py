"""The recipes in docs/importing.md, as they are printed."""

import re
import shlex
import shutil
import subprocess
from importlib.metadata import entry_points
from pathlib import Path

import biom
import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from click.testing import CliRunner
from support import ROOT, assert_close, need, run_r, scipy_distances

import q2_duality as qd
from q2_duality.core.data.taxonomy import Taxonomy

SECTIONS = dict(
    part.split("\n", 1) for part in (ROOT / "docs/importing.md").read_text().split("\n## ")[1:]
)
COUNTS = pd.DataFrame(
    [[5, 2, 0], [0, 1, 9], [1, 4, 3]], ["001", "a-longer-name", "b"], ["007", "Otu2", "Otu3"], float
)
LINEAGES = ["k__Bacteria; p__Firmicutes", "k__Bacteria; p__; c__", "Unassigned"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def follow(section, before="", after="1", **frames):
    """Run the section's blocks in order. R runs between `before` and `after`, and has `frames`."""
    value = None
    for language, code in re.findall(r"```(\w+)\n(.*?)```", SECTIONS[section], re.S):
        if language == "python":
            exec(code, {})
        elif language == "r":
            script = f"{before}\nhere <- setwd('{Path.cwd()}')\n{code}setwd(here)\n{after}"
            value = run_r("phyloseq" if "phyloseq" in code else "stats", script, **frames)
        else:
            for line in code.replace("\\\n", "").splitlines():
                run(*shlex.split(line))
    return value


def run(program, *arguments):
    if program != "qiime":
        subprocess.run([program, *arguments], check=True)
        return
    # The command's own entry point, in this process, as it takes seconds to start.
    done = CliRunner().invoke(entry_points(group="console_scripts")[program].load(), arguments)
    assert done.exit_code == 0, done.output


def view(name, kind=pd.DataFrame):
    return qiime2.Artifact.load(f"{name}.qza").view(kind)


def assert_table(expected):
    pd.testing.assert_frame_equal(view("table"), expected, check_names=False)


@pytest.mark.parametrize("first_line", ["", "# Constructed from biom file\n"])
def test_a_classic_table_keeps_its_taxonomy(first_line):
    text = COUNTS.T.assign(taxonomy=[*LINEAGES[:2], ""]).to_csv(sep="\t", index_label="#OTU ID")
    Path("otus.tsv").write_text(first_line + text, newline="\r\n")
    follow("A classic OTU table")
    assert_table(COUNTS)
    assert view("taxonomy")["Taxon"].to_dict() == dict(zip(COUNTS, LINEAGES))


OTUS = "#OTU ID\tA\tB\tC\no1\t1200\t5\t30\no2\t10\t900\t31\n"


@pytest.mark.parametrize(
    "text",
    [
        OTUS + "Total\t1210\t905\t61\n",
        "#OTU ID\tA\tB\tC\tSum\no1\t1200\t5\t30\t1235\no2\t10\t900\t31\t941\n"
        "\t1210\t905\t61\t2176\n",
        "\ufeffSoil study\t\t\n" + OTUS.replace("\n", "\t\n") + "\t\t\t\n",
        re.sub(r"(#OTU ID|[ABC]|o\d)", r'"\1"', OTUS),
        OTUS.replace("1200", "1.2e+03"),
    ],
)
def test_a_classic_table_as_people_save_it(text):
    Path("otus.tsv").write_text(text, encoding="utf-8")
    follow("A classic OTU table")
    assert_table(pd.DataFrame({"o1": [1200, 5, 30], "o2": [10, 900, 31]}, list("ABC"), dtype=float))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (OTUS.replace("1200", "1.200"), "Line 2 .* '1.200' among whole numbers"),
        (OTUS.replace("1200", "1,200"), "Line 2 .* '1,200' under 'A'"),
        (OTUS.replace("\t31", ""), "Line 3 .* nothing under 'C'"),
        (OTUS + "Total\t1\t1\t1\n", "row 'Total' .* may be a total"),
        (OTUS + "Summe\t1210\t905\t61\n", "row 'Summe' .* is the sum of the others"),
        (OTUS.replace("\t", ","), "tabs between its cells"),
        (OTUS.replace("\no", "\n1\to"), "5 cells, but the header has 4"),
        (OTUS.replace("B", "A"), "'A'.* more than once"),
        (OTUS.split("o1")[0], "no rows"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(text, cause):
    Path("otus.tsv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        follow("A classic OTU table")
    assert not Path("table.qza").exists()


@pytest.mark.parametrize(
    ("section", "name", "text", "cause"),
    [
        ("MetaPhlAn", "metaphlan.tsv", "ID\ta\tb\ng__A\t1\t2\n", "No row names a species"),
        ("HUMAnN", "humann.tsv", "# Pathway\ta\tb\nPWY|g__A\t1\t2\n", "No row is a total"),
        ("Bracken's combined table", "bracken.tsv", "name\treads\nA b\t1\n", "No column ends in"),
        ("mothur's table", "final.shared", "label\tGroup\tnumOtus\tO\nASV\ta\t1\t5\n", "'ASV'"),
        ("mothur's distances", "final.dist", "a\tb\t0.5\n", "must start with the number"),
        ("Kraken 2 and Bracken", "reports/a.txt", "", "ends in '.report'"),
        ("Kraken 2 and Bracken", "reports/a.report", "name" + "\tx" * 6, "Bracken's -w"),
        ("Kraken 2 and Bracken", "reports/a.report", "100\t9\t9\tG\t1\tA", "rank 'S'"),
    ],
)
def test_a_recipe_that_finds_nothing_says_so(section, name, text, cause):
    Path("reports").mkdir()
    Path(name).write_text(text)
    with pytest.raises(ValueError, match=cause):
        follow(section)


def test_json_biom():
    taxa = [{"taxonomy": lineage.split("; ")} for lineage in LINEAGES]
    table = biom.Table(COUNTS.T.to_numpy(), list(COUNTS), list(COUNTS.index), taxa)
    Path("old.biom").write_text(table.to_json("QIIME 1.9.1"))
    follow("A BIOM file in JSON")
    assert_table(COUNTS)
    assert view("taxonomy")["Taxon"].to_dict() == dict(zip(COUNTS, LINEAGES))


def test_a_metaphlan_sample_with_no_species_is_dropped_by_name():
    Path("metaphlan.tsv").write_text(
        "#mpa_v30_CHOCOPhlAn_201901\nclade_name\tNCBI_tax_id\tlane#1\tb\tc\tblank\n"
        "UNKNOWN\t-1\t0\t20\t0\t100\nk__A\t2\t100\t80\t100\t0\nk__A|s__x\t2|5\t25\t80\t50\t0\n"
        "k__A|s__y\t2|6\t75\t0\t50\t0\nk__A|s__y|t__SGB1\t2|6|\t75\t0\t50\t0\n"
    )
    follow("MetaPhlAn")
    expected = {"k__A|s__x": [0.25, 1, 0.5, 0], "k__A|s__y": [0.75, 0, 0.5, 0]}
    assert_table(pd.DataFrame(expected, ["lane#1", "b", "c", "blank"]))
    with pytest.warns(qd.DualityWarning, match="'blank'"):
        assert qd.average_distance(view("table"), "braycurtis").ids == ("lane#1", "b", "c")


def test_a_metaphlan_table_of_species_alone():
    Path("metaphlan.tsv").write_text("ID\ta\tb\n#SampleID\tx\tx\ns__x\t60\t20\ns__y\t40\t80\n")
    follow("MetaPhlAn")
    assert_table(pd.DataFrame({"s__x": [0.6, 0.2], "s__y": [0.4, 0.8]}, list("ab")))


def test_kraken_reports_give_each_species_once_under_its_lineage():
    clades = [
        (10, "U", 0, "unclassified"),
        (90, "R", 0, "root"),
        (90, "R2", 1, "Bacteria"),
        (90, "P", 2, "Bacillota"),
        (60, "G", 3, "Bacillus"),
        (50, "G1", 4, "Bacillus cereus group"),
        (50, "S", 5, "Bacillus cereus"),
        (20, "S1", 6, "Bacillus cereus Q1"),
        (30, "S", 3, "Bacillota bacterium"),
    ]
    Path("reports").mkdir()
    for name, kept, extra in (("001", clades, ""), ("b.2", clades[:7], "7\t3\t"), ("c", [], "")):
        lines = (f" 1.00\t{n}\t0\t{extra}{code}\t1\t{'  ' * at}{x}\n" for n, code, at, x in kept)
        Path("reports", f"{name}.report").write_text("".join(lines))
    follow("Kraken 2 and Bracken")
    expected = {
        "d__Bacteria;p__Bacillota;g__Bacillus;s__Bacillus cereus": [50.0, 50, 0],
        "d__Bacteria;p__Bacillota;s__Bacillota bacterium": [30.0, 0, 0],
    }
    assert_table(pd.DataFrame(expected, ["001", "b.2", "c"]))
    assert "Bacillus" in Taxonomy(view("table").columns).at("genus").names


def test_brackens_combined_table():
    Path("bracken.tsv").write_text(
        "name\ttaxonomy_id\ttaxonomy_lvl\ta_num\ta_frac\tb_num\tb_frac\n"
        "A b\t7\tS\t30\t0.75\t0\t0.0\nC d\t8\tS\t10\t0.25\t5\t1.0\n"
    )
    follow("Bracken's combined table")
    assert_table(pd.DataFrame({"A b": [30.0, 0], "C d": [10.0, 5]}, list("ab")))


def test_humann():
    Path("humann.tsv").write_text(
        "# Pathway\ta_Abundance\tb_Abundance-RPKs\tc_Abundance\nUNMAPPED\t9\t9\t9\n"
        "UNINTEGRATED\t8\t8\t0\nUNINTEGRATED|unclassified\t8\t8\t0\nPWY-1: 5'-x\t1\t2\t0\n"
        "PWY-1: 5'-x|g__A.s__A_b\t1\t1\t0\nUNSAT-PWY: y\t3\t0\t0\n"
    )
    follow("HUMAnN")
    expected = {"PWY-1: 5'-x": [0.25, 1, 0], "UNSAT-PWY: y": [0.75, 0, 0]}
    assert_table(pd.DataFrame(expected, list("abc")))


def shared_file(counts, label="0.03"):
    rows = counts.astype(int).rename_axis("Group").reset_index()
    rows.insert(0, "label", label)
    rows.insert(2, "numOtus", counts.shape[1])
    return rows.to_csv(sep="\t", index=False)


def test_mothurs_table():
    counts = COUNTS.rename({"b": "soil 1"}).rename(columns={"007": "Otu1"})
    Path("final.shared").write_text(shared_file(counts.iloc[:, :2], "0.05") + shared_file(counts))
    Path("final.cons.taxonomy").write_text(
        'OTU\tSize\tTaxonomy\nOtu1\t6\tBacteria(100);"Bacteroidetes"(99);\n'
        'Otu2\t7\tBacteria(100);"Bacteria"_unclassified(100);\nOtu3\t12\tunknown(100);\n'
    )
    follow("mothur's table")
    assert_table(counts)
    lineages = ["Bacteria;Bacteroidetes", "Bacteria;Bacteria_unclassified", "unknown"]
    assert view("taxonomy")["Taxon"].to_dict() == dict(zip(counts, lineages))


@pytest.mark.parametrize("option", ["", ", output=square"])
def test_the_distances_that_mothur_writes(option):
    need(shutil.which("mothur"), "mothur on the PATH")
    Path("final.shared").write_text(shared_file(COUNTS))
    command = f"#dist.shared(shared=final.shared, calc=braycurtis{option})"
    subprocess.run(["mothur", command], check=True, capture_output=True)
    next(Path().glob("*.dist")).rename("final.dist")
    follow("mothur's distances")
    distances = view("distances", skbio.DistanceMatrix).filter(COUNTS.index)
    assert_close(distances.data, scipy_distances(COUNTS, "braycurtis").data, 1e-6)


@pytest.mark.slow
def test_phyloseq():
    before = """ps <- phyloseq::phyloseq(
        phyloseq::otu_table(as.matrix(x), taxa_are_rows=FALSE),
        phyloseq::tax_table(matrix(c(rep('Bacteria', 3), 'Bacillota', NA, 'Bacteroidota',
            'Bacilli', 'Clostridia', NA), 3, dimnames=list(names(x), c('K', 'P', 'C')))),
        phyloseq::sample_data(data.frame(ph=c(7, NA, 5), site=factor(c('x', 'y', 'x')),
            row.names=rownames(x))),
        ape::read.tree(text='((007:1,Otu2:2):3,Otu3:4);'))"""
    follow("phyloseq", before, x=COUNTS)
    assert_table(COUNTS)
    taxa = Taxonomy(COUNTS.columns, view("taxonomy")).at("class")
    assert [taxa.names[member] for member in taxa.members[:2]] == ["Bacilli", "Clostridia"]
    tips = view("phylogeny", skbio.TreeNode).tips()
    assert {tip.name: tip.length for tip in tips} == {"007": 1, "Otu2": 2, "Otu3": 4}
    metadata = qiime2.Metadata.load("metadata.tsv").to_dataframe()
    expected = pd.DataFrame({"ph": [7, np.nan, 5], "site": list("xyx")}, COUNTS.index)
    pd.testing.assert_frame_equal(metadata, expected, check_names=False)


def test_distances_from_r():
    follow("Distances from R", "d <- dist(x)", x=COUNTS)
    distances = view("distances", skbio.DistanceMatrix)
    assert distances.ids == tuple(COUNTS.index)
    assert_close(distances.data, scipy_distances(COUNTS, "euclidean").data)


def test_back_to_r():
    model = qd.pca(COUNTS.set_axis(["001", "002", "NA"]), "none", 2)
    Path("results").mkdir()
    for name, kind, value in (
        ("loadings", "FeatureData[DualityLoadings]", model.loadings),
        ("biplot", "PCoAResults", model.to_skbio()),
    ):
        qiime2.Artifact.import_data(kind, value).save(f"results/{name}.qza")
    after = "rbind(samples[c('001', '002', 'NA'), ], loadings[c('007', 'Otu3'), names(samples)])"
    expected = pd.concat([model.samples, model.loadings.loc[["007", "Otu3"], ["axis_1", "axis_2"]]])
    assert_close(follow("Back to R", after=after), expected)
