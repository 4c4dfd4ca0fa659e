"""Overlapping the steps of a pipeline. FFmpeg, NumPy and ONNX Runtime all let go of the interpreter."""

import threading
from collections.abc import Generator, Iterable
from queue import Queue
from typing import TypeVar

T = TypeVar("T")


def ahead(items: Iterable[T], depth: int) -> Generator[T, None, None]:
    """Yield `items`, which a thread makes, at most `depth` before they are asked for."""
    queue: Queue[tuple[T] | BaseException | None] = Queue(depth)
    abandoned = threading.Event()

    def work() -> None:
        try:
            for item in items:
                queue.put((item,))
                if abandoned.is_set():
                    getattr(items, "close", bool)()
                    return
            queue.put(None)
        except BaseException as error:
            queue.put(error)

    # A daemon, since it may be waiting on a silent pipe when the program ends.
    worker = threading.Thread(target=work, name="earmark", daemon=True)
    worker.start()
    try:
        while (entry := queue.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
    finally:
        abandoned.set()
        while not queue.empty():
            queue.get_nowait()
        worker.join(0.5)
