"""Reading a file from the middle, so that each sample is what, and where, it would be in one pass."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av

from earmark._util.blocks import tapped
from earmark.audio.clock import LONGEST_OVERLAP, TOLERANCE
from earmark.audio.codecs import RESTART_LEAD, Feed, decode, forgetful
from earmark.audio.container import BUFFER_BYTES, Track
from earmark.audio.demux import FIRST_OGG_PAGE, Packet
from earmark.audio.packets import bundled_packets
from earmark.audio.recording import Placed, Recording
from earmark.errors import EarmarkError

#: Seconds before the start: the first packet that is decoded, and the first whose sound is kept.
RUN_UP, LEAD = RESTART_LEAD + 1, 0.5
#: Not every container lands before the time that it is asked for.
SEEK_MARGIN = 3.0
#: Audio that ends this many seconds before its header says may have been lost by seeking.
END_MARGIN = 5.0
#: Their frames differ in length. All others lie on a grid, which is more exact than their timestamps.
UNEVEN_CODECS = ("pcm", "vorbis")


class Seeker:
    """An open track. It serves many parts, since FFmpeg keeps what it has learnt of where the packets lie."""

    def __init__(self, track: Track) -> None:
        self.track, self.tick = track, float(track.stream.time_base or 0)
        first = next(track.container.decode(track.stream))
        #: The byte that the last seek led to, if FFmpeg tells.
        self.landed = 0
        self.first_samples, self.first_stamp = first.samples, self._stamp(first)
        is_moved = track.is_stamped and abs(self.first_stamp) > TOLERANCE and self.first_stamp >= -LONGEST_OVERLAP
        #: Where the clock puts the first frame.
        self.first_place = round(self.first_stamp * first.sample_rate) / first.sample_rate if is_moved else 0.0

    def _stamp(self, timed: av.AudioFrame | Packet) -> float:
        return (timed.pts or 0) * self.tick - self.track.origin

    def frames_from(self, start: float) -> Iterator[Placed]:
        """Placed in seconds after `start`. Damage or a jump is an error: only one pass can tell what it means."""
        track = self.track
        track.container.seek(round((track.origin + start - RUN_UP - SEEK_MARGIN) / self.tick), stream=track.stream)
        decoder, source = forgetful(track), bundled_packets(track, track.origin + start, midway=True)
        last: av.AudioFrame | None = None
        self.landed = track.bundled_bytes = 0
        for packet in source:
            if isinstance(packet, av.Packet) and (early := start - self._stamp(packet)) <= RUN_UP:
                self.landed = self.landed or packet.pos or 0
                with suppress(av.FFmpegError):  # The first packets may lean on earlier ones.
                    last = frames[-1] if (frames := decoder(packet)) else None
                    if last and early <= LEAD:
                        break
        if last is None or self._stamp(last) > start:
            return
        counted, latest = self._samples_through(last) / last.sample_rate, deque[object](maxlen=2)
        feed = Feed(tapped(source, latest.append), self.first_stamp + counted)
        for run in decode(track, decoder=decoder, feed=feed):
            if run.content is None or (track.is_stamped and abs((run.stamp or 0) - self.first_stamp - counted) > 1e-3):
                raise EarmarkError(f"{track.name}: is damaged, or its clock jumps")
            yield self.first_place + counted - start, run.content
            counted += run.seconds
        if not self._is_the_end(self.first_place + counted, latest):
            raise EarmarkError(f"{track.name}: may go on, as in a stream that seeking has hidden")

    def _is_the_end(self, seconds: float, latest: Iterable[object]) -> bool:
        track = self.track
        if track.container.format.name == "ogg":  # The header of a chained file tells nothing of its later links.
            with Path(track.name).open("rb") as file:
                file.seek(max((packet.pos or 0 for packet in latest if isinstance(packet, av.Packet)), default=0))
                rest = file.read(BUFFER_BYTES)
            return len(rest) < BUFFER_BYTES and FIRST_OGG_PAGE not in rest
        claimed = track.stream.duration * self.tick if track.stream.duration else track.expected_seconds
        return not track.is_stamped or seconds > (claimed or 0) - END_MARGIN

    def _samples_through(self, frame: av.AudioFrame) -> int:
        """From the track's start to the end of `frame`."""
        before = round((self._stamp(frame) - self.first_stamp) * frame.sample_rate)
        if self.tick * frame.sample_rate > 1.01 or not self.track.codec.startswith(UNEVEN_CODECS):
            before = self.first_samples + round((before - self.first_samples) / frame.samples) * frame.samples
        return before + frame.samples


class Remainder(Recording):
    """A recording from `start` seconds on."""

    def __init__(self, seeker: Seeker, start: float, channel: int | None) -> None:
        super().__init__(seeker.track.name, {"channel": channel}, overlap=lambda: False)
        self.seeker, self._start = seeker, start

    def _frames(self, source: object) -> Iterator[Placed]:
        return self.seeker.frames_from(self._start)
