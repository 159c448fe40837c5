"""The page of `plot`, from Python."""

from pathlib import Path

import pandas as pd

from ..core.data.table import TableLike
from ..core.data.taxonomy import TaxonomyLike
from ..core.model.ordination import Ordination
from ..core.support.resources import use_threads
from ..io.replacing import replacing_page


def report(
    model: Ordination,
    folder: str | Path,
    metadata: pd.DataFrame | None = None,
    taxonomy: TaxonomyLike | None = None,
    table: TableLike | None = None,
    placement: pd.DataFrame | None = None,
    stability: pd.DataFrame | None = None,
    color: str | None = None,
    level: str | int | None = None,
    threads: int | None = None,
) -> Path:
    """Write the interactive page of `qiime duality plot`, which works offline.

    The page holds the metadata of the samples drawn and, given `table`, their abundances.

    Parameters
    ----------
    model : Ordination
    folder : str or Path
        Where to write index.html and the files that it needs, with the figure, the methods and the
        tables as plain files. It is made if it does not exist. An earlier page there is replaced,
        and no other file is.
    metadata : DataFrame, optional
        By sample id. Columns to colour the samples by, and to fit to the map.
    taxonomy : Series, optional
        Lineages by feature id, to name the arrows and to offer them at every rank.
    table : biom.Table or DataFrame of samples x features, optional
        Lets a click on a taxon colour the samples by its abundance.
    placement : DataFrame, optional
        New samples, from `model.project`.
    stability : DataFrame, optional
        Intervals for the features, from `bootstrap`.
    color : str, optional
        The column that the page opens on. By default, the one that best fits the map.
    level : str or int, optional
        The rank that the page opens on: its name, its number or 'feature'. By default the rank
        that was tested or one that most reads have, or the features if `stability` is given.

    Returns
    -------
    Path
        The page, to open in a browser.
    """
    if not isinstance(model, Ordination):
        raise TypeError(f"The model is a {type(model).__name__}, but must be an Ordination.")
    from .plot import write_plot

    with use_threads(threads), replacing_page(folder) as draft:
        write_plot(
            draft, model, metadata, taxonomy, table, placement, stability, color=color, level=level
        )
    return Path(folder) / "index.html"
