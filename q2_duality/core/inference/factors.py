"""One metadata column as a model uses it: groups, a line or a curve."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..support.messages import counted, listed
from .formula import Written


@dataclass(frozen=True, eq=False)
class Factor:
    """
    Attributes
    ----------
    values : (n,) the numbers, or each sample's position in `levels`
    levels : the groups' names, in order; empty for numbers
    reference : the position of the level that the others are set against
    knots : those of a natural cubic spline; for a line, the least and the greatest value
    """

    written: Written
    values: np.ndarray
    levels: tuple[str, ...] = ()
    reference: int = 0
    knots: tuple[float, ...] = ()

    @classmethod
    def of(cls, written: Written, column: pd.Series) -> "Factor":
        """From a tidied column with no blanks."""
        factor = _read(written, column)
        if np.ptp(factor.values) <= 1e-14 * np.abs(factor.values).max():
            raise ValueError(
                f"Column {written.name!r} is constant: it is "
                f"{factor.levels[0] if factor.levels else str(column.iloc[0])!r} in all "
                f"{counted(len(column), 'sample')} analysed. Leave it out."
            )
        if len(factor.levels) == len(column):
            raise ValueError(
                f"Column {written.name!r} has a different category for each of the "
                f"{counted(len(column), 'sample')}, so it has no groups to compare. "
                "Leave it out, or make it numeric if it holds numbers."
            )
        return factor

    @property
    def name(self) -> str:
        return self.written.name

    @property
    def is_curve(self) -> bool:
        return len(self.knots) > 2

    @property
    def df(self) -> int:
        return len(self.levels or self.knots) - 1

    def take(self, rows: np.ndarray) -> "Factor":
        if not self.levels:
            return replace(self, values=self.values[rows])
        present, values = np.unique(self.values[rows], return_inverse=True)
        levels = tuple(self.levels[level] for level in present)
        return Factor(self.written, values, levels, int(np.argmax(present == self.reference)))

    def bent(self) -> "Factor":
        """With the knots of R's `ns(x, df = 3)`, as far as the values allow."""
        distinct = np.unique(self.values)
        knots = distinct if len(distinct) <= 4 else np.quantile(self.values, np.arange(4) / 3)
        return replace(self, knots=tuple(np.unique(knots).tolist()))

    def as_given(self, value: float) -> float:
        """In the unit of the metadata, and to as many digits as the column's range calls for."""
        if self.written.function == "log":
            return float(f"{2**value - sum(self.written.numbers):.3g}")
        return round(float(value), 1 - int(np.floor(np.log10(self.knots[-1] - self.knots[0]))))

    def numeric_columns(self, values: np.ndarray, shifted: bool) -> np.ndarray:
        """A curve's height at each knot, or the numbers, scaled to at most 1."""
        if self.is_curve:
            from scipy.interpolate import CubicSpline

            return CubicSpline(self.knots, np.eye(len(self.knots)), bc_type="natural")(values)
        origin = self.knots[0] * shifted
        return (values[:, None] - origin) / np.abs(np.subtract(self.knots, origin)).max()


def _read(written: Written, column: pd.Series) -> Factor:
    numeric = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
    if not numeric and written.function in (None, "groups"):
        values, names = pd.factorize(column.astype(str).to_numpy(dtype=object), sort=True)
        return Factor(written, values, tuple(names))
    values = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(dtype=np.float64)
    if written.function == "log":
        with np.errstate(all="ignore"):
            values = np.log2(values + sum(written.numbers))
    if (undefined := ~np.isfinite(values)).any():
        raise ValueError(_undefined(written, column[undefined], numeric))
    if written.function == "groups":
        distinct, values = np.unique(values, return_inverse=True)
        return Factor(written, values, tuple(f"{value:.15g}" for value in distinct))
    if written.function == "bins":
        cuts = [f"{cut:.15g}" for cut in written.numbers]
        names = f"up to {cuts[0]}", *map("{} to {}".format, cuts, cuts[1:]), f"over {cuts[-1]}"
        binned = Factor(written, np.searchsorted(written.numbers, values), names)
        return binned.take(np.arange(len(values)))
    line = Factor(written, values, knots=(values.min(), values.max()))
    return line.bent() if written.function == "spline" else line


def _undefined(written: Written, cells: pd.Series, numeric: bool) -> str:
    name, samples = written.column, listed(cells.index, "sample")
    if not numeric and pd.to_numeric(cells.astype(object), errors="coerce").isna().any():
        return (
            f"{written.name} needs numbers, but column {name!r} has text, such as "
            f"{str(cells.iloc[0])!r}, in {samples}. Correct those cells, or use the column itself."
        )
    if np.isinf(cells.astype(float)).any():
        return f"Column {name!r} is infinite in {samples}. Correct it, or leave those cells blank."
    return (
        f"{written.name} is undefined for {samples}, where {name!r} is as low as "
        f"{cells.astype(float).min():g}. Add a number, as in log({name} + 1), or use "
        f"spline({name})."
    )
