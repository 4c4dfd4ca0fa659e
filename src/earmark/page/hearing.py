"""The one pass over a recording that a page needs, and which labels go with what was heard."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from earmark._util.blocks import tapped
from earmark.audio.recording import Recording
from earmark.errors import EarmarkError
from earmark.models.model import Model
from earmark.options import Reading
from earmark.page import preview
from earmark.page.peaks import Outline, Peaks, WithPeaks
from earmark.segmenting.parts import scores_of
from earmark.segmenting.pipeline import best_first, is_laborious, segments
from earmark.timeline import Match, Segment

MATCHES_PER_CLASS = 20


class Hearing(NamedTuple):
    seconds: float
    outline: Outline
    #: The model's timeline, in which a segment that ranks is a `Match`.
    found: list[Segment]


def hear(recording: Recording, model: Model | None, preview_path: Path | None = None) -> Hearing:
    """With no `model`, no network runs and nothing is found."""
    scorer = WithPeaks(model.scorer if model else None)
    peaks, found = Peaks(scorer), []
    with ExitStack() as stack:
        if preview_path:  # Its encoder needs every sample, in order.
            blocks = scorer(tapped(recording, stack.enter_context(preview.encoder(preview_path))))
        else:
            blocks = scores_of(recording, scorer, is_busy=model is not None and is_laborious(model))
        if model:
            found = list(segments(map(peaks.take, blocks), model, recording, ranking=model.labels))
        else:
            deque(map(peaks.take, blocks), maxlen=0)
    return Hearing(recording.seconds, peaks.outline(), found)


def matches_in(given: Iterable[Segment], found: Iterable[Segment]) -> dict[str, list[Match]]:
    """For each class: the matches among the `given` labels if those came from a search, else the best `found`."""
    searched = [segment for segment in given if isinstance(segment, Match)]
    matches: dict[str, list[Match]] = defaultdict(list)
    for match in searched or best_first(found):
        if searched or len(matches[match.label]) < MATCHES_PER_CLASS:
            matches[match.label].append(match)
    return matches


def of_one_sound(labels: Sequence[Segment], options: Reading, name: str) -> tuple[list[Segment], Reading]:
    """The labels of one track and channel, and which those are: what `options` choose, or else what the labels name."""
    chosen = {"track": options.get("track"), "channel": options.get("channel")}
    for key, number in chosen.items():
        named: list[int] = sorted({getattr(segment, key) for segment in labels} - {None})
        if (len(named) > 1 and number is None) or (named and number not in (None, *named)):
            numbers = " and ".join(map(str, named))
            raise EarmarkError(f"{name}: the labels are of {key} {numbers}; choose one of those with --{key}")
        chosen[key] = named[0] if named and number is None else number
        labels = [segment for segment in labels if getattr(segment, key) in (None, chosen[key])]
    return list(labels), Reading(track=chosen["track"], channel=chosen["channel"])
