"""The timeline of a recording, whole or as it comes."""

import math
from collections.abc import Callable, Iterator
from typing import Unpack

from earmark._util.blocks import HURRY
from earmark._util.threads import ahead
from earmark.audio.recording import Recording, Source
from earmark.errors import UsageError
from earmark.models.model import Model, configured
from earmark.options import Segmenting, spelled_out
from earmark.segmenting.parts import scores_of
from earmark.segmenting.pipeline import is_laborious, segments
from earmark.timeline import Segment, Timeline

LIVE_BLOCK_SECONDS = 0.2
#: Set aside from the allowed delay for gathering blocks, and for the work itself.
LIVE_MARGIN_SECONDS = 0.9


@spelled_out
def segment(source: Source, **options: Unpack[Segmenting]) -> Timeline[Segment]:
    """What is where in a recording, as segments that tile it.

    Args:
        source: A path, "-" for standard input, a binary file, (samples, rate), or a Hugging Face audio dict.
    """
    model = configured(options)
    return timeline_of(Recording(source, options), model)


def timeline_of(recording: Recording, model: Model) -> Timeline[Segment]:
    blocks = scores_of(recording, model.scorer, is_busy=is_laborious(model))
    return Timeline(segments(blocks, model, recording))


@spelled_out
def stream(
    source: Source,
    *,
    max_delay: float | None = None,
    on_change: Callable[[float, str], object] | None = None,
    **options: Unpack[Segmenting],
) -> Iterator[Segment]:
    """The segments that `segment` gives, each as soon as no later audio can change it.

    Args:
        source: As for `segment`. Samples may come as an iterable of chunks.
        max_delay: Fix each label at most this many seconds after its audio arrived, certain or not.
        on_change: Called with the start and the label as each segment begins.
    """
    model = configured(options)
    lag = None if max_delay is None else _lag(model, max_delay)
    recording = Recording(source, options, block_seconds=LIVE_BLOCK_SECONDS, overlap=lambda: False)
    if recording.path:
        recording = Recording(source, options)
    scores = model.scorer(recording if recording.path else ahead(recording, depth=64, nudge=HURRY))
    return segments(scores, model, recording, lag=lag, on_change=on_change)


def _lag(model: Model, max_delay: float) -> float:
    """The seconds that are left for the decoders."""
    least = model.scorer.lookahead + LIVE_MARGIN_SECONDS
    if not least <= max_delay <= 3600:
        raise UsageError(f"--max-delay must be from {math.ceil(least * 10) / 10} s, with this model, to 3600 s")
    if model.decoder.window:
        raise UsageError("--max-delay needs a Viterbi decoder, not windows; give a --penalty")
    return max_delay - least
