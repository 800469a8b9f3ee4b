"""Telling at next to no cost whether a file may have a memory that a session was not yet told.

A hook cannot afford to open the index for each tool call, so the memories' paths are in a file.
"""

from __future__ import annotations

import os

from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model import quickjson

_WILD = str.maketrans("?[]", "***")
#: A mark that says that the recap is owed, on a host that starts no session after a compaction.
COMPACTED = "compacted"


def _path(repo: Repo) -> str:
    return os.path.join(repo.state_dir, "memory-paths.json")


def session_folder(repo: Repo, session: str) -> str:
    """Where the marks of a host's session are. They hold only until its context is compacted."""
    return os.path.join(repo.state_dir, "told", "s" + session.encode(errors="replace").hex()[-200:])


def mark(repo: Repo, session: str, name: str) -> bool:
    """False if the mark was there already."""
    os.makedirs(session_folder(repo, session), exist_ok=True)
    try:
        open(os.path.join(session_folder(repo, session), name), "x").close()
    except FileExistsError:
        return False
    return True


def unmark(repo: Repo, session: str, name: str) -> bool:
    """False if there was no such mark."""
    try:
        os.unlink(os.path.join(session_folder(repo, session), name))
    except OSError:
        return False
    return True


def is_marked(repo: Repo, session: str, name: str) -> bool:
    return os.path.exists(os.path.join(session_folder(repo, session), name))


def publish(repo: Repo, patterns: dict[str, list[str]]) -> None:
    """`patterns` has the paths of each memory, by the name of its mark."""
    text = quickjson.dumps(patterns) if patterns else ""
    if text != read_text(_path(repo)):
        write_text(_path(repo), text)


def may_have_news(repo: Repo, session: str, files: list[str]) -> bool:
    """It goes by the ends of each pattern alone, so it may say yes wrongly, but never no."""
    for name, patterns in quickjson.loads(read_text(_path(repo)) or "{}").items() if files else ():
        for pattern in patterns:
            plain = pattern.removeprefix("./").rstrip("/").translate(_WILD).split("*")
            end = plain[-1].lstrip("/")
            fits = any(file.startswith(plain[0]) and end in file for file in files)
            if fits and not is_marked(repo, session, name):
                return True
    return False
