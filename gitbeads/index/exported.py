"""The objects on the lines of an export. They are the same on every clone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gitbeads.index import commits, documents, queries
from gitbeads.index.database import Database
from gitbeads.model import ids, summaries
from gitbeads.model.types import Document

_CHUNK = 2000


def issues(db: Database, rows: Sequence[int]) -> Iterator[Document]:
    links = commits.for_export(db)
    compacted = {uid: record for uid, _, record in documents.records(db, summaries.KIND)}
    query = "SELECT uid, actor, detail FROM marks WHERE what = 'handoff'"
    handed = {uid: {"_handoff": {"to": to, "note": note}} for uid, to, note in db.execute(query)}
    oversized = {queries.identity(db, n)[0] for n in queries.oversized(db)}
    for start in range(0, len(rows), _CHUNK):
        stored = documents.stored(db, rows[start : start + _CHUNK], committed=True)
        for issue in map(stored.__getitem__, rows[start : start + _CHUNK]):
            issue.data.pop("claim", None)
            line = issue.fields | links.get(issue.uid, {}) | handed.get(issue.uid, {})
            if issue.uid in oversized:
                line["_oversized"] = True
            if compaction := summaries.compaction(line, compacted.get(issue.uid, {})):
                line["compaction"] = compaction | {"basis": summaries.basis(line)}
            # With its uid, an issue that goes through a file is still the same issue.
            yield line if issue.uid == ids.uid_for_name(issue.id) else line | {"_uid": issue.uid}
