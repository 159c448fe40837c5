"""The kinds of part that the schema of a model file is written in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ..core.model.plain import as_mapping, as_plain, from_plain
from ..core.support.deferred import Deferred


@dataclass
class Store:
    """What the parts share: the arrays and the lists of ids, and the sizes met so far."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    ids: dict[str, Any] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    def require_size(self, name: str | int, size: int) -> None:
        expected = self.sizes.setdefault(name, size) if isinstance(name, str) else name
        if size != expected:
            raise ValueError(f"{size} {name} for {expected}")


class Part(Protocol):
    def write(self, value: Any, store: Store) -> Any:
        """JSON for `value`; its arrays and ids go to the store."""

    def read(self, content: Any, store: Store) -> Any:
        """The value again. Raises ValueError, TypeError or KeyError if it is not sound."""


@dataclass(frozen=True)
class Plain:
    """Numbers, text, or lists or records of them, of the given type."""

    kind: Any

    def write(self, value: Any, store: Store) -> Any:
        return as_plain(value)

    def read(self, content: Any, store: Store) -> Any:
        return from_plain(self.kind, content)


class Documented(Plain):
    """A record that is saved as the mapping that the manual describes."""

    def write(self, value: Any, store: Store) -> Any:
        return as_mapping(value)


@dataclass(frozen=True)
class Choice:
    """One of some values, by its name in the file."""

    choices: Mapping[str, Any]

    def write(self, value: Any, store: Store) -> str:
        return next(name for name, choice in self.choices.items() if choice == value)

    def read(self, content: Any, store: Store) -> Any:
        return self.choices[content]


class Array:
    """Finite numbers. A dimension with a name has the same size wherever that name is used.

    `kinds` are numpy's letters for the types allowed; `below` names a size that they index.
    """

    def __init__(self, *shape: str | int, kinds: str = "f", below: str | None = None) -> None:
        self.shape, self.kinds, self.below = shape, "i" if below else kinds, below

    def write(self, value: np.ndarray, store: Store) -> str:
        store.arrays[key := f"array_{len(store.arrays)}"] = value
        return key

    def read(self, content: Any, store: Store) -> np.ndarray:
        array = store.arrays[content]
        if array.dtype.kind not in self.kinds or array.ndim != len(self.shape):
            raise TypeError(f"an array of {array.dtype} in {array.ndim} dimensions")
        for name, size in zip(self.shape, array.shape):
            store.require_size(name, size)
        self._check_values(array, store)
        return array

    def _check_values(self, array: np.ndarray, store: Store) -> None:
        if not np.isfinite(array).all():
            raise ValueError("undefined numbers")
        if self.below and not 0 <= array.min() <= array.max() < store.sizes[self.below]:
            raise ValueError(f"positions beyond the {self.below}")


class PatchyArray(Array):
    """An array in which NaN is a blank."""

    def _check_values(self, array: np.ndarray, store: Store) -> None:
        if np.isinf(array).any():
            raise ValueError("infinite numbers")


@dataclass(frozen=True)
class Ids:
    """Unique ids, saved once however many parts have them."""

    name: str

    def write(self, value: pd.Index, store: Store) -> None:
        store.ids[self.name] = value.tolist()

    def read(self, content: Any, store: Store) -> pd.Index:
        ids = pd.Index(store.ids[self.name], dtype=object)
        if ids.inferred_type not in ("string", "empty") or not ids.is_unique:
            raise ValueError(f"the {self.name} are not distinct names")
        store.require_size(self.name, len(ids))
        return ids


@dataclass(frozen=True)
class Frame:
    """A table with a row for each of the `ids`, whose index is called `heading`."""

    ids: str
    heading: str
    column: type[Array] = Array

    def write(self, value: pd.DataFrame, store: Store) -> list:
        Ids(self.ids).write(value.index, store)
        return [[name, Array().write(each.to_numpy(), store)] for name, each in value.items()]

    def read(self, content: Any, store: Store) -> pd.DataFrame:
        index, column = Ids(self.ids).read(None, store), self.column(self.ids, kinds="fi")
        columns = {from_plain(str, name): column.read(key, store) for name, key in content}
        return pd.DataFrame(columns, index.rename(self.heading))


@dataclass(frozen=True)
class Texts:
    """A piece of text for each of the `ids`."""

    ids: str

    def write(self, value: pd.Series, store: Store) -> list:
        return value.tolist()

    def read(self, content: Any, store: Store) -> pd.Series:
        return pd.Series(from_plain(tuple[str, ...], content), Ids(self.ids).read(None, store))


@dataclass(frozen=True)
class Maybe:
    part: Part

    def write(self, value: Any, store: Store) -> Any:
        return None if value is None else self.part.write(value, store)

    def read(self, content: Any, store: Store) -> Any:
        return None if content is None else self.part.read(content, store)


@dataclass(frozen=True)
class Computed:
    """A part that a fit puts off until it is needed."""

    part: Part

    def write(self, value: Deferred, store: Store) -> Any:
        return self.part.write(value(), store)

    def read(self, content: Any, store: Store) -> Deferred:
        return Deferred.done(self.part.read(content, store))


@dataclass(frozen=True)
class ArrayOr:
    array: Array
    other: Part

    def write(self, value: Any, store: Store) -> Any:
        return (self.array if isinstance(value, np.ndarray) else self.other).write(value, store)

    def read(self, content: Any, store: Store) -> Any:
        return (self.array if isinstance(content, str) else self.other).read(content, store)


@dataclass(frozen=True)
class ByName:
    """Any number of such parts, in order."""

    part: Part

    def write(self, value: dict[str, Any], store: Store) -> list:
        return [[name, self.part.write(item, store)] for name, item in value.items()]

    def read(self, content: Any, store: Store) -> dict[str, Any]:
        return {from_plain(str, name): self.part.read(item, store) for name, item in content}


class Fields:
    """Named parts, every one required. The file does not say what `build` makes of them."""

    def __init__(self, build: Callable[..., Any], /, **parts: Part) -> None:
        self.build, self.parts = build, parts

    def write(self, value: Any, store: Store) -> dict[str, Any]:
        return {name: part.write(getattr(value, name), store) for name, part in self.parts.items()}

    def read(self, content: Any, store: Store) -> Any:
        values = {}
        for name, part in self.parts.items():
            try:
                values[name] = part.read(content[name], store)
            except (ValueError, TypeError, LookupError) as error:
                raise ValueError(f"{name}: {error}") from None
        return self.build(**values)
