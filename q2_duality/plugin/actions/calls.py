"""From an action's arguments to those of its Python function, and from the model to its outputs."""

import sys
from typing import TYPE_CHECKING, Any, get_args

import pandas as pd
import qiime2
import skbio

from ...core.layout.levels import levels_of
from ...core.model.ordination import Ordination
from ...reports.trust import axis_cautions
from ..formats.views import read_distance_matrix, read_phylogeny

# What an action that fits loadings returns, and what one with distances alone returns.
Fitted = tuple[skbio.OrdinationResults, pd.DataFrame, Ordination]
Mapped = tuple[skbio.OrdinationResults, Ordination]
if not TYPE_CHECKING:  # QIIME 2 2022.11 wants a plain tuple of types
    Fitted, Mapped = get_args(Fitted), get_args(Mapped)


def in_python(arguments: dict[str, Any]) -> dict[str, Any]:
    """An action's `locals()`, with QIIME 2's views as the Python API takes them."""
    readers = {
        "distance_matrix": lambda view: read_distance_matrix(view, arguments["threads"]),
        "phylogeny": read_phylogeny,
        "metadata": metadata_frame,
        "subject": _as_declared,
        "taxonomy": lambda frame: frame["Taxon"],
    }
    return {
        name: readers[name](value) if name in readers and value is not None else value
        for name, value in arguments.items()
    }


def metadata_frame(metadata: qiime2.Metadata) -> pd.DataFrame:
    frame = metadata.to_dataframe()
    for name, properties in metadata.columns.items():
        if properties.missing_scheme == "no-missing":
            frame[name] = _as_declared(metadata.get_column(name))
    return frame


def _as_declared(column: qiime2.MetadataColumn) -> pd.Series:
    """Under `#q2:missing no-missing` every word is a group, which a Categorical says in pandas."""
    values = column.to_series()
    if column.missing_scheme != "no-missing" or column.type != "categorical":
        return values
    return values.astype(pd.CategoricalDtype(levels_of(values).names))


def say(*lines: object) -> None:
    """Print for --verbose. A sign that the output's encoding lacks must not undo the analysis."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print("\n".join(map(str, lines)).encode(encoding, "backslashreplace").decode(encoding))


def fitted(model: Ordination) -> Fitted:
    biplot, _ = mapped(model)
    return biplot, model.loadings, model


def mapped(model: Ordination) -> Mapped:
    say(model, *axis_cautions(model.record))
    return model.to_skbio(), model
