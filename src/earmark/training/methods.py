"""The three ways to train, and their settings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from earmark._util.blocks import Floats
from earmark.errors import UsageError
from earmark.models.features import cepstra
from earmark.models.features.cepstra import Cepstra
from earmark.models.model import load_model
from earmark.models.paths.decoder import Decoder
from earmark.models.scorers.gmm import GmmScorer
from earmark.models.scorers.hmm import HmmScorer
from earmark.models.scorers.mixture import Mixtures
from earmark.models.scorers.neural import AddedScorer, BundledScorer, HeadScorer
from earmark.models.scorers.scorer import Scorer
from earmark.training.baum_welch import fit_chain
from earmark.training.em import fit_mixture, kmeans, nearest
from earmark.training.head import fit_added, fit_head
from earmark.training.lda import discriminants, standardiser
from earmark.vocabulary import OTHER

#: Gives the runs of frames of a class, or for None of whole recordings.
Runs = Callable[[str | None], list[Floats]]
ITERATIONS = 20
HEAD_DECODER, MIXTURES_DECODER = Decoder(penalty=45), Decoder(penalty=400)
MOST_GAUSSIANS, MOST_STATES = 1024, 32


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    #: The most frames that are sampled as one run.
    longest_run: ClassVar[int]
    needs_whole_recordings: ClassVar[bool] = False
    #: The decoder to stay near when held-out audio cannot tell several apart.
    usual_decoder: Decoder = MIXTURES_DECODER
    #: Whether it is fitted to a sample of fixed size, as against every frame.
    sampled: bool = True

    @property
    def hop(self) -> float:
        return Cepstra.hop

    @abstractmethod
    def features(self, audio: Iterable[Floats]) -> Iterator[Floats]: ...

    @abstractmethod
    def fit(self, labels: tuple[str, ...], runs: Runs, rng: np.random.Generator) -> Scorer: ...


@dataclass(frozen=True)
class Neural(Method):
    longest_run = 25

    usual_decoder: Decoder = HEAD_DECODER

    @property
    def hop(self) -> float:
        return load_model().network.hop

    def features(self, audio: Iterable[Floats]) -> Iterator[Floats]:
        """In half precision, which is still finer than the network's own, and halves the sample's memory."""
        return (rows.astype(np.float16) for rows in load_model().network(audio))

    def fit(self, labels: tuple[str, ...], runs: Runs, rng: np.random.Generator) -> Scorer:
        network = load_model().network
        return HeadScorer(labels, network, fit_head([np.concatenate(runs(label)) for label in labels], network, rng))


class Added(Neural):
    """Classes that are added to the bundled labels. `other` is all that they are not."""

    def fit(self, labels: tuple[str, ...], runs: Runs, rng: np.random.Generator) -> Scorer:
        bundled, own = load_model().scorer, tuple(label for label in labels if label != OTHER)
        assert isinstance(bundled, BundledScorer)
        classes = [np.concatenate(runs(label)) for label in own]
        head = fit_added(classes, runs(OTHER) if OTHER in labels else [], bundled.network, rng)
        every = tuple(dict.fromkeys(own + bundled.labels))
        return AddedScorer(every, bundled.network, bundled.priors, bundled.cues, bundled.discount, len(own), head)


@dataclass(frozen=True)
class Kemp(Method):
    """LDA gives at most one dimension fewer than it has classes, so by default it parts sub-classes."""

    longest_run = 100

    cepstra: Cepstra = cepstra.GMM_DEFAULT
    gaussians: int = 64
    subclasses: int = 4
    most_dimensions: int = 32
    floor: float = 0.3

    def features(self, audio: Iterable[Floats]) -> Iterator[Floats]:
        return self.cepstra(audio)

    def fit(self, labels: tuple[str, ...], runs: Runs, rng: np.random.Generator) -> Scorer:
        centre, scale = standardiser([run for label in labels for run in runs(label)])

        def standardised() -> Iterator[Floats]:
            return ((np.concatenate(runs(label)) - centre) * scale for label in labels)

        def groups() -> Iterator[Floats]:
            for frames in standardised():
                members = nearest(frames, kmeans(frames, int(np.clip(len(frames) // 200, 1, self.subclasses)), rng))
                yield from (frames[members == member] for member in np.unique(members))

        dimensions = min(self.most_dimensions, len(labels) * self.subclasses - 1, 2 * len(labels) + 4)
        directions = discriminants(groups(), dimensions)
        mixtures = [fit_mixture(x @ directions, self.gaussians, ITERATIONS, rng, self.floor) for x in standardised()]
        return GmmScorer(labels, self.cepstra, centre, scale[:, None] * directions, Mixtures.stacked(mixtures))


@dataclass(frozen=True)
class Velivelli(Method):
    longest_run = 6000
    needs_whole_recordings = True

    cepstra: Cepstra = cepstra.HMM_DEFAULT
    gaussians: int = 8
    states: int = 2
    general_states: int = 3
    floor: float = 0.1

    def features(self, audio: Iterable[Floats]) -> Iterator[Floats]:
        return self.cepstra(audio)

    def fit(self, labels: tuple[str, ...], runs: Runs, rng: np.random.Generator) -> Scorer:
        centre, scale = standardiser(runs(None))
        fitted = [
            fit_chain(
                [(run - centre) * scale for run in runs(label)], states, self.gaussians, ITERATIONS, rng, self.floor
            )
            for label, states in [(None, self.general_states), *((label, self.states) for label in labels)]
        ]
        chains, mixtures = zip(*fitted, strict=True)
        return HmmScorer(labels, self.cepstra, centre, np.diag(scale), Mixtures.stacked(mixtures), chains)


PUBLISHED: dict[str, Kemp | Velivelli] = {
    "gmm": Kemp(cepstra.KEMP, subclasses=1, most_dimensions=87, floor=0.01, sampled=False),
    "hmm": Velivelli(cepstra.VELIVELLI, gaussians=1, floor=0.01, sampled=False),
}


def choose_method(name: str, as_published: bool, **counts: int | None) -> Method:
    """`counts` are the numbers of Gaussians and states that the user set, if any."""
    defaults: dict[str, Method] = {"neural": Neural(), "gmm": Kemp(), "hmm": Velivelli()}
    if name not in defaults:
        raise UsageError(f"--method is neural, gmm or hmm, not {name!r}")
    if as_published and name not in PUBLISHED:
        raise UsageError("--as-published needs --method gmm or --method hmm")
    method = PUBLISHED[name] if as_published else defaults[name]
    for setting, count in counts.items():
        if count is None:
            continue
        option, most = "--" + setting.replace("_", "-"), MOST_GAUSSIANS if setting == "gaussians" else MOST_STATES
        if not isinstance(method, Kemp | Velivelli) or not hasattr(method, setting):
            raise UsageError(f"{option} does not apply to --method {name}; leave it out")
        if not 1 <= count <= most:
            raise UsageError(f"{option} must be from 1 to {most}, not {count}")
        method = replace(method, **{setting: count})  # type: ignore[arg-type]
    return method
