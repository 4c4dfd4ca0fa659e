"""Opening one audio track of one local file, and nothing else."""

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard

from earmark._util.files import StrPath, unreadable
from earmark.audio import tracks, wav
from earmark.audio.pipe import Pipe
from earmark.errors import EarmarkError, UsageError

STDIN = "-"
BUFFER_BYTES = 1 << 17
MOST_CHANNELS = 64
LOWEST_RATE, HIGHEST_RATE = 1_000, 768_000
#: These store no times. FFmpeg makes them up by counting packets, which damage throws off.
UNSTAMPED_FORMATS = frozenset({"mp3", "aac", "ac3", "eac3", "dts", "loas", "amr", "wav", "w64", "aiff", "au"})
OPTIONS = {
    "protocol_whitelist": "none",  # FFmpeg gets bytes and no protocol, so a playlist cannot open what it lists.
    "correct_ts_overflow": "0",  # Else a clock that restarts would seem to leap by a day.
    "merge_pmt_versions": "1",  # A broadcast that moves its audio to another PID still has one track.
}
#: A live WAV stream is known by its header, and must not wait for a longer look.
LIVE_WAV_OPTIONS = {"ignore_length": "1", "analyzeduration": "1", "max_probe_packets": "4"}


@dataclass
class Track:
    name: str
    container: InputContainer
    #: More than one where each holds a channel.
    streams: tuple[AudioStream, ...]
    file: IO[bytes] | Pipe
    #: What to tell the user, if no track was named and others are left out.
    unheard: str | None
    #: Where the last bundle of frames ended. Those are read past the demuxer.
    bundled_bytes: int = 0

    @property
    def bytes_read(self) -> int:
        """How far into the file reading has come."""
        return max(self.file.tell(), self.bundled_bytes)

    @property
    def stream(self) -> AudioStream:
        """The one that the packets belong to. Its decoder has all channels."""
        return self.streams[0]

    @property
    def codec(self) -> str:
        return self.stream.codec_context.codec.canonical_name

    @property
    def is_stamped(self) -> bool:
        return self.container.format.name not in UNSTAMPED_FORMATS

    @property
    def origin(self) -> float:
        """The timestamp, in seconds, that a player shows as 0."""
        return (self.container.start_time or 0) / av.time_base

    @property
    def expected_seconds(self) -> float | None:
        """The header's guess at the length: good enough for a progress bar, and for nothing else."""
        return self.container.duration / av.time_base if self.container.duration else None

    def new_decoder(self) -> av.AudioCodecContext:
        model = self.stream.codec_context
        decoder = cast(av.AudioCodecContext, av.CodecContext.create(model.name, "r"))
        decoder.extradata, decoder.sample_rate, decoder.layout = model.extradata, model.sample_rate, model.layout
        return decoder


def name_of(source: StrPath | IO[bytes]) -> str:
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return "standard input" if source == STDIN else name if isinstance(name, str) else "stream"


def check_shape(name: str, rate: float, channels: int) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise EarmarkError(f"{name}: its sample rate is {rate} Hz; resample it to {LOWEST_RATE} to {HIGHEST_RATE} Hz")
    if not 1 <= channels <= MOST_CHANNELS:
        raise EarmarkError(f"{name}: has {channels} channels; mix it to between 1 and {MOST_CHANNELS}")


@contextmanager
def open_bytes(source: StrPath | IO[bytes]) -> Iterator[IO[bytes]]:
    """A path is opened, and closed afterwards. A file object is only lent, and is left where it stood.

    One that stands at its end was just written or read, and is taken from its start.
    """
    if isinstance(source, io.TextIOBase):
        raise UsageError(f"{name_of(source)}: is open as text; open it with mode 'rb'")
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            with _reading(name_of(source)):
                source = stack.enter_context(io.FileIO(0, closefd=False) if source == STDIN else io.FileIO(source))
        elif getattr(source, "seekable", bool)():
            with _reading(name_of(source)), suppress(io.UnsupportedOperation):
                stack.callback(_put_back, source, position := source.tell())
                if position:
                    source.seek(position if source.read(1) else 0)
        yield source


def _put_back(file: IO[bytes], position: int) -> None:
    with suppress(OSError, ValueError):  # Its owner may have closed it.
        file.seek(position)


@contextmanager
def open_track(source: StrPath | IO[bytes], number: int | None = None, name: str | None = None) -> Iterator[Track]:
    """Open audio track `number`, counted from 1, or else the one that a player would choose."""
    name = name or name_of(source)
    with open_bytes(source) as given, ExitStack() as stack:
        with _reading(name, given.tell() if getattr(given, "seekable", bool)() else 0):
            file, options = _prepared(given, name, stack)
            container = stack.enter_context(open_container(file, options))
        streams = tracks.choose(container, number, name)
        track = Track(name, container, streams, file, None if number else tracks.unheard(container, streams, name))
        for other in container.streams:
            if other not in streams:
                other.discard = Discard.all
        if len(streams) > 1:
            check_shape(name, track.stream.sample_rate, len(streams))
            track.stream.codec_context.layout = tracks.layout_of(streams)
        if track.codec == "flac":  # Its decoder would play a damaged frame as noise, and not tell.
            track.stream.codec_context.options["err_detect"] = "crccheck+explode"
        yield track


def open_container(file: IO[bytes] | Pipe, options: dict[str, str] = OPTIONS) -> InputContainer:
    reader = cast(IO[bytes], file)
    return av.open(reader, "r", container_options=options, metadata_errors="surrogateescape", buffer_size=BUFFER_BYTES)


@contextmanager
def _reading(name: str, position: int = 0) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise EarmarkError(f"{name}: {_why_unreadable(name, position)}") from error
    except OSError as error:
        raise unreadable(name, error) from error


def _prepared(file: IO[bytes], name: str, stack: ExitStack) -> tuple[IO[bytes] | Pipe, dict[str, str]]:
    """What FFmpeg is to read, and with which options."""

    def peek(offset: int, size: int) -> bytes:
        file.seek(offset)
        data = file.read(size)
        file.seek(0)
        return data

    pipe = None if getattr(file, "seekable", bool)() and file.tell() == 0 else Pipe(file)
    head = pipe.head if pipe else peek(0, wav.HEAD_BYTES)
    if not head:
        raise EarmarkError(f"{name}: is empty; copy or download it again")
    if pipe and _needs_seeking(head):
        file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        file.writelines(iter(lambda: pipe.read(BUFFER_BYTES), b""))
        file.seek(0)
    elif pipe:
        return pipe, OPTIONS | (LIVE_WAV_OPTIONS if wav.is_wav(head) else {})
    elif wav.is_wav(head):
        end = wav.declared_end(head)
        if end is None or not wav.is_trailer(peek(end, wav.TRAILER_BYTES)):
            return file, OPTIONS | {"ignore_length": "1"}
    return file, OPTIONS


def _needs_seeking(head: bytes) -> bool:
    """CAF, WavPack, and MP4 unless it is fragmented for streaming."""
    is_mp4 = head[4:8] in (b"ftyp", b"mdat", b"wide", b"free")
    return head.startswith((b"caff", b"wvpk")) or (is_mp4 and b"mvex" not in head)


def _why_unreadable(name: str, position: int) -> str:
    if position:
        return f"holds no audio from byte {position} on, where it stands; rewind it with seek(0)"
    suffix = Path(name).suffix.lower()
    if suffix in (".m3u", ".m3u8", ".pls", ".ffconcat", ".mpd", ".cue"):
        return "is a playlist, and playlists are not followed; name the recordings themselves"
    if suffix in (".mp4", ".m4a", ".mov", ".m4b"):
        return "is not audio or video, or is unfinished and has no index; check that it plays"
    return "is not audio or video that FFmpeg can read; check that it plays"


def video_in(container: InputContainer) -> av.VideoStream | None:
    """The moving picture, as against a cover."""
    cover = av.stream.Disposition.attached_pic
    return next((v for v in container.streams.video if cover not in v.disposition and v.codec_context), None)
