"""Worker processes that ask nothing of the caller's script, and do not outlive it."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager


def usable_cores() -> int:
    import loky

    return int(loky.cpu_count())


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Work that is still running when the block ends is stopped."""
    import loky  # Unlike multiprocessing, it does not run the caller's script again in each worker.

    environment = {"OPENBLAS_NUM_THREADS": "1"}
    executor = loky.ProcessPoolExecutor(count, initializer=_serve, initargs=(os.getpid(),), env=environment)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
