"""Rows that pile up over a long recording. They wait on disk while the helpers need the memory."""

from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.errors import EarmarkError

#: Fewer bytes than this never reach the disk.
IN_MEMORY = 1 << 20


class Spool(SpooledTemporaryFile[bytes]):
    """At least one block of rows must be added."""

    def __init__(self) -> None:
        super().__init__(IN_MEMORY)

    def add(self, rows: NDArray[Any]) -> None:
        self._dtype, self._shape = rows.dtype, rows.shape[1:]
        try:
            self.write(rows.tobytes())
            self.flush()
        except OSError as error:
            with suppress(OSError):  # Closing tries to write once more.
                self.close()
            raise EarmarkError(f"temporary folder: {error.strerror}; free some space, or set TMPDIR") from error

    def rows(self) -> NDArray[Any]:
        content = np.empty(self.tell(), np.uint8)
        self.seek(0)
        self.readinto(content.data)
        return content.view(self._dtype).reshape(-1, *self._shape)
