"""Users' Markdown as HTML that cannot act: raw HTML stays text, and the result is sanitised."""

from __future__ import annotations

import re
import secrets
from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from gitbeads.model import boxes
from gitbeads.model.boxes import Box

#: Longer text is shown as it is, since parsing it would hold the page up.
_LONGEST = 200_000
_LIKE_AN_ID = re.compile(r"(\w+(?:[-.]\w+)+)")
_BOXES = {"[ ] ": "☐", "[x] ": "☑", "[X] ": "☑"}
_ELSEWHERE = re.compile(r"(?i)https?://|mailto:")


def _parser() -> MarkdownIt:
    parser = MarkdownIt("gfm-like", {"html": False, "breaks": True})
    if parser.linkify:
        parser.linkify.set({"fuzzy_link": False})  # or `setup.py` would be a site in Paraguay
    return parser


_PARSER = _parser()
#: Only a fence hides a box, however far that is indented.
_WITHOUT_INDENTED_CODE = _parser().disable("code")
_CLEANER = nh3.Cleaner(
    tags={
        *("p", "br", "hr", "a", "em", "strong", "s", "code", "pre", "blockquote", "ul", "ol", "li"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
    },
    attributes={"a": {"href", "title"}, "ol": {"start"}},
    allowed_classes={"li": {"task"}},
    url_schemes={"http", "https", "mailto"},
)


def render(
    text: str,
    addresses: Callable[[Sequence[str]], Mapping[str, str]],
    checkbox: Callable[[Box], Markup] | None = None,
) -> Markup:
    """`addresses` is given words, and says where those that are ids of issues lead.

    `checkbox` gives what stands for the mark of a line that can be ticked.
    """
    if len(text) > _LONGEST:
        return Markup("<pre>{}</pre>").format(text)
    issues, tokens = addresses(_LIKE_AN_ID.findall(text)), _PARSER.parse(text)
    breaks = [found.start() for found in re.finditer(r"\r\n?|\n", text)] if checkbox else []
    by_line = {bisect(breaks, box.place): box for box in boxes.find(text)} if checkbox else {}
    indented = (token.content for token in tokens if token.type == "code_block")
    if checkbox and any(map(boxes.find, indented)):
        tokens = _WITHOUT_INDENTED_CODE.parse(text)
    # Our own markup goes in after the sanitiser, at places that no text can name.
    place, ours = secrets.token_hex(8), []
    for position, token in enumerate(tokens):
        if not token.children:
            continue
        first, is_item = token.children[0], tokens[position - 2].type == "list_item_open"
        if (
            is_item
            and first.type == "text"
            and (sign := _BOXES.get(first.content[:4].expandtabs(1)))
        ):
            if checkbox and token.map and (box := by_line.get(token.map[0])):
                sign = place
                ours.append(checkbox(box))
            first.content = sign + first.content[3:]
            tokens[position - 2].attrSet("class", "task")
        token.children = list(_linked(token.children, issues))
    html = _CLEANER.clean(_PARSER.renderer.render(tokens, _PARSER.options, {}))
    marks = iter(ours)
    return Markup(re.sub(place, lambda _: next(marks), html))


def _linked(tokens: list[Token], issues: Mapping[str, str]) -> Iterator[Token]:
    """Ids become links. So do images, which would otherwise tell their host who is reading.

    A link to a file of the project would lead nowhere here, and is shown as text.
    """
    target = None
    for token in tokens:
        if token.type == "link_open":
            target = str(token.attrs["href"])
        if token.type == "image":
            source = str(token.attrs["src"])
            is_link = target is None and _ELSEWHERE.match(source)
            yield from _link(token.content or source, source if is_link else None)
        elif token.type == "text" and issues and target is None:
            for word in _LIKE_AN_ID.split(token.content):
                yield from _link(word, issues.get(word))
        elif not token.type.startswith("link_") or _ELSEWHERE.match(target or ""):
            yield token
        elif token.type == "link_close" and target:
            yield from _link(f" ({unquote(target)})", None)
        if token.type == "link_close":
            target = None


def _link(text: str, address: str | None) -> list[Token]:
    words = Token("text", "", 0, content=text)
    if address is None:
        return [words]
    return [
        Token("link_open", "a", 1, attrs={"href": address}),
        words,
        Token("link_close", "a", -1),
    ]
