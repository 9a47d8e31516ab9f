"""Recognising exactlearn's own source files, and edits to them, so that no cache goes stale."""

import hashlib
from functools import cache
from pathlib import Path

PACKAGES = "analysis", "dp", "exactlearn", "exactlearn_core", "validate"

_FOLDER = Path(__file__).parents[1]


@cache
def is_ours(file: str) -> bool:
    """Whether a source file is exactlearn's. A module's name cannot tell: a user may have a dp."""
    return any(Path(file).is_relative_to(_FOLDER / package) for package in PACKAGES)


@cache
def digest_of_package(name: str) -> str:
    """A digest of the source of one of `PACKAGES`, as it was at the first call."""
    # The pattern leaves out editors' hidden lock files, which cannot be read.
    sources = sorted((_FOLDER / name).rglob("[!.]*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
