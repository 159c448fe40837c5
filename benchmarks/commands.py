"""From `.qza` to `.qza` on hmp-v35: one of our commands against q2-diversity's default route."""

import compileall
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import compare, measured, measured_qiime, report

# isort: split
from large_studies import save_study
from support import ROOT, load_table, load_tree

METRIC = ("--p-metric", "weighted_normalized_unifrac")


def ours(folder, action, *arguments):
    """The better of two runs, as the first may compile."""
    table = ("--i-table", folder / "table.qza")
    return min(
        measured_qiime("duality", action, *table, *arguments, "--output-dir", folder / output)[0]
        for output in (f"{action}-1", f"{action}-2")
    )


def stock(folder, start):
    return measured(sys.executable, Path(__file__).with_name("stock_route.py"), folder, start)[0]


def plugin_load():
    compileall.compile_dir(ROOT / "q2_duality", quiet=1)  # as installing does
    code = (
        "import qiime2.sdk.usage, q2_types.plugin_setup, time;"
        "start = time.perf_counter(); import q2_duality.plugin_setup;"
        "print(time.perf_counter() - start)"
    )
    seconds = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))
    report("loading the plugin", f"{seconds:.3f} s", "0.1 s", seconds < 0.1)


if __name__ == "__main__":
    plugin_load()
    with tempfile.TemporaryDirectory() as temporary:
        folder = save_study(Path(temporary), load_table("hmp-v35"), load_tree("hmp-v35"))
        tree = ("--i-phylogeny", folder / "tree.qza", *METRIC)
        table = ("--i-table", folder / "table.qza")
        output = ("--o-distance-matrix", folder / "distances.qza")
        seconds, _ = measured_qiime("duality", "average-distance", *table, *tree, *output)
        report("average-distance, .qza to .qza", f"{seconds:.3g} s")
        seconds = ours(folder, "decompose", "--i-distance-matrix", folder / "distances.qza")
        compare("decompose, .qza to .qza", seconds, stock(folder, "decompose"), "stock route", 10)
        seconds = ours(folder, "ordinate", *tree)
        if importlib.util.find_spec("unifrac"):
            compare("ordinate, .qza to .qza", seconds, stock(folder, "ordinate"), "stock route", 15)
        else:
            report("ordinate, .qza to .qza", f"{seconds:.3g} s (the stock route needs `unifrac`)")
