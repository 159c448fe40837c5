"""A methods paragraph, as it is being written."""

from importlib.metadata import version
from typing import Any

from .bibliography import in_full, in_text, works


class Methods:
    """A paragraph that collects the references that it cites."""

    def __init__(self) -> None:
        self._sentences: list[str] = []
        self._references: set[str] = set()

    def add(self, sentence: str) -> None:
        self._sentences.append(sentence)

    def cite(self, key: str) -> str:
        """'(Gower 1966)'."""
        self._references.add(in_full(works()[key]))
        return in_text(works()[key])

    def context(self) -> dict[str, Any]:
        """The variables of page.html."""
        software = f"The analysis used q2-duality {version('q2-duality')}."
        paragraph = " ".join([*self._sentences, software])
        return {"methods": paragraph, "references": sorted(self._references)}
