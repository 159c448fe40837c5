"""Dates that were typed as text."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d-%b-%Y", "%d-%b-%y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %Y", "%B %Y"),
)
_TIME = re.compile(r"[ T](\d\d?):(\d\d)(?::(\d\d))?$")


def readings(names: Sequence[str]) -> set[tuple[datetime, ...]]:
    """Each way to read all of `names` as dates in one format. 1/2/2009 alone has two."""
    found = set()
    for form in _FORMATS if names else ():
        try:
            found.add(tuple(_read(name, form) for name in names))
        except ValueError:
            continue
    return found


def _read(name: str, form: str) -> datetime:
    time = _TIME.search(name)
    hours, minutes, seconds = map(int, time.groups("0")) if time else (0, 0, 0)
    day = datetime.strptime(_TIME.sub("", name), form)
    return day + timedelta(hours=hours, minutes=minutes, seconds=seconds)
