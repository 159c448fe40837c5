"""Reading lineages as the databases and classifiers write them."""

import re
from collections.abc import Collection, Iterator

from .lineage_parts import PREFIX, Part, split_lineage

USUAL_RANKS = ("domain", "phylum", "class", "order", "family", "genus", "species")

# A rank's place in a lineage: the last usual rank at or above it, and how far beneath that it is.
Place = tuple[int, int]
# The named ranks of a lineage, from the top.
Lineage = tuple[tuple[Place, str], ...]

_TOP, _GENUS, _SPECIES = (0, 0), (5, 0), (6, 0)
_PLACES = {letter: (rank, 0) for rank, letter in enumerate("dpcofgs")} | {"sk": _TOP, "k": _TOP}
_PROKARYOTES = ("bacteria", "archaea")
_DOMAINS = (*_PROKARYOTES, "eukary", "fungi", "metazoa", "viridiplantae", "viruses")
_ANNOTATION = re.compile(r"\w+=")  # USEARCH's and VSEARCH's, as in OTU_1;size=120;
# The kingdoms of prokaryotes all end in -ati.
_KINGDOM = re.compile(r"[A-Z][a-z]+ati(--other)?|Fungi|Metazoa|Viridiplantae")
# The codes of nomenclature fix these endings, so they show where a lineage's ranks lie.
_ENDINGS = {"o": ("ales",), "f": ("aceae", "idae")}
_EPITHET = re.compile(r"(?!(bacterium|archaeon|organism|endosymbiont|symbiont)\b)[a-z][a-z-]+\b")


def are_lineages(ids: Collection[str]) -> bool:
    """Whether most ids are lineages, as those of a collapsed table or of MetaPhlAn are."""

    def is_lineage(text: str) -> bool:
        first, *others = text.split(";")
        least = 1 if first.lower().startswith(_DOMAINS) else 2
        ranked = len(others) >= least and not any(map(_ANNOTATION.match, others))
        return ranked or bool(PREFIX.match(text))

    return 2 * sum(map(is_lineage, ids)) > len(ids)


def read_lineages(texts: Collection[str]) -> tuple[list[Lineage], dict[Place, str]]:
    """Each text's lineage, and the name of every rank, from the top.

    They are read together, as only a whole taxonomy shows which ranks it has.
    """
    split = [split_lineage(text) for text in texts]
    marked = _with_kingdoms(split)
    if usual := _has_usual_ranks(marked):
        split = [_ranks_known(parts) if _is_shifted(parts) else parts for parts in marked]
    lineages, prefixes = [], dict[Place, set[str]]()
    for text, parts in zip(texts, split):
        placed = dict(zip(_places(parts, usual), parts))
        for place, part in placed.items():
            prefixes.setdefault(place, set()).add(part.prefix)
        names = {place: part.name for place, part in placed.items() if part.name}
        if usual and _SPECIES in names:
            names[_SPECIES] = _species(names[_SPECIES], names.get(_GENUS, ""), _names_hosts(text))
        lineages.append(tuple((place, name) for place, name in names.items() if name))
    ranks = _usual_ranks(prefixes) if usual else _numbered_ranks(split)
    return [_spaced(lineage) for lineage in lineages], ranks


def write_lineage(lineage: Lineage, ranks: dict[Place, str]) -> str:
    """Text that reads back as `lineage`, with a part for each of `ranks`."""
    names = dict(lineage)
    letters = ("x" if rank.startswith("level") else rank[0] for rank in ranks.values())
    return ";".join(f"{letter}__{names.get(place, '')}" for letter, place in zip(letters, ranks))


def _with_kingdoms(split: list[list[Part]]) -> list[list[Part]]:
    """With a prefix for each kingdom that follows its domain without one."""

    def second(parts: list[Part]) -> Part | None:
        return parts[1] if len(parts) > 1 and not (parts[0].prefix or parts[1].prefix) else None

    def is_kingdom(part: Part | None, or_blank: bool) -> bool:
        return bool(part and (_KINGDOM.fullmatch(part.written) or (or_blank and not part.name)))

    # Where most lineages have a kingdom, a blank keeps its place in the others.
    seconds = [part for part in map(second, split) if part and part.name]
    usual = 2 * sum(is_kingdom(part, False) for part in seconds) > len(seconds)
    return [
        [parts[0], parts[1]._replace(prefix="k"), *parts[2:]]
        if is_kingdom(second(parts), usual)
        else parts
        for parts in split
    ]


def _without_prefixes(parts: list[Part]) -> list[Part]:
    """The parts that only their position gives a rank."""
    return [] if not parts or parts[0].prefix else [part for part in parts if not part.prefix]


def _by_endings(bare: list[Part]) -> dict[str, int]:
    """The positions of the order and the family, by their prefixes, where endings show them."""
    found = {}
    for prefix, endings in _ENDINGS.items():
        if at := [k for k, part in enumerate(bare) if part.name.endswith(endings)]:
            found[prefix] = _PLACES[prefix][0] if _PLACES[prefix][0] in at else at[0]
    return found


def _is_shifted(parts: list[Part]) -> bool:
    """Whether a lineage without prefixes has further ranks among the usual ones."""
    bare = _without_prefixes(parts)
    if endings := _by_endings(bare):
        return all(at > _PLACES[prefix][0] for prefix, at in endings.items())
    is_long = any(part.name for part in bare[len(USUAL_RANKS) :])
    return is_long and not bare[0].name.lower().startswith(_PROKARYOTES)


def _has_usual_ranks(split: list[list[Part]]) -> bool:
    """Whether most lineages have the usual ranks. Without prefixes, those of prokaryotes do unless
    their endings deny it, and those of eukaryotes only if some endings confirm it."""
    named = [parts for parts in split if any(part.name for part in parts)]
    bare = [parts for parts in named if not parts[0].prefix]
    telling = [_is_shifted(parts) for parts in bare if _by_endings(_without_prefixes(parts))]
    shifted, confirmed = sum(telling), len(telling) - sum(telling)
    domains = _DOMAINS if confirmed > shifted else _PROKARYOTES if confirmed == shifted else ()
    return 2 * sum(not parts[0].name.lower().startswith(domains) for parts in bare) <= len(named)


def _ranks_known(parts: list[Part]) -> list[Part]:
    """The parts of a shifted lineage whose rank shows in their names, each with its prefix."""
    bare = _without_prefixes(parts)
    known = _by_endings(bare)
    if (species := _binomial_at(bare)) is not None:
        known |= {"g": species - 1, "s": species}
    elif known.get("f") == len(bare) - 2:
        known["g"] = len(bare) - 1
    top = [parts[0], *(part for part in parts if part.prefix == "k")]
    return top + [bare[at]._replace(prefix=prefix) for prefix, at in known.items()]


def _places(parts: list[Part], usual: bool) -> Iterator[Place]:
    rank, beneath = -1, 0
    for part in parts:
        if usual and _PLACES.get(part.prefix, (-1, 0))[0] > rank:
            rank, beneath = _PLACES[part.prefix]
        elif not usual or (not part.prefix and rank < _SPECIES[0]):
            rank, beneath = rank + 1, 0
        else:
            beneath += 1
        yield rank, beneath


def _names_hosts(text: str) -> bool:
    """Whether it may be SILVA's, whose species can be the host or the place that was sampled."""
    return text.lstrip().startswith(("d__", "D_0__")) and not re.search(r"\||containing ", text)


def _species(name: str, genus: str, doubtful: bool) -> str:
    """The species with its genus in front, or a blank if `name` is not that of a species."""
    if genus and name.startswith(genus):
        epithet = _with_spaces(name[len(genus) :]).strip()
        vague = doubtful and epithet.startswith("bacterium")
        return f"{genus} {epithet}" if epithet and not vague else ""
    if _EPITHET.fullmatch(name):
        return f"{genus} {name}" if genus else ""
    first, *others = _with_spaces(name).split() or [""]
    if first[:1].islower() and genus:
        return ""
    if doubtful and not (first.strip("[]") in genus and others and _EPITHET.match(others[0])):
        return ""
    return " ".join([first, *others])


def _usual_ranks(prefixes: dict[Place, set[str]]) -> dict[Place, str]:
    ranks = {}
    for number, place in enumerate(sorted({*prefixes, *_PLACES.values()}), 1):
        if prefixes.get(place, set()) - {""} == {"k"}:
            ranks[place] = "kingdom"
        else:
            ranks[place] = f"level {number}" if place[1] else USUAL_RANKS[place[0]]
    return ranks


def _numbered_ranks(split: list[list[Part]]) -> dict[Place, str]:
    """Numbers, but for a last rank that holds most binomials: those are species, under genera."""
    depth = max(k + 1 for parts in split for k, part in enumerate(parts) if part.name)
    ranks = {(rank, 0): f"level {rank + 1}" for rank in range(depth)}
    species = [at for at in map(_binomial_at, split) if at is not None]
    if species:
        last = max(species)
        reaching = sum(len(parts) > last and bool(parts[last].written) for parts in split)
        if last >= depth - 1 and 2 * species.count(last) > max(len(species), reaching):
            ranks |= {(last - 1, 0): "genus", (last, 0): "species"}
    return ranks


def _binomial_at(parts: list[Part]) -> int | None:
    """The position of the last part, if it is a species that repeats its genus."""
    last = max((k for k, part in enumerate(parts) if part.written), default=0)
    return last if last and _is_binomial(parts[last - 1].written, parts[last].written) else None


def _is_binomial(genus: str, species: str) -> bool:
    rest = species.removeprefix(genus)
    is_named_for_it = bool(genus) and rest[:1] in ("_", " ") and rest[1:2].islower()
    return is_named_for_it and rest[1:] != "unclassified"


def _spaced(lineage: Lineage) -> Lineage:
    if len(lineage) < 2 or not _is_binomial(lineage[-2][1], lineage[-1][1]):
        return lineage
    (_, genus), (place, species) = lineage[-2:]
    return (*lineage[:-1], (place, genus + _with_spaces(species[len(genus) :])))


def _with_spaces(name: str) -> str:
    """Beside a space, an underscore is part of the name, as in GTDB's 'coli_C'."""
    return name if " " in name else name.replace("_", " ")
