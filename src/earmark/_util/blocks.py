"""Regrouping a stream of arrays, so that no step's result depends on how its input was cut up."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

#: Every analysis runs on mono audio at this many samples a second.
RATE = 16_000
#: An empty block asks each step to pass on what it can now, because someone is waiting.
HURRY: Floats = np.zeros(0, np.float32)


class Window(NamedTuple):
    """`rows[lead : lead + count]` is the window's own part. The rest is context."""

    rows: Floats
    lead: int
    count: int  # type: ignore[assignment]

    def padded(self, before: int, after: int, *, repeat_edge: bool = False) -> Floats:
        """The rows, with the context that the recording's ends could not give filled in."""
        missing = (before - self.lead, self.lead + self.count + after - len(self.rows))
        if missing == (0, 0):
            return self.rows
        widths = [missing] + [(0, 0)] * (self.rows.ndim - 1)
        return np.pad(self.rows, widths, "edge" if repeat_edge else "constant")


def windows(blocks: Iterable[Floats], size: int, before: int = 0, after: int = 0, unit: int = 1) -> Iterator[Window]:
    """Regroup `blocks` into windows of `size` rows, each with its neighbouring rows as context.

    Windows hold whole units. Less than a unit at the very end is context only, unless it is all
    there is. A HURRY brings out what is ready as a shorter window, and then an empty one.
    """
    held: list[Floats] = []
    length = lead = 0
    started = False
    for block in chain(blocks, [None]):
        hurried = block is not None and not len(block)
        if block is not None and not hurried:
            held.append(block)
            length += len(block)
            if length < lead + size + after:
                continue
        rows = held[0] if len(held) == 1 else np.concatenate(held) if held else HURRY
        least, ahead = (unit, 0) if block is None else (unit, after) if hurried else (size, after)
        while (count := min(size, (len(rows) - lead - ahead) // unit * unit)) >= least:
            yield Window(rows[: lead + count + after], lead, count)
            rows, lead, started = rows[max(0, lead + count - before) :], min(before, lead + count), True
        held, length = [rows] if len(rows) else [], len(rows)
        if hurried:
            yield Window(HURRY, 0, 0)
    if length and not started:
        yield Window(held[0], 0, length)


def whole_multiples(blocks: Iterable[Floats], unit: int) -> Iterator[Floats]:
    """The same rows, in blocks whose lengths, but for the last, are multiples of `unit`. A HURRY is passed on."""
    rest: Floats | None = None
    for block in blocks:
        if block is HURRY:
            yield block
            continue
        if rest is not None:
            block = np.concatenate([rest, block])
        whole = len(block) - len(block) % unit
        if whole:
            yield block[:whole]
        rest = block[whole:] if whole < len(block) else None
    if rest is not None:
        yield rest


def product(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix`, in parts too small to wake BLAS's threads, which would then spin on the decoder's core."""
    size = math.gcd(len(rows), 1 << max(0, 18 - matrix.size.bit_length()))
    parts: Floats = rows.reshape(-1, size, rows.shape[1]) @ matrix
    return parts.reshape(len(rows), -1)


def begun(items: Iterable[T]) -> Iterator[T]:
    """The same items, of which the first is made right now."""
    rest = iter(items)
    return chain(iter(list(islice(rest, 1))), rest)


def tapped(items: Iterable[T], listen: Callable[[T], object]) -> Iterator[T]:
    for item in items:
        listen(item)
        yield item
