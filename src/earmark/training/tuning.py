"""Kemp's experiment: score once, try each decoder, keep the best."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

from earmark._util.files import StrPath, path_list
from earmark._util.kernels import expect
from earmark.audio.recording import Recording
from earmark.errors import EarmarkError, UsageError, attempt, warn
from earmark.evaluating.metrics import Evaluation, compare
from earmark.models.model import Model, load_model
from earmark.models.paths.decoder import Decoder
from earmark.models.scores import Scores
from earmark.options import Tolerant, spelled_out
from earmark.segmenting.parts import scores_of
from earmark.segmenting.pipeline import segments
from earmark.timeline import Segment, Timeline
from earmark.training.examples import find_examples
from earmark.training.report import Report
from earmark.vocabulary import OTHER

#: Kemp's three tables. The network's frames are eight times as long as his, so lower penalties are added.
TABLES = {
    "Fixed windows": [Decoder()]
    + [Decoder(window=seconds, vote=vote) for seconds in (0.1, 0.5, 1, 2, 3, 4, 5, 9) for vote in (False, True)],
    "Viterbi with a minimum length": [Decoder(min_duration=seconds) for seconds in (0.01, 0.1, 0.5, 1, 2, 3, 4, 5, 9)],
    "Viterbi with a switch penalty": [
        Decoder(penalty=nats) for nats in (0, 3, 6, 10, 15, 20, 30, 45, 60, 90, 120, 200, 300, 400, 500, 750, 1000)
    ],
}
DECODERS = [decoder for table in TABLES.values() for decoder in table]
OBJECTIVES = ("frame-error", "boundary-f")


@dataclass(frozen=True)
class Case:
    """Scored audio with its true labels."""

    truth: Timeline[Segment]
    scores: Scores
    seconds: float

    def segment(self, start: float, end: float, label: str, confidence: float) -> Segment:
        return Segment(start, end, label)


def try_decoders(
    cases: Sequence[Case], model: Model, decoders: Sequence[Decoder], tolerance: float = 0.5
) -> dict[Decoder, Evaluation]:
    """How each of `decoders`, and the model's own, does against the references."""

    def tried(decoder: Decoder) -> Evaluation:
        changed, hop = replace(model, decoder=decoder), model.scorer.hop
        return compare(((c.truth, Timeline(segments(c.scores.in_blocks(hop), changed, c))) for c in cases), tolerance)

    decoders = [*dict.fromkeys([model.decoder, *decoders])]
    expect(sum(case.scores.classes.size for case in cases) * sum(not d.window for d in decoders) // 2)
    return {decoder: tried(decoder) for decoder in decoders}


def check_objective(objective: str) -> None:
    if objective not in OBJECTIVES:
        raise UsageError(f"--objective is {' or '.join(OBJECTIVES)}, not {objective!r}")


def best_decoder(trials: dict[Decoder, Evaluation], objective: str, usual: Decoder, slack: float = 0.0) -> Decoder:
    """Of the decoders within `slack` points of the best, the one most like `usual`."""
    costs = {d: result.frame_error if objective == "frame-error" else -result.f for d, result in trials.items()}
    limit = min(costs.values()) + slack
    return min(
        (decoder for decoder, cost in costs.items() if cost <= limit),
        key=lambda d: (d != usual, not d.penalty, abs(math.log((d.penalty + 1) / (usual.penalty + 1))), costs[d]),
    )


@spelled_out
def tune(
    model: Model | StrPath | None,
    paths: StrPath | Iterable[StrPath],
    *,
    objective: str = "frame-error",
    tolerance: float = 0.5,
    tier: str | int | None = None,
    column: str | int | None = None,
    **options: Unpack[Tolerant],
) -> Model:
    """A model with the decoder that does best on labelled recordings. Its `report` holds every trial.

    Args:
        model: A model or its file, or None for the bundled one.
        paths: Recordings with label files of the same name beside them, or folders of them.
        objective: What the decoder is chosen by: "frame-error" or "boundary-f".
        tolerance: How many seconds apart two boundaries may be, and still match.
        tier: Which tier of a TextGrid to read, by name or number.
        column: Which column of a table holds the label, likewise.
    """
    check_objective(objective)
    model = load_model(model)
    examples, _ = find_examples(path_list(paths), OTHER if OTHER in model.labels else "auto", tier, column)
    cases: list[Case] = []
    seconds: Counter[str] = Counter()
    for done, example in enumerate(examples, 1):
        with attempt(options.get("on_error")):
            recording = Recording(example.path, options | {"progress": None})
            scores = Scores.collected(Scores(b.classes, b.switch) for b in scores_of(recording, model.scorer))
            example.check_length(recording.seconds)
            cases.append(Case(example.reference(recording.seconds), scores, recording.seconds))
            seconds.update(cases[-1].truth.totals())
        if progress := options.get("progress"):
            progress(done, len(examples) + 1)
    if not seconds.keys() & set(model.labels):
        raise EarmarkError(f"{examples[0].path}: no label is a class of the model; use {', '.join(model.labels)}")
    if unknown := sorted(seconds.keys() - {*model.labels, OTHER}):
        warn(f"the model has no class {', '.join(unknown)}, so all of that time counts as error")
    trials = try_decoders(cases, model, DECODERS, tolerance)
    report = Report(dict(seconds), f"{len(cases)} recordings", trials)
    return Model(model.scorer, best_decoder(trials, objective, model.decoder), report)
