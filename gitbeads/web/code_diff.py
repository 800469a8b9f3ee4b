"""A patch as the files and the coloured lines of a page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup, escape
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_for_filename
from pygments.token import Token
from pygments.util import ClassNotFound

from gitbeads.api.results import ChangedFile, ReviewDiff

#: A file with more lines than this is folded.
_LONG = 500
#: Code with a longer line is not coloured, as lexers can take very long over it.
_WIDEST = 1000
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_KINDS = {"+": "add", "-": "remove", " ": "same"}
#: The first that a token is a kind of gives its class.
_COLOURS = (
    (Token.Comment, "c"),
    (Token.String, "s"),
    (Token.Number, "n"),
    (Token.Keyword, "k"),
    (Token.Operator.Word, "k"),
    (Token.Name.Tag, "t"),
    (Token.Generic.Heading, "t"),
    (Token.Generic.Subheading, "t"),
    (Token.Name.Builtin, "n"),
    *((kind, "f") for kind in (Token.Name.Function, Token.Name.Class, Token.Name.Decorator)),
)
#: What would be invisible, or could make code read as other code.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\u3164\ufeff"
    "\U000e0000-\U000e007f]"
)
_MODES = {"100755": "executable", "120000": "a link", "160000": "a submodule"}


class Line(NamedTuple):
    #: `add`, `remove` or `same`; or `hunk` and `remark` for git's own lines.
    kind: str
    text: str
    #: Its numbers in the two versions; 0 where it has none.
    old: int = 0
    new: int = 0


@dataclass
class File:
    about: ChangedFile
    #: Such as `new` and `executable`.
    remarks: list[str]
    lines: list[Line]

    @property
    def why_folded(self) -> str:
        if self.about["generated"]:
            return "generated"
        is_wide = any(len(line.text) > _WIDEST for line in self.lines)
        return "long" if len(self.lines) > _LONG or is_wide else ""

    def coloured(self, start: int, end: int) -> Iterator[tuple[Line, Markup]]:
        lexer = _lexer(self.about["path"].rpartition("/")[2])
        for is_head, group in groupby(self.lines[start:end], lambda line: line.kind == "hunk"):
            lines = list(group)
            # Each version is read by itself, or a changed quote would colour all that follows.
            old = _highlight([one.text for one in lines if one.old], None if is_head else lexer)
            new = _highlight([one.text for one in lines if one.new], None if is_head else lexer)
            for line in lines:
                before, after = line.old and next(old), line.new and next(new)
                yield line, after or before or _visible(line.text)


def files(diff: ReviewDiff) -> list[File]:
    """Git lists them in the order of its patch. One that changed its type has two parts there."""
    parts = (part.split("\n") for part in f"\n{diff.patch}".split("\ndiff --git ")[1:])
    joined = (list(same) for _, same in groupby(parts, lambda lines: lines[0]))
    return [_file(about, next(joined, [])) for about in diff.files]


def _file(about: ChangedFile, parts: list[list[str]]) -> File:
    file = File(about, ["binary"] if about["added"] is None else [], [])
    for part in parts:
        old = new = 0
        is_in_hunk = False
        for text in part[1:]:
            if hunk := _HUNK.match(text):
                old, new, is_in_hunk = int(hunk[1]), int(hunk[2]), True
                file.lines.append(Line("hunk", text))
            elif not is_in_hunk:
                file.remarks += _remarks(text)
            elif kind := _KINDS.get(text[:1]):
                is_old, is_new = kind != "add", kind != "remove"
                file.lines.append(Line(kind, text[1:], old if is_old else 0, new if is_new else 0))
                old, new = old + is_old, new + is_new
            elif text:
                file.lines.append(Line("remark", text[2:]))
    return file


def _remarks(header: str) -> list[str]:
    what, _, mode = header.rpartition(" ")
    if what == "deleted file mode":
        return ["deleted"]
    if what == "new mode":
        return [f"now {_MODES.get(mode, 'not executable')}"]
    if what == "new file mode":
        return ["new", _MODES[mode]] if mode in _MODES else ["new"]
    return []


@lru_cache(maxsize=1000)
def _lexer(name: str) -> Lexer | None:
    try:
        return get_lexer_for_filename(name)
    except ClassNotFound:
        return None


def _highlight(lines: list[str], lexer: Lexer | None) -> Iterator[Markup]:
    text, tokens = "".join(line + "\n" for line in lines), []
    if lexer and lines and max(map(len, lines)) <= _WIDEST:
        tokens = [(kind, said) for _, kind, said in lexer.get_tokens_unprocessed(text)]
    if "".join(said for _, said in tokens) != text:  # no lexer may change what is reviewed
        tokens = [(Token.Text, text)]
    line: list[str] = []
    for kind, said in tokens:
        for position, piece in enumerate(said.split("\n")):
            if position:
                yield Markup("".join(line))
                line = []
            if piece:
                shown, colour = _visible(piece), _colour(kind)
                line.append(f'<span class="{colour}">{shown}</span>' if colour else shown)


@lru_cache(maxsize=1000)
def _colour(kind: tuple[str, ...]) -> str:
    return next((name for parent, name in _COLOURS if kind[: len(parent)] == parent), "")


def _visible(text: str) -> Markup:
    def spelled(found: re.Match[str]) -> str:
        if found[0] == "\r":
            return '<span class="c">␍</span>'
        return f"<mark>U+{ord(found[0]):04X}</mark>"

    return Markup(_HIDDEN.sub(spelled, escape(text)))
