"""What a worker makes of one recording for the index."""

import io
from dataclasses import replace
from functools import lru_cache

from earmark.analysis import Analysis, analyse
from earmark.archive.database import Entry
from earmark.audio.recording import Recording
from earmark.features.sketch import Sketcher
from earmark.model import Model, load_model, read_model
from earmark.scores import Scores
from earmark.scoring.network import BundledScorer, OnNetwork


@lru_cache(maxsize=2)
def stored_model(content: bytes, index_name: str) -> Model:
    return read_model(io.BytesIO(content), f"the model in {index_name}")


def variants(model: Model) -> list[Model]:
    """The model, and again with voices if it has them, so that an index can answer for both."""
    if not isinstance(model.scorer, BundledScorer):
        return [model]
    return [model, replace(model, scorer=model.scorer.with_voices())]


def model_row(model: Model) -> tuple[list[str], bytes, bytes | None]:
    labels = list(dict.fromkeys(label for variant in variants(model) for label in variant.labels))
    return labels, model.to_bytes(), None if isinstance(model.scorer, OnNetwork) else load_model().to_bytes()


def make_entry(path: str, track: int | None, models: tuple[bytes, bytes], index_name: str) -> Entry:
    model, listener = (stored_model(content, index_name) for content in models)
    recording, sketcher = Recording(path, track=track), Sketcher(listener.network)
    if isinstance(model.scorer, OnNetwork):  # One pass of the network serves the timelines and the sketch.
        blocks: dict[Model, list[Scores]] = {variant: [] for variant in variants(model)}
        for features in sketcher.features(recording):
            for variant, scores in blocks.items():
                scores.append(variant.scorer.score(features))
        analyses = (Analysis(v, Scores.joined(blocks.pop(v)), path, recording.seconds) for v in list(blocks))
    else:
        sketcher.of(recording)
        analyses = (analyse(recording, variant) for variant in [model])

    prints, embeddings = sketcher.sketch
    entry = Entry(round(recording.seconds, 6), [], [], (embeddings.shape[1], prints.tobytes(), embeddings.tobytes()))
    for analysis in analyses:
        voiced = analysis.model is not model
        entry.segments.extend((voiced, s.start, s.end, s.label, s.confidence) for s in analysis.timeline())
        for label in analysis.model.labels:
            if not voiced or label not in model.labels:
                entry.candidates.extend((label, m.start, m.end, m.confidence, m.score) for m in analysis.pieces(label))
    return entry
