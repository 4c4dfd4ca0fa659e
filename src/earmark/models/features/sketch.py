"""What search by example keeps of a recording: a fingerprint for replays, and embeddings for likeness."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from earmark._util.blocks import Floats, product, windows
from earmark._util.spool import Spool
from earmark.models.features.network import Network
from earmark.models.scores import Scores, in_sizes

Words = NDArray[np.uint32]

#: A network names the version that its sketches have.
FINGERPRINT_VERSION = 1
#: Network frames to one embedding: just under a second.
POOL = 12
#: As shares of the mel bands: from about 200 Hz to 4 kHz, which survive telephones and low bit rates.
BANDS = np.linspace(8, 58, 33) / 80
#: Change over time is taken through this filter. Its width makes a bit hold when frames are out of step.
CHANGE = np.convolve(np.hanning(11), [-1, 0, 0, 0, 0, 0, 0, 1]).astype(np.float32)
#: Quieter bands, in nats under the frame's loudest, are mostly a codec's or a medium's own noise.
DEPTH = 11.0
#: A plain sound is a tone, with at most so many bands, or silence, of at most so many nats, or hardly changes.
TONE_BANDS, SILENT_NATS, STEADY_CHANGE = 8, -21.0, 0.5


class Sketch(NamedTuple):
    #: 32 bits for each frame: whether each band gains on its upper neighbour.
    prints: Words
    #: [about one a second x components]: unit vectors, times 127.
    embeddings: NDArray[np.int8]


class Detail(NamedTuple):
    """What it takes to compare recordings with each other, when their frames are out of step."""

    #: [frames x rows of the spectrum in a frame]: a word for every row, or 0 where the sound is plain.
    words: Words
    #: For each frame, whether music plays.
    music: NDArray[np.bool_]


def reach(stride: int) -> int:
    """The rows of context that a frame's word needs before the frame."""
    return (len(CHANGE) - stride + 1) // 2


def _bands(rows: Floats) -> tuple[Floats, Floats]:
    """Twice the level of each band, and of the loudest."""
    lower = np.round((BANDS * rows.shape[1]).round(6)).astype(int)
    loudest = rows.max(axis=1, keepdims=True)
    return np.maximum(rows.take(lower, axis=1) + rows.take(lower + 1, axis=1), 2 * (loudest - DEPTH)), 2 * loudest


def _change(bands: Floats) -> Floats:
    slopes, last = np.diff(bands, axis=1), len(CHANGE) - 1
    count = max(0, len(slopes) - last)
    change, term = np.zeros((2, count, slopes.shape[1]), np.float32)
    for i in np.flatnonzero(CHANGE[: len(CHANGE) // 2]):
        # As differences first, so that an unchanging spectrum gives exactly zero.
        np.subtract(slopes[i:][:count], slopes[last - i :][:count], out=term)
        change += np.multiply(term, CHANGE[i], out=term)
    return change


def _packed(change: Floats) -> Words:
    return np.packbits(change > 0).view("<u4")


def fingerprint(rows: Floats) -> Words:
    """A word for each row of a spectrum at which the whole filter fits."""
    return _packed(_change(_bands(rows)[0]))


def _prints(rows: Floats, stride: int, frames: int) -> Words:
    """For each frame its word, and then its `Detail.words`."""
    bands, loudest = _bands(rows)
    change = _change(bands)[: frames * stride]
    words, own = _packed(change).reshape(frames, stride), slice(reach(stride), reach(stride) + frames * stride)
    heard = np.count_nonzero(bands[own] > loudest[own] - 2 * DEPTH + 0.01, axis=1)
    plain = ((heard <= TONE_BANDS) | (loudest[own, 0] < 2 * SILENT_NATS)).reshape(frames, stride).any(axis=1)
    plain |= np.abs(change[::stride]).mean(axis=1) < STEADY_CHANGE
    return np.column_stack([words[:, 0], words * ~plain[:, None]])


def components(features: Floats, network: Network) -> Floats:
    """The principal components of each frame's embedding."""
    reduced: Floats = product(network.embedding(features), network.basis[1:]) + network.basis[0]
    return reduced


def pooled(rows: Floats) -> Floats:
    """The direction of the mean of each POOL frames' components."""
    sums = np.add.reduceat(rows, np.arange(0, len(rows), POOL), dtype=np.float64)
    units: Floats = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
    return units


@dataclass(frozen=True)
class Sketcher:
    """A scorer whose frames also carry `prints` and `components`, from the same spectrum and pass of the network."""

    network: Network
    #: A scorer's own step from the network's features to scores, if those are wanted too.
    score: Callable[[Floats], Scores] | None = None

    def __post_init__(self) -> None:
        if self.network.fingerprint != FINGERPRINT_VERSION:
            raise ValueError("unknown fingerprint")

    @property
    def hop(self) -> float:
        return self.network.hop

    def __call__(self, audio: Iterable[Floats]) -> Iterator[Scores]:
        network, stride = self.network, self.network.stride
        waiting: list[Words] = []

        def printed(spectra: Iterable[Floats]) -> Iterator[Floats]:
            before, after = reach(stride), len(CHANGE) + stride
            for window in windows(spectra, 256 * stride, before, after, unit=stride):
                if frames := -(-window.count // stride):
                    waiting.append(_prints(window.padded(before, after, repeat_edge=True), stride, frames))
                yield window.rows[window.lead :][: window.count]

        for features in network.hear(printed(network.spectrum(audio))):
            prints, rest = np.split(np.concatenate(waiting), [len(features)])
            waiting[:] = [rest]
            logits = network.logits(features).copy()
            scores = self.score(features) if self.score else Scores(logits, outputs=logits)
            yield scores._replace(prints=prints, components=components(features, network))

    def of(self, audio: Iterable[Floats]) -> tuple[Sketch, Detail]:
        book = Sketchbook(self.network).filled(self(audio))
        return book.sketch, book.detail


class Sketchbook:
    """Keeps the sketch and the detail of the frames that pass through."""

    #: Both are there once the last frame has passed.
    sketch: Sketch
    detail: Detail

    def __init__(self, network: Network) -> None:
        self._network = network

    def noted(self, blocks: Iterable[Scores]) -> Iterator[Scores]:
        """A `Sketcher`'s scores, less what it added."""
        is_music = [output == "music" for output in self._network.outputs]
        with Spool() as prints, Spool() as embeddings, Spool() as words, Spool() as music:
            for scores in in_sizes(blocks, 100 * POOL):
                assert scores.prints is not None and scores.components is not None and scores.outputs is not None
                prints.add(scores.prints[:, 0])
                embeddings.add(np.round(127 * pooled(scores.components)).astype(np.int8))
                words.add(scores.prints[:, 1:])
                music.add(np.count_nonzero(scores.outputs[:, is_music] > 0, axis=1) > 0)
                yield scores._replace(prints=None, components=None)
            self.sketch, self.detail = Sketch(prints.rows(), embeddings.rows()), Detail(words.rows(), music.rows())

    def filled(self, blocks: Iterable[Scores]) -> Self:
        deque(self.noted(blocks), maxlen=0)
        return self


def sketch_in(width: int, prints: bytes, embeddings: bytes) -> Sketch:
    return Sketch(np.frombuffer(prints, "<u4"), np.frombuffer(embeddings, np.int8).reshape(-1, width))


def detail_in(words: bytes, music: bytes) -> Detail:
    return Detail(np.frombuffer(words, "<u4").reshape(len(music), -1), np.frombuffer(music, np.bool_))
