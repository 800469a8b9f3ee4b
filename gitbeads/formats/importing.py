"""Merging the records of a file into the store, so that an old file rolls nothing back."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from gitbeads import files
from gitbeads.engine import refresh
from gitbeads.engine.start import default_prefix, start
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import LimitExceeded, NotAnExport, WouldLoseData
from gitbeads.formats import dialects, purged, remembered, sources
from gitbeads.formats.dialects import Incoming
from gitbeads.formats.matching import Matcher
from gitbeads.formats.plans import doubts, tasks
from gitbeads.formats.plans.following import Following
from gitbeads.formats.remembered import Memory
from gitbeads.formats.report import ImportChange, ImportReport
from gitbeads.index import queries, troubles
from gitbeads.issues import vocabulary
from gitbeads.model import ids, links, origins, schema, summaries, times
from gitbeads.model.claims import holder
from gitbeads.model.fields import Time
from gitbeads.model.records import Draft, latest, next_time, same, value_of, values
from gitbeads.model.schema import FIELDS
from gitbeads.model.secrets import out_of
from gitbeads.model.text import count, lines
from gitbeads.model.types import Document, Record, Uid, Value
from gitbeads.model.view import as_comment, issue_view, joined_notes
from gitbeads.store import known_secrets
from gitbeads.store.layout import ISSUES

ACTOR = origins.IMPORT
_APPEND_ONLY = ("comment/", "attempt/", links.COMMIT, links.FORMER_ID)
_CLEARED_SETS = ("label/", "dep/", "metadata/", "extra/")
_CLEARED = frozenset({*FIELDS, "closed", "metadata"} - {"id", "status", "created_at", "updated_at"})
#: Absence is itself an answer for these, so they are never gaps.
_STATE = ("status", "closed", "deleted")


def import_source(
    space: Workspace,
    source: str | os.PathLike[str] | bytes,
    *,
    dry_run: bool,
    overwrite: bool,
    unsure: str | None = None,
    format: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    mapping: Mapping[str, str] | None = None,
    sheet: str | None = None,
) -> ImportReport:
    doubts.require_answer(unsure)
    report = ImportReport(dry_run=dry_run)
    name = "the input" if isinstance(source, bytes) else os.fspath(source)
    found = sources.read(
        source if isinstance(source, bytes) else None if os.path.isdir(name) else files.read(name),
        report,
        name="" if isinstance(source, bytes) else name,
        format=format,
        prefix=space.read(vocabulary.prefix) if space.tips() else default_prefix(space),
        date_order=date_order,
        encoding=encoding,
        mapping=mapping,
        sheet=sheet,
    )
    planned = [item for item in found if isinstance(item, Incoming) and item.plan]
    if planned:
        tasks.note_file(space.repo, None if isinstance(source, bytes) else name, planned)
    if not found and not report.ok:
        first = report.first_error
        raise NotAnExport(
            f"{name} is not an export of issues (line {first.line}: {first.message})",
            "Give JSONL with an id and a title on each line, the JSON of `gh issue list`, CSV with "
            "a `title` column, or a Markdown checklist. Nothing was changed.",
        )
    return import_records(space, [*found], report, overwrite=overwrite, unsure=unsure)


def usual_prefix(found: list[Incoming | Memory]) -> str:
    """The prefix that most of these ids have."""
    prefixes = Counter(item.name.rpartition("-")[0] for item in found if isinstance(item, Incoming))
    return max(prefixes, key=prefixes.__getitem__, default="")


def import_records(
    space: Workspace,
    found: list[Incoming | Memory],
    report: ImportReport,
    *,
    overwrite: bool,
    unsure: str | None,
) -> ImportReport:
    """Merge parsed records in one commit. `report` holds what reading them found."""

    def work(transaction: Transaction) -> ImportReport:
        done = merge_records(transaction, found, report, overwrite=overwrite, unsure=unsure)
        _require_every_row(done)
        return done

    if report.dry_run:
        with space.writer.rehearse() as transaction:
            return work(transaction)
    if not found:
        _require_every_row(report)
        report.notice(None, "the file holds no issues")
        return report
    if not space.tips():
        start(space, usual_prefix(found)[:64])
        space.notify("started a tracker in this clone; `git beads sync` joins it with the remote's")
    return space.write(work)


def _require_every_row(report: ImportReport) -> None:
    """The one check, for every format, that no reader has lost a row without a word."""
    taken = report.created + report.updated + report.unchanged + report.memories + report.notes
    if lost := report.rows - taken - report.skipped - report.repeats:
        raise WouldLoseData(
            f"{count(report.rows, 'row')} were read, and {abs(lost):,} are not accounted for",
            "That is a fault of gitbeads; please report it with the file. Nothing was changed.",
        )


def merge_records(
    transaction: Transaction,
    found: list[Incoming | Memory],
    report: ImportReport,
    *,
    overwrite: bool = False,
    unsure: str | None = None,
) -> ImportReport:
    """The report is copied, since a transaction may be run again."""
    fresh = replace(report, problems=list(report.problems), changes=[])
    return _Import(transaction, fresh, overwrite, unsure).run(found)


class _Import:
    def __init__(
        self, transaction: Transaction, report: ImportReport, overwrite: bool, unsure: str | None
    ) -> None:
        self._transaction = transaction
        self._report = report
        self._overwrite = overwrite
        self._matcher = Matcher(transaction, report, overwrite)
        self._following = Following(
            transaction, self._matcher, report, overwrite=overwrite, unsure=unsure
        )
        self._now = times.now()
        self._purged = known_secrets.secrets(transaction.context.repo)
        #: The place in the file of each id that comes with no date.
        self._places: dict[str, int] = {}
        self._changes: list[tuple[int, ImportChange]] = []

    def run(self, found: list[Incoming | Memory]) -> ImportReport:
        transaction, report = self._transaction, self._report
        memories = {item.uid: item for item in found if isinstance(item, Memory)}
        issues = [item for item in found if isinstance(item, Incoming)]
        for item in (item for item in issues if not item.plan):
            self._matcher.reserve(item)
        for item in (item for item in self._place(issues) if not item.time):
            self._places.setdefault(item.name, len(self._places))
        # Every name is looked up now, as the index cannot be asked while it is being filled.
        for item in issues:
            for _, name, _ in item.edges:
                if not self._matcher.meant(name) and item.covers is not None:
                    message = f"there is no issue called {name}; the edge counts once there is"
                    report.notice(item.line, message, item.name)
        for memory in memories.values():
            remembered.merge(transaction, memory, report, self._purged, overwrite=self._overwrite)
        report.repeats += len(found) - len(issues) - report.memories - report.notes
        versions = self._matcher.versions
        # In the order of the tree, so that each shard is read once.
        with transaction.index.expecting(len(versions)):
            for done, uid in enumerate(sorted(versions), 1):
                self._issue(uid, [self._cleaned(version.whole()) for version in versions[uid]])
                transaction.context.progress("Importing", done, len(versions))
        for uid, some in versions.items():
            for summary in filter(None, (version.summary for version in some)):
                self._summary(uid, summary)
        transaction.index.link()
        self._name_loose_ends()
        report.changes = [change for _, change in sorted(self._changes, key=lambda pair: pair[0])]
        if self._purged:  # the readers quote the file
            report.problems[:] = [
                replace(one, message=out_of(self._purged, one.message)) for one in report.problems
            ]
        report.problems.sort(key=lambda problem: (problem.line is None, problem.line or 0))
        transaction.say(
            f"Import {count(report.created, 'new issue')}, and update {report.updated:,}"
        )
        return report

    def _place(self, issues: Iterable[Incoming]) -> Iterator[Incoming]:
        for plan, rows in groupby(issues, attrgetter("plan")):
            if plan:
                cleaned = [*map(self._cleaned, rows)]
                plan = purged.plan_without_secrets(plan, cleaned, self._purged)
                yield from self._following.place(plan, cleaned)
                continue
            for row in rows:
                self._matcher.place(row)
                yield row

    def _name_loose_ends(self) -> None:
        db, index, notice = self._transaction.db, self._transaction.index, self._report.notice
        touched = index.created | index.updated
        for waiting, dropped in troubles.freed_by_drops(db, touched):
            notice(None, f"it waits for {dropped}, which was closed without being done", waiting)
        for warning in refresh.tangles(index, queries.shared_names(db, touched)):
            notice(None, warning)

    def _cleaned(self, issue: Incoming) -> Incoming:
        cleaned = purged.without_secrets(issue, self._purged) if self._purged else issue
        if cleaned is not issue and cleaned != issue:
            self._report.notice(issue.line, "a secret that was purged is left out", issue.name)
        return cleaned

    def _issue(self, uid: Uid, versions: list[Incoming]) -> None:
        report = self._report
        stored = self._transaction.record(ISSUES, uid)
        draft = Draft(stored, 0, ACTOR)
        newest = max(versions, key=lambda version: (version.time, version.line))
        report.repeats += len(versions) - 1
        try:
            # Of versions with one time, the first applied wins, and that is the last in the file.
            for version in sorted(versions, key=lambda version: (version.time, -version.line)):
                self._apply(
                    uid,
                    draft,
                    version,
                    force=self._overwrite and version is newest,
                    quiet=version.time < newest.time,
                )
            changed = self._transaction.save(ISSUES, uid, draft, was_oversized=newest.is_oversized)
        except LimitExceeded as error:
            report.error(newest.line, error.message, newest.name)
            return
        if changed and report.dry_run:
            self._changes.append((newest.line, _change(uid, stored, draft.record)))
        if not stored:
            report.created += 1
        elif changed:
            report.updated += 1
        else:
            report.unchanged += 1

    def _apply(self, uid: Uid, draft: Draft, issue: Incoming, *, force: bool, quiet: bool) -> None:
        record = draft.record
        if force and issue.time <= latest(record) and _is_verdict(record):
            if bool(issue.values.get("closed")) != bool(value_of(record, "closed")):
                message = "it is a verdict on code, and an older file does not change that"
                self._report.notice(issue.line, message, issue.name)
            return
        wanted = self._wanted(record, issue)
        if issue.plan:
            wanted |= self._following.edges(uid)
        elif not (record and dialects.is_placeholder(issue.values)):
            wanted |= self._edges(record, issue)
        if whole := issue.covers is None:
            wanted |= _dated(record, wanted)
        agrees = _agrees if whole else _agrees_in_part
        changes = {
            key: value
            for key, value in wanted.items()
            if not record or not agrees(record, key, value)
        }
        if not whole and "closed" in changes:
            when = wanted.get("updated_at") or times.format_utc(times.now())
            held = value_of(record, "closed")
            dated = held if isinstance(held, dict) else {"at": when}
            changes["closed"] = dated | wanted["closed"]
        if record and "deleted" not in issue.values:
            changes |= dict.fromkeys(_omitted(record, wanted, issue.covers))
            if value_of(record, "deleted") is not None:
                if force or (issue.plan and schema.is_undone(record)):
                    changes["deleted"] = None
                elif not quiet:
                    self._report.notice(
                        issue.line,
                        "it is deleted here, and stays so; `git beads restore` brings it back",
                        issue.name,
                    )
                    quiet = True
        followed: Document = {}
        if issue.plan and record:
            changes, followed = self._following.edits(uid, record, wanted, changes)
        draft.time, draft.actor = issue.time, ACTOR

        if issue.time > latest(record):
            if changes and whole:
                changes["imported"] = issue.time
        elif force:
            draft.time, draft.actor = (
                next_time(record, times.now()),
                self._transaction.context.actor,
            )
            if changes.keys() - {"updated_at"}:
                changes["updated_at"] = times.format_utc(draft.time)
            else:
                changes = {}
        else:
            gaps = {
                key: value for key, value in changes.items() if _is_gap(record, key, issue.time)
            }
            # A file without dates cannot be newer, but a box that was ticked in it is news.
            is_ticked = "closed" in changes and "closed" not in record
            is_other = (changes.keys() - gaps.keys()) & {"title", "description"}
            if issue.twins and changes.get("assignee") and "assignee" not in gaps:
                is_other.add("assignee")  # it has no id, so it may be another's task of that name
            if is_ticked and not (whole or issue.time or is_other or issue.plan):
                followed["closed"] = changes["closed"]
            if followed:
                draft.time = next_time(record, times.now())
                gaps |= followed | {"updated_at": times.format_utc(draft.time)}
            differing = {key.partition("/")[0] for key in changes.keys() - gaps.keys()} - {
                "updated_at"
            }
            if differing and not quiet:
                cause = "which the plan did not set" if issue.plan else "but is not newer"
                self._report.notice(
                    issue.line,
                    f"differs in {', '.join(sorted(differing))}, {cause}; the stored "
                    "values were kept (--overwrite takes the file's)",
                    issue.name,
                )
            changes = gaps

        author = origins.PLAN if issue.plan and draft.time else ACTOR
        if not record:
            # Nothing to compare with, and reading has checked each value.
            record.update({key: (draft.time, author, value) for key, value in changes.items()})
            draft.changed += changes
            return
        editor = author if issue.plan else draft.actor
        for key, value in changes.items():
            # A run goes by these, so to force them in must not pass them off as the user's own.
            draft.actor = author if key.startswith(("assignee", *origins.WORDS)) else editor
            draft.set(key, value)
        if "notes" in changes:
            draft.clear("note/")

    def _wanted(self, record: Record, issue: Incoming) -> Document:
        """The registers as the file has them, but for the edges."""
        if record and dialects.is_placeholder(issue.values):
            return {
                key: issue.values[key] for key in ("deleted", "updated_at") if key in issue.values
            }
        wanted = _without_echoes(purged.with_stored_keys(dict(issue.values), record), record)
        if not record or (issue.uid and issue.covers is None):
            wanted["id"] = issue.name
        if not record:
            if issue.covers is not None:
                wanted = dialects.DEFAULTS | wanted
            # As if typed in the file's order, which `next` then follows.
            moment = self._now - len(self._places) + self._places.get(issue.name, 0)
            wanted.setdefault("updated_at", times.format_utc(moment))
            wanted.setdefault("created_at", wanted["updated_at"])
        return wanted

    def _edges(self, record: Record, issue: Incoming) -> Document:
        """An edge made before its target existed is stored under the uid of the name."""
        wanted = {}
        for kind, name, detail in issue.edges:
            targets = [*self._matcher.meant(name), ids.uid_for_name(name)]
            keys = [schema.edge_key(kind, target) for target in targets]
            for key in [key for key in keys if value_of(record, key)] or keys[:1]:
                wanted[key] = detail | {"id": name}
        return wanted

    def _summary(self, uid: Uid, summary: Document) -> None:
        """It counts only while the issue has the text that it was made from."""
        stored = self._transaction.record(summaries.KIND, uid)
        draft = Draft(stored, max(0, times.instant(summary["at"]) or 0), ACTOR)
        if draft.time > latest(stored) and out_of(self._purged, summary) == summary:
            draft.set("summary", summary)
            self._transaction.save(summaries.KIND, uid, draft)


def _without_echoes(wanted: Document, record: Record) -> Document:
    """Less the comments that are stored ones, with their times cut to seconds as for bd."""
    echoes = set()
    for key, entry in values(record).items():
        if key.startswith(("comment/", "attempt/")) and isinstance(entry, dict):
            time = times.instant(entry.get("created_at")) or 0
            if time % times.SECOND:
                said = as_comment(entry) if key.startswith("attempt/") else entry.get("text")
                echoes.add((str(entry.get("author")), str(said), time - time % times.SECOND))

    def is_echo(entry: Document) -> bool:
        return (
            str(entry.get("author")),
            entry["text"],
            times.instant(entry.get("created_at")),
        ) in echoes

    return {k: v for k, v in wanted.items() if not (k.startswith("comment/") and is_echo(v))}


def _is_verdict(record: Record) -> bool:
    details = value_of(record, "metadata/request")
    return isinstance(details, dict) and schema.judges_code(value_of(record, "issue_type"), details)


def _change(uid: Uid, before: Record, after: Record) -> ImportChange:
    def shown(record: Record) -> Document:
        doc, edges = issue_view(uid, record) if record else ({}, [])
        for edge in edges:
            name = {"blocks": "blocked_by", schema.PARENT: "parent"}.get(edge.kind, edge.kind)
            doc[name] = [*(held if isinstance(held := doc.get(name), list) else ()), edge.name]
        return doc | ({"comments": len(doc["comments"])} if "comments" in doc else {})

    old, new = shown(before), shown(after)
    fields = {key: (old.get(key), new.get(key)) for key in (*new, *old) if key != "updated_at"}
    differing = {key: pair for key, pair in fields.items() if pair[0] != pair[1]}
    return ImportChange(new["id"], new["title"], "update" if before else "create", differing)


def _dated(record: Record, wanted: Document) -> Document:
    """A closing or a deletion that the file gives no date, with the stored date or a new one."""
    dated = {}
    for key in schema.COMPOUNDS:
        if key in wanted and "at" not in wanted[key]:
            held = value_of(record, key)
            new = wanted.get("updated_at") or times.format_utc(times.now())
            if when := held.get("at") if isinstance(held, dict) else new:
                dated[key] = wanted[key] | {"at": when}
    return dated


def _agrees(record: Record, key: str, value: Value) -> bool:
    """Whether the store already says this, however it is spelled."""
    held = joined_notes(record) if key == "notes" else value_of(record, key)
    if held is None:
        return False
    if key.startswith(links.COMMIT) and isinstance(held, dict):
        return bool(held.get("removed")) == bool(value.get("removed"))
    if same(held, value) or key.startswith(_APPEND_ONLY):
        return True
    if key.startswith("dep/") and isinstance(held, dict):
        return same(_edge_metadata(held), _edge_metadata(value))
    if key in schema.COMPOUNDS and isinstance(held, dict):
        return same(*(side | {"at": times.instant(side.get("at"))} for side in (held, value)))
    return isinstance(FIELDS.get(key), Time) and times.instant(held) == times.instant(value)


def _agrees_in_part(record: Record, key: str, value: Value) -> bool:
    """As `_agrees`, allowing for what a table or a list cannot hold."""
    held = joined_notes(record) if key == "notes" else value_of(record, key)
    if (
        isinstance(held, str)
        and isinstance(value, str)
        and lines(held.strip()) == lines(value.strip())
    ):
        return True
    if key.startswith("dep/"):
        return held is not None
    if key in schema.COMPOUNDS and isinstance(held, dict):
        return _agrees(record, key, held | value)
    # A claim shows as a status and an assignee, and an export has them so.
    if key in ("status", "assignee") and (claim := holder(record)):
        return value in ("in_progress", claim.actor) or _agrees(record, key, value)
    return _agrees(record, key, value)


def _edge_metadata(edge: Document) -> Value:
    return None if edge.get("metadata") in ("", "{}", {}) else edge.get("metadata")


def _omitted(record: Record, wanted: Document, covers: frozenset[str] | None) -> list[str]:
    held = [key for key in values(record) if key in _CLEARED or key.startswith(_CLEARED_SETS)]
    held += ["notes"] if joined_notes(record) else []
    if covers is not None:
        sets = tuple(start for start in covers if start.endswith("/"))
        held = [key for key in held if key in covers or key.startswith(sets)]
    return [key for key in held if key not in wanted]


def _is_gap(record: Record, key: str, time: int) -> bool:
    """Never set, and not left out by a newer whole record, which would have cleared it."""
    if key in record or key in _STATE or (key == "notes" and joined_notes(record)):
        return False
    return key.startswith(_APPEND_ONLY) or time >= record.get("imported", (0,))[0]
