"""The tests of `constrain` as the page gives them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import assert_close

import q2_duality as api
from q2_duality.core.data.taxonomy import Taxonomy
from q2_duality.core.sentences.findings import answers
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
    assert report.texts("#tests tbody td:first-child")[-3:] == ["Covariates", "Residual", "Total"]
    assert len(report.texts("#pairs tbody tr")) == 3 + 2 * 3
    assert "Features" not in report.text("#features thead")  # the model cannot count them

    taxa = Taxonomy(study.frame.columns, study.taxonomy).at("genus")
    member = taxa.members[study.frame.columns.get_loc(study.drivers["vegan"])]
    row = report.page.locator("#tested tbody tr", has_text=taxa.names[member]).first
    assert "● yes" in row.inner_text() and "highest in <b>vegan</b>" in row.inner_text()
    drawn = report.page.evaluate("byId('folds').data.map((trace) => trace.x[0])")
    leading = api.contrasts(model).query("variable == 'diet'").set_index("taxon")
    first = taxa.ids[taxa.names.get_loc(report.texts("#tested tbody td:first-child .link")[0])]
    assert_close(drawn, leading.loc[first, "fold_change"], 1e-5)

    report.choose(tested_choice="diet:visit")
    assert "the interaction of diet and visit" in report.text("#findings-answer")


def test_a_model_from_the_first_release_is_answered_too(show, study):
    record = fit(study, "age", "diet", permutations=99).record
    (test,) = record.statistics.tests
    old = replace(test, units=None, columns=None, numbers=None, signed=None)
    statistics = replace(
        record.statistics,
        tests=(old,),
        pairwise=None,
        dispersion=None,
        model=None,
        plan=None,
        contrasts=None,
    )
    report = show(write_plot, api.Ordination(replace(record, statistics=statistics, effects=None)))
    assert f"of the distances (p = {test.p_value:.2g})." in report.text("#findings-answer")
    assert "rises with age" in report.text("#tested")


def test_no_effect_is_said_to_be_none(study):
    metadata = study.metadata.assign(coin=study.metadata["host"].str[-1].isin(list("0347")))
    (answer,) = answers(fit(study, "coin", "diet", metadata).record)
    assert "which could be chance" in answer
    assert "No feature has q ≤ 0.05." in answer


def test_variables_that_overlap_are_not_called_chance(study):
    metadata = study.metadata.assign(
        like_age=study.metadata["age"] + np.sin(np.arange(60) // 2) / 9
    )
    model = fit(study, "age,like_age", "diet", metadata)
    alone = fit(study, "age").statistics["tests"][0]["r_squared"]
    assert_close(model.statistics["tests"][0]["r_squared_alone"], alone)
    answer = answers(model.record)[0]
    assert (
        f"Alone it explains {alone:.1%}, as it overlaps with diet and like_age. Together" in answer
    )
    assert "chance" not in answer


def test_a_result_of_few_subjects_says_so_in_its_first_sentence(study):
    metadata = study.metadata.assign(host=np.arange(60) % 3)
    with pytest.warns(api.DualityWarning, match="within 3 subjects"):
        first = answers(fit(study, "diet", None, metadata).record)[0].split(". ")[0]
    assert "only 3 subjects" in first and "reused between groups" in first


def test_the_folder_holds_a_papers_parts(study, tmp_path):
    model = api.analyze(
        study.table,
        study.metadata,
        taxonomy=study.taxonomy,
        variables="diet",
        subject=study.metadata["host"],
        by="visit",
        screen="age,visit",
        other_metrics="hellinger",
    )
    api.report(model, tmp_path / "page", study.metadata)
    tests, taxa = (pd.read_csv(tmp_path / "page" / f"{x}.tsv", sep="\t") for x in ("tests", "taxa"))
    by = tests[tests["Table"] == "Within each group"]
    assert_close(by["R²"], [row["r_squared"] for row in model.statistics["by"]])
    assert {"PERMANOVA", "Each column alone", "Under each distance"} <= set(tests["Table"])
    assert_close(*(x["high"].dropna().sort_values() for x in (taxa, api.contrasts(model))))
    methods = (tmp_path / "page" / "methods.txt").read_text(encoding="utf-8")
    for words in ("whole subjects were permuted", "over the pairs", "within each group of visit"):
        assert words in methods
