"""Changing a JSON settings file that is somebody else's, and putting it back as it was."""

from __future__ import annotations

import copy
import json
import os
import re
from collections.abc import Callable
from contextlib import suppress

from gitbeads.engine import blocks, identity
from gitbeads.errors import FileError
from gitbeads.git.repo import read_text
from gitbeads.model.types import Document


class SettingsFile:
    """`originals` is a folder in which to keep the file's text from before we first changed it."""

    def __init__(self, path: str, originals: str) -> None:
        self.path = path
        self._original = os.path.join(originals, identity.short_hash(path))
        self._text = read_text(path)
        try:
            self.data = _parse(self._text)
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"is not plain JSON ({error})") from None

    def _unusable(self, why: str) -> FileError:
        return FileError(f"{self.path} {why}; it was left alone", "Mend it, and run this again.")

    def after(self, change: Callable[[Document], None]) -> Document:
        data = copy.deepcopy(self.data)
        try:
            change(data)
        except (AttributeError, TypeError):
            raise self._unusable("does not have the shape that its host documents") from None
        return data

    def add(self, change: Callable[[Document], None]) -> bool:
        if (data := self.after(change)) == self.data:
            return False
        if self._text and "git beads" not in self._text:
            os.makedirs(os.path.dirname(self._original), mode=0o700, exist_ok=True)
            blocks.write(self._original, self._text)
        return self._write(data)

    def remove(self, change: Callable[[Document], None], filler: Document) -> bool:
        """`filler` is what we put into a file that we made, besides our own entries."""
        if (data := self.after(change)) == self.data:
            return False
        original = read_text(self._original)
        if original and filler | _pruned(_parse(original)) == filler | _pruned(data):
            blocks.write(self.path, original)
        elif filler | data == filler and not os.path.islink(self.path):
            blocks.delete(self.path, 1)
        else:
            self._write(data)
        with suppress(OSError):
            os.unlink(self._original)
        return True

    def _write(self, data: Document) -> bool:
        indent = re.search(r'\n([ \t]+)"', self._text)
        text = json.dumps(data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        return blocks.write(self.path, text.replace("\n", "\r\n") if "\r\n" in self._text else text)


def _parse(text: str) -> Document:
    data = json.loads(text.removeprefix("\ufeff").strip() or "{}")
    if not isinstance(data, dict):
        raise ValueError("it is not an object")
    return data


def _pruned(data: Document) -> Document:
    """Without its empty lists and objects, which say nothing."""
    inner = {
        key: _pruned(value) if isinstance(value, dict) else value for key, value in data.items()
    }
    return {key: value for key, value in inner.items() if value not in ({}, [])}
