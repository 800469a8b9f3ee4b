"""The questions that agents noted in their checkpoints, and that are no issues yet."""

from __future__ import annotations

from gitbeads.engine import session_files, session_store
from gitbeads.engine.workspace import Workspace
from gitbeads.git.objects import Objects
from gitbeads.index import queries
from gitbeads.index.database import Database
from gitbeads.model import ids, times
from gitbeads.model.records import latest, value_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Request


def in_checkpoints(space: Workspace, db: Database) -> list[Request]:
    """The questions of all sessions' checkpoints that nobody has answered."""
    if session_store.session_refs(space):
        with Objects(space.repo) as objects:
            records = session_store.everything(space, objects)
    else:
        records = session_files.local_copies(space)
    found: list[Request] = []
    for record in sorted((r for r in records.values() if value_of(r, "questions")), key=latest):
        from gitbeads.sessions.checkpoints import Session, question_uid

        session = Session(record, "")
        for text in session.unanswered(db):
            uid = question_uid(session.text("actor"), text)
            about = [queries.identity(db, n)[1] for n in session.work(db)[:1]]
            found.append(
                {
                    "id": f"q-{ids.suffix(uid)}",
                    "uid": uid,
                    "kind": "question",
                    "issue_id": next(iter(about), ""),
                    "text": text,
                    "by": session.text("actor"),
                    "to": "",
                    "created_at": times.format_utc(record["questions"][0]),
                    "open": True,
                    "outcome": "",
                    "details": {},
                }
            )
    return list({question["id"]: question for question in found}.values())
