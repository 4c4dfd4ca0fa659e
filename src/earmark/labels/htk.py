"""HTK's labels, in whole units of 100 ns, and other tools' `.lab` files, in seconds."""

import re
from collections.abc import Iterable, Iterator

from earmark.labels.limits import in_time_order, one_line
from earmark.labels.numbers import rounded
from earmark.labels.rows import Row, numbered_lines
from earmark.timeline import Segment

TICKS_A_SECOND = 10_000_000
#: A time of fewer digits is under 10 ms in HTK's units, and a time of this many is over a day in seconds.
FEWEST_TICK_DIGITS = 6
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"(?:\s.*)?')
_SCORED = re.compile(r"(\S+)\s+-?\d+\.\d+(?:\s.*)?")


def read(text: str, *, surely_htk: bool = False) -> list[Row]:
    rows = []
    for place, line in numbered_lines(text):
        start, end, label, *_ = *line.strip().split(maxsplit=2), "", ""
        rows.append(Row(place, start, end, label))
    times = [time for row in rows for time in (row.start, row.end or "")]
    in_ticks = not any("." in time or "," in time or ":" in time for time in times) and (
        surely_htk or any(len(time) >= FEWEST_TICK_DIGITS for time in times)
    )
    for row in rows:
        if quoted := _QUOTED.fullmatch(row.label):
            row.label = re.sub(r"\\(.)", r"\1", quoted[1])
        elif in_ticks and (scored := _SCORED.fullmatch(row.label)):
            row.label = scored[1]
        if in_ticks:
            row.units = (1 / TICKS_A_SECOND, 1 / TICKS_A_SECOND)
    return rows


def write(segments: Iterable[Segment]) -> Iterator[str]:
    for segment in in_time_order(segments):
        label = one_line(segment.label, "htk")
        if re.search(r"""[\s"'\\]|^[\d+-]""", label):
            label = '"' + re.sub(r'(["\\])', r"\\\1", label) + '"'
        start, end = (round(rounded(time) * TICKS_A_SECOND) for time in (segment.start, segment.end))
        yield f"{start} {end} {label}\n"
