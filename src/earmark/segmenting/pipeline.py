"""The one way from scores to segments: decode, refine, and then measure and rank each segment."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple, Protocol

from earmark._util.blocks import tapped
from earmark.errors import UsageError
from earmark.models.model import Model
from earmark.models.paths.span import Span
from earmark.models.scorers.scorer import SHORTEST_MATCH
from earmark.models.scores import Backlog, Scores, in_sizes
from earmark.segmenting.songs import find_songs
from earmark.timeline import Match, Segment
from earmark.vocabulary import REFINEMENTS, SONG

#: A longer segment is measured in parts of so many seconds, so that memory stays flat.
LONGEST_HELD = 600
#: Songs are looked for in so many seconds at a time, of which the last few minutes are only context.
SONGS_WINDOW, SONGS_CONTEXT = 1800, 480


class Heard(Protocol):
    """A recording. `seconds` need only be right once its last scores are out."""

    @property
    def seconds(self) -> float: ...
    def segment(self, start: float, end: float, label: str, confidence: float) -> Segment: ...


class Stretch(NamedTuple):
    """Frames whose label is settled. Neighbours with one label and one number are one segment."""

    label: str
    scores: Scores
    number: int = 0


def segments(
    blocks: Iterable[Scores],
    model: Model,
    recording: Heard,
    *,
    ranking: Collection[str] = (),
    lag: float | None = None,
    on_change: Callable[[float, str], object] | None = None,
) -> Iterator[Segment]:
    """The timeline, each segment as soon as it is certain, or once it has waited `lag` seconds.

    A segment with one of the labels in `ranking` comes as a `Match`, if its frames speak for that label.
    """
    if lag is not None and "songs" in model.refinements:
        raise UsageError("a song is known only minutes after it starts; leave out --songs or --max-delay")
    lag = lag and lag / (1 + len(model.refinements))
    return filter(None, growing_segments(decoded(blocks, model, lag), model, recording, ranking, lag, on_change))


def is_laborious(model: Model) -> bool:
    """Whether `segments` keeps a core busy for a good share of the time that scoring takes."""
    return "songs" in model.refinements


def decoded(blocks: Iterable[Scores], model: Model, lag: float | None = None) -> Iterator[Stretch]:
    """The first half of `segments`, which is the same whatever refinements are on."""
    labels = model.scorer.labels
    if len(labels) == 1:
        raise UsageError(f"this model knows only {labels[0]!r}, so it gives no timeline; use `find --force`")
    return _decided(blocks, labels, partial(model.decoder, hop=model.scorer.hop, lag=lag))


def growing_segments(
    stretches: Iterable[Stretch],
    model: Model,
    recording: Heard,
    ranking: Collection[str] = (),
    lag: float | None = None,
    on_change: Callable[[float, str], object] | None = None,
) -> Iterator[Segment | None]:
    """The second half. While a long segment goes on, None comes now and then, so that the caller gets its turn."""
    scorer, hop = model.scorer, model.scorer.hop
    for option in model.refinements:
        stretches = _with_songs(stretches, model) if option == "songs" else _refined(stretches, model, option, lag)
    end, ended, held = 0, False, round(LONGEST_HELD / hop)

    def to_the_end() -> Iterator[Stretch]:
        nonlocal ended
        for label, scores, number in stretches:  # The cues are many, and would be copied along with the rest.
            yield Stretch(label, scores._replace(song_cues=None), number)
        ended = True

    for (label, _), group in groupby(to_the_end(), attrgetter("label", "number")):
        start, mass, ratio = end, 0.0, 0.0
        if on_change:
            on_change(round(start * hop, 6), label)
        for scores in in_sizes((stretch.scores for stretch in group), held):
            end += scores.frames
            mass += float(scorer.probability(scores, label).sum(dtype=float))
            ratio += scorer.ratio(scores, label) if label in ranking else 0
            if scores.frames == held:
                yield None
        seconds = recording.seconds if ended else end * hop
        segment = recording.segment(start * hop, seconds, label, mass / (end - start))
        yield as_match(segment, ratio) if ratio > 0 and (end - start) * hop >= SHORTEST_MATCH else segment


def _decided(
    blocks: Iterable[Scores], labels: Sequence[str], decode: Callable[[Iterable[Scores]], Iterator[Span]]
) -> Iterator[Stretch]:
    undecided = Backlog()
    for start, end, column in decode(tapped(blocks, undecided.add)):
        yield from (Stretch(labels[column], scores) for scores in undecided.take(end - start))


def _refined(stretches: Iterable[Stretch], model: Model, option: str, lag: float | None) -> Iterator[Stretch]:
    """Each segment that `option` splits is decoded afresh, so its ends stay where they are."""
    scorer, splits = model.scorer, REFINEMENTS[option].splits
    decoder = model.decoder if model.decoder.window else replace(model.decoder, penalty=scorer.penalties[option])

    def decode(blocks: Iterable[Scores]) -> Iterator[Span]:
        return decoder((scorer.refined(scores, option) for scores in blocks), scorer.hop, lag)

    for label, group in groupby(stretches, attrgetter("label")):
        if label in splits:
            yield from _decided((stretch.scores for stretch in group), splits[label], decode)
        else:
            yield from group


def _with_songs(stretches: Iterable[Stretch], model: Model) -> Iterator[Stretch]:
    waiting, names = Backlog(), list[tuple[str, int]]()
    window, context = (round(seconds / model.scorer.hop) for seconds in (SONGS_WINDOW, SONGS_CONTEXT))
    number, goes_on = 0, False
    for stretch in chain(stretches, [None]):
        if stretch:
            waiting.add(stretch.scores)
            names += [(stretch.label, 0)] * stretch.scores.frames
        while waiting.frames > (window if stretch else 0):
            found = find_songs(waiting.blocks, [label for label, _ in names[:window]], model.network)
            limit = window - context if waiting.frames > window else waiting.frames
            # A song that runs into the context is looked at again, unless it fills the whole window.
            settled = min([limit, *(start for start, end in found if start > context and end > limit)])
            for start, end in found:
                if start < settled:
                    number += bool(start or not goes_on)
                    names[start : min(end, settled)] = [(SONG, number)] * (min(end, settled) - start)
            goes_on = any(start < settled < end for start, end in found)
            for (label, own), run in groupby(names[:settled]):
                yield from (Stretch(label, scores, own) for scores in waiting.take(len(list(run))))
            del names[:settled]


def as_match(s: Segment, score: float) -> Match:
    return Match(s.start, s.end, s.label, s.confidence, s.recording, s.track, s.channel, rank=0, score=round(score, 2))


def best_first(segments: Iterable[Segment]) -> list[Match]:
    """The matches among `segments`."""
    return sorted((s for s in segments if isinstance(s, Match)), key=lambda match: (-match.score, match.start))
