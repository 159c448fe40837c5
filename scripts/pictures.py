"""Draws the manual's pictures: `python scripts/pictures.py docs`. It needs Chromium."""

import shutil
import sys
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright

import q2_duality
from q2_duality.reports.figure.journal import write_journal_figure
from q2_duality.simulation import Study, simulate_study

WIDTH = 1200  # pixels


def analyzed(study: Study, **tests: str) -> q2_duality.Ordination:
    inputs = study.table, study.metadata, study.phylogeny, study.taxonomy
    return q2_duality.analyze(*inputs, subject=study.metadata["host"], **tests)


def top_of_page(study: Study, path: Path) -> None:
    """The tutorial's first page, down to its chart of shares."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        index = q2_duality.report(
            analyzed(study), folder, study.metadata, study.taxonomy, study.table
        )
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 720}, offline=True)
        page.goto(index.as_uri())
        page.wait_for_selector("#makeup .bars")
        chart = page.locator("#makeup").bounding_box()
        top = {"x": 0, "y": 0, "width": WIDTH, "height": chart["y"] + chart["height"] + 8}
        page.screenshot(path=path, full_page=True, clip=top)


def exported_figure(study: Study, path: Path) -> None:
    """The tutorial's figure.pdf."""
    model = analyzed(study, variables="diet", covariates="age")
    write_journal_figure(
        path, model, study.metadata, study.taxonomy, color="diet", level="genus", variable="diet"
    )
    image = Image.open(path)
    image.thumbnail((WIDTH, WIDTH), Image.Resampling.LANCZOS)
    image.save(path)


def arrows(study: Study, left: plt.Axes, right: plt.Axes) -> None:
    model = analyzed(study)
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
    study, docs = simulate_study(), Path(sys.argv[1])
    top_of_page(study, docs / "biplot.png")
    exported_figure(study, docs / "figure.png")
    for draw in (arrows, traps):
        figure, panels = plt.subplots(1, 2, figsize=(7.2, 3.6), layout="constrained")
        draw(study, *panels)
        for panel in panels:
            panel.title.set_fontsize(9)
        figure.savefig(docs / f"{draw.__name__}.png", dpi=120)
