"""`probabilities` and `embeddings`: what the model hears in each frame, before any decoding."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from earmark._util.blocks import Floats
from earmark._util.spool import Spool
from earmark.audio.recording import Recording, Source
from earmark.models.model import load_model
from earmark.models.scores import Scores
from earmark.options import Listening, spelled_out
from earmark.segmenting.parts import scores_of

Extractor = Callable[[Iterable[Floats]], Iterator[Floats]]


@dataclass(frozen=True, eq=False)
class Frames:
    """A row of numbers for each frame of a recording. `frames["music"]` is one column.

    Attributes:
        values: float32, [frames x labels].
        labels: The name of each column.
        hop: Seconds from one frame to the next.
    """

    values: Floats
    labels: tuple[str, ...]
    hop: float

    @property
    def times(self) -> Floats:
        """The second at which each frame starts. It lasts until the next."""
        return np.arange(len(self.values)) * self.hop

    def __getitem__(self, label: str) -> Floats:
        return self.values[:, {name: column for column, name in enumerate(self.labels)}[label]]


@spelled_out
def probabilities(source: Source, **options: Unpack[Listening]) -> Frames:
    """How likely each sound is in each frame.

    The bundled model's labels are independent, so speech over music is high in both. The classes of
    a model that has only its own add up to 1.

    Args:
        source: As for `segment`.
    """
    scorer = load_model(options.get("model")).scorer
    with Spool() as values:
        for scores in scores_of(Recording(source, options), scorer):
            labels, rows = scorer.probabilities(scores)
            values.add(rows)
        return Frames(values.rows(), labels, scorer.hop)


@spelled_out
def embeddings(source: Source, **options: Unpack[Listening]) -> Frames:
    """The network's description of each frame, on which `train` fits its heads. Columns are named by number.

    Args:
        source: As for `segment`.
    """
    network = load_model(options.get("model")).network
    blocks = features_of(Recording(source, options), network, network.hop)
    values = np.concatenate([network.embedding(features) for features in blocks])
    return Frames(values, tuple(map(str, range(values.shape[1]))), network.hop)


def features_of(recording: Recording, extract: Extractor, hop: float) -> Iterator[Floats]:
    """The same as `extract(recording)`, on every core."""
    return (scores.classes for scores in scores_of(recording, _Unscored(extract, hop)))


@dataclass(frozen=True)
class _Unscored:
    extract: Extractor
    hop: float

    def __call__(self, audio: Iterable[Floats]) -> Iterator[Scores]:
        return map(Scores, filter(len, self.extract(audio)))
