"""The kinds of field: how each is checked on the way in, and read off an issue."""

from __future__ import annotations

from gitbeads.errors import InvalidInput
from gitbeads.model import limits, times
from gitbeads.model.types import Document, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    class HasData(Protocol):
        @property
        def fields(self) -> Document: ...


class Field:
    """One register of an issue. With `flags`, it can be set from the command line."""

    stored: type = str
    metavar = "TEXT"

    def __init__(self, *flags: str, help: str = "", default: Value = None) -> None:
        self.flags = flags
        self.help = help
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def parse(self, raw: Value) -> Value:
        """What to store for a value that a user gave. None clears the field."""
        return None if raw is None or raw == "" else self.convert(raw)

    def convert(self, raw: Value) -> Value:
        if type(raw) is int:
            return str(raw)
        if not isinstance(raw, str):
            raise InvalidInput(f"{self.name} must be text, not {raw!r:.40}", "Give it as text.")
        return str(raw)

    def holds(self, value: Value) -> bool:
        """Whether a stored value is well formed. One that is not is read as absent."""
        return type(value) is self.stored


class Text(Field):
    """Text of any length."""

    def __get__(self, issue: HasData, owner: type) -> str:
        return str(issue.fields.get(self.name, ""))


class Line(Text):
    """Short text."""

    def convert(self, raw: Value) -> Value:
        text = super().convert(raw).strip()
        return limits.check_length(f"the {self.name}", text, limits.LINE_CHARS) or None


class Word(Line):
    """One of an open set of lower-case words."""

    metavar = "WORD"

    def convert(self, raw: Value) -> Value:
        word = super().convert(raw)
        return word and word.lower()


class Time(Text):
    metavar = "WHEN"

    def convert(self, raw: Value) -> Value:
        return times.parse(raw.isoformat() if hasattr(raw, "isoformat") else str(raw))

    def holds(self, value: Value) -> bool:
        return times.instant(value) is not None


class Deadline(Time):
    def convert(self, raw: Value) -> Value:
        return times.parse_deadline(raw.isoformat() if hasattr(raw, "isoformat") else str(raw))


class Priority(Field):
    stored = int
    metavar = "0-4"
    _WORDS = ("critical", "high", "medium", "low", "backlog")

    def __get__(self, issue: HasData, owner: type) -> int:
        return int(issue.fields[self.name])

    def convert(self, raw: Value) -> Value:
        word = str(raw).strip().lower()
        if word in self._WORDS:
            return self._WORDS.index(word)
        digit = word.removeprefix("p").removesuffix(".0")
        if digit not in ("0", "1", "2", "3", "4"):
            raise InvalidInput(
                f"priority {raw!r:.40} is not between 0 and 4",
                "Use 0 (most urgent) to 4, or P0 to P4.",
            )
        return int(digit)

    def holds(self, value: Value) -> bool:
        return type(value) is int and 0 <= value <= 4


class Minutes(Field):
    stored = int
    metavar = "MINUTES"

    def __get__(self, issue: HasData, owner: type) -> int | None:
        return issue.fields.get(self.name)

    def convert(self, raw: Value) -> Value:
        word = str(raw).strip().lower().removesuffix(".0")
        if word.isascii() and word.isdigit() and len(word) < 16:
            return int(word)
        try:
            return times.duration(word) // times.MINUTE
        except InvalidInput:
            raise InvalidInput(
                f"estimate {raw!r:.40} is not a number of minutes", "Write it like 90 or 1h30m."
            ) from None


class Flag(Field):
    stored = bool

    def __get__(self, issue: HasData, owner: type) -> bool:
        return bool(issue.fields.get(self.name))

    def convert(self, raw: Value) -> Value:
        word = str(raw).strip().lower()
        if word not in ("true", "yes", "1", "false", "no", "0"):
            raise InvalidInput(f"{self.name} {raw!r:.40} is not true or false", "Use one of them.")
        return word in ("true", "yes", "1") or None


def listed(value: Value) -> list[Value]:
    """An argument that takes one value or several, as a list."""
    if value is None:
        return []
    return [value] if isinstance(value, str | int) else list(value)
