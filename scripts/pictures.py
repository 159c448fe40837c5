"""Draws the pictures of docs/reading.md: `python scripts/pictures.py docs`."""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import q2_duality
from q2_duality.simulation import Study, simulate_study


def arrows(study: Study, left: plt.Axes, right: plt.Axes) -> None:
    model = q2_duality.ordinate(study.table, "weighted_normalized_unifrac", study.phylogeny)
    for ax, color, drawn in ((left, "diet", 3), (right, "Prevotella", ["Prevotella"])):
        options = {"color": color, "arrows": drawn, "table": study.table}
        q2_duality.biplot(model, study.metadata, study.taxonomy, ax=ax, **options)
    left.set_title("Each diet has its genus")
    right.set_title("Abundance rises along the arrow")


def traps(_: Study, left: plt.Axes, right: plt.Axes) -> None:
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.poisson(5, (30, 400)))
    groups = pd.DataFrame({"invented group": ["a", "b", "c"] * 10})
    distances = q2_duality.average_distance(noise, "braycurtis")
    model = q2_duality.constrain(noise, distances, groups, "invented group")
    q2_duality.biplot(model, groups, color="invented group", arrows=0, ax=left)
    left.set_title("Pure noise, constrained")

    soils, optima = pd.DataFrame({"pH": np.linspace(4, 9, 50)}), np.linspace(3.5, 9.5, 80)
    counts = pd.DataFrame(rng.poisson(40 * np.exp(-((soils.to_numpy() - optima) ** 2))))
    q2_duality.biplot(
        q2_duality.ordinate(counts, "braycurtis"), soils, color="pH", arrows=0, ax=right
    )
    right.set_title("One gradient, bent into an arch")


if __name__ == "__main__":
    for draw in (arrows, traps):
        figure, panels = plt.subplots(1, 2, figsize=(7.2, 3.6), layout="constrained")
        draw(simulate_study(), *panels)
        for panel in panels:
            panel.title.set_fontsize(9)
        figure.savefig(Path(sys.argv[1]) / f"{draw.__name__}.png", dpi=120)
