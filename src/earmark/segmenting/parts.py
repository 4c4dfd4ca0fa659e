"""Scoring a long file in parts, on the cores that are spare.

This process reads from the start, and shares the later parts with helpers. Threads would not do, as every packet needs
the interpreter. A part is used only if it met no fault, and its first samples equal the last of the part before
it. Otherwise this process reads on alone, from where it paused or from the start.
So the scores are those of one pass either way.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np

from earmark._util.blocks import begun
from earmark._util.processes import lent_cores
from earmark._util.threads import overlapping
from earmark.audio.recording import Recording
from earmark.models.scores import Scores
from earmark.segmenting.crew import Crew
from earmark.segmenting.excerpt import BEFORE, Edge, Scorer

__all__ = ["Scorer", "scores_of"]


def scores_of(recording: Recording, scorer: Scorer, *, is_busy: bool = False) -> Iterator[Scores]:
    """The same as `scorer(recording)`, only sooner where the recording is a long file.

    `is_busy` says that the caller has much to do with the scores, such as finding songs.
    """
    may_share = recording.jobs != 1 and (overlapping.get() or lent_cores() is not None)
    fits_grid = math.isclose(BEFORE / scorer.hop, round(BEFORE / scorer.hop))
    return _in_parts(recording, scorer, is_busy) if may_share and fits_grid and recording.path else scorer(recording)


def _in_parts(recording: Recording, scorer: Scorer, is_busy: bool) -> Iterator[Scores]:
    done = 0

    def unseen(blocks: Iterable[Scores], first: int) -> Iterator[Scores]:
        """Of blocks that begin with frame `first`, what has not been given yet."""
        nonlocal done
        for block in blocks:
            skip, first = done - first, first + block.frames
            if first > done:
                done = first
                yield block.between(skip, block.frames)

    with closing(Crew(recording, scorer, is_busy=is_busy)) as crew:
        one_pass = recording.again(crew.watch, overlap=lambda: crew.is_dismissed)
        blocks = scorer(begun(crew.joint.tap(one_pass)))  # The helpers start while the scorer loads.
        for block in unseen(blocks, 0):
            yield block
            if done * scorer.hop >= crew.joint.start + BEFORE:
                break
        else:
            return recording.reach(one_pass.seconds)
        paused_at, joint = done, crew.joint.edge(one_pass.bytes_read)
        for part in crew.parts():
            if not _agree(joint, part.opening):
                break
            yield from unseen(part.take(), round(part.start / scorer.hop))
            if part.seconds is not None:
                return recording.reach(part.seconds)
            # The file goes on, and the paused pass would hold its buffers all the while. A fresh one holds nothing.
            one_pass = recording.again(crew.watch, overlap=lambda: True)
            blocks, paused_at, joint = scorer(one_pass), 0, part.closing
        crew.close()
        yield from unseen(blocks, paused_at)
        return recording.reach(one_pass.seconds)


def _agree(earlier: Edge, later: Edge) -> bool:
    """Silence would agree at any offset, so it proves nothing. Nor does a copy that stands later in the file."""
    if later.byte > earlier.byte or not len(earlier.samples) == len(later.samples) > 0:
        return False
    return bool(np.abs(earlier.samples - later.samples).max() < 1e-5 * np.ptp(earlier.samples))
