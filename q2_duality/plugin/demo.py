"""`python -m q2_duality.plugin.demo FOLDER` writes the simulated study as QIIME 2 files."""

import sys
from pathlib import Path

import qiime2

from ..simulation import simulate_study
from .examples import NEW_SAMPLES, study_artifact


def write_study(folder: Path) -> None:
    folder.mkdir(parents=True)
    for part in ("table", "distance_matrix", "phylogeny", "taxonomy"):
        study_artifact(part).save(str(folder / part.replace("_", "-")))
    study_artifact("table", **NEW_SAMPLES).save(str(folder / "new-table"))
    qiime2.Metadata(simulate_study().metadata).save(str(folder / "metadata.tsv"))


if __name__ == "__main__":
    write_study(Path(sys.argv[1]))
