"""A CMX3600 edit decision list that plays the segments one after another."""

import os
from collections.abc import Iterator
from pathlib import PurePath

from earmark.errors import EarmarkError, UsageError
from earmark.labels.limits import cannot_hold, one_line
from earmark.timeline import Segment, Timeline

MOST_EVENTS = 999
DEFAULT_FPS = 25.0
#: Timecode has two digits for the frame.
HIGHEST_FPS = 100


def check_fps(fps: float | None) -> None:
    if fps is not None and not 1 <= fps <= HIGHEST_FPS:
        raise UsageError(f"a frame rate of {fps:g} does not fit a timecode; give --fps from 1 to {HIGHEST_FPS}")


def _video_rate(recording: str | None) -> float | None:
    if not recording or not os.path.isfile(recording):  # noqa: PTH113 (it never raises, whatever the name)
        return None
    from av.stream import Disposition

    from earmark.audio.container import open_track

    try:
        with open_track(recording) as track:
            videos = [
                video for video in track.container.streams.video if Disposition.attached_pic not in video.disposition
            ]
            rate = videos and (videos[0].guessed_rate or videos[0].average_rate)
    except EarmarkError as error:
        raise EarmarkError(f"{error}, or give the frame rate with --fps") from error
    if videos and not (rate and 1 <= rate <= HIGHEST_FPS):
        raise EarmarkError(f"{recording}: its frame rate does not fit a timecode; give the project's with --fps")
    return float(rate) if rate else None


def _frame_rate(timeline: Timeline[Segment], fps: float | None) -> float:
    if fps is None:
        rates = {rate for recording in timeline.by_recording() if (rate := _video_rate(recording))}
        if len(rates) > 1:
            raise cannot_hold("edl", "videos of different frame rates", "choose one with --fps")
        fps = rates.pop() if rates else DEFAULT_FPS
    ntsc = round(fps) * 1000 / 1001  # What people mean by 23.976, 23.98 and 29.97.
    return ntsc if abs(fps - ntsc) < min(0.005, abs(fps - round(fps))) else fps


def _timecode(frame: int, fps: float) -> str:
    seconds, frames = divmod(frame, round(fps))
    if seconds >= 24 * 3600:
        raise cannot_hold("edl", "times past 24 hours", "split the recording, or write csv")
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frames:02}"


def write(timeline: Timeline[Segment], fps: float | None = None) -> Iterator[str]:
    if len(timeline) > MOST_EVENTS:
        what = f"more than {MOST_EVENTS} events, and this needs {len(timeline)}"
        raise cannot_hold("edl", what, "write csv, or get fewer segments with --min-duration")
    rate, position = _frame_rate(timeline, fps), 0
    yield f"TITLE: Earmark, {rate:.5g} fps\nFCM: NON-DROP FRAME\n"
    for number, segment in enumerate(timeline, 1):
        start = round(segment.start * rate)
        length = max(round(segment.end * rate) - start, 1)
        times = " ".join(_timecode(frame, rate) for frame in (start, start + length, position, position + length))
        yield f"\n{number:03}  AX       AA/V  C        {times}\n"
        if segment.recording:
            yield f"* FROM CLIP NAME: {one_line(PurePath(segment.recording).name, 'edl')}\n"
        yield f"* COMMENT: {one_line(segment.label, 'edl')}\n"
        position += length
