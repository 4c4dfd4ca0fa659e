"""The network, as a source of features: what it hears in each frame of audio."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

from earmark._util.blocks import RATE, Floats, windows
from earmark.errors import EarmarkError
from earmark.models.features.mel import MelSpectrum
from earmark.models.scores import log_sum_exp

FRAMES_A_BLOCK = 768
GRAPHS = ("graph", "song_graph")


@lru_cache(maxsize=4)
def _session(graph: bytes) -> Any:
    # Unless it is told this before it loads, ONNX Runtime keeps a device id and reports to Microsoft.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # The caller may have loaded it first.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would set memory aside for each length of block, and gains no time.
    options.log_severity_level = 4  # Failures are raised, and need not be printed too.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@dataclass(frozen=True, eq=False)
class Network:
    """An ONNX graph, with all that is needed to run it and to read its results.

    A row of features holds the logit of each of `outputs`, then the level in dB, then the embedding.
    """

    graph: bytes
    #: `embedding @ basis[1:] + basis[0]` is the embedding's principal components, which an index keeps.
    basis: Floats
    spectrum: MelSpectrum
    #: Spectrum frames to one frame of the network.
    stride: int
    outputs: tuple[str, ...]
    #: How many frames before and after it each frame depends on.
    before: int
    after: int
    #: The version of the fingerprint that is taken from its spectrum.
    fingerprint: int = 1
    #: So many last columns of the embedding are made to tell one piece of music from another.
    timbre: int = 0
    #: What a switch costs where it is sure of a change, as a share of the penalty.
    cheapest_switch: float = 0.15
    #: A second graph, if any. From `song_cues`, it hears where songs start and end.
    song_graph: bytes = b""

    def __post_init__(self) -> None:  # It may come from a file.
        if not (self.stride in range(1, 17) and {self.before, self.after} <= set(range(FRAMES_A_BLOCK))):
            raise ValueError("impossible stride or context")
        if not 0 <= self.cheapest_switch <= 1:
            raise ValueError("impossible cost of a switch")

    @property
    def hop(self) -> float:
        return self.stride * self.spectrum.hop / RATE

    def logits(self, features: Floats) -> Floats:
        return features[:, : len(self.outputs)]

    def level(self, features: Floats) -> Floats:
        return features[:, len(self.outputs)]

    def embedding(self, features: Floats) -> Floats:
        return features[:, len(self.outputs) + 1 :]

    def saved(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Settings and arrays."""
        settings = asdict(self)
        graphs = {name: np.frombuffer(graph, np.uint8) for name in GRAPHS if (graph := settings.pop(name))}
        return settings, graphs | {"basis": settings.pop("basis")}

    @classmethod
    def restored(cls, settings: Any, arrays: Any) -> Self:
        parts = {"spectrum": MelSpectrum(**settings["spectrum"]), "outputs": tuple(settings["outputs"])}
        graphs = {name: arrays[name].tobytes() for name in GRAPHS if name in arrays}
        return cls(basis=arrays["basis"], **settings | parts | graphs)

    def song_cues(self, features: Floats) -> Floats:
        """Each frame's logits, level and timbre."""
        return np.hstack([features[:, : len(self.outputs) + 1], features[:, -self.timbre :]])

    def hear_songs(self, cues: Floats) -> Floats:
        """For each frame, the logits of being inside a song, of starting one and of ending one."""
        try:
            heard: Floats = _session(self.song_graph).run(None, {"heard": cues})[0]
            return heard.reshape(len(cues), 3)
        except Exception as error:  # ONNX Runtime's errors share no other base. Opening a model skips this graph.
            raise EarmarkError("the model's song network is damaged; leave out -m, or train it again") from error

    def __call__(self, audio: Iterable[Floats]) -> Iterator[Floats]:
        return self.hear(self.spectrum(audio))

    def hear(self, spectra: Iterable[Floats]) -> Iterator[Floats]:
        session, stride = _session(self.graph), self.stride
        context = stride * self.before, stride * self.after
        for rows, lead, count in windows(spectra, stride * FRAMES_A_BLOCK, *context, unit=stride):
            if not count:
                continue
            if len(rows) < stride:
                rows, count = np.resize(rows, (stride, rows.shape[1])), stride
            rows = rows[: len(rows) // stride * stride]
            logits, embedding = session.run(None, {"spectrum": rows[None]})
            if logits.shape[1:] != (len(rows) // stride, len(self.outputs)):
                raise ValueError("the graph does not fit its description")
            own = slice(lead // stride, (lead + count) // stride)
            power = log_sum_exp(rows[lead : lead + count].reshape(count // stride, -1), axis=1)
            level = (power - np.float32(np.log(stride))) * np.float32(10 / np.log(10))
            yield np.hstack([logits[0, own], level, embedding[0, own]])
