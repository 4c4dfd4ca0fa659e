"""The seconds of each class in each recording: from its audio, from label files or from an index."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from earmark.archive.database import open_index
from earmark.errors import warn
from earmark.labels import anchored, read_labels, recording_beside
from earmark.labels.footage import length_near
from earmark.labels.places import is_file
from earmark.options import Cutting
from earmark.timeline import Segment, Timeline
from earmark.vocabulary import REFINEMENTS, option_for, unrefined, voice_in

if TYPE_CHECKING:
    from earmark.audio.recording import Recording
    from earmark.models.model import Model

#: The refinements that a summary has unasked, wherever its source can give them.
USUAL = ("voices", "songs")


class Tally(NamedTuple):
    recording: str
    length: float
    seconds: Mapping[str, float]


def _classes(label: str, layer: str | None) -> list[str]:
    """What a label counts towards. Of an index's layers, each tells only of its own; a label file tells of all."""
    finer = [voice_in(label) or label] if option_for(label) and layer in (None, option_for(label)) else []
    return finer if layer else [unrefined(label), *finer] if layer is None else [label]


def _counted(totals: Iterable[tuple[str, str, float]]) -> Counter[str]:
    seconds: Counter[str] = Counter()
    for layer, label, time in totals:
        seconds.update(dict.fromkeys(_classes(label, layer), time))
    return seconds


def _asked(options: Cutting) -> list[str]:
    return [layer for layer in REFINEMENTS if options.get(layer)]


def of_index(path: Path, options: Cutting, failures: dict[str, str]) -> Iterator[Tally]:
    with open_index(path) as archive:
        known, layers = archive.known(), _asked(options)
        # An index that lacks a usual layer altogether is from another model, or from before there was one.
        layers += [
            name for name in USUAL if name not in layers and len(archive.lacking(name)) < len(archive.recordings())
        ]
        for layer in layers:
            archive.require(layer, lambda error: warn(str(error)))
        rows = archive.sql.execute(
            "SELECT path, seconds, layer, label, sum(stop - start) FROM layers JOIN recordings ON id = recording"
            f" WHERE layer IN (''{', ?' * len(layers)}) GROUP BY recording, layer, label ORDER BY path",
            layers,
        )
        totals = defaultdict(list)
        for key, length, layer, label, seconds in rows:  # One query, since an indexer may be adding recordings.
            totals[key, length].append((layer, label, seconds))
        failures |= {archive.shown(key): entry.error for key, entry in known.items() if entry.error}
        for (key, length), own in totals.items():
            yield Tally(archive.shown(key), length or 0, _counted(own))


def of_recordings(names: list[str], options: Cutting) -> Iterator[tuple[str, Tally]]:
    from earmark.models.model import resolve_model
    from earmark.segmenting.many import each_recording

    model = resolve_model(options)
    usual = [label for name in USUAL if name in model.scorer.penalties for label in REFINEMENTS[name].labels]
    model = resolve_model(options | {"model": model}, usual)
    models = {name: replace(model, refinements=(name,) if name else ()) for name in ("", *model.refinements)}
    return each_recording(partial(_heard, models=models), names, options)


def _heard(recording: "Recording", models: "Mapping[str, Model]") -> Tally:
    """Each refinement is decoded on its own, as in an index, from one pass of the network."""
    from earmark.segmenting.parts import scores_of
    from earmark.segmenting.together import timelines_together

    found = timelines_together(scores_of(recording, models[""].scorer, is_busy=len(models) > 1), models, recording)
    totals = ((layer, *total) for layer, own in found.items() for total in Timeline(own).totals().items())
    return Tally(recording.name, recording.seconds, _counted(totals))


def of_label_file(path: Path, tier: str | int | None, column: str | int | None) -> Iterator[Tally]:
    """Time that one class is given twice counts once. Shares are of the recording's length, if it can be found."""
    timeline = anchored(read_labels(path, tier=tier, column=column), path.parent)
    for name, own in (timeline.by_recording() or {None: timeline}).items():
        recording = name or str(recording_beside(path) or path)
        classes: dict[str, list[Segment]] = defaultdict(list)
        for segment in own:
            for label in _classes(segment.label, None):
                classes[label].append(segment)
        seconds = {
            label: own.duration - sum(gap.duration for gap in Timeline(rows, own.duration).gaps())
            for label, rows in classes.items()
        }
        is_there = is_file(recording) and (name or recording != str(path))
        yield Tally(recording, length_near(recording, own.duration) if is_there else own.duration, seconds)
