"""Velivelli's search: join General + Class + General, take the best candidate, search either side of it."""

import heapq
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from earmark._util.blocks import Floats
from earmark.models.paths.chain import Chain


class Evidence(NamedTuple):
    """A hidden Markov model, and the log-likelihood of each frame in each of its states."""

    chain: Chain
    emissions: Floats


class Candidate(NamedTuple):
    start: int
    end: int
    #: log p(frames | General + Class + General) - log p(frames | General)
    ratio: float


def single_states(probability: Floats, classes: int, hop: float) -> tuple[Evidence, Evidence]:
    """General and Class for a scorer with no states of its own. General is the even mixture of all `classes`."""
    chain, wanted = _single_state(hop), np.log(probability + np.float32(1e-30))[:, None]
    return Evidence(chain, np.full_like(wanted, -np.log(classes))), Evidence(chain, wanted)


@cache
def _single_state(hop: float) -> Chain:
    return Chain.even(1, stay=1 - hop / 30)


def join(general: Chain, wanted: Chain) -> Chain:
    """Either flank may be skipped, or a piece could never touch the edge of a recording."""
    return general.optional().then(wanted).then(general.optional())


def search(general: Evidence, wanted: Evidence, frames: int, shortest: int = 1) -> Iterator[Candidate]:
    """Candidates in the order of acceptance, until no gap of `shortest` frames is left."""
    joined = join(general.chain, wanted.chain)
    first_state = general.chain.states
    waiting: list[tuple[float, int, int, int, int]] = []

    def propose(start: int, end: int) -> None:
        if end - start < shortest:
            return
        flank = general.emissions[start:end]
        emissions = np.hstack([flank, wanted.emissions[start:end], flank])
        # A left-to-right path never goes back, so it is sorted.
        low, high = np.searchsorted(joined.best_path(emissions), [first_state, first_state + wanted.chain.states])
        ratio = joined.log_likelihood(emissions[low:high]) - general.chain.log_likelihood(flank[low:high])
        heapq.heappush(waiting, (-ratio, start + int(low), start + int(high), start, end))

    propose(0, frames)
    while waiting:
        negated, start, end, gap_start, gap_end = heapq.heappop(waiting)
        yield Candidate(start, end, -negated)
        propose(gap_start, start)
        propose(end, gap_end)
