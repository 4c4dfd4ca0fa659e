"""Opening one audio track of one local file, and nothing else."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard, Disposition

from earmark.audio import wav
from earmark.errors import EarmarkError
from earmark.files import StrPath

STDIN = "-"
MOST_CHANNELS = 64
LOWEST_RATE, HIGHEST_RATE = 1_000, 768_000


@dataclass(frozen=True)
class Track:
    name: str
    container: InputContainer
    stream: AudioStream

    @property
    def origin(self) -> float:
        """The timestamp, in seconds, that a player shows as 0."""
        return (self.container.start_time or 0) / av.time_base

    @property
    def expected_seconds(self) -> float | None:
        """The header's guess at the length: good enough for a progress bar, and for nothing else."""
        return self.container.duration / av.time_base if self.container.duration else None


class Pipe:
    """A source that cannot seek. It hands over what has arrived, without waiting to fill a buffer."""

    def __init__(self, file: IO[bytes]) -> None:
        self.read_some = getattr(file, "read1", file.read)
        self.head, self.position = b"", 0
        self.samples_end: int | None = None

    def read(self, size: int) -> bytes:
        if self.position == self.samples_end:
            data = b""
            while len(data) < 9 and (more := self.read_some(9 - len(data))):
                data += more
            if wav.is_trailer(data):
                self.read_some = lambda _: b""
                return b""
        else:
            ahead = (self.samples_end or 0) - self.position
            data = self.read_some(min(size, ahead) if ahead > 0 else min(size, 4096) if not self.position else size)
        if self.position < wav.HEAD_BYTES:
            self.head += data
            self.samples_end = wav.declared_end(self.head)
        self.position += len(data)
        return data


def name_of(source: StrPath | IO[bytes]) -> str:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return name if isinstance(name, str) else "stream"


def check_shape(name: str, rate: float, channels: int) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise EarmarkError(f"{name}: its sample rate is {rate} Hz; resample it to between {LOWEST_RATE} and {HIGHEST_RATE}")
    if channels > MOST_CHANNELS:
        raise EarmarkError(f"{name}: has {channels} channels; mix it down to at most {MOST_CHANNELS}")


@contextmanager
def open_track(source: StrPath | IO[bytes], number: int | None = None) -> Iterator[Track]:
    """Open audio track `number`, counted from 1, or else the one that a player would choose."""
    name = "standard input" if source == STDIN else name_of(source)
    with ExitStack() as stack:
        try:
            if isinstance(source, str | os.PathLike):
                source = stack.enter_context(io.FileIO(0, closefd=False) if source == STDIN else io.FileIO(source))
            container = stack.enter_context(_open_container(source, name))
        except av.FFmpegError as error:
            raise EarmarkError(f"{name}: {_why_unreadable(name)}") from error
        except OSError as error:
            raise EarmarkError(f"{name}: {error.strerror or error}; check the name and its permissions") from error
        stream = _choose(container, number, name)
        for other in container.streams:
            if other.index != stream.index:
                other.discard = Discard.all
        yield Track(name, container, stream)


def _open_container(file: IO[bytes], name: str) -> InputContainer:
    # FFmpeg gets bytes and no protocol at all, so a playlist has no way to open what it lists.
    options = {"protocol_whitelist": "none"}
    reader: Any = file
    if isinstance(file, io.TextIOBase):
        raise EarmarkError(f"{name}: is open as text; open it with mode 'rb'")
    if getattr(file, "seekable", bool)() and file.tell() == 0:
        head = file.read(wav.HEAD_BYTES)
        if not head:
            raise EarmarkError(f"{name}: is empty; copy or download it again")
        if end := wav.declared_end(head):
            file.seek(end)
            options["ignore_length"] = str(int(not wav.is_trailer(file.read(9))))
        file.seek(0)
    else:
        reader = Pipe(file)
        # A short look is enough to start on, and a live stream must not wait for a long one.
        options |= {"ignore_length": "1", "analyzeduration": "500000"}
    return av.open(reader, "r", container_options=options, metadata_errors="replace", buffer_size=1 << 17)


def _why_unreadable(name: str) -> str:
    suffix = Path(name).suffix.lower()
    if suffix in (".m3u", ".m3u8", ".pls", ".ffconcat", ".mpd", ".cue"):
        return "is a playlist, and playlists are not followed; name the recordings themselves"
    if suffix in (".mp4", ".m4a", ".mov", ".m4b"):
        return "is not audio or video, or is unfinished and has no index; check that it plays"
    return "is not audio or video that FFmpeg can read; check that it plays"


def _choose(container: InputContainer, number: int | None, name: str) -> AudioStream:
    tracks = container.streams.audio
    if not tracks:
        raise EarmarkError(f"{name}: has no audio track; choose a recording with sound")
    if number is None:
        stream = max(tracks, key=lambda t: (bool(t.codec_context and t.channels), Disposition.default in t.disposition))
    elif 1 <= number <= len(tracks):
        stream = tracks[number - 1]
    else:
        raise EarmarkError(f"{name}: has no audio track {number}; choose --track from 1 to {len(tracks)}")
    if stream.codec_context is None:
        raise EarmarkError(f"{name}: FFmpeg has no decoder for its audio; convert it with the program that made it")
    return stream
