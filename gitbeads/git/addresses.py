"""The addresses of remotes, as they may be shown."""

from __future__ import annotations

import re


def redact(text: str) -> str:
    """The text without the credentials of any URL in it."""
    return re.sub(r"(?<=://)[^/\s]+@", "", text)
