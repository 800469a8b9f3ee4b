"""What full-text search looks at, and how a user's words become a query."""

from __future__ import annotations

from gitbeads.index import forms
from gitbeads.model.schema import LONG_TEXTS
from gitbeads.model.types import Document

_BODY = (*LONG_TEXTS, "close_reason", "external_ref")
#: Scripts that are written without spaces, which SQLite cannot cut into words.
_UNSPACED = (
    ("\u0e00", "\u109f"),  # Thai, Lao, Tibetan and Burmese
    ("\u1780", "\u17ff"),  # Khmer
    ("\u1980", "\u19df"),  # New Tai Lue
    ("\u1cf2", "\u1cf3"),  # letters to Python, but not to SQLite
    ("\u2e80", "\ud7af"),  # Chinese, Japanese and Korean, as are the rest
    ("\uf900", "\ufaff"),
    ("\uff66", "\uffdc"),
    ("\U00020000", "\U0003ffff"),
)
_UNSPACED_RUN = f"[{''.join(f'{low}-{high}' for low, high in _UNSPACED)}]+"
_GIST_CHARS = 2000


def searchable(doc: Document) -> tuple[str, str]:
    """An issue's title text and body text."""
    body = [value for name in _BODY if isinstance(value := doc.get(name), str)]
    body += doc.get("labels", ())
    body += [entry["text"] for name in ("comments", "attempts") for entry in doc.get(name, ())]
    return spaced(f"{doc['id']} {doc['title']}"), spaced("\n".join(body))


def gist(doc: Document) -> tuple[str, str]:
    """What an issue is about: its title, and the start of the rest, with its outcome first."""
    parts = [str(doc.get(name, ""))[:_GIST_CHARS] for name in ("close_reason", *LONG_TEXTS)]
    parts[1:1] = [a["text"][:200] for a in doc.get("attempts", ())[-3:] if a["failed"]]
    return spaced(doc["title"]), spaced(" ".join(parts)[:_GIST_CHARS])


def spaced(text: str) -> str:
    """With a space around each run of a script that has none, so that words beside it are found."""
    if text.isascii():
        return text
    import re

    return re.sub(_UNSPACED_RUN, r" \g<0> ", text)


def terms(text: str) -> list[tuple[str, bool]]:
    """Each word of a search and each phrase in double quotes, with whether it is such a phrase."""
    return [
        (term.replace("\0", " ") if has_words(term) else term, position % 2 == 1)
        for position, part in enumerate(text.split('"'))
        for term in ([part.strip()] if position % 2 else part.split())
        if term
    ]


def parse(text: str) -> tuple[str, list[str]]:
    """A query for the `words` table, and the terms that must be looked for in the JSON instead.

    Every term must be present. A bare word matches the start of a word; words in double quotes
    match as a phrase. Nothing else has a meaning, so no input is a syntax error.
    """
    found = terms(text)
    matches = [f'"{t}"' if quoted else f'"{t}"*' for t, quoted in found if has_words(t)]
    return " ".join(matches), [term for term, _ in found if not has_words(term)]


def uncut_terms(text: str) -> list[str]:
    """The terms that SQLite cannot cut into words, and that even a loose match must have."""
    return [
        term
        for term, is_quoted in terms(text)
        if not has_words(term) and (is_quoted or any(map(str.isalnum, term)))
    ]


def plain(text: str) -> str:
    """Without the differences of case, width and spacing."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.casefold().split())


def words_of(term: str) -> list[str]:
    """As the index has them."""
    return "".join(c if c.isalnum() else " " for c in forms.unaccented(term.lower())).split()


def has_words(term: str) -> bool:
    unspaced = any(low <= char <= high for char in term for low, high in _UNSPACED)
    return not unspaced and any(char.isalnum() for char in term)
