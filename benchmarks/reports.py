"""How long the reports take to write, to draw and to answer, in headless Chromium."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import qiime2
from harness import measured_qiime, report, timed
from scipy import sparse

from q2_duality import Ordination, average_distance, ordinate, pcoa
from q2_duality.core.data.ids import samples_frame
from q2_duality.core.data.table import Table, as_table
from q2_duality.core.duality.correlations import correlations
from q2_duality.core.support.resources import use_threads
from q2_duality.plugin.formats.views import read_phylogeny
from q2_duality.reports.compare import write_comparison
from q2_duality.reports.diagnose import write_diagnosis
from q2_duality.reports.plot import write_plot

# isort: split
from browser import chromium
from support import data, load_metadata, load_table, load_taxonomy

METRIC = "weighted_normalized_unifrac"
LARGE = 100_000


def under(case, value, unit, limit=None):
    target = (f"under {limit:g} {unit}", value < limit) if limit else ()
    report(case, f"{value:.3g} {unit}", *target)


def time_page(case, folder, column, limits=(None, None)):
    with chromium() as tab:
        time.sleep(2)  # the browser's own start is not the page's
        under(f"{case}: every chart drawn", timed(lambda: tab.open(folder), 1)[0], "s", limits[0])
        choices = [
            {"colour": column},
            {"axis_y": "Axis 3"},
            {"scaling": "Unit axes"},
            {"overlay": column},
            {"outline": "Convex hulls"},
            {"level": "Features"},
            {"facet": column},
            {"facet": "None"},
            {"axis_z": "Axis 2"},
        ]
        slowest = max(timed(lambda c=choice: tab.choose(**c), 1)[0] for choice in choices)
        under(f"{case}: slowest of eight controls", slowest, "s", limits[1])
        seconds, svg = timed(lambda: tab.image("biplot", "svg"), 1)
        assert b"<image" not in svg and not tab.problems
        report(f"{case}: vector download", f"{seconds:.3g} s, {len(svg) / 1e6:.1f} MB")


def plot_command(study, column, folder):
    table = load_table(study)
    model = ordinate(table, METRIC, read_phylogeny(data(study, "tree.nwk")))
    arguments = ["--m-metadata-file", data(study, "metadata.tsv")]
    for name, kind, value in (
        ("model", "DualityModel", model),
        ("table", "FeatureTable[Frequency]", table),
        ("taxonomy", "FeatureData[Taxonomy]", load_taxonomy(study).rename_axis("Feature ID")),
    ):
        saved = qiime2.Artifact.import_data(kind, value).save(str(folder / name))
        arguments += [f"--i-{name}", saved]
    output = folder / "plot.qzv"
    arguments += ["--o-visualization", output]
    seconds, _ = timed(lambda: measured_qiime("duality", "plot", *arguments), 2, 60)
    # The least that a command which loads the plugins can take.
    start, _ = timed(lambda: measured_qiime("tools", "validate", folder / "model.qza"), 2, 60)
    under(f"plot, {study}: beyond the CLI's start of {start:.2g} s", seconds - start, "s", 5)
    under(f"plot, {study}: .qzv", output.stat().st_size / 1e6, "MB", 10)
    qiime2.Visualization.load(str(output)).export_data(str(folder / study))
    time_page(f"plot, {study}", folder / study, column, (3, 0.5))
    return model


def plot_large(model, folder):
    """hmp-v35's samples, drawn with replacement and jittered."""
    rng = np.random.default_rng(0)
    drawn = model.samples.sample(LARGE, replace=True, random_state=0)
    ids = pd.Index([f"sample-{i}" for i in range(LARGE)])
    samples = samples_frame(drawn.to_numpy() + rng.normal(0, 0.01, drawn.shape), ids)
    metadata = load_metadata("hmp-v35").to_dataframe().reindex(drawn.index).set_axis(ids)
    counts = as_table(load_table("hmp-v35"))
    rows = sparse.csr_matrix(counts.values[counts.samples.get_indexer(drawn.index)])
    inputs = metadata, load_taxonomy("hmp-v35")["Taxon"], Table(rows, ids, counts.features)
    case = f"plot, {LARGE:,} samples"
    # The page refuses a table whose features do not correlate with the axes as recorded.
    fitted = model.record.preparation.transformed(inputs[2].over(model.loadings.index))
    loadings = model.loadings
    loadings["correlation_1"] = correlations(fitted.centred(), samples.to_numpy()[:, :1])[:, 0]
    large = Ordination(replace(model.record, samples=samples, loadings=loadings))
    seconds, _ = timed(lambda: write_plot(folder, large, *inputs), 1)
    under(f"{case}: writing the page", seconds, "s")
    under(f"{case}: the page's data", (folder / "data.js").stat().st_size / 1e6, "MB")
    time_page(case, folder, "sex")


def other_reports(study, folder, compare):
    table = load_table(study)
    distances = average_distance(table, METRIC, read_phylogeny(data(study, "tree.nwk")))
    ordination = pcoa(distances).to_skbio()
    under(
        f"diagnose, {study}",
        timed(lambda: write_diagnosis(folder, ordination, distances), 1)[0],
        "s",
    )
    if compare:
        seconds, _ = timed(lambda: write_comparison(folder, table, distances), 1)
        under(f"compare-methods, {study}", seconds, "s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, use_threads(None):
        folder = Path(name)
        plot_command("global-gut", "SEX", folder)
        plot_large(plot_command("hmp-v35", "sex", folder), folder)
        other_reports("88-soils", folder, compare=True)
        other_reports("hmp-v35", folder, compare=False)
