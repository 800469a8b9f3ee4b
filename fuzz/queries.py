"""Queries, as `--where` takes them."""

from contextlib import suppress

from fuzz.properties import UID, indexed
from gitbeads.errors import BeadsError
from gitbeads.issues.read import select

SEEDS = [
    b"status=open AND (priority<=1 OR type=bug) AND NOT label=later",
    b'title="it\'s; DROP TABLE issues" OR assignee=none OR id=x-* OR parent=x-1',
    b"updated>7d AND created<2027-03-01 AND due=tomorrow AND defer!=none",
    b"metadata.team=web OR has_metadata_key=a OR pinned=true OR notes='a \\' b'",
]


def check(data):
    """A query is refused with a message, or else it or its negation fits each issue."""
    text = data.decode(errors="replace")
    record = {"id": (0, "", "x-1"), "title": (0, "", "A title"), "label/a": (0, "", True)}
    with indexed((UID, record)) as db, suppress(BeadsError):
        found = select(db, {"where": text}).count()
        assert found + select(db, {"where": f"NOT ({text})"}).count() == 1
