"""`find`: the best segments of a class."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Unpack

from earmark.archive.database import Index, open_index
from earmark.archive.layers import can_have
from earmark.audio.recording import Recording
from earmark.errors import UsageError, attempt
from earmark.models.model import Model, resolve_model
from earmark.models.paths.ranking import search
from earmark.models.scorers.scorer import Scorer
from earmark.models.scores import Scores
from earmark.options import Searching, spelled_out
from earmark.searching.best import Best, Wanted
from earmark.searching.sources import Searched, Sources
from earmark.segmenting.parts import scores_of
from earmark.segmenting.pipeline import as_match, best_first, is_laborious, segments
from earmark.timeline import Match, Matches, Timeline, ranked
from earmark.vocabulary import option_for


@spelled_out
def find(
    label: str,
    sources: Sources,
    n: int = 10,
    *,
    min_duration: float = 0.0,
    max_duration: float = math.inf,
    force: bool = False,
    per_recording: bool = False,
    **options: Unpack[Searching],
) -> Timeline[Match]:
    """The `n` best segments of a class, best first, or fewer if there are no more.

    Args:
        label: The class. One such as `female` or `singing` turns on what it needs.
        sources: One source as for `segment`, or paths of recordings, folders and indexes.
        n: The most matches to give.
        min_duration: Leave out matches of fewer seconds.
        max_duration: Leave out matches of more seconds.
        force: Search as Velivelli did, which always proposes another match.
        per_recording: Give the `n` best of each recording, ranked from 1 in each.
    """
    wanted = Wanted(n, options.get("min_confidence") or 0.0, min_duration, max_duration)
    searched = Searched(sources, options)
    if force and searched.indexes:
        raise UsageError("--force needs the audio, as an index keeps only the matches worth reporting")
    lists = _ranked_lists(label, searched, wanted, force, per_recording)
    if per_recording:
        return Matches(match for matches in lists for match in ranked(matches))
    best = Best(n)
    for matches in lists:
        best.add(matches)
    return ranked(best.matches())


def _ranked_lists(label: str, searched: Searched, wanted: Wanted, force: bool, apart: bool) -> Iterator[list[Match]]:
    """One for each recording, or for each index unless its recordings are to be kept `apart`."""
    for name in searched.indexes:
        with attempt(searched.options.get("on_error")), open_index(name) as archive:
            _check_class(archive, label, searched)
            stored = archive.candidates(label, wanted.min_duration - 1e-6, by_path=apart)
            covered = (match for match in stored if searched.covers(match.recording or ""))
            yield from (wanted.first(own) for _, own in groupby(covered, lambda match: apart and match.recording))
    if searched.has_audio:
        model = resolve_model({"model": searched.options.get("model")}, [label])
        yield from searched.each(partial(_matches, model, label, force, wanted))


def _check_class(archive: Index, label: str, searched: Searched) -> None:
    if (layer := option_for(label)) and archive.lacking(layer) and can_have(archive, layer):
        archive.require(layer, searched.options.get("on_error"), searched.covers)
    if label not in archive.labels():
        raise UsageError(f"{archive.path} has no class {label!r}; the known ones are {', '.join(archive.labels())}")


def _matches(model: Model, label: str, force: bool, wanted: Wanted, recording: Recording) -> list[Match]:
    blocks = scores_of(recording, model.scorer, is_busy=is_laborious(model))
    if force:
        return wanted.first(_forced(Scores.collected(blocks), model.scorer, label, recording))
    return wanted.first(best_first(segments(blocks, model, recording, ranking=[label])))


def _forced(scores: Scores, scorer: Scorer, label: str, recording: Recording) -> Iterator[Match]:
    """The published search: over the whole recording, and with no candidate turned down."""
    probability = scorer.probability(scores, label)
    for start, end, ratio in search(*scorer.evidence(scores, label), scores.frames):
        seconds = recording.seconds if end == scores.frames else end * scorer.hop
        yield as_match(
            recording.segment(start * scorer.hop, seconds, label, float(probability[start:end].mean())), ratio
        )
