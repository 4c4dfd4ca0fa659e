"""A recording that is being cut, and what its pieces take over from it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.stream import Disposition

from earmark.audio.container import Track, open_track, video_in
from earmark.audio.headers import mpeg
from earmark.audio.packets import packets
from earmark.cutting.tags import id3
from earmark.timeline import Segment

#: Called with the second of the recording that the work has reached.
Reached = Callable[[float], object]


class Input(NamedTuple):
    """One track or channel of a recording. It is open only while it is worked on, since there may be thousands."""

    path: Path
    name: str
    track: int | None = None
    channel: int | None = None

    def open_track(self) -> AbstractContextManager[Track]:
        return open_track(self.path, self.track, self.name)

    @contextmanager
    def open(self) -> Iterator["Original"]:
        with self.open_track() as track:
            covers = [
                video
                for video in track.container.streams.video
                if Disposition.attached_pic in video.disposition
                and video.codec_context
                and video.codec_context.name in ("mjpeg", "png")
                and video.width
            ]
            cover = next(track.container.demux(covers[0])) if covers else None
            yield Original(self, track, _codec(track), cover)


class Selection(NamedTuple):
    """What one recording gives to the files being written: for each, spans in order that do not overlap."""

    input: Input
    spans: Sequence[Sequence[Segment]]
    reached: Reached = lambda _: None


@dataclass(frozen=True)
class Original:
    input: Input
    #: Stays open, as the template of copied streams. Audio is read through `input`.
    track: Track
    codec: str
    cover: "av.Packet[Any] | None"

    @property
    def name(self) -> str:
        return self.input.name

    @property
    def has_video(self) -> bool:
        return video_in(self.track.container) is not None

    @property
    def depth(self) -> str:
        """The sample type that holds it in full, as in the names of PCM codecs. Lossy audio counts as 16 bits."""
        codec, decoder = self.codec, self.track.stream.codec_context
        sample_format, extra = decoder.format.packed.name if decoder.format else "", decoder.extradata or b""
        if sample_format == "s32":
            flac_bits = 1 + (int.from_bytes(extra[12:14]) >> 4 & 31)
            bits = {"flac": flac_bits, "alac": int.from_bytes(extra[17:18])}.get(codec, 32 if "32" in codec else 24)
            return "s32" if bits > 24 else "s24"
        if codec.startswith(("pcm", "dsd", "wavpack")):
            return {"flt": "f32", "dbl": "f64", "s64": "f64"}.get(sample_format, "s16")
        return "s16"

    @cached_property
    def weight(self) -> tuple[int, float]:
        """The bits and the seconds of its packets. A header's bit rate may be just that of the first."""
        size = ticks = 0
        with self.input.open_track() as track:
            for packet in packets(track):
                if not isinstance(packet, float):
                    size, ticks = size + packet.size, ticks + (packet.duration or 0)
            return 8 * size, float(ticks * (track.stream.time_base or 0)) or track.expected_seconds or 0.0

    @cached_property
    def id3(self) -> id3.Tag | None:
        return id3.read(self.input.path)


def _codec(track: Track) -> str:
    """In a transport stream, FFmpeg may call every layer of MPEG audio MP3."""
    if track.codec == "mp3":
        first = next((packet for packet in packets(track) if not isinstance(packet, float)), b"")
        if header := mpeg(bytes(first)):
            return f"mp{header.kind[0]}"
    return track.codec
