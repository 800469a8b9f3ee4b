"""Users' text made harmless for terminals, commit messages and line-based readers."""

from __future__ import annotations

from gitbeads.model import quickjson
from gitbeads.model.types import Value

_BREAKS = (0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029)
_BIDI = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_CONTROLS = (*range(0x20), *range(0x7F, 0xA0), *_BIDI)
_VISIBLE = {code: f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" for code in _CONTROLS}
#: What Python makes of the bytes of a file's name that are not UTF-8.
_STRAY_BYTES = {0xDC00 + byte: f"\\x{byte:02x}" for byte in range(0x80, 0x100)}
_ONE_LINE = _VISIBLE | _STRAY_BYTES | dict.fromkeys((0x09, *_BREAKS), " ")
_LINES = _VISIBLE | dict.fromkeys(_BREAKS, "\n") | {0x09: "\t"}
#: JSON allows these raw, but they split lines or steer terminals.
_UNSAFE_IN_JSON = "".join(map(chr, (*range(0x7F, 0xA0), 0x2028, 0x2029, *_BIDI)))
#: Words that say little of what a text is about.
FILLER = frozenset(
    """a about add after all also an and any are as at be been before but by can could did do does
    each for from get had has have how i if in into is it its just let like make may me more must my
    need new no not now of on once one only or other our out over please same see should so some
    such than that the their them then there these they this those to too up us use used using want
    was we were what when where which while who why will with would yes you your""".split()  # noqa: SIM905
)


def one_line(text: str, most: int = 0) -> str:
    """The text on one line with control characters spelled out, cut to `most` characters."""
    if most and len(text) > most:
        text = text[: most - 1] + "…"
    return text if text.isprintable() else text.translate(_ONE_LINE)


def lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").translate(_LINES).split("\n")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: list[str]) -> str:
    """The first five, and a sign if there are more."""
    return ", ".join(names[:5]) + (", ..." if len(names) > 5 else "")


def to_json(value: Value, *, ascii_only: bool = False) -> str:
    """Compact JSON on one line. Byte strings, which records may hold, become hex."""
    text = quickjson.dumps(value, ascii_only=ascii_only)
    for char in "\x7f" if text.isascii() else _UNSAFE_IN_JSON:
        if char in text:
            text = text.replace(char, f"\\u{ord(char):04x}")
    return text


def as_markdown(text: str) -> str:
    """One line that Markdown shows as it is."""
    return "".join("\\" + c if c in "\\`*_[]<>#|&~" else c for c in one_line(text))


def plain(name: str, stand_in: str = "ID") -> str:
    """A name that is safe among our own words, or a stand-in for it."""
    is_word = name.isascii() and all(c.isalnum() or c in "_.:/-" for c in name)
    return name if is_word and 0 < len(name) <= 100 and name[0] not in ".:/-" else stand_in
