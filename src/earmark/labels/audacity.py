"""Audacity's label track: start, end and text, with tabs between."""

from collections.abc import Iterable, Iterator

from earmark.errors import EarmarkError
from earmark.labels.limits import one_line
from earmark.labels.numbers import looks_like_time, quoted, rounded
from earmark.labels.rows import Row, numbered_lines
from earmark.timeline import Segment


def read(text: str) -> Iterator[Row]:
    for place, line in numbered_lines(text):
        if line.lstrip().startswith("\\"):  # The frequencies of the label above.
            continue
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        if len(cells) > 3:
            raise EarmarkError(f"{place}: has {len(cells)} columns, not start, end and label; name them in a header")
        if len(cells) == 1 and not looks_like_time(line):
            raise EarmarkError(f"{place}: {quoted(line)} is not a label; write start, end and text with tabs between")
        yield Row(place, cells[0], cells[1] if cells[1:] else "", "".join(cells[2:]))


def write(segments: Iterable[Segment]) -> Iterator[str]:
    for segment in segments:
        label = one_line(segment.label, "audacity", "\t")
        yield f"{rounded(segment.start):.6f}\t{rounded(segment.end):.6f}\t{label}\n"
