"""Putting records into the index."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from gitbeads.git.objects import Objects
from gitbeads.index import packing, queries, readiness, search
from gitbeads.index.database import EACH, Database, among
from gitbeads.model import attention, displaced, dropping, limits, links, origins, quickjson, times
from gitbeads.model.claims import claims, holder
from gitbeads.model.codec import encode
from gitbeads.model.records import latest, merge, values
from gitbeads.model.schema import INACTIVE, PARENT, SYSTEM_TYPES, WAITS_FOR, request_kind
from gitbeads.model.text import to_json
from gitbeads.model.types import Document, Oid, Record, Uid
from gitbeads.model.view import Edge, issue_view, mistyped
from gitbeads.store import layout, trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.index.loader import Loader

_COLUMNS = (
    "id, status, active, deferred, dropped, folded, short, priority, type, assignee, created, "
    "updated, started, closed, due, minutes, session, leased, renewal, workable, request, "
    "heading, unvetted"
)
_PLACES = ", ".join("?" * len(_COLUMNS.split(",")))
#: From this many records on, new issues go in by a `Loader`.
_MANY = 1000
_EDGES = "edges (src, type, uid, name, detail, any_child)"
_RESOLVE = """
    UPDATE edges SET loose = NOT EXISTS (SELECT 1 FROM issues WHERE uid = edges.uid),
    dst = coalesce(
        (SELECT n FROM issues WHERE uid = edges.uid),
        (SELECT n FROM issues WHERE id = edges.name ORDER BY uid LIMIT 1))
"""


#: Takes a table, with any list of columns, and a row.
_Insert = Callable[[str, tuple[object, ...]], None]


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
        self._loader: Loader | None = None
        #: While there is a loader: the issues that have a row, and the last of those rows.
        self._present: set[Uid] = set()
        self._last_row = 0
        #: The table of that name.
        self.unpushed: dict[Uid, Record] = {
            uid: {key: tuple(register) for key, register in quickjson.loads(registers).items()}
            for uid, registers in db.execute("SELECT uid, registers FROM unpushed")
        }

    def assume(self, uid: Uid, registers: Record) -> None:
        """Set an issue's row of `unpushed`, which counts from its next `put`. Empty removes it."""
        self.db.execute("DELETE FROM unpushed WHERE uid = ?", (uid,))
        self.unpushed.pop(uid, None)
        if registers:
            self._insert("unpushed", (uid, to_json(registers), None))
            self.unpushed[uid] = registers

    def follow(
        self, objects: Objects, old: Oid | None, new: Oid, progress: Callable[[int, int], None]
    ) -> None:
        """Change an index of the tree `old` into one of the tree `new`."""
        changes = list(trees.diff(objects, old, new))
        blobs = [change.new for change in changes if change.new]
        with self.expecting(len(changes)), closing(objects.read_ahead(blobs)) as contents:
            for done, change in enumerate(changes, 1):
                content = next(contents) if change.new else None
                if place := layout.identify(change.path):
                    record, fault = trees.load(objects, change.new, content)
                    if fault:
                        self.set_aside.append((change.path, fault))
                    self.put(*place, record, None if content is None else len(content))
                progress(done, len(changes))

    @contextmanager
    def expecting(self, count: int) -> Iterator[None]:
        """For a block that calls `put` this often, and uses the index in no other way."""
        if count < _MANY:
            yield
            return
        from gitbeads.index.loader import Loader

        self._present = {uid for (uid,) in self.db.execute("SELECT uid FROM issues")}
        self._present.update(uid for (uid,) in self.db.execute("SELECT uid FROM marks"))
        self._loader, self._last_row = (loader := Loader(self.db, count)), queries.size(self.db)
        was_empty = self._last_row == 0
        try:
            yield
            loader.drain()
        finally:
            loader.close()
            self._loader, self._present = None, set()
        if was_empty:  # so what is finished is right as it was put in
            self.link()
            self._unsettled = {n for (n,) in self.db.execute("SELECT n FROM issues WHERE active")}

    def put(self, kind: str, uid: Uid, record: Record, size: int | None = None) -> None:
        """Index a record, whose `size` in bytes the caller may know. An empty one is removed."""
        size = len(encode(record)) if size is None else size
        if kind == layout.ISSUES and uid in self.unpushed:
            _, packed = packing.pack(issue_view(uid, record)[0])
            self.db.execute("UPDATE unpushed SET committed = ? WHERE uid = ?", (packed, uid))
            record = merge(record, self.unpushed[uid])
        # Without an id, it is only main's claim on an issue that an isolated branch made.
        view = issue_view(uid, record) if kind == layout.ISSUES and "id" in record else None
        if self._loader and view and uid not in self._present:
            self._present.add(uid)
            self._last_row += 1
            self._add_issue(self._loader.add, self._last_row, uid, record, *view)
            self._add_marks(self._loader.add, kind, uid, record, view[0], size)
            self._loader.end_issue()
            return
        if self._loader:
            self._loader.drain()
            self._present.add(uid)
        self.db.execute("DELETE FROM marks WHERE uid = ? AND kind = ?", (uid, kind))
        if kind == layout.ISSUES:
            self.db.execute("DELETE FROM provisional WHERE uid = ?", (uid,))
            self._put_issue(uid, record, view)
        else:
            self._put_record(kind, uid, record)
        self._add_marks(self._insert, kind, uid, record, view[0] if view else None, size)

    def _insert(self, into: str, row: tuple[object, ...]) -> None:
        self.db.execute(f"INSERT INTO {into} VALUES ({', '.join('?' * len(row))})", row)

    def _add_marks(
        self, insert: _Insert, kind: str, uid: Uid, record: Record, doc: Document | None, size: int
    ) -> None:
        groups = {key.partition("/")[0] for key in record}
        rows = []
        for lost in displaced.unsettled(record) if "displaced" in groups else ():
            time, winner, kept = record[lost.field]
            rows.append(("displaced", lost.field, lost.actor, to_json([lost.value, winner, kept])))
            rows.append(attention.since(f"displaced {lost.field}", time, winner))
        if doc and (fields := mistyped(record, doc)):
            rows += [("mistyped", name, record[name][1], "") for name in fields]
            self.mistyped.append((uid, fields))
        if doc and (attention.HUMAN_KEY in record or not groups.isdisjoint(attention.MARKED)):
            rows += attention.marks(record, doc)
        if doc and not groups.isdisjoint(links.MARKED):
            rows += links.marks(record)
        if doc and size > limits.RECORD_WRITE_BYTES:
            rows.append(("oversized", "", "", ""))
        if doc and "label" in groups:
            removed = (key for key in record if key.startswith("label/") and not record[key][2])
            rows += [("unlabelled", key.removeprefix("label/"), "", "") for key in removed]
        for row in rows:
            insert("marks", (uid, kind, *row))
        if doc and "claim" in groups and not all(claim.confirmed for claim in claims(record)):
            insert("provisional", (uid,))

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

    def _add_issue(
        self, insert: _Insert, n: int, uid: Uid, record: Record, doc: Document, edges: list[Edge]
    ) -> None:
        insert(f"issues (n, uid, {_COLUMNS})", (n, uid, *_columns(doc, record)))
        self._add_text(insert, n, doc, search.searchable(doc))
        for edge in edges:
            insert(_EDGES, _edge_row(n, edge))
            self._unlinked.add(n)
        self.created.add(n)
        self._names.update((uid, doc["id"]))
        self._unsettled.add(n)

    def _add_text(
        self, insert: _Insert, n: int, doc: Document, words: tuple[str, str] | None
    ) -> None:
        insert("docs", (n, *packing.pack(doc)))
        for label in doc.get("labels", ()):
            insert("labels", (n, label))
        if words:
            insert("words (rowid, title, body)", (n, *words))
            insert("titles (rowid, title)", (n, words[0]))

    def _drop_text(self, n: int, words: tuple[str, str] | None) -> None:
        for table in ("docs", "labels"):
            self.db.execute(f"DELETE FROM {table} WHERE n = ?", (n,))
        if words:  # these tables keep no text, so they have to be told what to forget
            self._insert("words (words, rowid, title, body)", ("delete", n, *words))
            self._insert("titles (titles, rowid, title)", ("delete", n, words[0]))

    def _put_issue(
        self, uid: Uid, record: Record, view: tuple[Document, list[Edge]] | None
    ) -> None:
        old = self.db.execute(
            "SELECT n, packed, id, status, active, deferred, dropped FROM issues "
            "JOIN docs USING (n) WHERE uid = ?",
            (uid,),
        ).fetchone()
        if old is None:
            if view:
                self._last_row = queries.size(self.db) + 1
                self._add_issue(self._insert, self._last_row, uid, record, *view)
            return
        n, before = old[0], search.searchable(packing.unpack(old[1]))
        if view is None:
            self._remove(n, before)
            self._names.update((uid, old[2]))
            self.link()  # now, before another issue can be given the same row number
            return
        doc, edges = view
        row, after = _columns(doc, record), search.searchable(doc)
        self.db.execute(f"UPDATE issues SET ({_COLUMNS}) = ({_PLACES}) WHERE n = ?", (*row, n))
        self.updated.add(n)
        self._drop_text(n, None if before == after else before)
        self._add_text(self._insert, n, doc, None if before == after else after)
        self._put_edges(n, edges)
        if old[2] != doc["id"]:
            self._names.update((uid, doc["id"], old[2]))
        if old[3:] != row[1:5]:
            self._unsettled.add(n)

    def _remove(self, n: int, words: tuple[str, str]) -> None:
        self._drop_text(n, words)
        self._put_edges(n, [])
        self.db.execute("DELETE FROM issues WHERE n = ?", (n,))
        self.db.execute("UPDATE edges SET loose = TRUE WHERE dst = ?", (n,))

    def _put_edges(self, n: int, edges: list[Edge]) -> None:
        rows = [_edge_row(n, edge) for edge in edges]
        old = self.db.execute("SELECT * FROM edges WHERE src = ?", (n,)).fetchall()
        if {row[:6] for row in old} == set(rows):
            return
        self._unsettled.update(row[6] for row in old if row[1] == PARENT and row[6])
        self.db.execute("DELETE FROM edges WHERE src = ?", (n,))
        self.db.executemany(f"INSERT INTO {_EDGES} VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._unlinked.add(n)

    def add_edge(self, n: int, edge: Edge) -> None:
        """Index one edge ahead of its record, at a cost that is the same however many there are."""
        self._insert(_EDGES, _edge_row(n, edge))
        self.db.execute(f"{_RESOLVE} WHERE src = ? AND type = ? AND uid = ?", (n, *edge[:2]))
        self._unsettled.add(n)
        self.rewired.add(n)

    def link(self) -> None:
        """Point new edges, and edges to new or renamed issues, at their targets."""
        if self._names and self.db.execute("SELECT 1 FROM edges WHERE loose").fetchone():
            names = among(self._names)
            for src, kind, dst in self.db.execute(
                f"SELECT src, type, dst FROM edges WHERE loose AND uid IN {EACH} "
                f"UNION SELECT src, type, dst FROM edges WHERE loose AND name IN {EACH}",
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


def _columns(doc: Document, record: Record) -> tuple[object, ...]:
    status, folded = doc["status"], doc["id"].lower()
    deferred = times.instant(doc.get("defer_until")) or 0
    claim = doc.get("claim", {})
    held = holder(record) if claim else None
    workable = (
        (status == "open" or bool(claim) or (status == "deferred" and deferred > 0))
        and doc["issue_type"] not in SYSTEM_TYPES
        and not any(doc.get(flag) for flag in ("pinned", "ephemeral", "is_template"))
        and not ("attempts" in doc and attention.failures(record))
    )
    return (
        doc["id"],
        status,
        status not in INACTIVE,
        deferred or (times.NEVER if status == "deferred" else 0),
        status == "closed" and bool(dropping.verdict(doc.get("close_reason"))),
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
        min(max(doc.get("estimated_minutes") or 0, 0), 2**62),
        claim.get("session"),
        times.instant(claim.get("until")) or 0,
        held and max(0, min(held.until - held.lease // 2, times.NEVER)),
        workable,
        doc["issue_type"] == "gate" or request_kind(doc) is not None,
        doc["title"] if doc["issue_type"] in ("epic", "milestone") else None,
        status not in INACTIVE and origins.is_unvetted(record),
    )


def _edge_row(n: int, edge: Edge) -> tuple[object, ...]:
    # Whether a `waits-for` edge is content with one finished child.
    any_child = edge.kind == WAITS_FOR and "any-children" in str(edge.detail.get("metadata"))
    return n, *edge[:3], to_json(edge.detail), any_child
