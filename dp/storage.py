"""Controllers on disk. docs/reference/saved-format.md defines the format."""

import hashlib
import json
import zlib
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np

from dp.bandit import Bandit
from dp.contingency import Contingency
from dp.controller import Controller
from dp.model import Model
from exactlearn_core import limits
from exactlearn_core.errors import InputError
from exactlearn_core.files import StrPath, atomic_write, reading
from exactlearn_core.numbers import whole_number
from exactlearn_core.subclasses import built_in_class

VERSION = 1
MAGIC = b"exactlearn controller "
MODELS: dict[str, type[Model]] = {"Contingency": Contingency, "Bandit": Bandit}

_CHUNK = 2**22  # so that Ctrl-C is seen
_MAX_HEADER = 2**20
_DIGEST_SIZE = hashlib.sha256().digest_size


def save(controller: Controller, policy: np.ndarray, path: StrPath) -> None:
    packer, bits = zlib.compressobj(1), policy.reshape(-1).data
    payload = [packer.compress(bits[at : at + _CHUNK]) for at in range(0, len(bits), _CHUNK)]
    payload.append(packer.flush())
    header = {
        "model": built_in_class(controller.model).__name__,
        "keywords": controller.model.to_dict(),
        "horizon": controller.horizon,
        "exact": controller.exact,
        "value": controller.to_dict()["value"],
        "payload_bytes": sum(map(len, payload)),
    }
    digest = hashlib.sha256()
    with atomic_write(path) as file:
        for part in (b"%s%d\n%s\n" % (MAGIC, VERSION, json.dumps(header).encode()), *payload):
            digest.update(part)
            file.write(part)
        file.write(digest.digest())


def load(path: StrPath) -> Controller:
    """Open a file written by `Controller.save`. Nothing in it is ever run or unpickled.

    Raises:
        InputError: If it is missing, truncated, edited, of a newer format, or no controller.
    """
    with reading(path) as file:
        try:
            return _rebuild(*_read_checked(file))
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


def _rebuild(header: dict[str, Any], payload: bytes) -> Controller:
    from dp.engine.job import MAX_HORIZON, Job, Solution

    if header["model"] not in MODELS:
        raise InputError(f"its model {header['model']!r} is newer than this release")
    model = MODELS[header["model"]](**header["keywords"])
    horizon = whole_number("its horizon", header["horizon"], 1, MAX_HORIZON)
    job = Job.from_state(model, model.start, horizon, exact=header["exact"])
    size = int(job.bits * job.phases.total_work / 8 + job.phases.plan_bytes)
    limits.require_memory(f"a controller of horizon {horizon}", size, "open it on a larger machine")

    policy = np.empty((job.bits, job.policy_shelf.blocks), np.uint8)
    unpacker, bits, filled = zlib.decompressobj(), policy.reshape(-1).data, 0
    step = _CHUNK // 256  # a policy may be a thousand times its packed size
    for at in range(0, len(payload), step):
        part = unpacker.decompress(payload[at : at + step])
        bits[filled : filled + len(part)] = part
        filled += len(part)
    if filled != policy.size:
        raise InputError("it has been edited or damaged: its policy does not fit its model")
    value = Fraction(header["value"]) if job.exact else float(header["value"])
    return Controller(model, horizon, value, Solution(job, policy))
