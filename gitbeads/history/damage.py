"""Issues that a wrong clock or a faulty tool has marked, and their repair."""

from __future__ import annotations

from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.git import log as git_log
from gitbeads.index import troubles
from gitbeads.index.database import Database
from gitbeads.issues.edit import Edit
from gitbeads.model import times
from gitbeads.model.claims import FARTHEST, holder
from gitbeads.model.records import value_of
from gitbeads.model.schema import FIELDS
from gitbeads.model.types import Uid, Value
from gitbeads.model.view import mistyped
from gitbeads.store import layout, trees

_DATES = ("created_at", "updated_at", "started_at")
_VERSIONS = 50


def find(db: Database) -> list[tuple[Uid, str, str]]:
    """(uid, id, what is wrong) of each."""
    now = times.now()
    return troubles.damaged(db, now + times.DAY, now + FARTHEST)


def repair(space: Workspace, uid: Uid) -> None:
    """Put back the last sound values, date what lies ahead today, and release a far lease."""

    def work(transaction: Transaction) -> None:
        edit, now = Edit(transaction, uid), times.now()
        draft = edit.draft
        for key in mistyped(draft.record):
            sound = _last_sound(transaction, uid, key)
            draft.set(key, uid[:12] if sound is None and key == "id" else sound)
        for key in _DATES:
            if (times.instant(draft.get(key)) or 0) > now + times.DAY:
                draft.set(key, edit.now)
        closed = draft.get("closed")
        if isinstance(closed, dict) and (times.instant(closed.get("at")) or 0) > now + times.DAY:
            draft.set("closed", closed | {"at": edit.now})
        if (held := holder(draft.record)) and held.until > now + FARTHEST:
            edit.move("release", force=True)
        edit.save_restored(f"Repair {edit.name}")

    space.write(work)


def _last_sound(transaction: Transaction, uid: Uid, key: str) -> Value:
    objects, path = transaction.objects, layout.record_path(layout.ISSUES, uid)
    tips = (oid for ref, oid in transaction.tips.items() if layout.is_history(ref))
    for commit in git_log.commits(objects.repo, f"-{_VERSIONS}", *tips, paths=[f":(top){path}"]):
        value = value_of(trees.read(objects, objects.root(commit.sha), path), key)
        if value is not None and FIELDS[key].holds(value):
            return value
    return None
