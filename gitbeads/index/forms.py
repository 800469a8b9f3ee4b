"""The forms of an English word, for a search that should find any of them."""

from __future__ import annotations

_ENDINGS = ("ing", "ed", "es", "s", "e")


def stem(word: str) -> str:
    if not word.isascii():
        import unicodedata

        parts = unicodedata.normalize("NFD", word)
        word = "".join(char for char in parts if not unicodedata.combining(char))
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            return word.removesuffix(ending)
    return word


def any_form(word: str) -> str:
    """A query for `words` or `titles`."""
    forms = {word, root := stem(word), *(root + ending for ending in _ENDINGS)}
    return "(" + " OR ".join(f'"{form}"' for form in sorted(forms)) + ")"
