"""What the methods paragraph says of the tests."""

from ..core.model.record import Record
from ..core.support.messages import joined
from .paragraph import Methods


def describe_tests(methods: Methods, record: Record) -> None:
    statistics, settings = record.statistics, record.settings
    if not (tests := statistics.tests):
        return
    schemes = joined([f"{test.variable} ({test.scheme})" for test in tests])
    how = "with a statistic that allows for unequal spread"
    if statistics.model is None:  # from the first release
        how = "permuting the residuals of the reduced model"
    methods.add(
        f"Each variable was tested by PERMANOVA given the other terms, {how}, in "
        f"{settings.permutations:,} permutations: {schemes}."
    )
    if statistics.pairwise and len(statistics.pairwise) > len(statistics.dispersion or ()):
        methods.add("Each pair of groups was tested on its own samples.")
    if statistics.dispersion:
        methods.add(
            "Dispersion was compared by the distances to each group's centroid, adjusted for "
            f"small groups (PERMDISP) {methods.cite('anderson2006')}."
        )
    tested = f"Taxa at the rank of {settings.level}" if settings.level else "Features"
    methods.add(
        f"{tested} were tested with the same permutation scheme {methods.cite('hu2020')}, with "
        "Benjamini-Hochberg q-values."
    )
    for test in tests:
        if test.depth_cap:
            methods.add(
                f"Because depth followed {test.variable}, samples were rarefied once to at most "
                f"{test.depth_cap:,} reads for those tests"
                f"{' and for its PERMANOVA p-values' if test.remeasured else ''}."
            )
