"""A track's packets, with the damage between them accounted for."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import cast

from earmark.audio.bundles import Bundle, bundles_after, can_bundle
from earmark.audio.container import Track
from earmark.audio.demux import Packet, demux, packet_of
from earmark.audio.headers import HEADER_BYTES, HEADER_READERS, LARGEST_FRAME, Header, HeaderReader

TAG = re.compile(rb"ID3[\x02-\x04]\0|APETAGEX|LYRICSBEGIN|^TAG")
SYNC = re.compile(rb"[\xff\x0b]")
#: Garbage holds what looks like a frame here and there, but never this many in a row.
CONVINCING_FRAMES = 3


def packets(track: Track) -> Iterator[Packet | float]:
    """Packets in order, and in place of damage the seconds that it took: 0 if timestamps will tell."""
    return cast(Iterator[Packet | float], bundled_packets(track, math.inf))


def bundled_packets(track: Track, since: float = 0.0, *, midway: bool = False) -> Iterator[Packet | Bundle | float]:
    """The same, but from the timestamp `since` on, in seconds, many frames may come as one.

    `midway` says that the container was told to seek.
    """
    demuxed, tick = demux(track, midway), float(track.stream.time_base or 0)
    read_header = None if track.is_stamped else HEADER_READERS.get(track.codec)

    def bundled(packet: Packet) -> Iterable[Bundle]:
        return bundles_after(packet, track, demuxed) if (packet.pts or 0) * tick >= since else ()

    if not read_header:
        return demuxed
    return _sound_frames(demuxed, read_header, bundled if since < math.inf and can_bundle(track) else None)


def _sound_frames(
    demuxed: Iterator[Packet | float], read_header: HeaderReader, bundled: Callable[[Packet], Iterable[Bundle]] | None
) -> Iterator[Packet | Bundle | float]:
    """With no timestamps to go by, bytes that are neither frames nor tags last as long as frames would."""
    usual: Header | None = None
    usual_sizes: set[int] = set()
    good_bytes = good_frames = stray_bytes = 0
    doubted: list[tuple[Header, Packet]] = []
    tagged = False
    for packet in demuxed:
        if isinstance(packet, float):
            yield packet
            continue
        size = packet.size
        if size in usual_sizes:  # Nearly every packet: it needs no closer look.
            good_bytes += size
            good_frames += 1
            yield packet
            for bundle in bundled(packet) if bundled else ():
                usual_sizes.update(sizes := list(map(len, bundle.frames)))
                good_bytes += sum(sizes)
                good_frames += len(sizes)
                yield bundle
            continue
        if not size:
            continue
        data = bytes(packet)
        header, start, end = _find_frame(data, read_header)
        if start or not header or (doubted and header.kind != doubted[0][0].kind):
            stray_bytes += start + sum(held.size for _, held in doubted)
            tagged = tagged or any(TAG.search(part) for part in (data[:start], *(bytes(held) for _, held in doubted)))
            doubted = []
        if header:
            doubted.append((header, packet if end - start == size else packet_of(data[start:end], packet.stream)))
            undisturbed = stray_bytes < header.size and (usual is None or header.kind == usual.kind)
            if undisturbed or len(doubted) == CONVINCING_FRAMES:
                if usual and not tagged and (lost := round(stray_bytes * good_frames / good_bytes)):
                    yield lost * usual.samples / usual.rate
                if usual and header.kind != usual.kind:
                    good_bytes = good_frames = 0
                good_bytes += sum(held.size for _, held in doubted)
                good_frames += len(doubted)
                yield from (held for _, held in doubted)
                usual, doubted, stray_bytes, tagged = header, [], 0, False
                usual_sizes.add(end - start)
        if end < size:
            stray_bytes += size - end + sum(held.size for _, held in doubted)
            tagged, doubted = tagged or bool(TAG.search(data[end:])), []
        if doubted or stray_bytes:
            usual_sizes.clear()
    if stray_bytes > LARGEST_FRAME and not tagged:  # Less is just a recording that stopped in mid-frame.
        yield 0.0


def _find_frame(data: bytes, read_header: HeaderReader) -> tuple[Header | None, int, int]:
    """The frame in a packet, and its bounds. FFmpeg's parsers leave stray bytes in front of it or behind it."""
    first = read_header(data)
    if first and first.size <= len(data):
        end = first.size
        while (more := read_header(data[end : end + HEADER_BYTES])) and end + more.size <= len(data):
            end += more.size  # Enhanced AC-3 puts further channels into further frames.
        return first, 0, end
    for sync in SYNC.finditer(data, max(0, len(data) - LARGEST_FRAME)):
        at = sync.start()
        if (header := read_header(data[at : at + HEADER_BYTES])) and at + header.size == len(data):
            return header, at, len(data)
    return None, len(data), len(data)
