"""Cache files that are read back whole and under the right key, or not at all."""

import hashlib
from contextlib import suppress
from pathlib import Path

from exactlearn_core.files import atomic_write

_DIGEST_BYTES = 32


def read_checked(path: Path, key: str) -> bytes | None:
    """What was written to `path` under `key`, or None if it is missing, unreadable or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content = stored[_DIGEST_BYTES:]
    return content if stored[:_DIGEST_BYTES] == _checksum(key, content) else None


def write_checked(path: Path, key: str, content: bytes) -> None:
    with suppress(OSError):
        path.unlink()  # or an unreadable file would pass on its permissions
    with atomic_write(path) as file:
        file.write(_checksum(key, content))
        file.write(content)


def _checksum(key: str, content: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(content)
    return digest.digest()
