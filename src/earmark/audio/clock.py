"""Placing decoded audio where a player would, whatever the file's timestamps do."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from earmark.errors import warn
from earmark.timeline import clock_time

T = TypeVar("T")

#: Timestamps jitter. Only a disagreement of more seconds than this moves the audio.
TOLERANCE = 0.08
#: A timestamp that is off for less than this, and then right again, was a stray one.
LONGEST_STRAY = 0.5
#: A step back of less than this is audio that overlaps. A longer one is a clock that restarted.
LONGEST_OVERLAP = 0.25
#: A longer leap is a new clock, not a dropout.
LONGEST_GAP = 3600.0
#: All dropouts together may outlast the audio by this much, so a tiny file cannot cost days.
SPARE_SILENCE = 6 * 3600.0


@dataclass(frozen=True, slots=True)
class Run(Generic[T]):
    """Unbroken audio. `stamp` is its time by the file, if that has one. `content` is None where damaged."""

    stamp: float | None
    seconds: float
    content: T | None


def place(runs: Iterable[Run[T]], name: str) -> Iterator[tuple[float, Run[T]]]:
    """Give each sound run its start on the player's clock.

    A run may start after the one before it ended (fill the gap with silence) or a little before
    that (drop the overlap).
    """
    clock = _Clock(name)
    doubted: list[Run[T]] = []
    for run in runs:
        waiting = sum(held.seconds for held in doubted)
        agrees = abs(clock.error(run) - waiting) <= TOLERANCE if run.stamp is not None else not doubted
        doubted.append(run)
        if agrees or waiting + run.seconds > LONGEST_STRAY:
            yield from clock.advance(doubted, trusted=not agrees)
            doubted = []
    yield from clock.advance(doubted, trusted=abs(clock.error(doubted[0])) < 10 if doubted else False)
    clock.report_damage()


class _Clock:
    def __init__(self, name: str) -> None:
        self.name = name
        self.now = self.shift = self.silence = 0.0
        self.damage: tuple[float, float] | None = None
        self.sounded = False

    def error(self, run: Run[T]) -> float:
        return 0.0 if run.stamp is None else run.stamp + self.shift - self.now

    def advance(self, runs: list[Run[T]], *, trusted: bool) -> Iterator[tuple[float, Run[T]]]:
        for run in runs:
            if trusted and abs(error := self.error(run)) > TOLERANCE:
                self._follow(error)
            if run.content is None:
                self.damage = (self.damage[0] if self.damage else self.now, self.now + run.seconds)
            else:
                self.sounded = True
                if self.damage and self.now > self.damage[1] + 2:  # Faults close together are one.
                    self.report_damage()
                yield self.now, run
            self.now += run.seconds

    def _follow(self, error: float) -> None:
        if error < -LONGEST_OVERLAP:
            self.shift -= error
        elif error > LONGEST_GAP or 2 * self.silence + error > self.now + SPARE_SILENCE:
            self.shift -= error
            warn(f"{self.name}: the clock leaps by {clock_time(error, 0)} at {clock_time(self.now)}; the gap is left out")
        else:
            self.now += error
            self.silence += error

    def report_damage(self) -> None:
        if self.damage and self.sounded:
            start, end = map(clock_time, self.damage)
            where = f"at {start}" if start == end else f"from {start} to {end}"
            warn(f"{self.name}: damaged {where}; what could not be decoded counts as silence")
        self.damage = None
