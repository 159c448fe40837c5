"""A small seeded study with known answers, for the usage examples, the demo and the tests."""

from dataclasses import dataclass

import biom
import numpy as np
import pandas as pd
import skbio
from scipy.spatial.distance import pdist, squareform

_LINEAGES = (
    ("Bacteroidota", "Bacteroidia", "Bacteroidales", "Bacteroidaceae", "Bacteroides"),
    ("Bacteroidota", "Bacteroidia", "Bacteroidales", "Prevotellaceae", "Prevotella"),
    ("Bacillota", "Clostridia", "Lachnospirales", "Lachnospiraceae", "Blautia"),
    ("Bacillota", "Clostridia", "Lachnospirales", "Lachnospiraceae", "Roseburia"),
    ("Bacillota", "Clostridia", "Oscillospirales", "Ruminococcaceae", "Faecalibacterium"),
    ("Bacillota", "Bacilli", "Lactobacillales", "Streptococcaceae", "Streptococcus"),
    ("Actinomycetota", "Coriobacteriia", "Coriobacteriales", "Coriobacteriaceae", "Collinsella"),
    ("Pseudomonadota", "Betaproteobacteria", "Burkholderiales", "Sutterellaceae", "Sutterella"),
)
_FEATURES_PER_GENUS = 10
_DRIVERS = {"omnivore": 0, "vegan": 10, "pescatarian": 40, "age": 60}


@dataclass(frozen=True)
class Study:
    """`metadata` has diet (three groups), age (a gradient), host (two samples each) and visit.

    `drivers` names the feature that each diet raises, and the one that rises with age.
    """

    table: biom.Table
    metadata: pd.DataFrame
    phylogeny: skbio.TreeNode
    taxonomy: pd.DataFrame
    drivers: dict[str, str]

    @property
    def frame(self) -> pd.DataFrame:
        """The counts, samples x features."""
        return self.table.to_dataframe(dense=True).T

    @property
    def distance_matrix(self) -> skbio.DistanceMatrix:
        """Bray-Curtis distances of the relative abundances."""
        counts = self.frame.to_numpy()
        distances = pdist(counts / counts.sum(axis=1, keepdims=True), "braycurtis")
        return skbio.DistanceMatrix(squareform(distances), self.table.ids())


def simulate_study(hosts: int = 30, random_seed: int = 0, prefix: str = "S") -> Study:
    """Two visits by each host. Studies of any seed share their features, tree and drivers."""
    # The legacy generator's stream is frozen, so every numpy gives the same study.
    world, rng = np.random.RandomState(2017), np.random.RandomState(random_seed)
    lineages = [lineage for lineage in _LINEAGES for _ in range(_FEATURES_PER_GENUS)]
    features = [f"ASV{j + 1:02d}" for j in range(len(lineages))]
    baseline = world.normal(-2, 1.5, len(features)).clip(max=0.5)
    baseline[list(_DRIVERS.values())] = 0.3

    host = np.repeat(np.arange(hosts), 2)
    diet = np.array(list(_DRIVERS)[:3])[host % 3]
    age = rng.randint(20, 80, hosts)[host]
    logs = baseline + rng.normal(0, 0.5, (hosts, len(features)))[host]
    logs += rng.normal(0, 0.3, logs.shape)
    logs[np.arange(len(host)), [_DRIVERS[name] for name in diet]] += 2.2
    logs[:, _DRIVERS["age"]] += (age - 30) / 25
    proportions = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    counts = np.array([rng.multinomial(rng.randint(1000, 4000), row) for row in proportions])

    samples = [f"{prefix}{i + 1:02d}" for i in range(len(host))]
    metadata = pd.DataFrame(
        {
            "diet": diet,
            "age": age.astype(float),
            "host": [f"{prefix}-host{h + 1:02d}" for h in host],
            "visit": ["first", "second"] * hosts,
        },
        index=pd.Index(samples, name="sample-id"),
    )
    taxa = [
        "; ".join(f"{rank}__{name}" for rank, name in zip("dpcofg", ("Bacteria", *lineage)))
        for lineage in lineages
    ]
    return Study(
        biom.Table(counts.T, features, samples),
        metadata,
        _tree(features, lineages, world),
        pd.DataFrame({"Taxon": taxa}, index=pd.Index(features, name="Feature ID")),
        {cause: features[j] for cause, j in _DRIVERS.items()},
    )


def _tree(features: list[str], lineages: list[tuple], rng: np.random.RandomState) -> skbio.TreeNode:
    tree = skbio.TreeNode.from_taxonomy(list(zip(features, map(list, lineages))))
    for node in tree.preorder(include_self=False):
        node.length = round(rng.uniform(0.02, 0.1), 4)
    return tree
