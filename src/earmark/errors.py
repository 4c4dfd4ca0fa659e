"""What can go wrong. Each message is one line that gives the file, the cause and the remedy."""

import warnings


class EarmarkError(Exception):
    """A file could not be read or written. The command line exits with 1."""


class UsageError(EarmarkError, ValueError):
    """The call itself is wrong, whatever the files hold. The command line exits with 2."""


class EarmarkWarning(UserWarning):
    """The work was done, but not quite as asked."""


def warn(message: str) -> None:
    warnings.warn(message, EarmarkWarning, stacklevel=2)
