"""The language of `--where`, which is that of bd's `query`.

query      = term {OR term}
term       = factor {AND factor}
factor     = NOT factor | "(" query ")" | field operator value
"""

from __future__ import annotations

import re
from typing import NamedTuple, NoReturn

from gitbeads.errors import InvalidInput, LimitExceeded
from gitbeads.model.text import one_line

MOST_CHARS = 20_000
MOST_COMPARISONS = 200
MOST_DEPTH = 8

_TOKEN = re.compile(
    r"""\s*(?:(?P<bracket>[()])|(?P<operator>!=|<=|>=|==?|<|>)"""
    r"""|(?P<text>"(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^'\\]|\\.)*)')"""
    r"""|(?P<word>[^\s()=!<>"']++)|(?P<stray>\S))""",
    re.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t"}
_EXAMPLE = 'Write it like: status=open AND (priority<2 OR label=urgent) AND title="log in".'


class Token(NamedTuple):
    kind: str
    text: str
    position: int


class Comparison(NamedTuple):
    field: Token
    operator: Token
    value: Token

    @property
    def is_none(self) -> bool:
        """Whether the value stands for "empty". In quotes, `none` is the word itself."""
        return self.value.kind == "word" and self.value.text.lower() in ("none", "null")


class Group(NamedTuple):
    #: `AND`, `OR`, or `NOT`, which has one part.
    word: str
    parts: list[Comparison | Group]


def quote(text: str) -> str:
    """A value that stands for exactly this text."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def mistake(query: str, token: Token, cause: str, hint: str = _EXAMPLE) -> InvalidInput:
    """An error that points at a token."""
    start = max(0, token.position - 40)
    before = one_line(query[start : token.position])
    shown = before + one_line(query[token.position : token.position + 40])
    pointer = " " * len(before) + "^"
    return InvalidInput(
        f"{cause}, at character {token.position + 1}:\n  {shown}\n  {pointer}", hint
    )


def parse(query: str) -> Comparison | Group:
    if len(query) > MOST_CHARS:
        raise LimitExceeded(f"the query has more than {MOST_CHARS:,} characters", "Shorten it.")
    return _Parser(query).whole()


def comparisons(node: Comparison | Group) -> list[Comparison]:
    if isinstance(node, Comparison):
        return [node]
    return [found for part in node.parts for found in comparisons(part)]


class _Parser:
    def __init__(self, query: str) -> None:
        self._query = query
        tokens = [_token(found) for found in _TOKEN.finditer(query.rstrip())]
        self._rest = [Token("end", "", len(query.rstrip())), *reversed(tokens)]
        self._compared = 0

    def whole(self) -> Comparison | Group:
        node = self._joined("OR", 0)
        if self._rest[-1].kind != "end":
            self._expected("AND or OR")
        return node

    def _joined(self, word: str, depth: int) -> Comparison | Group:
        parts: list[Comparison | Group] = []
        while not parts or self._accept("word", word):
            parts.append(self._joined("AND", depth) if word == "OR" else self._factor(depth))
        return Group(word, parts) if len(parts) > 1 else parts[0]

    def _factor(self, depth: int) -> Comparison | Group:
        if depth > MOST_DEPTH:
            raise LimitExceeded(f"the query is nested more than {MOST_DEPTH} deep", "Flatten it.")
        if self._accept("word", "NOT"):
            return Group("NOT", [self._factor(depth + 1)])
        if self._accept("bracket", "("):
            node = self._joined("OR", depth + 1)
            if not self._accept("bracket", ")"):
                self._expected("AND, OR or a closing bracket")
            return node
        self._compared += 1
        if self._compared > MOST_COMPARISONS:
            raise LimitExceeded(
                f"the query has more than {MOST_COMPARISONS} comparisons", "Split it."
            )
        return Comparison(
            self._take("a field", "word", "text"),
            self._take("one of = != < <= > >=", "operator"),
            self._take("a value", "word", "text"),
        )

    def _accept(self, kind: str, text: str) -> bool:
        if found := (self._rest[-1].kind, self._rest[-1].text.upper()) == (kind, text):
            self._rest.pop()
        return found

    def _take(self, what: str, *kinds: str) -> Token:
        token = self._rest[-1]
        if token.kind not in kinds or (token.kind == "word" and token.text in ("AND", "OR")):
            self._expected(what)
        return self._rest.pop()

    def _expected(self, what: str) -> NoReturn:
        token = self._rest[-1]
        is_open_quote = token.kind == "stray" and token.text in "\"'"
        cause = "a quote is not closed" if is_open_quote else f"expected {what}"
        raise mistake(self._query, token, cause)


def _token(found: re.Match[str]) -> Token:
    kind = found.lastgroup or "stray"
    text = found[kind]
    if kind == "text":
        text = re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text[1:-1])
    return Token(kind, "=" if (kind, text) == ("operator", "==") else text, found.start(kind))
