"""The command line's messages, which start in lower case, as a page's sentences."""

from __future__ import annotations

#: Any other first word may be an id or a name, and stays as it is spelled.
_OURS = frozenset(
    """a an all approved asked cannot could expected failed git handed it its neither no nothing
    only other overtaken put several somebody stopped that the there these this unchanged
    you your""".split()  # noqa: SIM905
)


def sentence(text: str) -> str:
    is_ours = text.partition(" ")[0].rstrip(",") in _OURS
    return text[:1].upper() + text[1:] if is_ours else text
