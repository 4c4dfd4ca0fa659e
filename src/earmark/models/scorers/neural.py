"""Scorers on the network: its own seven labels, a user's small head on its embedding, or both."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from earmark._util.blocks import Floats, product
from earmark.models.features.network import Network
from earmark.models.scorers.scorer import Arrays, Scorer, Settings
from earmark.models.scores import Scores, log_sigmoid, posteriors
from earmark.vocabulary import LABELS, REFINEMENTS, SONG, option_for

#: What is none of the other labels is silence under this level, in dB below full scale, and noise above it.
SILENCE_DB = -55.0
#: No frame speaks against a class by more nats than this, however sure the network is.
STRONGEST_EVIDENCE = 6.0
#: Outputs that a network may have. A lone voice may be as likely speech as music, and yet is never both.
CONDITIONAL = ("music if speech", "music if no speech")
LASTING = ("speech", "music", "speech+music")


class Cue(NamedTuple):
    """How a refinement is decided: by one of the network's outputs plus `bias`, with a penalty of its own."""

    output: str
    bias: float
    penalty: float


class Head(NamedTuple):
    """One hidden layer on the network's features."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        return cls(*(arrays[name] for name in cls._fields))

    def __call__(self, features: Floats) -> Floats:
        return product(np.maximum(product(features, self.hidden) + self.hidden_bias, 0), self.output) + self.output_bias


@dataclass(frozen=True, eq=False)
class OnNetwork(Scorer):
    """It carries its network, so a later release's does not change what it means."""

    labels: tuple[str, ...]
    network: Network

    @property
    def hop(self) -> float:
        return self.network.hop

    @property
    def lookahead(self) -> float:
        return (self.network.after + 1) * self.hop

    def features(self, audio: Iterable[Floats]) -> Iterator[Floats]:
        return self.network(audio)

    def saved(self) -> tuple[Settings, Arrays]:
        settings, arrays = self.network.saved()
        return {"network": settings}, arrays

    def _scores(self, classes: Floats, features: Floats) -> Scores:
        outputs = self.network.logits(features).copy()  # A view would keep the embedding alive.
        steadiness = np.clip(log_sigmoid(outputs[:, self.network.outputs.index("change")]) / -5, 0, 1)
        cheapest = self.network.cheapest_switch
        return Scores(_floored(classes), cheapest + (1 - cheapest) * steadiness, outputs=outputs)


def _floored(classes: Floats) -> Floats:
    classes = np.asfortranarray(classes)
    floored: Floats = np.maximum(classes - classes.max(axis=1, keepdims=True), -STRONGEST_EVIDENCE)
    return floored


@dataclass(frozen=True, eq=False)
class BundledScorer(OnNetwork):
    method = "bundled"

    #: Log-priors by label. Those that it leaves out are 0.
    priors: Mapping[str, float]
    #: By option.
    cues: Mapping[str, Cue]
    #: The share of the penalty that is let off where neither talk nor music is heard, since other sounds are brief.
    discount: float
    hears_songs: bool = field(default=False, kw_only=True)

    def score(self, features: Floats) -> Scores:
        return self._scores(self._bundled(features), features)

    def _bundled(self, features: Floats) -> Floats:
        """A column for each of LABELS."""
        logits = self.network.logits(features).T
        yes, no = (dict(zip(self.network.outputs, log_sigmoid(side), strict=True)) for side in (logits, -logits))
        calm = no["laughter"] + no["applause"]
        bed, alone = (name if name in yes else "music" for name in CONDITIONAL)
        neither = no["speech"] + no[alone]
        quiet = (SILENCE_DB - self.network.level(features)) / 3
        columns = {
            "speech": yes["speech"] + no[bed] + calm,
            "music": no["speech"] + yes[alone] + calm,
            "speech+music": yes["speech"] + yes[bed] + calm,
            "laughter": yes["laughter"],
            "applause": no["laughter"] + yes["applause"],
            "noise": neither + calm + log_sigmoid(-quiet),
            "silence": neither + calm + log_sigmoid(quiet),
        }
        return np.stack([columns[label] + self.priors.get(label, 0) for label in LABELS], axis=1)

    @property
    def penalties(self) -> Mapping[str, float]:
        songs = {"songs": 0.0} if self.network.song_graph else {}
        return songs | {option: cue.penalty for option, cue in self.cues.items()}

    def prepared(self, options: Collection[str]) -> Self:
        return replace(self, hears_songs="songs" in options)

    def _scores(self, classes: Floats, features: Floats) -> Scores:
        scores = super()._scores(classes, features)
        brief = posteriors(scores.classes)[:, [label not in LASTING for label in self.labels]].sum(axis=1)
        scores = scores._replace(switch=scores.switch * (1 - self.discount * brief))
        return scores._replace(song_cues=self.network.song_cues(features)) if self.hears_songs else scores

    def refined(self, scores: Scores, option: str) -> Scores:
        assert scores.outputs is not None
        cue = self.cues[option]
        lean = scores.outputs[:, self.network.outputs.index(cue.output)] + cue.bias
        return Scores(_floored(np.stack([lean, np.zeros_like(lean)], axis=1)), scores.switch)

    def probability(self, scores: Scores, label: str) -> Floats:
        option = option_for(label)
        if option is None or label in self.labels:
            return super().probability(scores, label)
        if label == SONG:
            return self.probability(scores, "music") + self.probability(scores, "speech+music")
        splits = {old: new for old, new in REFINEMENTS[option].splits.items() if label in new and old in self.labels}
        whole = posteriors(scores.classes)[:, [self.labels.index(old) for old in splits]].sum(axis=1)
        share: Floats = (
            whole * posteriors(self.refined(scores, option).classes)[:, next(iter(splits.values())).index(label)]
        )
        return share

    def probabilities(self, scores: Scores) -> tuple[tuple[str, ...], Floats]:
        assert scores.outputs is not None
        plain = [name not in CONDITIONAL for name in self.network.outputs]
        return tuple(compress(self.network.outputs, plain)), np.exp(log_sigmoid(scores.outputs[:, plain]))

    def saved(self) -> tuple[Settings, Arrays]:
        settings, arrays = super().saved()
        cues = {option: cue._asdict() for option, cue in self.cues.items()}
        return {**settings, "priors": self.priors, "cues": cues, "discount": self.discount}, arrays

    @classmethod
    def restored(cls, labels: tuple[str, ...], settings: Settings, arrays: Arrays) -> Self:
        return cls(labels, *cls._restored_parts(settings, arrays))

    @staticmethod
    def _restored_parts(
        settings: Settings, arrays: Arrays
    ) -> tuple[Network, Mapping[str, float], Mapping[str, Cue], float]:
        if not 0 <= settings["discount"] <= 1:
            raise ValueError("impossible discount")
        cues = {option: Cue(**cue) for option, cue in settings["cues"].items()}
        return Network.restored(settings["network"], arrays), settings["priors"], cues, settings["discount"]


@dataclass(frozen=True, eq=False)
class AddedScorer(BundledScorer):
    """The first `own` labels are a user's. The bundled labels share what the head's last class gets."""

    method = "added"

    own: int
    head: Head

    def score(self, features: Floats) -> Scores:
        heard = posteriors(self.head(features))
        shares = np.pad(heard[:, :-1], ((0, 0), (0, len(self.labels) - self.own)))
        shares[:, [self.labels.index(label) for label in LABELS]] += heard[:, -1:] * posteriors(self._bundled(features))
        return self._scores(np.log(shares + np.float32(1e-9)), features)

    def probabilities(self, scores: Scores) -> tuple[tuple[str, ...], Floats]:
        names, values = super().probabilities(scores)
        heard = dict(zip(names, values.T, strict=True))
        heard |= zip(self.labels[: self.own], posteriors(scores.classes).T, strict=False)
        return tuple(heard), np.stack(list(heard.values()), axis=1)

    def saved(self) -> tuple[Settings, Arrays]:
        settings, arrays = super().saved()
        return {**settings, "own": self.own}, {**arrays, **self.head._asdict()}

    @classmethod
    def restored(cls, labels: tuple[str, ...], settings: Settings, arrays: Arrays) -> Self:
        return cls(labels, *cls._restored_parts(settings, arrays), settings["own"], Head.restored(arrays))


@dataclass(frozen=True, eq=False)
class HeadScorer(OnNetwork):
    method = "neural"

    head: Head

    def score(self, features: Floats) -> Scores:
        return self._scores(self.head(features), features)

    def saved(self) -> tuple[Settings, Arrays]:
        settings, arrays = super().saved()
        return settings, {**arrays, **self.head._asdict()}

    @classmethod
    def restored(cls, labels: tuple[str, ...], settings: Settings, arrays: Arrays) -> Self:
        return cls(labels, Network.restored(settings["network"], arrays), Head.restored(arrays))
