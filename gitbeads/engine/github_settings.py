"""What the settings of `github sync` may hold."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from gitbeads.engine import remotes
from gitbeads.errors import InvalidInput

REPO_NAME = r"(?a)(\w[\w-]*/(?!\.\.?$)[\w.-]+?)(?:\.git)?/?"


_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def check_url(text: str) -> str:
    try:
        parts = urlsplit(text)
        safe = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
        plain = parts.hostname and parts.port != 0 and not re.search(r"[^!-~]|[@?#]", text)
    except ValueError:
        safe = plain = False
    if not (safe and plain):
        raise InvalidInput(
            "the address of GitHub's API must start with https://, and hold no password",
            "Set it like this: `git beads config set github.url https://HOST/api/v3`.",
        )
    return text.rstrip("/")


def check_repo(text: str) -> str:
    if not (found := re.fullmatch(REPO_NAME, text.removeprefix("https://github.com/"))):
        raise InvalidInput("that is not the name of a repository", "Write it like OWNER/NAME.")
    return found[1]


def check_pause(text: str) -> str:
    return text if text == "0" else f"{remotes.seconds(text):g}"
