"""A folder with a file for each finished cell."""

import hashlib
import pickle
from pathlib import Path
from typing import Any

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath, atomic_write

MISSING = object()

_DIGEST_BYTES = 32


class Cache:
    """An entry is a pickle behind a checksum of it and its key. Damaged entries are missing."""

    def __init__(self, folder: StrPath) -> None:
        try:
            self._folder = Path(folder).expanduser()
            self._folder.mkdir(parents=True, exist_ok=True)
        except (OSError, TypeError) as error:
            cause = getattr(error, "strerror", None) or "it is not a path"
            raise InputError(f"cannot use {folder} as the cache folder: {cause}") from None

    def get(self, key: str) -> Any:
        try:
            content = self._path(key).read_bytes()
            digest, payload = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
            return pickle.loads(payload) if digest == _checksum(key, payload) else MISSING
        except Exception:  # unpickling raises anything once a class has moved or changed
            return MISSING

    def put(self, key: str, value: Any) -> None:
        try:
            payload = pickle.dumps(value)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise InputError(f"a result must be picklable to be cached: {error}") from error
        with atomic_write(self._path(key)) as file:
            file.write(_checksum(key, payload))
            file.write(payload)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.cell"


def _checksum(key: str, payload: bytes) -> bytes:
    digest = hashlib.sha256(key.encode())
    digest.update(payload)
    return digest.digest()
