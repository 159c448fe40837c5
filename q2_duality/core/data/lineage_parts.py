"""Splitting one lineage into its names, without the marks that databases add to them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

ORGANELLES = ("Chloroplast", "Mitochondria")

PREFIX = re.compile(r"D_\d+__|(?P<letters>[a-z]{0,3}|[a-z]\d)__|(?P<letter>[a-z]):(?=\S)")
_SEPARATOR = re.compile(r"[;|]|,(?=[a-z]:)")
# A classifier's confidence, or the compartment that PR2 found the gene in.
_SUFFIX = re.compile(r"(:(plas|mito|nucl|apic|chro))?(\([\d.]+\))?$")
_TAXON_NUMBER = re.compile(r"_\d+$")
_PLACEHOLDER = re.compile(
    r"(un(cultured|identified|classified|assigned|known)|ambiguous.taxa|incertae.sedis).*"
    r"|.*(metagenome|incertae.sedis|--other|[ _](unclassified|noname|spp?\.?))|containing .*"
    r"|na|nan|none|other|spp?\.?|",
    re.IGNORECASE,
)
# A species' genus, unless it is named for a higher taxon, as Firmicutes_bacterium_CAG_83 is.
_GENUS_OF_SPECIES = re.compile(
    r"(?!Un(cultured|identified|classified|known))"
    r"((?:Candidatus[ _])?[A-Z][A-Za-z\d]+)(?<!aceae)(?<!ales)[ _](?!bacterium|archaeon)[a-z]"
)
_NAMED_FOR_A_TAXON = re.compile(r"[A-Z]\w+[ _](unclassified|noname)|[Uu]nclassified[ _][A-Z]\w+")


class Part(NamedTuple):
    """`name` is blank where what was `written` only stands in for one."""

    prefix: str
    name: str
    written: str


def split_lineage(text: str) -> list[Part]:
    parts = list(_parts(_written_parts(text)))
    if len(parts) != 1 or not (only := parts[0]).prefix:
        return parts
    # A rank alone, as in MetaPhlAn's table of species, has no higher taxon to count under.
    if only.prefix == "s" and (found := _GENUS_OF_SPECIES.match(only.written)):
        return [Part("g", found[2], found[2]), only]
    return [
        only._replace(name=only.written) if _NAMED_FOR_A_TAXON.fullmatch(only.written) else only
    ]


def _written_parts(text: str) -> list[tuple[str, str]]:
    parts = []
    for name in map(str.strip, _SEPARATOR.split(text)):
        letters = ""
        if prefix := PREFIX.match(name):
            letters, name = prefix["letters"] or prefix["letter"] or "", name[prefix.end() :]
        if letters != "sh":  # UNITE's species hypothesis is a number, not a name
            parts.append((letters, _SUFFIX.sub("", name, count=1).strip(' "')))
    if len(parts) > 1 and all(_TAXON_NUMBER.search(name) for _, name in parts if name):  # MIDORI2
        return [(letters, _TAXON_NUMBER.sub("", name)) for letters, name in parts]
    return parts


def _parts(written_parts: list[tuple[str, str]]) -> Iterator[Part]:
    above = ""
    for prefix, written in written_parts:
        name = written
        if not above and name.lower() in ("root", "cellular organisms"):
            continue
        if _PLACEHOLDER.fullmatch(name) or name.rstrip("X") == f"{above}_":  # PR2 pads with _XX
            name = ""
        elif name.capitalize() in ORGANELLES:
            name = name.capitalize()
        yield Part(prefix, name, written)
        if name in ORGANELLES:  # what follows is the plant or alga that it was first found in
            return
        above = name or above
