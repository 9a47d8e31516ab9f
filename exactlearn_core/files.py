"""Opening files with clear errors, and writing them whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from exactlearn_core.errors import InputError

StrPath = str | os.PathLike[str]


def as_path(path: StrPath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not {path!r:.60}")
    return Path(path).expanduser()


@contextmanager
def reading(path: StrPath) -> Iterator[BinaryIO]:
    """Open a binary file."""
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
