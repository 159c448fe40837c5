"""The works in citations.bib, as a methods paragraph cites and lists them."""

import re
from functools import cache
from importlib.resources import files

Work = dict[str, str]

_ENTRY = re.compile(r"^@\w+\{(\w+),(.*?)^\}", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"(\w+) = \{([^{}]*)\}")


@cache
def works() -> dict[str, Work]:
    """Each entry's fields, by its key. The file has no nested braces, and is ASCII, since
    QIIME 2 writes it into provenance in the locale's encoding."""
    text = files("q2_duality").joinpath("citations.bib").read_text(encoding="utf-8")
    return {key: dict(_FIELD.findall(fields)) for key, fields in _ENTRY.findall(text)}


def in_text(work: Work) -> str:
    """'(Gower 1966)'."""
    surnames = [surname for surname, _ in _authors(work)]
    who = " & ".join(surnames) if len(surnames) < 3 else f"{surnames[0]} et al."
    return f"({who} {work['year']})"


def in_full(work: Work) -> str:
    names = [f"{last} {''.join(filter(str.isupper, first))}" for last, first in _authors(work)]
    source = work.get("publisher") or f"{work['journal']} {work['volume']}: {work['pages']}"
    return f"{', '.join(names)} ({work['year']}). {work['title']}. {source.replace('--', '–')}."


def _authors(work: Work) -> list[list[str]]:
    return [name.split(", ") for name in work["author"].split(" and ")]
