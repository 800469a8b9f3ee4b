"""The forms of an English word, for a search that should find any of them."""

from __future__ import annotations

_ENDINGS = ("ing", "ed", "es", "s", "e")


def unaccented(word: str) -> str:
    """As the index has it, which takes the marks off Latin letters alone."""
    if word.isascii():
        return word
    import unicodedata

    bases = (unicodedata.normalize("NFD", char)[0] for char in word)
    return "".join(
        base if base.isascii() else char
        for base, char in zip(bases, word, strict=True)
        if not "\u0300" <= char <= "\u036f"
    )


def stem(word: str) -> str:
    word = unaccented(word)
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            return word.removesuffix(ending)
    return word


def any_form(word: str) -> str:
    """A query for `words` or `titles`."""
    forms = {word, root := stem(word), *(root + ending for ending in _ENDINGS)}
    return "(" + " OR ".join(f'"{form}"' for form in sorted(forms)) + ")"
