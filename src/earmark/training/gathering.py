"""One pass over the training audio, keeping a random sample of its features that fits in fixed memory."""

import heapq
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from earmark._util.blocks import Floats, Ints, windows
from earmark.timeline import Segment, Timeline
from earmark.training.examples import Example
from earmark.training.holdout import Stretch
from earmark.training.methods import Method

T = TypeVar("T")

#: A class keeps this many seconds, and all together ten times as many.
MOST_SECONDS_A_CLASS = 1000
MOST_HELD_SECONDS = 3600
#: Longer recordings are handled in parts of this many seconds.
PART_SECONDS = 600


class Reservoir(Generic[T]):
    """Keeps the items that drew the lowest random keys, up to a number of frames."""

    def __init__(self, frames: float, rng: np.random.Generator) -> None:
        self.room, self.rng = frames, rng
        self.heap: list[tuple[float, int, T]] = []

    def add(self, item: T, frames: int) -> None:
        heapq.heappush(self.heap, (-self.rng.random(), frames, item))
        self.room -= frames
        while self.room < 0 and len(self.heap) > 1:
            self.room += heapq.heappop(self.heap)[1]

    def __iter__(self) -> Iterator[T]:
        return (item for _, _, item in sorted(self.heap, key=lambda entry: entry[0]))


class Run(NamedTuple):
    frames: Floats
    #: Whether each frame is held out.
    held: NDArray[np.bool_]


class Trial(NamedTuple):
    """A held-out stretch, with the class of each frame: -1 where it has none."""

    frames: Floats
    columns: Ints
    is_clip: bool


class Sample:
    """The features of each class, and for a method that needs them those of unbroken recordings."""

    def __init__(self, labels: Sequence[str], method: Method, rng: np.random.Generator) -> None:
        self.labels, self.method, self.hop = list(labels), method, method.hop
        budget = MOST_SECONDS_A_CLASS / self.hop if method.sampled else math.inf
        self.runs: dict[str, Reservoir[Run]] = defaultdict(lambda: Reservoir(budget * min(1, 10 / len(labels)), rng))
        self.whole: Reservoir[Run] = Reservoir(3 * budget, rng)
        self.held: Reservoir[Trial] = Reservoir(MOST_HELD_SECONDS / self.hop, rng)
        self.frames: Counter[str] = Counter()

    def add(self, example: Example, features: Iterable[Floats], held_out: list[Stretch]) -> None:
        columns_of = {label: column for column, label in enumerate(self.labels)}
        classes = _Lookup([(s.start, s.end, columns_of[s.label]) for s in example.segments])
        holding = _Lookup([(s.start, s.end, 1) for s in held_out])
        done = 0
        for rows, _, count in windows(features, round(PART_SECONDS / self.hop) if self.method.sampled else sys.maxsize):
            times = (done + np.arange(count) + 0.5) * self.hop
            done += count
            columns, held = classes.at(times), holding.at(times) > 0
            for part in _stretches(held):
                if held[part.start]:
                    self.held.add(Trial(rows[part].copy(), columns[part], example.is_clip), len(held[part]))
            if self.method.needs_whole_recordings:
                self.whole.add(Run(rows.copy(), held), count)
            for part in _stretches(columns):
                if columns[part.start] >= 0:
                    self._add_run(self.labels[columns[part.start]], Run(rows[part], held[part]))

    def _add_run(self, label: str, run: Run) -> None:
        self.frames[label] += len(run.frames)
        count = math.ceil(len(run.frames) / self.method.longest_run) if self.method.sampled else 1
        for frames, held in zip(np.array_split(run.frames, count), np.array_split(run.held, count), strict=True):
            self.runs[label].add(Run(frames.copy(), held.copy()), len(frames))

    def of(self, label: str | None, *, with_held: bool) -> list[Floats]:
        """The runs of a class, or with None the whole recordings."""
        runs = list(self.whole if label is None else self.runs[label])
        rest = (
            []
            if with_held
            else [frames[part] for frames, held in runs for part in _stretches(held) if not held[part.start]]
        )
        return rest or [run.frames for run in runs]

    def trials(self) -> Iterator[tuple[Floats, Timeline[Segment]]]:
        """The held-out features, with their labels. Clips are joined, so that a decoder has changes to find."""
        clips = [trial for trial in self.held if trial.is_clip]
        for group in [[trial] for trial in self.held if not trial.is_clip] + [clips] * bool(clips):
            columns = np.concatenate([trial.columns for trial in group])
            segments = [
                Segment(run.start * self.hop, run.stop * self.hop, self.labels[columns[run.start]])
                for run in _stretches(columns)
                if columns[run.start] >= 0
            ]
            if segments:
                yield np.concatenate([trial.frames for trial in group], dtype=np.float32), Timeline(segments)


class _Lookup:
    """The value of whichever of some ordered spans holds a time, else -1."""

    def __init__(self, spans: list[tuple[float, float, int]]) -> None:
        self.starts, self.ends, self.values = map(np.array, zip((-1.0, -1.0, -1), *spans, strict=True))

    def at(self, times: Floats) -> Ints:
        index = np.searchsorted(self.starts, times, side="right") - 1
        return np.where(times < self.ends[index], self.values[index], -1)


def _stretches(values: NDArray[Any]) -> list[slice]:
    edges = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return [slice(*pair) for pair in pairwise(edges)]
