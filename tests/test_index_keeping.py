"""An index never loses good results, and has a layer for each refinement."""

import ntpath
import os
import shutil
import sqlite3
from pathlib import Path

import media
import numpy as np
import pytest
from conftest import EXAMPLE
from programmes import RATE, programme, write_wav

import earmark
from earmark import EarmarkWarning
from earmark.archive import database
from earmark.archive.database import Index, open_index
from earmark.audio.recording import read_samples


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    for seed, name in enumerate(["a.wav", "b.wav", "disk/c.wav"]):
        write_wav(folder / "archive" / name, programme(seed)[0][: 4 * RATE])
    earmark.index(folder / "archive", folder / "a.db", jobs=1)
    return folder


@pytest.fixture(autouse=True)
def indexed(made, tmp_path, monkeypatch):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def held():
    with open_index("a.db") as archive:
        return {
            key.removeprefix("archive/"): [(s.end, s.label) for s in archive.timeline(key)]
            for key in archive.recordings()
        }


def pruned(path="archive"):
    return earmark.index(path, "a.db", prune=True, on_error=lambda error: None).dropped


def test_each_layer_is_the_timeline_with_its_one_option():
    earmark.index(EXAMPLE, "new.db")
    with open_index("new.db") as archive:
        (key,) = archive.recordings()
        assert set(archive.layers(key)) == {"", *earmark.load_model().scorer.penalties}
        for layer in archive.layers(key):
            wanted = earmark.segment(archive.shown(key), **({layer: True} if layer else {}))
            assert archive.timeline(key, layer) == wanted


def test_a_missing_or_empty_folder_drops_nothing():
    before = held()
    Path("archive").rename("away")
    assert pruned() == []
    Path("archive/lost+found").mkdir(parents=True)
    assert pruned() == [] and held() == before


def test_an_empty_mount_point_keeps_its_recordings_until_it_is_removed():
    Path("archive/a.wav").unlink()
    Path("archive/disk/c.wav").unlink()
    with pytest.warns(EarmarkWarning, match="disk: is empty"):
        assert pruned() == [os.path.normpath("archive/a.wav")]
    Path("archive/disk").rmdir()
    assert pruned() == [os.path.normpath("archive/disk/c.wav")] and list(held()) == ["b.wav"]


def test_what_cannot_be_reached_is_not_gone(monkeypatch):
    Path("archive/a.wav").unlink()
    Path("archive/a.wav").symlink_to("../unmounted/a.wav")
    Path("archive/disk/c.wav").rename("archive/disk/c.txt")
    lstat = os.lstat

    def forbidding(path, **options):
        if str(path).endswith("c.wav"):
            raise PermissionError(13, "Permission denied")
        return lstat(path, **options)

    monkeypatch.setattr(os, "lstat", forbidding)
    assert pruned() == [] and len(held()) == 3


def test_pruning_goes_on_past_a_folder_that_cannot_be_read(monkeypatch):
    def forbidding(look):
        def refuse(path, *rest, **options):
            if Path(path).name == "c.wav" or (look.__name__ == "scandir" and Path(path).name == "disk"):
                raise PermissionError(13, "Permission denied", path)
            return look(path, *rest, **options)

        return refuse

    Path("archive/a.wav").unlink()
    with monkeypatch.context() as patch, pytest.warns(EarmarkWarning, match="disk: skipped"):
        for name in ("stat", "lstat", "scandir"):
            patch.setattr(os, name, forbidding(getattr(os, name)))
        assert pruned() == [os.path.normpath("archive/a.wav")]


def test_a_failed_analysis_keeps_the_earlier_results():
    before = held()
    with pytest.warns(EarmarkWarning, match="no audio track 2"):
        assert len(earmark.index("archive/a.wav", "a.db", track=2).failed) == 1
    assert held() == before and len(earmark.summary("a.db").failures) == 1
    assert len(earmark.index("archive", "a.db").unchanged) == 3
    assert held() == before and not earmark.summary("a.db").failures


def test_a_renamed_file_keeps_its_results_and_counts_once():
    before = held()
    Path("archive/disk").rename("archive/2024")
    shutil.copy("archive/2024/c.wav", "archive/copy.wav")
    Path("archive/b.wav").replace("archive/a.wav")
    done = earmark.index("archive", "a.db", prune=True, jobs=1)
    assert (len(done.analysed), len(done.unchanged), done.dropped) == (1, 2, [])
    assert held() == {"2024/c.wav": before["disk/c.wav"], "copy.wav": before["disk/c.wav"], "a.wav": before["b.wav"]}


def test_matches_keep_their_track_and_channel():
    samples = read_samples(EXAMPLE)
    media.write(Path("two.wav"), np.column_stack([samples[: 10 * RATE], samples[-10 * RATE :]]), RATE)
    earmark.index("two.wav", "two.db", track=1, channel=2)
    for found in (earmark.find("music", "two.db"), earmark.similar(EXAMPLE, "two.db", 1, start=52, end=57)):
        assert [(match.track, match.channel) for match in found] == [(1, 2)]
    assert len(earmark.index("two.wav", "two.db", track=1, channel=1).analysed) == 1
    assert not earmark.find("music", "two.db")


def test_each_recording_can_have_its_own_ranks():
    Path("shows").mkdir()
    shutil.copy(EXAMPLE, "shows/1.mp3")
    write_wav(Path("shows/2.wav"), read_samples(EXAMPLE)[: 20 * RATE])
    earmark.index("shows", "shows.db", jobs=1)
    for n, ranks in ((1, [1, 1]), (2, [1, 2, 1])):
        found = earmark.find("music", "shows.db", n, per_recording=True)
        assert [match.rank for match in found] == ranks
        assert found == earmark.find("music", "shows", n, per_recording=True, jobs=1)


def test_a_recording_on_another_drive_is_kept_by_its_whole_path(monkeypatch):
    monkeypatch.setattr(os.path, "relpath", lambda path, start: ntpath.relpath("D:/a.wav", "C:/index"))
    with open_index("a.db") as archive:
        assert archive.shown(archive.key("archive/a.wav")) == str(Path("archive/a.wav").resolve())


def test_sqlite_is_given_no_uri_which_could_not_name_a_share(monkeypatch):
    given, connect = [], sqlite3.connect
    monkeypatch.setattr(
        database.sqlite3, "connect", lambda path, **options: given.append(path) or connect(path, **options)
    )
    assert len(held()) == 3 and given == [Path("a.db").absolute()]


def test_a_summary_counts_a_recording_that_is_indexed_while_it_reads(monkeypatch):
    def known_and_then_one_more(archive):
        monkeypatch.setattr(Index, "known", known)
        before = archive.known()
        earmark.index(shutil.copy("archive/a.wav", "archive/late.wav"), "a.db", jobs=1)
        return before

    known = Index.known
    monkeypatch.setattr(Index, "known", known_and_then_one_more)
    assert list(earmark.summary("a.db").lengths.values()) == [pytest.approx(4 / 3600)] * 4


def test_a_search_of_an_index_keeps_subfolders_apart(run):
    assert run("repeats", "a.db", "-f", "audacity", "-o", "out/").returncode == 0
    assert sorted(path.as_posix() for path in Path("out").rglob("*.txt")) == [
        "out/a.txt",
        "out/b.txt",
        "out/disk/c.txt",
    ]
