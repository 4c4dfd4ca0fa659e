"""Pairs of stretches that hold the same sound, anywhere in a set of recordings."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from earmark.models.features.sketch import Detail, Words
from earmark.searching.lookup import MARGIN, Table, blocks, compare, key_bits, stands_out, trimmed
from earmark.searching.shelf import Shelf, around, joined, runs

#: Seconds. Ends are uncertain by a frame or two, so this is a little under the 2 s that a repeat must last.
SHORTEST = 1.75
#: A link's agreement is at least CHANCE / sqrt(frames) and LEAST_AGREEMENT. One bed under two talks has less.
CHANCE, LEAST_AGREEMENT = 2.6, 0.45
#: It goes on while each second agrees by so much, and over gaps of so many seconds.
GOING_ON, LONGEST_GAP = 0.25, 1.5
#: A hit is a lead if two neighbours differ in at most so many bits, and those of two seconds stand out by so much.
MOST_ERRORS, LEAD = 22, 1.9
#: A word is tried against the earliest few that share its key, and a frame needs only a few links.
#: So the work grows with the number of plays, and not with its square.
MOST_HITS, ENOUGH_LINKS, MOST_LINKS = 12, 3, 8
#: Seconds. What comes again sooner than this is a loop, whatever it sounds like.
SOONEST = 4
#: Seconds. Within one song, what comes again for less long is its own loop or chorus.
LONGEST_CHORUS = 100
#: Leads are gathered for some forty minutes at a time. Those of a day on a loop would fill gigabytes.
ROWS_AT_A_TIME = 1 << 17


class Link(NamedTuple):
    """In frames of all the recordings, laid end to end."""

    start: int
    other: int
    frames: int


class Linker:
    """Holds one word a frame of every recording. Each recording's four times as many are looked up in those."""

    def __init__(self, shelf: Shelf, words: Words) -> None:
        self.shelf, self.words = shelf, words
        bits = max(16, key_bits(len(words), 0.25))
        # While keys are short, other bits of the word give a faint play further chances.
        self.tables = [Table(words, bits, first) for first in ((0, 11, 21) if bits <= 24 else (0,))]

    def links(self, number: int, detail: Detail) -> Iterator[Link]:
        """Those from one recording to anywhere, itself included."""
        origin, hop, stride = int(self.shelf.starts[number]), self.shelf.hop, detail.words.shape[1]
        rows = np.pad(detail.words.ravel(), MARGIN * stride)
        first_row = (origin - MARGIN) * stride
        length = len(detail.words)

        def is_loop(start: int, other: int, frames: int, longest: float) -> bool:
            is_whole_song = longest <= frames * hop and frames <= abs(start - other) + 2
            return not is_whole_song and self.shelf.in_one_song(start + frames // 2, other + frames // 2)

        count, furthest = np.zeros(length, np.int32), np.full(length, -np.inf)
        tried: dict[int, list[tuple[int, int]]] = defaultdict(list)
        leads = (self._leads(rows, stretch, first_row, stride) for stretch in blocks(len(rows), ROWS_AT_A_TIME))
        for lag, first, last in chain.from_iterable(leads):
            shift = round(lag / stride)
            if any(a <= first and last <= b for near in range(lag - 3, lag + 4) for a, b in tried.get(near, ())):
                continue
            own = slice(max(0, first + shift - origin), last + shift - origin + 1)
            # A link to an earlier play than any so far is worth more, as that is what keeps all plays connected.
            if (count[own] >= np.where(furthest[own] >= lag - 3, ENOUGH_LINKS, MOST_LINKS)).all():
                continue
            if is_loop(first + shift, first, last - first, LONGEST_CHORUS / 2):
                continue
            tried[lag].append((first - 2, last + 2))
            for start, end in self._stretches(rows, first_row, stride, lag, first, last):
                tried[lag].append((start - 2, end + 2))
                link = Link(min(max(start + shift, origin), origin + length - (end - start)), start, end - start)
                if not is_loop(*link, LONGEST_CHORUS):
                    # A copy of the whole must not hide what else it shares.
                    if 2 * link.frames < length or self.shelf.holding(start) == number:
                        own = slice(link.start - origin, link.start - origin + link.frames)
                        count[own] += 1
                        furthest[own] = np.maximum(furthest[own], lag)
                    yield link

    def _leads(self, rows: Words, stretch: slice, first_row: int, stride: int) -> list[list[int]]:
        """(lag in rows, first frame, last frame) of each run of hits whose neighbours agree, the longest first."""
        found = [np.zeros(0, np.int64)]
        for block, table in product(blocks(len(rows[stretch]), 1 << 14), self.tables):
            at, frames = table.hits(rows[stretch][block], MOST_HITS)
            at = at + stretch.start + block.start
            apart = np.abs(at + first_row - frames * stride) * self.shelf.hop >= SOONEST * stride
            at, frames = at[apart], frames[apart]
            errors = sum(
                np.bitwise_count(rows.take(at + step * stride) ^ self.words.take(frames + step)) for step in (-3, 3)
            )
            at, frames = at[errors <= MOST_ERRORS], frames[errors <= MOST_ERRORS]
            hits = np.sort((at + first_row - frames * stride << 32) + frames)
            # The first and the last hit of every few frames speak for the rest.
            is_new = np.diff(hits >> 5, prepend=0, append=0) != 0
            hits = hits[is_new[1:] | is_new[:-1]]
            near = (hits & 0xFFFFFFFF)[:, None] + np.arange(-12, 13)
            pairs = rows.take(near * stride + (hits >> 32)[:, None] - first_row), self.words.take(near)
            found.append(hits[stands_out(*compare(*pairs), LEAD)])
        hits = np.sort(np.concatenate(found))
        if not len(hits):
            return []
        lags, frames = hits >> 32, hits & 0xFFFFFFFF
        goes_on = (np.diff(hits) * self.shelf.hop < 10) & (
            np.diff(self.shelf.starts.searchsorted(frames, "right")) == 0
        )
        first, last = np.flatnonzero(np.append(True, ~goes_on)), np.flatnonzero(np.append(~goes_on, True))
        order = np.lexsort((first - last, (frames[first] - frames[last]) // 4))
        leads: list[list[int]] = np.column_stack([lags[first], frames[first], frames[last]])[order].tolist()
        return leads

    def _stretches(
        self, rows: Words, first_row: int, stride: int, lag: int, first: int, last: int
    ) -> Iterator[tuple[int, int]]:
        """The frames around a lead that agree with the rows `lag` later."""
        hop, there = self.shelf.hop, self.shelf.holding(first)

        def compared(lag: int, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
            return compare(rows[start * stride + lag - first_row :: stride][: end - start], self.words[start:end])

        lag = max(range(lag - 1, lag + 2), key=lambda near: compared(near, first - 8, last + 8)[0].sum())
        lowest = max(int(self.shelf.starts[there]), round((first_row - lag) / stride) + MARGIN)
        highest = min(int(self.shelf.ends[there]), round((first_row + len(rows) - lag) / stride) - MARGIN)
        second, reach = round(1 / hop), round(10 / hop)
        while True:
            low, high = max(lowest, first - reach), min(highest, last + reach)
            evidence, weight = compared(lag, low, high)
            spans = runs(around(evidence - GOING_ON * weight, second // 2) >= 0)
            spans = joined(spans, (spans[1:, 0] - spans[:-1, 1]) * hop <= LONGEST_GAP)
            spans = spans[(spans[:, 1] > first - low) & (spans[:, 0] <= last - low)]
            if not len(spans):
                return
            is_open = (low > lowest and spans[0, 0] < 3 * second) or (
                high < highest and spans[-1, 1] > high - low - 3 * second
            )
            if not is_open:
                break
            reach *= 4
        for start, end in spans.tolist():
            sounding = np.flatnonzero(evidence[max(0, start - 2) : end + 2] > 0) + max(0, start - 2)
            if not len(sounding):
                continue
            start, end = trimmed(evidence, weight, int(sounding[0]), int(sounding[-1]) + 1, 3 * second)
            total = float(weight[start:end].sum())
            needed = max(LEAST_AGREEMENT * total, CHANCE * total**0.5)
            # A row of beeps is mostly plain frames, with a click between them.
            is_heard = 2 * np.count_nonzero(self.words[low + start : low + end]) > end - start
            if (end - start) * hop >= SHORTEST and is_heard and evidence[start:end].sum() >= needed:
                yield low + start, low + end
