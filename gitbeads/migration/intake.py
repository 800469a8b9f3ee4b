"""Taking bd's issues, memories and settings into the store, in one commit."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import replace

from gitbeads import files
from gitbeads.engine import keys
from gitbeads.engine.start import start
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, FileError, NotAnExport
from gitbeads.formats import dialects, exporting, jsonl
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.importing import ACTOR, merge_records, usual_prefix
from gitbeads.formats.remembered import Memory
from gitbeads.formats.report import ImportReport, Problem
from gitbeads.git import state
from gitbeads.git.repo import read_text
from gitbeads.index import queries
from gitbeads.issues import vocabulary
from gitbeads.migration import advice, config, project, sources
from gitbeads.migration.project import Folder
from gitbeads.migration.reconciliation import Reconciliation, compare, tally
from gitbeads.migration.round_trip import Comparison
from gitbeads.migration.sources import Content, Source
from gitbeads.migration.stamps import signature
from gitbeads.model import ids, times
from gitbeads.model.text import count
from gitbeads.model.types import Document
from gitbeads.store.layout import MEMORIES

#: What the import says of a stale record. The comparison afterwards says it better.
_STALE = ("differs in ", "it is deleted here")


def migrate(space: Workspace, *, asked: bool) -> Reconciliation | None:
    folders = project.folders(space.repo)
    found = sources.find(space, folders)
    if not found and not any(folder.uses_dolt() or folder.config for folder in folders):
        return None
    if _is_our_own_export(space, folders, found):
        return None
    report = Reconciliation([source.label for source in found])
    readable = [source for source in found if asked or not source.outside]
    if not asked and read_text(_state_path(space)) == _state(space, folders, found):
        return report

    before = _signatures(found)
    contents = {}
    for source in found:
        problems = ImportReport()
        try:
            if source not in readable:
                raise FileError("it is outside this repository", "`git beads migrate` reads it.")
            contents[source.label] = source.read(problems)
        except BeadsError as error:
            report.complete = False
            report.differences.append(f"{source.label} was not read: {error.message}. {error.hint}")
        _note(report, source.label, problems.problems)
    report.sources = list(contents)
    failed = len(contents) < len(readable)
    start(space)
    if contents or not failed:
        report = space.write(lambda transaction: _take(transaction, folders, contents, report))
        report.read = bool(contents)
    report.advice += advice.gaps(space, folders, found)
    report.advice += advice.next_steps(space) if contents else ()
    # A source that failed is tried again next time, as is one that changed while it was read.
    if not failed and before == _signatures(found):
        with suppress(FileError):
            files.replace(_state_path(space), [_state(space, folders, found).encode()])
    return report


def _is_our_own_export(space: Workspace, folders: list[Folder], found: list[Source]) -> bool:
    """`export.path` may name the very file that bd would use."""
    path = os.path.normpath(space.repo.setting(keys.EXPORT))
    bare = all(folder.config == {} and not folder.metadata.get("database") for folder in folders)
    return bare and [source.label for source in found] == [path]


def _signatures(found: list[Source]) -> list[str]:
    """Not of a Dolt store, which may change just by being opened."""
    return [source.signature() for source in found if not source.is_dolt]


def _state_path(space: Workspace) -> str:
    return state.BD_SEEN.path(space.repo)


def _state(space: Workspace, folders: list[Folder], found: list[Source]) -> str:
    """Equal as long as there is nothing new to take in, and the store is not a new, empty one."""
    os.makedirs(os.path.dirname(_state_path(space)), exist_ok=True)
    seen = [f"{source.label} {source.signature()}" for source in found]
    seen += [signature(folder.join("config.yaml")) for folder in folders]
    tips = space.tips()
    return json.dumps([seen, space.overlay(tips), bool(tips) and space.read(queries.has_issues)])


def _note(report: Reconciliation, label: str, problems: list[Problem]) -> None:
    for problem in problems:
        place = [f"{label}, line {problem.line}"] if label and problem.line else [label]
        place += [problem.id or "", "skipped" if problem.severity == "error" else ""]
        report.differences.append(": ".join(filter(None, (*place, problem.message))))
        report.complete &= problem.severity != "error"


def _take(
    transaction: Transaction,
    folders: list[Folder],
    contents: dict[str, Content],
    so_far: Reconciliation,
) -> Reconciliation:
    report = replace(so_far, differences=list(so_far.differences), advice=[])
    theirs: list[Incoming | Memory] = []
    as_given: list[Incoming | Memory] = []
    settings: dict[str, str] = {}
    comparison = Comparison(
        transaction.db, (raw for content in contents.values() for _, raw in content.objects)
    )
    for label, content in contents.items():
        problems = ImportReport()
        objects = [*content.objects, *((0, raw) for raw in config.memories(content.config))]
        read = dialects.read_all(((n, comparison.incoming(raw)) for n, raw in objects), problems)
        theirs += read
        as_given += dialects.read_all(objects, ImportReport())
        _note(report, label, problems.problems)
        settings |= content.config
        if content.private:
            report.differences.append(
                f"{label}: {count(content.private, 'ephemeral issue')} left out, "
                "which bd keeps to one machine"
            )
    for folder in reversed(folders):
        settings |= folder.config or {}

    theirs, as_given = _in_one_sequence(theirs), _in_one_sequence(as_given)
    imported = merge(transaction, theirs)
    report.created, report.updated = imported.created, imported.updated
    report.unchanged = imported.unchanged
    _note(report, "", [p for p in imported.problems if not p.message.startswith(_STALE)])
    report.settings, unlike = config.adopt(transaction, settings, usual_prefix(theirs))
    stored = exporting.records(transaction.db, notes=False)
    ours = dialects.read_all(enumerate(stored), ImportReport())
    report.differences += unlike + compare(theirs, ours)
    report.in_bd, report.here = tally(as_given), tally(ours)
    return report


def _in_one_sequence(found: list[Incoming | Memory]) -> list[Incoming | Memory]:
    """Several sources as one file, less the deletions that bd itself has taken back since."""
    alive: dict[str, int] = {}
    for item in found:
        if isinstance(item, Incoming) and "deleted" not in item.values:
            alive[item.name] = max(item.time, alive.get(item.name, 0))
    return [
        replace(item, line=line)
        for line, item in enumerate(found, 1)
        if isinstance(item, Memory)
        or "deleted" not in item.values
        or item.time >= alive.get(item.name, 0)
    ]


def merge_objects(
    transaction: Transaction, objects: list[tuple[int, Document]], report: ImportReport
) -> ImportReport:
    """Import records that bd wrote, some of which may be echoes of ours."""
    comparison = Comparison(transaction.db, (raw for _, raw in objects))
    report = replace(report, problems=list(report.problems))
    found = dialects.read_all(((n, comparison.incoming(raw)) for n, raw in objects), report)
    return merge(transaction, found, report)


def merge(
    transaction: Transaction, found: list[Incoming | Memory], report: ImportReport | None = None
) -> ImportReport:
    """bd does not date its memories. One that nobody has touched here follows bd's text."""
    dated: list[Incoming | Memory] = []
    for item in found:
        if isinstance(item, Memory) and not item.time:
            record = transaction.record(MEMORIES, ids.uid_for_memory(item.key))
            time, actor, _ = record.get("value", (0, "", None))
            item = replace(item, time=time + 1) if actor == ACTOR else item
        dated.append(item)
    report = report or ImportReport()
    return merge_records(transaction, dated, report) if dated else report


def import_loosely(
    space: Workspace, data: bytes, *, dry_run: bool
) -> tuple[ImportReport, list[str]]:
    """Import as `bd import` does, where a line needs only a title. Also returns the file's ids."""
    report = ImportReport(dry_run=dry_run)
    objects = list(jsonl.read_objects(data, report))
    if not objects and not report.ok:
        raise NotAnExport("that is not an export of issues", "Give a JSONL file.")
    prefix = space.read(vocabulary.prefix)
    now = times.format_utc(times.now())
    for _, raw in objects:
        if "title" in raw and not raw.get("id"):
            uid = ids.random_uid()
            raw |= {"id": f"{prefix}-{ids.suffix(uid, len(objects))}", "_uid": uid}
            raw.setdefault("updated_at", now)
    if dry_run:
        with space.writer.rehearse() as transaction:
            done = merge_objects(transaction, objects, report)
    else:
        done = space.write(lambda transaction: merge_objects(transaction, objects, report))
    return done, [raw["id"] for _, raw in objects if "id" in raw]
