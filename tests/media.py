"""Small recordings for tests, made with PyAV alone."""

import io
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

CODECS = {
    ".aac": "aac",
    ".ac3": "ac3",
    ".aiff": "pcm_s16be",
    ".eac3": "eac3",
    ".flac": "flac",
    ".m4a": "aac",
    ".mka": "flac",
    ".mkv": "flac",
    ".mp2": "mp2",
    ".mp3": "libmp3lame",
    ".mp4": "aac",
    ".ogg": "vorbis",
    ".opus": "libopus",
    ".ts": "mp2",
    ".wav": "pcm_s16le",
    ".webm": "libopus",
    ".wma": "wmav2",
    ".wv": "wavpack",
}
QUICK = {
    "aac": {"aac_coder": "fast"},
    "libmp3lame": {"compression_level": "9"},
    "libopus": {"compression_level": "0"},
    "vorbis": {"strict": "experimental"},
}


def sound(seconds: float, rate: int = 48000, channels: int = 2, seed: int = 0) -> np.ndarray:
    """[samples x channels] of noise below 1.5 kHz: it never repeats, and is the same sound at every rate."""
    count, bins = round(seconds * rate), round(seconds * 1500)
    spectrum = np.exp(2j * np.pi * np.random.default_rng(seed).random(bins))
    spectrum[: bins // 15] = 0
    mono = np.fft.irfft(spectrum, count)
    return (0.15 * mono[:, None] / mono.std() * np.linspace(1, 0.7, channels)).astype(np.float32)


def write(
    path: Path,
    samples: np.ndarray,
    rate: int = 48000,
    codec: str | None = None,
    *,
    layout: str | None = None,
    sample_format: str | None = None,
    bit_rate: int = 0,
    codec_options: dict[str, str] | None = None,
    muxer: str | None = None,
    options: dict[str, str] | None = None,
    tags: dict[str, str] | None = None,
    clock: Callable[[float], float] | None = None,
    video_seconds: int = 0,
    cover: bool = False,
) -> Path:
    """Encode `samples`. `clock` turns each packet's true time into the time that it is stamped with."""
    codec = codec or CODECS[path.suffix.lower()]
    layout = layout or f"{samples.shape[1]}c"
    with av.open(str(path), "w", muxer, container_options=options, metadata_errors="surrogateescape") as container:
        container.metadata.update(tags or {})
        settings = QUICK.get(codec, {}) | (codec_options or {})
        stream = container.add_stream(codec, rate, settings, layout=layout, bit_rate=bit_rate)
        stream.format = sample_format or stream.format
        packets = _pictures(container, video_seconds, cover) if video_seconds or cover else []
        container.start_encoding()
        for packet in encode(stream, samples):
            if clock:
                packet.pts = packet.dts = round(clock(float(packet.pts * packet.time_base)) / packet.time_base)
            packets.append(packet)
        container.mux(sorted(packets, key=lambda packet: packet.pts * packet.time_base))
    return path


def encode(stream: av.AudioStream, samples: np.ndarray) -> list[av.Packet]:
    packets = []
    for start in range(0, len(samples), 4096):
        block = np.ascontiguousarray(samples[start : start + 4096], np.float32)
        frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", stream.layout.name)
        frame.sample_rate, frame.pts, frame.time_base = stream.rate, start, Fraction(1, stream.rate)
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def _pictures(container: av.container.OutputContainer, seconds: int, cover: bool) -> list[av.Packet]:
    codec, pixels = ("png", "rgb24") if cover else ("mpeg4", "yuv420p")
    stream = container.add_stream(codec, 5, width=16, height=16, pix_fmt=pixels)
    if cover:
        stream.disposition = av.stream.Disposition.attached_pic
    frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
    packets = []
    for frame.pts in range(5 * seconds or 1):
        packets += stream.encode(frame)
    return packets + stream.encode(None)


def loop(source: Path, path: Path, times: int) -> float:
    """Repeat a file's packets into a long file, without encoding. Gives the seconds of one round."""
    with av.open(str(source)) as short, av.open(str(path), "w") as long:
        stream = long.add_stream_from_template(short.streams.audio[0])
        packets = [packet for packet in short.demux(audio=0) if packet.size][:-1]  # The last is padded.
        tick, start, step = packets[0].time_base, packets[0].pts, packets[1].duration
        contents = [bytes(packet) for packet in packets]
        for number, content in enumerate(contents * times):
            packet = av.Packet(content)
            packet.stream, packet.time_base, packet.duration = stream, tick, step
            packet.pts = packet.dts = start + number * step
            long.mux(packet)
    return float(len(packets) * step * tick)


def decoded(path: Path) -> tuple[np.ndarray, int]:
    """[samples x channels] and the rate, by plain decoding that knows nothing of Earmark."""
    with av.open(str(path), metadata_errors="replace") as container:
        frames = list(container.decode(audio=0))
    blocks = [f.to_ndarray().T if f.format.is_planar else f.to_ndarray().reshape(f.samples, -1) for f in frames]
    return np.concatenate(blocks), frames[0].sample_rate


def locate(part: np.ndarray, whole: np.ndarray, rate: int) -> float:
    """The second at which `part` starts in `whole`, by correlation. Fails if it is not there."""
    part, whole = (np.asarray(x if x.ndim == 1 else x[:, 0], np.float64) for x in (part, whole))
    size = 1 << (len(whole) + len(part)).bit_length()
    products = np.fft.irfft(np.fft.rfft(whole, size) * np.fft.rfft(part, size).conj())[: len(whole)]
    at = int(np.abs(products).argmax())
    there = whole[at : at + len(part)]
    assert abs(products[at]) > 0.7 * np.linalg.norm(part) * np.linalg.norm(there), "the sound is not there"
    return at / rate


def overwrite(path: Path, start: float, end: float, *, garbage: bool) -> Path:
    """Destroy the bytes between two fractions of a file."""
    data = bytearray(path.read_bytes())
    first, last = int(start * len(data)), int(end * len(data))
    data[first:last] = np.random.default_rng(1).bytes(last - first) if garbage else bytes(last - first)
    path.write_bytes(data)
    return path


@contextmanager
def piped(data: bytes) -> Iterator[io.BufferedReader]:
    """A real pipe that delivers `data` in uneven pieces."""
    reading, writing = os.pipe()

    def feed() -> None:
        random, at = np.random.default_rng(2), 0
        with suppress(BrokenPipeError), io.FileIO(writing, "w") as pipe:
            while at < len(data):
                at += pipe.write(data[at : at + random.choice([3, 700, 9000, 50000])])

    threading.Thread(target=feed, daemon=True).start()
    with os.fdopen(reading, "rb") as pipe:
        yield pipe


def heard_at(samples: np.ndarray, true_time: float, original: np.ndarray) -> float:
    """Where in 16 kHz `samples` the quarter second that starts at `true_time` of 16 kHz `original` lies."""
    start = round(true_time * 16000)
    return locate(original[start : start + 4000], samples, 16000)
