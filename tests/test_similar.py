from itertools import combinations

import media
import numpy as np
import pytest

import earmark
from earmark.audio.recording import read_samples

RATE = 16000


def cut(samples, start, seconds):
    return samples[round(start * RATE) :][: round(seconds * RATE)]


@pytest.mark.parametrize("start", [0, 3.33, 17.51, 55])
def test_a_quiet_recoded_excerpt_comes_first_at_its_time(show, tmp_path, start):
    clip = media.write(tmp_path / "clip.mp3", cut(read_samples(show), start, 5)[:, None] * 0.1, RATE)
    first, *others = found = earmark.similar(clip, show, n=6)
    assert (first.label, first.start) == ("replay", pytest.approx(start, abs=0.03)) and first.score > 1.5
    assert others[-1].label == "alike" and others[-1].score < 1
    assert all(a.end <= b.start + 0.081 or b.end <= a.start + 0.081 for a, b in combinations(found, 2))


def test_every_replay_is_found_also_under_talk(show):
    samples = read_samples(show)
    jingle, programme = cut(samples, 50, 5), cut(samples, 0, 48).copy()
    cut(programme, 2.5, 5)[:] += 0.7 * jingle
    cut(programme, 20, 10)[:] = np.tile(jingle, 2)
    replays = earmark.similar((jingle, RATE), (programme, RATE)).only("replay")
    assert sorted(m.start for m in replays) == pytest.approx([2.5, 20, 25], abs=0.03) and replays[-1].start < 3


def test_without_its_source_a_clip_finds_its_own_kind(show):
    samples = read_samples(show)
    talk = earmark.similar(show, (samples[: 38 * RATE], RATE), n=1, start=40, end=45)
    music = earmark.similar(show, (samples[: 38 * RATE], RATE), n=1, start=52, end=57)
    assert {m.label for m in (*talk, *music)} == {"alike"}
    assert all(m.end < 13.5 for m in talk) and all(11 < m.start < 24 for m in music)


def test_silence_in_a_clip_is_no_evidence_of_a_replay(show):
    clip = np.concatenate([np.zeros(4 * RATE), cut(read_samples(show), 50, 1)])
    assert not earmark.similar((clip, RATE), (np.zeros(20 * RATE), RATE)).only("replay")


def test_unusable_clips_are_refused(show):
    with pytest.raises(earmark.EarmarkError, match="silent"):
        earmark.similar((np.zeros(RATE), RATE), show)
    with pytest.raises(earmark.EarmarkError, match=r"show.mp3: .*past the end"):
        earmark.similar(show, show, start=100)
