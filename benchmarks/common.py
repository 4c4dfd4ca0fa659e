"""Making inputs, timing whole processes, and printing Markdown tables."""

import argparse
import os
import statistics
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

EXAMPLE = Path(__file__).parents[1] / "examples/show.mp3"
EARMARK = [sys.executable, "-m", "earmark"]
HOUR = 3600
#: Ten seconds from here on are half speech and half music.
TEN_FROM = 7
STEREO = ["-ar", "44100", "-ac", "2"]
ENCODINGS = {
    "wav": STEREO,
    "flac": [*STEREO, "-sample_fmt", "s16"],
    "mp3": [*STEREO, "-b:a", "128k"],
    "m4a": [*STEREO, "-b:a", "128k"],
    "opus": ["-ac", "2", "-b:a", "96k"],
    "mp4": ["-f", "lavfi", "-i", "testsrc=s=640x360:r=25", *STEREO, "-preset", "ultrafast", "-b:v", "500k"],
}
#: A little noise, different in each channel, so that the codecs have the whole band and true stereo to do.
WIDEN = "aresample=44100,aeval='val(0)+0.004*(random(0)-0.5)|val(0)+0.004*(random(1)-0.5)':c=stereo"
#: Users have compiled bytecode, and their own BLAS settings.
UNSET = ("PYTHONDONTWRITEBYTECODE", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "OPENBLAS_NUM_THREADS")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    #: User and system seconds, with those of its workers.
    processor: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def arguments(description, *folders):
    parser = argparse.ArgumentParser(description=description)
    for folder in folders:
        parser.add_argument(folder, type=Path)
    parser.add_argument("--work", type=Path, default=Path("work"), help="for generated inputs; default: work")
    return parser


def ffmpeg(*options):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "fatal", "-y", *map(str, options)], check=True)


def floor(path):
    """A whole process that only decodes."""
    return [sys.executable, "-c", "import av, sys\nfor _ in av.open(sys.argv[1]).decode(audio=0): pass", path]


def recording(work, seconds, suffix="mp3"):
    """The example, repeated for so many seconds. Long MP3 and AAC files repeat packets, to spare the encoding."""
    path = work / f"{seconds}s.{suffix}"
    if not path.exists():
        work.mkdir(parents=True, exist_ok=True)
        if seconds <= 60:
            ffmpeg(
                "-ss", TEN_FROM * (seconds == 10), "-i", EXAMPLE, *ENCODINGS[suffix], "-af", WIDEN, "-t", seconds, path
            )
        else:
            # Repeated Opus packets would have a fault in their timestamps at each join.
            codec = {"flac": [], "opus": ["-b:a", "96k", "-compression_level", 0]}.get(suffix, ["-c", "copy"])
            ffmpeg("-stream_loop", -1, "-i", recording(work, 60, suffix), *codec, "-t", seconds, "-rf64", "auto", path)
    return path


def measure(command, runs=1, before=lambda: None):
    """The median of some runs: wall time, and the peak memory of the process and its children together."""
    return _median([before() or _once(command) for _ in range(runs)])


def paired(first, second, runs, before=lambda: None):
    """Run two commands in turn. The median cost of each, and the median of the second's time over the first's."""
    pairs = [before() or (_once(first), _once(second)) for _ in range(runs)]
    return *map(_median, zip(*pairs, strict=True)), statistics.median(b.seconds / a.seconds for a, b in pairs)


def _median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def _once(command):
    environment = {name: value for name, value in os.environ.items() if name not in UNSET}
    environment["ORT_DISABLE_TELEMETRY"] = "1"
    command, used = [str(part) for part in command], sum(os.times()[2:4])
    began = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    process = psutil.Process(child.pid)
    peak, ended = [0], threading.Event()

    def watch():
        pause = 0.02
        while not ended.wait(pause := min(0.2, pause * 1.2)):
            with suppress(psutil.Error):
                peak[0] = max(peak[0], sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))

    threading.Thread(target=watch).start()
    status = child.wait()
    seconds = time.perf_counter() - began
    ended.set()
    if status:
        raise subprocess.CalledProcessError(status, command)
    return Cost(seconds, peak[0] / 1e6, sum(os.times()[2:4]) - used)


def table(title, headers, rows):
    print(f"\n### {title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
