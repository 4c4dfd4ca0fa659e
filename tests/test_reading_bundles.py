"""An MP3 file on disk is read in bundles of frames. The same bytes in memory are not, and must sound the same."""

import io
import warnings

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from media import sound, write

from earmark.audio.bundles import FRAMES, Bundle
from earmark.audio.container import open_track
from earmark.audio.packets import bundled_packets
from earmark.audio.recording import Recording
from earmark.page.playable import VARYING, playback_of

KINDS = {
    "constant": {"rate": 44100},
    "variable": {"rate": 48000, "bit_rate": 96000, "codec_options": {"abr": "1"}},
    "mono": {"rate": 22050, "channels": 1},
    "no header": {"rate": 32000, "options": {"write_xing": "0"}},
    "layer 2": {"rate": 48000, "codec": "mp2", "muxer": "mp2"},
}
TAG = b"ID3\3\0\0\0\0\0\x64" + bytes(100)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundles")
    for name, how in KINDS.items():
        how = dict(how)
        samples = sound(12, how["rate"], how.pop("channels", 2))
        write(folder / f"{name}.mp3", samples * (np.arange(len(samples)) // 30_000 % 3)[:, None], **how)
    return folder


def heard(source):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        return np.concatenate(list(Recording(source, name="a"))), [str(warning.message) for warning in said]


def assert_alike(path):
    (wanted, told), (found, told_now) = heard(io.BytesIO(path.read_bytes())), heard(path)
    assert told_now == told and np.array_equal(found, wanted)
    return told


@pytest.mark.parametrize("kind", KINDS)
def test_most_of_a_sound_file_is_bundled_and_ends_where_it_should(folder, kind):
    with open_track(path := folder / f"{kind}.mp3") as track:
        is_bundle = [isinstance(packet, Bundle) for packet in bundled_packets(track)]
    assert FRAMES * sum(is_bundle) > 2 * is_bundle.count(False)
    assert assert_alike(path) == []


@given(st.sampled_from(list(KINDS)), st.sampled_from(list(KINDS)), st.integers(0, 10_000))
def test_holes_tags_and_joins_are_met_as_frame_by_frame(folder, kind, other, seed):
    rng, data = np.random.default_rng(seed), bytearray((folder / f"{kind}.mp3").read_bytes())
    for _ in range(rng.integers(1, 4)):
        at, size = rng.integers(3000, len(data)), int(10 ** rng.uniform(0, 4))
        changes = [bytes(size), rng.bytes(size), b"", TAG, (folder / f"{other}.mp3").read_bytes()]
        data[at : at + size * rng.integers(2)] = changes[rng.integers(len(changes))]
    (path := folder / "changed.mp3").write_bytes(data)
    assert_alike(path)


@pytest.mark.parametrize("frames", [[100], [131, 132], range(90, 170)], ids=["one", "two", "many"])
def test_a_frame_that_only_the_decoder_refuses_is_silent_in_its_own_place(folder, frames):
    data = bytearray((folder / "constant.mp3").read_bytes())
    with av.open(folder / "constant.mp3") as container:
        starts = [packet.pos for packet in container.demux()]
    for number in frames:
        data[starts[number] + 7 : starts[number] + 10] = b"\xff" * 3  # More values than a frame can hold.
    (path := folder / "refused.mp3").write_bytes(data)
    (told,) = assert_alike(path)
    assert f"0:{(frames[0] * 1152 - 1105) / 44100:04.1f}" in told


def test_a_page_plays_a_steady_file_but_not_one_whose_bit_rate_changes_within_a_bundle(tmp_path):
    how = {"rate": 32000, "options": {"write_xing": "0", "id3v2_version": "0"}}
    steady, other = (write(tmp_path / f"{n}.mp3", sound(n / 16000, 32000), bit_rate=n, **how) for n in (96000, 32000))
    assert playback_of(steady, {}).obstacle is None
    steady.write_bytes(steady.read_bytes() + other.read_bytes()[:144] + steady.read_bytes())
    assert playback_of(steady, {}).obstacle == VARYING
