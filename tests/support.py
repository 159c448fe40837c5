"""Public data, independent programs and comparisons that the tests share."""

import functools
import io
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import biom
import h5py
import numpy as np
import pandas as pd
import pytest
import skbio
from scipy.spatial.distance import pdist, squareform

from q2_duality.simulation import simulate_study

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("Q2_DUALITY_DATA", ROOT.parent / "shared" / "data"))
# Debian's own Python has `unifrac` and Emperor, which the `current` environment cannot install.
DEBIAN_PYTHON = "/usr/bin/python3"
# The studies that come with vegan: the name of their metadata, and its factors that look numeric.
VEGAN_METADATA = {"dune": ("dune.env", ["Moisture", "Manure"]), "varespec": ("varechem", [])}


def need(available, what):
    """Skip without `what`; in CI, where everything is installed, fail."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def _find(study, name):
    if study == "simulated" or study in VEGAN_METADATA:
        return Path(_made(study).name, name)
    # `make tobacco` writes to the second.
    paths = (folder / study / name for folder in (DATA, ROOT / "data"))
    return next((path for path in paths if path.exists()), None)


def at_hand(studies):
    """Those of the studies whose table is here."""
    return [study for study in studies if _find(study, "table.biom")]


def data(study, name):
    """A study's file. Public data that cannot be made here skips the test, in CI too."""
    return _find(study, name) or pytest.skip(f"needs {study}/{name} in $Q2_DUALITY_DATA")


@functools.cache
def _made(study):
    """A folder with the simulated study, or with one of vegan's."""
    import qiime2

    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name)
    if study == "simulated":
        simulated = simulate_study()
        table, metadata = simulated.table, simulated.metadata
        simulated.phylogeny.write(str(path / "tree.nwk"))
        simulated.taxonomy.to_csv(path / "taxonomy.tsv", sep="\t")
    else:
        table, metadata = _from_vegan(study)
    save_biom(table, path / "table.biom")
    qiime2.Metadata(metadata).save(str(path / "metadata.tsv"))
    return folder


def _from_vegan(study):
    sites, factors = VEGAN_METADATA[study]
    script = f"data({study}, {sites}); cbind(species={study}, {sites})"
    both = run_r("vegan", script).rename(index=str).rename_axis("sample-id")
    species = both.filter(like="species.")
    names = list(species.columns.str.removeprefix("species."))
    table = biom.Table(species.to_numpy(float).T, names, list(both.index))
    return table, both.drop(columns=species.columns).astype(dict.fromkeys(factors, str))


def save_biom(table, path):
    with h5py.File(path, "w") as file:
        table.to_hdf5(file, "q2-duality")
    return path


def load_table(study):
    return biom.load_table(str(data(study, "table.biom")))


def load_frame(study):
    """Samples x features."""
    return load_table(study).to_dataframe(dense=True).T


def has_tree(study):
    return bool((path := _find(study, "tree.nwk")) and path.exists())


def load_tree(study):
    return skbio.TreeNode.read(str(data(study, "tree.nwk")), convert_underscores=False)


def load_taxonomy(study):
    return pd.read_csv(data(study, "taxonomy.tsv"), sep="\t", dtype=str).set_index("Feature ID")


def load_metadata(study):
    import qiime2

    return qiime2.Metadata.load(str(data(study, "metadata.tsv")))


def proportions(frame):
    return frame.div(frame.sum(axis=1), axis=0)


def scipy_distances(frame, metric):
    return skbio.DistanceMatrix(squareform(pdist(frame, metric)), list(frame.index))


@functools.cache
@functools.cache
def r_has(package):
    finds = ["Rscript", "-e", f"find.package('{package}')"]
    return shutil.which("Rscript") and not subprocess.run(finds, capture_output=True).returncode


@functools.cache
def _r_with(package):
    """R, running each folder's script in a copy of itself: loading vegan takes a second."""
    loop = f"""
        suppressMessages(library({package})); folders <- file("stdin", "r")
        while (length(folder <- readLines(folders, 1))) {{
            failure <- parallel::mccollect(parallel::mcparallel({{
                setwd(folder); source("script.R"); ""
            }}, silent=TRUE))[[1]]
            writeLines(gsub("\\n", " ", toString(failure))); flush(stdout())
        }}
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(["Rscript", "-e", loop], text=True, bufsize=1, **pipes)


def run_r(package, script, **frames):
    """Run `script` with each DataFrame under its name; return its value as a DataFrame."""
    need(r_has(package), f"R with the {package} package")
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for name, frame in frames.items():
            frame.to_csv(f"{folder}/{name}.csv")
            lines.append(
                f"{name} <- read.csv('{name}.csv', row.names=1, check.names=FALSE,"
                " stringsAsFactors=TRUE)"
            )
        lines.append(f"write.csv(as.data.frame({{{script}}}), 'result')")
        Path(folder, "script.R").write_text("\n".join(lines))
        print(folder, file=_r_with(package).stdin)
        failure = _r_with(package).stdout.readline()
        assert failure == "\n", failure
        return pd.read_csv(io.StringIO(Path(folder, "result").read_text()), index_col=0)


def qiime(*arguments, check=True):
    """Run the real `qiime` command of this environment."""
    command = ["qiime", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def assert_close(actual, expected, tolerance=1e-8):
    """Equal to within `tolerance` of the largest expected value."""
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    assert actual.shape == expected.shape
    limit = tolerance * np.abs(expected).max()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=limit, equal_nan=False)


def assert_same_axes(actual, expected, tolerance=1e-8):
    """`assert_close`, whatever the sign of each column."""
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    assert_close(actual * np.sign((actual * expected).sum(axis=0)), expected, tolerance)


def random_counts(seed, samples, features):
    """Sparse, uneven counts with no empty sample."""
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.lognormal(0, 1.5, (samples, features)) * rng.uniform(0.5, 4, features))
    counts[np.arange(samples), rng.integers(features, size=samples)] += 1
    return pd.DataFrame(counts).rename(index="s{}".format, columns="f{}".format)
