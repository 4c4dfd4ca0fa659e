"""Standard output or a file: where a command's timeline goes, and in which format."""

import sys
from collections.abc import Iterable
from pathlib import Path

from earmark.cli.tables import print_table, print_timeline
from earmark.errors import UsageError
from earmark.files import StrPath, atomic_output
from earmark.labels import FORMATS, format_for, render, write_labels
from earmark.timeline import Segment, Timeline

__all__ = ["choose_format", "emit", "print_table"]


def choose_format(format: str | None, output: Path | None, known: Iterable[str] = tuple(FORMATS)) -> str:
    """What `-f` says, else the extension of `-o`, else a table on a terminal and CSV in a pipe."""
    if format is None and output is None:
        return "table" if sys.stdout.isatty() else "csv"
    name, known = format_for(output or "") if format is None else format.lower(), ("table", *known)
    if name not in known:
        raise UsageError(f"{format or name!r} is not a format of this command; choose from {', '.join(known)}")
    return name


def emit(
    timeline: Timeline[Segment],
    format: str,
    output: Path | None,
    *,
    overwrite: bool,
    fps: float | None = None,
    inputs: Iterable[StrPath] = (),
) -> None:
    if format == "table" and output is None:
        print_timeline(timeline)
    elif output is None:
        sys.stdout.write(render(timeline, format, fps=fps))
        sys.stdout.flush()
    elif format == "table":
        with (
            atomic_output(output, overwrite=overwrite, inputs=inputs) as path,
            path.open("w", encoding="utf-8") as file,
        ):
            print_timeline(timeline, file)
    else:
        write_labels(timeline, output, format=format, overwrite=overwrite, fps=fps, inputs=inputs)
