"""The label file beside a recording, which the editor saves to."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import NamedTuple

from earmark._util.files import atomic_output
from earmark.errors import EarmarkError
from earmark.labels import for_recording, labels_beside, read_labels
from earmark.labels.rewriting import check_rewritable, rewritten
from earmark.options import Reading
from earmark.page.analyses import NOTES_FOLDER
from earmark.page.hearing import of_one_sound
from earmark.timeline import Segment

#: The version of a file that does not exist.
ABSENT = ""
#: Between the check of a version and the write, no other tab may save.
_saving = threading.Lock()


class ChangedError(EarmarkError):
    """The file is no longer the version that the edits were made to."""


class Contents(NamedTuple):
    version: str
    segments: list[Segment]
    reading: Reading
    #: The rows of the recording's other tracks and channels.
    others: list[Segment]


@dataclass
class Corrections:
    recording: Path
    reading: Reading
    tier: str | int | None = None
    column: str | int | None = None

    def __post_init__(self) -> None:
        found = labels_beside(self.recording)
        self.exists, self.path = found is not None, found or self.recording.with_suffix(".txt")

    def are_a_persons(self) -> bool:
        """Any label file is, but for a table that `segment` wrote and that the editor has never saved."""
        if not self.exists or self._original(1).exists():
            return self.exists
        with self.path.open("rb") as file:  # A whole folder is listed, so only the names of the columns are read.
            head = file.read(1024)
        is_own = self.path.suffix != ".txt" and b"recording" in head and b"confidence" in head
        if self.path.suffix in (".txt", ".json") and not is_own and not head[:1].isdigit():
            self.read()  # It fails if these are show notes, or a transcript.
        return not is_own

    def read(self) -> Contents:
        version = self._version()  # First, so that a change while we read makes it stale, and not falsely current.
        rows = []
        if version != ABSENT:
            rows = list(for_recording(read_labels(self.path, tier=self.tier, column=self.column), self.recording))
        own, reading = of_one_sound(rows, self.reading, str(self.path))
        shown = set(own)
        return Contents(version, own, reading, [row for row in rows if row not in shown])

    def check_writable(self) -> None:
        if self.exists:
            check_rewritable(self.path, tier=self.tier, column=self.column)
        for path in (self.path, self.path.resolve().parent):
            if path.exists() and not os.access(path, os.W_OK):
                raise EarmarkError(f"{path}: is read-only; make it writable")

    def save(self, segments: Sequence[Segment], version: str) -> str:
        """Replace `version` of the file, and give the new version."""
        with _saving:
            self._expect(version)
            self.check_writable()
            before = self.read()
            rows = [*(replace(segment, **before.reading) for segment in segments), *before.others]
            content = rewritten(self.path, rows, self.recording, tier=self.tier, column=self.column)
            if version not in (ABSENT, self._last_saved()):
                self._keep_original()
            with atomic_output(self.path, overwrite=True, inputs=[self.recording]) as temporary:
                _write(temporary, content)
                self._expect(version)
            version = sha256(content).hexdigest()
            with suppress(OSError):  # Without this note, the next save only keeps one original too many.
                self._note.parent.mkdir(exist_ok=True)
                self._note.write_text(version)
            return version

    def withdraw(self, version: str) -> str:
        """Remove a file that the editor made, now that every edit is undone: it would count as corrected."""
        with _saving:
            self._expect(version)
            if version != self._last_saved() or self._original(1).exists():
                raise ChangedError
            self.path.unlink()
            return ABSENT

    def _version(self) -> str:
        return sha256(self.path.read_bytes()).hexdigest() if self.path.exists() else ABSENT

    def _expect(self, version: str) -> None:
        if self._version() != version:
            raise ChangedError

    @property
    def _note(self) -> Path:
        return self.path.parent / NOTES_FOLDER / f"{self.path.name}.saved"

    def _last_saved(self) -> str | None:
        return self._note.read_text() if self._note.is_file() else None

    def _original(self, number: int) -> Path:
        return self.path.with_name(f"{self.path.name}.orig{number if number > 1 else ''}")

    def _keep_original(self) -> None:
        content = self.path.read_bytes()
        original = next(p for p in map(self._original, count(1)) if not p.exists() or p.read_bytes() == content)
        with atomic_output(original, overwrite=True) as temporary:
            _write(temporary, content)
            temporary.chmod(self.path.stat().st_mode)


def _write(path: Path, content: bytes) -> None:
    """The page says "Saved" on our word, so the bytes must have reached the disk."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
