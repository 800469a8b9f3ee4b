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
from gitbeads.git import sharing
from gitbeads.git.repo import read_text
from gitbeads.model.types import Document, Value


class SettingsFile:
    """`originals` is a folder in which to keep the file's text from before we first changed it."""

    def __init__(self, path: str, originals: str) -> None:
        self.path = path
        self._original = os.path.join(originals, identity.short_hash(path))
        self._text = read_text(path)
        try:
            self.data = _parse(self._text)
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"is not JSON ({error})") from None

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
            with open(self._original, "wb", opener=sharing.open_private) as file:
                file.write(self._text.encode(errors="surrogateescape"))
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
        if _without_comments(self._text) != self._text:
            start = _without_comments(self._text).index("{")
            return blocks.write(self.path, _edited(self._text, start, data))
        text = json.dumps(data, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
        return blocks.write(self.path, text.replace("\n", "\r\n") if "\r\n" in self._text else text)


def _parse(text: str) -> Document:
    data = json.loads(_without_comments(text).removeprefix("\ufeff").strip() or "{}")
    if not isinstance(data, dict):
        raise ValueError("it is not an object")
    return data


def _without_comments(text: str) -> str:
    """Each comment becomes as many spaces, so that places in the text stay as they are."""
    tokens = r'(?s)"(?>(?:[^"\\]|\\.)*)"|(//[^\n]*|/\*.*?\*/)'
    return re.sub(tokens, lambda found: " " * len(found[1]) if found[1] else found[0], text)


def _edited(text: str, start: int, new: Value) -> str:
    """The text with the value at `start` changed. Comments stay, except inside what is replaced."""
    plain, decoder = _without_comments(text), json.JSONDecoder()
    old, end = decoder.raw_decode(plain, start)
    if old == new:
        return text
    added: Value = None
    if isinstance(old, list) and isinstance(new, list) and new[: len(old)] == old:
        added = new[len(old) :]
    elif isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        added = {key: value for key, value in new.items() if key not in old}
    else:
        return text[:start] + json.dumps(new, ensure_ascii=False) + text[end:]
    if added:
        last = len(plain[: end - 1].rstrip())
        more = "," * bool(old) + json.dumps(added, ensure_ascii=False)[1:-1]
        text = text[:last] + more + text[last:]
    places, position = {}, start
    for _ in old if isinstance(old, dict) else ():
        key, position = decoder.raw_decode(plain, plain.index('"', position))
        places[key] = position = len(plain) - len(plain[plain.index(":", position) + 1 :].lstrip())
        position = decoder.raw_decode(plain, position)[1]
    for key, place in reversed(places.items()):
        text = _edited(text, place, new[key])
    return text


def _pruned(data: Document) -> Document:
    """Without its empty lists and objects, which say nothing."""
    inner = {
        key: _pruned(value) if isinstance(value, dict) else value for key, value in data.items()
    }
    return {key: value for key, value in inner.items() if value not in ({}, [])}
