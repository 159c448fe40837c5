"""The sections below the biplot, in their order on the page. Each may have nothing to say."""

from collections.abc import Callable

from . import findings, makeup, measures
from .sections import Inputs, Section

SECTIONS: tuple[Callable[[Inputs], Section | None], ...] = (
    findings.section,
    measures.section,
    makeup.section,
)
