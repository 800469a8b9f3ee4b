"""The code commits of an issue: those that its record links, and those whose trailers name it."""

from __future__ import annotations

import os

from gitbeads.index import queries
from gitbeads.index.database import EACH, Database, among
from gitbeads.model import quickjson, times
from gitbeads.model.types import Document, Uid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitbeads.model.shapes import Commit

#: The id that is named; and the change, sha, time, author and subject of the commit.
Row = tuple[str, str, str, int, str, str]
_COLUMNS = "id, change, sha, time, author, subject"
#: The marks of the links that are in force.
HOLDING = ("linked", "trailer", "unlanded")
_LINKS = (*HOLDING, "unlinked")
#: A trailer waits for an issue that has yet to arrive.
_DUE = """is_due AND (EXISTS (SELECT 1 FROM issues WHERE issues.id = commits.id)
    OR id IN (SELECT field FROM marks WHERE what = 'named'))"""


def note_seen(db: Database, row: Row) -> None:
    db.execute(
        "INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, 0, FALSE, NULL) "
        "ON CONFLICT (id, change) DO UPDATE SET sha = excluded.sha WHERE fate IS NULL",
        row,
    )


def note_landed(db: Database, row: Row, closes_at: int) -> None:
    """For a commit on the default branch. `closes_at` is 0 unless it closes the issue."""
    db.execute(
        "REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, TRUE, 'landed')", (*row, closes_at)
    )


def note_squashed(db: Database, row: Row) -> None:
    db.execute("REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, 0, FALSE, 'squashed')", row)


def is_settled(db: Database, name: str, change: str) -> bool:
    query = "SELECT 1 FROM commits WHERE id = ? AND change = ? AND fate IS NOT NULL"
    return db.execute(query, (name, change)).fetchone() is not None


def due(db: Database) -> list[tuple[Row, int]]:
    """What `note_landed` was given, and is yet to be acted on."""
    query = f"SELECT {_COLUMNS}, closes_at FROM commits WHERE {_DUE}"
    return [(row[:-1], row[-1]) for row in db.execute(query)]


def note_as_acted_on(db: Database) -> None:
    db.execute(f"UPDATE commits SET is_due = FALSE WHERE {_DUE}")


def issues_meant(db: Database, name: str, change: str, made: int, author: str) -> list[Uid]:
    """The issues that a commit of that time means by a whole id, which they may have given up.

    Several are given only where nothing tells them apart.
    """
    now = queries.named(db, name)
    query = "SELECT uid, detail FROM marks WHERE what = 'named' AND field = ? ORDER BY uid"
    former = {uid: int(until) for uid, until in db.execute(query, (name,)) if uid not in now}
    if len(every := [*now, *former]) < 2:
        return every
    marks = ((uid, mark) for uid in every for mark in _marks(db, uid))
    if linked := [uid for uid, mark in marks if mark[0] in HOLDING and mark[2] == change]:
        return linked[:1]
    # A commit's time is in whole seconds.
    then = [uid for uid, until in former.items() if made <= until]
    then += [uid for uid in now if _named_since(db, uid) < made + times.SECOND]
    # Two clones may each have given one number to a child.
    maker = "SELECT json_extract(unpacked(packed), '$.created_by') FROM issues JOIN docs USING (n)"
    own = [uid for uid in then if (author,) in db.execute(f"{maker} WHERE uid = ?", (uid,))]
    return own or then or now or every


def _named_since(db: Database, uid: Uid) -> int:
    query = """SELECT max(time) FROM (SELECT created AS time FROM issues WHERE uid = ?1
        UNION ALL SELECT CAST(detail AS INT) FROM marks INDEXED BY marked
        WHERE uid = ?1 AND what = 'named')"""
    return int(db.execute(query, (uid,)).fetchone()[0] or 0)


def _marks(db: Database, uid: Uid) -> list[tuple[str, str, str, str]]:
    query = "SELECT what, field, actor, detail FROM marks INDEXED BY marked WHERE uid = ?"
    return db.execute(query, (uid,)).fetchall()


def commits_of(db: Database, uid: Uid, name: str) -> list[Commit]:
    """Oldest first, with those of the issues that were closed as its duplicates."""
    query = """SELECT other.uid, other.id FROM issues own CROSS JOIN edges CROSS JOIN issues other
        WHERE own.uid = ? AND dst = own.n AND edges.type = 'duplicates' AND other.n = src
        AND other.status IN ('closed', 'tombstone')"""
    issues = [(uid, name), *db.execute(query, (uid,)).fetchall()]
    found = {commit["sha"]: commit for issue in issues for commit in own_commits(db, *issue)}
    return sorted(
        found.values(), key=lambda one: (times.instant(one["created_at"]) or 0, one["sha"])
    )


def own_commits(db: Database, uid: Uid, name: str) -> list[Commit]:
    marks = _marks(db, uid)
    links = [mark for mark in marks if mark[0] in HOLDING]
    found: list[Commit] = [{"sha": sha} | quickjson.loads(facts) for _, sha, _, facts in links]
    known = {word for mark in marks if mark[0] in _LINKS for word in mark[1:3]}
    names = [name, *(former for what, former, _, _ in marks if what == "named")]
    query = f"SELECT {_COLUMNS} FROM commits WHERE id IN {EACH} AND fate IS NOT 'squashed'"
    for named, change, sha, time, author, subject in db.execute(query, (among(names),)).fetchall():
        is_later = db.moment is not None and time > db.moment
        is_new = known.isdisjoint((sha, change)) and not is_later
        if is_new and uid in issues_meant(db, named, change, time, author):
            when = times.format_utc(time)
            found.append({"sha": sha, "created_at": when, "author": author, "subject": subject})
    return found


def settled(db: Database) -> set[tuple[Uid, str]]:
    """(issue, sha) of every link that a record has; and (issue, change) of those removed."""
    query = f"""SELECT uid, field FROM marks WHERE what IN {_LINKS}
        UNION ALL SELECT uid, actor FROM marks WHERE what = 'unlinked'"""
    return set(db.execute(query))


def has_unlanded(db: Database) -> bool:
    """Whether code is known that is to be linked once it has landed."""
    query = """SELECT 1 FROM commits WHERE fate IS NULL
        UNION ALL SELECT 1 FROM marks WHERE what IN ('unlanded', 'expected') LIMIT 1"""
    return db.execute(query).fetchone() is not None


def has_links(db: Database) -> bool:
    return db.execute(f"SELECT 1 FROM marks WHERE what IN {HOLDING}").fetchone() is not None


def unlanded_among(db: Database, shas: Iterable[str]) -> set[str]:
    query = f"SELECT sha FROM commits WHERE fate IS NULL AND sha IN {EACH}"
    return {sha for (sha,) in db.execute(query, (among(shas),))}


def forget(db: Database, shas: Iterable[str]) -> None:
    db.execute(f"DELETE FROM commits WHERE sha IN {EACH}", (among(shas),))


def note_heads(db: Database, made: Iterable[tuple[str, str, int]]) -> None:
    """Each is a branch, a commit that was made on it, and when in seconds."""
    query = """INSERT INTO heads VALUES (?, ?, ?) ON CONFLICT DO UPDATE
        SET sha = excluded.sha, seconds = excluded.seconds WHERE excluded.seconds >= seconds"""
    db.executemany(query, ((os.fsencode(branch), sha, seconds) for branch, sha, seconds in made))


def forget_heads(db: Database, before: int) -> None:
    db.execute("DELETE FROM heads WHERE seconds < ?", (before,))


def heads(db: Database) -> dict[str, str]:
    return {os.fsdecode(name): sha for name, sha in db.execute("SELECT branch, sha FROM heads")}


def unlanded_links(db: Database) -> list[tuple[Uid, str]]:
    """(issue, sha) of the links that were made by hand to commits which had not landed."""
    return db.execute("SELECT uid, field FROM marks WHERE what = 'unlanded'").fetchall()


def expected_code(db: Database) -> list[tuple[Uid, str]]:
    """(issue, key in its record) of the code that is linked if it lands, and is not waited for."""
    return db.execute("SELECT uid, field FROM marks WHERE what = 'expected'").fetchall()


def links_to(
    db: Database, shas: Iterable[str], changes: Iterable[str]
) -> list[tuple[Uid, str, str, bool]]:
    """(issue, sha, change, whether it still holds) of the links to any of these."""
    query = f"""SELECT uid, field, actor, what != 'unlinked' FROM marks
        WHERE what IN {_LINKS} AND (field IN {EACH} OR actor IN {EACH})
        ORDER BY uid"""
    return db.execute(query, (among(shas), among(changes))).fetchall()


def for_export(db: Database) -> dict[Uid, Document]:
    """By issue: its `former_ids`, and those `commits` that no trailer would give again.

    A link that was removed is among them, and says so.
    """
    found: dict[Uid, Document] = {}
    query = """SELECT uid, what, field, detail FROM marks
        WHERE what IN ('linked', 'unlanded', 'unlinked', 'named')
        AND NOT EXISTS (SELECT 1 FROM unpushed WHERE unpushed.uid = marks.uid
            AND instr(registers, '"commit/' || field))"""
    for uid, what, field, detail in db.execute(f"{query} ORDER BY what, field"):
        more = found.setdefault(uid, {})
        if what == "named":
            more.setdefault("former_ids", {})[field] = times.format_utc(int(detail))
        else:
            link = {"sha": field} | quickjson.loads(detail)
            more.setdefault("commits", []).append(
                link | ({"removed": True} if what == "unlinked" else {})
            )
    return found
