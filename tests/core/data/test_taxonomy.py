import numpy as np
import pandas as pd
import pytest

from q2_duality.core.data.taxonomy import Taxonomy

SILVA = "d__Bacteria; p__Bacillota; c__Clostridia; o__Lachnospirales; f__Lachnospiraceae"
GREENGENES = "k__Bacteria; p__Bacteroidetes; c__Bacteroidia; o__Bacteroidales; f__Bacteroidaceae"
METAPHLAN = "k__Bacteria|p__Firmicutes|c__Clostridia|o__Clostridiales|f__Lachnospiraceae"
UNITE = "k__Fungi;p__Basidiomycota;c__Tremellomycetes;o__Tremellales"
PR2 = "Eukaryota;TSAR;Alveolata;Ciliophora;Spirotrichea;Hypotrichia"
MOTHUR = 'Bacteria(100);"Bacteroidetes"(100);Bacteroidia(99);Bacteroidales(99);Rikenellaceae(91)'


def taxonomy(**lineages):
    return Taxonomy(pd.Index(list(lineages)), pd.Series(lineages))


def names(known, level):
    taxa = known.at(level)
    return taxa.names[taxa.members].tolist()


@pytest.mark.parametrize(
    ("lineage", "label"),
    [
        ("k__Bacteria; p__Firmicutes; c__Bacilli; o__; f__; g__; s__", "Bacilli"),
        ("k__Bacteria;p__Firmicutes;__;__", "Firmicutes"),
        (f"{GREENGENES}; g__Bacteroides; s__fragilis", "Bacteroides fragilis"),
        (f"{GREENGENES}; g__Bacteroides; s__Bacteroidesovatus", "Bacteroides ovatus"),
        ("k__Bacteria; p__Cyanobacteria; c__Chloroplast; o__Streptophyta", "Chloroplast"),
        ("k__Bacteria; o__Rickettsiales; f__mitochondria; g__Zea; s__luxurians", "Mitochondria"),
        ("d__Bacteria; f__Mitochondria; g__Mitochondria; s__Triticum_aestivum", "Mitochondria"),
        (f"{SILVA}; g__Blautia; s__Blautia_obeum", "Blautia obeum"),
        (f"{SILVA}; g__Blautia; s__Blautia_sp.", "Blautia"),
        (f"{SILVA}; g__Blautia; s__uncultured_bacterium", "Blautia"),
        (f"{SILVA}; g__Blautia; s__bacterium_NLAE-zl-C391", "Blautia"),
        (f"{SILVA}; g__Blautia; s__mouse_gut", "Blautia"),
        (f"{SILVA}; g__Blautia; s__Lachnospiraceae_bacterium", "Blautia"),
        (f"{SILVA}; g__Blautia; s__Oryza_sativa", "Blautia"),
        (f"{SILVA}; g__uncultured; s__gut_metagenome", "Lachnospiraceae"),
        ("d__Bacteria; g__Escherichia-Shigella; s__Escherichia_coli", "Escherichia coli"),
        (f"{SILVA};g__Blautia_A;s__Blautia_A sp900066145", "Blautia_A sp900066145"),
        ("D_0__Bacteria;D_1__B;D_2__C;D_3__O;D_4__F;D_5__Dorea;Ambiguous_taxa", "Dorea"),
        ("D_0__Eukaryota;" + "".join(f"D_{n}__N{n};" for n in range(1, 9)) + "D_9__", "N8"),
        (f"{METAPHLAN}|g__Blautia|s__Ruminococcus_gnavus", "Ruminococcus gnavus"),
        (f"{UNITE};f__Tremellales_fam_Incertae_sedis;g__unidentified", "Tremellales"),
        (f"{UNITE};f__unidentified;g__unidentified;s__Tremellales_sp", "Tremellales"),
        (f"{PR2};Oxytrichidae;Oxytricha;Oxytricha_longa", "Oxytricha longa"),
        (f"{PR2};Hypotrichia_X;Hypotrichia_XX;Hypotrichia_XX_sp.", "Hypotrichia"),
        (f"{MOTHUR};Alistipes(88);", "Alistipes"),
        (f"{MOTHUR};Rikenellaceae_unclassified(91);", "Rikenellaceae"),
        ("d:Bacteria(1.00),p:Firmicutes(0.99),g:Dorea(0.85)", "Dorea"),
        ("g__Meiothermus", "Meiothermus"),
    ],
)
def test_a_feature_is_labelled_by_its_lowest_real_taxon(lineage, label):
    assert taxonomy(otu=lineage).labels.tolist() == [label]
    assert Taxonomy(pd.Index([lineage])).labels.tolist() == [label]


TO_FAMILY = "Bacillota;Bacilli;Bacillales;Bacillaceae"
PREFIXED = "p__Bacillota;c__Bacilli;o__Bacillales;f__Bacillaceae"
# Each style's lineage, its taxon at the rank of genus, and its label.
STYLES = [
    (f"Bacteria;Bacillati;{TO_FAMILY};Niallia", "Niallia", "Niallia"),
    (f"Bacteria;Bacillati;{TO_FAMILY};Priestia;Priestia flexa", "Priestia", "Priestia flexa"),
    (
        "d__Archaea;k__Nanobdellati--other;p__P;c__Micrarchaeia;o__Incertae_Sedis;g__X--other",
        *("Micrarchaeia, unnamed genus", "Micrarchaeia"),
    ),
    ("k__Fungi;g__Mucor;s__Mucor_mucedo;sh__SH0000001.10FU", "Mucor", "Mucor mucedo"),
    (
        f"d__Bacteria;k__Bacteria;{PREFIXED};g__containing s__[Bacillus] una;s__[Bacillus] una",
        *("Bacillaceae, unnamed genus", "[Bacillus] una"),
    ),
    (
        f"d__Bacteria;k__Bacteria;{PREFIXED};g__Rossa;s__Rossa una;s1__Rossa una K-1",
        *("Rossa", "Rossa una K-1"),
    ),
    ("k__Eukaryota_2759;g__Salmo_8028;s__Salmo trutta_8032", "Salmo", "Salmo trutta"),
    (
        "Eukaryota;TSAR;Stramenopiles;Gyrista;Bacillariophyceae;Naviculales;Naviculaceae;"
        "Navicula;Navicula_sp.".replace(";", ":plas;")
        + ":plas",
        *("Navicula", "Navicula"),
    ),
    (f"d__Bacteria;{PREFIXED};g__Bacillus;s__Bacillus una_C", "Bacillus", "Bacillus una_C"),
    ("s__Alistipes_unclassified", "Alistipes", "Alistipes"),
    ("s__Dorea_longicatena", "Dorea", "Dorea longicatena"),
    ("g__Firmicutes_unclassified", "Firmicutes_unclassified", "Firmicutes_unclassified"),
]


@pytest.mark.parametrize(("lineage", "genus", "label"), STYLES)
def test_each_style_gets_its_genus_alone_and_among_the_others(lineage, genus, label):
    others = [text for text, *_ in STYLES if text != lineage]
    for ids in [lineage], [lineage, *others]:
        known = Taxonomy(pd.Index(ids))
        assert known.labels.iloc[0] == label
        assert "genus" not in known.levels or names(known, "genus")[0] == genus
        assert "genus" in known.levels or "unnamed" in genus


def test_a_kingdom_without_a_prefix_is_a_rank_and_a_blank_keeps_its_place():
    known = taxonomy(a=f"Bacteria;Bacillati;{TO_FAMILY};Niallia", b="Bacteria;Incertae Sedis;P;C")
    assert known.levels[:3] == ("domain", "kingdom", "phylum")
    assert names(known, "phylum") == ["Bacillota", "P"]


@pytest.mark.parametrize(
    "lineages",
    [
        ["Bacteria;Pseudomonadati;FCB group;Bacteroidota;Bacteroidia;Bacteroidales;Rikenellaceae"],
        ["Eukaryota;Opisthokonta;Holozoa;Metazoa;Eumetazoa;Bilateria;Arthropoda"],
        [f"{PR2};A;B;Oxytricha;Oxytricha longa", f"{PR2};Una;Una una", f"{PR2};Duo;Duo duo"],
    ],
)
def test_ranks_that_cannot_be_known_are_numbered(lineages):
    levels = taxonomy(**dict(zip("abc", lineages))).levels
    assert all(level.startswith("level ") for level in levels[:-1])


def test_the_opening_rank_is_one_that_most_reads_have():
    known = taxonomy(a="p__P; f__F; g__G; s__una", b="p__P; f__F", c="p__P")
    reads = [9, 1, 1], [1, 9, 1], [1, 1, 9]
    assert [known.opening(np.array(each)) for each in reads] == ["genus", "family", "phylum"]


def test_animals_and_plants_are_foreign_only_among_microbes():
    host, plant = "k__Eukaryota; p__Chordata; g__Homo", "Eukaryota;Viridiplantae;Streptophyta"
    known = taxonomy(a=host, b=plant, c="c__Chloroplast; o__Streptophyta", d=SILVA, e=UNITE)
    assert known.foreign.tolist() == ["Animal DNA", "Plant DNA", "Chloroplast", "", ""]
    assert not taxonomy(a=host, b=plant, c=SILVA).foreign.any()
    assert Taxonomy(pd.Index(["Homo sapiens", "Dorea una", "Dorea duo"])).foreign[0] == "Animal DNA"


def test_taxa_that_were_summed_are_not_offered_as_features():
    known = Taxonomy(pd.Index(["f__F;g__G", "f__F;g__"]), summed=True)
    assert known.levels == ("family", "genus") and known.level("feature") == "genus"
    assert known.labels.tolist() == ["G", "F, unnamed genus"]


@pytest.mark.parametrize(
    "name",
    [
        "Clostridium sphenoides and its close relatives",
        "GLYCOLYSIS: glycolysis I (from glucose 6-phosphate)|g__Dorea.s__Dorea_longicatena",
        "K00001; alcohol dehydrogenase",
        "OTU_1;size=120;",
        "centroid=Uniq7;seqs=12;size=120",
    ],
)
def test_readable_ids_are_kept_whole(name):
    known = Taxonomy(pd.Index([name]))
    assert known.labels.tolist() == [name]
    assert known.levels == ("feature",)
    assert known.level() == "feature"


def test_shared_names_get_their_ids():
    digest = "4b5eeb300368260019c1fbc7a3c718fc"
    known = taxonomy(**{"17": "g__Dorea", digest: "g__Dorea", "3": "g__Blautia", "4": "Unassigned"})
    assert known.labels.tolist() == ["Dorea 17", "Dorea 4b5eeb", "Blautia", "4"]


@pytest.mark.parametrize("lineage", ["g__Dorea", ""])
def test_sequences_get_short_labels_that_do_not_depend_on_their_order(lineage):
    given = {"TACG" * 40 + base: lineage for base in "ACGT"}
    labels = taxonomy(**given).labels
    assert labels.is_unique
    assert labels.str.len().max() < 20
    assert taxonomy(**dict(reversed(given.items()))).labels.to_dict() == labels.to_dict()


def test_ids_that_are_lineages_are_their_own_taxonomy():
    ids = pd.Index([f"{SILVA};g__Dorea", f"{SILVA};__", "d__Archaea;g__Dorea", "Unassigned;__;__"])
    for known in Taxonomy(ids), Taxonomy(ids, pd.Series({"asv": "g__Blautia"})):
        homonyms = ["Dorea (Lachnospiraceae)", "Dorea (Archaea)"]
        assert known.labels.tolist() == [homonyms[0], "Lachnospiraceae", homonyms[1], "Unassigned"]
        assert names(known, "domain") == ["Bacteria", "Bacteria", "Archaea", "Unassigned"]


def test_unnamed_features_count_under_their_lowest_taxon_and_homonyms_stay_apart():
    known = taxonomy(
        a="p__P; f__F; g__X",
        b="p__P; f__F; g__X; s__una",
        c="p__P; f__G; g__X",
        d="p__P; f__F; g__",
        e="p__P; f__F",
        f="p__P",
        g="p__P; c__P",
        h="p__Q; c__Chloroplast; o__Streptophyta",
        i="",
    )
    assert names(known, "genus") == [
        *["X (F)", "X (F)", "X (G)", "F, unnamed genus", "F, unnamed genus"],
        *["P (phylum), unnamed genus", "P (class), unnamed genus", "Chloroplast", "Unassigned"],
    ]
    phyla = known.at("phylum")
    assert dict(zip(phyla.names, phyla.sums(np.arange(9.0)))) == {"P": 21, "Q": 7, "Unassigned": 8}


def test_a_level_is_a_name_or_a_number():
    known = taxonomy(a=f"{GREENGENES}; g__Bacteroides; s__")
    assert {known.level(level) for level in (None, "genus", "Genus", 6, "6")} == {"genus"}
    assert known.level("domain") == known.level(1) == "kingdom"
    assert taxonomy(a=GREENGENES).level() == "family"
    for level in "species", "genera", 0, 8:
        with pytest.raises(ValueError, match=r"'family' \(5\), 'genus' \(6\) or 'feature'"):
            known.level(level)
    with pytest.raises(ValueError, match="no lineages"):
        Taxonomy(pd.Index(["a"])).level("genus")


def test_further_ranks_are_numbered():
    strains = taxonomy(a=f"{METAPHLAN}|g__Dorea|s__Dorea_longicatena|t__SGB4581")
    assert strains.levels[5:] == ("genus", "species", "level 8", "feature")
    assert names(strains, 8) == ["SGB4581"]
    fungi = taxonomy(a="d__Eukaryota; k__Fungi; p__Ascomycota; g__Candida")
    assert [fungi.level(number) for number in (1, 2, 3, 7)] == [*fungi.levels[:-1]]
    assert fungi.levels == ("domain", "kingdom", "phylum", "genus", "feature")
    protists = taxonomy(a=f"{PR2};Oxytrichidae;Oxytricha;Oxytricha_longa", b=PR2)
    assert protists.levels[5:] == ("level 6", "level 7", "genus", "species", "feature")
    assert names(protists, None) == ["Oxytricha", "Hypotrichia, unnamed genus"]
    assert names(protists, 7) == ["Oxytrichidae", "Hypotrichia, unnamed at level 7"]
    assert taxonomy(a="Metabolism; Lipids").levels == ("level 1", "level 2", "feature")


@pytest.mark.parametrize(
    "lineages",
    [
        [f"{SILVA}; g__Dorea; s__Dorea_longicatena", "d__Archaea; g__Dorea", "c__Chloroplast", ""],
        [f"{METAPHLAN}|g__Blautia|s__Ruminococcus_gnavus|t__SGB4584", METAPHLAN],
        [f"{PR2};Oxytrichidae;Oxytricha;Oxytricha_longa", PR2],
        ["d__Eukaryota; k__Fungi; p__Ascomycota; g__Candida", "d__Bacteria; g__Dorea"],
    ],
)
def test_the_ids_of_taxa_read_back_as_the_same_taxa(lineages):
    known = taxonomy(**dict(zip("abcd", lineages)))
    for level in known.levels[:-1]:
        taxa = known.at(level)
        assert names(Taxonomy(taxa.ids), level) == taxa.names.tolist()


def test_features_may_lack_an_entry_but_not_all_of_them():
    given = pd.DataFrame({"Taxon": {1: "g__X"}})
    assert Taxonomy(pd.Index(["2", "1"]), given).written.tolist() == ["", "g__X"]
    with pytest.raises(ValueError, match=r"no entry for any of the 1 feature \('2'\)"):
        Taxonomy(pd.Index(["2"]), given)
