"""`similar`: where examples play again, and what sounds like them."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Unpack

from earmark._util.blocks import Floats
from earmark.archive.database import open_index
from earmark.archive.layers import stored_model
from earmark.audio.recording import Recording, Source
from earmark.errors import UsageError, attempt
from earmark.models.features.network import Network
from earmark.models.features.sketch import Sketch, Sketchbook, Sketcher, sketch_in
from earmark.models.model import load_model
from earmark.options import Searching, spelled_out
from earmark.searching.best import Best, Wanted
from earmark.searching.clips import named_clips, read_clip, read_clips
from earmark.searching.likeness import Likeness
from earmark.searching.replays import Examples, example_words
from earmark.searching.sources import Searched, Sound, Sources
from earmark.segmenting.parts import scores_of
from earmark.timeline import Match, Timeline, ranked

REPLAY, ALIKE = "replay", "alike"


class Query:
    """Labelled examples, as one network hears them. Only a lone example has a `likeness`."""

    def __init__(self, clips: Iterable[tuple[str, Floats]], network: Network, likeness: Likeness | None) -> None:
        heard = [(label, example_words(samples, network), len(samples)) for label, samples in clips]
        self.labels, self.likeness = [label for label, _, _ in heard], likeness
        self.examples = Examples([words for _, words, _ in heard], [n for *_, n in heard], network) if heard else None

    def matches(self, sketch: Sketch, sound: Sound, floor: float) -> Iterator[Match]:
        """Best first: replays score 1 plus their strength, and the rest their cosine, down to `floor`."""

        def match(start: float, end: float, label: str, confidence: float, score: float) -> Match:
            where = sound.name, sound.track, sound.channel
            return Match(
                round(start, 3), round(end, 6), label, round(confidence, 3), *where, rank=0, score=round(score, 4)
            )

        replays = self.examples.replays(sketch.prints, sound.seconds) if self.examples else []
        for replay in replays:
            yield match(replay.start, replay.end, self.labels[replay.example], replay.agreement, 1 + replay.strength)
        if self.likeness and floor < 1:
            taken = [(replay.start, replay.end) for replay in replays]
            for start, end, cosine in self.likeness.places(sketch.embeddings, sound.seconds, taken, floor):
                yield match(start, end, ALIKE, cosine, cosine)


@spelled_out
def similar(
    clip: Source,
    sources: Sources,
    n: int | None = None,
    *,
    start: float = 0.0,
    end: float | None = None,
    **options: Unpack[Searching],
) -> Timeline[Match]:
    """The `n` places most like an example, best first, or the airplay log of a folder of examples.

    The same recording played again is labelled `replay`, and scores above 1. Passages that only
    sound like it are labelled `alike`, and score below 1. A log holds only replays, each labelled
    with its example's name, by recording and time.

    Args:
        clip: The example, as for `segment`, or a folder of examples.
        sources: Where to look, as for `find`.
        n: The most matches to give. Default: 10, or for a folder every replay.
        start: The second of `clip` at which the example starts.
        end: That at which it ends. Default: with `clip`.
    """
    folder = clip if isinstance(clip, str | os.PathLike) and Path(clip).is_dir() else None
    wanted = Wanted(10 if n is None and folder is None else n, options.get("min_confidence") or 0.0)
    searched = Searched(sources, options)
    if folder is None:
        samples = read_clip(clip, start, math.inf if end is None else end, options)
    elif start or end is not None:
        raise UsageError(f"--start and --end choose a part of one example, but {folder} is a folder")
    elif not (paths := named_clips(folder, options)):
        return ranked([])
    else:
        examples = set(map(os.path.realpath, paths.values()))  # They may lie in the folder that is searched.
        searched.files = [name for name in searched.files if os.path.realpath(name) not in examples]

    @lru_cache(maxsize=1)
    def query(network: Network) -> Query:
        if folder is None:
            return Query([(REPLAY, samples)], network, Likeness(samples, network))
        return Query(read_clips(paths, options), network, None)

    best = Best(wanted.n)
    for network, sound, sketch in _sketches(searched):
        if folder is None or os.path.realpath(sound.name) not in examples:
            floor = max(best.floor - 1e-4, wanted.min_confidence - 1e-3)
            best.add(wanted.first(query(network).matches(sketch, sound, floor)))
    matches = best.matches()
    return ranked(matches if folder is None else sorted(matches, key=lambda match: (match.recording, match.start)))


def _sketches(searched: Searched) -> Iterator[tuple[Network, Sound, Sketch]]:
    progress = searched.options.get("progress")
    for name in searched.indexes:
        with attempt(searched.options.get("on_error")), open_index(name) as archive:
            network = stored_model(archive.models().listener, name).network
            keys = [key for key in archive.recordings() if searched.covers(archive.shown(key))]
            for done, key in enumerate(keys, 1):
                if row := archive.row("sketches", "seconds, track, channel, components, prints, embeddings", key):
                    yield network, Sound(archive.shown(key), *row[:3]), sketch_in(*row[3:])
                if progress:
                    progress(done, len(keys))
    if searched.has_audio:
        network = load_model(searched.options.get("model")).network
        yield from ((network, *heard) for heard in searched.each(partial(_listen, Sketcher(network))))


def _listen(sketcher: Sketcher, recording: Recording) -> tuple[Sound, Sketch]:
    book = Sketchbook(sketcher.network).filled(scores_of(recording, sketcher))
    return Sound.of(recording), book.sketch
