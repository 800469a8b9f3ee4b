"""Parameters that several commands share."""

from __future__ import annotations

import os
import sys

from gitbeads.cli.app import App
from gitbeads.cli.spec import Argument, Filter, Option
from gitbeads.errors import InvalidInput, UsageError
from gitbeads.model import filters, quickjson
from gitbeads.model.schema import FIELDS, ME, Issue
from gitbeads.model.types import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

ID = Argument("id", names_issue=True)
IDS = Argument("ids", "ID", many=True, names_issue=True)
REASON = Option("reason", "-r", "--reason", help="Why.")
BUDGET = Option("budget", kind=int, help="The most bytes, from 500; 9,500 by default, 0 for all.")
EXACT = Option("exact", kind=bool, help="Only what has every word as it is typed.")
LIMIT = Option("limit", "-n", "--limit", kind=int, help="At most N; 0 for all. Text stops at 50.")

FILTERS = tuple(
    Filter(name, *one.flags, kind=one.kind, metavar=one.metavar, help=one.help)
    for name, one in filters.FILTERS.items()
    if one.flags
)
WHERE = next(option for option in FILTERS if option.name == "where")
#: What `update` and `close` take, to change the issues that are named or that fit a query.
BULK = (
    Argument("ids", "ID", many=True, required=False, names_issue=True),
    WHERE,
    Option("dry_run", kind=bool, help="Say what would change, and change nothing."),
)
TO = Option("to", metavar="ACTOR", help="Whose inbox it goes to; by default, everybody's.")
KEY = Option("key", metavar="KEY", help="Make it only once, however often this is run.")
ENCODING = Option("encoding", metavar="NAME", help="For a file that is neither UTF-8 nor UTF-16.")
CHECK = Option("check", metavar="COMMAND", help="Run this first, and go on only if it passes.")
LISTING = (*FILTERS, Option("sort", metavar="KEY", help=", ".join(filters.SORTS) + "."), LIMIT)
NOTHING_READY = "Nothing is ready. `git beads blocked` says what is waiting, and why."

#: What `create` and `update` both take.
ISSUE_FIELDS = (
    *(
        Option(name, *field.flags, help=field.help, metavar=field.metavar)
        for name, field in FIELDS.items()
        if field.flags and name != "title"
    ),
    Option("body_file", metavar="FILE", help="Read the description from FILE, or - for stdin."),
    Option("parent", metavar="ID", names_issue=True, help="The issue that it is part of."),
    Option(
        "blocked_by", kind=list, metavar="ID", names_issue=True, help="What must be closed first."
    ),
    Option(
        "deps",
        kind=list,
        metavar="TYPE:ID",
        names_issue=True,
        help="Other edges, such as discovered-from:ID.",
    ),
    Option(
        "metadata", metavar="JSON", help="An object to merge into its metadata; null removes a key."
    ),
)


def any_given(values: Document) -> bool:
    """Of the values of FILTERS. A blank one counts."""
    return any(value is not None for value in values.values())


def issue_arguments(app: App, values: Document) -> Document:
    """The values of ISSUE_FIELDS as arguments of the API, less those that were not given."""
    given = {name: value for name, value in values.items() if value not in (None, [])}
    if "body_file" in given:
        if "description" in given:
            raise UsageError("--description and --body-file both give the description", "Use one.")
        given["description"] = app.read_text(given.pop("body_file"))
    if given.get("assignee") == ME:
        given["assignee"] = app.tracker.actor
    if "deps" in given:
        given["deps"] = [_edge(text) for text in given["deps"]]
    if "metadata" in given:
        given["metadata"] = metadata_object(given["metadata"])
    return given


def _edge(text: str) -> tuple[str, str]:
    kind, colon, target = text.partition(":")
    return (kind, target) if colon and kind != "external" else ("blocks", text)


def metadata_object(text: str) -> Document:
    try:
        value = quickjson.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InvalidInput(
            "--metadata is not a JSON object", """Write it like '{"team": "web"}'."""
        )
    return value


def none_found(app: App, what: str) -> str:
    """What to say for an empty list. An empty tracker may only be one that has not synced."""
    if app.reader.is_empty():
        return (
            "This clone has no issues. `git beads sync` gets the remote's; "
            "`git beads create TITLE` makes one."
        )
    return what


def program() -> str | None:
    """Where a git hook can find us when PATH does not say."""
    path = os.path.join(os.path.dirname(sys.executable), "git-beads")
    started_as = os.path.abspath(sys.argv[0])
    found = (p for p in (path, started_as) if p.endswith("beads") and os.access(p, os.X_OK))
    return next(found, None)


def in_bulk(
    app: App, ids: list[str], where: str | None, dry_run: bool, change: Callable[[], list[Issue]]
) -> list[Issue]:
    """Make a change that takes the options of BULK."""
    if not ids and where is None:
        raise UsageError("missing argument 'ID...'", "Name the issues, or give --where QUERY.")
    if not dry_run:
        return change()
    with app.tracker.rehearsal():
        return change()
