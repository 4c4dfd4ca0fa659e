"""Whether browsers play a file, and at the times that its timeline gives."""

from collections import Counter
from pathlib import Path

from earmark.audio import wav
from earmark.audio.container import Track, open_track
from earmark.audio.packets import packets

#: By FFmpeg's name for a container: the suffixes and the codecs that browsers take in it.
PLAYABLE = {
    "wav": ({".wav"}, {"pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_f32le"}),
    "mp3": ({".mp3"}, {"mp3"}),
    "flac": ({".flac"}, {"flac"}),
    "ogg": ({".ogg", ".oga", ".opus"}, {"opus", "vorbis"}),
    "mov": ({".m4a", ".m4b", ".mp4", ".m4v"}, {"aac"}),
    "matroska": ({".webm", ".weba"}, {"opus", "vorbis"}),
}
RATES, MOST_CHANNELS = range(8_000, 192_001), 6
#: Encoders pad both ends, so a header's length may be off by this many seconds and still be true.
PADDING = 0.25
#: Timestamps are rounded. Only a disagreement of more seconds than this counts.
JITTER = 0.04

BROKEN = "it has dropouts or damage, after which a browser's clock is off"
WRONG_LENGTH = "its header does not give its true length"


def obstacle(path: Path, track_number: int | None) -> str | None:
    """Why a page cannot play `path` itself, or None if it can. This reads packets, and decodes none."""
    with open_track(path, track_number) as track:
        container, decoder = track.container.format.name.split(",")[0], track.stream.codec_context
        suffixes, codecs = PLAYABLE.get(container, (set(), set()))
        if path.suffix.lower() not in suffixes or track.codec not in codecs:
            return f"not every browser plays {track.codec} in a file named *{path.suffix}"
        if decoder.sample_rate not in RATES or decoder.channels > MOST_CHANNELS:
            return "not every browser plays its sample rate and channels"
        if len(track.container.streams.audio) > 1:
            return "it has several audio tracks, and a page cannot choose among them"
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
    end, first_size, next_byte = 0.0, 0, None
    for packet in packets(track):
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
            # Browsers seek in an MP3 by proportion. Even an index has only 100 rough entries.
            first_size = first_size or packet.size
            if abs(packet.size - first_size) > 1 or next_byte not in (None, packet.pos):
                return "its bit rate varies, and browsers seek to the wrong place in such an MP3"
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
