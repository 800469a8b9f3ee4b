"""Questions, reviews and gates: issues with `request` in their metadata.

Each has a `tracks` edge to the issue that it is about, which waits for it by a `blocks` edge.
"""

from __future__ import annotations

from gitbeads.index import documents
from gitbeads.index.database import Database
from gitbeads.model.schema import REQUEST_TYPES, Issue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Request

ABOUT = "tracks"
_TYPES = f"type IN {tuple(REQUEST_TYPES.values())}"
#: Spelled so that SQLite uses the index `asking`.
PENDING = f"issues INDEXED BY asking WHERE active AND {_TYPES}"
#: Conditions on a row of `issues`.
IS_ONE = f"""{_TYPES} AND EXISTS (SELECT 1 FROM docs WHERE docs.n = issues.n
    AND json_type(doc, '$.metadata.request') = 'object')"""
IN_REVIEW = f"""n IN (SELECT dst FROM edges WHERE edges.type = '{ABOUT}' AND dst IS NOT NULL
    AND src IN (SELECT n FROM {PENDING} AND type = 'merge-request'))"""


def of(issue: Issue) -> Request | None:
    """The request that an issue is, if it is one."""
    metadata = issue.data.get("metadata")
    details = metadata.get("request") if isinstance(metadata, dict) else None
    kinds = [kind for kind, name in REQUEST_TYPES.items() if name == issue.issue_type]
    if not (isinstance(details, dict) and kinds) or issue.status == "tombstone":
        return None
    about = (edge["depends_on_id"] for edge in issue.dependencies if edge["type"] == ABOUT)
    return {
        "id": issue.id,
        "kind": kinds[0],
        "issue_id": next(about, ""),
        "text": issue.description or issue.title,
        "by": issue.created_by,
        "to": issue.assignee,
        "created_at": issue.created_at,
        "open": issue.status != "closed",
        "outcome": issue.close_reason,
        "details": details,
    }


def _found(db: Database, query: str, *values: object) -> list[Request]:
    rows = [n for (n,) in db.execute(query, values)]
    found = map(of, documents.stored(db, rows).values() if rows else ())
    return sorted((one for one in found if one), key=lambda one: (one["created_at"], one["id"]))


def pending(db: Database) -> list[Request]:
    return _found(db, f"SELECT n FROM {PENDING}")


def about(db: Database, n: int) -> list[Request]:
    """All that were ever made about an issue, the oldest first."""
    return _found(db, "SELECT src FROM edges WHERE dst = ? AND type = ?", n, ABOUT)


def answered_since(db: Database, time: int) -> list[Request]:
    return _found(
        db, "SELECT n FROM issues INDEXED BY answered WHERE type = 'message' AND closed > ?", time
    )


def gates(db: Database, now: int) -> str:
    """A text that changes when a gate comes or goes, and when the time of one has come."""
    query = f"SELECT group_concat(n || iif(due <= ?, '!', '')) FROM {PENDING} AND type = 'gate'"
    return str(db.execute(query, (now,)).fetchone()[0] or "")


def has_self_opening_gates(db: Database) -> bool:
    found = (one for one in pending(db) if one["kind"] == "gate")
    return any(gate["details"].get("awaits") in ("time", "merge") for gate in found)
