"""Which groups of the corpus the bundled network never trains on."""

import zlib


def is_held_out(group: str) -> bool:
    """One group in ten, by a hash of its name, so that adding clips moves none across."""
    return zlib.crc32(group.encode()) % 10 == 0
