"""How many bits a second lossy audio gets when it is encoded."""

from earmark.cutting.original import Original
from earmark.cutting.outputs import Output
from earmark.cutting.suffixes import LOSSY, is_lossless
from earmark.errors import EarmarkError

#: For each channel, where the recording is in another codec.
USUAL = {"mp3": 96_000, "aac": 96_000, "opus": 64_000, "mp2": 128_000, "ac3": 96_000, "eac3": 96_000}
HIGHEST, LOWEST = 256_000, 6_000
#: The share of the recording's size that is left to the audio. The rest is for the container and the encoder's aim.
SHARE = 0.93
#: The other codecs spend what the sound needs, which is within this factor of their aim.
VARYING = 1.6

_LOW_MPEG = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_MP2 = (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384)
#: The only kbit/s that these codecs know, at 32 kHz and above.
STEPS = {"mp3": (40, *_MP2[:-1]), "mp2": _MP2, "ac3": (*_MP2, 448, 512, 576, 640)}


def bit_rate_for(output: Output, codec: str, rate: int, channels: int) -> int:
    """As asked. Else the recording's own, or the usual one, but never so that the file outgrows the recording."""
    original, wanted = output.original, output.sound.bit_rate
    if codec not in LOSSY:
        if wanted:
            raise EarmarkError(f"{original.name}: is cut as {codec}, which takes no --bitrate; use -f mp3, m4a or opus")
        return 0
    if not wanted:
        wanted = USUAL[codec] * channels
        if not is_lossless(original) and all(original.weight):
            bits, seconds = original.weight
            own = bits / seconds * channels / max(channels, original.track.stream.channels)
            wanted = round(own if codec == original.codec else max(own, wanted))
            if output.seconds <= seconds + 1:  # What is joined from several recordings may be longer than the first.
                exact = codec == original.codec and codec in STEPS
                wanted = min(wanted, round((1 if exact else SHARE) * bits / output.seconds))
    return _possible(wanted, codec, rate, channels)


def has_bit_rate(sound: Original, wanted: int) -> bool:
    """Whether asking for `wanted` may have given this file."""
    stream, (bits, seconds) = sound.track.stream, sound.weight
    aim = _possible(wanted, sound.codec, stream.rate, stream.channels) * seconds
    leeway = 1.05 if sound.codec in STEPS else VARYING
    return aim / leeway <= bits <= aim * leeway


def _possible(wanted: int, codec: str, rate: int, channels: int) -> int:
    if codec in STEPS:
        steps = _LOW_MPEG if rate < 32_000 else STEPS[codec]
        return 1000 * max((step for step in steps if step * 990 <= wanted), default=min(steps))
    return min(max(wanted, LOWEST * channels), HIGHEST * channels)
