"""A file that is scored in parts gives what one pass gives."""

import gc
import multiprocessing
import os
import tracemalloc
import warnings
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import av
import media
import numpy as np
import pytest

import earmark
from earmark._util.blocks import tapped, windows
from earmark._util.processes import lent_cores
from earmark.audio.recording import Recording, read_samples
from earmark.errors import UsageError
from earmark.models.features.sketch import Sketcher
from earmark.models.scores import Scores
from earmark.page.peaks import WithPeaks
from earmark.segmenting import batches, crew, parts
from earmark.segmenting.excerpt import STEP, Reader, Task

SECONDS = 270


@dataclass
class Verbatim:
    """Each row holds its frame's samples, so that any difference shows."""

    hop = 0.08

    def __call__(self, audio):
        return (Scores(w.rows[: w.count].reshape(-1, 1280).copy()) for w in windows(audio, 128_000, unit=1280))


@pytest.fixture
def verdicts(monkeypatch):
    """Lets minutes count as long, and records whether each part was taken."""
    agree, taken = parts._agree, []
    monkeypatch.setattr(crew, "HEAD_START", 0)
    monkeypatch.setattr(crew, "HELPERS_SHARE", 80)
    monkeypatch.setattr(crew, "SHORTEST_PART", STEP)
    monkeypatch.setattr(parts, "_agree", lambda *samples: taken.append(agree(*samples)) or taken[-1])
    return taken


@pytest.fixture
def hired(monkeypatch):
    """Helpers that work in this process, which spares their start."""
    helpers = []

    class Helper(Reader):
        def submit(self, _, task):
            future = Future()
            try:
                future.set_result(self.score(task))
            except Exception as error:
                future.set_exception(error)
            return future

    @contextmanager
    def processes(count):
        with Helper() as helper:
            helpers.extend([helper] * count)
            yield helper, None

    monkeypatch.setattr(crew, "processes", processes)
    return helpers


def long_file(path, rate=16000, seconds=SECONDS, **how):
    """Hiss, which encoders replace by noise of their own, with a level that tells the time."""
    hiss = np.random.default_rng(0).normal(0, 0.1, (seconds * rate, 1)).astype(np.float32)
    return media.write(path, hiss * np.linspace(0.2, 1, len(hiss), dtype=np.float32)[:, None], rate, **how)


def assert_as_in_one_pass(path, scorer=None, jobs=8, tolerance=0):
    scorer, calls, results = scorer or Verbatim(), [], []
    for recording in (
        Recording(path, {"jobs": 1}),
        Recording(path, {"jobs": jobs, "progress": lambda at, _: calls.append(at)}),
    ):
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            rows = Scores.joined(parts.scores_of(recording, scorer)).classes
        results.append((rows, recording.seconds, [str(warning.message) for warning in said]))
    (wanted, *facts), (found, *facts_found) = results
    assert found.shape == wanted.shape and np.abs(found - wanted).max() <= tolerance
    assert facts_found == facts and calls == sorted(calls) and calls[-1] >= facts[0]
    return facts[1]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.mp3", {"rate": 22050}),
        ("a.flac", {"rate": 11025}),
        ("a.opus", {"bit_rate": 32000}),
        ("a.aac", {"bit_rate": 16000}),
        ("a.ts", {"bit_rate": 32000, "clock": lambda t: t + 100}),
        ("video.mp4", {"bit_rate": 16000, "video_seconds": SECONDS}),
        ("late.mkv", {"rate": 11025, "codec": "aac", "video_seconds": SECONDS, "clock": lambda t: t + 1.234}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_parts_hold_the_very_samples_of_one_pass(tmp_path, verdicts, hired, name, how):
    assert_as_in_one_pass(long_file(tmp_path / name, **how))
    assert verdicts == [True, True]


def test_restarting_the_decoder_changes_only_its_noise(tmp_path):
    path = long_file(tmp_path / "a.m4a", seconds=90, codec_options={"aac_pns": "0"})
    assert np.array_equal(read_samples(path), media.decoded(path)[0][:, 0])


def test_every_method_can_be_split(tmp_path, verdicts, hired, trained):
    assert_as_in_one_pass(long_file(tmp_path / "a.wav", seconds=190), trained.scorer, tolerance=1e-2)
    assert verdicts == [True]


@pytest.mark.parametrize(("jobs", "helpers"), [(1, 0), (2, 1), (64, 2)])
def test_helpers_are_bounded_by_jobs_and_by_the_work(tmp_path, verdicts, hired, jobs, helpers):
    assert_as_in_one_pass(long_file(tmp_path / "a.wav", 8000), jobs=jobs)
    assert len(hired) == helpers


def test_no_jobs_is_a_wrong_call(show):
    with pytest.raises(UsageError, match="at least 1"):
        earmark.segment(show, jobs=0)


@pytest.mark.parametrize("where", [0.1, 0.33, 0.5, 0.95])
def test_damage_anywhere_is_told_once_and_placed_as_in_one_pass(tmp_path, verdicts, hired, where):
    path = media.overwrite(long_file(tmp_path / "a.mp2", bit_rate=32000), where, where + 0.02, garbage=False)
    (warning,) = assert_as_in_one_pass(path)
    assert "damaged" in warning


@pytest.mark.parametrize(
    "clock",
    [lambda t: t * 1.001, lambda t: t + 3 * (t > 40), lambda t: t + 30 * (t > 150), lambda t: t + 0.1 * (t > 230)],
    ids=["drift", "early gap", "gap at a joint", "late step"],
)
def test_the_clock_is_that_of_one_pass(tmp_path, verdicts, hired, clock):
    assert_as_in_one_pass(long_file(tmp_path / "a.mka", 8000, clock=clock))
    assert hired


@pytest.mark.parametrize("links", ["ab", "aba", "ac"])
def test_no_link_of_a_chained_file_is_lost(tmp_path, verdicts, hired, monkeypatch, links):
    """Seeking makes FFmpeg take the later links for other streams."""
    monkeypatch.setattr("earmark.audio.container.Track.expected_seconds", 190)
    lengths = {"a": 190, "b": 200, "c": 2}
    data = {n: long_file(tmp_path / f"{n}.opus", seconds=lengths[n], bit_rate=16000).read_bytes() for n in set(links)}
    (path := tmp_path / "chained.opus").write_bytes(b"".join(data[name] for name in links))
    assert_as_in_one_pass(path)
    assert hired


def test_a_later_copy_with_the_same_timestamps_is_not_taken_for_the_first(tmp_path, verdicts, hired):
    path = long_file(tmp_path / "a.ts", seconds=190, bit_rate=32000)
    path.write_bytes(path.read_bytes() * 3)
    assert_as_in_one_pass(path)
    assert hired


def test_silence_at_a_joint_proves_nothing(tmp_path, verdicts, hired):
    assert_as_in_one_pass(media.write(tmp_path / "a.wav", np.zeros((SECONDS * 8000, 1)), 8000))
    assert verdicts == [False]


@pytest.mark.parametrize("claimed", [170, 2000])
def test_a_header_may_be_wrong_about_the_length(tmp_path, verdicts, hired, monkeypatch, claimed):
    monkeypatch.setattr("earmark.audio.container.Track.expected_seconds", claimed)
    monkeypatch.setattr(crew, "LONGEST_PART", 100)
    assert_as_in_one_pass(long_file(tmp_path / "a.wav", 8000, 500), jobs=2)
    assert len(verdicts) > 1 and all(verdicts)


def test_memory_is_flat_also_with_wide_rows(tmp_path, verdicts, hired, monkeypatch):
    monkeypatch.setattr(crew, "LONGEST_PART", 170)
    peaks = []
    for seconds in (660, 2640):
        path = long_file(tmp_path / "a.wav", 4000, seconds)
        tracemalloc.start()
        frames = sum(block.frames for block in parts.scores_of(Recording(path, {"jobs": 2}), Verbatim()))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert frames == seconds / 0.08
    assert all(verdicts) and len(verdicts) > 15 and peaks[1] < 1.15 * peaks[0]


def test_parts_leave_no_resampler_behind(tmp_path):
    path = long_file(tmp_path / "a.wav", 8000)
    gc.collect()
    gc.disable()
    try:
        with Reader() as reader:
            reader.score(Task(str(path), None, None, Verbatim(), STEP, 2 * STEP))
        assert not any(isinstance(held, av.filter.Graph) for held in gc.get_objects(0) + gc.get_objects(1))
    finally:
        gc.enable()


@pytest.fixture
def asked(monkeypatch):
    """Who scored which steps, the helper or this process."""
    score, tasks = Reader.score, []

    def noted(self, task):
        tasks.append((type(self) is not Reader, round(task.start / STEP), round(task.end / STEP)))
        return score(self, task)

    monkeypatch.setattr(Reader, "score", noted)
    return tasks


@pytest.mark.parametrize(("large", "later_steps"), [(1 << 30, 2), (1 << 20, 1)])
def test_later_parts_are_halved_if_large(tmp_path, verdicts, hired, asked, monkeypatch, large, later_steps):
    monkeypatch.setattr(crew, "LONGEST_PART", 170)
    monkeypatch.setattr(crew, "LARGE_PART", large)
    assert_as_in_one_pass(long_file(tmp_path / "a.wav", 2000, 1400), jobs=2)
    assert [end - start for _, start, end in asked[:5]] == [2, 2, 2, later_steps, later_steps]


@pytest.mark.parametrize(("is_busy", "parts_asked"), [(False, [(10, 21)]), (True, [(9, 18), (18, 19), (19, 21)])])
def test_helpers_get_work_for_the_time_that_a_busy_caller_needs(tmp_path, verdicts, hired, asked, is_busy, parts_asked):
    recording = Recording(long_file(tmp_path / "a.wav", 2000, 1630), {"jobs": 2})
    assert sum(block.frames for block in parts.scores_of(recording, Verbatim(), is_busy=is_busy)) == 1630 / 0.08
    assert asked == [(True, *steps) for steps in parts_asked]


def test_this_process_takes_over_from_a_slow_helper(tmp_path, verdicts, asked, monkeypatch):
    class Slow(Reader):
        """It is done only when it is waited for."""

        def submit(self, _, task):
            future, result = Future(), Future.result
            future.result = lambda: (future.done() or future.set_result(self.score(task)), result(future))[1]
            return future

    monkeypatch.setattr(crew, "LONGEST_PART", 100)
    with Slow() as helper:
        monkeypatch.setattr(crew, "processes", lambda count: nullcontext((helper, None)))
        assert_as_in_one_pass(long_file(tmp_path / "a.wav", 2000, 800), jobs=2)
    assert asked[:4] == [(True, 1, 2), (False, 3, 4), (False, 4, 5), (True, 2, 3)] and all(verdicts)


def test_the_first_part_is_read_no_further_than_its_scores_need(tmp_path, verdicts, hired):
    heard = []

    class Greedy(Verbatim):
        def __call__(self, audio):
            heard.append(sizes := [])
            blocks = windows(tapped(audio, lambda block: sizes.append(len(block))), 10**8, unit=1280)
            return (Scores(np.zeros((w.count // 1280, 1))) for w in blocks)

    list(parts.scores_of(Recording(long_file(tmp_path / "a.wav", 2000, 330), {"jobs": 2}), Greedy()))
    assert sum(heard[-1]) / 16000 == pytest.approx(2 * STEP + 31, abs=3) and verdicts == [True]


@pytest.mark.parametrize("kind", ["sketch", "peaks"])
def test_a_pass_that_was_hurried_at_the_joint_can_go_on(tmp_path, verdicts, hired, monkeypatch, kind):
    monkeypatch.setattr(parts, "_agree", lambda *edges: False)
    model, path = earmark.load_model(), long_file(tmp_path / "a.wav", 8000, 190)
    scorer = Sketcher(model.network) if kind == "sketch" else WithPeaks(model.scorer)
    wanted, found = (Scores.joined(parts.scores_of(Recording(path, {"jobs": jobs}), scorer)) for jobs in (1, 2))
    assert hired and np.array_equal(found.classes, wanted.classes) and np.array_equal(found.prints, wanted.prints)


def test_a_fault_is_told_once_though_the_start_is_read_again(tmp_path, verdicts, hired):
    hiss = np.random.default_rng(0).normal(0, 0.1, (SECONDS * 8000, 1)).astype(np.float32)
    hiss[[10 * 8000, 260 * 8000]] = np.nan
    (warning,) = assert_as_in_one_pass(media.write(tmp_path / "a.wav", hiss, 8000, codec="pcm_f32le"))
    assert "no usable numbers" in warning and verdicts == [True]


def test_a_helper_that_dies_costs_only_time(tmp_path, verdicts, monkeypatch):
    monkeypatch.setattr(crew, "score_in_helper", lambda task: os._exit(9))
    assert_as_in_one_pass(long_file(tmp_path / "a.wav", 8000), jobs=2)
    assert verdicts == []


def test_a_process_that_may_start_no_others_does_it_all(tmp_path, verdicts, monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert_as_in_one_pass(path := long_file(tmp_path / "a.wav", 8000))
    assert verdicts == []
    assert dict(batches.run(os.path.getsize, [path], isolate=True))[path].value == path.stat().st_size


def test_the_last_file_of_a_batch_takes_over_the_idle_core(tmp_path):
    class Whose:
        hop = 0.08

        def __call__(self, audio):
            return (Scores(np.full((w.count // 1280, 1), os.getpid())) for w in windows(audio, 128_000, unit=1280))

    def processes_that_score(name):
        if name == "long.wav":  # It begins once the other is done.
            assert lent_cores().acquire(True, 60)
            lent_cores().release()
        return len(np.unique(Scores.joined(parts.scores_of(Recording(tmp_path / name), Whose())).classes))

    long_file(tmp_path / "long.wav", 2000, 2000), long_file(tmp_path / "short.wav", 2000, 5)
    outcomes = batches.run(processes_that_score, ["long.wav", "short.wav"], jobs=2)
    assert {name: outcome.value for name, outcome in outcomes} == {"long.wav": 2, "short.wav": 1}
