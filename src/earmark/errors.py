"""What can go wrong. Each message is one line that gives the file, the cause and the remedy."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class EarmarkError(Exception):
    """A file could not be read or written. The command line exits with 1."""


class UsageError(EarmarkError, ValueError):
    """The call itself is wrong, whatever the files hold. The command line exits with 2."""


class EarmarkWarning(UserWarning):
    """The work was done, but not quite as asked."""


#: A batch worker sets a list here, so that its warnings travel back with its result.
warning_sink: ContextVar[list[str] | None] = ContextVar("warning_sink", default=None)


def warn(message: str) -> None:
    if (sink := warning_sink.get()) is None:
        # It is about a file, so a line of our source would tell the reader nothing.
        warnings.warn_explicit(message, EarmarkWarning, "earmark", 0, module="earmark")
    else:
        sink.append(message)


#: Takes the error of one input among several. The others are then still done.
OnError = Callable[[EarmarkError], object]


@contextmanager
def attempt(on_error: OnError | None) -> Iterator[None]:
    """Hand a failure in the block to `on_error`. With None, or for a wrong call, let it rise."""
    try:
        yield
    except EarmarkError as error:
        if on_error is None or isinstance(error, UsageError):
            raise
        on_error(error)
