"""Where a WAV file's samples end. A recorder that crashed or streams leaves the wrong length in the header."""

import re

MARKS = (b"RIFF", b"RF64", b"BW64")
HEAD_BYTES = 1 << 16
TRAILER_BYTES = 9
CHUNK_NAME = re.compile(rb"\0?(?:(ID3|TAG)|[A-Za-z_][A-Za-z0-9_]{2}[A-Za-z0-9_ ])")
LARGEST_CHUNK = 1 << 26
UNKNOWN = 0xFFFFFFFF


def is_wav(head: bytes) -> bool:
    return head.startswith(MARKS) and head[8:12] == b"WAVE"


def declared_end(head: bytes) -> int | None:
    """The offset at which the header says that the samples end, if it says."""
    at, long_size = 12, 0
    while is_wav(head) and len(chunk := head[at : at + 8]) == 8:
        name, size = chunk[:4], int.from_bytes(chunk[4:], "little")
        if name == b"ds64":
            long_size = int.from_bytes(head[at + 16 : at + 24], "little")
        elif name == b"data" and size != UNKNOWN:
            return at + 8 + size
        elif name == b"data":
            return at + 8 + long_size if 0 < long_size < 1 << 43 else None
        at += 8 + size + size % 2
    return None


def is_trailer(following: bytes) -> bool:
    """Whether the bytes after the declared end are tags or nothing, as against more samples."""
    name = CHUNK_NAME.match(following)
    if name is None:
        return len(following) < 2
    return bool(name[1]) or int.from_bytes(following[name.end() :][:4], "little") < LARGEST_CHUNK
