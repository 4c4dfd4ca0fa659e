"""Several timelines of one recording, each with refinements of its own, from one pass of the scorer and decoder."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping

from earmark.models.model import Model
from earmark.models.scores import Scores
from earmark.segmenting.pipeline import Heard, Stretch, decoded, growing_segments
from earmark.timeline import Segment


def timelines_together(
    blocks: Iterable[Scores],
    models: Mapping[str, Model],
    recording: Heard,
    rankings: Mapping[str, Collection[str]] | None = None,
) -> dict[str, list[Segment]]:
    """The models differ only in their refinements. The one that is furthest behind goes on, so no scores pile up."""
    source = decoded(blocks, next(iter(models.values())))
    unread = {name: deque[Stretch]() for name in models}

    def stretches(own: deque[Stretch]) -> Iterator[Stretch]:
        while True:
            if not own:
                if (stretch := next(source, None)) is None:
                    return
                for each in unread.values():
                    each.append(stretch)
            yield own.popleft()

    running = {
        name: growing_segments(stretches(unread[name]), model, recording, rankings[name] if rankings else ())
        for name, model in models.items()
    }
    found: dict[str, list[Segment]] = {name: [] for name in models}
    while running:
        name = max(running, key=lambda name: len(unread[name]))
        for segment in running[name]:
            if segment:
                found[name].append(segment)
            if not unread[name]:
                break
        else:
            del running[name]
    return found
