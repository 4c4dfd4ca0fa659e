"""Decoding a track at its own rate, channels and bit depth."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

import av

from earmark.audio.bundles import Bundle, can_bundle
from earmark.audio.clock import TOLERANCE, Run
from earmark.audio.container import Track, check_shape
from earmark.audio.demux import Packet
from earmark.audio.packets import packets

#: A run of many channels at a high rate is kept to this many values.
LARGEST_RUN = 1 << 21
#: Each step takes this many packets at a time, so that both its code and their samples stay in the processor's cache.
BATCH = 16
#: These add noise or dither, which depends on all that the decoder has done before.
NOISY_CODECS = frozenset({"aac", "aac_latm", "ac3", "eac3", "mp2"})
#: For those a new decoder takes over this often, after a run-up of so many seconds.
RESTART_SECONDS, RESTART_LEAD = 81.92, 1.0


class Frame(Protocol):
    pts: int | None

    @property
    def samples(self) -> int: ...
    @property
    def sample_rate(self) -> int: ...


F = TypeVar("F", bound=Frame)
F_contra = TypeVar("F_contra", bound=Frame, contravariant=True)
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Fifo(Protocol[F_contra, T_co]):
    def write(self, frame: F_contra) -> None:
        """Raises ValueError for a frame of another rate, layout or sample format."""

    def read(self) -> T_co | None:
        """All that was written since the last call."""


Decoder = Callable[[Packet], Sequence[av.AudioFrame]]


class Feed(NamedTuple):
    """A track's packets. If it is taken up midway, also the stamp that the next frame should have."""

    packets: Iterator[Packet | Bundle | float]
    stamp: float | None = None


def forgetful(track: Track) -> Decoder:
    """A decoder whose samples do not depend on where it began, so that a file can be read in parts."""
    if can_bundle(track):
        return track.new_decoder().decode  # The stream's own is reset by each seek.
    if track.codec not in NOISY_CODECS:
        # Only the packets of a chained Ogg file may belong to another decoder, and the look-up costs.
        return Packet.decode if track.container.format.name == "ogg" else track.stream.codec_context.decode
    tick, origin = float(track.stream.time_base or 0), track.origin
    current = track.stream.codec_context
    successor: av.AudioCodecContext | None = None

    def decoded(packet: Packet) -> Sequence[av.AudioFrame]:
        nonlocal current, successor
        time = packet.pts and packet.pts * tick - origin
        if time and time > 0 and time % RESTART_SECONDS > RESTART_SECONDS - RESTART_LEAD:
            trainee, successor, frames = successor or track.new_decoder(), None, current.decode(packet)
            with suppress(av.FFmpegError):  # The stream's settings may have changed since its header.
                successor = trainee if frames and _shapes(trainee.decode(packet)) == _shapes(frames) else None
            return frames
        if successor and time:
            current, successor = successor, None
        return current.decode(packet)

    return decoded


def _shapes(frames: Sequence[av.AudioFrame]) -> list[tuple[int, int, str]]:
    return [(frame.samples, frame.sample_rate, frame.layout.name) for frame in frames]


def decode(
    track: Track, run_seconds: float = 5.0, decoder: Decoder = Packet.decode, feed: Feed | None = None
) -> Iterator[Run[av.AudioFrame]]:
    run_seconds = min(run_seconds, LARGEST_RUN / max(1, track.stream.sample_rate * track.stream.channels))
    for run in gather(track, decoder, av.AudioFifo, run_seconds, feed):
        if run.content:
            check_shape(track.name, run.content.sample_rate, run.content.layout.nb_channels)
        yield run


def _decoded(
    source: Iterator[Packet | Bundle | float], frames_of: Callable[[Packet], Sequence[F]], batch: int
) -> Iterator[Sequence[F] | float | None]:
    """Each packet's frames, None if it is damaged, or the seconds lost between packets."""
    while waiting := list(islice(source, batch)):
        results: list[Sequence[F] | float | None] = []
        for packet in waiting:
            if isinstance(packet, Bundle):
                results += packet.decoded(frames_of)
                continue
            try:
                results.append(packet if isinstance(packet, float) else frames_of(packet))
            except av.FFmpegError:
                results.append(None)
        yield from results


def gather(
    track: Track,
    frames_of: Callable[[Packet], Sequence[F]],
    new_fifo: Callable[[], Fifo[F, T]],
    run_seconds: float,
    feed: Feed | None = None,
) -> Iterator[Run[T]]:
    """The track's frames in runs of about `run_seconds`, since each later call on a frame costs.

    A run also ends where the timestamps jump, the format changes, or a packet is damaged. Only a
    jump brings a new stamp: other runs count on from the last, so `run_seconds` moves no sound.
    """
    stamped, origin, tick = track.is_stamped, track.origin, float(track.stream.time_base or 0)
    fifo = new_fifo()
    frame: F | None = None
    stamp = feed.stamp if feed and stamped else None
    count, full, rate = 0, 0.0, 1

    def flush() -> Iterator[Run[T]]:
        nonlocal count, stamp
        if count:
            run = Run(stamp, count / rate, fifo.read())
            count, stamp = 0, None if stamp is None else stamp + run.seconds
            yield run

    def lose(seconds: float) -> Iterator[Run[T]]:
        nonlocal stamp
        yield from flush()
        stamp = None
        yield Run(None, seconds, None)

    batch = 1 if run_seconds < 1 or (feed and can_bundle(track)) else BATCH
    for frames in _decoded(feed.packets if feed else packets(track), frames_of, batch):
        if frames is None or isinstance(frames, float):
            yield from lose((frame.samples / rate if frame else 0.0) if frames is None else frames)
            continue
        for frame in frames:
            if stamped and (pts := frame.pts) is not None:
                time = pts * tick - origin
                if stamp is None or abs(time - stamp - count / rate) > TOLERANCE:
                    yield from flush()
                    stamp = time
            frame.pts = None
            try:
                fifo.write(frame)
            except ValueError:
                yield from flush()
                fifo = new_fifo()
                fifo.write(frame)
            if not count:
                rate = frame.sample_rate or 1
                full = run_seconds * rate
            count += frame.samples
            if count >= full:
                yield from flush()
    yield from flush()
