import csv
from itertools import pairwise

import media
import numpy as np
import pytest
from conftest import EXAMPLE
from programmes import RATE, write_wav

import earmark
from earmark.audio.recording import read_samples
from earmark.models.features.sketch import Detail
from earmark.searching.links import Link, Linker
from earmark.searching.lookup import MARGIN, Table
from earmark.searching.plays import things
from earmark.searching.shelf import Shelf


@pytest.fixture(scope="module")
def sounds():
    """Stretches of the example that share nothing. Played backwards, they are as many again."""
    samples = read_samples(EXAMPLE)
    places = {"a": (0, 6), "b": (6, 11), "c": (28, 33), "d": (33, 37), "e": (38, 43), "f": (43, 47.5), "m": (50, 59)}
    cuts = {name: samples[round(start * RATE) : round(end * RATE)] for name, (start, end) in places.items()}
    return cuts | {name.upper(): cut[::-1] for name, cut in cuts.items()}


def spliced(sounds, plan):
    """The samples, and (start, end, name) of each part."""
    ends = np.cumsum([0, *(len(sounds[name]) / RATE for name in plan)])
    return np.concatenate([sounds[name] for name in plan]), [
        (*span, name) for span, name in zip(pairwise(ends), plan, strict=True)
    ]


def assert_plays(found, wanted):
    assert [s.label for s in found] == [label for *_, label in wanted]
    assert [(s.start, s.end) for s in found] == [pytest.approx((start, end), abs=0.25) for start, end, _ in wanted]


@pytest.fixture(scope="module")
def episodes(sounds, tmp_path_factory):
    """Three, in other codecs and at other levels, and one that shares nothing. Also their plays."""
    folder, plays = tmp_path_factory.mktemp("episodes"), []
    labels = {"m": "repeat 1", "a": "repeat 2", "c": "repeat 3"}
    for name, plan, gain in (
        ("1.mp3", "mbacB", 1),
        ("2.m4a", "dmecaD", 0.3),
        ("3.wav", "EmfaF", 0.6),
        ("4.wav", "AC", 1),
    ):
        samples, parts = spliced(sounds, plan)
        media.write(folder / name, gain * samples[:, None], RATE)
        plays += [(start, end, labels[part]) for start, end, part in parts if part in labels]
    return folder, plays


def test_plays_are_grouped_by_air_time_also_where_they_follow_each_other(episodes, tmp_path):
    folder, plays = episodes
    found = earmark.repeats(folder, jobs=1)
    assert_plays(found, plays)
    assert found[0].start == 0 and found[0].recording == str(folder / "1.mp3")
    earmark.index(folder, tmp_path / "a.db", jobs=1)
    assert earmark.repeats(tmp_path / "a.db") == earmark.repeats([tmp_path / "a.db", folder / "3.wav"]) == found
    assert {s.label for s in earmark.repeats(tmp_path / "a.db", path="*.m*")} == {"repeat 1", "repeat 2", "repeat 3"}
    assert not earmark.repeats(tmp_path / "a.db", path=".wav").only("repeat 3")


def test_plays_are_whole_where_they_cross_from_one_round_of_leads_to_the_next(episodes, monkeypatch):
    folder, plays = episodes
    monkeypatch.setattr("earmark.searching.links.ROWS_AT_A_TIME", 333)
    assert_plays(earmark.repeats(folder, jobs=1), plays)


def test_the_command_shows_each_thing_and_writes_a_file_a_recording(episodes, run, tmp_path):
    folder, plays = episodes
    earmark.index(folder, tmp_path / "a.db", jobs=1)
    rows = [line.split() for line in run("repeats", "a.db", "-f", "table").stdout.strip().splitlines()[-3:]]
    assert [(row[2], round(float(row[3][2:])), row[4]) for row in rows] == [("1", 9, "3"), ("2", 6, "3"), ("3", 5, "2")]
    assert run("repeats", "a.db", "-f", "audacity", "-o", "out").returncode == 0
    assert [len((tmp_path / f"out/{number}.txt").read_text().splitlines()) for number in "1234"] == [3, 3, 2, 0]
    assert run("repeats", "a.db", "-o", "all.csv").returncode == 0
    assert len(list(csv.DictReader((tmp_path / "all.csv").read_text().splitlines()))) == len(plays)


def test_within_one_recording_two_seconds_are_enough_and_one_is_not(sounds):
    sounds = sounds | {"2": sounds["a"][2 * RATE : 4 * RATE], "1": sounds["c"][RATE : 2 * RATE]}
    samples, parts = spliced(sounds, "b2d1B1D2f")
    assert_plays(earmark.repeats((samples, RATE)), [(a, b, "repeat 1") for a, b, name in parts if name == "2"])


def test_a_play_that_two_recordings_split_divides_nothing(sounds, tmp_path):
    sounds = sounds | {"<": sounds["m"][: 4 * RATE], ">": sounds["m"][4 * RATE :]}
    for name, plan in (("1", "ab<"), ("2", ">efmB")):
        write_wav(tmp_path / f"{name}.wav", spliced(sounds, plan)[0])
    assert_plays(
        earmark.repeats(tmp_path, jobs=1), [(11, 15, "repeat 1"), (0, 5, "repeat 1"), (14.5, 23.5, "repeat 1")]
    )


def test_copies_are_no_repeats_but_keep_those_that_they_share_with_others(sounds, tmp_path):
    samples = spliced(sounds, "mabc")[0]
    write_wav(tmp_path / "1.wav", samples)
    media.write(tmp_path / "2.mp3", np.append(np.zeros(999), samples)[:, None], RATE)
    write_wav(tmp_path / "3.wav", spliced(sounds, "demf")[0])
    copy = [(0, 25, "copy 1"), (0, 9, "repeat 1")]
    assert_plays(earmark.repeats(tmp_path, jobs=1), [*copy, *copy, (9, 18, "repeat 1")])


def test_a_loop_in_music_is_no_repeat_but_the_same_music_after_talk_is(sounds):
    sounds = sounds | {"l": sounds["m"][: 4 * RATE]}
    assert not earmark.repeats((spliced(sounds, "alllb")[0], RATE))
    assert_plays(earmark.repeats((spliced(sounds, "alblc")[0], RATE)), [(6, 10, "repeat 1"), (15, 19, "repeat 1")])


def test_one_bed_under_different_talk_is_no_repeat(sounds):
    bed = 0.3 * sounds["m"][: 5 * RATE] * sounds["b"].std() / sounds["m"].std()
    assert not earmark.repeats((spliced(sounds | {"1": bed + sounds["b"], "2": bed + sounds["c"]}, "1ad2")[0], RATE))


TIME = np.arange(9 * RATE) / RATE
TONES = {
    "silence": 0 * TIME,
    "tone": np.sin(2 * np.pi * 1000 * TIME),
    "hum": TIME * 50 % 1 - 0.5,
    "ringing": (np.sin(2 * np.pi * 400 * TIME) + np.sin(2 * np.pi * 450 * TIME)) * (TIME % 0.6 < 0.4),
    "alarm": sum(np.sin(2 * np.pi * 210 * n * TIME) / n for n in range(1, 20)) * (TIME % 0.8 < 0.55),
}


@pytest.mark.parametrize("name", TONES)
def test_silence_and_tones_are_no_repeats(sounds, name):
    assert not earmark.repeats((spliced(sounds | {"t": 0.2 * TONES[name]}, "tabtc")[0], RATE))


def test_a_table_finds_what_a_scan_finds():
    rng = np.random.default_rng(0)
    for bits, first in ((11, 0), (16, 21), (27, 3), (32, 0)):
        words = rng.integers(0, 1 << 32, 600, dtype=np.uint32)
        asked = rng.choice(words, 900) ^ (1 << rng.integers(0, 40, 900)).astype(np.uint32)
        mask = sum(1 << (first + bit) % 32 for bit in range(bits))
        scanned = np.argwhere(((asked[:, None] ^ words) & mask == 0) & (words & mask != 0))
        assert len(scanned) > 100 and np.array_equal(
            np.column_stack(Table(words, bits, first).hits(asked, 99)), scanned
        )


def test_many_plays_need_few_links_and_stay_one_thing():
    rng, plays = np.random.default_rng(0), 200
    words = rng.integers(0, 1 << 32, (plays, 300, 4), dtype=np.uint32)
    words[:, 100:160] = words[0, 100:160]
    shelf = Shelf([300] * plays, 0.08)
    all_words = np.zeros(shelf.frames, np.uint32)
    all_words[shelf.starts[:, None] + np.arange(300)] = words[..., 0]
    linker = Linker(shelf, all_words)
    links = [link for n in range(plays) for link in linker.links(n, Detail(words[n], np.zeros(300, bool)))]
    (thing,) = things(links, shelf)
    assert len(links) < 15 * plays
    assert np.abs(np.sort(thing, axis=0) - shelf.starts[:, None] - [100, 160]).max() <= 2


def test_one_thing_played_over_and_over_needs_few_links():
    words = np.tile(np.random.default_rng(0).integers(0, 1 << 32, (100, 4), dtype=np.uint32), (150, 1))
    shelf = Shelf([len(words)], 0.08)
    links = list(Linker(shelf, np.pad(words[:, 0], MARGIN)).links(0, Detail(words, np.zeros(len(words), bool))))
    assert len(links) < 40 and [len(thing) for thing in things(links, shelf)] == [150]


def test_part_of_a_song_is_one_play_though_its_chorus_fits_twice():
    shelf = Shelf([3000, 3000], 0.08)
    shelf.note_music(0, np.ones(3000, bool))
    song, other = shelf.starts.tolist()
    links = [Link(other + 500, song + 100, 1000), Link(other + 900, song + 2000, 200)]
    assert list(things(links, shelf)) == [[(song + 100, song + 1100), (other + 500, other + 1500)]]
