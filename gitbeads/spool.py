"""Keeping more bytes than should stay in memory."""

from __future__ import annotations

import os

from gitbeads.errors import FileError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

_IN_MEMORY = 4 * 2**20
_SIZES = 2**32

#: The bytes themselves, or their place and their length in the file as one number.
Kept = bytes | int


class Spool:
    """The first few megabytes stay in memory, and the rest go to a temporary file with no name."""

    def __init__(self) -> None:
        self._room = _IN_MEMORY
        self._file: IO[bytes] | None = None
        self._end = 0

    def put(self, data: bytes) -> Kept:
        if len(data) <= self._room:
            self._room -= len(data)
            return data
        try:
            if self._file is None:
                import tempfile

                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            start, rest = self._end, data
            while rest:  # a write that fills the disk is only cut short; the next one fails
                written = os.pwrite(self._file.fileno(), rest, self._end)
                self._end, rest = self._end + written, rest[written:]
        except OSError as error:
            raise FileError(
                f"cannot write a temporary file: {error.strerror}",
                "Nothing was changed. Set TMPDIR to a folder that has room.",
            ) from None
        return start * _SIZES + len(data)

    def get(self, kept: Kept) -> bytes:
        if isinstance(kept, bytes):
            return kept
        assert self._file
        start, size = divmod(kept, _SIZES)
        return os.pread(self._file.fileno(), size, start)

    def __del__(self) -> None:
        if self._file:
            self._file.close()
