"""Which pieces are cut, where they go, and what is never lost."""

import csv
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from media import decoded, sound, write
from pytest import approx
from typer.testing import CliRunner

from earmark import EarmarkError, EarmarkWarning, Match, Segment, UsageError, cut, segment, write_labels
from earmark.cli.app import app
from earmark.timeline import Timeline

ROWS = [
    Segment(0, 1, "speech"),
    Segment(1, 2, "music"),
    Segment(2, 2.5, "speech+music"),
    Segment(3, 3.2, "speech"),
    Segment(3.2, 3.5, "music"),
]


@pytest.fixture
def show(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "show.wav", sound(4, 8000, 1), 8000)


def files(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def match(start, recording, rank=1):
    return Match(start, start + 1, "music", None, str(recording), rank=rank, score=1.0)


@pytest.mark.parametrize(
    ("how", "wanted"),
    [
        ({}, [(0, 1), (1, 2), (2, 2.5), (3, 3.2), (3.2, 3.5)]),
        ({"keep": "music"}, [(1, 2), (3.2, 3.5)]),
        ({"keep": ["music", "speech+music"]}, [(1, 2.5), (3.2, 3.5)]),
        ({"keep": ["music", "speech"], "min_duration": 0.5}, [(0, 2), (3, 3.5)]),
        ({"keep": "speech", "min_duration": 0.3, "pad": 0.25}, [(0, 1.25)]),
        ({"drop": "speech"}, [(1, 3), (3.2, 4)]),
        ({"drop": ["speech", "music"], "min_duration": 0.6}, [(2, 3)]),
        ({"keep": "music", "pad": 0.7, "join": True}, [(0.3, 4.2)]),
        ({"drop": "music", "join": True}, [(0, 1), (2, 3.2), (3.5, 4)]),
    ],
    ids=str,
)
def test_choosing(show, how, wanted):
    pieces = cut(show, ROWS, "out", fade=0, **how)
    spans = [(span.start, span.end) for piece in pieces for span in piece.spans]
    assert np.ravel(spans) == approx(np.ravel(wanted))
    assert len(pieces) == (1 if how.get("join") else len(wanted))
    assert [piece.path for piece in pieces] == sorted(piece.path for piece in pieces)
    samples = np.concatenate([decoded(show)[0][round(a * 8000) : round(b * 8000)] for a, b in wanted])
    assert np.array_equal(np.concatenate([decoded(piece.path)[0] for piece in pieces]), samples)


def test_touching_matches_stay_apart(show):
    assert [p.seconds for p in cut(show, [match(2, show), match(1, show, 2)], "out", keep="music")] == [1, 1]


def test_labels_cannot_steer_or_break_a_name(show):
    labels = ["../../x", "/etc/x", "a\\b\0\n", "é" * 300, "..", "Same", "same"]
    cut(show, [Segment(1, 2, label) for label in labels], "out")
    endings = ["", "_Same", "_a-b", "_etc-x", "_same~2", "_x", "_" + "é" * 30]
    assert files(show.parent) == ["show.wav", *(f"show_00h00m01.000s{ending}.wav" for ending in endings)]
    assert len(os.listdir("out")) == 7  # noqa: PTH208


@pytest.mark.parametrize(
    ("rows", "how", "says"),
    [
        (ROWS, {"keep": "laughter"}, "nothing is labelled laughter"),
        (ROWS, {"min_duration": 9}, "no piece is as long as"),
        ([], {}, "there are no segments"),
        ([Segment(0, 3.99, "speech")], {"drop": "speech"}, "nothing is left without speech"),
        ([Segment(9, 10, "music")], {}, "has no audio for the row at 0:09.0"),
        ([Segment(9, 10, "a"), Segment(11, 12, "a")], {"join": True}, "has no audio for the row at 0:09.0 and 1 more"),
        ([match(1, "other.wav")], {}, "all of other recordings"),
    ],
)
def test_nothing_to_cut_is_said_and_nothing_is_written(show, rows, how, says):
    with pytest.warns(EarmarkWarning, match=says):
        assert cut(show, rows, "out", **how) == []
    assert list(show.parent.iterdir()) == [show]


@pytest.mark.parametrize(
    ("output", "how", "says"),
    [
        ("out", {"keep": "a", "drop": "b"}, "not both"),
        ("out", {"pad": -1}, "--pad must be"),
        ("out", {"fade": float("nan")}, "--fade must be"),
        ("out", {"format": "midi"}, "choose from aac"),
        ("out.txt", {"join": True}, "cannot be written as '.txt'"),
        ("out.mp3", {}, "pass --join"),
        (".", {"join": True}, "is a folder"),
    ],
)
def test_wrong_calls(show, output, how, says):
    with pytest.raises(UsageError, match=says):
        cut(show, ROWS, output, **how)


def test_every_name_is_checked_before_anything_is_written(show):
    (last,) = cut(show, ROWS[-1:], "out")
    last.path.write_text("precious")
    with pytest.raises(EarmarkError, match="already exists"):
        cut(show, ROWS, "out")
    assert (files(last.path.parent), last.path.read_text()) == ([last.path.name], "precious")
    assert len(cut(show, ROWS, "out", overwrite=True)) == 5
    assert len(decoded(last.path)[0]) == 2400


def test_an_input_is_never_replaced(show):
    show.with_name("link.wav").symlink_to(show)
    for output in ("show.wav", "link.wav", "show"):
        with pytest.raises(EarmarkError, match="is also an input"):
            cut(show, ROWS, output, join=True, overwrite=True)
    assert len(decoded(show)[0]) == 32000


@pytest.fixture
def archive(show):
    for seconds, name in enumerate(["2025/news.wav", "2026/news.wav", "2026/late show.flac"], 2):
        (path := show.parent / "archive" / name).parent.mkdir(parents=True, exist_ok=True)
        write(path, sound(seconds, 8000, 1), 8000)
    with closing(sqlite3.connect("archive/index.db")) as index:
        index.execute("create table recordings (path)")


@pytest.mark.parametrize(
    ("hint", "folder"), [(None, "archive/"), ("archive", ""), ("archive", "/moved/"), ("archive/index.db", "")]
)
def test_matches_across_recordings(archive, hint, folder):
    names = ["2026/news.wav", "2025/news.wav", "2026/late show.flac"]
    pieces = cut(hint, [match(1, folder + name) for name in names], "out")
    assert [piece.spans[0].recording for piece in pieces] == [f"archive/{name}" for name in names]
    assert [piece.path.name.replace("_00h00m01.000s_music", "") for piece in pieces] == [
        "news.wav",
        "news~2.wav",
        "late show.flac",
    ]
    (joined,) = cut(hint, [match(1, folder + name) for name in names], "all.wav", join=True)
    assert np.array_equal(decoded(joined.path)[0], np.concatenate([decoded(piece.path)[0] for piece in pieces]))


@pytest.mark.parametrize("folder", ["archive", "/moved"])
def test_one_file_gets_only_its_own_rows(archive, folder):
    rows = [match(0, f"{folder}/2025/news.wav"), match(1, f"{folder}/2026/news.wav")]
    assert [piece.spans[0].start for piece in cut("archive/2026/news.wav", rows, "out")] == [1]


def test_command_cuts_the_others_when_a_recording_is_missing(show):
    write_labels(Timeline([match(1, "gone.wav"), match(2, "show.wav", 2)]), "results.csv")
    result = CliRunner().invoke(app, ["cut", "--labels", "results.csv", "-o", "out", "-f", "flac"])
    assert result.exit_code == 1
    assert result.stderr.startswith("earmark: gone.wav: is named in the labels")
    assert list(csv.reader(result.stdout.splitlines()))[1:] == [
        ["out/show_00h00m02.000s_music.flac", "1.0", "show.wav", "2.0", "3.0", "music"]
    ]


def test_fresh_analysis_of_standard_input(show):
    write(show, np.concatenate([np.zeros((32000, 1)), sound(4, 8000, 1)]), 8000)
    wanted = segment(show).only("silence")[0]
    command = [sys.executable, "-m", "earmark", "cut", "-", "--keep", "silence", "--join", "-o", "quiet.wav"]
    subprocess.run(command, input=show.read_bytes(), check=True, capture_output=True)
    assert len(decoded(show.with_name("quiet.wav"))[0]) / 8000 == approx(wanted.duration, abs=0.001)


def test_an_unknown_class_lists_the_known_ones(show):
    with pytest.raises(UsageError, match=r"no class 'song'.*music"):
        cut(show, None, "out", keep="song")


@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".m4a"])
def test_ctrl_c_leaves_no_partial_file(show, suffix):
    def interrupt(done, total):
        if done > 4:
            assert files(show.parent / "out")
            signal.raise_signal(signal.SIGINT)

    path = write(show.with_suffix(suffix), sound(12, 16000, 1), 16000)
    with pytest.raises(KeyboardInterrupt):
        cut(path, [Segment(0, 11, "a"), Segment(1, 12, "b")], "out", progress=interrupt)
    assert files(show.parent / "out") == []


@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".m4a"])
def test_a_full_disk_leaves_no_partial_file(show, suffix):
    resource = pytest.importorskip("resource")
    path = write(show.with_suffix(suffix), sound(3))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
        with pytest.raises(EarmarkError, match=r"_long\.\w+: cannot be written: .*free space"):
            cut(path, [Segment(0, 0.05, "short"), Segment(0.1, 3, "long")], "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files(show.parent / "out") == [f"show_00h00m00.000s_short{suffix}"]
