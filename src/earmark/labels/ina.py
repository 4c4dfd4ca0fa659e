"""inaSpeechSegmenter's table, with its labels, for scripts that were written around it."""

from collections.abc import Iterable, Iterator

from earmark.labels.csv import line
from earmark.labels.numbers import rounded
from earmark.timeline import Segment

ITS_LABELS = {
    "silence": "noEnergy",
    "speech+music": "speech",
    "female+music": "female",
    "male+music": "male",
    "laughter": "noise",
    "applause": "noise",
}


def write(segments: Iterable[Segment]) -> Iterator[str]:
    yield line(("labels", "start", "stop"), "\t")
    for segment in segments:
        yield line((ITS_LABELS.get(segment.label, segment.label), rounded(segment.start), rounded(segment.end)), "\t")
