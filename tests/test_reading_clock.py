"""Sounds land where a player plays them, whatever the timestamps do."""

import warnings

import numpy as np
import pytest
from media import heard_at, piped, sound, write
from pytest import approx

from earmark.audio.clock import MOST_WARNINGS, SPARE_SILENCE, Run, place
from earmark.audio.recording import Recording
from earmark.errors import EarmarkWarning

ORIGINAL = sound(6, 16000)
WRAP = 2**33 / 90000

#: The name, the stamps, where the sounds of 1 s and 5 s land, the length, and the warning.
CLOCKS = [
    ("late_clock.ts", lambda t: t + 3600, 1, 5, 6, None),
    ("dropout.ts", lambda t: t + 5 * (t > 3), 1, 10, 11, "missing from 0:03.0 to 0:08.0"),
    ("dropout.m4a", lambda t: t + 5 * (t > 3), 1, 10, 11, "missing from 0:03.0 to 0:08.0"),
    ("dropout.webm", lambda t: t + 0.4 * (t > 3), 1, 5.4, 6.4, "missing from 0:03.0 to 0:03.4"),
    ("late_audio.mkv", lambda t: t + 4, 5, 9, 10, None),
    ("slow_card.ts", lambda t: t * 1.025, 1.025, 5.125, 6.15, None),
    ("fast_card.ts", lambda t: t * 0.975, 0.975, 4.875, 5.85, None),
    ("jitter.webm", lambda t: t + 0.008 * np.sin(1000 * t) * (t > 0), 1, 5, 6, None),
    ("wrap.ts", lambda t: t + WRAP - 3, 1, 5, 6, None),
    ("restart.ts", lambda t: t + WRAP - 1000 + 500 * (t < 3) + (WRAP - 5000) * (t >= 3), 1, 5, 6, None),
    ("leap.mka", lambda t: t + 3 * 86400 * (t > 3), 1, 5, 6, "leaps by 72:00:00 at 0:03.1"),
]


@pytest.mark.parametrize(("name", "clock", "first", "second", "length", "warning"), CLOCKS, ids=[c[0] for c in CLOCKS])
def test_clock(tmp_path, name, clock, first, second, length, warning):
    path = write(tmp_path / name, sound(6), clock=clock, video_seconds=10 * (name == "late_audio.mkv"))
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always", EarmarkWarning)
        samples = np.concatenate(list(Recording(path)))
        assert [warning in str(w.message) for w in said] == [True] * bool(warning)
        with piped(path.read_bytes()) as pipe:
            assert np.array_equal(np.concatenate(list(Recording(pipe, block_seconds=0.13))), samples)
    assert len(samples) / 16000 == approx(length, abs=0.06)
    assert [heard_at(samples, t, ORIGINAL) for t in (1, 5)] == approx([first, second], abs=0.06)


def starts(stamps, seconds=0.1, tell=None):
    return [round(start, 3) for start, _ in place((Run(stamp, seconds, "sound") for stamp in stamps), tell)]


@pytest.mark.parametrize("stray", [-500, -0.1, 0.2, 500, 1e9])
@pytest.mark.parametrize("at", [1, 9])
def test_a_stray_timestamp_moves_nothing(stray, at):
    stamps = [n / 10 + stray * (n == at) for n in range(11)]
    assert starts(stamps, tell=pytest.fail) == [n / 10 for n in range(11)]


def test_a_stray_last_timestamp_adds_no_silence():
    assert starts([0, 0.1, 900]) == [0, 0.1, 0.2]


def test_many_gaps_cost_bounded_silence_and_few_warnings():
    said = []
    assert starts(range(0, 3000 * 500, 3000), seconds=3, tell=said.append)[-1] < SPARE_SILENCE + 3000
    assert len(said) == MOST_WARNINGS
    assert said[-1].endswith("later faults are not listed")
