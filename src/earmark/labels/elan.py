"""ELAN's tab-delimited export: the tier, some columns of times, and the text, with no header."""

import re

from earmark.errors import EarmarkError
from earmark.labels.rows import Row, choose_tier, numbered_lines

# ELAN can give each time in several spellings at once. Begin and end come first in each.
_SPELLINGS = (re.compile(r"\d+:\d\d:\d\d\.\d{1,3}"), re.compile(r"\d+\.\d+"))


def times(line: str) -> list[str]:
    """The begin and the end, or nothing if this is not a line of ELAN's."""
    cells = line.split("\t")[1:-1]
    found = ([cell for cell in cells if spelling.fullmatch(cell)] for spelling in _SPELLINGS)
    return next((both[:2] for both in found if len(both) > 1), [])


def read(text: str, tier: str | int | None) -> list[Row]:
    tiers: dict[str, list[Row]] = {}
    for place, line in numbered_lines(text):
        if not (both := times(line)):
            raise EarmarkError(f"{place}: has no begin and end time; export both from ELAN, as hh:mm:ss.ms")
        cells = line.split("\t")
        tiers.setdefault(cells[0], []).append(Row(place, both[0], both[1], cells[-1]))
    return list(tiers.values())[choose_tier(list(tiers), tier)]
