"""`repeats`: whatever plays more than once, found with no example."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import IO, NamedTuple, Unpack

import numpy as np

from earmark.archive.database import DETAIL, Index, open_index
from earmark.archive.layers import stored_model
from earmark.audio.recording import Recording
from earmark.errors import EarmarkError, UsageError, attempt
from earmark.models.features.network import Network
from earmark.models.features.sketch import Detail, Sketchbook, Sketcher, detail_in
from earmark.models.model import load_model
from earmark.options import Narrowed, Progress, spelled_out
from earmark.searching.links import Link, Linker
from earmark.searching.plays import Span, copies, things
from earmark.searching.shelf import Shelf
from earmark.searching.sources import Searched, Sound, Sources
from earmark.segmenting.parts import scores_of
from earmark.timeline import Segment, Timeline
from earmark.vocabulary import COPY, REPEAT


class Repeats(Timeline[Segment]):
    """It knows every recording that was searched, and how long it is, also those in which nothing repeats."""

    def __init__(self, segments: Iterable[Segment], seconds: dict[str, float]) -> None:
        super().__init__(segments, max(seconds.values(), default=0.0))
        self.seconds = seconds

    def of_each(self) -> dict[str, Timeline[Segment]]:
        own = self.by_recording()
        return {name: Timeline(own.get(name, ()), seconds) for name, seconds in self.seconds.items()}


class Held(NamedTuple):
    """A recording whose detail waits on disk."""

    sound: Sound
    network: Network
    frames: int
    detail: Callable[[], Detail]


@spelled_out
def repeats(paths: Sources, **options: Unpack[Narrowed]) -> Timeline[Segment]:
    """Every play of each stretch of 2 s or more that plays at least twice, by recording and time.

    The plays of one thing share a label: `repeat 1` has the most air time, then `repeat 2`, and so on.
    Recordings that are copies of each other are not repeats: each gets one segment, `copy 1` and so on.

    Args:
        paths: One source as for `segment`, or paths of recordings, folders and indexes.
    """
    searched = Searched(paths, options)
    with ExitStack() as stack, TemporaryFile() as spool:
        everything = [*_indexed(searched, stack), *_heard(searched, spool)]
        # A recording that is named twice, say by its folder and by an index, is still only one.
        held = list({(os.path.realpath(each.sound.name), *each.sound[2:]): each for each in everything}.values())
        if not held:
            return Repeats([], {})
        if len({(each.network.spectrum, each.network.stride) for each in held}) > 1:
            raise UsageError("these were heard by models whose fingerprints differ; index them with one model")
        shelf = Shelf([each.frames for each in held], held[0].network.hop)
        links, sounding = _links(held, shelf, None if searched.has_audio else options.get("progress"))
    firsts = copies(links, shelf, sounding)

    def is_between_copies(link: Link) -> bool:
        one, other = shelf.holding(link.start), shelf.holding(link.other)
        return one != other and firsts[one] == firsts[other]

    found = things([link for link in links if not is_between_copies(link)], shelf)
    sounds = [each.sound for each in held]
    placed = [*_copy_segments(firsts, sounds), *_play_segments(found, shelf, sounds)]
    placed.sort(key=lambda pair: (pair[0], pair[1].start))
    return Repeats((segment for _, segment in placed), {sound.name: sound.seconds for sound in sounds})


def _indexed(searched: Searched, stack: ExitStack) -> Iterator[Held]:
    on_error = searched.options.get("on_error")
    for name in searched.indexes:
        with attempt(on_error):
            archive = stack.enter_context(open_index(name))
            archive.require(DETAIL, on_error, searched.covers)
            network = stored_model(archive.models().listener, name).network
            for key in filter(lambda key: searched.covers(archive.shown(key)), archive.recordings()):
                if row := archive.row("details", "seconds, track, channel, length(music)", key):
                    yield Held(
                        Sound(archive.shown(key), *row[:3]), network, row[3], partial(_stored, archive, key, row[3])
                    )


def _stored(archive: Index, key: str, frames: int) -> Detail:
    row = archive.row("details", "words, music", key)
    if row is None or len(row[1]) != frames:
        raise EarmarkError(f"{archive.path}: {archive.shown(key)} was indexed anew during the search; search again")
    return detail_in(*row)


def _heard(searched: Searched, spool: IO[bytes]) -> Iterator[Held]:
    if searched.has_audio:
        network = load_model(searched.options.get("model")).network
        for sound, detail in searched.each(partial(_listen, Sketcher(network))):
            yield Held(sound, network, len(detail.music), partial(_spooled, spool, spool.tell()))
            for array in detail:
                np.save(spool, array)


def _listen(sketcher: Sketcher, recording: Recording) -> tuple[Sound, Detail]:
    book = Sketchbook(sketcher.network).filled(scores_of(recording, sketcher))
    return Sound.of(recording), book.detail


def _spooled(spool: IO[bytes], place: int) -> Detail:
    spool.seek(place)
    return Detail(np.load(spool), np.load(spool))


def _links(held: list[Held], shelf: Shelf, progress: Progress | None) -> tuple[list[Link], list[int]]:
    """And how many frames of each recording are not plain."""
    words, sounding = np.zeros(shelf.frames, np.uint32), []
    for number, each in enumerate(held):
        detail = each.detail()
        words[shelf.starts[number] : shelf.ends[number]] = detail.words[:, 0]
        sounding.append(int(np.count_nonzero(detail.words[:, 0])))
        shelf.note_music(number, detail.music)
    linker, links = Linker(shelf, words), list[Link]()
    for number, each in enumerate(held):
        links += linker.links(number, each.detail())
        if progress:
            progress(number + 1, len(held))
    return links, sounding


def _segment(sound: Sound, start: float, end: float, label: str) -> Segment:
    return Segment(round(start, 6), round(end, 6), label, None, sound.name, sound.track, sound.channel)


def _copy_segments(firsts: list[int], sounds: list[Sound]) -> Iterator[tuple[int, Segment]]:
    air_time, counts = Counter[int](), Counter(firsts)
    for first, sound in zip(firsts, sounds, strict=True):
        air_time[first] += round(sound.seconds)
    ranks = {first: rank for rank, first in enumerate((f for f, _ in air_time.most_common() if counts[f] > 1), 1)}
    for number, (first, sound) in enumerate(zip(firsts, sounds, strict=True)):
        if first in ranks:
            yield number, _segment(sound, 0.0, sound.seconds, f"{COPY} {ranks[first]}")


def _play_segments(found: Iterable[list[Span]], shelf: Shelf, sounds: list[Sound]) -> Iterator[tuple[int, Segment]]:
    for rank, plays in enumerate(sorted(found, key=lambda plays: sum(start - end for start, end in plays)), 1):
        for start, end in plays:
            number = shelf.holding((start + end) // 2)
            sound, origin = sounds[number], int(shelf.starts[number])
            first, last = (start - origin) * shelf.hop, (end - origin) * shelf.hop
            # The fingerprint is blind to the very edge of a recording, and a sliver there would be left in a cut.
            first, last = first * (first > 0.25), last if last < sound.seconds - 0.25 else sound.seconds
            yield number, _segment(sound, first, last, f"{REPEAT} {rank}")
