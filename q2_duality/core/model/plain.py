"""Typed records as plain dictionaries and lists, and back."""

import dataclasses
import math
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import numpy as np


def as_mapping(record: Any) -> dict[str, Any]:
    """The fields of `record` that apply: those that are set, or listed beside one that is."""
    return {
        field.name: as_plain(getattr(record, field.name))
        for field in dataclasses.fields(record)
        if getattr(record, field.metadata.get("beside", field.name)) is not None
    }


def as_plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {name: as_plain(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [as_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def from_plain(kind: Any, value: Any) -> Any:
    """The `kind` that `value` stands for. Raises TypeError if it is not one."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is UnionType:
        fitting = (each for each in inner if isinstance(value, _plain_type(each)))
        return from_plain(next(fitting, inner[0]), value)
    if not isinstance(value, _plain_type(kind)) or (kind is float and not math.isfinite(value)):
        raise TypeError(f"{value!r:.40} is not of the type {getattr(kind, '__name__', kind)}")
    if origin is tuple:
        # Long lists have a number for each sample.
        allowed = get_args(inner[0]) if get_origin(inner[0]) is UnionType else inner[:1]
        numbers = {int, float, NoneType}.intersection(allowed)
        if {*map(type, value)} <= numbers and all(map(math.isfinite, filter(None, value))):
            return tuple(value)
        return tuple(from_plain(inner[0], item) for item in value)
    if origin is dict:
        return {name: from_plain(inner[1], item) for name, item in value.items()}
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        kinds = {field.name: field.type for field in dataclasses.fields(kind)}
        if unknown := value.keys() - kinds.keys():
            raise TypeError(f"there is no field {min(unknown)!r}")
        return kind(**{name: from_plain(kinds[name], item) for name, item in value.items()})
    return value


def _plain_type(kind: Any) -> Any:
    if dataclasses.is_dataclass(kind):
        return dict
    kind = get_origin(kind) or kind
    return {tuple: list, float: int | float, None: NoneType}.get(kind, kind)
