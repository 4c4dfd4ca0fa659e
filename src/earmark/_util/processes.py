"""Worker processes that ask nothing of the caller's script, run nothing of its folder, and do not outlive it."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from typing import Protocol


class SpareCores(Protocol):
    """A semaphore that counts the cores which a job may use, and that nothing is using."""

    def acquire(self, blocking: bool, /) -> bool: ...
    def release(self) -> None: ...


class NoProcessesError(Exception):
    """This process cannot start others, so it must do the work itself."""


#: In a worker: the cores that its batch has no more files for.
_lent: SpareCores | None = None
_starting = threading.Lock()


def usable_cores(jobs: int | None = None) -> int:
    import loky

    return jobs or int(loky.cpu_count())


def lent_cores() -> SpareCores | None:
    return _lent


@contextmanager
def processes(count: int, *, nesting: bool = False) -> Iterator[tuple[Executor, SpareCores]]:
    """Workers, and a way to lend them more cores. Work is stopped when the block ends.

    Workers that may start others (`nesting`) need our resource tracker to clear up after them, so they are not forked.
    """
    if multiprocessing.current_process().daemon or hasattr(sys, "frozen"):
        raise NoProcessesError
    import loky  # Unlike multiprocessing, it does not run the caller's script again in each worker.

    environment = {"OPENBLAS_NUM_THREADS": "1", "PYTHONSAFEPATH": "1"}
    with ExitStack() as stack:
        try:
            forks = not nesting and may_fork()
            with _deaf_to_the_terminal() if forks else _sheltered():
                context = multiprocessing.get_context("fork") if forks else loky.backend.get_context()
                spare = context.Semaphore(0)
                arguments = (os.getpid(), spare)
                executor = loky.ProcessPoolExecutor(
                    count, context=context, initializer=_serve, initargs=arguments, env=environment
                )
                stack.callback(executor.shutdown, kill_workers=True)
                executor.submit(int)  # The first task starts the workers.
        except (OSError, RuntimeError) as error:  # As where a sandbox has no semaphores, or Python is ending.
            raise NoProcessesError from error
        yield executor, spare


def may_fork() -> bool:
    """A copy of this process has nothing left to import. That is safe only on Linux, and with no second thread."""
    import psutil

    return sys.platform == "linux" and int(psutil.Process().num_threads()) == 1


@contextmanager
def _deaf_to_the_terminal(prepare: Callable[[], object] = int) -> Iterator[None]:
    """Processes that are started meanwhile stay so, even before they run any code of ours."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP})
    try:
        prepare()
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _sheltered() -> Iterator[None]:
    """What is started meanwhile imports nothing from the current folder, and leaves the terminal's signals to us.

    That includes the resource trackers, which can be told so only through our own environment and signal mask.
    """
    with _starting, ExitStack() as stack:
        stack.callback(_set_environment, {name: os.environ.get(name) for name in ("PYTHONSAFEPATH", "PYTHONWARNINGS")})
        # Clearing up after a stopped worker is a tracker's job, and no news to the user.
        filters = filter(None, [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"])
        _set_environment({"PYTHONSAFEPATH": "1", "PYTHONWARNINGS": ",".join(filters)})
        if os.name == "posix":
            from multiprocessing import resource_tracker

            # If that tracker started later, it would unblock SIGINT.
            stack.enter_context(_deaf_to_the_terminal(resource_tracker.ensure_running))
        yield


def _set_environment(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            del os.environ[name]
        else:
            os.environ[name] = value


def _serve(parent_id: int, spare: SpareCores) -> None:
    """A worker leaves Ctrl-C to its parent, and ends if that is killed."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.3)
        os._exit(1)

    global _lent
    _lent = spare
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=watch, daemon=True).start()
