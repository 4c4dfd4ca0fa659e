"""Time indexing on one core and on all, and searching an index of 1,000 hours."""

import shutil
import sqlite3
from contextlib import closing

from benchmarks.common import EARMARK, EXAMPLE, HOUR, arguments, decoding, ffmpeg, measure, recording, table

FILES, FILE_SECONDS, HOURS = 100, 180, 1000


def replicate(index):
    """Copy the index's one recording until there are HOURS of them."""
    with closing(sqlite3.connect(index)) as sql, sql:
        for number in range(2, HOURS + 1):
            sql.execute(
                "INSERT INTO recordings SELECT ?1, ?1 || path, size, mtime_ns, sha256, track, seconds, error"
                " FROM recordings WHERE id = 1",
                (number,),
            )
        for name in ("segments", "candidates", "sketches"):
            columns = ", ".join(row[1] for row in sql.execute(f"PRAGMA table_info({name})") if row[1] != "recording")
            sql.execute(
                f"INSERT INTO {name} SELECT id, {columns} FROM {name}, recordings WHERE recording = 1 AND id > 1"
            )


def rows(work):
    folder = work / "archive"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for number in range(FILES):
        shutil.copy(recording(work, FILE_SECONDS), folder / f"{number}.mp3")
    index = [*EARMARK, "index", folder, "-o"]
    yield f"Index {FILES} MP3s of {FILE_SECONDS} s, `--jobs 1`", measure([*index, folder / "one.db", "--jobs", 1])
    yield "The same on every core", measure([*index, folder / "all.db"])
    yield "The same again, with nothing new", measure([*index, folder / "all.db"], 3)
    yield (
        "Size of that index, an hour",
        f"{(folder / 'all.db').stat().st_size / 1e6 / (FILES * FILE_SECONDS / HOUR):.2f} MB",
    )

    large = folder / "large.db"
    measure([*EARMARK, "index", recording(work, HOUR), "-o", large])
    replicate(large)
    yield f"Size of an index of {HOURS:,} hours", f"{large.stat().st_size / 1e6:.0f} MB"
    yield "`find music -n 20` in it", measure([*EARMARK, "find", "music", large, "-n", 20], 3)
    yield "`similar`, with 5 s that play once a minute", measure([*EARMARK, "similar", EXAMPLE, large, "--end", 5])
    reversed_clip = work / "reversed.wav"
    ffmpeg("-i", EXAMPLE, "-af", "areverse", "-t", 5, reversed_clip)
    yield "`similar`, with 5 s that never play", measure([*EARMARK, "similar", reversed_clip, large])
    yield "`summary`", measure([*EARMARK, "summary", large])
    yield "FFmpeg decodes one hour", measure(decoding(recording(work, HOUR)))


if __name__ == "__main__":
    table("Archives", ["Work", "Cost"], rows(arguments(__doc__).parse_args().work))
