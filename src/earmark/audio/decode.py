"""Decoding a track at its own rate, channels and bit depth."""

from collections.abc import Iterator

import av

from earmark.audio.clock import TOLERANCE, Run
from earmark.audio.container import Track, check_shape
from earmark.audio.packets import is_stamped, packets


def decode(track: Track, run_seconds: float = 5.0) -> Iterator[Run[av.AudioFrame]]:
    """Decoded frames, gathered into runs of about `run_seconds`, since each call on a frame costs.

    A run also ends where the timestamps jump, the format changes, or a packet is damaged.
    """
    decoder, stamped, origin = track.stream.codec_context, is_stamped(track), track.origin
    tick = float(track.stream.time_base or 0)
    fifo = av.AudioFifo()
    stamp: float | None = None
    count, full, rate = 0, 0.0, 1

    def flush() -> Iterator[Run[av.AudioFrame]]:
        nonlocal count
        if count:
            gathered, count = fifo.read(), 0
            assert gathered is not None
            yield Run(stamp, gathered.samples / rate, gathered)

    for packet in packets(track):
        if isinstance(packet, float):
            yield from flush()
            yield Run(None, packet, None)
            continue
        try:
            frames = decoder.decode(packet)
        except av.FFmpegError:
            yield from flush()
            yield Run(None, (packet.duration or 0) * tick, None)
            continue
        for frame in frames:
            time = None
            if stamped and (pts := frame.pts) is not None:
                time = pts * tick - origin
                if count and (stamp is None or abs(time - stamp - count / rate) > TOLERANCE):
                    yield from flush()
            frame.pts = None
            try:
                fifo.write(frame)
            except ValueError:  # Another rate, layout or sample format.
                yield from flush()
                fifo = av.AudioFifo()
                fifo.write(frame)
            if not count:
                stamp, rate = time, frame.sample_rate
                check_shape(track.name, rate, frame.layout.nb_channels)
                full = run_seconds * rate
            count += frame.samples
            if count >= full:
                yield from flush()
    yield from flush()
