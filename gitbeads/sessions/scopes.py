"""Telling at next to no cost whether a file may have a memory that a session was not yet told.

A hook cannot afford to open the index for each tool call, so the memories' paths are in a file.
"""

from __future__ import annotations

from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model import quickjson
from gitbeads.sessions.marks import TOLD, Marks

_WILD = str.maketrans("?[]", "***")


def _path(repo: Repo) -> str:
    return state.MEMORY_PATHS.path(repo)


def publish(repo: Repo, patterns: dict[str, list[str]]) -> None:
    """`patterns` has the paths of each memory, by the name of its mark."""
    text = quickjson.dumps(patterns) if patterns else ""
    if text != read_text(_path(repo)):
        write_text(_path(repo), text)


def may_have_news(repo: Repo, marks: Marks, files: list[str]) -> bool:
    """It goes by the ends of each pattern alone, so it may say yes wrongly, but never no."""
    for name, patterns in quickjson.loads(read_text(_path(repo)) or "{}").items() if files else ():
        for pattern in patterns:
            plain = pattern.removeprefix("./").rstrip("/").translate(_WILD).split("*")
            end = plain[-1].lstrip("/")
            fits = any(file.startswith(plain[0]) and end in file for file in files)
            if fits and not marks.get(TOLD + name):
                return True
    return False
