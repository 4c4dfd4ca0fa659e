"""What a worker makes of one recording for the index."""

from earmark.archive.database import Entry, Models
from earmark.archive.layers import labels_of, stored_layers, stored_model
from earmark.audio.recording import Recording
from earmark.models.features.sketch import Sketchbook, Sketcher
from earmark.models.scorers.neural import OnNetwork
from earmark.segmenting.parts import scores_of
from earmark.segmenting.together import timelines_together
from earmark.timeline import Match, Segment


def make_entry(recording: Recording, models: Models, index_name: str) -> Entry:
    layers = stored_layers(models, index_name)
    own, labels = layers[""].scorer, labels_of(layers)
    rankings = {layer: [label for label in labels if labels[label] == layer] for layer in layers}
    # One pass of the network and of the decoder serves the sketch and every layer of a model that has one.
    shared = isinstance(own, OnNetwork)
    sketcher = Sketcher(stored_model(models.listener, index_name).network, own.score if shared else None)
    book = Sketchbook(sketcher.network)
    if not shared:
        book.filled(scores_of(recording, sketcher))
    found: dict[str, list[Segment]] = {}
    for scorer in dict.fromkeys(model.scorer for model in layers.values()):
        its_layers = {name: model for name, model in layers.items() if model.scorer is scorer}
        is_sketched = shared and scorer is own
        blocks = scores_of(recording, sketcher if is_sketched else scorer, is_busy=len(its_layers) > 1)
        found |= timelines_together(book.noted(blocks) if is_sketched else blocks, its_layers, recording, rankings)
    rows = [(layer, segment) for layer in layers for segment in found[layer]]
    sketch, detail = book.sketch, book.detail
    return Entry(
        round(recording.seconds, 6),
        [(layer, s.start, s.end, s.label, s.confidence) for layer, s in rows],
        [(s.label, s.start, s.end, s.confidence, s.score) for _, s in rows if isinstance(s, Match)],
        (sketch.embeddings.shape[1], sketch.prints, sketch.embeddings),
        (detail.music, detail.words),
    )
