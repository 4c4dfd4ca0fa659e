"""Time `earmark segment` beside FFmpeg's decoding, YAMNet and FireRedVAD, in one run."""

import sys

from benchmarks.common import EARMARK, ENCODINGS, HOUR, arguments, decoding, measure, recording, table


def main(yamnet, work, runs):
    peer = [sys.executable, "-m", "benchmarks.peers"]

    def rows():
        for suffix in ENCODINGS:
            path, short = recording(work, HOUR, suffix), recording(work, 10, suffix)
            brief = measure([*EARMARK, "segment", short], 3)
            ours, floor = measure([*EARMARK, "segment", path], runs), measure(decoding(path), runs)
            theirs = measure([*peer, path, yamnet])
            firered = measure([*peer, path]) if suffix == "mp3" else ""
            ratios = f"{ours.seconds / floor.seconds:.2f}", f"{theirs.seconds / ours.seconds:.1f}"
            yield suffix, brief, ours, f"{floor.seconds:.2f} s", ratios[0], theirs, ratios[1], firered

    headers = ["Format", "10 s", "One hour", "FFmpeg decodes", "Ours / FFmpeg", "YAMNet", "YAMNet / ours", "FireRedVAD"]
    table("Segmenting, whole process", headers, rows())
    starts = {
        "`import numpy, av, onnxruntime`": [sys.executable, "-c", "import numpy, av, onnxruntime"],
        "`earmark --help`": [*EARMARK, "--help"],
    }
    table("Start-up", ["Command", "Time"], [(name, f"{measure(run, 5).seconds:.2f} s") for name, run in starts.items()])


if __name__ == "__main__":
    parser = arguments(__doc__, "yamnet")
    parser.add_argument("--runs", type=int, default=3)
    main(**vars(parser.parse_args()))
