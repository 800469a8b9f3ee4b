"""Files by which a hook, git's or a host's, knows whether we have anything to do."""

from __future__ import annotations

import os
from contextlib import suppress

from gitbeads.engine import listeners
from gitbeads.engine.listeners import Listener
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.index import database, documents, signatures
from gitbeads.index.database import Database
from gitbeads.model.types import Oid
from gitbeads.store import layout


def update(repo: Repo, db: Database, tips: dict[str, Oid]) -> None:
    """Whenever the index has changed. Where a file is missing, the hook only takes longer."""
    marks = {
        state.NO_TRAILERS: documents.settings(db).get("commits.trailer") != "true",
        state.NO_OVERLAYS: not any(ref.startswith(layout.BRANCHES) for ref in tips),
    }
    for entry, is_wanted in marks.items():
        path = entry.path(repo)
        with suppress(OSError):
            if not is_wanted:
                os.unlink(path)
            elif not os.path.exists(path):
                open(path, "w").close()
    write_pulse(repo, db)


def write_pulse(repo: Repo, db: Database, *more: Listener) -> None:
    """Only main's index speaks for the clone. See `listeners`."""
    _, overlay, *tips = [*database.get_state(db, "tips").split(), "", ""]
    if overlay == "-":
        mains = [tip.partition("=")[2] for tip in tips if tip.startswith(f"{layout.MAIN}=")]
        uids = sorted({uid for one in (*listeners.lively(repo), *more) for uid in one.heard})
        with suppress(OSError):
            listeners.write_pulse(
                repo, mains, signatures.of_work(db), signatures.of_issues(db, uids)
            )


def note_landing(repo: Repo, default: str, is_awaited: bool) -> None:
    """One line: the default branch, and a second word if an issue waits for code to reach it."""
    path = state.LANDING.path(repo)
    line = f"{default} awaited\n" if default and is_awaited else f"{default}\n"
    with suppress(OSError, UnicodeError):
        if read_text(path) != line:
            write_text(path, line)


def default_branch(repo: Repo) -> str:
    return read_text(state.LANDING.path(repo)).strip().partition(" ")[0]


def awaited_branch(repo: Repo) -> str:
    """The default branch, if an issue waits for code to reach it; or ""."""
    branch, _, awaited = read_text(state.LANDING.path(repo)).partition(" ")
    return branch if awaited else ""


def closed_here_alone(default: str) -> str:
    """What is said of an issue whose code is not pushed. The push of that branch keeps it back."""
    return f"is closed in this clone, and will be for others once {default} is pushed"
