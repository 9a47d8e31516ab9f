"""Writing and reading the file of a saved controller: a header, packed bytes and a checksum.

docs/reference/saved-format.md defines the format.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

import numpy as np

from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath, atomic_write, reading

VERSION = 2
MAGIC = b"exactlearn controller "

_CHUNK = 2**22  # so that Ctrl-C is seen
_MAX_HEADER = 2**20
_DIGEST_SIZE = hashlib.sha256().digest_size


def write(path: StrPath, version: int, header: dict[str, Any], decisions: np.ndarray) -> None:
    packer, bits = zlib.compressobj(1), decisions.data
    payload = [packer.compress(bits[at : at + _CHUNK]) for at in range(0, len(bits), _CHUNK)]
    payload.append(packer.flush())
    header = header | {"payload_bytes": sum(map(len, payload))}
    digest = hashlib.sha256()
    with atomic_write(path) as file:
        for part in (b"%s%d\n%s\n" % (MAGIC, version, json.dumps(header).encode()), *payload):
            digest.update(part)
            file.write(part)
        file.write(digest.digest())


@contextmanager
def read(path: StrPath) -> Iterator[tuple[dict[str, Any], Callable[[np.ndarray], None]]]:
    """Yield the header, and a function that unpacks the bytes into an array of their size.

    An error in the block is reported as a fault of the file.
    """
    with reading(path) as file:
        try:
            header, payload = _read_checked(file)
            yield header, partial(_unpack, payload)
        except InputError as error:
            raise InputError(f"cannot load {path}: {error}") from None
        except (ValueError, KeyError, TypeError, ArithmeticError, zlib.error) as error:
            raise InputError(f"cannot load {path}: it has been edited or damaged") from error


def _read_checked(file: BinaryIO) -> tuple[dict[str, Any], bytes]:
    first = file.readline(len(MAGIC) + 10)
    if not MAGIC.startswith(first[: len(MAGIC)]):
        raise InputError("it is not a saved controller")
    second = file.readline(_MAX_HEADER)
    if first.endswith(b"\n") and (version := int(first[len(MAGIC) :])) > VERSION:
        raise InputError(
            f"it has the newer format {version}, and this release reads up to {VERSION}; "
            "upgrade exactlearn"
        )
    if not second.endswith(b"\n"):
        raise InputError("it is truncated, in its header")
    header, rest = json.loads(second), file.read()
    if (missing := header["payload_bytes"] + _DIGEST_SIZE - len(rest)) > 0:
        raise InputError(f"it is truncated, by {missing:,} bytes")
    payload, digest = rest[:-_DIGEST_SIZE], rest[-_DIGEST_SIZE:]
    if hashlib.sha256(first + second + payload).digest() != digest:
        raise InputError("it has been edited or damaged: its checksum does not match")
    return header, payload


def _unpack(payload: bytes, decisions: np.ndarray) -> None:
    unpacker, bits, filled = zlib.decompressobj(), decisions.data, 0
    step = _CHUNK // 256  # a policy may be a thousand times its packed size
    for at in range(0, len(payload), step):
        part = unpacker.decompress(payload[at : at + step])
        bits[filled : filled + len(part)] = part
        filled += len(part)
    if filled != decisions.size:
        raise InputError("it has been edited or damaged: its policy does not fit its model")
