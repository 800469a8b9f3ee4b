"""Rows of the index as issues and other records."""

from __future__ import annotations

from gitbeads.index import packing
from gitbeads.index.database import EACH, Database, among
from gitbeads.index.readiness import HOLDS_UP
from gitbeads.model import quickjson, summaries, times
from gitbeads.model.schema import PARENT, WAITS_FOR, Issue
from gitbeads.model.types import Document, Uid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_SUMMARY = (
    "t.id, json_extract(doc, '$.title'), t.status, t.priority, t.type, e.type "
    "FROM edges e CROSS JOIN issues t CROSS JOIN docs WHERE docs.n = t.n"
)
_SUMMARY_KEYS = ("id", "title", "status", "priority", "issue_type", "dependency_type")


def stored(db: Database, rows: Sequence[int], *, committed: bool = False) -> dict[int, Issue]:
    """The issues, with nothing derived; if `committed`, not even from a merge that is unpushed."""
    wanted = (among(rows),)
    query = f"SELECT n, uid, packed FROM issues JOIN docs USING (n) WHERE n IN {EACH}"
    real = dict(db.execute("SELECT uid, committed FROM unpushed")) if committed else {}
    issues = {
        n: Issue(uid, packing.unpack(real.get(uid, packed)))
        for n, uid, packed in db.execute(query, wanted)
    }
    # An edge made before its target existed, and one made after, are the same edge.
    for src, kind, target, detail, _ in db.execute(
        f"SELECT src, e.type, coalesce(id, name) AS target, detail, min(e.uid) "
        f"FROM edges e LEFT JOIN issues ON n = dst WHERE src IN {EACH} "
        f"GROUP BY src, target, e.type, dst ORDER BY src, target, e.type, 5",
        wanted,
    ):
        data = issues[src].data
        edge = {"issue_id": data["id"], "depends_on_id": target, "type": kind}
        data.setdefault("dependencies", []).append(edge | quickjson.loads(detail) | edge)
    return issues


def load(db: Database, rows: Sequence[int]) -> list[Issue]:
    """The issues, in the order given, with their parent, their counts and any summary."""
    issues = stored(db, rows)
    dependents = dict(
        db.execute(
            f"SELECT dst, count(DISTINCT src) FROM edges WHERE dst IN {EACH} AND type = 'blocks' "
            f"GROUP BY dst",
            (among(rows),),
        )
    )
    for n, issue in issues.items():
        edges = issue.dependencies
        if parents := [edge["depends_on_id"] for edge in edges if edge["type"] == PARENT]:
            issue.data["parent"] = parents[0]
        issue.data["dependency_count"] = sum(edge["type"] == "blocks" for edge in edges)
        issue.data["dependent_count"] = dependents.get(n, 0)
        issue.data["comment_count"] = len(issue.comments)
    _add_summaries(db, {i.uid: i.fields for i in issues.values() if i.data["status"] == "closed"})
    return [issues[n] for n in rows]


def _add_summaries(db: Database, closed: dict[Uid, Document]) -> None:
    query = f"SELECT uid, doc FROM records WHERE kind = ? AND uid IN {EACH}"
    for uid, record in db.execute(query, (summaries.KIND, among(closed))) if closed else ():
        if compaction := summaries.compaction(closed[uid], quickjson.loads(record)):
            closed[uid]["compaction"] = compaction


def add_neighbours(db: Database, n: int, issue: Issue) -> None:
    """Describe the issue at the far end of each edge, in both directions."""
    outgoing = {
        (row[0], row[-1]): dict(zip(_SUMMARY_KEYS, row, strict=True))
        for row in db.execute(f"SELECT {_SUMMARY} AND t.n = dst AND src = ?", (n,))
    }
    for edge in issue.fields.get("dependencies", ()):
        unknown = {"id": edge["depends_on_id"], "dependency_type": edge["type"]}
        edge.update(outgoing.get((edge["depends_on_id"], edge["type"]), unknown))
    incoming = [
        {"issue_id": row[0], "depends_on_id": issue.id, "type": row[-1]}
        | dict(zip(_SUMMARY_KEYS, row, strict=True))
        for row in db.execute(
            f"SELECT DISTINCT {_SUMMARY} AND t.n = src AND dst = ? AND t.status != 'tombstone' "
            f"ORDER BY e.type, t.id",
            (n,),
        )
    ]
    if incoming:
        issue.fields["dependents"] = incoming


def add_blockers(db: Database, n: int, issue: Issue, now: int) -> None:
    """Say what holds an issue up, if anything does."""
    blockers: list[str] = []
    reasons = ["marked as blocked"] if issue.status == "blocked" else []
    for name, kind, blocked, held in db.execute(
        f"SELECT DISTINCT t.id, e.type, t.blocked, t.held FROM issues i "
        f"CROSS JOIN edges e CROSS JOIN issues t "
        f"WHERE i.n = ? AND i.active AND e.src = i.n AND t.n = e.dst "
        f"AND ({HOLDS_UP} OR (e.type = '{PARENT}' AND (t.blocked OR t.held > ?))) ORDER BY t.id",
        (n, now),
    ):
        if name not in blockers:
            blockers.append(name)
        if kind == WAITS_FOR:
            reasons.append(f"waits for the children of {name}")
        elif kind != PARENT:
            reasons.append(f"blocked by {name}")
        elif blocked:
            reasons.append(f"parent {name} is blocked")
        else:
            until = "" if held == times.NEVER else f" until {times.format_local(held)}"
            reasons.append(f"parent {name} is deferred{until}")
    if reasons:
        issue.data |= {
            "blocked_by": blockers,
            "blocked_by_count": len(blockers),
            "blocked_reasons": reasons,
        }


def records(db: Database, kind: str) -> list[tuple[Uid, int, Document]]:
    """The uid, latest stamp and values of every record of a kind other than issues."""
    found = db.execute("SELECT uid, time, doc FROM records WHERE kind = ? ORDER BY uid", (kind,))
    return [(uid, time, quickjson.loads(doc)) for uid, time, doc in found]


def records_since(db: Database, kind: str, since: int) -> list[tuple[int, Document]]:
    """The time and values of the records of a kind, the newest first."""
    query = "SELECT time, doc FROM records WHERE kind = ? AND time >= ? ORDER BY time DESC, uid"
    return [(time, quickjson.loads(doc)) for time, doc in db.execute(query, (kind, since))]


def settings(db: Database) -> dict[str, str]:
    return {
        key: value
        for _, _, doc in records(db, "settings")
        for key, value in doc.items()
        if isinstance(value, str)
    }
