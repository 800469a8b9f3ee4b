"""Questions and their answers. One in a checkpoint becomes an issue when it is answered."""

from __future__ import annotations

from gitbeads.engine import session_store
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import AmbiguousId, NotFound
from gitbeads.git.objects import Objects
from gitbeads.index import queries
from gitbeads.index.database import Database
from gitbeads.issues.edit import Edit
from gitbeads.model import ids, limits, times
from gitbeads.model.records import latest
from gitbeads.model.shapes import Request
from gitbeads.model.text import one_line
from gitbeads.model.types import Uid
from gitbeads.sessions.checkpoints import Session, question_uid
from gitbeads.steering import asking


def ask(transaction: Transaction, typed: str, text: str, to: str | None, blocking: bool) -> Request:
    about = asking.shared(transaction, typed)
    details = {"blocking": blocking}
    question = asking.make(transaction, "question", about, text, details, to=to, blocking=blocking)
    about.save(f"Ask about {about.name}: {text[:120]}")
    return asking.current(question)


def in_checkpoints(space: Workspace, db: Database) -> list[Request]:
    """The questions of all sessions' checkpoints that nobody has answered."""
    if session_store.session_refs(space):
        with Objects(space.repo) as objects:
            records = session_store.everything(space, objects)
    else:
        records = session_store.local_copies(space)
    found: list[Request] = []
    for record in sorted(records.values(), key=latest):
        session = Session(record, "")
        for text in session.entries("questions"):
            if queries.row_of(db, uid := question_uid(session.text("actor"), text)):
                continue
            about = [queries.identity(db, n)[1] for n in session.work(db)[:1]]
            found.append(
                {
                    "id": f"q-{ids.suffix(uid)}",
                    "kind": "question",
                    "issue_id": next(iter(about), ""),
                    "text": text,
                    "by": session.text("actor"),
                    "to": "",
                    "created_at": times.format_utc(record["questions"][0]),
                    "open": True,
                    "outcome": "",
                    "details": {"uid": uid},
                }
            )
    return list({question["id"]: question for question in found}.values())


def answer(space: Workspace, typed: str, text: str) -> Request:
    """`typed` is a question, or an issue that has one open."""
    limits.check_text("the answer", text)

    def work(transaction: Transaction) -> Request:
        noted = in_checkpoints(space, transaction.db)
        if not (found := [one for one in noted if one["id"] == typed]):
            edit = Edit.of(transaction, typed)
            found = asking.pending(edit, "question")
            found += [one for one in noted if one["issue_id"] == edit.name]
        if not found:
            raise NotFound(f"{typed} has no open question", "See `git beads inbox`.")
        if len(found) > 1:
            listed = "".join(f"\n  {one['id']} {one_line(one['text'], 70)}" for one in found)
            raise AmbiguousId(f"{typed} has several open questions:{listed}", "Name one by its id.")
        question = found[0] if found[0] not in noted else _filed(transaction, found[0])
        asking.finish(transaction, question, text)
        return asking.current(Edit.of(transaction, question["id"]))

    return space.write(work)


def _filed(transaction: Transaction, noted: Request) -> Request:
    about = asking.shared(transaction, noted["issue_id"]) if noted["issue_id"] else None
    uid = Uid(noted["details"]["uid"])
    asking.make(transaction, "question", about, noted["text"], {}, blocking=False, keyed=uid)
    edit = asking.shared(transaction, uid)
    edit.draft.set("created_by", noted["by"])
    edit.save("")
    return asking.current(edit)
