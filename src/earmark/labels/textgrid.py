"""Praat's TextGrid, which ELAN also exports."""

import re
from collections.abc import Iterator
from pathlib import Path

from earmark.errors import EarmarkError, warn
from earmark.labels.limits import cannot_hold, in_time_order
from earmark.labels.numbers import LATEST_SECONDS, decimal, quoted, rounded
from earmark.labels.rows import Row, choose_tier
from earmark.timeline import Segment, Timeline

Interval = tuple[float, float, str]


def read(path: Path, data: bytes, tier: str | int | None) -> tuple[list[Row], float]:
    """The labels of one tier, and the length of the recording."""
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    # praatio would drop the sign.
    if negative := re.search(rb"(?m)^[ \t]*xmin ?= ?-[0.]*[1-9]", data.replace(b"\0", b"")):
        line = negative.string.count(b"\n", 0, negative.start()) + 1
        raise EarmarkError(f"line {line}: the time is negative; shift the times to start at 0")
    try:
        grid = textgrid.openTextgrid(str(path), True, reportingMode="silence", duplicateNamesMode="rename")
    except UnicodeError:
        raise EarmarkError("is neither UTF-8 nor UTF-16 text; save it from Praat as a UTF-8 text file") from None
    except (PraatioException, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f" ({' '.join(str(error).split())[:200]})" if isinstance(error, PraatioException) else ""
        raise EarmarkError(f"is not a well-formed TextGrid{cause}; save it from Praat as a text file") from error
    chosen = grid.tiers[choose_tier(grid.tierNames, tier)]
    if not 0 <= grid.minTimestamp <= grid.maxTimestamp <= LATEST_SECONDS:
        raise EarmarkError(f"runs from {grid.minTimestamp} s to {grid.maxTimestamp} s; shift its times to start at 0")
    reached = chosen.entries[-1][-2] if chosen.entries else 0
    if chosen.tierType == "IntervalTier" and rounded(reached) < rounded(chosen.maxTimestamp):
        warn(
            f"{path}: tier {quoted(chosen.name)} lasts {decimal(chosen.maxTimestamp)} s, but its intervals can be read "
            f"only up to {decimal(reached)} s; check that the file is whole, and ends with a line break"
        )
    rows = [
        Row(f"interval {number}", str(times[0]), str(times[-1]), label)
        for number, (*times, label) in enumerate(chosen.entries, 1)
        if label
    ]
    return rows, rounded(grid.maxTimestamp)


def _tiers(timeline: Timeline[Segment], duration: float) -> list[list[Interval]]:
    """Intervals must touch: a gap becomes an empty interval, and an overlap moves to a further tier."""
    tiers: list[list[Interval]] = []
    for segment in in_time_order(timeline):
        start, end = rounded(segment.start), rounded(segment.end)
        if start == end:
            raise cannot_hold("textgrid", f"a segment of no length, as at {decimal(start)} s", "remove it")
        tier = next((tier for tier in tiers if tier[-1][1] <= start), [])
        if not tier:
            tiers.append(tier)
        tier += [(tier[-1][1] if tier else 0, start, ""), (start, end, segment.label)]
    closed = [[*tier, (tier[-1][1], duration, "")] for tier in tiers] or [[(0, duration, "")]]
    return [[interval for interval in tier if interval[0] < interval[1]] for tier in closed]


def write(timeline: Timeline[Segment]) -> Iterator[str]:
    duration = rounded(max([timeline.duration, *(segment.end for segment in timeline)])) or 1  # Praat needs a length.
    tiers = _tiers(timeline, duration)
    yield f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = {decimal(duration)}\n'
    yield f"tiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    for number, tier in enumerate(tiers, 1):
        name = "earmark" if number == 1 else f"earmark{number}"
        yield f'    item [{number}]:\n        class = "IntervalTier"\n        name = "{name}"\n'
        yield f"        xmin = 0\n        xmax = {decimal(duration)}\n        intervals: size = {len(tier)}\n"
        for index, (start, end, label) in enumerate(tier, 1):
            text = label.replace('"', '""')
            yield f"        intervals [{index}]:\n            xmin = {decimal(start)}\n"
            yield f'            xmax = {decimal(end)}\n            text = "{text}"\n'
