"""Our `bd`, the files that the real one leaves, and the rules of its importer."""

import json
import re
import sqlite3
from contextlib import closing

from support import jsonl, run


class Bd:
    """The `bd` that `setup bd` installs, run in one repository."""

    def __init__(self, repo, folder):
        self.repo = repo
        self.program = repo.api.setup_bd(str(folder)).program

    def __call__(self, *words, **options):
        return run(self.repo.path, self.program, *words, **options)

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options).stdout)

    def ids(self, *words):
        return [issue["id"] for issue in self.json(*words)]


def leave(repo, name, *content):
    """Put text, or records, into a file of `.beads`."""
    path = repo.path / ".beads" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content[0] if content and isinstance(content[0], str) else jsonl(*content))
    return path


def lines_of(path):
    records = map(json.loads, path.read_text().splitlines())
    return {record.get("id") or record["key"]: record for record in records}


#: The tables of bd 0.47 that hold data, with some of their columns.
_TABLES = """
CREATE TABLE issues (
    id TEXT PRIMARY KEY, content_hash TEXT DEFAULT 'f00', title TEXT, description TEXT DEFAULT '',
    status TEXT DEFAULT 'open', priority INTEGER DEFAULT 2, issue_type TEXT DEFAULT 'task',
    assignee TEXT, estimated_minutes INTEGER, created_at DATETIME DEFAULT '2025-03-01 00:00:00',
    updated_at DATETIME DEFAULT '2025-03-01 00:00:00', closed_at DATETIME, close_reason TEXT,
    deleted_at DATETIME, ephemeral INTEGER DEFAULT 0, pinned INTEGER DEFAULT 0,
    work_type TEXT DEFAULT 'mutex', source_repo TEXT DEFAULT '.', timeout_ns INTEGER, waiters TEXT);
CREATE TABLE dependencies (
    issue_id TEXT, depends_on_id TEXT, type TEXT DEFAULT 'blocks', created_by TEXT DEFAULT 'ann',
    created_at DATETIME DEFAULT '2025-03-01 00:00:00', metadata TEXT DEFAULT '{}');
CREATE TABLE labels (issue_id TEXT, label TEXT);
CREATE TABLE comments (
    id INTEGER PRIMARY KEY, issue_id TEXT, author TEXT, text TEXT, created_at DATETIME);
CREATE TABLE config (key TEXT PRIMARY KEY, value TEXT);
"""


def sqlite_store(repo, statements):
    """An open database whose rows are still in its write-ahead log, as under bd's daemon."""
    (repo.path / ".beads").mkdir(exist_ok=True)
    db = sqlite3.connect(repo.path / ".beads" / "beads.db")
    db.executescript(f"PRAGMA journal_mode = WAL; {_TABLES} {statements}")
    return closing(db)


_STATUSES = {"open", "in_progress", "blocked", "deferred", "closed", "pinned", "hooked"}
_TYPES = {"bug", "feature", "task", "epic", "chore", "decision", "message", "molecule", "gate"}
_TYPES |= {"spike", "story", "milestone", "event"}
_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"
_TEXTS = ("description", "design", "acceptance_criteria", "notes", "close_reason")
_NAMES = ("id", "assignee", "owner", "created_by", "external_ref", "sender")


def broken_rules(line, custom=()):
    """Why `bd import` 1.0 would refuse this line, and with it the whole file."""
    issue = json.loads(line)
    if issue.get("_type") == "memory":
        return []

    def fits(value, size):
        return isinstance(value, str) and len(value.encode()) <= size

    edges, comments = issue.get("dependencies", []), issue.get("comments", [])
    moments = [
        value
        for part in (issue, *edges, *comments)
        for key, value in part.items()
        if key in ("created_at", "updated_at", "closed_at", "compacted_at", "due_at", "defer_until")
    ]
    rules = {
        "times": all(re.fullmatch(_TIME, str(moment)) for moment in moments),
        "numbers": all(type(issue.get(k, 0)) is int for k in ("timeout", "compaction_level")),
        "case": not {key.lower() for key in issue if key != key.lower()} & {"title", "timeout"},
        "edge metadata": all(isinstance(edge.get("metadata", ""), str) for edge in edges),
    }
    if issue["status"] != "tombstone":
        rules |= {
            "title": issue["title"] and fits(issue["title"], 500),
            "priority": issue["priority"] in range(5),
            "status": issue["status"] in {*_STATUSES, *custom},
            "type": issue["issue_type"] in {*_TYPES, *custom},
            "estimate": 0 <= issue.get("estimated_minutes", 0) < 2**31,
            "closed_at": (issue["status"] == "closed") == ("closed_at" in issue),
            "wisp": not (issue.get("ephemeral") and issue.get("no_history")),
            "texts": all(fits(issue.get(name, ""), 65535) for name in _TEXTS),
            "names": all(fits(issue.get(name, ""), 255) for name in _NAMES),
            "labels": all(fits(label, 255) for label in issue.get("labels", [])),
            "comments": all(fits(c["text"], 65535) and fits(c["author"], 255) for c in comments),
            "edges": all(fits(edge["type"], 32) for edge in edges),
            "one edge a pair": len({edge["depends_on_id"] for edge in edges}) == len(edges),
        }
    return [name for name, holds in rules.items() if not holds]


def through_bd(record):
    """A line as bd 1.0 exports it after importing it: only its own fields, and its own ids."""
    known = (*_TEXTS, *_NAMES, "title", "status", "priority", "issue_type", "metadata", "labels")
    known += ("created_at", "updated_at", "closed_at", "due_at", "defer_until", "dependencies")
    issue = {"_type": "issue"} | {key: record[key] for key in known if key in record}
    if "dependencies" in issue:
        theirs = {"created_by": "bob", "metadata": "{}"}
        issue["dependencies"] = [edge | theirs for edge in issue["dependencies"]]
    comments = [c | {"id": f"0000-{n}"} for n, c in enumerate(record.get("comments", []))]
    return issue | {"comment_count": len(comments)} | ({"comments": comments} if comments else {})
