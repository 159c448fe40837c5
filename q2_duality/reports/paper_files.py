"""The plain files in the page's folder, from which a paper is written."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ..core.summaries.by_taxon import by_taxon
from ..core.support.messages import DualityWarning
from ..io.tsv import write_tsv
from .payload import Opening
from .sections import Inputs


def write_paper_files(
    folder: Path,
    inputs: Inputs,
    opening: Opening,
    tables: Mapping[str, pd.DataFrame],
    methods: Sequence[str],
) -> list[str]:
    """Write `tables`, the paragraphs of `methods` and the figure; return the files' names."""
    from .figure.journal import write_journal_figure

    model, tables = inputs.model, dict(tables)
    folder.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        # The page gives these as its cautions.
        warnings.simplefilter("ignore", DualityWarning)
        drawn = write_journal_figure(
            folder / "figure.pdf",
            model,
            inputs.metadata,
            inputs.lineages,
            color=opening["colour"],
            level=opening["level"],
            variable=opening["variable"],
        )
        if inputs.taxonomy is not None and "taxa.tsv" not in tables:
            table = None if inputs.as_fitted is None else inputs.table
            tables["taxa.tsv"] = by_taxon(model, inputs.lineages, opening["level"], table)
    for name, frame in tables.items():
        write_tsv(frame, folder / name, str(frame.index.name))
    (folder / "methods.txt").write_text("\n\n".join(methods) + "\n", encoding="utf-8")
    return ["figure.pdf"] * drawn + [*tables, "methods.txt"]
