"""Reading and writing files safely: with clear errors, and never leaving half a file.

Files of a cache also carry a checksum, so that a damaged or outdated one counts as missing.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from exactlearn_core.errors import InputError

StrPath = str | os.PathLike[str]

_DIGEST_BYTES = 32


def as_path(path: StrPath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not {path!r:.60}")
    return Path(path).expanduser()


@contextmanager
def reading(path: StrPath) -> Iterator[BinaryIO]:
    """Open a file to read its bytes. Any failure becomes an InputError that names the path."""
    try:
        with as_path(path).open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `path` only if the block ends without an error."""
    target = as_path(path)
    try:
        if target.exists() and not target.is_file():  # a device or pipe must not be replaced
            with target.open("wb") as file:
                yield file
            return
        target = target.resolve()
        partial = target.with_name(f".{os.urandom(8).hex()}.partial")
        try:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def read_checked(path: Path, key: str) -> bytes | None:
    """What was written to `path` under `key`, or None if it is missing, unreadable or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content = stored[_DIGEST_BYTES:]
    return content if stored[:_DIGEST_BYTES] == _checksum(key, content) else None


def write_checked(path: Path, key: str, content: bytes) -> None:
    """Write `content` behind a checksum that also covers `key`."""
    with suppress(OSError):
        path.unlink()  # or an unreadable file would pass on its permissions
    with atomic_write(path) as file:
        file.write(_checksum(key, content))
        file.write(content)


def _checksum(key: str, content: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(content)
    return digest.digest()
