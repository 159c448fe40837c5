"""A biplot for print. matplotlib is loaded only when one is drawn."""

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from ...core.data.table import TableLike
from ...core.data.taxonomy import TaxonomyLike
from ...core.model.ordination import Ordination
from .options import Options

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def biplot(
    model: Ordination,
    metadata: pd.DataFrame | None = None,
    taxonomy: TaxonomyLike | None = None,
    *,
    color: str | None = None,
    symbol: str | None = None,
    level: str | int | None = None,
    arrows: int | str | Sequence[str] | None = None,
    axes: tuple[int | str, int | str] = (1, 2),
    ellipses: bool | str = False,
    paths: Sequence[str] | None = None,
    labels: bool | str | Sequence[str] = False,
    ax: "Axes | None" = None,
    palette: Mapping[Hashable, object] | Sequence[object] | None = None,
    order: Mapping[str, Sequence[Hashable]] | None = None,
    trend: bool | str = False,
    subject: str | None = None,
    facets: str | None = None,
    table: TableLike | None = None,
    pcoa: bool = False,
) -> "Axes":
    """Draw a model's samples and its leading taxa with matplotlib, with both axes on one scale.

    The figure's `savefig` keeps text editable in PDF and SVG. No global setting is changed.

    Parameters
    ----------
    model : Ordination
    metadata : DataFrame, optional
        Indexed by sample id. Make a column a Categorical to treat its numbers as groups.
    taxonomy : Series, optional
        Lineages by feature id, to name the arrows.
    color, symbol : str, optional
        Columns of `metadata`. A model of `constrain` is coloured by its first variable. With
        `table`, `color` may be a taxon.
    level : str or int, optional
        The rank of the arrows: its name, its number or 'feature'. Genus if there are lineages.
    arrows : int, list of str or str, optional
        How many of the taxa that lead on the axes shown (5 by default, 0 for none), or the names
        of the taxa to draw. For `constrain`, arrows follow the variable that is named here, or
        else by `color`, or else the first.
    axes : pair of int or str
        The axes across and up, counted from 1. Either may instead be a column of `metadata`, a
        taxon, or a title in a tested model's `statistics['sample_distances']`.
    ellipses : bool or {'spread', 'confidence', 'sd', 'hull', 'centroid'}
        For each group of `color`: the ellipse that holds 95% of a normal population (True is the
        same), the 95% confidence ellipse of its centroid, the ellipse of one standard deviation,
        its convex hull, or its centroid.
    paths : list of str, optional
        Columns, such as ('subject', 'day'). Samples that agree in all but the last are joined in
        the order of the last.
    labels : bool, str or list of str
        True names every sample, a list those samples, and a column gives each sample's label.
    ax : matplotlib.axes.Axes, optional
        The panel to draw in. By default a new figure is made.
    palette : dict or list, optional
        The colours of `color`: by level, or in the levels' order, or along a gradient.
    order : dict, optional
        From a column to its levels, in the order for the legend, axes, paths and panels.
    trend : bool or 'line'
        With a numeric column across, a smooth curve for each group of `color`, and its 95% band
        unless 'line'.
    subject : str, optional
        The column whose repeated samples the bands allow for. By default it is the model's own,
        or else the first of `paths`.
    facets : str, optional
        A column, to draw a panel for each of its levels in a new figure.
    table : biom.Table or DataFrame of samples x features, optional
        The abundances of any taxon in `color` or `axes`.
    pcoa : bool
        For a tested model, draw the plain PCoA in place of the constrained map.

    Returns
    -------
    matplotlib.axes.Axes
        The panel, or the first of several.
    """
    from matplotlib import axes as mpl_axes
    from matplotlib import pyplot

    from .layout import draw_alone, draw_facets, draw_in
    from .scene import scene_of

    if ax is not None and not isinstance(ax, mpl_axes.Axes):
        raise TypeError(
            f"`ax` is a {type(ax).__name__}, but must be one matplotlib Axes, such as `panels[0]`."
        )
    if ax is not None and facets is not None:
        raise ValueError(
            "`facets` makes its own figure, so leave out `ax`. To change its size, call "
            "`figure.set_size_inches` on the result."
        )
    options = Options(
        color=color,
        symbol=symbol,
        level=level,
        arrows=arrows,
        axes=axes,
        ellipses=ellipses,
        paths=paths,
        labels=labels,
        palette=palette,
        order=order,
        trend=trend,
        subject=subject,
        facets=facets,
        table=table,
        pcoa=pcoa,
    )
    scene = scene_of(model, metadata, taxonomy, options)
    if ax is not None:
        return draw_in(ax, scene)
    draw = draw_alone if facets is None else draw_facets
    return draw(pyplot.figure(layout="constrained"), scene)
