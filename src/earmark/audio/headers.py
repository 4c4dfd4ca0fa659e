"""The frame headers of codecs that are stored bare, with no container to give sizes and times."""

from collections.abc import Callable
from typing import NamedTuple

HEADER_BYTES = 7
LARGEST_FRAME = 8191


class Header(NamedTuple):
    size: int
    samples: int
    rate: int
    #: Equal for frames of the same rate and channels.
    kind: tuple[int, ...]


HeaderReader = Callable[[bytes], Header | None]

_LOW_RATE_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
#: By (whether it is MPEG-1, layer).
MPEG_KILOBITS = {
    (True, 1): tuple(range(32, 449, 32)),
    (True, 2): (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    (True, 3): (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
    (False, 1): (32, 48, 56, 64, 80, 96, 112, 128, 144, 160, 176, 192, 224, 256),
    (False, 2): _LOW_RATE_KILOBITS,
    (False, 3): _LOW_RATE_KILOBITS,
}
ADTS_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350)
AC3_KILOBITS = (*MPEG_KILOBITS[True, 3], 384, 448, 512, 576, 640)
AC3_RATES = (48000, 44100, 32000)


def mpeg(data: bytes) -> Header | None:
    if len(data) < HEADER_BYTES or data[0] != 0xFF or data[1] < 0xE0:
        return None
    version, layer, index, rate = data[1] >> 3 & 3, 4 - (data[1] >> 1 & 3), data[2] >> 4, data[2] >> 2 & 3
    if version == 1 or layer == 4 or index in (0, 15) or rate == 3:
        return None
    samples, slot = (384, 4) if layer == 1 else (576, 1) if layer == 3 and version < 3 else (1152, 1)
    hertz = (44100, 48000, 32000)[rate] >> (2, 2, 1, 0)[version]
    slots = samples * 125 * MPEG_KILOBITS[version == 3, layer][index - 1] // (hertz * slot) + (data[2] >> 1 & 1)
    return Header(slots * slot, samples, hertz, (layer, hertz, data[3] >= 0xC0))


def adts(data: bytes) -> Header | None:
    if len(data) < HEADER_BYTES or data[0] != 0xFF or data[1] & 0xF6 != 0xF0:
        return None
    size, rate = int.from_bytes(data[3:6]) >> 5 & 0x1FFF, data[2] >> 2 & 15
    if size < HEADER_BYTES or rate >= len(ADTS_RATES):
        return None
    return Header(size, 1024 * (1 + (data[6] & 3)), ADTS_RATES[rate], (data[2] & 0xFD, data[3] >> 6))


def ac3(data: bytes) -> Header | None:
    """Enhanced AC-3 too."""
    if len(data) < HEADER_BYTES or data[:2] != b"\x0b\x77" or data[4] >= 0xC0:
        return None
    hertz, code = AC3_RATES[data[4] >> 6], data[4] & 63
    if data[5] >> 3 > 10:
        samples = 256 * (1, 2, 3, 6)[code >> 4]
        return Header(2 * (1 + (int.from_bytes(data[2:4]) & 0x7FF)), samples, hertz, (hertz, code))
    if code >> 1 >= len(AC3_KILOBITS):
        return None
    words = AC3_KILOBITS[code >> 1] * 96000 // hertz + (code & 1 if hertz == 44100 else 0)
    return Header(2 * words, 1536, hertz, (hertz, data[6] >> 5))


def opus(data: bytes) -> Header:
    """Opus always lies in a container, but only its own first bytes give its length exactly."""
    config = data[0] >> 3
    tenths = (100, 200, 400, 600) if config < 12 else (100, 200) * 2 if config < 16 else (25, 50, 100, 200)
    frames = (1, 2, 2, int.from_bytes(data[1:2]) & 63)[data[0] & 3]
    return Header(len(data), frames * tenths[config & 3] * 48 // 10, 48000, ())


#: By the codec's name.
HEADER_READERS: dict[str, HeaderReader] = {"mp1": mpeg, "mp2": mpeg, "mp3": mpeg, "aac": adts, "ac3": ac3, "eac3": ac3}
