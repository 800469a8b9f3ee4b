"""Selecting and ordering issues."""

from __future__ import annotations

from gitbeads.errors import InvalidInput
from gitbeads.index import search
from gitbeads.index.database import EACH, Database, among
from gitbeads.model import times
from gitbeads.model.limits import UNTIL_MERGED, check_count
from gitbeads.model.schema import BLOCKERS, PARENT, WAITS_FOR
from gitbeads.model.text import to_json
from gitbeads.model.types import Uid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

UNFINISHED = "status NOT IN ('closed', 'tombstone')"
LIVE = "status != 'tombstone'"
WORK = "NOT request"
#: Work that was put off, or is held under a lease, is not forgotten.
FORGOTTEN = "active AND updated <= ? AND held <= ? AND leased <= ?"
#: A lease is renewed when it is half spent.
WORKED_ON = f"session IS NOT NULL AND leased - renewal != {UNTIL_MERGED // 2}"

#: A lease that ran out leaves its holder's name behind.
_ASSIGNED = "assignee != '' AND session IS NULL"
_PARENTS = f"SELECT dst FROM edges INDEXED BY live WHERE live AND edges.type = '{PARENT}'"
_BY_PRIORITY = "priority, created DESC, id"
ORDERS = {
    "priority": _BY_PRIORITY,
    "newest": "created DESC, id",
    "created": "created DESC, id",
    "oldest": "created, id",
    # The last two days' issues by priority, then the rest from the oldest.
    "hybrid": "CASE WHEN created >= {recent} THEN priority ELSE 5 END, created, id",
    "updated": "updated DESC, id",
    "closed": "closed DESC, id",
    "due": f"due IS NULL, due, {_BY_PRIORITY}",
    "id": "id",
    "title": "(SELECT lower(json_extract(doc, '$.title')) FROM docs WHERE docs.n = issues.n), id",
    # The `order` that an import brought from a board.
    "order": "coalesce((SELECT CAST(json_extract(doc, '$.order') AS REAL) FROM docs "
    f"WHERE docs.n = issues.n), 1e300), {_BY_PRIORITY}",
    "status": f"status, {_BY_PRIORITY}",
    "type": f"type, {_BY_PRIORITY}",
    "assignee": f"assignee = '', assignee, {_BY_PRIORITY}",
}


class Selection:
    """Conditions on the `issues` table, all of which must hold. Values are always parameters."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._table = "issues"
        self._conditions: list[str] = []
        self._values: list[object] = []

    def where(self, condition: str, *values: object) -> Selection:
        """For this folder alone, as the condition is SQL."""
        narrower = Selection(self.db)
        narrower._table = self._table
        narrower._conditions = [*self._conditions, f"({condition})"]
        narrower._values = [*self._values, *values]
        return narrower

    def one_of(self, column: str, values: Sequence[int | str]) -> Selection:
        return self.where(f"{column} IN {EACH}", among(values)) if values else self

    def among(self, rows: Sequence[int]) -> Selection:
        return self._driven_by("SELECT value FROM json_each(?)", among(rows))

    def without(self, rows: Iterable[int]) -> Selection:
        return self.where(f"n NOT IN {EACH}", among(rows))

    def live(self) -> Selection:
        """Not deleted."""
        return self.where(LIVE)

    def unfinished(self) -> Selection:
        return self.where(UNFINISHED)

    def active(self) -> Selection:
        """Able to block, and to be blocked."""
        return self.where("active")

    def in_progress(self) -> Selection:
        return self.unfinished().where("status = 'in_progress'")

    def unhindered(self, now: int) -> Selection:
        """Neither blocked nor deferred."""
        return self.where("NOT blocked AND held <= ?", now)

    def closed(self) -> Selection:
        return self.where("status = 'closed'")

    def finished(self) -> Selection:
        """Closed, and not as a duplicate or as not planned."""
        return self.closed().where("NOT dropped")

    def dropped_blockers_of(self, rows: Sequence[int]) -> Selection:
        blockers = f"SELECT dst FROM edges WHERE src IN {EACH} AND type IN {(*BLOCKERS, WAITS_FOR)}"
        return self._driven_by(blockers, among(rows)).where("dropped")

    def work(self) -> Selection:
        """Without questions, reviews and gates."""
        return self.where(WORK)

    def work_or_named(self, types: Iterable[str], ids: Iterable[str]) -> Selection:
        return self.where(f"{WORK} OR type IN {EACH} OR id IN {EACH}", among(types), among(ids))

    def with_id(self, name: str) -> Selection:
        return self.where("id = ?", name)

    def with_ids(self, names: Sequence[str]) -> Selection:
        return self.where(f"id IN {EACH}", among(names))

    def with_priority(self, priority: int) -> Selection:
        return self.where("priority = ?", priority)

    def of_type(self, name: str) -> Selection:
        return self.where("type = ?", name)

    def not_of_type(self, *names: str) -> Selection:
        return self.where(f"type NOT IN ({', '.join('?' for _ in names)})", *names)

    def unassigned(self) -> Selection:
        return self.where("assignee = ''")

    def assigned_to(self, actor: str) -> Selection:
        """Unfinished, and not claimed."""
        return self.unfinished().where(f"{_ASSIGNED} AND assignee = ?", actor)

    def not_assigned_to_others(self, actor: str) -> Selection:
        return self.where(f"NOT ({_ASSIGNED} AND assignee != ?)", actor)

    def for_actor_or_nobody(self, actor: str) -> Selection:
        return self.where("assignee IN ('', ?)", actor)

    def claimed_by(self, session: str) -> Selection:
        return self.where("session = ?", session)

    def not_claimed_by(self, sessions: Iterable[str]) -> Selection:
        return self.where(f"coalesce(session, '') NOT IN {EACH}", among(sessions))

    def vetted(self, named: Iterable[int]) -> Selection:
        """Less what has text from outside, unless it is among the `named` rows."""
        return self.where(f"NOT unvetted OR n IN {EACH}", among(named))

    def claimed(self) -> Selection:
        return self.where("session IS NOT NULL")

    def worked_on(self) -> Selection:
        """Claimed, and not just until the isolated branch on which it was closed is merged."""
        return self.where(WORKED_ON)

    def unclaimed(self) -> Selection:
        return self.where("session IS NULL")

    def lapsed(self, now: int) -> Selection:
        """Claimed, under a lease that has run out."""
        return self.where("session IS NOT NULL AND leased <= ?", now)

    def leased(self, now: int) -> Selection:
        """Claimed, under a lease that still runs."""
        return self.where("session IS NOT NULL AND leased > ?", now)

    def changed_since(self, time: int) -> Selection:
        return self.where("updated >= ?", time)

    def unchanged_since(self, time: int) -> Selection:
        return self.where("updated <= ?", time)

    def forgotten_since(self, time: int, now: int) -> Selection:
        return self.where(FORGOTTEN, time, now, now)

    def started_between(self, first: int, last: int) -> Selection:
        return self.where("started BETWEEN ? AND ?", first, last)

    def closed_since(self, time: int) -> Selection:
        return self.where("closed >= ?", time)

    def at_rest_since(self, time: int) -> Selection:
        """Closed by then, and not changed after."""
        return self.closed().where("max(coalesce(closed, 0), updated) <= ?", time)

    def linked_to(self, n: int) -> Selection:
        """By an edge of any type, in either direction."""
        linked = "SELECT dst FROM edges WHERE src = ? UNION SELECT src FROM edges WHERE dst = ?"
        return self.where(f"n IN ({linked})", n, n)

    def not_labelled(self, label: str) -> Selection:
        return self.where("n NOT IN (SELECT n FROM labels WHERE label = ?)", label)

    def labelled(self, labels: Sequence[str]) -> Selection:
        """With at least one of these labels."""
        return self.where(f"n IN (SELECT n FROM labels WHERE label IN {EACH})", among(labels))

    def labelled_with_all(self, labels: Sequence[str]) -> Selection:
        rows = f"SELECT n FROM labels WHERE label IN {EACH} GROUP BY n HAVING count(*) = ?"
        return self.where(f"n IN ({rows})", among(labels), len(set(labels)))

    def under(self, parent: int, *, deep: bool) -> Selection:
        """The children of an issue; with `deep`, all its descendants."""
        children = f"SELECT src FROM edges WHERE dst = ? AND type = '{PARENT}'"
        if deep:
            children = (
                f"WITH RECURSIVE below (m) AS ({children} UNION SELECT src FROM below "
                f"CROSS JOIN edges WHERE dst = m AND type = '{PARENT}') SELECT m FROM below"
            )
        return self._driven_by(children, parent)

    def ready(self, now: int, *, deferred: bool = False) -> Selection:
        until = "leased" if deferred else "max(held, leased)"
        found = self.where("workable").where("NOT blocked").where(f"{until} <= ?", now)
        return found.without(self.db.outside) if self.db.outside else found

    def leaves(self) -> Selection:
        """Of active issues: without those that only hold unfinished children, the real work."""
        return self.where(f"n NOT IN ({_PARENTS})")

    def count_leaves(self) -> int:
        """Parents are few, so counting them is quicker than asking of each issue if it is one."""
        return self.count() - self._driven_by(_PARENTS).count()

    def blocked_by_edges(self) -> Selection:
        """By an issue of this project; a deferred parent does not count."""
        return self.where("blocked")

    def blocked(self, now: int) -> Selection:
        """Blocked, or under a deferred parent."""
        under_deferred = (
            f"held > ? AND EXISTS (SELECT 1 FROM edges e JOIN issues up ON up.n = e.dst "
            f"WHERE e.src = issues.n AND e.type = '{PARENT}' AND up.held > ?)"
        )
        held_up = f"blocked OR ({under_deferred}) OR n IN {EACH}"
        return self.unfinished().where(held_up, now, now, among(self.db.outside))

    def rows(
        self, sort: str = "priority", limit: int | None = None, reverse: bool = False
    ) -> list[int]:
        if reverse:
            check_count("limit", limit)
            return self.rows(sort)[::-1][: limit or None]
        if sort not in ORDERS:
            raise InvalidInput(f"cannot sort by {sort!r}", f"Use one of: {', '.join(ORDERS)}.")
        return self._rows(ORDERS[sort].format(recent=self.db.now() - 2 * times.DAY), limit)

    def unfinished_first(self, limit: int | None) -> list[int]:
        return self._rows(f"status = 'closed', {_BY_PRIORITY}", limit)

    def any_order(self, limit: int = -1) -> list[int]:
        query = f"SELECT n {self._from()} LIMIT ?"
        return [n for (n,) in self.db.execute(query, (*self._values, limit))]

    def count(self) -> int:
        return int(self.db.execute(f"SELECT count(*) {self._from()}", self._values).fetchone()[0])

    def containing(self, text: str) -> Selection:
        query, scans = search.parse(text)
        if not query and not scans:
            raise InvalidInput("there is nothing to search for", "Give one or more words.")
        return (self._matching(query) if query else self).with_uncut(scans)

    def with_uncut(self, terms: list[str]) -> Selection:
        """With each of these texts somewhere in its JSON."""
        lacks_one = (
            "SELECT 1 FROM docs, json_each(?) WHERE docs.n = issues.n "
            "AND NOT instr(unpacked(packed), value)"
        )
        spelled = among(to_json(term)[1:-1] for term in terms)
        return self.where(f"NOT EXISTS ({lacks_one})", spelled) if terms else self

    def best_matches(self, text: str, limit: int | None) -> list[int]:
        """The issue with that very id, then matches in an id or title, then the others.

        Within each of those, unfinished work comes first, by priority.
        """
        exact = self._driven_by("SELECT n FROM issues WHERE folded = ?", text.strip().lower())
        rows = dict.fromkeys([*exact._rows("id", None), *self._by_words(text, limit)])
        return list(rows)[: limit or None]

    def _by_words(self, text: str, limit: int | None) -> list[int]:
        query, scans = search.parse(text)
        anywhere = self.containing(text)
        if not query or scans:
            return anywhere.unfinished_first(limit)
        rows = self._matching(query, "titles").unfinished_first(limit)
        if limit and len(rows) == limit:
            return rows
        rest = anywhere.without(rows)
        return rows + rest.unfinished_first(limit and limit - len(rows))

    def _matching(self, query: str, table: str = "words") -> Selection:
        return self._driven_by(f"SELECT rowid FROM {table} WHERE {table} MATCH ?", query)

    def _driven_by(self, rows: str, *values: object) -> Selection:
        """Limited to the rows of a query, which SQLite is to start from rather than an index."""
        narrower = self.where(f"n IN ({rows})", *values)
        narrower._table = "issues NOT INDEXED"
        return narrower

    def _rows(self, order: str, limit: int | None) -> list[int]:
        check_count("limit", limit)
        query = f"SELECT n {self._from()} ORDER BY {order}, uid LIMIT ?"
        return [n for (n,) in self.db.execute(query, (*self._values, min(limit or -1, 2**62)))]

    def _from(self) -> str:
        where = " AND ".join(self._conditions)
        return f"FROM {self._table} WHERE {where or 1}"


def identity(db: Database, n: int) -> tuple[Uid, str, str]:
    """The uid, id and status of a row."""
    uid, name, status = db.execute(
        "SELECT uid, id, status FROM issues WHERE n = ?", (n,)
    ).fetchone()
    return uid, name, status


def row_of(db: Database, uid: Uid) -> int | None:
    row = db.execute("SELECT n FROM issues WHERE uid = ?", (uid,)).fetchone()
    return int(row[0]) if row else None


def named(db: Database, name: str) -> list[Uid]:
    """The issues, live or deleted, whose id is exactly this."""
    return [
        uid for (uid,) in db.execute("SELECT uid FROM issues WHERE id = ? ORDER BY uid", (name,))
    ]


def changed_at(db: Database, uid: Uid) -> int:
    return int(db.execute("SELECT updated FROM issues WHERE uid = ?", (uid,)).fetchone()[0] or 0)


def has_value(db: Database, column: str, value: str) -> bool:
    query = f"SELECT 1 FROM issues WHERE {column} = ? LIMIT 1"
    return db.execute(query, (value,)).fetchone() is not None


def has_edge_type(db: Database, kind: str) -> bool:
    return db.execute("SELECT 1 FROM edges WHERE type = ? LIMIT 1", (kind,)).fetchone() is not None


def has_issues(db: Database) -> bool:
    return db.execute("SELECT 1 FROM issues LIMIT 1").fetchone() is not None


def has_assigned_work(db: Database) -> bool:
    """Whether any issue that could be ready is assigned to somebody."""
    query = "SELECT 1 FROM issues INDEXED BY assigned"
    found = db.execute(f"{query} WHERE {UNFINISHED} AND workable AND {_ASSIGNED}")
    return found.fetchone() is not None


def size(db: Database) -> int:
    """About how many issues there are, without counting them."""
    return int(db.execute("SELECT coalesce(max(n), 0) FROM issues").fetchone()[0])


def shared_names(db: Database, rows: set[int]) -> list[str]:
    """The ids, among these rows, that another live issue has too."""
    found = db.execute(
        f"SELECT DISTINCT a.id FROM issues a CROSS JOIN issues b WHERE a.n IN {EACH} "
        f"AND b.id = a.id AND b.n != a.n AND a.{LIVE} AND b.{LIVE} ORDER BY a.id",
        (among(rows),),
    )
    return [name for (name,) in found]


def claimed_by(db: Database, session: str, due_by: int = times.NEVER) -> list[Uid]:
    """The issues that a session holds, the one that changed last first.

    With `due_by`, only those whose lease is half spent by then.
    """
    query = "SELECT uid FROM issues WHERE session = ? AND renewal <= ? ORDER BY updated DESC"
    return [uid for (uid,) in db.execute(query, (session, due_by))]


def unclaimed_row(db: Database, uid: Uid, *, any_status: bool) -> int | None:
    """The row of an issue that no session holds, if it is in progress."""
    query = (
        "SELECT n FROM issues WHERE uid = ? AND session IS NULL AND (status = 'in_progress' OR ?)"
    )
    found = db.execute(query, (uid, any_status)).fetchone()
    return int(found[0]) if found else None


def provisional(db: Database) -> list[Uid]:
    """The issues with a claim that no remote has accepted yet."""
    return [uid for (uid,) in db.execute("SELECT uid FROM provisional")]


def is_failing(db: Database, uid: Uid) -> bool:
    query = "SELECT 1 FROM marks INDEXED BY marked WHERE uid = ? AND what = 'failing'"
    return db.execute(query, (uid,)).fetchone() is not None


def oversized(db: Database) -> list[int]:
    """The rows of the issues that are too large to take any more text."""
    query = "SELECT n FROM marks CROSS JOIN issues USING (uid) WHERE what = 'oversized'"
    return [n for (n,) in db.execute(query)]


def next_renewal(db: Database, session: str) -> tuple[int, int] | None:
    """When the first of a session's leases is half spent, and when that one ends."""
    query = "SELECT renewal, leased FROM issues WHERE session = ? ORDER BY renewal, leased LIMIT 1"
    first: tuple[int, int] | None = db.execute(query, (session,)).fetchone()
    return first


def label_counts(db: Database) -> dict[str, int]:
    query = f"SELECT label, count(*) FROM labels JOIN issues USING (n) WHERE {LIVE}"
    return dict(db.execute(f"{query} AND {WORK} GROUP BY 1 ORDER BY 1"))


def was_ever_used(db: Database, label: str, *, as_pattern: bool = False) -> bool:
    """Whether any issue has that label, or had it."""
    query = """SELECT 1 FROM (
        SELECT label FROM labels UNION ALL SELECT field FROM marks WHERE what = 'unlabelled'
    ) WHERE label = ?1 OR (?2 AND label GLOB ?1) LIMIT 1"""
    return db.execute(query, (label, as_pattern)).fetchone() is not None
