"""One pass over a recording, kept so that it can be decoded and searched."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeVar

from earmark.audio.recording import Recording
from earmark.blocks import Floats
from earmark.decoding.ranking import Candidate, search
from earmark.decoding.span import Span
from earmark.halves import scores_of
from earmark.model import Model
from earmark.scores import Scores, posteriors
from earmark.timeline import Match, Segment, Timeline, ranked

T = TypeVar("T")

#: Seconds. Anything shorter is not worth reporting.
SHORTEST_MATCH = 0.5


def to_segment(span: Span, model: Model, name: str, seconds: float) -> Segment:
    """The last span reaches to the true end, which is `seconds`."""
    hop = model.scorer.hop
    start, end = round(span.start * hop, 6), round(seconds if span.last else span.end * hop, 6)
    return Segment(start, end, model.labels[span.column], round(float(span.confidence), 3), name)


def tapped(items: Iterable[T], listen: Callable[[T], object]) -> Iterator[T]:
    for item in items:
        listen(item)
        yield item


@dataclass(frozen=True)
class Analysis:
    model: Model
    scores: Scores
    name: str
    seconds: float

    @cached_property
    def spans(self) -> list[Span]:
        hop = self.model.scorer.hop
        return list(self.model.decoder(self.scores.in_blocks(hop), hop))

    def timeline(self) -> Timeline[Segment]:
        return Timeline(to_segment(span, self.model, self.name, self.seconds) for span in self.spans)

    def matches(self, label: str, n: int | None = None) -> Timeline[Match]:
        return ranked(islice(self.pieces(label), n))

    def pieces(self, label: str) -> list[Match]:
        """Every piece worth reporting, best first.

        The search runs only where the timeline shows the class, so no match holds another class.
        Candidates within one segment are one piece, which scores the sum of their ratios.
        """
        column = self.model.labels.index(label)
        shortest = round(SHORTEST_MATCH / self.model.scorer.hop)
        gaps = [(span.start, span.end) for span in self.spans if span.column == column]
        ratios: dict[tuple[int, int], float] = defaultdict(float)
        for candidate in search(*self.model.scorer.evidence(self.scores, column), gaps, shortest):
            if candidate.ratio > 0:
                ratios[gaps[bisect(gaps, candidate.start, key=lambda gap: gap[1])]] += candidate.ratio
        found = (self._match(Candidate(*gap, ratio), column) for gap, ratio in ratios.items())
        return sorted(found, key=lambda match: (-match.score, match.start))

    def forced(self, label: str) -> Iterator[Match]:
        """The published search: over the whole recording, and with no candidate turned down."""
        column = self.model.labels.index(label)
        for candidate in search(*self.model.scorer.evidence(self.scores, column), [(0, self.scores.frames)]):
            yield self._match(candidate, column)

    def _match(self, candidate: Candidate, column: int) -> Match:
        start, end, ratio = candidate
        confidence = posteriors(self.scores.classes[start:end])[:, column].mean()
        s = to_segment(
            Span(start, end, column, confidence, end == self.scores.frames), self.model, self.name, self.seconds
        )
        return Match(s.start, s.end, s.label, s.confidence, s.recording, rank=0, score=round(ratio, 2))


def analyse(recording: Recording, model: Model, *, listen: Callable[[Floats], None] | None = None) -> Analysis:
    """Score `recording`. `listen` is handed each block of its samples on the way."""
    scores = Scores.joined(model.scorer(tapped(recording, listen)) if listen else scores_of(recording, model.scorer))
    return Analysis(model, scores, recording.name, recording.seconds)
