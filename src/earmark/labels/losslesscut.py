"""LosslessCut's list of segments."""

from collections.abc import Iterable, Iterator

from earmark.labels.csv import line
from earmark.labels.numbers import rounded
from earmark.timeline import Segment


def write(segments: Iterable[Segment]) -> Iterator[str]:
    yield line(("Start", "End", "Name"))
    for segment in segments:
        yield line((rounded(segment.start), rounded(segment.end), segment.label))
