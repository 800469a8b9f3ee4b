"""How two texts differ, as one text with words struck out and words put in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from markupsafe import Markup, escape

#: Comparing takes time with the square of this. More lines or words are replaced as a whole.
_MOST_PIECES = 3000


def differences(old: str, new: str) -> Markup:
    return Markup().join(_compared(old.splitlines(True), new.splitlines(True), by_words=False))


def _compared(old: list[str], new: list[str], *, by_words: bool) -> Iterator[Markup]:
    if max(len(old), len(new)) > _MOST_PIECES:
        yield _replaced("".join(old), "".join(new))
        return
    for what, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        gone, come = "".join(old[start:end]), "".join(new[new_start:new_end])
        if what == "equal":
            yield escape(gone)
        elif what == "replace" and not by_words:
            before, after = (re.findall(r"\S+ *|\s", text) for text in (gone, come))
            yield from _compared(before, after, by_words=True)
        else:
            yield _replaced(gone, come)


def _replaced(gone: str, come: str) -> Markup:
    marked = (("<del>{}</del>", gone), ("<ins>{}</ins>", come))
    return Markup().join(Markup(tag).format(text) for tag, text in marked if text)
