"""`earmark convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from earmark.cli.options import Format, Fps, Output, Overwrite, Tier


def convert(
    labels: Annotated[Path, Argument(metavar="LABELS", help="A label file, in any format that Earmark reads.")],
    format: Format = None,
    output: Output = None,
    tier: Tier = None,
    recording: Annotated[
        str | None,
        Option(metavar="AUDIO", help="The recording that the labels belong to, or the one to take out of several."),
    ] = None,
    fps: Fps = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a label file in another format."""
    from earmark.cli.output import choose_format, emit
    from earmark.labels import FORMATS, for_recording, read_labels, recording_beside

    format = choose_format(format, output)
    timeline = read_labels(labels, tier=tier)
    if format in FORMATS and FORMATS[format].needs_recording and not any(timeline.by_recording()):
        recording = recording or str(recording_beside(labels) or f"{labels.stem}.wav")
    if recording:
        timeline = for_recording(timeline, recording)
    inputs = [labels, *(Path(name) for name in timeline.by_recording() if name)]
    emit(timeline, format, output, overwrite=overwrite, fps=fps, inputs=inputs)
