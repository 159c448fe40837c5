"""Large studies, simulated by resampling and perturbing real ones."""

import biom
import numpy as np
import qiime2
import skbio
from scipy import sparse
from support import load_table, load_tree


def resampled(study, samples, features=None, depth=1000, seed=0):
    """(table, tree). Each sample is a real one, with log-normal noise, sequenced again.

    To reach `features`, real features are split into sister tips, of which a sample has one.
    """
    rng = np.random.default_rng(seed)
    source, tree = load_table(study), load_tree(study)
    names = list(source.ids("observation"))
    rows = source.matrix_data.T.tocsr()[rng.integers(len(source.ids()), size=samples)]
    rows.data *= rng.lognormal(0, 0.5, rows.nnz)
    sizes = np.diff(rows.indptr)
    rates = rows.data * np.repeat(depth / np.asarray(rows.sum(axis=1)).ravel(), sizes)
    columns, p = rows.indices.astype(np.int64), len(names)
    if features:
        variants = (features - columns + p - 1) // p
        columns += p * rng.integers(variants)
        tips = {tip.name: tip for tip in tree.tips()}
        names = [f"{names[j % p]}.{j // p}" for j in range(features)]
        for j, name in enumerate(names):
            tips[name.rpartition(".")[0]].append(skbio.TreeNode(name, 0.002 * (1 + j % 5)))
    counts = sparse.csr_matrix((rng.poisson(rates), columns, rows.indptr), (samples, len(names)))
    counts.eliminate_zeros()
    return biom.Table(counts.T.astype(float), names, [f"s{seed}-{i}" for i in range(samples)]), tree


def save_study(folder, table, tree):
    """table.qza, tree.nwk and tree.qza."""
    folder.mkdir(exist_ok=True)
    qiime2.Artifact.import_data("FeatureTable[Frequency]", table).save(str(folder / "table"))
    tree.write(str(folder / "tree.nwk"))
    phylogeny = qiime2.Artifact.import_data("Phylogeny[Rooted]", str(folder / "tree.nwk"))
    phylogeny.save(str(folder / "tree"))
    return folder
