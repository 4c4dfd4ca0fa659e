"""Time every command, and its Python function, on 10 s, one hour, ten hours and 1,000 clips of 10 s."""

import shutil
import sys

from benchmarks.common import EARMARK, ENCODINGS, EXAMPLE, HOUR, arguments, decoding, measure, recording, table
from earmark import Segment, read_labels, write_labels

CLIPS = 1000
SIZES = {"10s": 10, "1h": HOUR, "10h": 10 * HOUR, "clips": 10}
#: The command, the same in Python, and whether it takes many recordings at once.
#: A is the audio, L its labels, O an output that does not exist yet, and E the example.
COMMANDS = {
    "segment": ("segment A", "list(e.segment_many(A))", True),
    "find": ("find music A -n 100", "e.find('music', A, 100)", True),
    "similar": ("similar E A --start 14 --end 19", "e.similar(E, A, start=14, end=19)", True),
    "index": ("index A -o O", "e.index(A, O)", True),
    "cut": ("cut A --labels L --keep music -o O", "e.cut(A, e.read_labels(L).only('music'), O)", False),
    "view": ("view A -o O", "e.view(A, O)", False),
    "train": ("train A -o O", "e.train(A).save(O)", True),
    "train gmm": ("train A -o O --method gmm", "e.train(A, method='gmm').save(O)", True),
    "train hmm": ("train A -o O --method hmm", "e.train(A, method='hmm').save(O)", True),
    "tune": ("tune bundled A -o O", "e.tune(None, A).save(O)", True),
    "evaluate": ("evaluate L L", "e.evaluate(L, L)", True),
    "convert": ("convert L -f textgrid -o O", "e.write_labels(e.read_labels(L), O, format='textgrid')", False),
}


def prepare(work, size, suffix):
    """Audio, and its labels."""
    seconds = SIZES[size]
    audio, minute = recording(work, seconds, suffix), read_labels(EXAMPLE.with_suffix(".txt"))
    segments = [Segment(at + s.start, at + s.end, s.label) for at in range(0, seconds, 60) for s in minute]
    if seconds == 10:  # Untrue, but training needs two classes.
        segments = [Segment(0, 5, "speech"), Segment(5, 10, "music")]
    write_labels(segments, labels := audio.with_suffix(".txt"), overwrite=True)
    if size != "clips":
        return audio, labels
    folder = work / f"clips-{suffix}"
    folder.mkdir(exist_ok=True)
    for number in range(CLIPS):
        shutil.copy(audio, folder / f"{number}.{suffix}")
        shutil.copy(labels, folder / f"{number}.txt")
    return folder, folder


def main(work, sizes, suffix, only, ways):
    inputs, scratch = {size: prepare(work, size, suffix) for size in sizes}, work / "outputs"

    def cost(name, size, way):
        line, call, takes_many = COMMANDS[name]
        if size == "clips" and not takes_many:
            return ""
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        names = dict(zip("ALOE", map(str, (*inputs[size], scratch / "out", EXAMPLE)), strict=True))
        if way == "command":
            return measure([*EARMARK, *(names.get(word, word) for word in line.split())])
        return measure(
            [sys.executable, "-W", "ignore", "-c", f"import earmark as e; globals().update({names}); {call}"]
        )

    def rows():
        yield "FFmpeg decodes", "", *("" if size == "clips" else measure(decoding(inputs[size][0])) for size in sizes)
        for name in only:
            for way in ways:
                yield f"`{name}`", way, *(cost(name, size, way) for size in sizes)

    table(f"Commands on {suffix}", ["", "Through", *sizes], rows())


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--suffix", choices=ENCODINGS, default="mp3")
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--ways", nargs="+", choices=["command", "Python"], default=["command", "Python"])
    main(**vars(parser.parse_args()))
