"""q2-diversity's default route to a biplot: scikit-bio, with an artifact saved after each step.

    python stock_route.py FOLDER decompose|ordinate

reads FOLDER's table.qza, and its distances.qza or tree.nwk. It is one process, so it is spared
the start-up that each of the separate commands would cost.
"""

import sys
import warnings
from pathlib import Path

import biom
import pandas as pd
import qiime2
import skbio
from skbio.stats.ordination import pcoa, pcoa_biplot


def through_artifact(kind, value, path):
    qiime2.Artifact.import_data(kind, value).save(str(path))
    return qiime2.Artifact.load(str(path)).view(type(value))


def main(folder, start):
    warnings.simplefilter("ignore")
    table = qiime2.Artifact.load(str(folder / "table.qza"))
    if start == "ordinate":
        import unifrac

        table.export_data(str(folder))
        distances = unifrac.weighted_normalized(
            str(folder / "feature-table.biom"), str(folder / "tree.nwk")
        )
        distances = through_artifact("DistanceMatrix", distances, folder / "stock-distances.qza")
    else:
        distances = qiime2.Artifact.load(str(folder / "distances.qza")).view(skbio.DistanceMatrix)
    ordination = through_artifact("PCoAResults", pcoa(distances), folder / "stock-pcoa.qza")
    counts = table.view(biom.Table).norm()
    shares = pd.DataFrame(counts.matrix_data.T.toarray(), counts.ids(), counts.ids("observation"))
    biplot = pcoa_biplot(ordination, shares)
    through_artifact("PCoAResults % Properties('biplot')", biplot, folder / "stock-biplot.qza")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
