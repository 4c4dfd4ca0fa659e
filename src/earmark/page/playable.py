"""Whether browsers play a file, and at the times that its timeline gives."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from earmark.audio import wav
from earmark.audio.bundles import Bundle
from earmark.audio.container import Track, open_track, video_in
from earmark.audio.packets import bundled_packets
from earmark.options import Reading

#: By FFmpeg's name for a container: the suffixes and the codecs that browsers take in it.
PLAYABLE = {
    "wav": ({".wav"}, {"pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le"}),
    "mp3": ({".mp3"}, {"mp3"}),
    "flac": ({".flac"}, {"flac"}),
    "ogg": ({".ogg", ".oga", ".opus"}, {"opus", "vorbis"}),
    "mov": ({".m4a", ".m4b", ".mp4", ".m4v"}, {"aac"}),
    "matroska": ({".webm", ".weba"}, {"opus", "vorbis"}),
}
PICTURE_CODECS, PIXEL_FORMATS = {"h264", "vp8", "vp9", "av1"}, {"yuv420p", "yuvj420p"}
RATES, MOST_CHANNELS = range(8_000, 192_001), 6
#: Encoders pad both ends, so a header's length may be off by this many seconds and still be true.
PADDING = 0.25
#: Timestamps are rounded. Only a disagreement of more seconds than this counts.
JITTER = 0.04

BROKEN = "it has dropouts or damage, after which a browser's clock is off"
#: Browsers seek in an MP3 by proportion. Even an index has only 100 rough entries.
VARYING = "its bit rate varies, and browsers seek to the wrong place in such an MP3"
WRONG_LENGTH = "its header does not give its true length"
#: A page knows its file again by this many bytes from the middle.
SAMPLE_BYTES = 1 << 16


@dataclass(frozen=True)
class Playback:
    """How a page plays a recording."""

    #: Why it needs a preview. None if it plays the recording itself.
    obstacle: str | None = None
    #: The length that a browser gives the recording, if it plays it: a picture may outlast the sound.
    seconds: float | None = None
    #: "video" if browsers show its picture, "stills" if they do not, and None if it has none.
    picture: str | None = None
    #: Of the file that is played: where its sample starts and ends, and the sample's Adler-32 checksum.
    sample: tuple[int, int, int] | None = None

    def sampled(self, played: Path) -> "Playback":
        with played.open("rb") as file:
            start = file.seek(played.stat().st_size // 2)
            content = file.read(SAMPLE_BYTES)
        return replace(self, sample=(start, start + len(content), zlib.adler32(content)))


def playback_of(path: Path, reading: Reading) -> Playback:
    """This reads packets, and decodes none."""
    with open_track(path, reading.get("track")) as track:
        obstacle, picture = _obstacle(path, track, reading.get("channel")), video_in(track.container)
        seconds = None if obstacle else track.expected_seconds
        if picture is None:
            return Playback(obstacle, seconds)
        coded = picture.codec_context
        shown = not obstacle and coded.codec.canonical_name in PICTURE_CODECS and coded.pix_fmt in PIXEL_FORMATS
        return Playback(obstacle, seconds, "video" if shown else "stills")


def _obstacle(path: Path, track: Track, channel: int | None) -> str | None:
    container, decoder = track.container.format.name.split(",")[0], track.stream.codec_context
    suffixes, codecs = PLAYABLE.get(container, (set(), set()))
    if path.suffix.lower() not in suffixes or track.codec not in codecs:
        return f"not every browser plays {track.codec} in a file named *{path.suffix}"
    if decoder.sample_rate not in RATES or decoder.channels > MOST_CHANNELS:
        return "not every browser plays its sample rate and channels"
    if len(track.container.streams.audio) > 1:
        return "it has several audio tracks, and a page cannot choose among them"
    if channel and decoder.channels > 1:
        return f"only its channel {channel} is to be heard"
    return _wav_obstacle(path) if container == "wav" else _clock_obstacle(track)


def _wav_obstacle(path: Path) -> str | None:
    with path.open("rb") as file:
        head = file.read(wav.HEAD_BYTES)
        if not head.startswith(b"RIFF"):
            return "not every browser plays this kind of WAV"
        end = file.seek(wav.declared_end(head) or 0)
        whole = 0 < end <= path.stat().st_size and wav.is_trailer(file.read(wav.TRAILER_BYTES))
        return None if whole else WRONG_LENGTH


def _clock_obstacle(track: Track) -> str | None:
    codec, tick = track.codec, float(track.stream.time_base or 0)
    durations: Counter[int] = Counter()
    end, duration, first_size, next_byte = 0.0, 0, 0, None
    for packet in bundled_packets(track):
        if isinstance(packet, Bundle):  # It follows the packet before it, with frames that last as long.
            sizes = [len(frame) for frame in packet.frames]
            if max(sizes) - 1 > first_size or min(sizes) + 1 < first_size:
                return VARYING
            end, next_byte = end + len(sizes) * duration * tick, track.bundled_bytes
            continue
        if isinstance(packet, float) or packet.is_corrupt:
            return BROKEN
        if not packet.size or packet.pts is None:
            continue
        start, duration = packet.pts * tick, packet.duration or 0
        if not durations and track.is_stamped and max(start, abs(track.origin)) > JITTER:
            return "its sound does not start at 0, where browsers disagree on the time"
        if durations and abs(start - end) > JITTER:
            return BROKEN
        if codec == "mp3":
            first_size = first_size or packet.size
            if abs(packet.size - first_size) > 1 or next_byte not in (None, packet.pos):
                return VARYING
            next_byte = (packet.pos or 0) + packet.size
        durations[duration] += 1
        end = start + duration * tick
    if codec == "aac" and durations:
        # MP4 cannot hold a gap: it stretches the packet before it.
        usual = durations.most_common(1)[0][0]
        if sum((duration - usual) * count for duration, count in durations.items()) * tick > JITTER:
            return BROKEN
    if track.is_stamped and track.container.streams.video:  # The picture may outlast the sound.
        return None
    return WRONG_LENGTH if abs(end - (track.expected_seconds or 0)) > PADDING else None
