"""What a section of the biplot page is given, and what it adds to the page."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from ..core.data.table import Table
from ..core.data.taxonomy import Taxonomy, TaxonomyLike
from ..core.linalg.lowrank import SparseLowRank
from ..core.model.ordination import Ordination
from .tables import TableColumn


@dataclass(frozen=True, eq=False)
class Inputs:
    """What the page is made from.

    `metadata` is tidy, and has a row for each sample drawn. `taxonomy` covers the model's
    features, and is None only if it has none; `lineages` is what it was made from. `as_fitted`
    is the table as the model saw it, if it has all of the model's samples.
    """

    model: Ordination
    metadata: pd.DataFrame
    taxonomy: Taxonomy | None
    table: Table | None
    as_fitted: SparseLowRank | None
    stability: pd.DataFrame | None
    lineages: TaxonomyLike | None


@dataclass(frozen=True, eq=False)
class Section:
    """A part of the page, below the plot.

    Attributes
    ----------
    template, scripts
        Files in `assets`. The template finds `context` as `own`, and the scripts find `data` as
        `DATA.sections[name]`; state.js has what they share with the plot.
    tables
        Columns for each table of the template, by its id.
    answers, cautions
        Sentences that go above the plot, and beside it. A script changes the first with
        `setAnswer(name, text)`.
    files
        Tables to write into the page's folder, by a name such as "tests.tsv". The index is the
        first column, under its own name.
    opens_on
        The variable that the page opens on, if this section has a view on that.
    """

    name: str
    template: str
    scripts: tuple[str, ...] = ()
    data: Mapping[str, object] = field(default_factory=dict)
    tables: Mapping[str, list[TableColumn]] = field(default_factory=dict)
    context: Mapping[str, object] = field(default_factory=dict)
    answers: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    files: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    opens_on: str | None = None
