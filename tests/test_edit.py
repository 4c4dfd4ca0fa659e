"""The editor's server: what it refuses, what it saves, and how it ends."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import av
import media
import psutil
import pytest
from browsers import rows_in, until, write_video
from programmes import write_programmes

import earmark
from earmark import EarmarkError, Segment
from earmark.page.catalogue import Catalogue
from earmark.page.editing import serving
from earmark.page.stills import Stills

ROWS = [[0, 1, "speech", None], [1, 3, "music", None]]


class Client:
    def __init__(self, address):
        self.url = urlsplit(address)

    def raw(self, method, path, body=None, **headers):
        with closing(HTTPConnection(self.url.netloc, timeout=60)) as connection:
            target = path if path.startswith("/") else self.url.path + path
            connection.request(method, target, body and json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def ask(self, *request):
        return json.loads(self.raw(*request)[1])

    def states(self):
        return {name: state for _, name, state, _ in self.ask("GET", "recordings")["recordings"]}

    def open(self, name):
        """The recording's id, and the data of its page."""
        key = next(row[0] for row in self.ask("GET", "recordings")["recordings"] if row[1] == name)
        while True:
            data = json.loads(re.search(rb'json">(.*?)</script>', self.raw("GET", f"{key}/")[1])[1])
            if not data.get("opening") or data["error"] or self.ask("GET", f"{key}/jobs/opening")["error"]:
                return key, data

    def save(self, key, version, rows):
        status, reply = self.raw("PUT", f"{key}/labels", {"version": version, "segments": rows})
        return status, json.loads(reply)

    def work(self, name):
        self.ask("POST", f"work/{name}")
        until(lambda: self.ask("GET", "work")["running"], False, seconds=200)
        return self.ask("GET", "work")


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "shows").mkdir()
    media.write(folder / "show.wav", media.sound(3, 16000, 1), 16000)
    return folder


@pytest.fixture
def serve(folder):
    with ExitStack() as stack:
        yield lambda column=None, **more: Client(stack.enter_context(serving(Catalogue(folder, None, column, more), 0)))


def test_it_answers_nothing_without_the_key_or_to_another_host_or_origin(serve, folder):
    client = serve()
    key, data = client.open("show.wav")
    own, secret = client.url.netloc, client.url.path.strip("/")
    for method, path in [("GET", ""), ("GET", "recordings"), ("GET", f"{key}/sound"), ("PUT", f"{key}/labels")]:
        body = {"version": data["editor"]["version"], "segments": ROWS} if method == "PUT" else None
        for wrong in (f"/{path}", f"/{secret[:-1]}/{path}", f"/{secret}x/{path}", f"/x/../{secret}/{path}"):
            assert client.raw(method, wrong, body) == (403, b"Forbidden")
        for header in [{"Host": f"site.example:{client.url.port}"}, {"Host": "127.0.0.1"}]:
            assert client.raw(method, path, body, **header) == (403, b"Forbidden")
        for origin in ("http://site.example", "null", "http://127.0.0.1:1", f"http://{own}.example"):
            assert client.raw(method, path, body, Origin=origin) == (403, b"Forbidden")
        assert not (folder / "show.txt").exists()
        assert client.raw(method, path, body, Origin=f"http://{own}")[0] == 200
    assert len(secret) >= 32 and secret not in serve().url.path


def test_it_serves_ranges_of_its_recordings_and_no_other_file(serve, folder):
    media.write(outside := folder.parent / "outside.wav", media.sound(1))
    (folder.parent / "private").write_text("private")
    (folder / "link.mp3").symlink_to(folder.parent / "private")
    client = serve()
    key, link = client.open("show.wav")[0], client.open("link.mp3")[0]
    assert client.raw("GET", f"{key}/sound", Range="bytes=100-199") == (
        206,
        (folder / "show.wav").read_bytes()[100:200],
    )
    escaped = str(outside).replace("/", "%2F")
    for path in (
        "../outside.wav",
        "..%2Foutside.wav/sound",
        f"{escaped}/sound",
        f"{key}/../../private",
        f"{link}/sound",
    ):
        assert client.raw("GET", path)[0] == 404
    assert client.raw("PUT", "%2E%2E/labels", {"version": "", "segments": ROWS})[0] == 404


@pytest.mark.parametrize("rows", [[[2, 1, "a", None]], [[0, float("nan"), "a", None]], [[0, 1, 2, None]], [[0]], None])
def test_impossible_segments_are_refused(serve, folder, rows):
    client = serve()
    key = client.ask("GET", "recordings")["recordings"][0][0]
    assert client.raw("PUT", f"{key}/labels", {"version": "", "segments": rows})[0] == 400
    assert not (folder / "show.txt").exists()


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".json", ".TextGrid", ".rttm", ".lab"])
def test_a_save_keeps_the_format_and_the_original(serve, folder, suffix):
    path = folder / f"show{suffix}"
    earmark.write_labels([Segment(0, 3, "noise", recording=str(folder / "show.wav"))], path)
    before, client = path.read_bytes(), serve()
    key, data = client.open("show.wav")
    version = client.save(key, data["editor"]["version"], ROWS[:1])[1]["version"]
    assert client.save(key, version, ROWS)[0] == 200
    assert rows_in(path, format=earmark.labels.format_for(path)) == [tuple(row[:3]) for row in ROWS]
    assert [original.read_bytes() for original in folder.glob("*.orig*")] == [before]
    assert client.states() == {"show.wav": "corrected"}


def test_another_programs_version_is_replaced_only_knowingly_and_is_kept(serve, folder):
    client, path = serve(), folder / "show.txt"
    key, _ = client.open("show.wav")
    version = client.save(key, "", ROWS)[1]["version"]
    path.write_text("0\t2\ttheirs\n")
    for stale in ("", version):
        status, reply = client.save(key, stale, ROWS)
        assert (status, reply["segments"], rows_in(path)) == (409, [[0, 2, "theirs", None]], [(0, 2, "theirs")])
    assert client.raw("PUT", f"{key}/labels", {"version": reply["version"], "withdraw": True})[0] == 409
    assert client.save(key, reply["version"], ROWS)[0] == 200
    assert [original.read_text() for original in folder.glob("*.orig*")] == ["0\t2\ttheirs\n"]


def test_a_file_that_holds_no_labels_is_left_alone(serve, folder):
    (folder / "show.txt").write_text("Notes on the show\n")
    client = serve()
    key, data = client.open("show.wav")
    assert "show.txt: line 1" in data["error"]
    assert client.save(key, "", ROWS)[0] == 422
    assert (folder / "show.txt").read_text() == "Notes on the show\n"


def test_the_rows_of_another_channel_are_kept(serve, folder):
    media.write(folder / "show.wav", media.sound(3))
    earmark.write_labels([Segment(0, 1, "left", channel=1), Segment(0, 2, "right", channel=2)], folder / "show.csv")
    client = serve(channel=2)
    key, data = client.open("show.wav")
    assert data["segments"] == [[0, 2, "right", None]]
    client.save(key, data["editor"]["version"], ROWS[1:])
    assert {(s.label, s.channel) for s in earmark.read_labels(folder / "show.csv")} == {("left", 1), ("music", 2)}


def test_an_analysis_lasts_until_the_recording_changes_and_gives_back_confidences(serve, folder):
    (folder / os.fsdecode(b"broken\xff.mp3")).write_text("no sound")
    assert serve().work("analyse")["message"] == "Labelled 1 recording. 1 could not be read."
    client = serve()
    assert client.states()["show.wav"] == "analysed"
    assert serve(voices=True).states()["show.wav"] == "not analysed"
    key, data = client.open("show.wav")
    client.save(key, "", data["segments"])
    assert client.open("show.wav")[1]["segments"] == data["segments"] and data["segments"][0][3] > 0
    (folder / "show.txt").unlink()
    media.write(folder / "show.wav", media.sound(2))
    assert client.states()["show.wav"] == "not analysed"
    assert client.open("show.wav")[1]["seconds"] == 2


def test_learning_touches_no_label_file_and_does_not_train_on_a_models_labels(serve, folder):
    client = serve()
    assert "nothing to learn from" in client.work("learn")["error"]
    write_programmes(folder, [0])
    earmark.write_labels([Segment(0, 3, "guess", 0.9, str(folder / "show.wav"))], folder / "show.csv")
    assert client.states() == {"0.wav": "corrected", "show.wav": "analysed"}
    before = {path: path.read_bytes() for path in (folder / "0.txt", folder / "show.csv")}
    assert "from 1 recording" in client.work("learn")["message"]
    assert before == {path: path.read_bytes() for path in before}
    expected = earmark.segment(folder / "show.wav", model=folder / "learned.earmark")
    assert "guess" not in earmark.load_model(folder / "learned.earmark").labels
    assert serve().open("show.wav")[1]["segments"] == [[s.start, s.end, s.label, s.confidence] for s in expected]


def test_notes_beside_a_recording_are_no_corrections_and_do_not_stop_the_learning(serve, folder):
    write_programmes(folder, [0])
    media.write(folder / "talk.wav", media.sound(1))
    (folder / "show.txt").write_text("Notes on the show\n")
    (folder / "talk.json").write_text('{"text": "A transcript"}')
    client = serve()
    assert [client.states()[name] for name in ("show.wav", "talk.wav")] == ["cannot be opened"] * 2
    (folder / "talk.json").rename(folder / "talk.csv")
    done = client.work("learn")
    assert "from 1 recording" in done["message"] and done["notes"][0].startswith(str(folder / "talk.csv"))


def test_the_chosen_column_is_the_one_that_is_learned(serve, folder):
    (folder / "show.csv").write_text("start,end,label,kind\n0,1.5,a,bell\n1.5,3,b,horn\n")
    assert "Learned bell, horn from" in serve(column="kind").work("learn")["message"]


@pytest.mark.parametrize("suffix", [".mkv", ".ts"])
def test_a_still_is_the_frame_at_its_time_in_any_order(tmp_path, suffix):
    video, stills = write_video(tmp_path / f"a{suffix}", media.sound(8, 16000, 1), "mpeg2video", 8), Stills()
    with closing(stills):
        for time in (5.2, 5.9, 6.2, 1.9, 0, 7.9, 3.2):
            frame = av.CodecContext.create("mjpeg", "r").decode(av.Packet(stills.jpeg(video, time)))[0]
            assert round(frame.to_ndarray(format="rgb24").mean() / 20) == int(time)


def test_a_missing_path_and_a_taken_port_are_refused(serve, folder):
    with pytest.raises(EarmarkError, match="nowhere: is no file or folder"):
        earmark.edit(folder / "nowhere")
    with pytest.raises(EarmarkError, match="choose another --port"):
        earmark.edit(folder, port=serve().url.port)


def test_the_command_listens_on_loopback_opens_the_browser_and_ends_cleanly_during_work(folder, tmp_path):
    media.loop(media.write(tmp_path / "short.mp3", media.sound(10, 16000, 1), 16000), folder / "long.mp3", 360)
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > "{tmp_path}/opened"\n')
    browser.chmod(0o755)
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"BROWSER": str(browser), "TMPDIR": str(scratch)}
    command = [sys.executable, "-m", "earmark", "edit", folder, "--jobs", "1"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    ) as program:
        try:
            client = Client(address := program.stdout.readline().strip())
            until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text(), address + "\n")
            listening = [c.laddr for c in psutil.Process(program.pid).net_connections() if c.status == "LISTEN"]
            assert listening == [("127.0.0.1", client.url.port)]
            assert client.ask("POST", "work/analyse")["running"]
            program.send_signal(signal.SIGINT)
            assert (*program.communicate(timeout=60), program.returncode) == ("", "", 130)
        finally:
            program.kill()
    assert not [*scratch.glob("earmark-*"), *folder.rglob("*.part")]
