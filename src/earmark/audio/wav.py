"""Where a WAV file's samples end. A recorder that crashed or streams leaves the wrong length in the header."""

import re
import struct

HEAD_BYTES = 1 << 16
CHUNK_NAME = re.compile(rb"\0?(?:[A-Za-z_][A-Za-z0-9_]{2}[A-Za-z0-9_ ]|ID3|TAG)")
LARGEST_TRAILER = 1 << 26


def declared_end(head: bytes) -> int | None:
    """The offset at which the header says that the samples end. None for any other kind of file."""
    at = 12
    while head.startswith(b"RIFF") and at + 8 <= len(head):
        name, size = struct.unpack_from("<4sI", head, at)
        if name == b"data":
            return at + 8 + int(size)
        at += 8 + size + size % 2
    return None


def is_trailer(following: bytes) -> bool:
    """Whether the 9 bytes after the declared end are tags or nothing, as against more samples."""
    name = CHUNK_NAME.match(following)
    if name is None:
        return len(following) < 2
    size = int.from_bytes(following[name.end() :][:4], "little")
    return name[0].lstrip(b"\0").startswith((b"ID3", b"TAG")) or size < LARGEST_TRAILER
