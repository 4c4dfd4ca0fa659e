"""Telling from a table's header which column is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from earmark.errors import EarmarkError
from earmark.labels.numbers import quoted

#: Where a header has several names for one thing, the first in this list wins.
NAMES = {
    "start": ("start", "onset", "begin", "tmin", "from", "in"),
    "end": ("end", "stop", "offset", "tmax", "to", "out"),
    "duration": ("duration", "length"),
    "label": ("label", "labels", "event label", "class", "annotation", "name", "text", "category", "type"),
    "recording": ("recording", "filename", "file name", "file"),
    "tier": ("tier",),
    "confidence": ("confidence",),
    "rank": ("rank",),
    "score": ("score",),
}
_UNITS = {
    **dict.fromkeys(("", "s", "sec", "secs", "seconds", "ss msec", "hh mm ss ms", "hh mm ss", "h mm ss", "mm ss"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "minutes"), 60.0),
}
_TIMES = ("start", "end", "duration")
_TIME_HEADING = re.compile(rf"({'|'.join(name for role in _TIMES for name in NAMES[role])}) ?(?:time)? ?(.*)")
_ROLES = {name: (role, order) for role, names in NAMES.items() for order, name in enumerate(names)}


@dataclass(frozen=True)
class Columns:
    index: dict[str, int]
    width: int
    units: tuple[float, float] = (1, 1)


def _meaning(heading: str) -> tuple[str, float]:
    """`Begin Time (ms)` as `begin` and 0.001."""
    words = " ".join(re.findall(r"[^\W_]+", heading.lower()))
    time = _TIME_HEADING.fullmatch(words)
    return (time[1], _UNITS[time[2]]) if time and time[2] in _UNITS else (words, 1)


def header(cells: Sequence[str], place: str) -> Columns | None:
    """The columns that `cells` name, if they name a start and either an end or a duration."""
    meanings = [_meaning(cell) for cell in cells]
    known = sorted((_ROLES[name], index) for index, (name, _) in enumerate(meanings) if name in _ROLES)
    found = {role: index for (role, _), index in reversed(known)}
    if "start" not in found or not found.keys() & {"end", "duration"}:
        return None
    headings = [cell.strip().lower() for cell in cells]
    for index in found.values():
        if headings.count(headings[index]) > 1:
            raise EarmarkError(f"{place}: two columns are called {quoted(cells[index])}; rename or remove one")
    if "label" not in found:
        others = [cell for cell, (name, _) in zip(cells, meanings, strict=True) if name and name not in _ROLES]
        if others:
            raise EarmarkError(
                f"{place}: no column is called 'label'; rename the one that is, such as {quoted(others[-1])}"
            )
    end = found["end"] if "end" in found else found["duration"]
    return Columns(found, len(cells), (meanings[found["start"]][1], meanings[end][1]))
