"""Other programs' text files, for the recipes in the manual: the right table, or the cause."""

import csv
import os
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import skbio

from ..core.data.ids import as_ids
from ..core.support.messages import check_choice, counted, listed

_Path = str | os.PathLike
# A line's number, and its cells.
_Row = tuple[int, list[str]]

_TOTAL = re.compile(r"((grand|row|column)[ _.]?)?(totals?|sums?)([ _.](reads|counts?))?:?", re.I)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_RANKS, _DOMAINS = tuple("DKPCOFGS"), ("Bacteria", "Archaea", "Eukaryota", "Viruses")


def read_table(path: _Path, corner: str | None = None, text: Collection[str] = ()) -> pd.DataFrame:
    """A tab-separated table of numbers with ids in its first column, without any totals.

    Parameters
    ----------
    corner : str, optional
        The first cell of the header. By default the header is the first line with two cells.
    text : list of str
        Columns that need not hold numbers, if the table has them.
    """
    rows = _rows(path)
    headers = (cells for _, cells in rows if len(cells) > 1 and corner in (None, cells[0]))
    if (header := next(headers, None)) is None:
        starting = f" that starts with {corner!r}," if corner else ""
        raise ValueError(
            f"{os.fspath(path)!r} needs a header{starting} with tabs between its cells. Save it "
            "as tab-separated text, with a row for each feature and a column for each sample."
        )
    return _table(path, header, rows, text)


def read_mothur_table(path: _Path, label: str) -> pd.DataFrame:
    """The samples x OTUs that a .shared file has under that `label`."""
    header: list[str] = []
    chosen: list[_Row] = []
    labels = set()
    for line, cells in _rows(path):
        if cells[:3] == ["label", "Group", "numOtus"]:
            header = header if chosen else cells
        elif header:
            labels.add(cells[0])
            chosen += [(line, cells[1:])] * (cells[0] == str(label))
    if not header:
        raise ValueError(
            f"{os.fspath(path)!r} has no header of 'label', 'Group' and 'numOtus' with tabs "
            "between them. Give the .shared file as mothur wrote it."
        )
    if not chosen:
        raise ValueError(
            f"`label` is {label!r}, but {os.fspath(path)!r} has {listed(labels, 'label')}. "
            "Choose one of those."
        )
    # Under one header, a coarser cutoff has fewer OTUs.
    width = 2 + int(_numbers(path, chosen[0][0], header[2:3], chosen[0][1][1:2])[0])
    return _table(path, header[1 : 1 + width], chosen, ["numOtus"]).drop(columns="numOtus")


def read_mothur_distances(path: _Path) -> skbio.DistanceMatrix:
    """A lower triangle or a square, below a line with the number of samples."""
    (_, size), *rows = [*_rows(path)] or [(1, [])]
    if "".join(size) != str(len(rows)):
        raise ValueError(
            f"{os.fspath(path)!r} must start with the number of samples, and then have a line for "
            f"each. It has {counted(len(rows), 'line')} after {' '.join(size)[:40]!r}."
        )
    ids, lower = as_ids((cells[0] for _, cells in rows), "sample"), np.zeros((len(rows),) * 2)
    for i, (line, cells) in enumerate(rows):
        if len(cells) - 1 not in (i, len(rows)):
            raise ValueError(
                f"Line {line} of {os.fspath(path)!r} has {counted(len(cells) - 1, 'distance')} "
                f"after a tab, but needs {i}, or {len(rows)} in a square."
            )
        lower[i, :i] = _numbers(path, line, ids[:i], cells[1 : i + 1])
    return skbio.DistanceMatrix(lower + lower.T, list(ids))


def read_kraken_reports(folder: _Path, suffix: str, rank: str = "S") -> pd.DataFrame:
    """Samples x lineages: the reads in each clade of that `rank`, from a report for each sample.

    A report's name, less the `suffix`, is its sample's id.
    """
    check_choice("rank", rank, _RANKS)
    paths = sorted(path for path in Path(folder).iterdir() if path.name.endswith(suffix))
    if not paths:
        raise ValueError(f"No file in {os.fspath(folder)!r} has a name that ends in {suffix!r}.")
    clades = {path.name.removesuffix(suffix): _clades(path, rank) for path in paths}
    if not any(clades.values()):
        raise ValueError(f"No report has a taxon of the rank {rank!r}. Choose a higher `rank`.")
    return pd.DataFrame(list(clades.values()), list(clades)).fillna(0).sort_index(axis=1)


def _clades(path: Path, rank: str) -> dict[str, float]:
    reads: dict[str, float] = {}
    above: dict[int, str] = {}  # the named ranks that enclose the line, by their indentation
    for line, cells in _rows(path, strip=False):
        if len(cells) not in (6, 8):  # two more with --report-minimizer-data
            raise ValueError(
                f"Line {line} of {os.fspath(path)!r} has {counted(len(cells), 'cell')}, but a "
                "report has 6 or 8. Give the files of Kraken 2's --report, or of Bracken's -w."
            )
        code, name = cells[-3].strip(), cells[-1].strip()
        depth = len(cells[-1]) - len(cells[-1].lstrip())
        above = {at: taxon for at, taxon in above.items() if at < depth}
        if code.startswith("R") and name in _DOMAINS:  # where a database gives them no rank
            code = "D"
        if code in _RANKS:
            above[depth] = f"{code.lower()}__{name}"
        if code == rank:
            lineage = ";".join(above.values())
            reads[lineage] = reads.get(lineage, 0) + _numbers(path, line, ["reads"], cells[1:2])[0]
    return reads


def _rows(path: _Path, strip: bool = True) -> Iterator[_Row]:
    """Without blank lines, or the blank cells that end a line."""
    with open(path, encoding="utf-8-sig", newline="") as file:
        for cells in (reader := csv.reader(file, delimiter="\t")):
            while cells and not cells[-1].strip():
                cells.pop()
            if cells:
                yield reader.line_num, [cell.strip() for cell in cells] if strip else cells


def _table(
    path: _Path, header: list[str], rows: Iterable[_Row], text: Collection[str]
) -> pd.DataFrame:
    names, ids, numbers, texts = as_ids(header[1:], "column"), [], [], []
    is_text, dotted = names.isin(text), _Dotted()
    numeric = names[~is_text]
    for line, (name, *cells) in rows:
        if name.startswith("#") and not any(cell[:1].isdigit() for cell in cells):
            continue
        if len(cells) > len(names):
            raise ValueError(
                f"Line {line} of {os.fspath(path)!r} has {len(cells) + 1:,} cells, but the header "
                f"has {len(header):,}. Give every column a heading, and that of the ids too."
            )
        row = np.array(cells + [""] * (len(names) - len(cells)), dtype=object)
        ids.append(name)
        numbers.append(_numbers(path, line, numeric, row[~is_text]))
        texts.append(row[is_text])
        dotted.note(line, row[~is_text])
    if not ids:
        raise ValueError(f"{os.fspath(path)!r} has no rows below its header.")
    if dotted.first and not dotted.has_decimals:
        raise ValueError(
            f"Line {dotted.first[0]} of {os.fspath(path)!r} has {dotted.first[1]!r} among whole "
            "numbers, where the point may separate thousands. Save the table without such "
            "separators, or give its fractions another number of decimals."
        )
    index = as_ids(ids, "row")
    frame = _without_totals(path, pd.DataFrame(np.array(numbers), index, numeric), "row")
    frame = _without_totals(path, frame.T, "column").T
    words = pd.DataFrame(np.array(texts, dtype=object), index, names[is_text])
    return frame.join(words.mask(words == ""))


class _Dotted:
    """The first cell like 1.200, and whether any other shows that the point marks decimals."""

    first: tuple[int, str] | None = None
    has_decimals = False

    def note(self, line: int, cells: Iterable[str]) -> None:
        for cell in () if self.has_decimals else (cell for cell in cells if "." in cell):
            if _THOUSANDS.fullmatch(cell):
                self.first = self.first or (line, cell)
            else:
                self.has_decimals = True


def _numbers(path: _Path, line: int, names: Iterable[str], cells: Collection[str]) -> np.ndarray:
    values = pd.to_numeric(np.array(cells, dtype=object), errors="coerce").astype(np.float64)
    if (sound := np.isfinite(values)).all():
        return values
    name, cell = next(pair for *pair, good in zip(names, cells, sound) if not good)
    raise ValueError(
        f"Line {line} of {os.fspath(path)!r} has {repr(cell) if cell else 'nothing'} under "
        f"{name!r}, where a plain number is needed, such as 0, 1200 or 0.5. Correct the cell, or "
        "remove that line or column if it is not part of the table."
    )


def _without_totals(path: _Path, frame: pd.DataFrame, noun: str) -> pd.DataFrame:
    """A row goes if both its name and its values say that it is a total. One alone is refused."""
    values = frame.to_numpy()
    named = np.array([not name or bool(_TOTAL.fullmatch(name)) for name in frame.index], dtype=bool)
    sums = np.isclose(2 * values, values.sum(axis=0), rtol=1e-6, atol=0).all(axis=1)
    last = np.arange(len(frame)) == len(frame) - 1
    unnamed = sums & last & (values.any(axis=1).sum() > 2)
    if (doubtful := (named & ~sums) | (unnamed & ~named)).any():
        name = frame.index[doubtful][0]
        seems = "has no id of its own" if named[doubtful][0] else "is the sum of the others"
        raise ValueError(
            f"The {noun} {name!r} of {os.fspath(path)!r} {seems}, and may be a total. Remove it"
            + (", or name it." if named[doubtful][0] else ".")
        )
    return frame[~named]
