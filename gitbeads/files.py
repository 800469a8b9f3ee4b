"""Reading and replacing the user's files."""

from __future__ import annotations

import filecmp
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress

from gitbeads.errors import FileError, InvalidInput


def read(path: str, most: int = -1) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}", "Check the path.") from None


def decode(data: bytes, what: str) -> str:
    """UTF-8, or UTF-16 with its byte-order mark."""
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"{what} is not UTF-8 (byte {error.start:,})", "Save it as UTF-8."
        ) from None


def replace(path: str, pieces: Iterable[bytes]) -> bool:
    """Write a file whole or not at all, through any symlink. False if it was already so."""
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".beads-{os.urandom(6).hex()}.tmp")
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
            with open(path, "wb") as file:
                file.writelines(pieces)
            return True
        with open(draft, "xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(target):
            if filecmp.cmp(draft, target, shallow=False):
                return False
            shutil.copymode(target, draft)
        os.replace(draft, target)
        return True
    except OSError as error:
        raise FileError(
            f"cannot write {path}: {error.strerror}",
            "Check that its folder exists, can be written, and has room.",
        ) from None
    finally:
        with suppress(OSError):
            os.unlink(draft)
