"""Independent UniFrac: the `unifrac` package, which only Debian's Python has."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from support import DEBIAN_PYTHON, need

UNIFRACS = {
    "unweighted_unifrac": "unweighted",
    "weighted_unifrac": "weighted_unnormalized",
    "weighted_normalized_unifrac": "weighted_normalized",
    "generalized_unifrac": "generalized_fp64",  # its single precision is off by more than 1e-6
}

_SCRIPT = """
import json, sys, time
import numpy, unifrac

for table, tree, method, out in json.loads(sys.argv[1]):
    start = time.perf_counter()
    alpha = {"alpha": 0.5} if "generalized" in method else {}
    matrix = getattr(unifrac, method)(table, tree, threads=int(sys.argv[2]), **alpha)
    numpy.savez(out, data=matrix.data, seconds=time.perf_counter() - start)
"""


def run_unifrac(jobs, threads=1):
    """(distances, seconds) for each (BIOM 2.1 file, Newick file, metric), in one process."""
    probe = "import importlib.util as u; assert u.find_spec('unifrac')"
    need(
        Path(DEBIAN_PYTHON).exists()
        and not subprocess.run([DEBIAN_PYTHON, "-c", probe]).returncode,
        "Debian's python3-unifrac",
    )
    with tempfile.TemporaryDirectory() as folder:
        calls = [
            (str(table), str(tree), UNIFRACS[metric], f"{folder}/{index}.npz")
            for index, (table, tree, metric) in enumerate(jobs)
        ]
        command = ["env", f"OMP_NUM_THREADS={threads}", DEBIAN_PYTHON, "-c", _SCRIPT]
        done = subprocess.run([*command, json.dumps(calls), str(threads)], capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        results = [dict(np.load(out)) for *_, out in calls]
    return [(result["data"], float(result["seconds"])) for result in results]
