"""The sets of axes that a reader can choose."""

from itertools import combinations

View = tuple[int, ...]

# Pairs grow as the square of the axes, and triples as the cube.
AXES_IN_2D, AXES_IN_3D = 100, 10
MOST_PANELS = 24


def views_of(axes: int) -> list[View]:
    """Every pair and triple of the leading axes; or the one axis that there is."""
    triples = combinations(range(min(axes, AXES_IN_3D)), 3)
    return [*combinations(range(min(axes, AXES_IN_2D)), 2), *triples] or [(0,)]
