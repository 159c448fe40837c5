"""Reading terms: columns, functions of them, `a:b` and `a*b`. Nothing is evaluated."""

import difflib
import re
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from ..support.messages import listed

Names = str | Sequence[str]

_NUMBER = r"\s*[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\s*"
# What may follow the column's name between each function's brackets.
_ARGUMENTS = {
    "log": rf"(\+{_NUMBER})?",
    "spline": "()",
    "groups": "()",
    "bins": f"((?:,{_NUMBER})+)",
}


class Written(NamedTuple):
    """A column, or one of the functions of it with the numbers that it was given."""

    column: str
    function: str | None = None
    numbers: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        mark = " + " if self.function == "log" else ", "
        inside = mark.join([self.column, *(f"{number:.15g}" for number in self.numbers)])
        return f"{self.function}({inside})" if self.function else inside


# One column, or those of an interaction.
Product = tuple[Written, ...]


def read_terms(
    variables: Names | None, covariates: Names | None, columns: pd.Index
) -> tuple[list[Product], list[Product]]:
    """The terms to test and the terms to remove.

    `a*b` brings only the terms that are not named elsewhere, so `b` can still be a covariate.
    """
    tested = read_entries("variables", variables, columns)
    removed = read_entries("covariates", covariates, columns)
    if variables is not None and not tested:
        raise ValueError("`variables` is empty. Name at least one metadata column.")
    named = [each[-1] for each in tested + removed]
    keys = [frozenset(product) for product in named]
    if repeated := {name_of(p) for p, key in zip(named, keys) if keys.count(key) > 1}:
        raise ValueError(
            f"`variables` and `covariates` name {listed(repeated, 'term')} more than once. "
            "Name each once: every variable is tested given the others."
        )
    seen = set(keys)

    def unique(entries: list[list[Product]]) -> list[Product]:
        products = []
        for *implied, whole in entries:
            products += [part for part in implied if frozenset(part) not in seen] + [whole]
            seen.update(map(frozenset, implied))
        return products

    return unique(tested), unique(removed)


def name_of(product: Product) -> str:
    return ":".join(written.name for written in product)


def read_entries(parameter: str, given: Names | None, columns: pd.Index) -> list[list[Product]]:
    """For each entry, the terms that it stands for. The last has all of its columns."""
    if isinstance(given, str):
        given = _entries(given, columns)
    entries = [str(entry) for entry in ([] if given is None else given) if entry != ""]
    if unread := [entry for entry in entries if not _pieces(entry, columns)]:
        names = [name.strip() for entry in unread for name in re.split("[:*]", entry)]
        unknown = [name for name in names if not _written(name, columns)]
        by_lower_case = {column.lower(): column for column in columns}
        close = difflib.get_close_matches(unknown[0].lower(), by_lower_case, n=1)
        hint = f"Did you mean {by_lower_case[close[0]]!r}? " if close else ""
        raise ValueError(
            f"`{parameter}` names {listed(unknown, 'column')} that the metadata lack. {hint}"
            f"Give names from its {listed(columns, 'column')}, separated by commas. A term can "
            "also be a:b, a*b, log(a), spline(a), groups(a) or bins(a, 3, 6, 12)."
        )
    return [_products(parameter, entry, columns) for entry in entries]


def _entries(text: str, columns: pd.Index) -> list[str]:
    """`text` cut at the commas that are neither in a column's name nor between brackets."""
    parts, entries = text.split(","), []
    while parts:
        runs = [",".join(parts[:count]) for count in range(1, len(parts) + 1)]
        readable = (run for run in reversed(runs) if _pieces(run, columns))
        closed = (run for run in runs if run.count("(") <= run.count(")"))
        entry = next(readable, None) or next(closed, runs[0])
        entries.append(entry if entry in columns else entry.strip())
        parts = parts[runs.index(entry) + 1 :]
    return entries


def _written(text: str, columns: pd.Index) -> Written | None:
    """A column of exactly that name wins over a function."""
    for name in (text, text.strip()):
        if name in columns:
            return Written(name)
    for function, arguments in _ARGUMENTS.items():
        found = re.fullmatch(rf"\s*{function}\s*\((.*?){arguments}\)\s*", text)
        if found and (column := found[1].strip()) in columns:
            numbers = filter(None, (found[2] or "").removeprefix("+").split(","))
            return Written(column, function, tuple(sorted(set(map(float, numbers)))))
    return None


def _pieces(text: str, columns: pd.Index) -> list[Product]:
    """`text` cut at each * into products, or nothing if it cannot be read.

    A name may itself hold : or *, so the longest name that leaves a readable rest is taken.
    """
    cuts = [mark.start() for mark in re.finditer("[:*]", text)]
    for cut in [len(text), *reversed(cuts)]:
        if (first := _written(text[:cut], columns)) is None:
            continue
        if cut == len(text):
            return [(first,)]
        if rest := _pieces(text[cut + 1 :], columns):
            return [(first,), *rest] if text[cut] == "*" else [(first, *rest[0]), *rest[1:]]
    return []


def _products(parameter: str, entry: str, columns: pd.Index) -> list[Product]:
    pieces = _pieces(entry, columns)
    names = [written.column for piece in pieces for written in piece]
    if len(set(names)) < len(names):
        raise ValueError(
            f"`{parameter}` has {entry!r}, an interaction of a column with itself. For a curve, "
            f"write spline({max(names, key=names.count)})."
        )
    if repeated := columns[columns.duplicated()].intersection(names).tolist():
        raise ValueError(
            f"The metadata have {listed(repeated, 'column')} more than once. Rename the copies."
        )
    sizes = range(1, len(pieces) + 1)
    return [sum(chosen, ()) for size in sizes for chosen in combinations(pieces, size)]
