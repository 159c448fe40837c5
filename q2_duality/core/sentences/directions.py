"""How each taxon differs, in words that follow its fold changes."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..inference.results import ALPHA, Contrast, VariableTest
from ..model.record import Record
from ..summaries.contrasts import Sized, sized
from ..support.messages import joined


def title_of(contrast: Contrast) -> str:
    """'drug against placebo', 'per 10 of age, for boys'."""
    title = f"{contrast.level} against {contrast.reference}"
    if contrast.reference is None:
        title = f"per {contrast.level.removeprefix('+')} of {contrast.factor}"
        title = title if "doubling of " not in contrast.level else f"per {contrast.level}"
    elif contrast.numeric:
        title = f"{contrast.factor} {title}"
    return title + (f", for {contrast.within}" if contrast.within else "")


def directions_in_words(record: Record, test: VariableTest) -> pd.Series:
    """For each row of the loadings that was tested. The words follow the fold changes."""
    assert record.loadings is not None
    codes, effects = record.loadings[f"direction_{test.variable}"], record.effects
    codes = codes if effects is None else codes[effects.index]
    by_code = _code_words(record, test)
    words = pd.Series([by_code.get(int(code), "") for code in codes], codes.index, object)
    levels = (record.statistics.levels or {}).get(test.variable, ())
    if is_curve := not levels and len(test.names) == 1 and test.df > 1:
        words[codes != 0] = f"varies with {test.names[0]}"
    if effects is None or not (parts := sized(record, test)):
        return words
    first = parts[0][0]
    if first.within:
        words[:] = [*_of_an_interaction(parts)]
    elif len(parts) > 1 and not first.numeric:
        words[:] = [*_of_groups(parts)]
    elif is_curve:
        ends = parts[-1][1][_excludes_1(parts[-1][1])]
        words.loc[ends.index] = [_change(first, fold > 1) for fold in ends["fold_change"]]
    else:
        towards_level = -1 if levels and first.level == levels[0] else 1
        words[:] = [*_of_one_change(*parts[-1], towards_level * codes.to_numpy())]
    for turn, verb in (("trough", "dips"), ("peak", "peaks")):
        places = effects.get(f"{turn}_{test.variable}", pd.Series(dtype=float)).dropna()
        words.loc[places.index] = [f"{verb} near {first.factor} {x:.10g}" for x in places]
    if (richness := effects.get(f"richness_{test.variable}")) is not None:
        what = "its number of features" if record.settings.level else "its presence"
        other = richness[(richness != codes) & (richness != 0) & (codes != 0)]
        words.loc[other.index] += [f"; by {what}, {by_code[int(code)]}" for code in other]
    return words


def _logs(figures: pd.DataFrame) -> np.ndarray:
    """Where the ratio is undefined, that of the plain means, which may be infinite; else 0."""
    with np.errstate(all="ignore"):
        plain = figures["mean"] / figures["reference_mean"]
        return np.log(figures["fold_change"].fillna(plain).fillna(1)).to_numpy()


def _change(contrast: Contrast, up: bool) -> str:
    if contrast.numeric:
        return f"{'rises' if up else 'falls'} with {contrast.factor}"
    return f"higher in {contrast.level if up else contrast.reference}"


def _of_one_change(contrast: Contrast, figures: pd.DataFrame, tested: np.ndarray) -> Iterator[str]:
    plain = np.sign(figures["mean"] - figures["reference_mean"])
    for log, seen, code, note in zip(_logs(figures), plain, tested, figures["note"]):
        words = _change(contrast, log > 0)
        if note.startswith("absent") or not (code and log):
            yield note
        elif code * log < 0:  # a few samples make the mean, and the ranks decided the test
            yield f"{_change(contrast, code > 0)} in most samples, but not on average"
        else:
            fold = np.exp(abs(log))
            size = "" if contrast.numeric or note else f"{fold:,.{1 if fold > 1.1 else 2}f}-fold "
            yield size + words + ", after the other terms" * bool(seen * log < 0)


def _of_groups(parts: Sized) -> Iterator[str]:
    """The group that stands furthest from the rest, at the top or at the bottom."""
    levels = np.array([parts[0][0].reference, *(contrast.level for contrast, _ in parts)], object)
    plain = np.column_stack([parts[0][1]["reference_mean"], *(each["mean"] for _, each in parts)])
    folds = np.column_stack([np.ones(len(plain)), *(each["fold_change"] for _, each in parts)])
    for seen, fitted in zip(plain, np.where(plain > 0, folds, 0)):
        fitted = seen if np.isnan(fitted).any() else fitted
        order, roots = np.argsort(fitted), np.sqrt(np.sort(fitted))
        top = roots[-1] - roots[-2] >= roots[1] - roots[0]
        named = order[-1] if top else order[0]
        if np.count_nonzero(seen) == 1:
            yield f"found only in {levels[seen.argmax()]}"
        elif not (top or seen[named]):
            yield f"absent from {levels[named]}"
        else:
            contrary = seen[named] != (seen.max() if top else seen.min())
            words = f"{'highest' if top else 'lowest'} in {levels[named]}"
            yield words + ", after the other terms" * bool(contrary)


def _of_an_interaction(parts: Sized) -> Iterator[str]:
    """The change that differs most between the cells, and the cells in which it is clear."""
    by_level: dict[str, Sized] = {}
    for part in parts:
        by_level.setdefault(part[0].level, []).append(part)
    changes = []
    for own in by_level.values():
        logs = np.column_stack([_logs(each) for _, each in own]).clip(-20, 20)
        clear = [
            (each["p_value"] <= ALPHA).where(each["p_value"].notna(), _excludes_1(each))
            for _, each in own
        ]
        changes.append((own, logs, np.column_stack(clear).astype(bool)))
    widest = np.argmax([np.ptp(logs * clear, axis=1) for _, logs, clear in changes], axis=0)
    for row, chosen in enumerate(widest):
        own, logs, clear = changes[chosen]
        cells = np.array([contrast.within for contrast, _ in own], object)
        yield _across_cells(own[0][0], cells, logs[row], clear[row])


def _excludes_1(figures: pd.DataFrame) -> pd.Series:
    return (figures["low"] > 1) | (figures["high"] < 1)


def _across_cells(
    contrast: Contrast, cells: np.ndarray, logs: np.ndarray, clear: np.ndarray
) -> str:
    lead = np.argmax(np.abs(logs) * (clear if clear.any() else 1))
    up = logs[lead] > 0
    words = _change(contrast, up)
    if not contrast.numeric:
        words += f" than in {contrast.reference if up else contrast.level}"
    elif contrast.reference:
        words += f" from {contrast.reference} to {contrast.level}"
    same, least = clear & ((logs > 0) == up), cells[np.argmin(logs if up else -logs)]
    if not clear.any():
        return f"{words} for {cells[lead]} more than for {least}, though clearly for neither"
    if same.all():
        return f"{words}, and more so for {cells[lead]} than for {least}"
    others = {"the reverse for": cells[clear & ~same], "not clearly for": cells[~clear]}
    rest = [f"{phrase} {joined(list(own))}" for phrase, own in others.items() if len(own)]
    return f"{words} for {joined(list(cells[same]))}, and {', and '.join(rest)}"


def _code_words(record: Record, test: VariableTest) -> dict[int, str]:
    """What each value of the loadings' `direction` stands for."""
    levels = (record.statistics.levels or {}).get(test.variable, ())
    if len(test.names) == 1:
        if not levels:
            return {1: f"rises with {test.names[0]}", -1: f"falls with {test.names[0]}"}
        if len(levels) == 2:
            return {1: f"higher in {levels[1]}", -1: f"higher in {levels[0]}"}
        return {place: f"highest in {level}" for place, level in enumerate(levels, 1)}

    # The cell in which a feature most exceeds what the columns' own effects would give.
    slopes = joined(test.numbers) if test.numbers else None
    if not levels:
        return {1: f"rises with the product of {slopes}", -1: f"falls with the product of {slopes}"}
    cells = {1: levels[-1], -1: levels[-2]} if test.signed else dict(enumerate(levels, 1))
    lead = f"rises more or falls less with {slopes}" if slopes else "above the separate effects"
    return {code: f"{lead} in {cell}" for code, cell in cells.items()}
