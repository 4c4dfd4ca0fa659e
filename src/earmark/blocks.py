"""Regrouping a stream of arrays, so that no step's result depends on how its input was cut up."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

#: Every analysis runs on mono audio at this many samples a second.
RATE = 16_000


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


def windows(blocks: Iterable[Floats], size: int, before: int = 0, after: int = 0) -> Iterator[Window]:
    """Regroup `blocks` into windows of `size` rows, each with its neighbouring rows as context."""
    held: list[Floats] = []
    length = lead = 0
    for block in blocks:
        held.append(block)
        length += len(block)
        if length < lead + size + after:
            continue
        rows = np.concatenate(held) if len(held) > 1 else block
        while len(rows) >= lead + size + after:
            yield Window(rows[: lead + size + after], lead, size)
            rows, lead = rows[max(0, lead + size - before) :], min(before, lead + size)
        held, length = [rows], len(rows)
    if length > lead:
        rows = np.concatenate(held)
        for start in range(lead, length, size):
            first = max(0, start - before)
            yield Window(rows[first : start + size + after], start - first, min(size, length - start))


def whole_multiples(blocks: Iterable[Floats], unit: int) -> Iterator[Floats]:
    """The same rows, in blocks whose lengths, but for the last, are multiples of `unit`."""
    rest: Floats | None = None
    for block in blocks:
        if rest is not None:  # Topping up the remainder spares a copy of the whole block.
            needed = unit - len(rest)
            rest, block = np.concatenate([rest, block[:needed]]), block[needed:]
            if len(rest) < unit:
                continue
            yield rest
        whole = len(block) - len(block) % unit
        if whole:
            yield block[:whole]
        rest = block[whole:] if whole < len(block) else None
    if rest is not None:
        yield rest
