"""What must hold of every record and every imported file, whatever its format."""

import json
from contextlib import contextmanager
from functools import cache

from gitbeads.errors import BeadsError
from gitbeads.formats import exporting, sources
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.report import ImportReport
from gitbeads.index import database
from gitbeads.index.projection import Projection
from gitbeads.model import codec, ids, limits, times
from gitbeads.model.schema import edge_key
from gitbeads.model.text import to_json
from gitbeads.model.view import issue_view
from gitbeads.store.layout import ISSUES

UID = "ab" * 16


@cache
def _database():
    return database.in_memory(None)


@contextmanager
def indexed(*records):
    """An index that holds these (uid, record) pairs and no others."""
    db = _database()
    db.execute("BEGIN")
    try:
        index = Projection(db)
        for uid, record in records:
            index.put(ISSUES, uid, record)
        index.settle()
        yield db
    finally:
        db.execute("ROLLBACK")


def strict_json(text):
    def refuse(name):
        raise AssertionError(f"{name} is not JSON")

    return json.loads(text.encode(), parse_constant=refuse)


def exported(db, format):
    return "".join(exporting.render(db, format)).encode()


def as_record(issue):
    """The record that an import into an empty store would make, with any missing dates."""
    edges = {
        edge_key(kind, ids.uid_for_name(name)): detail | {"id": name}
        for kind, name, detail in issue.edges
    }
    wanted = issue.values | edges | {"id": issue.name}
    for state in wanted.keys() & {"closed", "deleted"}:
        wanted[state] = {"at": times.format_utc(issue.time)} | wanted[state]
    return {key: (issue.time, "import", value) for key, value in wanted.items()}


def as_records(issues):
    return {issue.uid or ids.uid_for_name(issue.name): as_record(issue) for issue in issues}.items()


def read(data, **options):
    """The issues in a file, or none if it is refused. Each can be stored and shown."""
    report = ImportReport()
    try:
        found = sources.read(data, report, **options)
    except BeadsError as error:
        assert error.message and error.hint
        return []
    last_line = data.count(b"\n") + data.count(b"\r") + 1
    assert all(1 <= (item.line or 1) <= last_line for item in (*found, *report.problems))
    assert report.rows == len(found) + report.skipped
    issues = [item for item in found if isinstance(item, Incoming)]
    for issue in issues:
        assert ids.check_name(issue.name) and 0 <= issue.time <= limits.MAX_TIME
        record = as_record(issue)
        assert codec.decode(codec.encode(record)) == record
        strict_json(to_json(issue_view(UID, record)[0]))
    return issues


def read_cleanly(data, **options):
    """The issues in one of our own exports, which no line may fail."""
    report = ImportReport()
    found = sources.read(data, report, **options)
    assert report.ok, report.problems
    return found
