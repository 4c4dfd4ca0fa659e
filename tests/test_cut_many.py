"""Several recordings: whose labels are whose, where the files go, and what a second run does."""

import csv
import json
import os
import shutil
import time
import warnings
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
from conftest import EXAMPLE
from media import decoded, encode, locate, loop, sound, write
from pytest import approx
from test_cut import match
from typer.testing import CliRunner

import earmark
from earmark import EarmarkError, EarmarkWarning, Segment, Timeline, cut, write_labels
from earmark.audio.recording import read_samples
from earmark.cli.app import app

NAMES = ["2025/news.wav", "2026/late show.flac", "2026/news.wav"]


@pytest.fixture(autouse=True)
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(NAMES):
        (path := Path("archive", name)).parent.mkdir(parents=True, exist_ok=True)
        write(path, sound(3, 8000, 1, seed), 8000)


def tree(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("[!.]*") if path.is_file())


def hits(folder="archive/"):
    return [match(1, folder + name) for name in NAMES]


def manifest(folder):
    return [json.loads(line) for line in Path(folder, "metadata.jsonl").read_text().splitlines()]


@pytest.mark.parametrize(
    ("audio", "folder", "wanted"),
    [
        (None, "archive/", ["news.wav", "late show.flac", "news~2.wav"]),
        ("archive", "archive/", NAMES),
        ("archive", "", NAMES),
    ],
)
def test_matches_across_recordings(audio, folder, wanted):
    pieces = cut(audio, hits(folder), "out")
    assert [piece.spans[0].recording for piece in pieces] == [f"archive/{name}" for name in NAMES]
    assert [p.path.as_posix().replace("_00h00m01.000s_music", "") for p in pieces] == [f"out/{n}" for n in wanted]
    (joined,) = cut(audio, hits(folder), "all.wav", join=True)
    assert np.array_equal(decoded(joined.path)[0], np.concatenate([decoded(piece.path)[0] for piece in pieces]))


def test_a_folder_gets_one_joined_file_a_recording():
    cut("archive", hits(), "clean/", drop="music", join=True)
    assert tree("clean") == NAMES
    cut("archive/2025/news.wav", hits(), "one/", drop="music", join=True)
    assert [len(decoded(Path("one", name))[0]) for name in tree("one")] == [16000]


def test_one_file_gets_only_its_own_rows():
    rows = [match(0, "archive/2025/news.wav"), match(1, "archive/2026/news.wav")]
    assert [piece.spans[0].start for piece in cut("archive/2026/news.wav", rows, "out")] == [1]
    with pytest.warns(EarmarkWarning, match="2025/news.wav: is named in the labels, but is not among"):
        assert [piece.spans[0].start for piece in cut("archive/2026", rows, "folder")] == [1]


@pytest.mark.parametrize("audio", ["archive/2026/news.wav", "archive/2026", "archive"])
@pytest.mark.parametrize("name", ["archive/2024/news.wav", "/gone/news.wav"])
def test_labels_of_another_recording_are_never_used(audio, name):
    with pytest.raises(EarmarkError, match=name):
        cut(audio, [Segment(0, 1, "music", recording=name)], "out")
    assert not Path("out").exists()


def test_an_index_shows_which_file_a_moved_recording_is():
    earmark.index("archive", "archive/all.db", jobs=1)
    Path("archive").rename("moved")
    Path("moved/2025/news.wav").rename("moved/renamed.wav")
    shutil.copy("moved/2026/news.wav", "moved/2025/news.wav")
    Path("moved/2026/late show.flac").unlink()
    errors = []
    pieces = cut("moved/all.db", hits(), "out", on_error=errors.append)
    assert [piece.spans[0].recording for piece in pieces] == ["moved/renamed.wav", "moved/2026/news.wav"]
    assert [str(error).partition(":")[0] for error in errors] == ["archive/2026/late show.flac"]


def test_command_cuts_the_others_when_a_recording_is_missing():
    write_labels(Timeline([match(1, "gone.wav"), match(2, "archive/2025/news.wav", 2)]), "results.csv")
    result = CliRunner().invoke(app, "cut --labels results.csv -o out -f flac")
    assert result.exit_code == 1
    assert result.stderr.startswith("earmark: gone.wav: is named in the labels")
    assert list(csv.reader(result.stdout.splitlines()))[1:] == [
        ["out/news_00h00m02.000s_music.flac", "1.0", "archive/2025/news.wav", "2.0", "3.0", "music"]
    ]


def test_a_row_is_cut_from_its_own_track_and_channel():
    sounds = [sound(3, channels=1, seed=seed) for seed in range(4)]
    with av.open("two.mka", "w") as container:
        streams = [container.add_stream("flac", 48000) for _ in range(2)]
        packets = encode(streams[0], np.hstack(sounds[:2])) + encode(streams[1], np.hstack(sounds[2:]))
        container.mux(sorted(packets, key=lambda packet: packet.pts))
    rows = [Segment(1, 2, "a", None, "two.mka", 2), Segment(1, 2, "a", None, "two.mka", 1, 2)]
    write_labels(Timeline(rows), "rows.csv")
    assert CliRunner().invoke(app, "cut --labels rows.csv -o out").exit_code == 0
    channel, track = (decoded(Path("out", name))[0] for name in tree("out"))
    (chosen,) = cut("two.mka", rows[:1], "chosen", channel=2)
    heard = [*track.T, *channel.T, *decoded(chosen.path)[0].T]
    assert [locate(part, sounds[n], 48000) for part, n in zip(heard, [2, 3, 1, 3], strict=True)] == [1] * 4
    with pytest.raises(EarmarkError, match="has no channel 3"):
        cut("two.mka", rows, "none", channel=3)


def test_overwriting_looks_at_each_input_only_a_few_times(monkeypatch):
    rows = [Segment(0, 0.1, "a", recording=shutil.copy("archive/2025/news.wav", f"{n}.wav")) for n in range(40)]
    cut(None, rows, "out")
    looks, stat = [], Path.stat
    monkeypatch.setattr(Path, "stat", lambda path, **how: looks.append(str(path)) or stat(path, **how))
    assert len(cut(None, rows, "out", overwrite=True)) == 40
    assert 0 < looks.count("7.wav") < 20


def test_no_piece_replaces_another_input_of_the_batch():
    shutil.copy("archive/2026/news.wav", "news.wav")
    rows = [match(1, "archive/2025/news.wav"), match(1, "news.wav")]
    with pytest.raises(EarmarkError, match="is also an input"):
        cut(None, rows, "./", join=True, overwrite=True)
    assert len(decoded(Path("news.wav"))[0]) == 24000


def test_a_second_run_writes_only_what_is_missing_and_says_so():
    write_labels(Timeline([*hits(), match(2, "archive/2026/news.wav")]), "hits.csv")
    command = "cut archive --labels hits.csv --manifest -o out"
    CliRunner().invoke(app, command)
    lines, (*others, lost, _) = manifest("out"), tree("out")
    Path("out", lost).unlink()
    Path("out/metadata.jsonl").unlink()
    before = [Path("out", name).stat().st_mtime_ns for name in others]
    result = CliRunner().invoke(app, command)
    assert (result.exit_code, "skipped 2 recordings" in result.stderr) == (0, True)
    assert [row["file"] for row in csv.DictReader(result.stdout.splitlines())] == [f"out/{lost}"]
    assert ([Path("out", name).stat().st_mtime_ns for name in others], manifest("out")) == (before, lines)


@pytest.mark.parametrize("how", [{"rate": 16000}, {"pad": 0.3}])
def test_files_of_another_call_are_not_passed_off_as_done(how):
    cut("archive", hits(), "out/", join=True)
    with pytest.raises(EarmarkError, match="already exists"):
        cut("archive", hits(), "out/", join=True, **how)


@pytest.mark.parametrize("format", ["mp3", "m4a", "opus"])
def test_nor_are_those_of_another_bit_rate(format):
    write(Path("archive/2025/news.wav"), np.random.default_rng(0).normal(0, 0.1, (3 * 48000, 1)))
    call = partial(cut, "archive/2025", [Segment(0, 3, "a", recording="archive/2025/news.wav")], "out/", format=format)
    assert [call(bitrate=64).skipped for _ in range(2)] == [0, 1]
    for other in (32, 128):
        with pytest.raises(EarmarkError, match="already exists"):
            call(bitrate=other)


@pytest.mark.parametrize("format", ["mp3", "m4a", "flac", "mka"])
@pytest.mark.parametrize("second_start", [0.5, 1.2, 1.5, 2.2], ids=["overlap", "slight overlap", "touching", "gap"])
def test_nor_those_with_other_chapters(format, second_start):
    def call(*rows):
        rows = [Segment(*row, recording="archive/2025/news.wav") for row in rows]
        return cut("archive/2025", rows, "out/", format=format, chapters=True)

    assert [call((0.1, 1.5, "Intro"), (second_start, 3, "News")).skipped for _ in range(2)] == [0, 1]
    for other in ([(0.1, 1.5, "Intro"), (second_start, 3, "Sport")], [(0.1, 3, "Intro")]):
        with pytest.raises(EarmarkError, match="already exists"):
            call(*other)


def test_a_manifest_keeps_the_lines_of_earlier_runs():
    cut("archive/2025/news.wav", [Segment(0, 1, "a", 0.5)], "out", manifest=True)
    first = {**manifest("out")[0], "text": "typed by hand"}
    Path("out/metadata.jsonl").write_text(json.dumps(first))
    cut("archive/2026/news.wav", [Segment(1, 3, "é")], "out", manifest=True)
    second = {"file_name": "news_00h00m01.000s_é.wav", "source": "archive/2026/news.wav", "label": "é"}
    assert manifest("out") == [first, second | {"start": 1, "end": 3, "duration": 2, "confidence": None}]
    assert first["confidence"] == 0.5


def test_a_speech_data_set_on_every_core_and_after_an_interruption(monkeypatch):
    talk = read_samples(EXAMPLE)[: 11 * 16000, None]
    for name in ("raw/a/talk.mp3", "raw/b/talk.flac", "raw/c/talk.opus"):
        Path(name).parent.mkdir(parents=True)
        write(Path(name), np.hstack([talk, talk]), 16000)
    how = {"keep": "speech", "max_duration": 5, "rate": 8000, "mono": True, "manifest": True}

    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cut("raw", None, "raw/data", jobs=1, progress=interrupt, **how)
    assert {line["source"] for line in manifest("raw/data")} == {"raw/a/talk.mp3"}
    pieces = cut("raw", None, "raw/data", jobs=2, **how)
    assert (pieces.skipped, {piece.path.parent.name for piece in pieces}) == (2, {"c"})
    lines = manifest("raw/data")
    assert [line["file_name"] for line in lines] == tree("raw/data")[:-1]
    for line in lines:
        samples, rate = decoded(Path("raw/data", line["file_name"]))
        assert (samples.shape[1], rate, line["label"], line["confidence"] > 0.5) == (1, 8000, "speech", True)
        assert len(samples) / rate == approx(line["end"] - line["start"], abs=0.002)
        assert line["duration"] <= 5
    assert sum(line["duration"] for line in lines) > 30
    monkeypatch.setattr("earmark.cutting.running.plan", None)  # Nothing is analysed again.
    assert cut("raw", None, "raw/data", jobs=1, **how).skipped == 3


def test_ctrl_c_leaves_no_partial_file_of_a_worker():
    loop(write(Path("short.m4a"), sound(1)), Path("long.m4a"), 1200)
    rows = [Segment(0, 1, "a", recording="archive/2025/news.wav"), Segment(0, 1100, "a", recording="long.m4a")]

    def interrupt(done, total):
        deadline = time.monotonic() + 60
        while not any(Path("out").glob("*.part")):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cut(None, rows, "out", format="mp3", jobs=2, progress=interrupt)
    assert [path.name for path in Path("out").iterdir()] == ["news_00h00m00.000s_a.mp3"]


def test_what_plays_in_several_episodes_is_dropped_or_cut_out():
    show, advert = read_samples(EXAMPLE)[:, None], slice(14 * 16000, 20 * 16000)
    Path("episodes").mkdir()
    for name, at in [("one", 0), ("two", 38)]:
        talk = show[at * 16000 :][: 10 * 16000]
        write(Path(f"episodes/{name}.wav"), np.concatenate([talk[:64000], show[advert], talk[64000:]]), 16000)
    clean = cut("episodes", None, "clean/", drop="repeat", join=True, jobs=1)
    plays = cut("episodes", None, "plays/", keep="repeat", jobs=1)
    assert (tree("clean"), [piece.seconds for piece in clean]) == (["one.wav", "two.wav"], approx([10, 10], abs=0.4))
    assert [(piece.spans[0].start, piece.seconds) for piece in plays] == [approx((4, 6), abs=0.4)] * 2


def test_repeats_in_labels_are_dropped_and_an_episode_without_any_is_kept_whole():
    rows = [Segment(0, 1, "repeat 1", recording="archive/2025/news.wav"), match(1, "archive/2026/news.wav")]
    rows += [Segment(2, 3, "repeat 12", recording="archive/2026/news.wav")]
    with pytest.warns(EarmarkWarning, match="late show.flac: nothing is labelled repeat"):
        pieces = cut("archive", rows, "clean/", drop="repeat", join=True)
    assert (tree("clean"), [piece.seconds for piece in pieces]) == (NAMES, [2, 3, 2])


def test_what_was_cut_is_no_recording_of_the_folder_above():
    cut("archive", hits(), "archive/pieces")
    cut("archive/2026/news.wav", [Segment(0, 1, "a")], "archive/2026")
    for skipped in (0, 3):
        assert cut("archive", hits(), "archive/2026/clean/", drop="music", join=True).skipped == skipped
    assert list(earmark.summary("archive", jobs=1).recordings) == [f"archive/{name}" for name in NAMES]
    assert [len(list(earmark.segment_many(f"archive/{own}", jobs=1))) for own in ("pieces", "2026/clean")] == [3, 3]
    with pytest.raises(EarmarkError, match="2025: holds recordings that are to be cut"):
        cut("archive", hits(), "archive/2025", join=True)


@pytest.mark.parametrize("folder", ["archive", "labels"])
def test_a_folder_of_labels_gives_each_recording_its_own(folder):
    for start, year in enumerate(["2025", "2026"]):
        write_labels([Segment(start, start + 1, "a")], f"{folder}/{year}/news.txt")
    Path(folder, "notes.txt").write_text("No labels.")
    with pytest.warns(EarmarkWarning, match="late show.flac: has no label file"):
        pieces = cut("archive", output="out", labels=folder)
    assert [(piece.path.parent.name, piece.spans[0].start) for piece in pieces] == [("2025", 0), ("2026", 1)]
    Path(folder, "2026/late show.txt").write_text("No labels.")
    errors = []
    with pytest.warns(EarmarkWarning, match="nothing is labelled repeat"):
        cut("archive", output="clean/", labels=folder, drop="repeat", join=True, on_error=errors.append)
    assert (tree("clean"), len(errors)) == (["2025/news.wav", "2026/news.wav"], 1)


def test_a_cluster_in_another_working_folder_cuts_the_same(tmp_path):
    from distributed import LocalCluster

    earmark.load_model().save("my.earmark")
    (tmp_path / "elsewhere").mkdir()
    how = {"drop": "music", "model": "my.earmark", "format": "xml"}
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **where) as cluster, warnings.catch_warnings():
        warnings.simplefilter("ignore", EarmarkWarning)
        with cluster.get_client() as client:
            client.run(os.chdir, tmp_path / "elsewhere")
        there = cut("archive", output="there", scheduler=cluster.scheduler_address, **how)
        here = cut("archive", output="here", jobs=1, **how)
    assert len(there) == 3 and [p.path.read_text() for p in there] == [p.path.read_text() for p in here]


def test_the_list_of_pieces_is_text_whatever_the_names():
    shutil.copy("archive/2025/news.wav", name := "caf\udce9.wav")
    Path("a.txt").write_text("0\t1\ta\n")
    Path("list.csv").write_bytes(CliRunner().invoke(app, ["cut", name, "--labels", "a.txt", "-o", "out"]).stdout_bytes)
    assert [row.recording for row in earmark.read_labels("list.csv")] == [name]


def test_dropping_the_matches_of_a_search_loses_no_recording_without_any():
    with pytest.warns(EarmarkWarning, match="nothing is labelled music"):
        pieces = cut("archive", hits()[:1], "clean/", drop="music", join=True, rate=np.int64(8000))
    assert (tree("clean"), [piece.seconds for piece in pieces]) == (NAMES, [2, 3, 3])
