"""Keeping a session's listener: which issues it follows, and what it has heard of them.

Whose a change is goes by the session that made it, since a person and their agent often have one
name. So each session notes its own changes as heard, and all else is news.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from gitbeads.engine import hook_marks, listeners
from gitbeads.engine.host_session import WORKTREE_SESSION
from gitbeads.engine.listeners import UNTIL, Listener, Pulse
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError
from gitbeads.git.lock import impatient, write_lock
from gitbeads.index import queries, requests
from gitbeads.index.database import Database
from gitbeads.sessions.news import facts
from gitbeads.sessions.news.facts import Facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import News

#: The most issues that a session follows. The oldest goes first.
_MOST = 50
#: For so many seconds it goes on following work that was taken from it, which may be undone.
_SECOND_THOUGHTS = 3600


@contextmanager
def editing(space: Workspace) -> Iterator[Listener]:
    """Nobody waits long for news, so a lock that stays taken raises Busy."""
    with impatient(), write_lock(space.repo, "news.lock"):
        listener = Listener.of(space.repo, space.session)
        yield listener
        listener.session, listener.actor = space.session, space.actor
        listener.worktree = space.repo.cwd
        listener.save()


def _facts(space: Workspace, db: Database, listener: Listener, uid: str) -> Facts | None:
    sessions = [space.session, listener.adopted.get(uid, "")]
    return Facts.of(db, uid, listener.actor or space.actor, sessions)


def note_own(space: Workspace, changed: dict[str, set[str]], begun: list[str]) -> None:
    """After a write that changed these keys of these issues, and may have `begun` work on some."""

    def work(db: Database, listener: Listener) -> None:
        asked = [uid for uid in begun if changed[uid] >= {"metadata/request", "created_at"}]
        subjects = [about for uid in asked if (about := requests.subject(db, uid))]
        for uid in dict.fromkeys([*listener.heard, *begun, *subjects]):
            if not (found := _facts(space, db, listener, uid)):
                continue
            if UNTIL in listener.heard.get(uid, ()) and uid in begun:
                del listener.heard[uid]
            if uid in listener.heard:
                was = listener.heard[uid].get(facts.STATE)
                if uid in begun and found.state == facts.HELD != was:
                    _forget_files(listener)
                own = changed.get(uid, set()) | {f"request/{one}" for one in changed}
                if any(key.startswith(facts.STATE_KEYS) for key in own):
                    own.add(facts.STATE)
                listener.heard[uid] |= {key: found.now[key] for key in own & found.now.keys()}
                if not found.is_wanted and uid in changed and not found.news(listener.heard[uid]):
                    del listener.heard[uid]
            elif found.is_wanted and (uid in subjects or found.issue.status == "in_progress"):
                _begin(listener, uid, found)

    with suppress(BeadsError, OSError), editing(space) as listener:
        space.read(lambda db: work(db, listener))


def _begin(listener: Listener, uid: str, found: Facts) -> None:
    listener.heard = dict([*listener.heard.items(), (uid, found.now)][-_MOST:])
    if found.state == facts.HELD:
        _forget_files(listener)
        listener.adopted.pop(uid, None)


def _forget_files(listener: Listener) -> None:
    """For new work, to which an overlap is new; unless that is with the session's own work."""
    listener.changed = []
    listener.overlaps = [name for name in listener.overlaps if name[:32] in listener.heard]


def pending(space: Workspace, db: Database) -> list[News]:
    """The news of its issues, which stays unheard."""
    listener = Listener.of(space.repo, space.session)
    return [
        item
        for uid, heard in listener.heard.items()
        if (found := _facts(space, db, listener, uid))
        for item in found.news(heard).values()
    ]


def take(
    space: Workspace, listener: Listener, only: Callable[[News], bool] | None = None
) -> list[News]:
    """The news of its issues, which is heard from now on; or `only` some of it."""
    unheard: list[str] = []

    def publish(db: Database) -> None:
        for uid in queries.claimed_by(db, space.session)[:_MOST]:
            if uid not in listener.heard and (found := _facts(space, db, listener, uid)):
                _begin(listener, uid, found)
        if not Pulse(space.repo).has(listener):
            hook_marks.write_pulse(space.repo, db, listener)

    def work(db: Database) -> list[News]:
        taken = []
        for uid, heard in list(listener.heard.items()):
            if not (found := _facts(space, db, listener, uid)):
                continue  # it is on an isolated branch, and will be seen there again
            news = found.news(heard)
            left = [key for key, item in news.items() if only and not only(item)]
            taken += [item for key, item in news.items() if key not in left]
            # It keeps what is out of view for now, as an isolated branch's comments may be.
            listener.heard[uid] = now = heard | found.now | {key: heard.get(key) for key in left}
            unheard.extend(left)
            if found.is_wanted or left:
                now.pop(UNTIL, None)
            elif UNTIL in heard or {"lost", "closed"} & {item["kind"] for item in news.values()}:
                now.setdefault(UNTIL, time.time() + _SECOND_THOUGHTS)
            else:
                del listener.heard[uid]
        return taken

    space.read(publish)
    pulse = Pulse(space.repo)  # before the read, so that no change can fall between the two
    taken = space.read(work)
    listener.token = "unheard" if unheard else pulse.token(listener)
    return taken


def adopt(space: Workspace, listener: Listener) -> None:
    """An agent hears of what was claimed for it by hand, in its worktree and under its name."""
    theirs = [one for one in listeners.in_worktree(space.repo) if one.path != listener.path]
    known = {uid for other in (listener, *theirs) for uid in other.heard}
    # What it has inherited stays noted, or the next recap would hand that over again.
    listener.adopted = {
        uid: session
        for uid, session in [*listener.adopted.items()][-4 * _MOST :]
        if uid in known or (session and not session.startswith(WORKTREE_SESSION))
    }
    for other in theirs:
        _take_over(space, listener, other, (facts.HELD,))


def _take_over(
    space: Workspace, listener: Listener, other: Listener, states: tuple[str, ...]
) -> None:
    for uid, heard in other.heard.items():
        is_for_us = other.actor == space.actor and heard.get(facts.STATE) in states
        if is_for_us and uid not in listener.adopted:
            listener.heard.setdefault(uid, heard)
        listener.adopted[uid] = other.session if is_for_us else listener.adopted.get(uid, "")


def inherit(space: Workspace, before: Sequence[str]) -> None:
    """Follow the work of sessions that have ended, and that this one carries on."""
    earlier = [Listener.of(space.repo, session) for session in before if session != space.session]
    if any(one.heard for one in earlier):
        with editing(space) as listener:
            for other in earlier:
                _take_over(space, listener, other, (facts.HELD, facts.OURS, facts.AWAY))


def discount(space: Workspace, recap: str, quote: str = ">") -> None:
    """What a recap or a brief has told in full is no news."""
    said = " ".join(recap.replace(f"\n{quote} ", " ").split())

    def is_told(item: News) -> bool:
        text = item["text"].partition(' (to "')[0] if item["kind"] == "answer" else item["text"]
        if item["kind"] == "comment":
            starts = (f"{item['issue_id']}, {item['by']}:", f"Comment on {item['issue_id']}:")
            return any(" ".join([start, *text.split()]) in said for start in starts)
        if item["kind"] in listeners.TEXTS.values():
            return all(" ".join(line.split()) in said for line in text.splitlines()[1:] or [text])
        return " ".join(text.split()) in said

    held = space.read(lambda db: queries.claimed_by(db, space.session))
    if held or Listener.of(space.repo, space.session).heard:
        with editing(space) as listener:
            take(space, listener, is_told)
