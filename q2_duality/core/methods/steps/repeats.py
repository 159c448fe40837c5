"""`by`, `screen` and `other_metrics`: one test over a list, corrected over the list."""

from collections.abc import Callable
from contextlib import suppress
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
from ...support.messages import listed, warn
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

    def run(self, among: str, items: list[Item], variable: str | None = None) -> list[np.ndarray]:
        """Returns the statistics of each test that could be made."""
        # The least p-value must be small enough to survive the correction alone.
        enough = max(self.permuting.permutations, round(len(items) / ALPHA) - 1)
        permuting, results = replace(self.permuting, permutations=enough), []
        for item in progress(items, "Repeating the test"):
            try:
                question, samples = item.pose()
                even = samples.remeasured(question.plan.depth_cap)
                test, statistics = distance_test(question, samples.gower, even, permuting)
                if among != "metrics" and (least := test.least_p or 0) > ALPHA:
                    raise Untestable(
                        f"has R² {test.r_squared:.1%}, but is too small for a p-value below "
                        f"{least:.2g}"
                    )
                results.append((item, test, statistics))
            except ValueError as error:
                reason = f"It {error}." if isinstance(error, Untestable) else str(error)
                self.untested.append(
                    Untested(among=among, name=item.name, reason=reason, variable=variable)
                )
        q_values = benjamini_hochberg(np.array([test.p_value for _, test, _ in results]))
        self.rows.setdefault(among, []).extend(
            RepeatedTest(**vars(test), **item.labels, q_value=q_value)
            for (item, test, _), q_value in zip(results, q_values.tolist())
        )
        return [statistics for *_, statistics in results]

    def note_the_depth(self) -> None:
        """For distances that are not known to be rarefied."""
        rows = (*self.rows.get("by", ()), *self.rows.get("screen", ()))
        if names := {row.variable for row in rows if row.depth_cap and not row.remeasured}:
            warn(
                f"In the repeated tests, sequencing depth follows {listed(names, 'term')}. Those "
                "allow for it only if the distances were rarefied: if they were, give their "
                "`sampling_depth`, and if not, their `metric`."
            )

    def by_group(self, groups: dict[str, np.ndarray], design: Design, samples: Samples) -> None:
        def pose(own: Design, rows: np.ndarray) -> Posed:
            if len(rows) < 3:
                raise Untestable(f"has too few samples ({len(rows)})")
            some = samples.among(rows)
            return some.question(own.take(rows)), some

        for name, own in design.marginal.items():
            items = [
                Item(f"{name} in {group}", partial(pose, own, rows), {"group": group})
                for group, rows in groups.items()
            ]
            self.run("by", items, name)

    def screen(self, asked: Asked, ids: pd.Index, samples: Samples, subject: str | None) -> None:
        def pose(term: Product) -> Posed:
            if term in asked.terms[1]:
                raise Untestable("is a covariate")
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


def groups_of(asked: Asked, ids: pd.Index) -> dict[str, np.ndarray]:
    """The positions of the samples of each level of `by`. Numbers are taken as groups."""
    assert asked.grouping
    written, column = asked.grouping, asked.tidy[asked.grouping.column].reindex(ids).dropna()
    factor = None
    with suppress(ValueError):
        factor = Factor.of(written._replace(function=written.function or "groups"), column)
    if factor is None or not 0 < len(factor.levels) <= _MOST_GROUPS:
        raise ValueError(
            f"`by` is {asked.by!r}, but must put the samples analysed into 2 to {_MOST_GROUPS} "
            f"groups. For ranges of a number, write bins({written.column}, 3, 6, 12) with your own "
            "limits."
        )
    if len(blank := ids.difference(column.index)):
        warn(
            f"With no value for {written.column}, {listed(blank, 'sample')} are in no group of "
            "`by`."
        )
    return {
        level: ids.get_indexer(column.index[factor.values == place])
        for place, level in enumerate(factor.levels)
    }


def _rarefied_for_it(measure: Measure | None, samples: Samples) -> int | None:
    depth = measure and measure.sampling_depth
    return (
        depth if depth and depth != (samples.measure and samples.measure.sampling_depth) else None
    )
