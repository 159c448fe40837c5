"""Every action through each interface, at 400 and at 4,000 samples simulated from global-gut.

Also what a first run spends compiling, and how soon Ctrl-C is heard. Give names of actions to time
only those.
"""

import contextlib
import io
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import biom
import numpy as np
import pandas as pd
import qiime2
import skbio
from harness import measured_qiime, report, timed
from qiime2.sdk import PluginManager

import q2_duality as qd

# isort: split
from large_studies import resampled
from support import data

UNIFRAC = {"metric": "weighted_normalized_unifrac"}
COLUMNS = {"group": "ab", "site": "cdefg", "day": np.arange(50.0)}
# Each action's inputs, and its parameters.
ACTIONS = {
    "decompose": ("table distance_matrix", {}),
    "ordinate": ("table phylogeny", UNIFRAC),
    "explain": ("table ordination", {}),
    "pca": ("table", {"transform": "hellinger"}),
    "ca": ("table", {}),
    "dca": ("table", {}),
    "constrain": ("table distance_matrix metadata", {"variables": "group"}),
    "pcoa": ("distance_matrix", {}),
    "average_distance": ("table phylogeny", UNIFRAC),
    "project": ("model table=new reference_table=table phylogeny", {}),
    "bootstrap": ("table distance_matrix", {"replicates": 50}),
    "plot": ("model metadata table taxonomy", {}),
    "compare_methods": ("table distance_matrix", {}),
    "diagnose": ("ordination distance_matrix", {}),
    "analyze": ("table metadata phylogeny taxonomy", {}),
    "analyze, with a test": ("table metadata phylogeny taxonomy", {"variables": "group"}),
    "analyze, from distances": (
        "table metadata phylogeny taxonomy distance_matrix",
        {"variables": "group"},
    ),
    "analyze, a curve by group": (
        "table metadata phylogeny taxonomy",
        {"variables": "group*spline(day)"},
    ),
    "analyze, by": ("table metadata phylogeny taxonomy", {"variables": "group", "by": "site"}),
    "analyze, screen": ("table metadata phylogeny taxonomy", {"screen": "all"}),
    "analyze, other metrics": (
        "table metadata phylogeny taxonomy",
        {"variables": "group", "other_metrics": "braycurtis,generalized_unifrac"},
    ),
    "constrain, by genus": (
        "table distance_matrix metadata taxonomy",
        {"variables": "group", "level": "genus"},
    ),
    "nmds, with arrows": ("distance_matrix table", {"restarts": 0}),
}
TYPES = {
    biom.Table: "FeatureTable[Frequency]",
    skbio.TreeNode: "Phylogeny[Rooted]",
    skbio.DistanceMatrix: "DistanceMatrix",
    skbio.OrdinationResults: "PCoAResults",
    qd.Ordination: "DualityModel",
    pd.DataFrame: "FeatureData[Taxonomy]",
}


def named(case):
    return case.partition(",")[0]


class Inputs:
    """One study as Python objects, as QIIME 2 objects and as files."""

    def __init__(self, samples, folder):
        table, tree = resampled("global-gut", samples, depth=2000)
        distances = qd.average_distance(table, phylogeny=tree, **UNIFRAC)
        rng = np.random.default_rng(2)  # not the stream that chose the samples
        columns = {name: rng.choice(list(levels), samples) for name, levels in COLUMNS.items()}
        self.folder, each_its_own = folder, pd.Series(table.ids(), table.ids())
        self.plain = {
            "table": table,
            "new": resampled("global-gut", samples // 10, depth=2000, seed=1)[0],
            "phylogeny": tree,
            "taxonomy": pd.read_csv(
                data("global-gut", "taxonomy.tsv"), sep="\t", index_col=0, dtype=str
            ),
            "distance_matrix": distances,
            "ordination": qd.pcoa(distances).to_skbio(),
            "model": qd.ordinate(table, phylogeny=tree, subject=each_its_own, **UNIFRAC),
        }
        self.wrapped = {
            name: qiime2.Artifact.import_data(TYPES[type(value)], value)
            for name, value in self.plain.items()
        }
        self.plain["metadata"] = pd.DataFrame(columns, pd.Index(table.ids(), name="id"))
        self.wrapped["metadata"] = qiime2.Metadata(self.plain["metadata"])
        self.files = {name: value.save(str(folder / name)) for name, value in self.wrapped.items()}

    def arguments(self, action, values):
        names, parameters = ACTIONS[action]
        pairs = (name.partition("=") for name in names.split())
        return {name: values[source or name] for name, _, source in pairs} | parameters

    def command(self, action):
        """(seconds, peak bytes)."""
        words = []
        for name, value in self.arguments(action, self.files).items():
            kind = "p" if name in ACTIONS[action][1] else "i"
            words += ["--m-metadata-file" if name == "metadata" else f"--{kind}-{name}", value]
        words = [word.replace("_", "-") if str(word)[:2] == "--" else word for word in words]
        output = Path(tempfile.mkdtemp(dir=self.folder), "out")
        return measured_qiime(
            "duality", named(action).replace("_", "-"), *words, "--output-dir", output
        )

    def cells(self, action):
        seconds, peak = self.command(action)
        wrapped = PluginManager().plugins["duality"].actions[named(action)]
        artifact_api = timed(lambda: wrapped(**self.arguments(action, self.wrapped)), 1)[0]
        arguments, python = self.arguments(action, self.plain), "-"
        if action == "project":
            function = arguments.pop("model").project
        else:
            function = getattr(qd, named(action), None)
        if function:
            python = f"{timed(lambda: function(**arguments), 1)[0]:.2g}"
        return f"{python} | {artifact_api:.2g} | {seconds:.1f} | {peak / 1e9:.2f}"


def in_python_alone(small, large):
    def calls(inputs):
        model, taxonomy, metadata, table = map(
            inputs.plain.get, ("model", "taxonomy", "metadata", "table")
        )
        path = inputs.folder / "saved"
        return {
            "by_taxon": lambda: qd.by_taxon(model, taxonomy, table=table),
            "biplot": lambda: qd.biplot(
                model, metadata, taxonomy, color="group", ellipses=True
            ).figure.savefig(f"{path}.pdf"),
            "report": lambda: qd.report(model, inputs.folder / "page", metadata, taxonomy, table),
            "save": lambda: qd.save(model, path),
            "load": lambda: qd.load(path),
            "share": lambda: qd.share(model, f"{path}.map", taxonomy),
        }

    for (name, few), many in zip(calls(small).items(), calls(large).values()):
        report(f"`{name}`", f"{timed(few, 2)[0]:.2g} s, {timed(many, 2)[0]:.2g} s")


def first_runs(inputs):
    for action in ("ordinate", "nmds, with arrows", "constrain"):
        with tempfile.TemporaryDirectory() as cache:
            os.environ["NUMBA_CACHE_DIR"] = cache
            extra = inputs.command(action)[0] - inputs.command(action)[0]
        report(f"{action}: compiling on a first run", f"{extra:.1f} s", "5 s", extra < 5)
    del os.environ["NUMBA_CACHE_DIR"]


def ctrl_c(inputs):
    """How long some long commands take to stop, when interrupted well into their work."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # or a background run would ignore it
    files = inputs.files
    table, distances = (
        ("--i-table", files["table"]),
        ("--i-distance-matrix", files["distance_matrix"]),
    )
    for action, *arguments in (
        (
            "ordinate",
            *table,
            "--p-metric",
            "jaccard",
            "--p-sampling-depth",
            1000,
            "--p-iterations",
            9999,
        ),
        ("decompose", *table, *distances, "--p-method", "unconstrained-regression"),
        ("nmds", *distances),
        ("bootstrap", *table, *distances, "--p-replicates", 9999),
    ):
        words = ["duality", action, *arguments, "--output-dir", inputs.folder / "never"]
        command = ["qiime", *map(str, words)]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            time.sleep(11)
            assert process.poll() is None
            start = time.perf_counter()
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(30)
            process.kill()
        seconds = time.perf_counter() - start
        report(f"{action}: Ctrl-C", f"{seconds:.1f} s", "2 s", seconds < 2)


if __name__ == "__main__":
    warnings.simplefilter("ignore", qd.DualityWarning)
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        small, large = Inputs(400, Path(first)), Inputs(4000, Path(second))
        if not (words := sys.argv[1:]):
            in_python_alone(small, large)
            first_runs(small)
            ctrl_c(large)
        print("| action | Python s | Artifact API s | CLI s | CLI GB | the same at 10x | | | |")
        for action in (name for name in ACTIONS if not words or named(name) in words):
            with contextlib.redirect_stdout(io.StringIO()):  # the actions print their summaries
                row = f"| `{action}` | {small.cells(action)} | {large.cells(action)} |"
            print(row)
