"""The store as JSONL, Markdown or CSV. JSONL has the same bytes on every clone."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from blake3 import blake3

from gitbeads import files
from gitbeads.engine import keys
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, InvalidInput, NotAnExport, WouldLoseData
from gitbeads.formats import dialects, sources, withholding
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.report import ImportReport
from gitbeads.formats.tables import inert
from gitbeads.git import state
from gitbeads.git.repo import read_text
from gitbeads.index import documents, exported, listings, memories
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.issues.read import scope
from gitbeads.model import ids, times
from gitbeads.model.schema import FIELDS, LONG_TEXTS, PARENT, request_kind
from gitbeads.model.text import as_markdown, count, lines, some, to_json
from gitbeads.model.types import Document
from gitbeads.store.layout import JOURNAL, MEMORIES

_LONG_TEXT = (*LONG_TEXTS, "close_reason")
_COLUMNS = (*FIELDS, "closed_at", "close_reason", "labels", "parent", "depends_on", "_uid")


@dataclass
class ExportReport:
    path: str
    #: Deleted ones too, in JSONL.
    issues: int


def _chosen(db: Database, where: str | None) -> Selection:
    return Selection(db) if where is None else scope(db, {"where": where}, all=True)


def records(db: Database, where: str | None = None, *, notes: bool = True) -> Iterator[Document]:
    """Every issue by id, deleted ones too, the memories and the journal; or a query's issues."""
    yield from exported.issues(db, _chosen(db, where).rows("id"))
    if where is None:
        yield from memories.lines(db)
        yield from memories.note_lines(db) if notes else ()


def _live(found: Iterable[Document]) -> Iterator[Document]:
    """The work among them, for a file that people read."""
    live = (record for record in found if record.get("status", "tombstone") != "tombstone")
    return (record for record in live if not request_kind(record))


def _jsonl(found: Iterable[Document]) -> Iterator[str]:
    return (to_json(record) + "\n" for record in found)


def _markdown(found: Iterable[Document]) -> Iterator[str]:
    def quoted(text: str) -> str:
        return "".join(f"> {line}".rstrip().replace("<", "&lt;") + "\n" for line in lines(text))

    yield "# Issues\n"
    for issue in _live(found):
        yield f"\n## {as_markdown(issue['id'])} {as_markdown(issue['title'])}\n\n"
        facts = [f"P{issue['priority']}", issue["issue_type"], issue["status"]]
        facts += [f"{name}: {issue[name]}" for name in ("assignee", "due_at") if name in issue]
        facts += [f"label: {label}" for label in issue.get("labels", ())]
        facts += [f"{e['type']}: {e['depends_on_id']}" for e in issue.get("dependencies", ())]
        yield as_markdown(" · ".join(facts)) + "\n"
        for name in _LONG_TEXT:
            if isinstance(issue.get(name), str):
                yield f"\n**{name.replace('_', ' ').capitalize()}**\n\n{quoted(issue[name])}"
        for comment in issue.get("comments", ()):
            yield f"\n**Comment** by {as_markdown(comment['author'])}\n\n{quoted(comment['text'])}"


def _csv(found: Iterable[Document]) -> Iterator[str]:
    def row(cells: Iterable[object]) -> str:
        buffer = io.StringIO()
        csv.writer(buffer).writerow(inert("\n".join(lines(str(cell)))) for cell in cells)
        return buffer.getvalue()

    # The mark tells spreadsheets that this is UTF-8.
    yield "\ufeff" + row(_COLUMNS)
    for issue in _live(found):
        edges = [(edge["type"], edge["depends_on_id"]) for edge in issue.get("dependencies", ())]
        cells = issue | {
            "labels": ", ".join(map(_quoted, issue.get("labels", ()))),
            "parent": ", ".join(target for kind, target in edges if kind == PARENT),
            "depends_on": ", ".join(target for kind, target in edges if kind == "blocks"),
        }
        yield row(cells.get(name, "") for name in _COLUMNS)


def _quoted(label: str) -> str:
    return '"' + label.replace('"', '""') + '"' if re.search('[,;"]', label) else label


FORMATS: dict[str, Callable[[Iterable[Document]], Iterator[str]]] = {
    "jsonl": _jsonl,
    "markdown": _markdown,
    "csv": _csv,
}


def render(db: Database, format: str, where: str | None = None) -> Iterator[str]:
    if format not in FORMATS:
        raise InvalidInput(
            f"there is no format called {format!r}", f"Use one of: {', '.join(FORMATS)}, bd."
        )
    return FORMATS[format](records(db, where))


def write(
    db: Database,
    path: str,
    format: str | None,
    *,
    force: bool,
    given: Iterable[str] | None = None,
    where: str | None = None,
) -> ExportReport:
    """Replace a file with an export, atomically, unless that would lose what is in it.

    `given` lines are written in place of the format's own.
    """
    format = format or {".md": "markdown", ".csv": "csv"}.get(
        os.path.splitext(path)[1].lower(), "jsonl"
    )
    everything = _chosen(db, where)
    pieces = render(db, format, where) if given is None else given
    if not force and os.path.isfile(path):
        check_nothing_is_lost(db, path, format)
    files.replace(path, (piece.encode() for piece in pieces))
    return ExportReport(
        path,
        (everything if format == "jsonl" else everything.live()).count(),
    )


def check_nothing_is_lost(db: Database, path: str, format: str) -> None:
    report = ImportReport()
    data = files.read(path)
    found = dialects.read_file(data, report)
    # Our own headings may look like a plan's.
    is_ours = data.startswith(b"# Issues\n") and not re.search(rb"(?m)^[^>#\n]*\[.?\] ", data)
    if format != "jsonl" and not (found or is_ours):
        # Rows that somebody added to a sheet, or the tasks of a plan.
        with suppress(NotAnExport):
            found = [*sources.read(data, report := ImportReport(), name=path, date_order="dmy")]
    hint = f"Take them in with `git beads import {path}`, or use `export -o FILE --force`."
    if not report.ok and (found or format == "jsonl"):
        first = report.first_error
        raise WouldLoseData(
            f"{path} holds something that is not an issue (line {first.line}: {first.message})",
            "Mend it or choose another file, or replace it anyway with --force.",
        )
    updated: dict[str, int] = {}
    for name, uid, time in listings.change_times(db):
        updated[uid] = updated[name] = max(time, updated.get(name, time))
    remembered = {uid for kind in (MEMORIES, JOURNAL) for uid, _, _ in documents.records(db, kind)}
    lacking, newer = [], []
    for item in found:
        if not isinstance(item, Incoming):
            if item.uid not in remembered:
                lacking.append(f"the memory {item.key}" if item.key else "a note of the journal")
            continue
        held = updated.get(item.uid or item.name, updated.get(item.name))
        others = (ids.uid_for_name(item.name), *item.former, *item.twins)
        held = (
            next((updated[uid] for uid in others if uid in updated), None) if held is None else held
        )
        if held is None:
            lacking.append(item.name)
        elif (times.instant(item.values.get("updated_at")) or held) > held:
            newer.append(item.name)
    for names, what in ((lacking, "that the store lacks"), (newer, "newer than the store's")):
        if names:
            held_there = f"{count(len(names), 'record')} {what}: {some(names)}"
            raise WouldLoseData(f"{path} holds {held_there}", hint)


def _digest(path: str) -> str:
    return blake3(files.read(path)).hexdigest()


def refresh_export(space: Workspace, db: Database) -> None:
    """Rewrite the file that `export.path` names. A failure here never fails a change."""
    repo = space.repo
    if repo.worktree is None or space.repo.is_stealthy:
        return
    path = os.path.join(repo.worktree, repo.setting(keys.EXPORT))
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        # A file that is as we left it has nothing of its own, though it may be another branch's.
        stamp = state.EXPORTED.path(repo)
        is_ours = os.path.isfile(path) and read_text(stamp) == _digest(path)
        # The file is there to be committed, which would take ephemeral issues out of the clone.
        lasting = (record for record in records(db) if not record.get("ephemeral"))
        kept = withholding.without_held(space, read_text(path), map(to_json, lasting))
        write(db, path, "jsonl", force=is_ours, given=(f"{line}\n" for line in kept))
        os.makedirs(os.path.dirname(stamp), exist_ok=True)
        files.replace(stamp, [_digest(path).encode()])
    except BeadsError as error:
        space.notify(f"the export was not refreshed: {error.message}. {error.hint}")
    except OSError as error:
        space.notify(f"the export was not refreshed: {error}")
