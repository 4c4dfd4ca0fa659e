"""Refinements, on scores whose right answer is known."""

import tracemalloc
import weakref
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from programmes import in_chunks
from scipy.special import expit, softmax

import earmark
from earmark.audio.recording import Recording
from earmark.models.paths.decoder import Decoder
from earmark.models.scorers.neural import Cue
from earmark.models.scores import Scores
from earmark.segmenting import pipeline
from earmark.segmenting.together import timelines_together
from earmark.training.tuning import Case
from earmark.vocabulary import LABELS

BUNDLED = earmark.load_model()
OUTPUTS = BUNDLED.network.outputs
CUES = {option: Cue(OUTPUTS[column], 0, 0) for column, option in enumerate(("voices", "singing", "pauses"))}
MODEL = replace(BUNDLED, scorer=replace(BUNDLED.scorer, cues=CUES), decoder=Decoder(2))


def segments(blocks, frames, *options, **keywords):
    heard = Case(None, None, frames * 0.08)
    return pipeline.segments(blocks, replace(MODEL, refinements=options), heard, **keywords)


def random_scores(seed):
    rng = np.random.default_rng(seed)
    scores = Scores(rng.normal(size=(200, 7)) + np.arange(7) * -0.3, outputs=rng.normal(size=(200, len(OUTPUTS))))
    return scores, [scores.between(part[0], part[-1] + 1) for part in in_chunks(np.arange(200), seed) if len(part)]


def by_frame(timeline):
    return [s.label for s in timeline for _ in range(round(s.duration / 0.08))]


@given(st.integers(0, 1000), st.booleans(), st.booleans(), st.booleans())
def test_refinements_combine_and_move_no_other_boundary(seed, voices, singing, pauses):
    scores, blocks = random_scores(seed)
    wanted = []
    for label, (female, sung, talking) in zip(
        by_frame(segments([scores], 200)), scores.outputs[:, :3] > 0, strict=True
    ):
        if pauses and "speech" in label and not talking:
            label = "pause"
        if singing and label == "music":
            label = "singing" if sung else "instrumental"
        wanted.append(label.replace("speech", "female" if female else "male") if voices else label)
    found = list(segments(blocks, 200, *(name for name, on in zip(CUES, (voices, singing, pauses), strict=True) if on)))
    assert by_frame(found) == wanted
    assert all(a.end == b.start and a.label != b.label for a, b in pairwise(found))


def test_probabilities_of_refined_labels():
    scores, _ = random_scores(0)
    speech, _, both = softmax(scores.classes, axis=1).T[:3]
    female, _, talking = expit(scores.outputs).T[:3]
    for label, wanted in {
        "speech": speech,
        "male+music": both * (1 - female),
        "pause": (speech + both) * (1 - talking),
    }.items():
        np.testing.assert_allclose(MODEL.scorer.probability(scores, label), wanted)


@pytest.mark.parametrize("lag", [None, 0.5])
def test_pauses_come_out_while_the_talk_goes_on(lag):
    fed = []

    def endless_talk():
        while True:
            fed.append(1)
            talking = np.full((5, len(OUTPUTS)), 9 if len(fed) % 4 else -9, np.float32)
            yield Scores(np.tile(6 * np.eye(len(LABELS))[0], (5, 1)), outputs=talking)

    found = segments(endless_talk(), 0, "singing", "pauses", lag=lag)
    assert [next(found).label for _ in range(20)] == ["speech", "pause"] * 10
    assert len(fed) <= 43


def test_a_long_segment_scores_the_same_in_parts(monkeypatch):
    scores = Scores(np.tile(6 * np.eye(len(LABELS))[0], (3000, 1)))
    recording = Recording((np.zeros(1), 16000))
    recording.seconds = 240
    (whole,) = pipeline.segments([scores], MODEL, recording, ranking=["speech"])
    monkeypatch.setattr(pipeline, "LONGEST_HELD", 50)
    (parted,) = pipeline.segments([scores], MODEL, recording, ranking=["speech"])
    assert (parted.end, parted.confidence, parted.score) == (
        240,
        whole.confidence,
        pytest.approx(whole.score, rel=0.01),
    )


LAYERS = {name: replace(MODEL, refinements=(name,) if name else ()) for name in ("", *CUES)}


@given(st.integers(0, 1000))
def test_timelines_together_are_those_that_each_gives_alone(seed):
    scores, blocks = random_scores(seed)
    found = timelines_together(iter(blocks), LAYERS, Case(None, None, 16))
    assert found == {name: list(segments([scores], 200, *model.refinements)) for name, model in LAYERS.items()}


def test_timelines_together_hold_few_scores_of_an_endless_segment(monkeypatch):
    monkeypatch.setattr(pipeline, "LONGEST_HELD", 16)
    made, held = [], []

    def talk():
        for _ in range(200):
            outputs = np.full((100, len(OUTPUTS)), 9, np.float32)
            made.append(weakref.ref(outputs))
            held.append(sum(each() is not None for each in made))
            yield Scores(np.tile(6 * np.eye(len(LABELS))[0], (100, 1)), outputs=outputs)

    found = timelines_together(talk(), LAYERS, Case(None, None, 1600))
    assert [s.label for own in found.values() for s in own] == ["speech", "female", "speech", "speech"]
    assert max(held) < 10


def test_collected_scores_are_the_joined_ones_and_take_no_memory_while_they_come():
    held = []

    def blocks():
        for number in range(40):
            yield Scores(np.full((10_000, 7), number, np.float32, order="F"), np.arange(10_000.0) * number)
            held.append(tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    found = Scores.collected(blocks())
    tracemalloc.stop()
    np.testing.assert_equal(found, Scores.joined(blocks()))
    assert max(held) < found.classes.nbytes / 3


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_temporary_folder_is_named(monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: Path("/dev/full").open("r+b"))  # noqa: SIM115
    with pytest.raises(earmark.EarmarkError, match=r"temporary folder: No space left.*TMPDIR"):
        Scores.collected(Scores(np.zeros((100, 7))) for _ in range(1000))
