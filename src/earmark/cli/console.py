"""Standard error: warnings, failures and progress."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

#: Work that ends sooner than this never shows a bar.
PATIENCE_SECONDS = 0.7


def printable(text: str) -> str:
    """A label or a file name must not be able to steer the terminal, or to break a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(message: object) -> None:
    print(f"earmark: {printable(str(message))}", file=sys.stderr)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float | None], None]]:
    """Yield a function that takes (done, total), and draws a bar if standard error is a terminal."""
    bars: list[Progress] = []
    due = time.monotonic() + PATIENCE_SECONDS if sys.stderr.isatty() else float("inf")

    def update(done: float, total: float | None) -> None:
        if time.monotonic() < due:
            return
        if not bars:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            bars.append(Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4))
            bars[0].add_task(escape(printable(title)), total=total)
            bars[0].start()
        bars[0].update(bars[0].task_ids[0], completed=done, total=total)

    try:
        yield update
    finally:
        for bar in bars:
            bar.stop()
