"""The simulated study as inputs for usage examples, and the example that most actions share."""

from collections.abc import Callable
from typing import Any

import qiime2
from qiime2.sdk.usage import Usage, UsageVariable

from ..simulation import simulate_study

NEW_SAMPLES: dict[str, Any] = {"hosts": 3, "random_seed": 1, "prefix": "N"}

_TYPES = {
    "table": "FeatureTable[Frequency]",
    "distance_matrix": "DistanceMatrix",
    "phylogeny": "Phylogeny[Rooted]",
    "taxonomy": "FeatureData[Taxonomy]",
}


def study_artifact(part: str, **settings: Any) -> qiime2.Artifact:
    return qiime2.Artifact.import_data(_TYPES[part], getattr(simulate_study(**settings), part))


def study_inputs(use: Usage, *parts: str) -> dict[str, UsageVariable]:
    """Any of table, distance_matrix, phylogeny, taxonomy and metadata, by that name."""

    def variable(part: str) -> UsageVariable:
        if part == "metadata":
            return use.init_metadata(part, lambda: qiime2.Metadata(simulate_study().metadata))
        return use.init_artifact(part, lambda: study_artifact(part))

    return {part: variable(part) for part in parts}


def run(use: Usage, action: str, names: str = "", **arguments: Any) -> Any:
    """Call one of our actions and check its results, named as its outputs after `names`."""
    usage_action = use.UsageAction("duality", action)
    outputs = usage_action.get_action().signature.outputs
    output_names = use.UsageOutputNames(**{name: names + name for name in outputs})
    results = use.action(usage_action, use.UsageInputs(**arguments), output_names)
    for result, output in zip(results, outputs.values()):
        result.assert_output_type(str(output.qiime_type))
    return results


def example(action: str, *parts: str, **parameters: Any) -> Callable[[Usage], Any]:
    """An example that runs `action` on those `parts` of the study."""
    return lambda use: run(use, action, **study_inputs(use, *parts), **parameters)
