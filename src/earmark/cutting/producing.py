"""From plans to files of sound, of video, or of an edit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from earmark._util.files import Inputs, check_output, is_finished
from earmark.cutting import names
from earmark.cutting.original import Input, Original, Reached, Selection
from earmark.cutting.outputs import SHORTEST_GAP, Output
from earmark.cutting.planning import Plan
from earmark.cutting.remuxing import can_remux, remux
from earmark.cutting.request import Request
from earmark.cutting.sound import Sound
from earmark.cutting.sound.bit_rates import has_bit_rate
from earmark.cutting.sound.pieces import Piece, true_length, write_sound
from earmark.cutting.splice import Splice
from earmark.cutting.suffixes import FORMATS
from earmark.cutting.tags.describing import Chapter, chapters_of, moved, naming, tags_for
from earmark.cutting.video.muxing import write_video
from earmark.errors import EarmarkError, warn
from earmark.labels.edits import write_edit
from earmark.labels.rows import GAP_TITLE
from earmark.options import Progress
from earmark.timeline import Segment

#: A file that an earlier run left is the piece that is wanted if their lengths differ by less, in seconds.
SAME_LENGTH = 0.1


class Written(NamedTuple):
    new: list[Piece]
    #: Those that an earlier run had finished.
    old: list[Piece]


def write(
    plans: Sequence[Plan], request: Request, inputs: Inputs, progress: Progress | None, *, resume: bool
) -> Written:
    """The files of one recording, or the one file of several. Every name is checked before anything is written."""
    if not (plans := [plan for plan in plans if plan.files]):
        return Written([], [])
    first, paths = plans[0], _paths(plans[0], request)
    spans = [[span for plan in plans for span in plan.files[number]] for number in range(len(paths))]
    old = {
        number: piece
        for number, path in enumerate(paths)
        if resume and not request.overwrite and (piece := _left_earlier(path, spans[number], first, request))
    }
    if not (numbers := [number for number in range(len(paths)) if number not in old]):
        return Written([], list(old.values()))
    for number in numbers:
        check_output(paths[number], overwrite=request.overwrite, inputs=inputs, sound=not request.is_edit)
    if request.is_edit:
        clips = (replace(span, recording=str(plan.job.input.path)) for plan in plans for span in plan.files[0])
        write_edit(clips, paths[0], overwrite=request.overwrite, inputs=inputs, fps=request.fps)
        return Written([Piece(paths[0], _seconds(spans[0]), tuple(spans[0]), copied=False)], [])
    if odd := next((plan for plan in plans if plan.is_video != first.is_video), None):
        raise EarmarkError(f"{odd.job}: cannot be joined to {first.job}, as only one is a video; choose -o with .m4a")
    selections = [
        Selection(plan.job.input, [plan.files[number] for number in numbers], reached)
        for plan, reached in zip(plans, _progress_by_plan(plans, progress), strict=True)
    ]
    with first.job.input.open() as original:
        outputs = [_output(paths[number], number, spans[number], plans, original, request) for number in numbers]
        if request.is_uncut and can_remux(outputs[0]):
            return Written([remux(outputs[0], spans[0], selections[0].reached)], [])
        return Written((write_video if first.is_video else write_sound)(selections, outputs), list(old.values()))


def _paths(plan: Plan, request: Request) -> list[Path]:
    if request.one_file:
        return [request.output if request.output.suffix else request.output.with_suffix(f".{plan.suffix}")]
    stem = plan.job.stem
    own = [stem.name] if request.gathers else names.piece_names(stem.name, [spans[0] for spans in plan.files])
    return [request.output / stem.parent / f"{name}.{plan.suffix}" for name in own]


def _seconds(spans: Sequence[Segment]) -> float:
    return sum(span.duration for span in spans)


def _left_earlier(path: Path, spans: Sequence[Segment], plan: Plan, request: Request) -> Piece | None:
    """A file that is not as it would be written now comes of another call, and is not passed off as done."""
    if not is_finished(path, plan.job.input.path):
        return None
    if request.is_edit:
        return Piece(path, _seconds(spans), tuple(spans), copied=False)
    try:
        with Input(path, str(path)).open() as left:
            seconds = true_length(left)
            fits = abs(seconds - _seconds(spans)) < SAME_LENGTH and _sounds_as(left, request.sound)
            fits = fits and (not request.chapters or _has_chapters(left, moved(plan.chapters, Splice(spans))))
    except EarmarkError:
        return None
    return Piece(path, seconds, tuple(spans), False) if fits else None


def _sounds_as(left: Original, sound: Sound) -> bool:
    stream = left.track.stream
    return (
        (left.codec == "opus" or sound.rate in (None, stream.rate))
        and (stream.channels == 1 or not sound.mono)
        and (not sound.bit_rate or has_bit_rate(left, sound.bit_rate))
    )


def _has_chapters(left: Original, wanted: Sequence[Chapter]) -> bool:
    """In some formats, gaps and overlaps have become chapters of their own."""
    found = [chapter for chapter in chapters_of(left) if chapter.title != GAP_TITLE]
    if any(one.end - later.start > SHORTEST_GAP for one, later in pairwise(wanted)):
        return all(any(chapter.title in each.title for each in found) for chapter in wanted)
    return len(found) == len(wanted) and all(
        one.title == other.title and abs(one.start - other.start) <= SHORTEST_GAP
        for one, other in zip(found, wanted, strict=True)
    )


def _output(
    path: Path, number: int, spans: Sequence[Segment], plans: Sequence[Plan], original: Original, request: Request
) -> Output:
    format, chapters, offset = FORMATS[plans[0].suffix], list[Chapter](), 0.0
    for plan in plans:
        splice = Splice(plan.files[number], offset)
        chapters, offset = chapters + moved(plan.chapters, splice), splice.end
    if chapters and not format.holds_chapters:
        warn(f"{path}: this format holds no chapters, so those of {original.name} are left out")
        chapters = []
    labelled = replace(spans[0], label="") if request.drop else spans[0]
    own = {} if request.gathers else naming(original, labelled, number + 1, len(plans[0].files))
    tags = tags_for(original, spans[0].start, own, chapters, whole=request.is_uncut)
    return Output(path, format, original, _seconds(spans), request.sound, tags, request.overwrite)


def _progress_by_plan(plans: Sequence[Plan], progress: Progress | None) -> list[Reached]:
    """A recording is read up to the end of its last span."""
    marks = list(accumulate((max(spans[-1].end for spans in plan.files) for plan in plans), initial=0.0))

    def from_mark(mark: float) -> Reached:
        return lambda second: progress(min(mark + second, marks[-1]), marks[-1]) if progress else None

    return [from_mark(mark) for mark in marks[:-1]]
