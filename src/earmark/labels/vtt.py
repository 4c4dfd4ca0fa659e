"""WebVTT: the labels as captions or chapters for a web player."""

import html
from collections.abc import Iterable, Iterator

from earmark.labels.limits import in_time_order
from earmark.timeline import Segment


def _timestamp(milliseconds: int) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"


def write(segments: Iterable[Segment]) -> Iterator[str]:
    yield "WEBVTT\n"
    for segment in in_time_order(segments):
        start = round(segment.start * 1000)
        end = max(round(segment.end * 1000), start + 1)
        # An empty line would end the cue.
        text = html.escape(segment.label, quote=False).replace("\r", "&#13;").replace("\n", "&#10;")
        yield f"\n{_timestamp(start)} --> {_timestamp(end)}\n{text}\n"
