"""Memory decay: choosing old issues, summarising them, and taking summaries back.

Summaries are made outside the write lock. One whose issue changes meanwhile simply never counts;
see model/summaries.py.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gitbeads.engine import keys
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, LostRace
from gitbeads.index import documents, listings, names
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.index.search import searchable
from gitbeads.model import limits, summaries, times
from gitbeads.model.schema import Issue
from gitbeads.model.text import to_json
from gitbeads.model.types import Document, Value
from gitbeads.planning import summarisers
from gitbeads.planning.extraction import extract

#: A summary that saves fewer characters than this is not worth the detail that it hides.
_WORTH = 100
_CHARS_PER_TOKEN = 4
_CHUNK = 2000


@dataclass
class CompactReport:
    """Sizes are characters of JSON, as a read gives it."""

    dry_run: bool = False
    compacted: int = 0
    size_before: int = 0
    size_after: int = 0
    #: An estimate, at four characters to a token.
    tokens_saved: int = 0
    #: Each with `id`, `title`, `summary`, `size_before` and `size_after`.
    issues: list[Document] = field(default_factory=list)
    #: How many old issues were left whole, by cause.
    skipped: dict[str, int] = field(default_factory=dict)

    def skip(self, cause: str) -> None:
        self.skipped[cause] = self.skipped.get(cause, 0) + 1


def candidates(
    space: Workspace,
    ids: Sequence[str] | None,
    *,
    days: int = limits.QUIET_DAYS,
    limit: int | None = None,
    force: bool = False,
) -> list[Document]:
    """What `compact` would take: each with its whole text, a `basis`, and the extracted summary."""
    shown = ("id", "title", "issue_type", "closed_at", "close_reason")
    return [
        {
            k: issue.fields[k]
            for k in (*shown, *summaries.TEXTS, *summaries.ENTRIES)
            if k in issue.data
        }
        | {"basis": summaries.basis(issue.fields), "summary": summary}
        for issue, summary in _choose(space, ids, days, limit, force, CompactReport())
    ]


def compact(
    space: Workspace,
    ids: Sequence[str] | None,
    *,
    days: int = limits.QUIET_DAYS,
    limit: int | None = None,
    force: bool = False,
    dry_run: bool = False,
) -> CompactReport:
    """Summarise these closed issues; by default, all that have been quiet for `days`."""
    report = CompactReport(dry_run)
    chosen = _choose(space, ids, days, limit, force, report)
    command = space.repo.setting(keys.COMPACT_COMMAND)
    if not command or dry_run:
        if command:
            space.notify("a dry run does not run compact.command; these summaries are extracted")
        return _keep(space, chosen, "extracted", report)
    written: list[tuple[Issue, str]] = []
    try:
        for issue, _ in chosen:
            written.append((issue, summarisers.ask(space, command, issue)))
            space.progress("Summarising", len(written), len(chosen))
    finally:  # what was paid for is kept
        _keep(space, written, "command", report)
    return report


def apply(
    space: Workspace,
    given: Sequence[Mapping[str, Value]],
    *,
    force: bool = False,
    dry_run: bool = False,
) -> CompactReport:
    """Keep summaries written elsewhere, all or none. Each has `id`, `summary` and maybe `basis`."""
    for number, item in enumerate(given, 1):
        if not isinstance(item, Mapping) or not isinstance(item.get("id"), str):
            raise InvalidInput(f"item {number} has no id", 'Write {"id": "…", "summary": "…"}.')

    def work(db: Database) -> list[tuple[Issue, str]]:
        issues = _named(db, [item["id"] for item in given], force)
        chosen = {}
        for issue, item in zip(issues, given, strict=True):
            if item.get("basis") not in (None, summaries.basis(issue.fields)):
                raise LostRace(
                    f"{issue.id} has changed since its summary was written; nothing was applied",
                    f"Read it again with `git beads compact --candidates {issue.id} --json`.",
                )
            chosen[issue.uid] = issue, summarisers.checked(issue, item.get("summary"))
        return list(chosen.values())

    return _keep(space, space.read(work), "agent", CompactReport(dry_run))


def restore(space: Workspace, ids: Sequence[str] | None, *, dry_run: bool = False) -> list[Issue]:
    """Show these issues whole again, or with None all. Only naming them compacts them anew."""

    def find(db: Database) -> list[Issue]:
        if ids is None:
            uids = [uid for uid, _, _ in documents.records(db, summaries.KIND)]
            rows = Selection(db).one_of("uid", uids).rows("id") if uids else []
        else:
            rows = list(dict.fromkeys(names.resolve(db, name) for name in ids))
        return documents.load(db, rows)

    found = []
    for issue in space.read(find):
        if issue.data.pop("compaction", None):
            found.append(issue)
        elif ids is not None:
            space.notify(f"{issue.id} was not compacted")
    if not dry_run:
        _write(space, "Restore the text of", [(issue, {"restored": True}) for issue in found])
    return found


def _choose(
    space: Workspace,
    ids: Sequence[str] | None,
    days: int,
    limit: int | None,
    force: bool,
    report: CompactReport,
) -> list[tuple[Issue, str]]:
    limits.check_count("number of days", days)
    limits.check_count("limit", limit)

    def work(db: Database) -> list[tuple[Issue, str]]:
        report.skipped.clear()
        chosen = []
        found = _old(db, days, force, report) if ids is None else _named(db, ids, force)
        for issue in dict.fromkeys(found):
            summary = extract(issue)
            before, after = _sizes(issue, _register(issue, summary, "extracted"))
            if before - after >= _WORTH or (ids and force):
                chosen.append((issue, summary))
            else:
                report.skip("short")
            if len(chosen) == (limit or -1):
                break
        return chosen

    return space.read(work)


def _old(db: Database, days: int, force: bool, report: CompactReport) -> Iterator[Issue]:
    before = max(0, times.now() - days * times.DAY)
    quiet = Selection(db).work().at_rest_since(before)
    if not (rows := quiet.rows("oldest")):
        return
    protection = _protection(db)
    restored = {
        uid
        for uid, _, record in documents.records(db, summaries.KIND)
        if record.get("summary") == {"restored": True}
    }
    for start in range(0, len(rows), _CHUNK):
        for issue in documents.load(db, rows[start : start + _CHUNK]):
            if cause := protection(issue):
                report.skip(cause)
            elif not force and ("compaction" in issue.data or issue.uid in restored):
                report.skip("restored" if issue.uid in restored else "compacted")
            else:
                yield issue


def _named(db: Database, ids: Sequence[str], force: bool) -> list[Issue]:
    issues = documents.load(db, [names.resolve(db, name) for name in ids])
    protection = _protection(db)
    for issue in issues:
        if issue.status != "closed" or issue.pinned:
            state = "pinned" if issue.pinned else issue.status.replace("tombstone", "deleted")
            raise InvalidInput(
                f"{issue.id} is {state}; nothing was compacted",
                "Only closed issues that are not pinned can be.",
            )
        if not force and protection(issue):
            raise InvalidInput(
                f"unfinished work points to {issue.id}; nothing was compacted",
                "Leave it out, or compact it anyway with --force.",
            )
    return issues


def _protection(db: Database) -> Callable[[Issue], str]:
    """Why an issue must stay whole: it is pinned, or unfinished work links to it or names it."""
    linked = listings.targets_of_unfinished(db)
    mentioned: set[str] = set()
    for doc in listings.unfinished_documents(db):
        words = re.findall(r"[\w.-]+", "\n".join(searchable(doc)))
        mentioned.update(word.strip(".-") for word in words if "-" in word)

    def cause(issue: Issue) -> str:
        if issue.pinned:
            return "pinned"
        return "referenced" if issue.uid in linked or issue.id in mentioned else ""

    return cause


def _register(issue: Issue, summary: str, source: str) -> Document:
    at = times.format_utc(times.now() // times.SECOND * times.SECOND)
    return {"text": summary, "source": source, "at": at, "basis": summaries.basis(issue.fields)}


def _sizes(issue: Issue, register: Document) -> tuple[int, int]:
    whole = {name: value for name, value in issue.data.items() if name != "compaction"}
    compaction = summaries.compaction(whole, {"summary": register})
    return len(to_json(whole)), len(to_json(summaries.brief(whole | {"compaction": compaction})))


def _keep(
    space: Workspace, chosen: list[tuple[Issue, str]], source: str, report: CompactReport
) -> CompactReport:
    registers = []
    for issue, summary in chosen:
        held = issue.data.get("compaction", {})
        if (held.get("summary"), held.get("source")) == (summary, source):
            report.skip("compacted")
            continue
        registers.append((issue, register := _register(issue, summary, source)))
        before, after = _sizes(issue, register)
        entry = {"id": issue.id, "title": issue.title, "summary": summary}
        report.issues.append(entry | {"size_before": before, "size_after": after})
        report.size_before += before
        report.size_after += after
    report.compacted = len(registers)
    report.tokens_saved = (report.size_before - report.size_after) // _CHARS_PER_TOKEN
    if not report.dry_run:
        _write(space, "Compact", registers)
    return report


def _write(space: Workspace, verb: str, registers: list[tuple[Issue, Document]]) -> None:
    def work(transaction: Transaction) -> None:
        for issue, register in registers:
            draft = transaction.draft(summaries.KIND, issue.uid)
            draft.set("summary", register)
            transaction.save(summaries.KIND, issue.uid, draft, f"{verb} {issue.id}")

    if registers:
        space.write(work)
