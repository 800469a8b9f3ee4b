"""Telling at next to no cost whether a session may have news.

A session with work keeps a *listener*: a file with what it last heard of its issues. Whoever
changes the index writes the *pulse*: a file with a signature of each issue that has a listener.
So a hook opens no index for the writes of others. This is on its path, and imports next to nothing.
"""

from __future__ import annotations

import os
import time

from gitbeads.engine import identity
from gitbeads.engine.host_session import WORKTREE_SESSION
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model import quickjson
from gitbeads.model.types import Document, Oid
from gitbeads.store import layout

#: A listener that was not saved for this long is left out of the pulse, until it is again.
_LIVELY_SECONDS = 3600
_FORGOTTEN_SECONDS = 30 * 86400
#: In what was heard of an issue that is no longer the session's: when it stops following that.
UNTIL = "until"
#: The texts of an issue whose change is news, each with the name of that kind of news.
TEXTS = {"description": "description", "acceptance_criteria": "acceptance", "design": "design"}


class Listener:
    def __init__(self, path: str) -> None:
        self.path = path
        stored = _read(path)
        self.exists = bool(stored)
        self.session: str = stored.get("session", "")
        self.actor: str = stored.get("actor", "")
        self.worktree: str = stored.get("worktree", "")
        #: What `Pulse.token` gave when it last looked.
        self.token: str = stored.get("token", "")
        #: By the uid of each of its issues: what it has heard of that.
        self.heard: dict[str, Document] = {
            uid: heard
            for uid, heard in stored.get("heard", {}).items()
            if UNTIL not in heard or heard[UNTIL] > time.time()
        }
        #: The issues that it took over from its worktree's session, each with that session.
        self.adopted: dict[str, str] = stored.get("adopted", {})
        #: The files that it has changed, and the overlaps that it knows of.
        self.changed: list[str] = stored.get("changed", [])
        self.overlaps: list[str] = stored.get("overlaps", [])
        #: The time of the last survey whose findings it has looked into.
        self.surveyed: float = stored.get("surveyed", 0)

    @classmethod
    def of(cls, repo: Repo, session: str) -> Listener:
        name = session.encode(errors="replace").hex()[-200:]
        start = _of_worktree(repo) if session.startswith(WORKTREE_SESSION) else "s"
        return cls(os.path.join(state.LISTENERS.path(repo), start + name))

    def save(self) -> None:
        os.makedirs(os.path.dirname(self.path), exist_ok=True)
        kept = {name: value for name, value in vars(self).items() if name not in ("path", "exists")}
        write_text(self.path, quickjson.dumps(kept))
        self.exists = True


def _read(path: str) -> Document:
    try:
        found = quickjson.loads(read_text(path))
    except (ValueError, OSError):
        return {}
    return found if isinstance(found, dict) else {}


def _of_worktree(repo: Repo) -> str:
    return f"w{identity.worktree_id(repo)}-"


def names(repo: Repo) -> list[str]:
    try:
        return [name for name in os.listdir(state.LISTENERS.path(repo)) if "." not in name]
    except OSError:
        return []


def in_worktree(repo: Repo) -> list[Listener]:
    """Those of the sessions that nobody named. Which of them is ours takes a process to tell."""
    if not (unnamed := [name for name in names(repo) if name.startswith("w")]):
        return []
    start, folder = _of_worktree(repo), state.LISTENERS.path(repo)
    return [Listener(os.path.join(folder, name)) for name in unnamed if name.startswith(start)]


def folders(repo: Repo) -> dict[str, str]:
    """By session: the worktree of each that has work."""
    every = (Listener(os.path.join(state.LISTENERS.path(repo), name)) for name in names(repo))
    return {one.session: one.worktree for one in every if one.heard}


def lively(repo: Repo) -> list[Listener]:
    """It deletes those that are long forgotten."""
    found = []
    for path in (os.path.join(state.LISTENERS.path(repo), name) for name in names(repo)):
        try:
            if (age := time.time() - os.stat(path).st_mtime) > _FORGOTTEN_SECONDS:
                os.unlink(path)
            elif age < _LIVELY_SECONDS:
                found.append(Listener(path))
        except OSError:
            pass
    return found


def write_pulse(repo: Repo, mains: list[str], work: str, signatures: dict[str, str]) -> None:
    """`mains` are the commits of main, here and on the remotes, that the index has taken in."""
    text = quickjson.dumps({"mains": mains, "work": work, "issues": signatures})
    if text != read_text(path := state.PULSE.path(repo)):
        write_text(path, text)


def is_main(ref: str) -> bool:
    return (layout.split_tracking(ref) or ("", ref))[1] == layout.MAIN


class Pulse:
    """`refs` are our shared refs and their tracking refs."""

    def __init__(self, repo: Repo, refs: dict[str, Oid] | None = None) -> None:
        self._repo = repo
        refs = repo.data.refs(layout.SHARED, layout.TRACKING) if refs is None else refs
        mains = sorted({tip for ref, tip in refs.items() if is_main(ref)})
        stored = _read(state.PULSE.path(repo))
        #: False after a plain `git fetch`, and after a write from an isolated branch.
        self.is_current = set(mains) <= set(stored.get("mains", ()))
        self._issues: dict[str, str] = stored.get("issues", {}) if self.is_current else {}
        self._mains = " ".join(mains)
        #: A signature of the work that is under way; "" if there is none.
        self.work: str = stored.get("work", "") if self.is_current else self._mains
        self._overlay = ""
        if overlays := [ref for ref in refs if "/branches/" in ref]:
            ending = layout.overlay_ref(repo.branch()).removeprefix(layout.SHARED)
            self._overlay = " ".join(refs[ref] for ref in sorted(overlays) if ref.endswith(ending))

    def has(self, listener: Listener) -> bool:
        return self.is_current and listener.heard.keys() <= self._issues.keys()

    def token(self, listener: Listener) -> str:
        """It differs whenever the listener may have news, or is in another worktree."""
        if not listener.heard:
            return ""
        issues = [self._issues[uid] for uid in listener.heard] if self.has(listener) else []
        return " ".join([*(issues or [self._mains]), self._overlay, self._repo.cwd])
