"""Where each whole piece of music starts and ends: the stretches that agree best with what the song network hears."""

from collections.abc import Iterable, Sequence

import numpy as np

from earmark._util.blocks import Floats
from earmark.models.features.network import Network
from earmark.models.scores import Scores

#: Times are in seconds.
SHORTEST_SONG = 38
#: The least share of a song that is music with no talk over it. A bed has less, and rap taken for talk has more.
LEAST_MUSIC = 1 / 3
#: An end moves so far to meet a change of label or another song, so that no sliver is left between them.
SLIVER = 0.7
#: What each second counts for, against the ends. Neighbouring seconds say much the same, so it is little.
INSIDE_WEIGHT, SUREST = 0.15, 4.0
#: Talk with no music under it counts so much more against a song.
PLAIN_TALK = 10.0
#: In nats. It keeps a piece that moves on to a new part whole more often.
END_COST = 0.5


def find_songs(blocks: Iterable[Scores], labels: Sequence[str], network: Network) -> list[tuple[int, int]]:
    """The first frame and the end of each song, in order. `labels` has one for each frame that counts."""
    hop, names = network.hop, np.array(labels)
    if (names == "music").sum() * hop < LEAST_MUSIC * SHORTEST_SONG:
        return []
    heard = network.hear_songs(np.concatenate([scores.song_cues for scores in blocks])[: len(names)])
    evidence = heard[:, 0].clip(-SUREST, SUREST) - PLAIN_TALK * (names == "speech")
    inside = np.append(0, np.cumsum(evidence, dtype=float)) * hop * INSIDE_WEIGHT
    starts, ends = np.pad(heard[:, 1:], ((0, 1), (0, 0)), "edge").T - END_COST
    edges = best_edges(starts - inside, ends + inside, round(SHORTEST_SONG / hop))
    anchors = np.array([0, *np.flatnonzero(names[1:] != names[:-1]) + 1, len(heard)])
    for number, edge in enumerate(edges):
        near = np.append(anchors, edges[number - 1 : number] if number % 2 == 0 else [])
        if abs((nearest := int(near[np.abs(near - edge).argmin()])) - edge) * hop < SLIVER:
            edges[number] = nearest
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [(start, end) for start, end in spans if (names[start:end] == "music").mean() >= LEAST_MUSIC]


def best_edges(starts: Floats, ends: Floats, shortest: int) -> list[int]:
    """The start, end, start, end and so on whose worths add up to the most."""
    # The best total with a song that starts at each frame, and with one that ends there.
    started, ended = np.full(len(starts), -np.inf), np.full(len(starts), -np.inf)
    for first in range(0, len(starts), shortest):  # No song starts and ends within one such step.
        step = slice(first, last := min(first + shortest, len(starts)))
        if first:
            ended[step] = ends[step] + np.maximum.accumulate(started[: last - shortest])[first - shortest :]
        started[step] = starts[step] + np.maximum.accumulate(ended[:last].clip(0))[step]
    edges, until = list[int](), len(ends)
    while ended[end := int(ended[: until + 1].argmax())] > 0:
        until = int(started[: end - shortest + 1].argmax())
        edges += [end, until]
    return edges[::-1]
