"""Each taxon's fold changes."""

import numpy as np
import pandas as pd

from ..inference.results import Contrast, VariableTest
from ..model.ordination import Ordination
from ..model.record import Record

FIGURES = ("fold_change", "low", "high", "p_value", "q_value")
_MEANS = ("mean", "reference_mean", "prevalence", "reference_prevalence")

Sized = list[tuple[Contrast, pd.DataFrame]]


def contrasts(model: Ordination) -> pd.DataFrame:
    """Fold changes in mean relative abundance, given the other terms, with 95% intervals.

    Returns
    -------
    DataFrame
        A row for each `variable`, tested `taxon` (or feature) and `level` against the `reference`.
        A number's `level` is a step, such as '+10'. An interaction has rows `within` each value of
        its other columns. `fold_change`, `low` and `high` are blank where `note` says why.
        `p_value` and `q_value` are those of the two groups alone. `mean` and `prevalence`, and
        the reference's, are as observed; for a step, in the upper and lower half of the samples.
    """
    if not isinstance(model, Ordination):
        raise TypeError(f"The model is a {type(model).__name__}, but must be an Ordination.")
    record = model.record
    if record.statistics.contrasts is None:
        cause = "was saved by an earlier release" if record.statistics.tests else "has no tests"
        raise ValueError(
            f"The model {cause}, and so no fold changes. Run `analyze` or `constrain` with "
            "`variables`."
        )
    names = ["variable", "taxon", "level", *FIGURES, "reference", "within", *_MEANS, "note"]
    frames = [
        figures.rename_axis("taxon").reset_index().assign(**vars(contrast)).reindex(columns=names)
        for test in record.statistics.tests or ()
        for contrast, figures in sized(record, test)
    ]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=names)


def sized(record: Record, test: VariableTest) -> Sized:
    """The variable's contrasts, each with the tested taxa's figures."""
    found = []
    for place, contrast in enumerate(record.statistics.contrasts or ()):
        if contrast.variable == test.variable and record.effects is not None:
            columns = {f"{name}_{place}": name for name in (*FIGURES, *_MEANS)}
            figures = record.effects.reindex(columns=columns).rename(columns=columns)
            found.append((contrast, figures.assign(note=_notes(contrast, figures))))
    return found


def _notes(contrast: Contrast, figures: pd.DataFrame) -> np.ndarray:
    lacks, reference_lacks = figures["mean"] == 0, figures["reference_mean"] == 0
    cases = {
        "": figures["fold_change"].notna(),
        "cannot be estimated": np.full(len(figures), contrast.numeric) | ~(lacks | reference_lacks),
        "absent from both": lacks & reference_lacks,
        f"absent from {contrast.level}": lacks,
    }
    return np.select([*cases.values()], [*cases], f"absent from {contrast.reference}").astype(
        object
    )
