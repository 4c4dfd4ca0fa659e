"""Decode and screen the clips of some corpora: python -m recipe.bank WORK YAMNET MANIFEST...

A manifest is tab-separated, with `path`, `class`, `detail` and `group` columns.
"""

import csv
import json
import sys
import zlib
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.audio.recording import read_samples
from earmark.blocks import RATE, Floats
from recipe.split import is_held_out
from recipe.teacher import MUSIC, SPEECH, Teacher
from recipe.vocoder import Voice, pitch

#: The share of speech clips that the vocoder remakes in each way.
REMADE_SHARES = {"sung": 0.13, "raised": 0.3, "laughed": 0.1, "rapped": 0.04}

load_teacher = cache(Teacher)


class Clip(NamedTuple):
    kind: str
    group: str
    source: str
    detail: str
    start: int
    end: int
    doubtful: bool


class Bank:
    """The clips of one side of the split, by kind. Held-out clips are not screened."""

    def __init__(self, work: Path, *, held_out: bool = False) -> None:
        self.audio = np.asarray(np.memmap(work / "bank.raw", np.int16, "r"))
        self.clips: dict[str, list[Clip]] = defaultdict(list)
        self.groups: dict[tuple[str, str], list[Clip]] = defaultdict(list)
        for clip in map(Clip._make, json.loads((work / "bank.json").read_text())):
            if clip.kind == "rir" or (
                is_held_out(clip.group) if held_out else not is_held_out(clip.group) and not clip.doubtful
            ):
                self.clips[clip.kind].append(clip)
                self.groups[clip.kind, clip.group].append(clip)

    def samples(self, clip: Clip, start: int = 0, length: int | None = None) -> Floats:
        return self.audio[clip.start : clip.end][start:][:length] * np.float32(1 / 32768)


def trim(samples: Floats, below_peak_db: float) -> Floats:
    hop = RATE // 50
    power = np.square(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(axis=1)
    power = np.convolve(power, np.ones(3), "same")
    loud = np.flatnonzero(power >= power.max() * 10 ** (-below_peak_db / 10))
    return samples[max(0, loud[0] - 3) * hop : (loud[-1] + 5) * hop]


def prepare(yamnet: Path, path: Path, row: dict[str, str]) -> list[tuple[Clip, Floats]]:
    """The clip, with the teacher's verdict on its label, and what the vocoder makes of it."""
    kind, detail, samples = row["class"], row["detail"], read_samples(path)
    if len(samples) < RATE // 10 or not samples.any():
        return []
    if kind != "rir":
        samples = trim(samples, 40 if kind in ("noise", "music", "song") else 24)
    heard = load_teacher(yamnet).opinion(samples)
    doubtful = {
        "speech": heard[MUSIC] > 0.25 or heard[SPEECH] < 0.3,
        "music": heard[MUSIC] < 0.45,
        "noise": heard[MUSIC] > 0.5 or heard[SPEECH] > 0.6,
    }.get(kind, False)
    if kind == "speech" and detail not in ("female", "male", "child"):
        f0 = pitch(samples[: 10 * RATE])
        usual = np.median(f0[f0 > 0]) if f0.any() else 170
        detail = "male" if usual < 145 else "female" if usual > 195 else ""
    clip = Clip(kind, row["group"], path.parent.name, detail, 0, 0, bool(doubtful))
    return [(clip, samples), *remade(clip, samples)]


def remade(clip: Clip, samples: Floats) -> list[tuple[Clip, Floats]]:
    rng = np.random.default_rng([zlib.crc32(clip.group.encode()), len(samples)])
    kinds = [kind for kind, share in REMADE_SHARES.items() if rng.random() < share]
    if clip.kind != "speech" or clip.doubtful or not kinds:
        return []
    voice = Voice(samples[: 5 * RATE], rng)
    return [(clip._replace(kind=kind), getattr(voice, kind)()) for kind in kinds if voice.usable]


def main(work: Path, yamnet: Path, manifests: list[Path]) -> None:
    work.mkdir(parents=True, exist_ok=True)
    clips, end = [], 0
    minutes: dict[tuple[str, bool], float] = Counter()
    rows = {
        manifest.parent / row["path"]: row
        for manifest in manifests
        for row in csv.DictReader(manifest.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    }
    with (work / "bank.raw").open("wb") as file, ProcessPoolExecutor() as pool:
        for clip, samples in chain.from_iterable(pool.map(partial(prepare, yamnet), rows, rows.values(), chunksize=8)):
            file.write((samples / np.abs(samples).max() * 32000).astype(np.int16).tobytes())
            clips.append(clip._replace(start=end, end=end + len(samples)))
            end += len(samples)
            minutes[clip.kind, clip.doubtful] += len(samples) / RATE / 60
    (work / "bank.json").write_text(json.dumps(clips))
    for (kind, doubtful), total in sorted(minutes.items()):
        print(f"{kind:10} {'set aside' if doubtful else 'kept':10} {total:6.1f} min")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
