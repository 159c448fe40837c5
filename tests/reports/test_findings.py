"""The tests of `constrain` as the page gives them."""

from dataclasses import replace

import pytest

import q2_duality as api
from q2_duality.core.data.taxonomy import Taxonomy
from q2_duality.core.summaries.findings import answers
from q2_duality.reports.plot import write_plot

pytest_plugins = ["browser"]


def fit(study, variables, covariates=None, metadata=None, **settings):
    metadata = study.metadata if metadata is None else metadata
    arguments = study.table, study.distance_matrix, metadata, variables, covariates
    return api.constrain(*arguments, subject=metadata["host"], **settings)


def test_the_page_answers_first_and_shows_each_group(show, study):
    metadata = study.metadata.replace({"vegan": "<b>vegan</b>"})
    model = fit(study, "diet*visit", "age", metadata, taxonomy=study.taxonomy)
    report = show(write_plot, model, metadata, study.taxonomy, study.table)
    share = model.statistics["tests"][0]["r_squared"]
    assert report.text("#findings-answer").startswith(
        f"After allowing for age and visit, diet explains {share:.1%} of the distances "
        "(p = 0.001, 30 subjects permuted)."
    )
    assert "age" not in report.text("#tests")
    assert len(report.texts("#pairs tbody tr")) == 3
    assert "Features" not in report.text("#features thead")  # the model cannot count them

    taxa = Taxonomy(study.frame.columns, study.taxonomy).at("genus")
    member = taxa.members[study.frame.columns.get_loc(study.drivers["vegan"])]
    row = report.page.locator("#tested tbody tr", has_text=taxa.names[member]).first
    assert "● yes" in row.inner_text() and "highest in <b>vegan</b>" in row.inner_text()

    report.choose(tested_choice="diet:visit")
    assert "the interaction of diet and visit" in report.text("#findings-answer")
    with pytest.raises(ValueError, match="Give the `taxonomy` that the model was fitted with"):
        show(write_plot, model, metadata, None, study.table)


def test_a_model_from_the_first_release_is_answered_too(show, study):
    record = fit(study, "age", permutations=99).record
    (test,) = record.statistics.tests
    old = replace(test, units=None, columns=None, numbers=None, signed=None)
    statistics = replace(
        record.statistics, tests=(old,), pairwise=None, dispersion=None, model=None
    )
    report = show(write_plot, api.Ordination(replace(record, statistics=statistics)))
    assert f"of the distances (p = {test.p_value:.2g})." in report.text("#findings-answer")
    assert "rises with age" in report.text("#tested")


def test_no_effect_is_said_to_be_none(study):
    metadata = study.metadata.assign(coin=study.metadata["host"].str[-1].isin(list("0347")))
    (answer,) = answers(fit(study, "coin", "diet", metadata).record)
    assert "which could be chance" in answer
    assert answer.endswith("No feature has q ≤ 0.05.")
