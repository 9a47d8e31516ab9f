"""The two errors that exactlearn raises on purpose."""


class InputError(ValueError):
    """An argument or a file is not valid. The message names the cause."""


class TooLargeError(RuntimeError):
    """A job was refused before it started. The message gives its size and what would fit."""
