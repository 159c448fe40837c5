"""`by`, `screen` and `other_metrics`: one test over a list, corrected over the list."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...distances.measure import Measure
from ...inference.design import Design
from ...inference.discoveries import benjamini_hochberg
from ...inference.factors import Factor
from ...inference.forgotten import forgotten_subject
from ...inference.formula import Product, name_of
from ...inference.permanova import omnibus_p_value
from ...inference.plan import Question, Untestable
from ...inference.results import ALPHA, OMNIBUS, RepeatedTest, Untested
from ...inference.tests import Permuting, distance_test
from ...support.resources import progress
from .asked import Asked
from .evidence import Samples
from .hypotheses import Answer

Posed = tuple[Question, Samples]
_MOST_GROUPS = 100


@dataclass(frozen=True, eq=False)
class Item:
    """`pose` raises ValueError if it cannot be tested; `labels` mark its row."""

    name: str
    pose: Callable[[], Posed]
    labels: dict[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class Repeats:
    """Collects the rows of each list, and what could not be tested."""

    permuting: Permuting
    rows: dict[str, list[RepeatedTest]] = field(default_factory=dict)
    untested: list[Untested] = field(default_factory=list)

    def run(self, among: str, items: list[Item]) -> list[np.ndarray]:
        """Returns the statistics of each test that could be made."""
        # The least p-value must be small enough to survive the correction alone.
        enough = max(self.permuting.permutations, round(len(items) / ALPHA) - 1)
        permuting, results = replace(self.permuting, permutations=enough), []
        for item in progress(items, "Repeating the test"):
            try:
                question, samples = item.pose()
                even = samples.remeasured(question.plan.depth_cap)
                results.append((item, *distance_test(question, samples.gower, even, permuting)))
            except ValueError as error:
                reason = f"It {error}." if isinstance(error, Untestable) else str(error)
                self.untested.append(Untested(among=among, name=item.name, reason=reason))
        q_values = benjamini_hochberg(np.array([test.p_value for _, test, _ in results]))
        self.rows.setdefault(among, []).extend(
            RepeatedTest(**vars(test), **item.labels, q_value=q_value)
            for (item, test, _), q_value in zip(results, q_values.tolist())
        )
        return [statistics for *_, statistics in results]

    def by_group(self, asked: Asked, design: Design, samples: Samples) -> None:
        groups = list(groups_of(asked, design.samples))

        def pose(own: Design, rows: np.ndarray) -> Posed:
            if len(rows) < 3:
                raise Untestable(f"has too few samples ({len(rows)})")
            some = samples.among(rows)
            return some.question(own.take(rows)), some

        for name, own in design.marginal.items():
            items = [
                Item(f"{name} in {group}", partial(pose, own, rows), {"group": group})
                for group, rows in groups
            ]
            self.run("by", items)

    def screen(self, asked: Asked, ids: pd.Index, samples: Samples, subject: str | None) -> None:
        def pose(term: Product) -> Posed:
            design, _ = Design.of(asked.tidy, ids, [term], asked.terms[1])
            some = samples.among(ids.get_indexer(design.samples))
            guarded = subject is None and not asked.independent
            if guarded and (column := forgotten_subject(asked.tidy, design, some.gower)):
                raise Untestable(
                    f"hardly changes among the samples of one {column!r}, which are alike, as "
                    "repeated measures are. Set `subject` to that column, or set `independent`"
                )
            return some.question(design), some

        terms = [term for term in asked.screened if name_of(term) != subject]
        self.run("screen", [Item(name_of(term), partial(pose, term)) for term in terms])
        self.rows["screen"].sort(key=lambda row: (-(row.adjusted_r_squared or 0), row.variable))

    def under_metrics(
        self, answers: list[Answer], own: str, samples: Samples, others: dict[str, Samples]
    ) -> None:
        """Each keeps the plan, and so the draws, of the model's `own` distances."""
        for found in answers:
            items = [
                Item(
                    name,
                    partial(tuple, (found.question, each)),  # type: ignore[arg-type]
                    {"metric": name, "sampling_depth": _rarefied_for_it(each.measure, samples)},
                )
                for name, each in ({own: samples} | others).items()
            ]
            p_value = omnibus_p_value(found.question.exchange, self.run("metrics", items))
            same = ("variable", "permutations", "scheme", "samples", "units", "enumerated")
            last = {name: getattr(self.rows["metrics"][-1], name) for name in same}
            omnibus = RepeatedTest(**last, metric=OMNIBUS, p_value=p_value, q_value=p_value)
            self.rows["metrics"].append(omnibus)


def groups_of(asked: Asked, ids: pd.Index) -> Iterator[tuple[str, np.ndarray]]:
    """Each level of `by`, and the positions of its samples. Numbers are taken as groups."""
    assert asked.grouping
    written, column = asked.grouping, asked.tidy[asked.grouping.column].reindex(ids).dropna()
    if not len(column):
        raise ValueError(f"`by` is {asked.by!r}, which no sample that is analysed has a value for.")
    factor = Factor.of(written._replace(function=written.function or "groups"), column)
    if not 0 < len(factor.levels) <= _MOST_GROUPS:
        raise ValueError(
            f"`by` is {asked.by!r}, but must make at most {_MOST_GROUPS} groups. For ranges of a "
            f"number, write bins({written.column}, 3, 6, 12), with your own limits."
        )
    for place, level in enumerate(factor.levels):
        yield level, ids.get_indexer(column.index[factor.values == place])


def _rarefied_for_it(measure: Measure | None, samples: Samples) -> int | None:
    depth = measure and measure.sampling_depth
    return (
        depth if depth and depth != (samples.measure and samples.measure.sampling_depth) else None
    )
