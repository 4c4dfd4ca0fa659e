"""What other processes and threads must not do to the caller."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from media import loop, sound, write

import earmark
from earmark.errors import EarmarkError
from earmark.segmenting import batches

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and fork")
#: As the installed program runs: without the current folder on its path.
PYTHON = [sys.executable, "-P"]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def clips(tmp_path):
    (folder := tmp_path / "clips").mkdir()
    shutil.copy(write(folder / "a.wav", sound(1)), folder / "b.wav")
    return folder


def test_no_worker_or_tracker_runs_code_of_the_current_folder(clips):
    for name in ("random", "signal", "loky", "multiprocessing", "argparse"):
        (clips / f"{name}.py").write_text("open('ran', 'w')")
    script = "import earmark, os; print(len(list(earmark.segment_many('.', jobs=2))), 'PYTHONSAFEPATH' in os.environ)"
    result = subprocess.run([*PYTHON, "-c", script], cwd=clips, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("2 False\n", "") and not (clips / "ran").exists()


@pytest.mark.parametrize("threads", [0, 1], ids=["forked", "started afresh"])
def test_helpers_give_the_timeline_of_one_core(show, threads):
    loop(show, path := show.with_name("long.mp3"), 4)
    script = f"""import earmark, sys, threading, time
from earmark.segmenting import crew, parts
crew.HEAD_START, crew.HELPERS_SHARE, crew.SHORTEST_PART, agree = 0, 70, crew.STEP, parts._agree
parts._agree = lambda *edges: print(agree(*edges)) or agree(*edges)
for _ in range({threads}):
    threading.Thread(target=time.sleep, args=[100], daemon=True).start()
print("begun")
print(earmark.segment(sys.argv[1], jobs=3) == earmark.segment(sys.argv[1], jobs=1))"""
    result = subprocess.run([*PYTHON, "-c", script, path], capture_output=True, text=True)
    assert (result.stdout.split(), result.stderr) == (["begun", "True", "True", "True"], "")


def test_a_batch_is_done_in_a_daemon_process_itself(clips, monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert [timeline.duration for _, timeline in earmark.segment_many(clips, jobs=2)] == [1, 1]


def test_workers_end_with_a_killed_parent_even_where_their_parent_id_stays(tmp_path):
    """As on Windows, which gives an orphan no new parent."""
    (tmp_path / "sitecustomize.py").write_text("import os; first = os.getppid(); os.getppid = lambda: first")
    script = """from earmark.segmenting import batches; import os, time
list(batches.run(lambda n: os.write(1, b"%d\\n" % os.getpid()) and time.sleep(100), [1], isolate=True))"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*PYTHON, "-c", script], env=environment, **pipes) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        try:  # The pipes stay open for as long as any of its processes lives.
            assert parent.communicate(timeout=30) == (b"", b"")
        except subprocess.TimeoutExpired:
            worker.kill()
            raise


@posix
@pytest.mark.parametrize("ignored", [False, True], ids=["terminal", "nohup"])
def test_a_hang_up_leaves_nothing_behind_and_nohup_still_works(clips, ignored):
    handler = signal.SIG_IGN if ignored else signal.SIG_DFL
    command, before = (
        [*PYTHON, "-m", "earmark", "view", "-", "-o", "out/a.html", "--jobs", "1"],
        signal.signal(signal.SIGHUP, handler),
    )
    with subprocess.Popen(command, cwd=clips, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        signal.signal(signal.SIGHUP, before)
        process.stdin.write(write(clips / "live.wav", sound(4)).read_bytes()[:-100])
        until(lambda: list(clips.glob("out/*.part")))
        time.sleep(0.3)  # Until it waits for more.
        process.send_signal(signal.SIGHUP)
        if not ignored:
            assert process.wait(30) == 128 + signal.SIGHUP and not list(clips.glob("out/*"))
    assert (clips / "out/a.html").exists() == ignored


@posix
def test_a_hang_up_leaves_no_copy_of_standard_input(clips):
    (temporary := clips / "temporary").mkdir()
    command, environment = "-m earmark cut - --keep music -o out/".split(), os.environ | {"TMPDIR": str(temporary)}
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen([*PYTHON, *command], cwd=clips, stdin=subprocess.PIPE, env=environment) as process:
        signal.signal(signal.SIGHUP, before)
        until(lambda: list(temporary.glob("*/*")))
        process.send_signal(signal.SIGHUP)
        process.wait(30)
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("source", "then"),
    [
        ("sys.stdin.buffer", "pass"),
        ("sys.stdin.buffer", "sys.stdin.close()"),
        ("((np.frombuffer(data, 'i2') for data in iter(lambda: sys.stdin.buffer.read(3200), b'')), 16000)", "pass"),
    ],
    ids=["end", "close", "chunks"],
)
def test_a_stream_can_be_left_while_its_pipe_is_quiet(tmp_path, source, then):
    script = f"""import earmark, sys, time, numpy as np
for segment in earmark.stream({source}, max_delay=8):
    time.sleep(0.5)
    break
{then}"""
    data = bytearray(write(tmp_path / "a.wav", sound(22, 16000, 1), 16000).read_bytes())
    data[-2 * 16000 * 16 :] = bytes(2 * 16000 * 16)
    with subprocess.Popen([*PYTHON, "-c", script], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(data[:-2])
        process.stdin.flush()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


def test_a_lost_scheduler_is_one_error(tmp_path):
    where = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file at.json".split()
    dask = [sys.executable, "-m", "dask", "scheduler", "--port", "0", *where]
    with subprocess.Popen(dask, cwd=tmp_path, stderr=subprocess.DEVNULL) as scheduler:

        class Fatal:
            def __reduce__(self):  # Sending the task is the moment at which the scheduler dies.
                scheduler.kill()
                return int, ()

        try:
            until(lambda: (tmp_path / "at.json").exists() and (tmp_path / "at.json").read_text().endswith("}"))
            address = json.loads((tmp_path / "at.json").read_text())["address"]
            with pytest.warns(match="no workers yet"), pytest.raises(EarmarkError, match="scheduler was lost; start"):
                list(batches.run(str, [Fatal()], scheduler=address))
        finally:
            scheduler.kill()
