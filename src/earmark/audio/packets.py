"""A track's packets, with the damage between them accounted for."""

from collections.abc import Iterator
from typing import Any

import av

from earmark.audio.container import Track
from earmark.errors import EarmarkError

#: These store no times. FFmpeg makes them up by counting packets, which damage throws off.
UNSTAMPED_FORMATS = frozenset({"mp3", "aac", "ac3", "eac3", "dts", "loas", "amr", "wav", "w64", "aiff", "au"})
TAG_MARKS = (b"ID3\x02", b"ID3\x03", b"ID3\x04", b"APETAGEX")
MOST_FAILURES = 200
LARGEST_MPEG_FRAME = 2881


def is_stamped(track: Track) -> bool:
    return track.container.format.name not in UNSTAMPED_FORMATS


def packets(track: Track) -> "Iterator[av.Packet[Any] | float]":
    """Packets in order, and in place of damage the seconds that it took: 0 if timestamps will tell."""
    stray_bytes = {"mp3": _stray_in_mpeg, "aac": _stray_in_adts}.get(track.container.format.name)
    tick = float(track.stream.time_base or 0)
    failures = good_bytes = good_ticks = usual_size = 0
    while failures < MOST_FAILURES:
        try:
            for packet in track.container.demux(track.stream):
                failures, size = 0, packet.size
                # Frames of a constant bit rate differ by a byte at most, and need no closer look.
                if stray_bytes and size and not -2 < size - usual_size < 2:
                    stray, sound = stray_bytes(data := bytes(packet))
                    if stray:
                        if good_bytes and not any(mark in data for mark in TAG_MARKS) and not data.startswith(b"TAG"):
                            yield stray / good_bytes * good_ticks * tick
                        if sound:
                            yield _cut_down(packet, sound)
                        continue
                    usual_size = size
                    good_bytes, good_ticks = good_bytes + size, good_ticks + (packet.duration or 0)
                yield packet
            return
        except OSError as error:
            if not isinstance(error, av.FFmpegError):
                raise EarmarkError(f"{track.name}: reading failed: {error.strerror}; check the disk") from error
            failures += 1
        except av.FFmpegError:
            failures += 1
        yield 0.0


def _stray_in_mpeg(data: bytes) -> tuple[int, bytes]:
    """FFmpeg's parser leaves whatever is not a frame in front of the next frame."""
    for at in range(max(0, len(data) - LARGEST_MPEG_FRAME), len(data) - 3):
        if data[at] == 0xFF and data[at + 1] >= 0xE2 and (at == 0 or _mpeg_frame_size(data[at : at + 3]) == len(data) - at):
            return at, data[at:]
    return len(data), b""


def _mpeg_frame_size(header: bytes) -> int:
    version, layer, index, rate = header[1] >> 3 & 3, 4 - (header[1] >> 1 & 3), header[2] >> 4, header[2] >> 2 & 3
    if layer not in (2, 3) or index in (0, 15) or rate == 3:
        return 0
    if version < 3:
        kilobits = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
    elif layer == 3:
        kilobits = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
    else:
        kilobits = (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384)
    samples = 576 if version < 3 and layer == 3 else 1152
    hertz = (44100, 48000, 32000)[rate] >> (2, 2, 1, 0)[version]
    return samples * 125 * kilobits[index - 1] // hertz + (header[2] >> 1 & 1)


def _stray_in_adts(data: bytes) -> tuple[int, bytes]:
    """Each frame states its own length, so whatever else the packet holds is stray."""
    for at in (0, *range(max(1, len(data) - 8191), len(data) - 6)) if data[0] != 0xFF else (0,):
        if data[at : at + 2] in (b"\xff\xf1", b"\xff\xf9", b"\xff\xf0", b"\xff\xf8"):
            length = int.from_bytes(data[at + 3 : at + 6]) >> 5 & 0x1FFF
            if length == len(data) - at or (at == 0 and 7 <= length < len(data)):
                return len(data) - length, data[at : at + length]
    return len(data), b""


def _cut_down(packet: "av.Packet[Any]", data: bytes) -> "av.Packet[Any]":
    sound: av.Packet[Any] = av.Packet(len(data))
    sound.update(data)
    sound.stream, sound.time_base = packet.stream, packet.time_base
    sound.pts, sound.dts, sound.duration = packet.pts, packet.dts, packet.duration
    return sound
