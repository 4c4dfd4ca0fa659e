"""Files that a release saved. Every later one must open them whole, so they are never written again."""

import shutil
from pathlib import Path

import pytest

import earmark

SAVED = Path(__file__).parent / "saved"


def assert_as_recorded(found, name):
    wanted = earmark.read_labels(SAVED / name)
    assert [s.label for s in found] == [s.label for s in wanted] and wanted
    for field, tolerance in (("start", 0.09), ("end", 0.09), ("confidence", 0.01)):
        assert [getattr(s, field) for s in found] == pytest.approx([getattr(s, field) for s in wanted], abs=tolerance)


@pytest.mark.parametrize("method", ["neural", "gmm", "hmm"])
def test_a_model_of_format_1_gives_what_it_gave(show, method):
    assert_as_recorded(earmark.segment(show, model=SAVED / f"{method}.earmark"), f"{method}.csv")


def test_an_index_of_format_1_answers_and_grows(show, tmp_path):
    index = shutil.copy(SAVED / "index.db", tmp_path)
    assert_as_recorded(earmark.find("music", index), "find.csv")
    assert_as_recorded(earmark.similar(show, index, 3, start=14, end=19), "similar.csv")
    shutil.copy(show, tmp_path / "again.mp3")
    done = earmark.index(tmp_path, index)
    assert (len(done.unchanged), len(done.analysed)) == (1, 1)
    assert sum(earmark.summary(index).total[label] for label in ("speech", "music", "speech+music")) == pytest.approx(
        2 / 60
    )
