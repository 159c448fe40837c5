"""The section that says which taxa the axes are made of."""

from typing import Any

from ..core.data.lineage_parts import ORGANELLES
from ..core.data.taxonomy import FEATURE, UNASSIGNED, Taxonomy, in_a_list
from ..core.layout.views import AXES_IN_2D, AXES_IN_3D
from ..core.model.ordination import Ordination
from ..core.summaries.makeup import LEADING, Ends, Key, Makeup, Part, ends, leading_foreigners
from ..core.summaries.taxa import TaxonLoadings, opening_level, taxon_loadings
from ..core.support.messages import joined
from .sections import Inputs, Section
from .trust import SEPARATES, doubts

# Where the leading taxa hold less of an axis than this, the sentence says that none stands out.
_DIFFUSE = 0.3
# The scripts put in the words for the ends of an axis, which depend on how it is drawn.
_LOW, _HIGH = {"end": 0}, {"end": 1}
_FOREIGN = {
    "Chloroplast": "Chloroplasts",
    "Mitochondria": "Mitochondria",
    "Animal DNA": "Reads of humans or other animals",
    "Plant DNA": "Reads of plants",
    UNASSIGNED: "Features with no name at any rank",
}

Words = list[str | dict[str, int]]


def section(inputs: Inputs) -> Section | None:
    model, taxonomy = inputs.model, inputs.taxonomy
    if taxonomy is None:
        return None
    summary = taxon_loadings(model, taxonomy.at())
    cautions = (*_foreign_cautions(summary, taxonomy), *taxonomy.notes)
    if summary.shares is None:
        return Section(
            "makeup", "makeup.html", context=_context(model, taxonomy, False), cautions=cautions
        )
    makeup = Makeup(model, taxonomy, opening_level(model, taxonomy, inputs.table))
    taxa, doubted = dict[Key, dict[str, Any]](), doubts(model.record)
    axes = [
        _axis(makeup, axis, doubted.get(axis + 1), taxa)
        for axis in range(min(model.record.samples.shape[1], AXES_IN_2D))
    ]
    return Section(
        "makeup",
        "makeup.html",
        ("makeup.js",),
        data={"axes": axes, "taxa": list(taxa.values()), "tested": model.record.settings.level},
        context=_context(model, taxonomy, True),
        cautions=cautions,
    )


def _context(model: Ordination, taxonomy: Taxonomy, known: bool) -> dict[str, Any]:
    settings = model.record.settings
    return {
        "known": known,
        "needs_tree": settings.metric_stated,  # nothing else keeps a stated metric from its shares
        "partial": model.record.is_shared_map,
        "kind": model.kind,
        "named": taxonomy.levels != (FEATURE,),
        "error": model.record.statistics.share_error,
    }


def _axis(
    makeup: Makeup, axis: int, doubt: str | None, taxa: dict[Key, dict[str, Any]]
) -> dict[str, Any]:
    """Bars are (taxon, low, high, both ways), where the first is a position in `taxa`."""
    within: dict[int, list] = {}

    def bars(parts: list[Part]) -> list[tuple]:
        for part in parts:
            if part.key not in taxa:
                taxa[part.key] = _taxon(makeup, part) | {"index": len(taxa)}
            if (index := taxa[part.key]["index"]) not in within and axis < AXES_IN_3D:
                within[index] = bars(makeup.within(part, axis))
        return [
            (taxa[part.key]["index"], round(part.low, 5), round(part.high, 5), part.both_ways)
            for part in parts
        ]

    leading = {level: makeup.leading(level, axis) for level in makeup.levels}
    return {
        "bars": {level: bars(parts) for level, parts in leading.items()},
        "within": {index: inner for index, inner in within.items() if inner},
        "words": {level: _sentences(axis, doubt, parts) for level, parts in leading.items()},
        "divided": None if doubt else _divided_phylum(makeup, axis),
    }


def _taxon(makeup: Makeup, part: Part) -> dict[str, Any]:
    features = int(makeup.levels[part.level].taxa.sizes[part.position])
    return {"name": part.name, "level": part.level, "phylum": makeup.phylum(part), "size": features}


def _sentences(axis: int, doubt: str | None, parts: list[Part]) -> Words:
    if doubt == SEPARATES:  # every taxon would be at both ends, under two sets of ids
        return [f"Axis {axis + 1} {doubt}."]
    subject = f"Axis {axis + 1}" + (f", which {doubt}," if doubt else "")
    if not parts:
        return [f"{subject} is spread over very many features."]
    words: Words = [f"{subject} is led by ", *_at_ends(ends(parts)), "."]
    if len(parts) == LEADING and (held := sum(part.share for part in parts)) < _DIFFUSE:
        words.append(f" None stands out: the leading {LEADING} hold {_percent(held)} of it.")
    return words


def _divided_phylum(makeup: Makeup, axis: int) -> Words | None:
    if not (divided := makeup.divided_phylum(axis)):
        return None
    phylum, inner = divided
    opening = f"{phylum.name} make {_percent(phylum.share)} of axis {axis + 1} and pull both ways: "
    return [opening, *_at_ends(inner), "."]


def _at_ends(named: Ends) -> Words:
    clauses: list[tuple[list[Part], Words]] = [
        (named.low, [" ", _LOW]),
        (named.high, [" ", _HIGH]),
        (named.both, [" at both ends"]),
    ]
    words: Words = []
    for parts, where in sorted(clauses, key=lambda clause: -sum(part.share for part in clause[0])):
        if parts:
            words += ["; " if words else "", _listed(parts), *where]
    return words


def _listed(parts: list[Part]) -> str:
    return joined([f"{in_a_list(part.name)} ({_percent(part.share)})" for part in parts])


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.0095 else f"{100 * share:.1g}%"


def _foreign_cautions(summary: TaxonLoadings, taxonomy: Taxonomy) -> list[str]:
    found = leading_foreigners(summary, taxonomy.foreign)

    def finding(kind: str) -> str:
        led = list(found[kind].items())[:AXES_IN_3D]
        if summary.shares is None:
            axes = joined([f"axis {k}" for k, _ in led])
            return f"{_FOREIGN[kind]} are among the leading taxa of {axes}."
        return f"{_FOREIGN[kind]} make {joined([f'{_percent(x)} of axis {k}' for k, x in led])}."

    cautions = []
    if hosts := sorted(found.keys() - {UNASSIGNED}, key=lambda kind: (min(found[kind]), kind)):
        names = " --p-exclude mitochondria,chloroplast" if set(hosts) <= set(ORGANELLES) else ""
        cautions.append(
            f"{' '.join(map(finding, hosts))} Such DNA comes from a host, its food or its "
            f"surroundings. Unless you study it, remove it with `qiime taxa filter-table{names}` "
            "and analyse again."
        )
    if UNASSIGNED in found:
        cautions.append(
            f"{finding(UNASSIGNED)} They may be a host's DNA, or show how the samples were "
            "sequenced and classified rather than what lives in them."
        )
    return cautions
