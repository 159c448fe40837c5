"""From each earlier format of the model file to the next. These work on its JSON alone."""

from collections.abc import Callable
from typing import Any

Content = dict[str, Any]


def _untagged(content: Any) -> Any:
    """Format 1 wraps each object in one key, which says what it stands for."""
    if isinstance(content, list):
        return [_untagged(item) for item in content]
    if not isinstance(content, dict):
        return content
    ((tag, body),) = content.items()
    if tag in ("array", "tuple"):
        return body
    if tag == "frame":
        return body[1], _untagged(body[2])
    return {name: _untagged(item) for name, item in body}


def _from_1(content: Content) -> Content:
    old = _untagged(content)
    settings, table, distances = old["settings"], old["table_reference"], old["distance_reference"]
    (samples, coordinates), (fitted, axes) = old["samples"], old["axes"]
    features, loadings = old["loadings"] or ([], None)
    del settings["number_of_dimensions"]
    folds = {name: settings.pop(name) for name in ("subject", "random_seed")}
    return {
        "ids": {"samples": samples, "fitted axes": fitted, "features": features},
        "kind": old["kind"],
        "samples": coordinates,
        "axes": axes,
        "loadings": loadings,
        "taxonomy": None,
        "folds": {"labels": old["folds"], **folds, "units": None, "near_duplicates": 0},
        "preparation": loadings and _preparation_from_1(settings, table, folds["random_seed"]),
        "settings": settings,
        "statistics": old["statistics"],
        "notes": old["notes"],
        # It did not learn how many reads in unseen features are usual, so any share passes.
        "by_table": table
        and table | {"routes": list(table["routes"].items()), "unseen_limit": 1.0},
        "distance_reference": distances and distances | {"formula": _formula_from_1(distances)},
    }


def _preparation_from_1(settings: Content, table: Content | None, random_seed: int) -> Content:
    """Takes its own out of `settings`."""
    transform = {
        "name": settings.pop("transform"),
        "pseudocount": settings.pop("pseudocount", None),
    }
    sampling = {
        "sampling_depth": settings.pop("sampling_depth", None),
        "iterations": settings.pop("iterations", 1),
        "random_seed": random_seed,
        "min_depth": 0,
        "drops_empty": transform["name"] != "none" or "standardize" not in settings,
        "from_shares": False,
        "dropped": settings.pop("dropped_samples", []),
    }
    depth, unit = (table or {}).get("depth", 0), "other"
    if table and table["holds_proportions"]:
        unit = "proportions"
    elif depth or sampling["sampling_depth"]:
        unit = "counts"
    return {
        "sampling": sampling,
        "features": None,
        "unit": unit,
        "common_depth": depth,
        "transform": transform,
    }


def _formula_from_1(distances: Content) -> Content | None:
    correction = {"name": distances["correction"], "constant": distances["constant"]}
    return distances["weights"] and {
        "weights": distances["weights"],
        "intercept": distances["intercept"],
        "correction": correction,
    }


def _from_2(content: Content) -> Content:
    if preparation := content["preparation"]:
        preparation["sampling"]["reasons"] = []
        preparation["sampling"]["from_proportions"] = preparation["sampling"].pop("from_shares")
    if by_table := content["by_table"]:
        by_table["map_basis"] = None
    return content | {"collapsed_from": None, "effects": None}


# By the version that each reads.
MIGRATIONS: dict[int, Callable[[Content], Content]] = {1: _from_1, 2: _from_2}
