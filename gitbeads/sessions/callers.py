"""Notes from a hook to the MCP server, of whose call is about to come.

A host may ask its user about a call whose arguments a hook has changed, so they stay as they are.
A note is named by a checksum of the call, and holds only the session.
"""

from __future__ import annotations

import os
import time
import zlib

from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model.speakers import McpCall

#: A call may wait this long for the user's permission.
_LIFETIME_SECONDS = 3600


def _folder(repo: Repo) -> str:
    return state.CALLERS.path(repo)


def _names(call: McpCall) -> tuple[str, str]:
    """Of what is called, and of this one call."""
    texts = (repr((call.tool, sorted(call.arguments.items()))), call.id)
    what, which = (f"{zlib.crc32(text.encode(errors='replace')):08x}" for text in texts)
    return what, which


def note(repo: Repo, call: McpCall, session: str) -> None:
    if not os.path.isdir(repo.state_dir):
        return
    try:
        os.makedirs(_folder(repo), exist_ok=True)
        write_text(os.path.join(_folder(repo), "-".join(_names(call))), session)
        for old in os.scandir(_folder(repo)):
            if old.stat().st_mtime < time.time() - _LIFETIME_SECONDS:
                os.unlink(old.path)
    except OSError:
        pass


def take(repo: Repo, call: McpCall) -> str:
    """If the host does not tell the server the call's id, the latest note of such a call counts."""
    what, which = _names(call)
    try:
        notes = [
            note
            for note in os.scandir(_folder(repo))
            if (note.name.endswith(which) if call.id else note.name.startswith(what))
        ]
        if not notes:
            return ""
        path = max(notes, key=lambda note: note.stat().st_mtime_ns).path
        session = read_text(path)
        os.unlink(path)
    except OSError:
        return ""
    return session
