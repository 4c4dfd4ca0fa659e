"""What every reader produces, and the one place where it is checked and becomes segments."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earmark.errors import EarmarkError
from earmark.labels.numbers import Numbers, decimal, quoted, rounded
from earmark.timeline import Match, Segment

UNNAMED = "unnamed"
_NO_VALUE = ("", "na", "n/a", "<na>", "#n/a", "nan", "null", "none", "-")


@dataclass(slots=True)
class Row:
    """One label, still as text. `place` says where in the file it is."""

    place: str
    start: str
    end: str | None = None
    label: str = ""
    duration: str = ""
    recording: str = ""
    confidence: str = ""
    rank: str = ""
    score: str = ""
    #: Seconds in one unit of `start`, and in one of `end` or `duration`.
    units: tuple[float, float] = (1, 1)


def is_comment(line: str) -> bool:
    """`#` or `;;` and a space. A spreadsheet's `#DIV/0!` is a broken label, and must be reported."""
    return line.split(maxsplit=1)[:1] in (["#"], [";;"])


def numbered_lines(text: str) -> Iterator[tuple[str, str]]:
    """Each line that is neither blank nor a comment, after its place. Lines are counted as an editor does."""
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip() and not is_comment(line):
            yield f"line {number}", line.rstrip("\n")


def to_segments(rows: Sequence[Row]) -> list[Segment]:
    numbers = Numbers(
        cell for row in rows for cell in (row.start, row.end or row.duration, row.confidence, row.score) if cell
    )
    segments = []
    for row in rows:
        try:
            segments.append(_segment(row, numbers))
        except EarmarkError as error:
            raise EarmarkError(f"{row.place}: {error}") from None
    if len(segments) > 2 and _is_total(segments[-1], segments[:-1]):
        raise EarmarkError(f"{rows[-1].place}: is the total of the rows above, not a label; remove it")
    return segments


def _is_total(last: Segment, others: Sequence[Segment]) -> bool:
    named_so = re.search(r"\b(total|sum)", f"{last.recording} {last.label}", re.IGNORECASE)
    return bool(named_so) and abs(last.end - sum(segment.end for segment in others)) < 0.01


def _segment(row: Row, numbers: Numbers) -> Segment:
    start = numbers.seconds(row.start, "start", row.units[0])
    if row.end is None:
        end = rounded(start + numbers.seconds(row.duration, "duration", row.units[1]))
    else:
        end = numbers.seconds(row.end, "end", row.units[1])
    if end < start:
        raise EarmarkError(f"ends at {decimal(end)} s, before its start at {decimal(start)} s; correct the times")
    label = row.label.strip() or UNNAMED
    label = "silence" if label == "noEnergy" else label
    confidence = None
    if row.confidence.lower() not in _NO_VALUE:
        confidence = numbers.number(row.confidence.removesuffix("%").strip(), "confidence", "0.95")
        confidence = rounded(confidence / 100 if row.confidence.endswith("%") else confidence)
    if not (row.rank and row.score):
        return Segment(start, end, label, confidence, row.recording or None)
    rank, score = numbers.number(row.rank, "rank", "1"), numbers.number(row.score, "score", "12.5")
    if rank < 1 or not rank.is_integer():
        raise EarmarkError(f"the rank {quoted(row.rank)} is not a whole number from 1; correct it")
    return Match(start, end, label, confidence, row.recording or None, rank=int(rank), score=score)


def choose_tier(names: Sequence[str], tier: str | int | None) -> int:
    """The index of the tier with this name, or else with this number, counted from 1."""
    if not names:
        raise EarmarkError("has no tiers; add one and save it again")
    if tier is None and len(names) == 1:
        return 0
    if isinstance(tier, str) and names.count(tier) == 1:
        return names.index(tier)
    if str(tier) in (numbers := [str(number) for number in range(1, len(names) + 1)]):
        return numbers.index(str(tier))
    problem = f"has {len(names)} tiers" if tier is None else f"has no tier {quoted(tier)}"
    listing = ", ".join(f"{number} {quoted(name)}" for number, name in enumerate(names[:20], 1))
    raise EarmarkError(f"{problem}; choose one with --tier, by name or number: {listing}")
