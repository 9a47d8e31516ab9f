"""A folder with a file for each finished cell, named by all that its result depends on."""

import hashlib
import os
import pickle
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath, as_path, read_checked, reading, write_checked
from exactlearn_core.sources import PACKAGES, digest_of_package
from validate.sweeps.fingerprints import fingerprint, fingerprints_of_cells
from validate.sweeps.streams import counted_off

MISSING = object()


class Cache:
    """An entry is a pickle behind a checksum of it and its key. Damaged entries are missing."""

    def __init__(self, folder: StrPath) -> None:
        try:
            self.folder = Path(folder).expanduser()
            self.folder.mkdir(parents=True, exist_ok=True)
        except (OSError, TypeError) as error:
            cause = getattr(error, "strerror", None) or "it is not a path"
            raise InputError(f"cannot use {folder} as the cache folder: {cause}") from None

    def get(self, key: str) -> Any:
        try:
            content = read_checked(self._path(key), key)
            return pickle.loads(content) if content else MISSING
        except Exception:  # unpickling raises anything once a class has moved or changed
            return MISSING

    def put(self, key: str, value: Any) -> None:
        write_checked(self._path(key), key, pickled(value))

    def remove(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.cell"


def keys_of(
    function: Any, cells: list[dict[str, Any]], streams: list[tuple[int, ...]], shared: Any
) -> list[str]:
    """Each cell's key. `shared` is whatever else all the results depend on."""
    versions = sys.version_info[:2], np.__version__, [*map(digest_of_package, PACKAGES)]
    job = fingerprint((function, shared, versions))
    replicates = counted_off(fingerprints_of_cells(cells))
    return [
        hashlib.sha256(job + cell + f"{stream} {repeat}".encode()).hexdigest()
        for (cell, repeat), stream in zip(replicates, streams, strict=True)
    ]


def digest_of_data(depends_on: Any, cache: Cache | None) -> list[tuple[str, bytes]]:
    """The contents of these files, and of all files in these folders but the cache's own."""
    is_one = isinstance(depends_on, str | bytes | os.PathLike) or not isinstance(
        depends_on, Iterable
    )
    digests = []
    for path in sorted(map(as_path, [depends_on] if is_one else depends_on)):
        for file in _files_in(path, cache) if path.is_dir() else [path]:
            with reading(file) as opened:
                digest = hashlib.file_digest(opened, "sha256").digest()  # type: ignore[call-overload]
            digests.append((file.relative_to(path).as_posix(), digest))
    return digests


def pickled(result: Any) -> bytes:
    try:
        return pickle.dumps(result)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"a result must be picklable to be cached: {error}") from error


def _files_in(folder: Path, cache: Cache | None) -> list[Path]:
    files = [
        Path(top, name) for top, _, names in os.walk(folder, followlinks=True) for name in names
    ]
    return sorted(
        file
        for file in files
        if file.is_file() and file.parent.name != "__pycache__"
        if not (cache and file.suffix == ".cell" and file.parent.samefile(cache.folder))
    )
