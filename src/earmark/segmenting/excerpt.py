"""Scoring one part of a file, with the samples by which its ends are checked."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from contextvars import copy_context
from typing import NamedTuple, Protocol

import numpy as np

from earmark._util.blocks import HURRY, RATE, Floats
from earmark.audio.codecs import RESTART_SECONDS
from earmark.audio.container import open_track
from earmark.audio.seeking import Remainder, Seeker
from earmark.errors import EarmarkError, warning_sink
from earmark.models.scores import Backlog, Scores

#: Parts start at multiples of this. The decoder's restarts, the mixer's spans, the resampler's phase and every frame
#: grid repeat this often.
STEP = RESTART_SECONDS
#: A row may depend on so many seconds before it and after it, so parts overlap by that much.
BEFORE, AFTER = STEP / 4, 8.0
#: A part's first seconds are not yet those of one pass.
SETTLING = 2.0
#: One in so many samples of the overlap is compared. All of them would outweigh the scores.
COMPARED = 7


class Scorer(Protocol):
    """Whatever gives a row for each frame, and can be pickled."""

    @property
    def hop(self) -> float: ...
    def __call__(self, audio: Iterable[Floats]) -> Iterator[Scores]: ...


class Task(NamedTuple):
    """From `start` to `end` seconds, and on through the overlap with the next part."""

    path: str
    track: int | None
    channel: int | None
    scorer: Scorer
    start: float = 0.0
    end: float = 0.0


class Edge(NamedTuple):
    """Where a part begins or ends: the samples that it shares with its neighbour, and the byte of the file."""

    samples: Floats
    byte: int


class Part(NamedTuple):
    start: float
    opening: Edge
    closing: Edge
    scores: deque[Scores]
    #: The recording's length, if it ends in this part.
    seconds: float | None

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(rows.nbytes for block in self.scores for rows in block if rows is not None)

    def take(self) -> Iterator[Scores]:
        """Each block is let go as it is taken."""
        while self.scores:
            yield self.scores.popleft()


class Joint:
    """Keeps the samples in which two parts overlap, from `start` seconds into the audio that passes through.

    If it `hurries`, the scorer is then asked for what it has, so that it reads no further to fill a block.
    """

    def __init__(self, start: float = math.inf, *, hurries: bool = False) -> None:
        self.start, self._hurries, self._kept = start, hurries, list[Floats]()

    def tap(self, audio: Iterable[Floats]) -> Iterator[Floats]:
        done = 0
        for block in audio:
            if self.start * RATE < done + len(block) and done < (self.start + BEFORE) * RATE:
                first, last = (max(0, round((self.start + at) * RATE) - done) for at in (SETTLING, BEFORE))
                self._kept.append(block[first:last].copy())
            done += len(block)
            yield block
            if self._hurries and done - len(block) < (self.start + BEFORE + AFTER) * RATE <= done:
                yield HURRY

    def edge(self, byte: int) -> Edge:
        return Edge(np.concatenate([np.zeros(0, np.float32), *self._kept])[::COMPARED].copy(), byte)


class Reader(ExitStack):
    """Scores parts of one file, which stays open between them."""

    _seeker: Seeker | None = None

    def score(self, task: Task) -> Part:
        """Raises an error at any fault."""
        self._seeker = self._seeker or Seeker(self.enter_context(open_track(task.path, task.track)))
        return copy_context().run(_scored, Remainder(self._seeker, task.start, task.channel), task)


_helpers_reader = Reader()


def score_in_helper(task: Task) -> Part:
    return _helpers_reader.score(task)


def _scored(recording: Remainder, task: Task) -> Part:
    warning_sink.set(faults := list[str]())
    length, ended = task.end - task.start + BEFORE, False

    def audio() -> Iterator[Floats]:
        nonlocal ended
        for block in recording:
            yield block
            if recording.seconds > length + AFTER:
                return
        ended = True

    opening, closing, scores = Joint(0), Joint(task.end - task.start), Backlog()
    for block in task.scorer(closing.tap(opening.tap(audio()))):
        scores.add(block)
    if faults:
        raise EarmarkError(faults[0])
    kept = scores.blocks if ended else deque(scores.take(round(length / task.scorer.hop)))
    edges = opening.edge(recording.seeker.landed), closing.edge(recording.seeker.track.bytes_read)
    return Part(task.start, *edges, kept, task.start + recording.seconds if ended else None)
