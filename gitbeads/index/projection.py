"""Putting records into the index."""

from __future__ import annotations

from collections.abc import Callable

from gitbeads.git.objects import Objects
from gitbeads.index import readiness, search
from gitbeads.index.database import EACH, Database, among
from gitbeads.model import attention, displaced, quickjson, times
from gitbeads.model.claims import claims
from gitbeads.model.records import latest, values
from gitbeads.model.schema import INACTIVE, PARENT, SYSTEM_TYPES, WAITS_FOR
from gitbeads.model.text import to_json
from gitbeads.model.types import Document, Oid, Record, Uid
from gitbeads.model.view import Edge, issue_view, mistyped
from gitbeads.store import layout, trees

_COLUMNS = (
    "id, status, active, deferred, folded, short, priority, type, assignee, created, updated, "
    "started, closed, due, session, leased, workable"
)
_PLACES = ", ".join("?" * len(_COLUMNS.split(",")))
_RESOLVE = """
    UPDATE edges SET dst = coalesce(
        (SELECT n FROM issues WHERE uid = edges.uid),
        (SELECT n FROM issues WHERE id = edges.name ORDER BY uid LIMIT 1))
"""


class Projection:
    """Writes records to the index, inside the caller's SQL transaction.

    Edges and readiness span issues, so they are brought up to date on demand: `link` before
    following edges, and `settle` before asking what is ready.
    """

    def __init__(self, db: Database) -> None:
        self.db = db
        self.created: set[int] = set()
        self.updated: set[int] = set()
        #: Issues whose edges changed, or now lead elsewhere.
        self.rewired: set[int] = set()
        #: (path, reason) of each blob that was left out.
        self.set_aside: list[tuple[str, str]] = []
        #: (uid, fields) of each issue with values of the wrong type.
        self.mistyped: list[tuple[Uid, list[str]]] = []
        self._unlinked: set[int] = set()
        self._names: set[str] = set()
        self._unsettled: set[int] = set()

    def follow(
        self, objects: Objects, old: Oid | None, new: Oid, progress: Callable[[int, int], None]
    ) -> None:
        """Change an index of the tree `old` into one of the tree `new`."""
        changes = list(trees.diff(objects, old, new))
        for done, change in enumerate(changes, 1):
            if place := layout.identify(change.path):
                record, fault = trees.load(objects, change.new)
                if fault:
                    self.set_aside.append((change.path, fault))
                self.put(*place, record)
            progress(done, len(changes))

    def put(self, kind: str, uid: Uid, record: Record) -> None:
        """Index a record. An empty one is removed."""
        self._put_marks(kind, uid, record)
        if kind == layout.ISSUES:
            # Without an id, it is only main's claim on an issue that an isolated branch made.
            self._put_issue(uid, record if "id" in record else {})
        else:
            self._put_record(kind, uid, record)

    def _put_marks(self, kind: str, uid: Uid, record: Record) -> None:
        self.db.execute("DELETE FROM marks WHERE uid = ? AND kind = ?", (uid, kind))
        rows = [
            ("displaced", lost.field, lost.actor, to_json([lost.value, *record[lost.field][1:]]))
            for lost in displaced.unsettled(record)
        ]
        if kind == layout.ISSUES and "id" in record and (fields := mistyped(record)):
            rows += [("mistyped", name, record[name][1], "") for name in fields]
            self.mistyped.append((uid, fields))
        if kind == layout.ISSUES:
            rows += attention.marks(record)
        for row in rows:
            self.db.execute("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?)", (uid, kind, *row))

    def _put_record(self, kind: str, uid: Uid, record: Record) -> None:
        execute, doc = self.db.execute, values(record)
        old = execute("SELECT n FROM records WHERE kind = ? AND uid = ?", (kind, uid)).fetchone()
        tables = ["records", *(("memories", "memory_stems") if kind == layout.MEMORIES else ())]
        for table in tables if old else ():
            execute(f"DELETE FROM {table} WHERE rowid = ?", old)
        if not record:
            return
        row = (kind, uid, latest(record), to_json(doc))
        n = execute("INSERT INTO records VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        if kind == layout.MEMORIES and isinstance(doc.get("value"), str):
            placed = any(doc.get(key) for key in ("pinned", "paths", "labels"))
            execute("INSERT INTO memories VALUES (?, ?, ?, ?)", (n, *record["value"][:2], placed))
            text = search.spaced(f"{doc.get('key', '')} {doc['value']}")
            execute("INSERT INTO memory_stems (rowid, body) VALUES (?, ?)", (n, text))

    def _put_issue(self, uid: Uid, record: Record) -> None:
        execute = self.db.execute
        old = execute(
            "SELECT n, doc, id, status, active, deferred FROM issues JOIN docs USING (n) "
            "WHERE uid = ?",
            (uid,),
        ).fetchone()
        if not record:
            if old:
                self._remove(old[0], uid, quickjson.loads(old[1]))
            return
        doc, edges = issue_view(uid, record)
        row = _columns(doc)
        if old:
            n = old[0]
            execute(f"UPDATE issues SET ({_COLUMNS}) = ({_PLACES}) WHERE n = ?", (*row, n))
            execute("DELETE FROM labels WHERE n = ?", (n,))
            self.updated.add(n)
        else:
            insert = f"INSERT INTO issues (uid, {_COLUMNS}) VALUES (?, {_PLACES})"
            n = execute(insert, (uid, *row)).lastrowid or 0
            self.created.add(n)
        execute("REPLACE INTO docs VALUES (?, ?)", (n, to_json(doc)))
        for label in doc.get("labels", ()):
            execute("INSERT INTO labels VALUES (?, ?)", (n, label))
        self._put_words(n, quickjson.loads(old[1]) if old else None, doc)
        self._put_edges(n, edges, bool(old))
        if any(not claim.confirmed for claim in claims(record)):
            execute("REPLACE INTO provisional VALUES (?)", (uid,))
        elif old:
            execute("DELETE FROM provisional WHERE uid = ?", (uid,))
        if not old or old[2] != doc["id"]:
            self._names.update((uid, doc["id"], old[2] if old else uid))
        if not old or old[3:] != row[1:4]:
            self._unsettled.add(n)

    def _remove(self, n: int, uid: Uid, doc: Document) -> None:
        self._put_words(n, doc, None)
        self._put_edges(n, [], True)
        for table in ("issues", "docs", "labels"):
            self.db.execute(f"DELETE FROM {table} WHERE n = ?", (n,))
        self.db.execute("DELETE FROM provisional WHERE uid = ?", (uid,))
        self._names.update((uid, doc["id"]))
        # Now, before another issue can be given the same row number.
        self.link()

    def _put_words(self, n: int, old: Document | None, new: Document | None) -> None:
        before, after = (doc and search.gist(doc) for doc in (old, new))
        if before and before != after:
            forget = "INSERT INTO stems (stems, rowid, title, body) VALUES ('delete', ?, ?, ?)"
            self.db.execute(forget, (n, *before))
        if after and before != after:
            self.db.execute("INSERT INTO stems (rowid, title, body) VALUES (?, ?, ?)", (n, *after))
        before, after = (doc and search.searchable(doc) for doc in (old, new))
        if before == after:
            return
        if before:
            # The table keeps no text, so it has to be told what to forget.
            forget = "INSERT INTO words (words, rowid, title, body) VALUES ('delete', ?, ?, ?)"
            self.db.execute(forget, (n, *before))
            forget = "INSERT INTO titles (titles, rowid, title) VALUES ('delete', ?, ?)"
            self.db.execute(forget, (n, before[0]))
        if after:
            self.db.execute("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", (n, *after))
            self.db.execute("INSERT INTO titles (rowid, title) VALUES (?, ?)", (n, after[0]))

    def _put_edges(self, n: int, edges: list[Edge], existed: bool) -> None:
        rows = [(n, *edge[:3], to_json(edge.detail), _any_child(edge)) for edge in edges]
        old = (
            self.db.execute("SELECT * FROM edges WHERE src = ?", (n,)).fetchall() if existed else []
        )
        if {row[:-1] for row in old} == set(rows):
            return
        if old:
            self._unsettled.update(row[-1] for row in old if row[1] == PARENT and row[-1])
            self.db.execute("DELETE FROM edges WHERE src = ?", (n,))
        self.db.executemany("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, NULL)", rows)
        self._unlinked.add(n)

    def link(self) -> None:
        """Point new edges, and edges to new or renamed issues, at their targets."""
        if self._names:
            names = among(self._names)
            for src, kind, dst in self.db.execute(
                f"SELECT src, type, dst FROM edges WHERE uid IN {EACH} OR name IN {EACH}",
                (names, names),
            ):
                self._unlinked.add(src)
                if kind == PARENT and dst:
                    self._unsettled.add(dst)
        if self._unlinked:
            self.db.execute(f"{_RESOLVE} WHERE src IN {EACH}", (among(self._unlinked),))
        self._unsettled |= self._unlinked
        self.rewired |= self._unlinked
        self._names, self._unlinked = set(), set()

    def settle(self) -> list[int]:
        """Bring readiness up to date. Returns the issues that are no longer blocked."""
        self.link()
        changed, self._unsettled = self._unsettled, set()
        return readiness.recompute(self.db, changed) if changed else []


def _columns(doc: Document) -> tuple[object, ...]:
    status, folded = doc["status"], doc["id"].lower()
    deferred = times.instant(doc.get("defer_until")) or 0
    claim = doc.get("claim", {})
    workable = (
        (status == "open" or bool(claim) or (status == "deferred" and deferred > 0))
        and doc["issue_type"] not in SYSTEM_TYPES
        and not any(doc.get(flag) for flag in ("pinned", "ephemeral", "is_template"))
    )
    return (
        doc["id"],
        status,
        status not in INACTIVE,
        deferred or (times.NEVER if status == "deferred" else 0),
        folded,
        folded.rpartition("-")[2],
        doc["priority"],
        doc["issue_type"],
        doc.get("assignee", ""),
        times.instant(doc["created_at"]),
        times.instant(doc["updated_at"]),
        times.instant(doc.get("started_at")),
        times.instant(doc.get("closed_at")) if status == "closed" else None,
        times.instant(doc.get("due_at")),
        claim.get("session"),
        times.instant(claim.get("until")) or 0,
        workable,
    )


def _any_child(edge: Edge) -> bool:
    """Whether a `waits-for` edge is content with one finished child."""
    return edge.kind == WAITS_FOR and "any-children" in str(edge.detail.get("metadata"))
