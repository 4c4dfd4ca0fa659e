"""What writers share: refusing what a format cannot hold."""

from collections.abc import Iterable

from earmark.errors import EarmarkError
from earmark.labels.numbers import quoted
from earmark.timeline import Segment

_NAMES = {"\t": "a tab", "\n": "a line break", "\r": "a line break", "\0": "a null character", '"': "a double quote"}


def cannot_hold(format: str, what: str, remedy: str) -> EarmarkError:
    return EarmarkError(f"the {format} format cannot hold {what}; {remedy}")


def one_line(text: str, format: str, also_forbidden: str = "") -> str:
    for character in "\n\r\0" + also_forbidden:
        if character in text:
            raise cannot_hold(format, f"{_NAMES[character]}, as in {quoted(text)}", "rename it, or write csv or json")
    return text


def in_time_order(segments: Iterable[Segment]) -> list[Segment]:
    return sorted(segments, key=lambda segment: (segment.start, segment.end))
