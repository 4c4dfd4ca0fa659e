"""Time indexing and `repeats` beside `segment`, and searches in indexes of up to 1,000 hours.

The large indexes hold made fingerprints, no two hours alike. Two unrelated words of them are equal about as
often as in real audio, which is what the cost of a look-up depends on. Adverts are planted in every hour.
"""

import csv
import shutil
import wave

import numpy as np

import earmark
from benchmarks.common import EARMARK, HOUR, arguments, measure, paired, recording, table
from earmark._util.blocks import RATE
from earmark.archive.database import Entry, Stamp, open_index
from earmark.searching.replays import example_words

FILES, FILE_SECONDS = 20, 180
ADVERTS, ADVERT_SECONDS, PLAYS_AN_HOUR = 100, 10, 4
#: The share of an advert's bits that are wrong in each play.
WRONG_BITS = 0.05
ROWS, STRIDE = 50 * HOUR, 4


def made_words(rng):
    """An hour's words: noise in each band, put through the fingerprint's own steps in whole numbers."""
    levels = np.frombuffer(rng.bytes((ROWS + 16) * 33), np.int8).reshape(-1, 33).astype(np.int16)
    for distance in (1, 2, 3, 3):
        levels = levels[distance:] + levels[:-distance]
    return np.packbits(np.diff(levels[7:] - levels[:-7], axis=1) > 0).view("<u4")


def advert(path, rng):
    """Random chords, ten a second."""
    time = np.arange(RATE // 10) / RATE
    pitches = np.exp(rng.uniform(5, 8.3, (10 * ADVERT_SECONDS, 24, 1)))
    samples = 0.03 * (np.sin(2 * np.pi * pitches * time).sum(axis=1) * np.hanning(len(time)) ** 0.3).ravel()
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((32767 * samples).astype("<i2").tobytes())
    return example_words(samples.astype(np.float32), earmark.load_model().network)[0]


def large_index(work, hours):
    """Every hour has the layers of one real hour."""
    path, rng = work / f"{hours}h.db", np.random.default_rng(0)
    if path.exists():
        return path
    (work / "adverts").mkdir(exist_ok=True)
    adverts = [advert(work / f"adverts/{number}.wav", rng) for number in range(ADVERTS)]
    earmark.index(recording(work, HOUR), partial := path.with_suffix(".part"))
    with open_index(partial) as archive:
        (key,) = archive.recordings()
        layers = archive.sql.execute("SELECT layer, start, stop, label, confidence FROM layers").fetchall()
        candidates = archive.sql.execute("SELECT label, start, stop, confidence, score FROM candidates").fetchall()
        width, embeddings = archive.row("sketches", "components, embeddings", key)
        archive.drop(key)
        archive.sql.execute("PRAGMA synchronous = OFF")
        for hour in range(hours):
            words = made_words(rng)
            for slot in range(PLAYS_AN_HOUR):
                own, at = adverts[rng.integers(ADVERTS)], (slot * ROWS + rng.integers(ROWS // 2)) // PLAYS_AN_HOUR
                words[at:][: len(own)] = own ^ np.packbits(rng.random(32 * len(own)) < WRONG_BITS).view("<u4")
            sketch, detail = (width, words[::STRIDE].copy(), embeddings), (bytes(ROWS // STRIDE), words)
            archive.store(f"{hour}.mp3", Stamp(0, 0, None, None), "", Entry(HOUR, layers, candidates, sketch, detail))
    return partial.rename(path)


def counted(command, output, hours):
    """The cost, with how many plays it gave of those that were planted. An advert that plays once is no repeat."""
    cost = measure([*command, "-o", output, "--overwrite"])
    with output.open() as file:
        return f"{cost}; {len(list(csv.DictReader(file))):,} plays of {PLAYS_AN_HOUR * hours:,}"


def on_audio(work, runs):
    folder, hour = work / "archive", recording(work, HOUR)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    one = folder / "one.db"
    commands = [*EARMARK, "segment", hour], [*EARMARK, "index", hour, "-o", one]
    segmenting, indexing, ratio = paired(*commands, runs, before=lambda: one.unlink(missing_ok=True))
    yield "`segment` on an hour of MP3", segmenting
    yield "`index` on it", f"{indexing}; {ratio:.2f} times as long"
    yield "`repeats` on it", measure([*EARMARK, "repeats", hour], runs)
    for number in range(FILES):
        shutil.copy(recording(work, FILE_SECONDS), folder / f"{number}.mp3")
    index = [*EARMARK, "index", folder, "-o", folder / "all.db"]
    yield f"`segment` on {FILES} MP3s of {FILE_SECONDS} s", measure([*EARMARK, "segment", folder])
    yield "`index` on them", measure(index)
    yield "The same again, with nothing new", measure(index, 3)


def on_indexes(work, hours):
    small, large, found = large_index(work, hours // 10), large_index(work, hours), work / "found.csv"
    yield f"Size of an index of {hours:,} hours", f"{large.stat().st_size / 1e6:,.0f} MB"
    yield "`find music -n 20` in it", measure([*EARMARK, "find", "music", large, "-n", 20], 3)
    yield "`summary`", measure([*EARMARK, "summary", large])
    yield f"`similar`, one example of {ADVERT_SECONDS} s", measure([*EARMARK, "similar", work / "adverts/0.wav", large])
    yield f"`similar`, {ADVERTS} of them", counted([*EARMARK, "similar", work / "adverts", large], found, hours)
    yield "`repeats`", counted([*EARMARK, "repeats", large], found, hours)
    yield f"`repeats` in {hours // 10:,} hours", counted([*EARMARK, "repeats", small], found, hours // 10)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--hours", type=int, default=1000, help="of the largest index; default: 1000")
    parser.add_argument("--only", choices=["audio", "indexes"])
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    if given.only != "indexes":
        table("Audio", ["Work", "Cost"], on_audio(given.work, given.runs))
    if given.only != "audio":
        table("Indexes", ["Work", "Cost"], on_indexes(given.work, given.hours))
