"""The README's `analyze` commands, as they are printed, on a real study."""

import html
import re
import subprocess

import numpy as np
import pandas as pd
import pytest
import qiime2
import skbio
from support import ROOT, assert_close, data, load_frame, load_metadata, load_tree

import q2_duality as qd

FROM_CORE_METRICS, FROM_A_TABLE = re.findall(
    r"qiime duality analyze (?:.*\\\n)*.*", (ROOT / "README.md").read_text()
)


@pytest.mark.slow
def test_the_results_of_core_metrics_give_tests_and_shares(tmp_path):
    study = "moving-pictures"
    artifacts = data(study, "qza-2020.8")
    (tmp_path / "core-metrics-results").symlink_to(artifacts)
    for path in artifacts / "rooted-tree.qza", artifacts / "taxonomy.qza":
        (tmp_path / path.name).symlink_to(path)
    (tmp_path / "metadata.tsv").symlink_to(data(study, "metadata.tsv"))
    subprocess.run(["bash", "-ec", FROM_CORE_METRICS], cwd=tmp_path, check=True)

    model = qd.load(tmp_path / "results" / "model.qza")
    distances = qiime2.Artifact.load(str(artifacts / "weighted_unifrac_distance_matrix.qza"))
    expected = skbio.stats.distance.permanova(
        distances.view(skbio.DistanceMatrix), load_metadata(study).to_dataframe(), "body-site", 0
    )
    (test,) = model.statistics["tests"]
    assert_close(test["pseudo_f"], expected["test statistic"])
    assert model.settings["recognised_metric"] == "weighted_unifrac"
    assert_close(model.loadings["distance_share_body-site"].sum(), test["r_squared"])


def test_blanks_and_a_missing_value_change_nothing_but_the_notes(tmp_path):
    study = "moving-pictures"
    clean, metadata = load_frame(study), load_metadata(study).to_dataframe()
    blanks = pd.DataFrame(0.0, ["empty-1", "empty-2", "kit-1", "kit-2", "kit-3"], clean.columns)
    blanks.iloc[2:, 100] = [3, 5, 2]
    metadata = metadata.reindex(metadata.index.union(blanks.index)).rename_axis("id").astype(object)
    metadata.loc[clean.index[0], "days-since-experiment-start"] = "NA"
    metadata.to_csv(tmp_path / "metadata.tsv", sep="\t")
    for name, kind, content in (
        ("table", "FeatureTable[Frequency]", pd.concat([clean, blanks])),
        ("rooted-tree", "Phylogeny[Rooted]", str(data(study, "tree.nwk"))),
        (
            "taxonomy",
            "FeatureData[Taxonomy]",
            pd.read_csv(data(study, "taxonomy.tsv"), sep="\t", index_col=0, dtype=str),
        ),
    ):
        qiime2.Artifact.import_data(kind, content).save(str(tmp_path / name))
    subprocess.run(["bash", "-ec", FROM_A_TABLE], cwd=tmp_path, check=True)

    model = qd.load(tmp_path / "results" / "model.qza")
    expected = qd.ordinate(clean, "weighted_normalized_unifrac", load_tree(study))
    assert_close(model.samples, expected.samples)
    assert_close(model.loadings, expected.loadings)
    assert np.array_equal(model.settings["dropped_samples"], blanks.index)
    qiime2.Visualization.load(str(tmp_path / "results/visualization.qzv")).export_data(
        str(tmp_path)
    )
    page = html.unescape((tmp_path / "index.html").read_text())
    assert "With no reads, 2 samples ('empty-1', 'empty-2') were dropped." in page
    assert "3 samples ('kit-1', 'kit-2', 'kit-3') were dropped." in page
    assert re.search(r"'NA'.*days-since-experiment-start|days-since-experiment-start.*'NA'", page)
