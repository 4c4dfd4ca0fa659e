"""Any source of sound as blocks of mono samples at the analysis rate."""

import io
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from typing import IO, Any, Unpack, cast

import av
import numpy as np

from earmark._util.blocks import Floats, whole_multiples
from earmark._util.files import StrPath
from earmark._util.text import clock_time
from earmark._util.threads import ahead, check_jobs, overlapping
from earmark.audio import arrays, mono
from earmark.audio.arrays import Samples
from earmark.audio.clock import place
from earmark.audio.codecs import Feed, decode, forgetful
from earmark.audio.container import STDIN, name_of, open_track
from earmark.audio.packets import bundled_packets
from earmark.audio.samples import unbroken
from earmark.errors import EarmarkError, UsageError, warn
from earmark.options import Progress, Watched
from earmark.timeline import Segment

#: A path, "-" for standard input, a binary file, (samples, rate), or Hugging Face's audio dict.
Source = StrPath | IO[bytes] | tuple[Any, int] | Mapping[str, Any]
#: [samples x channels], their rate, and their layout if it is known.
Chunk = tuple[Floats, int, str | None]
Placed = tuple[float, av.AudioFrame]


class Recording:
    """Iterate once for its blocks. After that, `seconds` is its true length.

    As soon as `overlap` says so, a thread of its own decodes, unless the work is held to one core.
    """

    def __init__(
        self,
        source: Source,
        options: Watched | None = None,
        *,
        block_seconds: float = 5.0,
        name: str | None = None,
        overlap: Callable[[], bool] = lambda: True,
    ) -> None:
        self.source, options = settled(source), options or {}
        self.track, self.channel, self.jobs = options.get("track"), options.get("channel"), options.get("jobs")
        check_jobs(self.jobs)
        self.progress, self.block_seconds = options.get("progress"), block_seconds
        self.name = name or (arrays.NAME if isinstance(self.source, Samples) else name_of(self.source))
        self.seconds = self._reported = 0.0
        self.expected_seconds: float | None = None
        #: How far into the file the reader has come.
        self.bytes_read = 0
        self._overlap, self._warned = overlap, False
        self._told: set[str] = set()

    @property
    def path(self) -> Path | None:
        """Where it lies, if it is a file that can be opened again."""
        is_file = isinstance(self.source, str | os.PathLike) and self.source != STDIN and os.path.isfile(self.source)  # noqa: PTH113
        return Path(cast(StrPath, self.source)).absolute() if is_file else None

    def again(self, progress: Progress, overlap: Callable[[], bool]) -> "Recording":
        """Another reader of the same file. It does not repeat the warnings of the others."""
        options = Watched(track=self.track, channel=self.channel, jobs=self.jobs, progress=progress)
        reader = Recording(cast(StrPath, self.source), options, name=self.name, overlap=overlap)
        reader._told = self._told
        return reader

    def _warn(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            warn(message)

    def report(self, done: float, expected: float | None) -> None:
        """Tell of progress, which never goes back."""
        self._reported, self.expected_seconds = max(self._reported, done), expected
        if self.progress:
            self.progress(self._reported, expected)

    def reach(self, seconds: float) -> None:
        """It has been heard up to here, by whichever reader."""
        self.seconds = round(seconds, 9)  # The same, in whatever order the parts were added up.
        self.report(self.seconds, self.expected_seconds)

    def segment(self, start: float, end: float, label: str, confidence: float) -> Segment:
        """One that names this recording, and what was heard of it."""
        return Segment(round(start, 6), round(end, 6), label, round(confidence, 3), self.name, self.track, self.channel)

    def __iter__(self) -> Iterator[Floats]:
        self.seconds = self._reported = 0.0
        chunks = self._given(self.source) if isinstance(self.source, Samples) else self._decoded(self.source)
        for (rate, layout, _), stretch in groupby(chunks, lambda chunk: (*chunk[1:], chunk[0].shape[1])):
            yield from mono.resample(self._mixed((chunk[0] for chunk in stretch), rate, layout), rate)
        if not self.seconds:
            raise EarmarkError(f"{self.name}: holds no sound that can be decoded; check that it plays")

    def _mixed(self, chunks: Iterable[Floats], rate: int, layout: str | None) -> Iterator[Floats]:
        began, count = self.seconds, 0
        for samples in whole_multiples(chunks, mono.SPAN):
            with np.errstate(all="ignore"):
                mixed = mono.mix(self._chosen(samples), layout)
                if not -mono.LOUDEST < mixed.min() <= mixed.max() < mono.LOUDEST:
                    mixed = self._mended(mixed, rate)
            count += len(mixed)
            self.reach(began + count / rate)
            yield mixed

    def _chosen(self, samples: Floats) -> Floats:
        if self.channel is not None and not 1 <= self.channel <= samples.shape[1]:
            raise EarmarkError(
                f"{self.name}: has no channel {self.channel}; choose --channel from 1 to {samples.shape[1]}"
            )
        return samples if self.channel is None else samples[:, self.channel - 1 : self.channel]

    def _mended(self, samples: Floats, rate: int) -> Floats:
        sound = np.abs(samples) < mono.LOUDEST
        if not self._warned:
            self._warned = True
            where = clock_time(self.seconds + int(sound.argmin()) / rate)
            self._warn(f"{self.name}: samples that are no usable numbers, first at {where}, count as silence")
        return np.where(sound, samples, np.float32(0))

    def _given(self, samples: Samples) -> Iterator[Chunk]:
        step = max(1, int(self.block_seconds * samples.rate))
        for chunk in samples.chunks():
            self.expected_seconds = len(chunk) / samples.rate if samples.is_whole else None
            for start in range(0, len(chunk), step):
                yield mono.full_scale(chunk[start : start + step]), samples.rate, None

    def _decoded(self, source: StrPath | IO[bytes]) -> Iterator[Chunk]:
        # Once glibc has freed one large block it keeps such memory, and each run's need not be paged in afresh.
        np.empty(12 << 20, np.uint8)
        for block in unbroken(self._overlapped(self._frames(source))):
            with np.errstate(all="ignore"):
                samples = mono.full_scale(block.samples)
            yield samples, block.rate, block.layout

    def _overlapped(self, frames: Iterator[Placed]) -> Iterator[Placed]:
        if self.path is None and threading.current_thread() is threading.main_thread():
            yield from ahead(frames, depth=4)  # PyAV would swallow a Ctrl-C that came while it calls back to read.
        allowed = overlapping.get() and self.jobs != 1
        for frame in frames:
            yield frame
            if allowed and self._overlap():
                yield from ahead(frames, depth=4)

    def _frames(self, source: StrPath | IO[bytes]) -> Iterator[Placed]:
        with open_track(source, self.track, self.name) as track:
            self.expected_seconds = track.expected_seconds
            if track.unheard:
                self._warn(track.unheard)
            runs = decode(track, self.block_seconds, forgetful(track), Feed(bundled_packets(track)))
            for placed in place(runs, lambda fault: self._warn(f"{self.name}: {fault}")):
                self.bytes_read = track.bytes_read
                yield placed


def is_one_stream(sources: object) -> bool:
    """Whether it is samples or an open file, and so neither a path nor a list of them."""
    return bool(arrays.samples_in(sources)) or hasattr(sources, "read") or isinstance(sources, np.ndarray | Mapping)


def settled(source: Source) -> StrPath | IO[bytes] | Samples:
    """Any source as a path, a binary file or samples."""
    if samples := arrays.samples_in(source):
        return samples
    if isinstance(source, Mapping) and (source.get("bytes") or source.get("path")):  # Hugging Face's, not decoded.
        return io.BytesIO(source["bytes"]) if source.get("bytes") else Path(source["path"])
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        raise UsageError(f"audio is a path, a binary file or (samples, rate), not {type(source).__name__}")
    return cast(StrPath | IO[bytes], source)


def read_samples(source: Source, **options: Unpack[Watched]) -> Floats:
    """A whole clip at once."""
    return np.concatenate([np.zeros(0, np.float32), *Recording(source, options)])
