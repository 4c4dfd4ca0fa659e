"""`earmark cut`."""

import csv
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from earmark.audio.cutting import FADE
from earmark.cli.console import progress_bar, say
from earmark.cli.options import ModelPath, Overwrite, Tier, Track, Voices
from earmark.errors import EarmarkError, UsageError
from earmark.files import check_output
from earmark.text import clock_time


def cut(
    output: Annotated[
        Path, Option("--output", "-o", metavar="OUT", help="The folder for the pieces, or with --join the file.")
    ],
    audio: Annotated[
        str | None,
        Argument(
            metavar="[AUDIO]",
            help="An audio or video file, or - for standard input. If --labels names its recordings: "
            "nothing, or the folder or index to look for them in.",
        ),
    ] = None,
    keep: Annotated[list[str] | None, Option(metavar="CLASS", help="Cut out this class. May repeat.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="CLASS", help="Keep all but this class. May repeat.")] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="Cut by this label file, and do not analyse. On its own, every row is a piece."),
    ] = None,
    tier: Tier = None,
    join: Annotated[bool, Option("--join", help="Write one file, not one a piece.")] = False,
    min_duration: Annotated[float, Option(metavar="SECONDS", help="Leave out shorter pieces.")] = 0.0,
    pad: Annotated[float, Option(metavar="SECONDS", help="Widen each piece at both ends.")] = 0.0,
    fade: Annotated[
        float,
        Option(metavar="SECONDS", help="Fade in and out. Above the default, lossy audio is encoded again, not copied."),
    ] = FADE,
    format: Annotated[
        str | None,
        Option(
            "--format",
            "-f",
            metavar="FORMAT",
            help="wav, flac, mp3, m4a, opus, aiff and others. Default: by the extension of -o, else the recording's.",
        ),
    ] = None,
    model: ModelPath = None,
    voices: Voices = False,
    track: Track = None,
    overwrite: Overwrite = False,
) -> None:
    """Cut the parts of a kind out of a recording, or keep everything else."""
    from earmark import editing
    from earmark.cli.tables import print_table
    from earmark.labels import read_labels

    if tier and not labels:
        raise UsageError("--tier chooses within a label file; give one with --labels")
    if labels and output.is_file():
        check_output(output, overwrite=True, inputs=[labels])
    failures: list[EarmarkError] = []

    def failed(error: EarmarkError) -> None:
        say(error)
        failures.append(error)

    with progress_bar(audio or str(labels)) as progress:
        pieces = editing.cut(
            audio,
            read_labels(labels, tier=tier) if labels else None,
            output,
            keep=keep or (),
            drop=drop or (),
            join=join,
            min_duration=min_duration,
            pad=pad,
            fade=fade,
            format=format,
            model=model,
            voices=voices,
            track=track,
            overwrite=overwrite,
            progress=progress,
            on_error=failed,
        )
    if pieces and sys.stdout.isatty():
        rows = [(str(p.path), clock_time(p.seconds), "copied" if p.copied else "encoded") for p in pieces]
        print_table(("file", "length", "audio"), rows)
    elif pieces:
        table = csv.writer(sys.stdout, lineterminator="\n")
        table.writerow(("file", "seconds", "recording", "start", "end", "label"))
        table.writerows(
            (piece.path, f"{piece.seconds:.3f}", span.recording, f"{span.start:.3f}", f"{span.end:.3f}", span.label)
            for piece in pieces
            for span in piece.spans
        )
    if failures:
        raise Exit(1)
