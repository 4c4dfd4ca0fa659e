"""The helpers of one long file, and who takes which part."""

import math
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, suppress
from functools import partial

from earmark._util.processes import NoProcessesError, lent_cores, may_fork, processes, usable_cores
from earmark.audio.recording import Recording
from earmark.segmenting.excerpt import STEP, Joint, Part, Reader, Scorer, Task, score_in_helper

#: Seconds of audio: the least that is worth a helper, and the least that is worth a part.
HELPERS_SHARE, SHORTEST_PART = 280, 2 * STEP
#: What this process gets through while a helper that cannot be forked starts.
HEAD_START = 180
#: No part has more seconds or more frames, so that memory stays flat.
LONGEST_PART, MOST_FRAMES = 2000, 60_000
#: Later in a long file, several parts wait at a time. So once one has more bytes than this, they become half as long.
LARGE_PART = 4 << 20
#: So much of what is left is not shared out yet. It goes to whoever is free first, and so all end together.
RESERVE = 0.1


class Crew:
    """This process takes the first part. After that, each part goes to whichever core comes free.

    `is_busy` says that this process has much to do with the scores, so helpers need work for that time too.
    """

    def __init__(self, recording: Recording, scorer: Scorer, *, is_busy: bool = False) -> None:
        self._recording, self._is_busy = recording, is_busy
        self._task = Task(str(recording.path), recording.track, recording.channel, scorer)
        #: Where the pass from the start may pause, once that is settled.
        self.joint = Joint(hurries=True)
        #: Whether that pass is left to finish alone.
        self.is_dismissed = False
        self._spare, self._stack = lent_cores(), ExitStack()
        #: Helpers report on another thread.
        self._lock = threading.RLock()
        self._hands = 1
        #: An executor stands here once for each of its workers that is free.
        self._free: list[Executor] = []
        self._pending: deque[Future[Part]] = deque()
        #: The ends of parts that are settled, but not handed out.
        self._ends: deque[float] = deque()
        self._expected = self._began = self._planned = self._head_start = 0.0
        self._longest = min(LONGEST_PART, MOST_FRAMES * scorer.hop)
        self._has_joined = self._has_large_parts = False

    def watch(self, seconds: float, expected: float | None) -> None:
        """Follows the pass from the start, and shares out what is left as soon as a core is spare."""
        if not self._planned and not self.is_dismissed:
            self._expected, self._began = expected or 0, seconds
            if self._hire(seconds):
                self._plan_first_round(seconds + self._head_start)
                self._hand_out()
            elif lent_cores() is None:  # Only in a batch can a core come free later.
                self.is_dismissed = True
        by_helpers = (self._hands - 1) * (seconds - self._began)
        self._recording.report(max(seconds, min(seconds + by_helpers, self._planned, self._expected)), expected)

    def parts(self) -> Iterator[Part]:
        """In order from the joint on, until one fails. The pass from the start will then meet the cause itself."""
        reader = self._stack.enter_context(Reader())
        with suppress(Exception):
            while True:
                self._hire(self._planned)
                with self._lock:
                    if not self._pending and self._planned >= self._expected:  # A header's guess may be too low.
                        self._expected = self._planned + self._hands * self._longest
                    self._hand_out()
                    task = None if self._pending and self._is_time_to_join() else self._next_task()
                    if task:
                        self._pending.append(own := Future[Part]())
                if task:
                    try:
                        own.set_result(reader.score(task))
                    except Exception as error:  # The parts before it are still good.
                        own.set_exception(error)
                        self.is_dismissed = True
                    del own
                else:
                    yield self._taken()

    def close(self) -> None:
        with self._lock:
            self.is_dismissed = True
        self._stack.close()
        self._pending.clear()

    def _is_time_to_join(self) -> bool:
        """As against scoring a part. Until the first is joined, the paused pass holds its memory.

        If this process is busy, the last parts are the helpers' work for the time that it spends joining.
        """
        is_late = self._is_busy and self._expected - self._planned < 3 * SHORTEST_PART
        return self._pending[0].done() or not self._has_joined or is_late

    def _taken(self) -> Part:
        part = self._pending[0].result()
        self._recording.report(part.start, self._expected)
        self._has_joined, self._has_large_parts = True, self._has_large_parts or part.size > LARGE_PART
        with self._lock:
            self._pending.popleft()
            self._hand_out()
        return part

    def _hire(self, now: float) -> bool:
        """Start a helper on each spare core that there is work for. Whether there was any."""
        wanted, count = int((self._expected - now) / HELPERS_SHARE) - self._hands, 0
        if wanted > 0:
            self._spare = self._spare or threading.Semaphore(usable_cores(self._recording.jobs) - 1)
            while count < wanted and self._spare.acquire(False):
                self._stack.callback(self._spare.release)
                count += 1
        if count:
            self._head_start = 0 if may_fork() else HEAD_START
            with suppress(NoProcessesError):
                self._free += [self._stack.enter_context(processes(count))[0]] * count
                self._hands += count
                return True
        return False

    def _plan_first_round(self, now: float) -> None:
        """Equal shares. Each part has a price, so nothing is held back where these can be the only ones."""
        left = self._expected - now
        share = self._share(left, RESERVE if self._is_busy or left > self._hands * self._longest else 0)
        self._ends += (self._end_near(now + share * hand) for hand in range(1, self._hands + 1))
        self.joint.start = self._planned = self._ends.popleft()

    def _share(self, left: float, reserve: float) -> float:
        longest = self._longest / (2 if self._has_large_parts else 1)
        return min(longest, max(SHORTEST_PART, left * (1 - reserve) / self._hands))

    def _end_near(self, seconds: float) -> float:
        if seconds > self._expected - SHORTEST_PART + STEP / 2:
            return (math.ceil(self._expected / STEP) + 1) * STEP  # With room, lest a few seconds be left over.
        return round(seconds / STEP) * STEP

    def _next_task(self) -> Task | None:
        """None at the end, and while every helper could be a whole part ahead."""
        start = self._planned
        if self.is_dismissed or start >= self._expected or len(self._pending) >= 2 * self._hands - 1:
            return None
        share = self._share(self._expected - start, RESERVE)
        self._planned = self._ends.popleft() if self._ends else self._end_near(start + share)
        return self._task._replace(start=start, end=self._planned)

    def _hand_out(self) -> None:
        with self._lock:
            while self._free and (task := self._next_task()):
                helper = self._free.pop()
                try:
                    self._pending.append(future := helper.submit(score_in_helper, task))
                except RuntimeError as error:  # Another of its workers has died.
                    self._pending.append(future := Future())
                    future.set_exception(error)
                future.add_done_callback(partial(self._on_done, helper))

    def _on_done(self, helper: Executor, future: Future[Part]) -> None:
        with self._lock:
            if future.exception() or future.result().seconds is not None:
                self.is_dismissed = True
            self._free.append(helper)
            self._hand_out()
