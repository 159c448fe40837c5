"""Sample metadata as people write it: stray spaces, and words that stand for a missing value."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..support.messages import counted, listed
from .ids import as_ids

# The INSDC's terms, and what R, pandas, databases and spreadsheets write.
_MISSING = re.compile(
    r"n/a|n\.a\.?|(?-i:NA|na|NaN|nan|NAN)|<na>|#n/a|#(div/0|value|num|ref)!"
    r"|restricted[ _-]access|no[ _-]data|missing([ _-](data|value))?( ?:.*)?"
    r"|not[ _-](applicable|available|collected|provided|recorded|reported|measured|determined)",
    re.IGNORECASE,
)
# These can name a real group, as Na does, but no number. "none" and "not detected" mean 0.
_MISSING_AMONG_NUMBERS = re.compile(
    r"nan?|unknown|unk|unspecified|not[ _-](known|specified)|null|[-–—.?]+", re.IGNORECASE
)
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_WITH_SEPARATORS = re.compile(r"[+-]?[0-9.]+([, '][0-9.]+)+")  # 6,5 or 1,200 or 1 200
_SPACES = str.maketrans("\u00a0\u2007\u202f", "   ", "\u200b\ufeff")
_MOST_CODES = 9  # numerals that, each in several rows, may only number groups
_FEWEST_MEASUREMENTS = 5  # numerals beside which a word is more likely a slip than a group


@dataclass(frozen=True, eq=False)
class _Column:
    """A tidied column, with the words read as `missing` and the `doubtful` ones that were kept.

    `alike` has the levels that differ from another only in their capitals. A `coded` column
    was left with numerals alone, which stay groups.
    """

    values: pd.Series
    missing: frozenset[str] = frozenset()
    doubtful: frozenset[str] = frozenset()
    alike: frozenset[str] = frozenset()
    coded: bool = False


def tidy_metadata(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A copy with string ids and column names and NaN for every missing value, and notes on it.

    A text column becomes numeric when words for a missing value were all that made it text, unless
    its numerals could be codes: QIIME 2 does not say whether such a column was declared
    categorical. Numerals with no such word among them are categories on purpose, and so is every
    level of a pandas Categorical.
    """
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(
            f"The metadata is a {type(frame).__name__}, but must be a pandas.DataFrame "
            "indexed by sample id."
        )
    names = [str(name) for name in frame.columns]
    columns = [_tidy_column(values) for _, values in frame.reset_index(drop=True).items()]
    # By position, as two columns may share a name.
    tidy = pd.DataFrame(dict(enumerate(c.values for c in columns)), pd.RangeIndex(len(frame)))
    tidy = tidy.set_axis(as_ids(frame.index, "sample")).set_axis(names, axis=1)
    return tidy, _notes(list(zip(names, columns)))


def require_readable(column: pd.Series) -> None:
    """Refuse to test a tidied column in which a few words make a group of every number.

    Give it all its rows: a word beside a sample that is not analysed does the same.
    """
    if isinstance(column.dtype, pd.CategoricalDtype) or not _is_text(column):
        return
    levels = {str(level) for level in column.dropna().unique()}
    if stray := _stray_words(levels):
        cells = column[column.isin(stray)]
        others = f", and text in {counted(len(cells) - 1, 'other cell')}" if len(cells) > 1 else ""
        raise ValueError(
            f"Column {str(column.name)!r} holds numbers, but has {cells.iloc[0]!r} for sample "
            f"{cells.index[0]!r}{others}, so it would be tested as {len(levels):,} groups. Write "
            "a plain number there, such as 6.5, or leave the cell blank. If they are groups, test "
            f"`groups({column.name})`."
        )


def _is_text(values: pd.Series) -> bool:
    return pd.api.types.is_string_dtype(values.dtype)


def _tidy_column(values: pd.Series) -> _Column:
    declared = isinstance(values.dtype, pd.CategoricalDtype)
    if pd.api.types.infer_dtype(values) in ("floating", "integer", "mixed-integer-float"):
        return _Column(pd.to_numeric(values))
    if not (declared or _is_text(values)):
        return _Column(values)
    codes, cells = pd.factorize(values, sort=declared)
    labels = [unicodedata.normalize("NFC", str(cell)).translate(_SPACES).strip() for cell in cells]
    levels = set(labels) - {""}
    missing, doubtful = (set(), set()) if declared else _missing_words(levels)
    levels -= missing

    kept = [label if label in levels else np.nan for label in labels]
    tidy = pd.Series(np.array([*kept, np.nan], dtype=object)[codes], dtype=object)
    if declared:
        order = pd.Index(kept, dtype=object).dropna().unique()
        tidy = tidy.astype(pd.CategoricalDtype(order, values.cat.ordered))
        return _Column(tidy, alike=_alike(levels))
    if missing and all(map(_NUMBER.fullmatch, levels)):
        if 0 < len(levels) <= min(_MOST_CODES, tidy.count() / 2):
            return _Column(tidy, frozenset(missing), coded=True)
        return _Column(tidy.astype(np.float64), frozenset(missing))
    return _Column(
        tidy, frozenset(missing), frozenset(doubtful | _stray_words(levels)), _alike(levels)
    )


def _missing_words(levels: set[str]) -> tuple[set[str], set[str]]:
    """Those that stand for a missing value, and those that would, but here seem to be a group."""
    missing = {level for level in levels if _MISSING.fullmatch(level)}
    others = levels - missing
    words = {level for level in others if not _NUMBER.fullmatch(level)}
    if words != others and all(map(_MISSING_AMONG_NUMBERS.fullmatch, words)):
        return missing | words, set()
    groups = {word for word in missing if _names_a_group(word, others)}
    return missing - groups, groups


def _names_a_group(word: str, others: set[str]) -> bool:
    """As NA does beside EU and AS, or missing beside present."""
    if word.casefold() == "missing":
        return any(other.casefold() in ("present", "intact") for other in others)
    return (
        word == "NA"
        and all(other.isalpha() and len(other) <= 2 for other in others)
        and any(len(other) == 2 and other.isupper() for other in others)
    )


def _stray_words(levels: set[str]) -> set[str]:
    """The levels that keep a column of measurements from being numbers, if it seems to be one."""
    words = {level for level in levels if not _NUMBER.fullmatch(level)}
    others = sum(not _WITH_SEPARATORS.fullmatch(word) for word in words)
    return words if len(levels) - others >= max(_FEWEST_MEASUREMENTS, others + 1) else set()


def _alike(levels: set[str]) -> frozenset[str]:
    """They are not merged, as AA, Aa and aa are three genotypes."""
    spellings = Counter(map(str.casefold, levels))
    return frozenset(level for level in levels if spellings[level.casefold()] > 1)


def _notes(columns: list[tuple[str, _Column]]) -> list[str]:
    def quoted(words: list[frozenset[str]]) -> str:
        return listed(frozenset().union(*words), "word")

    notes = []
    if gaps := {name: column for name, column in columns if column.missing}:
        numeric = [name for name, column in gaps.items() if column.values.dtype == np.float64]
        coded = [name for name, column in gaps.items() if column.coded]
        notes.append(
            f"Text that stands for a missing value was read as one: "
            f"{quoted([column.missing for column in gaps.values()])} in "
            f"{listed(gaps, 'metadata column')}."
            + f" That left numbers in {listed(numeric, 'column')}." * bool(numeric)
            + (
                f" The few numerals in {listed(coded, 'column')} stay groups; to make them "
                "numbers, leave the missing cells blank."
            )
            * bool(coded)
            + " If such a word names a real group, rename the group, or write no-missing in the "
            "column's #q2:missing row."
        )
    if kept := {name: column for name, column in columns if column.doubtful}:
        notes.append(
            f"Text that may not name a group was kept as a category: "
            f"{quoted([column.doubtful for column in kept.values()])} in "
            f"{listed(kept, 'metadata column')}. Any numbers beside it are categories too. "
            "If it stands for a number or a missing value, write the number or leave it blank."
        )
    if mixed := {name: column for name, column in columns if column.alike}:
        first = sorted(next(iter(mixed.values())).alike, key=lambda x: (x.casefold(), x))
        notes.append(
            f"Names that differ only in their capitals, such as {first[0]!r} and {first[1]!r}, "
            f"count as separate groups in {listed(mixed, 'metadata column')}. If they are one "
            "group, spell them alike."
        )
    return notes
