"""One or two columns of many issues, for those who need no more of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gitbeads.index import packing
from gitbeads.index.database import EACH, Database, among
from gitbeads.index.queries import LIVE, UNFINISHED, WORK
from gitbeads.model.types import Document, Uid


def live_ids(db: Database) -> set[str]:
    return {name for (name,) in db.execute(f"SELECT id FROM issues WHERE {LIVE}")}


def unambiguous_ids(db: Database, words: Iterable[str]) -> set[str]:
    """Those of the words that are the id of one live issue."""
    query = f"SELECT id FROM issues WHERE id IN {EACH} AND {LIVE} GROUP BY id HAVING count(*) = 1"
    return {name for (name,) in db.execute(query, (among(words),))}


def first_shared_id(db: Database) -> str | None:
    """An id that two live issues have."""
    query = f"SELECT id FROM issues WHERE {LIVE} GROUP BY id HAVING count(*) > 1"
    return next((name for (name,) in db.execute(query)), None)


def change_times(db: Database) -> Iterator[tuple[str, Uid, int]]:
    """(id, uid, when it last changed) of every issue."""
    return db.execute("SELECT id, uid, updated FROM issues")


def external_references(db: Database) -> Iterator[tuple[Uid, str]]:
    return db.execute(
        "SELECT uid, json_extract(doc, '$.external_ref') AS ref FROM issues JOIN docs USING (n) "
        "WHERE ref IS NOT NULL ORDER BY uid"
    )


def with_metadata(db: Database, key: str, value: str, other: str) -> list[tuple[Uid, str, object]]:
    """The uid, the type and the `other` key of each issue with that metadata, the oldest first."""
    return db.execute(
        "SELECT uid, type, json_extract(doc, ?) FROM docs CROSS JOIN issues USING (n) "
        "WHERE json_extract(doc, ?) = ? ORDER BY created, uid",
        (f"$.metadata.{other}", f"$.metadata.{key}", value),
    ).fetchall()


def ids_by_title(db: Database, titles: set[str]) -> dict[str, str]:
    """For each of these titles that some issue has, the id of one."""
    query = f"SELECT json_extract(doc, '$.title'), id FROM issues JOIN docs USING (n) WHERE {LIVE}"
    return {title: id for title, id in db.execute(query) if title in titles}


def commonest_values(db: Database, column: str, limit: int) -> list[str]:
    """Of `label`, or of a column of the issues. Requests do not count."""
    table = "labels JOIN issues USING (n)" if column == "label" else "issues"
    found = db.execute(
        f"SELECT {column} FROM {table} WHERE {LIVE} AND {WORK} AND {column} != '' "
        "GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT ?",
        (limit,),
    )
    return [value for (value,) in found]


def unfinished_documents(db: Database) -> Iterator[Document]:
    query = f"SELECT packed FROM issues JOIN docs USING (n) WHERE {UNFINISHED}"
    return (packing.unpack(packed) for (packed,) in db.execute(query))


def targets_of_unfinished(db: Database) -> set[Uid]:
    """The issues to which an unfinished one has an edge."""
    found = db.execute(
        "SELECT t.uid FROM issues i CROSS JOIN edges e CROSS JOIN issues t "
        f"WHERE i.{UNFINISHED} AND e.src = i.n AND t.n = e.dst"
    )
    return {uid for (uid,) in found}
