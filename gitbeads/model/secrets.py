"""A purged secret: finding it in text, also where that was cut or wrapped, and taking it out.

A clone keeps only a fingerprint of it, and never shares that. With one, finding the secret costs a
hash for each place at which it could start, until it has been found once.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from functools import cache

from gitbeads.model.types import Document, Value

REPLACEMENT = "[purged]"
SHORTEST = 4
#: A shorter secret turns up by chance in what a program has generated.
DISTINCT = 12
_GENERATED = r"[0-9a-f]{12,}|\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)"
#: Between two lines of a secret that was quoted, indented, escaped, numbered or put in a diff.
_GAP = r"""(?:[\s>#+|*"',:/-]|\\+[rn]|(?<!\d)\d{1,6}(?!\d))+"""
#: A line that is a secret by itself, such as one of a private key.
_KEY_LINE = r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{16,}"
#: Where we have cut a text short.
_CUT = r"(\s?\[?…\]?\s?)"
#: The secrets that this process was given or has found, by their hash.
_known: dict[str, str] = {}


class Secret:
    def __init__(self, salt: str, length: int, digest: str, first: int | None = None) -> None:
        self.salt = salt
        self.length = length
        self.digest = digest
        #: Its first byte. Format 1 did not say.
        self.first = first

    @classmethod
    def of(cls, text: str) -> Secret:
        salt, data = os.urandom(16).hex(), text.encode(errors="replace")
        secret = cls(salt, len(data), hashlib.sha256(salt.encode() + data).hexdigest(), data[0])
        _known[secret.digest] = text
        return secret

    @classmethod
    def with_lines(cls, text: str) -> list[Secret]:
        """The text, its escaped forms, and each line that would be a secret without the others."""
        lines = [line for line in _lines(text) if re.fullmatch(_KEY_LINE, line)]
        escaped = _escaped(text) if len(_lines(text)) == 1 else []
        return [cls.of(one) for one in dict.fromkeys([text, *escaped, *lines])]

    @classmethod
    def parse(cls, value: Value) -> Secret | None:
        parts = [value.get(k) for k in ("salt", "length", "sha256")] if type(value) is dict else []
        if list(map(type, parts)) != [str, int, str]:
            return None
        first = value.get("first") if value.get("first") in range(256) else None
        secret = cls(value["salt"], value["length"], value["sha256"], first)
        return secret if secret.length >= SHORTEST else None

    def fingerprint(self) -> Document:
        return {
            "salt": self.salt,
            "length": self.length,
            "sha256": self.digest,
            "first": self.first,
        }

    @property
    def text(self) -> str:
        """The secret itself; "" until it has been found."""
        return _known.get(self.digest, "")

    def is_in_bytes(self, data: bytes) -> bool:
        if self.text:
            return re.search(_pattern(self.text).encode(errors="replace"), data) is not None
        salt, last = self.salt.encode(), len(data) - self.length
        start = -1
        while (start := start + 1 if self.first is None else data.find(self.first, start + 1)) >= 0:
            if start > last:
                break
            window = data[start : start + self.length]
            if hashlib.sha256(salt + window).hexdigest() == self.digest:
                _known[self.digest] = window.decode(errors="replace")
                return True
        return False

    def as_in(self, text: str) -> str:
        """The secret as a text first spells it; "" if it is not there whole."""
        if not self.text and not self.is_in_bytes(text.encode(errors="replace")):
            return ""
        found = re.search(_pattern(self.text), text)
        if not found or (self.length < DISTINCT and re.fullmatch(_GENERATED, text)):
            return ""
        return found[0]

    def removed_from(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {self.removed_from(key): self.removed_from(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.removed_from(item) for item in value]
        if not isinstance(value, str):
            return value
        if self.as_in(value):
            value = re.sub(_pattern(self.text), REPLACEMENT, value)
        return _without_cut_ends(value, self.text) if self.text and "…" in value else value


def out_of(secrets: Sequence[Secret], value: Value) -> Value:
    for secret in secrets:
        value = secret.removed_from(value)
    return value


def out_of_file(secrets: Sequence[Secret], data: bytes) -> bytes:
    for secret in secrets:
        if secret.is_in_bytes(data):
            text = secret.removed_from(data.decode(errors="surrogateescape"))
            data = text.encode(errors="surrogateescape")
        for encoding in ("utf-16-le", "utf-16-be") if secret.text else ():
            data = data.replace(secret.text.encode(encoding), REPLACEMENT.encode(encoding))
    return data


def any_in(secrets: Sequence[Secret], data: bytes) -> bool:
    """Every one is looked for, so that each which is there is known from then on."""
    found = [secret for secret in secrets if secret.is_in_bytes(data)]
    return bool(found)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _escaped(text: str) -> list[str]:
    """As it would stand in JSON, or in an address."""
    import json
    from urllib.parse import quote

    in_json = (json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (False, True))
    return [*in_json, quote(text, safe="", errors="replace")]


@cache
def _pattern(text: str) -> str:
    lines = _lines(text)
    return _GAP.join(map(re.escape, lines)) if len(lines) > 1 else re.escape(text)


def _without_cut_ends(text: str, secret: str) -> str:
    """Take out a start of the secret that stands before a cut, and an end of it after one."""
    pieces = re.split(_CUT, text)
    for form in dict.fromkeys([secret, secret.replace("\r", " ").replace("\n", " ")]):
        for cut in range(1, len(pieces), 2):
            before, after = pieces[cut - 1], pieces[cut + 1]
            sizes = range(min(len(form), len(before)), SHORTEST - 1, -1)
            if size := next((n for n in sizes if before.endswith(form[:n])), 0):
                pieces[cut - 1] = before[:-size] + REPLACEMENT
            sizes = range(min(len(form), len(after)), SHORTEST - 1, -1)
            if size := next((n for n in sizes if after.startswith(form[-n:])), 0):
                pieces[cut + 1] = REPLACEMENT + after[size:]
    return "".join(pieces)
