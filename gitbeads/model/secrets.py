"""A purged secret, which a clone can find in its own text without having been told it.

What is shared is the secret's length and a salted hash. Finding it costs one hash for each byte
of text, until it has been found once.
"""

from __future__ import annotations

import hashlib
import os

from gitbeads.model.types import Document, Value

REPLACEMENT = "[purged]"
SHORTEST = 4
#: The secrets that this process was given or has found, by their hash.
_known: dict[str, str] = {}


class Secret:
    def __init__(self, salt: str, length: int, digest: str) -> None:
        self.salt = salt
        self.length = length
        self.digest = digest

    @classmethod
    def of(cls, text: str) -> Secret:
        salt, data = os.urandom(16).hex(), text.encode(errors="replace")
        secret = cls(salt, len(data), hashlib.sha256(salt.encode() + data).hexdigest())
        _known[secret.digest] = text
        return secret

    @classmethod
    def parse(cls, value: Value) -> Secret | None:
        parts = [value.get(k) for k in ("salt", "length", "sha256")] if type(value) is dict else []
        if list(map(type, parts)) != [str, int, str]:
            return None
        secret = cls(*parts)  # type: ignore[arg-type]
        return secret if secret.length >= SHORTEST else None

    def fingerprint(self) -> Document:
        return {"salt": self.salt, "length": self.length, "sha256": self.digest}

    @property
    def text(self) -> str:
        """The secret itself; "" until it has been found."""
        return _known.get(self.digest, "")

    def is_in(self, text: str) -> bool:
        if self.text:
            return self.text in text
        data, salt = text.encode(errors="replace"), self.salt.encode()
        for start in range(len(data) - self.length + 1):
            window = data[start : start + self.length]
            if hashlib.sha256(salt + window).hexdigest() == self.digest:
                _known[self.digest] = window.decode(errors="replace")
                return True
        return False

    def removed_from(self, value: Value) -> Value:
        if isinstance(value, dict):
            return {self.removed_from(key): self.removed_from(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.removed_from(item) for item in value]
        if isinstance(value, str) and self.is_in(value):
            return value.replace(self.text, REPLACEMENT)
        return value
