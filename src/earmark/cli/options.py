"""The options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Audio = Annotated[
    list[str], Argument(metavar="AUDIO", help="Audio or video files, folders of them, or - for standard input.")
]
ModelPath = Annotated[
    Path | None,
    Option("--model", "-m", metavar="MODEL", help="A model from `earmark train`. Default: the bundled one."),
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        "-f",
        metavar="FORMAT",
        help="table, csv, tsv, json, jsonl, audacity, textgrid, rttm, htk, ina, vtt, cue, edl, chapters, "
        "losslesscut or svg. Default: by the extension of -o, else a table on a terminal and CSV in a pipe.",
    ),
]
Output = Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="Write here, not to standard output.")]
Outputs = Annotated[
    str | None, Option("--output", "-o", metavar="OUT", help="A file to write, or a folder for a file a recording.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that exist. Inputs are never replaced.")]
Track = Annotated[
    int | None, Option(min=1, metavar="N", help="The audio track, counted from 1. Default: the one a player picks.")
]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Files to work on at once. Default: one a core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")]
Voices = Annotated[bool, Option("--voices", help="Label speech as female or male, by how it sounds.")]
Tier = Annotated[str | None, Option(metavar="NAME|N", help="Which tier of a TextGrid to read.")]
Fps = Annotated[float | None, Option(metavar="RATE", help="Frame rate of an EDL. Default: the video's.")]
Count = Annotated[int, Option("-n", min=1, metavar="N", help="The most matches to give.")]
MinConfidence = Annotated[float, Option(metavar="0..1", help="Leave out matches that are less sure than this.")]
PathFilter = Annotated[
    str | None,
    Option("--path", metavar="PATTERN", help="Only recordings whose path holds this text, or fits 2024/*.mp3."),
]
Searched = Annotated[
    list[str], Argument(metavar="AUDIO", help="Recordings, folders of them, - for standard input, or an index.")
]
Labelled = Annotated[
    list[Path],
    Argument(metavar="PATH", help="Recordings with label files of the same name beside them, or folders of clips."),
]
Objective = Annotated[str, Option(metavar="NAME", help="What the decoder is chosen by: frame-error or boundary-f.")]
