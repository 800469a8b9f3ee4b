"""Letting reads renew a lease too, at no cost to those that have none to renew.

A session with a claim keeps an empty file whose name says when the next renewal is due.
"""

from __future__ import annotations

import os
import zlib

from gitbeads.engine.context import Context
from gitbeads.engine.host_session import WORKTREE_SESSION
from gitbeads.git import state
from gitbeads.model import times

_OF_WORKTREE = "w"


def is_background() -> bool:
    """Whether this process was started by `background`, so that nobody reads its output."""
    return "BEADS_BACKGROUND" in os.environ


def _marks(context: Context) -> tuple[str, list[list[str]]]:
    folder = state.LEASES.path(context.repo)
    try:
        marks = [name.split("-") for name in os.listdir(folder)]
    except OSError:
        marks = []
    return folder, [m for m in marks if len(m) == 3 and m[1].isdigit() and m[2].isdigit()]


def _owner(session: str) -> str:
    kind = _OF_WORKTREE if session.startswith(WORKTREE_SESSION) else "s"
    return f"{kind}{zlib.crc32(session.encode(errors='replace')):08x}"


def schedule(context: Context, renewal: tuple[int, int] | None) -> None:
    """Note when this session's next renewal is due, and when its lease would end."""
    folder, marks = _marks(context)
    owner = _owner(context.session)
    wanted = [owner, *map(str, renewal)] if renewal else None
    try:
        for mark in marks:
            if mark != wanted and (int(mark[2]) < times.now() or mark[0] == owner):
                os.unlink(os.path.join(folder, "-".join(mark)))
        if wanted and wanted not in marks:
            os.makedirs(folder, exist_ok=True)
            open(os.path.join(folder, "-".join(wanted)), "w").close()
    except OSError:
        pass


def is_due(context: Context) -> bool:
    """Whether a lease of this session is half spent."""
    now = times.now()
    due = [owner for owner, start, end in _marks(context)[1] if int(start) < now < int(end)]
    if not context.named_session:  # finding the worktree's session runs git
        due = [owner for owner in due if owner.startswith(_OF_WORKTREE)]
    return bool(due) and not is_background() and _owner(context.session) in due
