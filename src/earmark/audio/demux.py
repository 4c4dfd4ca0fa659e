"""Getting every packet out of a container, also where FFmpeg would give up or keep quiet."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import av

from earmark.audio.container import BUFFER_BYTES, Track, open_container
from earmark.audio.pipe import Pipe
from earmark.errors import EarmarkError

if TYPE_CHECKING:
    Packet = av.Packet[av.AudioStream]
else:
    Packet = av.Packet

#: Each failure skips some bytes. This many in a row means that reading is stuck.
MOST_FAILURES = 10_000
FIRST_OGG_PAGE = b"OggS\0\x02"


def demux(track: Track) -> Iterator[Packet | float]:
    """Packets in order, and 0.0 where some could not be read."""
    stream, failures, link_offset = track.stream, 0, 0
    last: Packet | None = None
    while failures < MOST_FAILURES:
        try:
            for last in _packets(track, stream):
                failures = 0
                yield last
            return
        except av.FFmpegError as error:
            failures += 1
            chained = isinstance(error, av.error.PatchWelcomeError) and track.container.format.name == "ogg"
            if not chained:
                yield 0.0
            elif last is not None and (link := _next_link(track, link_offset + (last.pos or 0))):
                (link_offset, stream), last = link, None
            else:
                failures = MOST_FAILURES
                yield 0.0
        except IndexError:  # At the very end, PyAV may trip over a stream that began in mid-file.
            return
        except OSError as error:
            raise EarmarkError(f"{track.name}: reading failed: {error.strerror or error}; check the disk") from error


def _packets(track: Track, stream: av.AudioStream) -> Iterator[Packet]:
    if track.container.format.name == "aac":
        return _adts_packets(track)
    return track.container.demux(stream) if stream is track.stream else _link_packets(stream)


def _adts_packets(track: Track) -> Iterator[Packet]:
    """FFmpeg's own demuxer skips damage without a trace, which would make all later times early."""
    track.file.seek(0)
    data = None
    while data != b"":
        data = track.file.read(BUFFER_BYTES)
        for packet in track.stream.codec_context.parse(data):
            packet.stream = track.stream
            yield packet


def _next_link(track: Track, offset: int) -> tuple[int, av.AudioStream] | None:
    """FFmpeg stops where a chained Ogg file changes its rate or channels, so the rest is opened as a new file."""
    track.file.seek(offset)
    ahead = track.file.read(4 * BUFFER_BYTES).find(FIRST_OGG_PAGE)
    if ahead < 0:
        return None
    track.file.seek(offset + ahead)
    try:
        return offset + ahead, open_container(Pipe(track.file)).streams.audio[0]
    except (av.FFmpegError, IndexError):
        return None


def _link_packets(stream: av.AudioStream) -> Iterator[Packet]:
    assert isinstance(stream.container, av.container.InputContainer)
    for packet in stream.container.demux(stream):
        packet.pts = packet.dts = None  # They count from another start, so the link just follows on.
        yield packet
