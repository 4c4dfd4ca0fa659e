"""FFmpeg's metadata file, with one chapter a segment."""

import re
from collections.abc import Iterable, Iterator

from earmark.labels.limits import in_time_order
from earmark.timeline import Segment


def write(segments: Iterable[Segment]) -> Iterator[str]:
    yield ";FFMETADATA1\n"
    for segment in in_time_order(segments):
        title = re.sub(r"([=;#\\\n\r])", r"\\\1", segment.label)
        if title.endswith("\\"):  # FFmpeg joins the next line to one that ends so, even if it is escaped.
            title += " "
        start, end = round(segment.start * 1000), round(segment.end * 1000)
        yield f"\n[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={title}\n"
