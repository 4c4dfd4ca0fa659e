"""Earmark's JSON, a list of objects, and its JSON Lines, one object a line."""

import json
from collections.abc import Iterable, Iterator

from earmark.errors import EarmarkError
from earmark.labels.numbers import rounded
from earmark.labels.rows import Row, numbered_lines
from earmark.timeline import Match, Segment

SEGMENT_FIELDS = ("recording", "start", "end", "label", "confidence")
MATCH_FIELDS = (*SEGMENT_FIELDS, "rank", "score")


def record(segment: Segment) -> dict[str, str | float | None]:
    confidence = None if segment.confidence is None else rounded(segment.confidence)
    values = [segment.recording, rounded(segment.start), rounded(segment.end), segment.label, confidence]
    if isinstance(segment, Match):
        values += [int(segment.rank), rounded(segment.score)]
    return dict(zip(MATCH_FIELDS, values, strict=False))


def _parse(text: str, place: str | None = None) -> object:
    try:
        return json.loads(text, parse_int=str)
    except json.JSONDecodeError as error:
        raise EarmarkError(f"{place or f'line {error.lineno}'}: is not JSON: {error.msg}; correct it") from None
    except RecursionError:
        raise EarmarkError(f"{place or 'line 1'}: is nested too deeply; write a plain list of objects") from None


def _row(place: str, item: object) -> Row:
    if not isinstance(item, dict) or not item.keys() >= {"start", "end", "label"}:
        raise EarmarkError(f'{place}: is not a label; write it like {{"start": 0, "end": 1.5, "label": "music"}}')
    cells = {}
    for field in MATCH_FIELDS:
        value = item.get(field)
        if not isinstance(value, str | float | None):
            raise EarmarkError(f"{place}: its {field} is neither a number nor text; correct it")
        cells[field] = "" if value is None else str(value)
    return Row(place, **cells, units=(1, 1))


def read(text: str) -> list[Row]:
    items = _parse(text)
    if not isinstance(items, list):
        raise EarmarkError("is not a list of labels; write a list of objects with start, end and label")
    return [_row(f"item {number}", item) for number, item in enumerate(items, 1)]


def read_lines(text: str) -> list[Row]:
    """A live run's announcements are left out: each is followed by its segment."""
    items = ((place, _parse(line, place)) for place, line in numbered_lines(text))
    return [
        _row(place, item) for place, item in items if not (isinstance(item, dict) and item.get("event") == "change")
    ]


def write_lines(segments: Iterable[Segment]) -> Iterator[str]:
    for segment in segments:
        yield json.dumps(record(segment), ensure_ascii=False) + "\n"


def write(segments: Iterable[Segment]) -> Iterator[str]:
    items = ",\n".join("  " + line[:-1] for line in write_lines(segments))
    yield f"[\n{items}\n]\n" if items else "[]\n"
