"""What must hold for every action, through each of QIIME 2's interfaces."""

import ast
import inspect
import re
import subprocess
import sys

import pandas as pd
import pytest
import qiime2
from qiime2.sdk import PluginManager, usage
from qiime2.sdk.util import is_collection_type
from support import ROOT

import q2_duality
from q2_duality.plugin.actions.distances import MERGE, SHARE
from q2_duality.plugin.examples import study_artifact

ACTIONS = PluginManager().plugins["duality"].actions
PUBLIC = sorted(set(ACTIONS) - {SHARE, MERGE})


def test_the_actions_are_those_documented():
    documented = re.findall(r"^\| `([a-z-]+)` \|", (ROOT / "docs/actions.md").read_text(), re.M)
    assert {name.replace("_", "-") for name in PUBLIC} <= set(documented)
    assert len(PUBLIC) == 16


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
@pytest.mark.parametrize("name", sorted(ACTIONS))
def test_usage_examples(name):
    assert ACTIONS[name].examples
    for example in ACTIONS[name].examples.values():
        example(usage.ExecutionUsage())


@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
@pytest.mark.parametrize("name", PUBLIC)
@pytest.mark.slow
def test_runs_asynchronously_as_studio_calls_it(name):
    example = next(iter(ACTIONS[name].examples.values()))
    use = usage.ExecutionUsage(asynchronous=True)
    example(use)
    assert any(isinstance(made.value, qiime2.sdk.Result) for made in use.render().values())


@pytest.mark.parametrize("name", PUBLIC)
def test_studio_can_show_the_signature(name):
    signature = ACTIONS[name].signature
    for spec in (*signature.inputs.values(), *signature.outputs.values()):
        assert not is_collection_type(spec.qiime_type)
        assert spec.has_description() or spec.qiime_type.name == "Visualization"
    for spec in signature.parameters.values():
        kind = spec.qiime_type
        assert kind.name in ("Int", "Float", "Str", "Bool", "Metadata", "MetadataColumn", "Threads")
        assert kind.name != "Bool" or (kind.predicate is None and spec.has_default())
        assert spec.has_description()


@pytest.mark.parametrize("name", [name for name in PUBLIC if hasattr(q2_duality, name)])
def test_python_takes_the_same_names_order_and_defaults(name):
    action = ACTIONS[name].signature.signature_order
    expected = [
        (parameter, spec.default if spec.has_default() else inspect.Parameter.empty)
        for parameter, spec in action.items()
        if parameter not in ("num_partitions", "color")  # for QIIME 2's engine, and for a page
    ]
    function = inspect.signature(getattr(q2_duality, name)).parameters
    assert [(each.name, each.default) for each in function.values()] == expected


def imported_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_the_python_api_needs_no_qiime_2():
    assert not {"qiime2", "rachis", "q2_types"} & set(imported_by("import q2_duality"))


def test_loading_the_plugin_loads_no_compiler_and_no_plotting():
    ours = set(imported_by("import q2_duality.plugin_setup"))
    others = imported_by("import q2_types.plugin_setup, skbio, biom")
    assert not {"numba", "plotly"} & (ours - set(others))


def test_the_recipe_lists_what_setup_does():
    setup = re.search(r"install_requires=(\[.*?\])", (ROOT / "setup.py").read_text(), re.S)
    recipe = re.search(r"  run:\n(.*?)\n\n", (ROOT / "recipe/meta.yaml").read_text(), re.S)
    listed = set(re.findall(r"-(\S+)", recipe[1].replace(" ", "").replace("-base", "")))
    listed -= {"python>=3.10", "qiime2", "q2-types"}
    assert listed == set(ast.literal_eval(setup[1]))


def test_loadings_filter_features(duality):
    table = study_artifact("table")
    loadings = duality["decompose"](table, study_artifact("distance_matrix")).loadings
    top = set(loadings.view(pd.DataFrame).nsmallest(5, "rank").index)
    metadata = loadings.view(qiime2.Metadata)
    assert metadata.get_ids("[rank] <= 5") == top
    # The query above is all that filter-features asks of them; `debian` has the action itself.
    if "feature-table" in (plugins := PluginManager().plugins):
        action = plugins["feature-table"].actions["filter_features"]
        (filtered,) = action(table, metadata=metadata, where="[rank] <= 5")
        assert set(filtered.view(pd.DataFrame).columns) == top
