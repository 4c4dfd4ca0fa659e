"""Songs: choosing them from what the song network hears, and finding them in the example's music."""

import tracemalloc
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

import earmark
from earmark.audio.recording import read_samples
from earmark.models.features.network import Network
from earmark.models.scores import Scores
from earmark.segmenting import pipeline
from earmark.segmenting.songs import best_edges
from earmark.training.tuning import Case
from earmark.vocabulary import LABELS

MODEL = replace(earmark.load_model(), refinements=("songs",))
HOP = 0.08


@pytest.mark.parametrize("seed", range(20))
def test_the_edges_are_worth_as_much_as_the_best_by_recursion(seed):
    rng = np.random.default_rng(seed)
    (starts, ends), shortest = rng.normal(-1, 1, (2, rng.integers(1, 40))), rng.integers(1, 9)

    @cache
    def best(first):
        spans = ((a, b) for a in range(first, len(starts)) for b in range(a + shortest, len(ends)))
        return max([0, *(starts[a] + ends[b] + best(b) for a, b in spans)])

    edges = best_edges(starts, ends, shortest)
    assert edges == sorted(edges) and all(b - a >= shortest for a, b in zip(edges[::2], edges[1::2], strict=True))
    assert starts[edges[::2]].sum() + ends[edges[1::2]].sum() == pytest.approx(best(0))


@pytest.fixture
def told(monkeypatch):
    """A song network that reads its answers in its cues. As for the real one, a window's ends are a song's."""

    def hear_songs(self, cues):
        heard = cues.copy()
        heard[0, 1], heard[-1, 2] = heard[0, 0], heard[-1, 0]
        return heard

    monkeypatch.setattr(Network, "hear_songs", hear_songs)


def part(label, seconds, inset=0):
    """A song's ends are heard `inset` frames inside it."""
    frames = round(seconds / HOP)
    heard = np.full((frames, 3), -20.0)
    if label == "song":
        heard[:, 0] = heard[inset, 1] = heard[-1 - inset, 2] = 5
    classes = np.tile(60.0 * (np.array(LABELS) == label.replace("song", "music")), (frames, 1))
    return Scores(classes, outputs=np.zeros((frames, 1)), song_cues=heard)


def timeline(*parts, block=1000):
    scores = Scores.joined(part(*each) for each in parts)
    blocks = (scores.between(start, start + block) for start in range(0, scores.frames, block))
    found = list(pipeline.segments(blocks, MODEL, Case(None, None, scores.frames * HOP)))
    assert found[0].start == 0 and all(a.end == b.start for a, b in pairwise(found))
    return [(s.label, round(s.duration)) for s in found]


def test_ends_that_are_a_little_off_leave_no_slivers(told):
    parts = [("song", 120), ("song", 200), ("music", 6), ("song", 96), ("applause", 10), ("song", 60)]
    assert timeline(*((*each, 2) for each in parts)) == parts


@pytest.mark.parametrize("block", [333, 50_000])
def test_hours_of_songs_come_out_whole_across_windows(told, block):
    parts = [("song", seconds) for seconds in [*np.random.default_rng(0).integers(20, 70, 25) * 4, 4000, 100]]
    assert timeline(*parts, block=block) == parts


def test_memory_does_not_grow_with_the_recording(told, monkeypatch):
    monkeypatch.setattr(pipeline, "SONGS_WINDOW", 400)
    monkeypatch.setattr(pipeline, "SONGS_CONTEXT", 120)

    def peak(count):
        tracemalloc.start()
        blocks = (part("song", 80) for _ in range(count))
        assert sum(1 for _ in pipeline.segments(blocks, MODEL, Case(None, None, 80 * count))) == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(60) < 1.2 * peak(15)


@pytest.fixture
def sounds(show):
    """Twelve seconds of talk, and two tunes of 98 and 90 s."""
    samples = read_samples(show)
    talk, first, second = (samples[start * 16000 : end * 16000] for start, end in ((0, 12), (13, 27), (49, 59)))
    return talk, np.tile(first, 7), np.tile(second, 9)


def songs(*parts):
    found = earmark.segment((np.concatenate(parts), 16000), songs=True).only("song")
    return [time for s in found for time in (s.start, s.end)]


def test_two_tunes_between_talk(sounds):
    talk, first, second = sounds
    audio = np.concatenate([talk, first, np.zeros(8000, np.float32), second, talk]), 16000
    found = earmark.segment(audio, songs=True, voices=True)
    assert [s.label for s in found] == ["female", "song", "song", "female"]
    assert [s.end for s in found] == pytest.approx([12, 110, 200, 212], abs=2)
    assert [m.start for m in earmark.find("song", audio)] == [found[1].start, found[2].start]
    with pytest.raises(earmark.UsageError, match="leave out --songs"):
        list(earmark.stream(audio, songs=True, max_delay=5))


def test_a_tune_that_starts_as_another_dies_away_is_apart(sounds):
    _, first, second = sounds
    first[-16000:] *= np.linspace(1, 0, 16000)
    assert songs(first, second) == pytest.approx([0, 98, 98, 188], abs=1)


def test_a_song_keeps_its_break_and_the_intro_under_talk(sounds):
    talk, tune, _ = sounds
    tune[50 * 16000 : 51 * 16000] = 0
    tune[: 8 * 16000] = 0.3 * tune[: 8 * 16000] + talk[-8 * 16000 :]
    assert songs(talk, talk[: 4 * 16000], tune, talk) == pytest.approx([16, 114], abs=2)


def test_beds_and_short_tunes_are_no_songs(sounds):
    talk, first, second = sounds
    bed = 0.2 * first + np.resize(talk, len(first))
    assert songs(first[-5 * 16000 :], bed, talk, second[: 25 * 16000], talk, first[: 25 * 16000], talk) == []


def test_a_damaged_song_network_is_named(sounds):
    model = replace(MODEL, scorer=replace(MODEL.scorer, network=replace(MODEL.network, song_graph=b"junk")))
    with pytest.raises(earmark.EarmarkError, match="song network is damaged"):
        earmark.segment((sounds[1], 16000), model=model)


def test_a_class_that_an_option_splits_is_explained(show):
    with pytest.raises(earmark.UsageError, match="--voices splits 'speech' into female and male"):
        earmark.cut(show, output=show.parent / "out", keep="speech", voices=True)
