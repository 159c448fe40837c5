"""The tutorial's commands, as they are printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import qiime2
from support import ROOT

pytest_plugins = ["browser"]


def quoted(text):
    return [" ".join(q.replace(">", "").split()) for q in re.findall(r"(?:^>.*\n)+", text, re.M)]


@pytest.mark.slow
def test_the_tutorial_runs_and_gives_the_answers_that_it_quotes(tmp_path, study, show):
    text, folder = (ROOT / "docs" / "tutorial.md").read_text(), tmp_path / "study"
    shell, python = (
        "\n".join(re.findall(f"```{language}\n(.*?)```", text, re.S))
        for language in ("bash", "python")
    )
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", shell], cwd=tmp_path, env=environment, check=True)
    subprocess.run([sys.executable, "-c", python], cwd=folder, check=True)
    assert (folder / "paper/figure.pdf").read_bytes().startswith(b"%PDF")

    loadings = qiime2.Artifact.load(str(folder / "results/loadings.qza")).view(pd.DataFrame)
    assert set(loadings.nsmallest(4, "rank").index) == set(study.drivers.values())
    placement = qiime2.Artifact.load(str(folder / "placed/placement.qza")).view(pd.DataFrame)
    assert placement.query("sample_role == 'new'")["outlier"].tolist() == ["no"] * 6

    files = re.findall(r"^\| `(\w+\.\w+)` \|", text, re.M)
    assert len(files) == 4 and all((folder / "paper" / name).stat().st_size for name in files)
    rows = {
        f"| {r.taxon} | {r.contrast} | {r.fold_change:.2f} | {r.low:.2f} to {r.high:.2f} |"
        for r in pd.read_csv(folder / "paper/taxa.tsv", sep="\t").itertuples()
    }
    printed = re.findall(r"^\|.* against .*", text, re.M)
    assert printed and set(printed) <= rows

    of_map, *of_test = quoted(text)
    assert quoted((ROOT / "README.md").read_text()) == [of_map]
    for name, answer in (("results", of_map), ("diet", " ".join(of_test))):
        page = qiime2.Visualization.load(str(folder / name / "visualization.qzv"))
        assert answer in show(page).text("#answers")
