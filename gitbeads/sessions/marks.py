"""What the hooks of one conversation remember between events, each thing in a small file.

This is on the path of every event, so it imports next to nothing. A mark that cannot be written
is done without: the hook then says something twice, which is better than not at all.
"""

from __future__ import annotations

import os

from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text, write_text

_HOME = "home"
#: When it last started, and which hooks answered that.
STARTED = "started"
#: It went on while the recorder was off.
UNRECORDED = "unrecorded"
#: The recap is owed, since the host could not take it at the start; its text is the `source`.
RECAP_OWED = "recap-owed"
#: Files that it touched when the host could take no word about them.
TOUCHED = "touched"
#: Those that it changed, and that other work may have changed too.
CHANGED = "changed"
#: The worktree of its last edit, if that was not its own.
WORKS_IN = "works-in"
#: The size of its transcript when that was last searched for a compaction.
SEARCHED = "searched"
#: Starts the name of a mark that says that it was told of a memory.
TOLD = "told-"


def _top(repo: Repo) -> str:
    return state.TOLD.path(repo)


class Marks:
    def __init__(self, repo: Repo, conversation: str) -> None:
        name = "s" + conversation.encode(errors="replace").hex()[-200:]
        self._folder = os.path.join(_top(repo), name)

    def _make_folder(self) -> None:
        for folder in (os.path.dirname(self._folder), self._folder):
            os.makedirs(folder, mode=0o700, exist_ok=True)

    def get(self, name: str) -> str:
        """Its text; "" if there is no such mark."""
        try:
            return read_text(os.path.join(self._folder, name))
        except OSError:
            return ""

    def put(self, name: str, text: str = "yes") -> None:
        try:
            self._make_folder()
            write_text(os.path.join(self._folder, name), text)
        except (OSError, UnicodeError):
            pass

    def add(self, name: str) -> bool:
        """False if it was there already. Of two hooks that add one at once, one gets True."""
        try:
            self._make_folder()
            with open(os.path.join(self._folder, name), "x") as file:
                file.write("yes")
        except FileExistsError:
            return False
        except OSError:
            pass
        return True

    def take(self, name: str) -> str:
        """Remove it, and return its text. Of two hooks that take one at once, one gets it."""
        if text := self.get(name):
            try:
                os.unlink(os.path.join(self._folder, name))
            except OSError:
                return ""
        return text

    def home(self) -> tuple[str, str]:
        """Its host's process, and the top of its worktree."""
        process, _, worktree = self.get(_HOME).partition("\n")
        return process, worktree

    def set_home(self, process: str, worktree: str) -> None:
        self.put(_HOME, f"{process}\n{worktree}")

    def forget_memories(self) -> None:
        """What it was told is lost with its context."""
        for name in os.listdir(self._folder) if os.path.isdir(self._folder) else ():
            if name.startswith(TOLD):
                self.take(name)


def expire(repo: Repo, oldest: float) -> None:
    """Forget the conversations with no new mark since then, in seconds."""
    import shutil

    for entry in os.scandir(_top(repo)) if os.path.isdir(_top(repo)) else ():
        if entry.stat().st_mtime < oldest:
            shutil.rmtree(entry.path, ignore_errors=True)
