"""`export`: write the issues out."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.options import WHERE
from gitbeads.cli.spec import Option, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.text import count


@command(
    Option("output", "-o", "--output", metavar="FILE", help="Write to FILE, not to stdout."),
    Option("format", metavar="WORD", help="jsonl, markdown, csv or bd; else from FILE's name."),
    Option("force", kind=bool, help="Replace FILE even if it holds issues that the store lacks."),
    WHERE,
)
def export(
    app: App, output: str | None, format: str | None, force: bool, where: str | None
) -> Result:
    """Write the issues as JSONL, Markdown or CSV.

    JSONL is bd's format, sorted by id, with the same bytes on every clone. `--format bd`
    also keeps to the limits of `bd import`, for going back.

    Examples:
      git beads export -o issues.jsonl
      git beads export --format markdown
    """
    if output == "":
        raise UsageError("the name of the file is empty", "Give one, or leave out -o.")
    if output and output != "-":
        report = app.tracker.export(output, format, force=force, where=where)
        return Result(
            report, lambda style: [style(f"Wrote {count(report.issues, 'issue')} to {output}")]
        )
    if app.json and format in (None, "jsonl"):
        return Result(app.tracker.export_records(where=where), lambda _: [])
    text = app.tracker.export_text(format or "jsonl", where=where)
    return Result({"format": format, "text": text}, lambda _: text)


COMMAND = export
