"""A marked block of ours inside a file that is somebody else's."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from gitbeads import files
from gitbeads.git.repo import read_text

MARKDOWN = ("<!-- gitbeads: begin -->", "<!-- gitbeads: end -->")
COMMENTS = ("# gitbeads: begin", "# gitbeads: end")
Marks = tuple[str, str]


def wrap(body: str, marks: Marks) -> str:
    return f"{marks[0]}\n{body}{marks[1]}\n"


def find(text: str, marks: Marks) -> re.Match[str] | None:
    return re.search(rf"(?ms)^{re.escape(marks[0])}\r?$.*?^{re.escape(marks[1])}\r?$\n?", text)


def write(path: str, text: str) -> bool:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return files.replace(path, [text.encode(errors="surrogateescape")])


def has(path: str, body: str, marks: Marks = MARKDOWN) -> bool:
    found = find(read_text(path), marks)
    return found is not None and found[0].replace("\r\n", "\n") == wrap(body, marks)


def put(path: str, body: str, marks: Marks = MARKDOWN) -> bool:
    """Replace our block, or add it at the end after one line break. False if it was there."""
    if has(path, body, marks):
        return False
    text = read_text(path)
    if found := find(text, marks):
        return write(path, text[: found.start()] + wrap(body, marks) + text[found.end() :])
    return write(path, text + ("\n" if text else "") + wrap(body, marks))


def remove(path: str, marks: Marks = MARKDOWN) -> bool:
    """Undo `put`, to the byte. A file that held nothing else goes too."""
    text = read_text(path)
    if not (found := find(text, marks)):
        return False
    before, after = text[: found.start()], text[found.end() :]
    if rest := (before if after else before.removesuffix("\n")) + after:
        return write(path, rest)
    delete(path)
    return True


def delete(path: str, levels: int = 0) -> None:
    """Remove a file, and as many folders above it as that leaves empty, up to `levels`."""
    os.unlink(path)
    with suppress(OSError):
        for _ in range(levels):
            os.rmdir(path := os.path.dirname(path))
