"""Tables with commas, semicolons or tabs: Earmark's own, other tools', and what spreadsheets make of them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

from earmark.errors import EarmarkError
from earmark.labels.columns import Columns, header
from earmark.labels.json import MATCH_FIELDS, SEGMENT_FIELDS, record
from earmark.labels.numbers import decimal, looks_like_time
from earmark.labels.rows import Row, choose_tier, is_comment
from earmark.timeline import Match, Matches, Segment

DELIMITERS = "\t;,|"
MOST_TITLE_ROWS = 50
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def _cells(text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise EarmarkError(f"line {line}: {error}; check that each opening quote has its closing one") from None


def _top(text: str, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    with suppress(EarmarkError):  # Quotes look broken under the wrong delimiter.
        yield from islice(_cells(text[:1_000_000], delimiter), MOST_TITLE_ROWS + 1)


def _starts_with_times(cells: list[str]) -> bool:
    return len(cells) > 1 and looks_like_time(cells[0]) and looks_like_time(cells[1])


def find_header(text: str) -> tuple[str, str, Columns] | None:
    """The delimiter, the header's place and its columns. Only titles may stand above a header."""
    for delimiter in DELIMITERS:
        for place, cells in _top(text, delimiter):
            if _starts_with_times(cells):
                break
            if columns := header(cells, place):
                return delimiter, place, columns
    return None


def bare_delimiter(text: str) -> str | None:
    """The delimiter of a table of start, end and label that has no header."""
    firsts = ((mark, cells) for mark in DELIMITERS for _, cells in islice(_top(text, mark), 1))
    return next((mark for mark, cells in firsts if _starts_with_times(cells)), None)


def read(text: str, tier: str | int | None = None) -> list[Row]:
    if found := find_header(text):
        delimiter, header_place, columns = found
        body = _cells(text, delimiter)
        headings = next(cells for place, cells in body if place == header_place)
    elif bare := bare_delimiter(text):
        headings, columns, body = [], Columns({"start": 0, "end": 1, "label": 2}, 3), _cells(text, bare)
    elif text.strip():
        raise EarmarkError("line 1: is neither a header nor a label; begin with a row that names start, end and label")
    else:
        return []
    tiers: dict[str, list[Row]] = {}
    for place, cells in body:
        # Files that were joined end to end repeat their header.
        if cells == headings or (is_comment(cells[0]) and not any(cells[1:])):
            continue
        if any(cells[columns.width :]):
            raise EarmarkError(
                f"{place}: has {len(cells)} cells for {columns.width} columns; "
                "put quotes around text and numbers that contain the separator, and name every column in a header"
            )
        values = {role: _unguarded(cells[index]) if index < len(cells) else "" for role, index in columns.index.items()}
        tiers.setdefault(values.pop("tier", ""), []).append(Row(place, **values, units=columns.units))
    if "tier" in columns.index and tiers:
        return list(tiers.values())[choose_tier(list(tiers), tier)]
    return tiers.get("", [])


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _spelled(value: str | float | None) -> str:
    if isinstance(value, str):  # A spreadsheet would run text that looks like a formula.
        return "'" + value if _FORMULA.match(value) else value
    return "" if value is None else str(value) if isinstance(value, int) else decimal(value)


def line(values: Iterable[str | float | None], delimiter: str = ",") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerow(map(_spelled, values))
    return buffer.getvalue().removesuffix("\r\n") + "\n"  # With its own line end, csv quotes a lone \r too.


def write(segments: Iterable[Segment], delimiter: str = ",") -> Iterator[str]:
    rest = iter(segments)
    first = list(islice(rest, 1))
    fields = (
        MATCH_FIELDS if isinstance(segments, Matches) or (first and isinstance(first[0], Match)) else SEGMENT_FIELDS
    )
    yield line(fields, delimiter)
    for segment in chain(first, rest):
        yield line(map(record(segment).get, fields), delimiter)
