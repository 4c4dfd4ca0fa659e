"""Reading the sound stretches of an MP3 file many frames at a time, which saves a fifth of the time to decode it.

FFmpeg's demuxer still reads whatever needs care: both ends, tags and damage. It only skips what is bundled here.
"""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, TypeVar

import av

from earmark.audio.container import Track
from earmark.audio.demux import Packet, packet_of
from earmark.audio.headers import HEADER_BYTES, mpeg

F = TypeVar("F")

#: So many frames make a bundle, if a few more follow, on which the demuxer finds its feet again.
FRAMES, FOLLOWING = 32, 4
CHUNK_BYTES = 1 << 17
#: The demuxer cuts off the encoder's padding, within so many seconds of the start and of the stated end.
PADDING = 1.0


class Bundle(NamedTuple):
    """FRAMES frames with sound headers."""

    frames: list[bytes]
    track: Track

    def decoded(self, decode: Callable[[Packet], Sequence[F]]) -> list[Sequence[F] | None]:
        """Its frames, and None in place of each that is damaged."""
        frames: Sequence[F] = ()
        with suppress(av.FFmpegError):
            frames = decode(packet_of(b"".join(self.frames), self.track.stream))
        if len(frames) == FRAMES:
            return [frames]
        # The decoder does not say which it has left out, so a spare one tries them singly.
        spare, rest = self.track.new_decoder(), list(frames)
        results: list[Sequence[F] | None] = []
        for data in self.frames:
            try:
                spare.decode(packet_of(data, self.track.stream))
                results.append([rest.pop(0)])
            except (av.FFmpegError, IndexError):
                results.append(None)
        return results


def can_bundle(track: Track) -> bool:
    return track.container.format.name == "mp3" and isinstance(track.file, io.FileIO)


def bundles_after(packet: Packet, track: Track, demuxed: Iterator[Packet | float]) -> Iterator[Bundle]:
    """As many as follow `packet`. After that, `demuxed` goes on behind the last."""
    data, pts, step, stream = bytes(packet), packet.pts or 0, packet.duration, track.stream
    header, margin, end = mpeg(data), PADDING / (stream.time_base or 1), stream.duration or 0
    # After a change of rate, there is no telling where the demuxer takes the padding to be.
    if not (header and header.rate == stream.sample_rate and step and pts > margin):
        return
    if packet.pos is None or _read(track, packet.pos, len(data)) != data:
        return
    pattern, waiting = _frames_like(data[:2], data[2] & 0x0C, data[3] >= 0xC0), list[bytes]()
    byte = first_byte = packet.pos + len(data)
    while not end - margin - FRAMES * step < pts < end + margin:
        if len(waiting) < FRAMES + FOLLOWING:
            waiting = pattern.findall(_read(track, byte, CHUNK_BYTES))[:-1]
            if len(waiting) < FRAMES + FOLLOWING:
                break
        frames, waiting, pts = waiting[:FRAMES], waiting[FRAMES:], pts + FRAMES * step
        track.bundled_bytes = byte = byte + sum(map(len, frames))
        yield Bundle(frames, track)
    if byte > first_byte:
        with suppress(av.FFmpegError):  # Reading on leads there too, only slower.
            track.container.seek(pts - FOLLOWING * step, stream=stream)
        next((p for p in demuxed if not isinstance(p, float) and (p.pos is None or p.pos + p.size >= byte)), None)


def _read(track: Track, byte: int, size: int) -> bytes:
    """FFmpeg's place in the file stays as it is. It will meet a failing disk itself, and tell."""
    place = track.file.tell()
    try:
        track.file.seek(byte)
        return track.file.read(size)
    except OSError:
        return b""
    finally:
        track.file.seek(place)


@lru_cache
def _frames_like(sync: bytes, rate_bits: int, is_mono: bool) -> re.Pattern[bytes]:
    """Matches one frame of this layer, rate and channels, at any bit rate, or else all the rest."""
    choices = [
        b"\\x%02x.{%d}" % (third, header.size - 3)
        for third in range(256)
        if third & 0x0C == rate_bits and (header := mpeg(sync + bytes([third]) * HEADER_BYTES))
    ]
    channels = rb"[\xc0-\xff]" if is_mono else rb"[\x00-\xbf]"
    return re.compile(b"%s(?=.%s)(?:%s)|.+" % (re.escape(sync), channels, b"|".join(choices)), re.DOTALL)
