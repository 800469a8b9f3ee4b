"""Questions, reviews and gates: issues with `request` in their metadata.

Each has a `tracks` edge to the issue that it is about, which waits for it by a `blocks` edge.
"""

from __future__ import annotations

from gitbeads.index import documents
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model.schema import ABOUT, REQUEST_TYPES, Issue, request_kind
from gitbeads.model.types import Uid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Request

_TYPES = f"type IN {tuple(REQUEST_TYPES.values())}"
#: Spelled so that SQLite uses the index `asking`.
PENDING = f"issues INDEXED BY asking WHERE active AND {_TYPES}"
_WITH_SUBJECT = f"""CROSS JOIN edges CROSS JOIN issues about
    WHERE src = own.n AND edges.type = '{ABOUT}' AND about.n = dst"""
#: A condition on a row of `issues`.
IN_REVIEW = f"""n IN (SELECT dst FROM edges WHERE edges.type = '{ABOUT}' AND dst IS NOT NULL
    AND src IN (SELECT n FROM {PENDING} AND type = 'merge-request'))"""
MERGING = f"""n IN (SELECT dst FROM edges WHERE edges.type = '{ABOUT}' AND dst IS NOT NULL
    AND src IN (SELECT n FROM {PENDING} AND type = 'gate' AND 1 = (SELECT
        json_extract(doc, '$.metadata.request.closes') FROM docs WHERE docs.n = issues.n)))"""


def of(issue: Issue) -> Request | None:
    """The request that an issue is, if it is one."""
    if not (kind := request_kind(issue.fields)) or issue.status == "tombstone":
        return None
    about = (edge["depends_on_id"] for edge in issue.dependencies if edge["type"] == ABOUT)
    return {
        "id": issue.id,
        "uid": issue.uid,
        "kind": kind,
        "issue_id": next(about, ""),
        "text": issue.description or issue.title,
        "by": issue.created_by,
        "to": issue.assignee,
        "created_at": issue.created_at,
        "open": issue.status != "closed",
        "outcome": issue.close_reason,
        "details": issue.fields["metadata"]["request"],
    }


def _found(db: Database, query: str, *values: object) -> list[Request]:
    rows = [n for (n,) in db.execute(query, values)]
    found = map(of, documents.stored(db, rows).values() if rows else ())
    return sorted((one for one in found if one), key=lambda one: (one["created_at"], one["id"]))


def pending(db: Database) -> list[Request]:
    return _found(db, f"SELECT n FROM {PENDING}")


def not_waiting(found: Selection) -> Selection:
    """Without the issues that a pending request is about."""
    return found.where(
        f"n NOT IN (SELECT dst FROM edges WHERE type = '{ABOUT}' AND dst IS NOT NULL "
        f"AND src IN (SELECT n FROM {PENDING}))"
    )


def about(db: Database, n: int) -> list[Request]:
    """All that were ever made about an issue, the oldest first."""
    return _found(db, "SELECT src FROM edges WHERE dst = ? AND type = ?", n, ABOUT)


def answered_since(db: Database, time: int) -> list[Request]:
    return _found(
        db, "SELECT n FROM issues INDEXED BY answered WHERE type = 'message' AND closed > ?", time
    )


def subject(db: Database, uid: str) -> Uid | None:
    """The issue that a request is about. Its id would not do, as another issue may have it too."""
    query = f"SELECT about.uid FROM issues own {_WITH_SUBJECT} AND own.uid = ?"
    return next((uid for (uid,) in db.execute(query, (uid,))), None)


def rejections(db: Database) -> list[Request]:
    """The reviews that went against work which is still unfinished."""
    query = f"""SELECT src FROM issues INDEXED BY planned CROSS JOIN edges
        WHERE active AND dst = n AND edges.type = '{ABOUT}'"""
    return [one for one in _found(db, query) if one["details"].get("approved") is False]


def reviews(db: Database) -> list[tuple[Request, int | None]]:
    """All that were ever asked for, each with the row of its issue if that is in view."""
    query = f"SELECT own.uid, dst FROM issues own {_WITH_SUBJECT} AND own.type = 'merge-request'"
    subjects = dict(db.execute(query))
    found = _found(db, "SELECT n FROM issues WHERE type = 'merge-request'")
    return [(one, subjects.get(one["uid"])) for one in found]


def due(db: Database, now: int) -> list[Uid]:
    """The gates whose time has come."""
    query = f"""SELECT uid FROM {PENDING} AND type = 'gate' AND due <= ? AND 'time' = (
        SELECT json_extract(doc, '$.metadata.request.awaits') FROM docs WHERE docs.n = issues.n)"""
    return [uid for (uid,) in db.execute(query, (now,))]


def orphans(db: Database) -> list[tuple[Uid, Uid | None, str]]:
    """(uid, its issue if that has ended, why) of each open request that has lost its point.

    That is also so of an approval's gate, where a rejection made elsewhere has beaten the approval;
    and of a review or such a gate, once its issue has lost the edge to it.
    """
    return db.execute(
        f"""WITH own AS (SELECT n, uid, type FROM {PENDING} AND request)
        SELECT own.uid, about.uid, 'Withdrawn, as ' || about.id || ' has ended'
        FROM own {_WITH_SUBJECT} AND about.status IN ('closed', 'tombstone')
            AND about.uid NOT IN (SELECT uid FROM unpushed)
        UNION ALL SELECT own.uid, NULL, 'Withdrawn, as its approval does not stand'
        FROM own CROSS JOIN docs gate CROSS JOIN issues review CROSS JOIN docs verdict
        WHERE own.type = 'gate' AND gate.n = own.n AND verdict.n = review.n
            AND review.uid = json_extract(gate.doc, '$.metadata.request.review')
            AND json_extract(verdict.doc, '$.metadata.request.approved') IS NOT 1
        UNION ALL SELECT own.uid, NULL, 'Withdrawn, as ' || about.id || ' no longer waits for it'
        FROM own {_WITH_SUBJECT} AND about.active
            AND NOT EXISTS (SELECT 1 FROM edges WHERE src = about.n AND dst = own.n)
            AND (own.type = 'merge-request' OR 1 = (SELECT
                json_extract(doc, '$.metadata.request.closes') FROM docs WHERE docs.n = own.n))"""
    ).fetchall()
