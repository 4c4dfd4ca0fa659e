"""The score matrix: the one seam between scorers, and the decoders and the ranking."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earmark._util.blocks import Floats
from earmark._util.spool import Spool

BLOCK_SECONDS = 100


class Scores(NamedTuple):
    """Each array has one row a frame."""

    #: Log-probability of each class, up to a constant a frame.
    classes: Floats
    #: The share of the penalty that a switch costs just before each frame. None means all of it.
    switch: Floats | None = None
    #: Log-likelihood of each state, from a scorer that has hidden Markov models of its own.
    states: Floats | None = None
    #: The logits of a network's outputs, from which refinements take their cues.
    outputs: Floats | None = None
    #: What the song network listens to, where songs are asked for.
    song_cues: Floats | None = None
    #: The fingerprint's word and the embedding's principal components, where a sketch is asked for.
    prints: NDArray[np.uint32] | None = None
    components: Floats | None = None

    @property
    def frames(self) -> int:
        return len(self.classes)

    def between(self, start: int, end: int) -> "Scores":
        return Scores._make(None if rows is None else rows[start:end] for rows in self)

    def in_blocks(self, hop: float, start: int = 0) -> Iterator["Scores"]:
        """From frame `start` on, in blocks like those of a scorer whose frames are `hop` seconds apart."""
        size = round(BLOCK_SECONDS / hop)
        return (self.between(first, first + size) for first in range(start, self.frames, size))

    @staticmethod
    def joined(blocks: Iterable["Scores"]) -> "Scores":
        if len(blocks := list(blocks)) == 1:
            return blocks[0]
        return Scores._make(None if parts[0] is None else np.concatenate(parts) for parts in zip(*blocks, strict=True))

    @staticmethod
    def collected(blocks: Iterable["Scores"]) -> "Scores":
        """Like `joined`, for all the blocks of a recording, which take no memory until the last has come."""
        with ExitStack() as stack:
            spools: dict[str, Spool] = defaultdict(lambda: stack.enter_context(Spool()))
            for block in blocks:
                for name, rows in block._asdict().items():
                    if rows is not None:
                        spools[name].add(rows)
            return Scores(**{name: spool.rows() for name, spool in spools.items()})


class Backlog:
    """Scores that wait their turn. They come in blocks, and leave by the frame."""

    def __init__(self) -> None:
        self.blocks: deque[Scores] = deque()
        self.frames = 0

    def add(self, block: Scores) -> None:
        self.blocks.append(block)
        self.frames += block.frames

    def take(self, frames: int) -> Iterator[Scores]:
        while frames:
            block = self.blocks.popleft()
            if block.frames > frames:
                self.blocks.appendleft(block.between(frames, block.frames))
                block = block.between(0, frames)
            frames, self.frames = frames - block.frames, self.frames - block.frames
            yield block


def in_sizes(blocks: Iterable[Scores], frames: int) -> Iterator[Scores]:
    """The same scores in blocks of so many frames, but for the last."""
    waiting = Backlog()
    for block in blocks:
        waiting.add(block)
        while waiting.frames >= frames:
            yield Scores.joined(waiting.take(frames))
    if waiting.frames:
        yield Scores.joined(waiting.blocks)


def log_sum_exp(values: Floats, axis: int) -> Floats:
    """Keeps `axis`, with length 1."""
    peak = values.max(axis, keepdims=True)
    shifted = values - peak
    total: Floats = np.log(np.exp(shifted, out=shifted).sum(axis, keepdims=True)) + peak
    return total


def log_sigmoid(logits: Floats) -> Floats:
    log_probability: Floats = np.minimum(logits, 0) - np.log1p(np.exp(-np.abs(logits)))
    return log_probability


def posteriors(classes: Floats) -> Floats:
    classes = np.asfortranarray(classes)  # NumPy is slow to reduce short rows.
    return np.exp(classes - log_sum_exp(classes, axis=1))
