"""`import`: read an export."""

from __future__ import annotations

import os

from gitbeads.cli import output
from gitbeads.cli.app import TEXT_LIMIT, App
from gitbeads.cli.options import ENCODING
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import ImportChange

#: Problems of each severity that are shown as text.
_SHOWN = 20
#: What a dry run shows of a new issue.
_SUMMARY = ("status", "priority", "assignee", "parent", "blocked_by")
_USUAL = ".beads/issues.jsonl"


@command(
    Argument("file", required=False),
    Option("input", "-i", "--input", hidden=True, help="The file, as an option."),
    Option("dry_run", kind=bool, help="Say what would change, and change nothing."),
    Option("overwrite", kind=bool, help="Take the file's values even where they are not newer."),
    Option("unsure", metavar="WORD", help="same or new: what a plan's doubtful tasks are."),
    Option("format", metavar="WORD", help="jsonl, csv or markdown; by default, from the content."),
    Option("date_order", metavar="ORDER", help="dmy, mdy or ymd, for dates such as 03/04/25."),
    ENCODING,
    Option("sheet", metavar="NAME", help="Of a workbook; by default, the one most like issues."),
    Option(
        "pairs", "--map", kind=tuple, metavar="THEIRS=OURS", help="What a column or a word means."
    ),
)
def import_issues(
    app: App,
    file: str | None,
    input: str | None,
    dry_run: bool,
    overwrite: bool,
    pairs: list[str],
    **reading: str | None,
) -> Result:
    """Merge issues from another tracker, a sheet or a checklist.

    It reads bd's JSONL and ours; CSV, .xlsx and .ods; the exports of GitHub, GitLab, Jira, Linear,
    Asana and Trello; Task Master's tasks.json; Ralph's prd.json; a Backlog.md folder; and plans
    in Markdown, as `plan` does.
    An old file rolls nothing back, and issues that it lacks stay. A bad line is named, the rest
    is imported, and the exit code is 1. Without FILE it reads what is piped in, or else
    .beads/issues.jsonl.

    Examples:
      git beads import .beads/issues.jsonl --dry-run
      git beads import jira.csv --date-order dmy
      git beads import TODO.md
      gh issue list --json number,title,body,state,labels,url,updatedAt | git beads import -
    """
    if wrong := [pair for pair in pairs if not all(pair.rpartition("="))]:
        raise UsageError(f"{wrong[0]!r} is not a pair", "Write it like --map 'État=status'.")
    mapping = {theirs.strip(): ours.strip() for theirs, ours in (p.rsplit("=", 1) for p in pairs)}
    path = file or input
    source = path if path and path != "-" else _unnamed_source(app, path)
    report = app.tracker.import_issues(
        source, dry_run=dry_run, overwrite=overwrite, mapping=mapping, **reading
    )
    for severity in ("notice", "error"):
        problems = [problem for problem in report.problems if problem.severity == severity]
        for problem in problems[:_SHOWN]:
            place = f"line {problem.line}" if problem.line else ""
            place += f" ({problem.id})" if problem.id else ""
            skipped = " skipped" if severity == "error" else ""
            app.warn(f"{place.strip()}{skipped}: {problem.message}" if place else problem.message)
        if len(problems) > _SHOWN:
            app.warn(f"{count(len(problems) - _SHOWN, 'more ' + severity)}; --json lists them all")

    if report.unknown:
        app.warn(
            "these columns or keys were not understood, and are only kept: "
            f"{one_line(', '.join(report.unknown), 400)}; see --map"
        )
    said = f"{report.created} created, {report.updated} updated, {report.unchanged} unchanged"
    if report.notes:
        said += f"; {count(report.notes, 'note')} of the journal"
    if report.memories:
        said += f"; {count(report.memories, 'memory', 'memories')}"
    if report.repeats:
        said += f"; {count(report.repeats, 'repeat')}"
    if report.skipped:
        said += f"; {count(report.skipped, 'line')} skipped"
    if dry_run:
        said += " (dry run: nothing was changed)"
    depths: dict[str, int] = {}
    for change in report.changes if report.waves else ():
        parents = change.fields.get("parent", (None, None))[1] or [""]
        depths[change.id] = depths.get(parents[0], -1) + 1
    lines = ["  " * depths.get(one.id, 0) + _described(one) for one in report.changes[:TEXT_LIMIT]]
    if (more := len(report.changes) - TEXT_LIMIT) > 0:
        lines.append(f"and {count(more, 'more issue')}; --json lists them all")
    for number, wave in enumerate(report.waves[:TEXT_LIMIT] if dry_run else (), 1):
        lines.append(f"Wave {number}: {one_line(', '.join(wave), 400)}")
    rare = ("unknown", "changes", "waves", "skipped", "repeats")
    data = {key: value for key, value in output.plain(report).items() if value or key not in rare}
    return Result(data, lambda style: map(style, [*lines, said]), 0 if report.ok else 1)


def _described(change: ImportChange) -> str:
    def shown(value: object) -> str:
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        return "none" if value is None else one_line(text, 40)

    fields = change.fields
    if change.action == "create":
        facts = [f"{name} {shown(fields[name][1])}" for name in _SUMMARY if name in fields]
    else:
        facts = [f"{name} {shown(old)} -> {shown(new)}" for name, (old, new) in fields.items()]
    return f"{change.action} {change.id} {one_line(change.title, 60)} ({'; '.join(facts)})"


def _unnamed_source(app: App, path: str | None) -> str | bytes:
    piped = app.read_bytes("-") if path or not os.isatty(0) else b""
    if path or piped:
        return piped
    if not os.path.exists(_USUAL):
        raise UsageError(
            f"no file was named, and there is no {_USUAL}", "Run `git beads import FILE`."
        )
    return _USUAL


COMMAND = import_issues
