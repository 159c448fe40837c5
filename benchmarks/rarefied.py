"""What rarefaction adds to `analyze` of hmp-v35, through the Artifact API.

`rarefied.py FOLDER` also times the copy of the package in that folder, such as an earlier release.
"""

import os
import subprocess
import sys

from harness import compare, report, timed

# isort: split
from support import data, load_table, load_taxonomy

_FEWER, _ALL_HAVE = 500, 1000


def seconds_at(*depths):
    import qiime2
    from qiime2.plugins.duality.pipelines import analyze

    table, make = load_table("hmp-v35"), qiime2.Artifact.import_data
    lineages = load_taxonomy("hmp-v35")
    others = {
        "phylogeny": make("Phylogeny[Rooted]", str(data("hmp-v35", "tree.nwk"))),
        "taxonomy": make("FeatureData[Taxonomy]", lineages),
        "metadata": qiime2.Metadata.load(str(data("hmp-v35", "metadata.tsv"))),
    }
    whole = make("FeatureTable[Frequency]", table)
    analyze(whole, sampling_depth=_FEWER, iterations=1, **others)  # compiles
    return [timed(lambda d=d: analyze(whole, sampling_depth=d, **others), 3, 15)[0] for d in depths]


def seconds_in(folder, depth):
    code = f"import rarefied; print(*rarefied.seconds_at({depth}))"
    environment = os.environ | {"PYTHONPATH": os.path.abspath(folder)}
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=os.path.dirname(__file__), env=environment
    )
    return float(output.split()[-1])


if __name__ == "__main__":
    plain, even, fewer = seconds_at(0, _ALL_HAVE, _FEWER)
    value = f"{even:.1f} s, against {plain:.1f} s unrarefied"
    report(f"analyze, rarefied to {_ALL_HAVE:,}", value, "within 10%", even <= 1.1 * plain)
    report(f"analyze, rarefied to {_FEWER}", f"{fewer:.1f} s")
    for folder in sys.argv[1:]:
        compare(f"analyze, rarefied to {_FEWER}", fewer, seconds_in(folder, _FEWER), folder, 4)
