"""`plan`: an epic from a file."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ENCODING, KEY
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import UsageError
from gitbeads.model.text import count


@command(
    Argument("file"),
    Option("variables", "--var", kind=tuple, metavar="K=V", help="A value for `{{K}}`."),
    KEY,
    Option("dry_run", kind=bool, help="Show the tree and the waves, and make nothing."),
    ENCODING,
)
def plan(
    app: App, file: str, variables: list[str], key: str | None, dry_run: bool, encoding: str | None
) -> Result:
    """Make an epic from a plan in Markdown, or a bd formula.

    A task is a heading such as `### Task 2`, or an item. Numbered tasks and phases follow one
    another, other items run side by side, and an indented item is a child.
    FILE may also be the name of a formula in .beads/formulas, or `-` for standard input.

    Examples:
      printf '# Release {{v}}\\n1. Build\\n2. Tag {{v}}\\n' > release.md
      git beads plan release.md --var v=1.2 --dry-run
    """
    if wrong := [text for text in variables if "=" not in text]:
        raise UsageError(f"{wrong[0]!r} gives no value", "Write it like `--var version=1.2`.")
    values = dict(text.split("=", 1) for text in variables)
    source = app.read_bytes(file) if file == "-" else file
    made = app.tracker.plan(source, values, key=key, dry_run=dry_run, encoding=encoding)
    by_id = {issue.id: issue for issue in made.issues}

    def text(style: Style) -> Iterator[str]:
        verb = "Would make" if dry_run else "Made"
        if made.epic.id in made.created:
            yield f"{verb} {render.line(style, made.epic)}, with {count(len(by_id), 'step')}"
        else:
            added = f"{verb.lower()} {count(len(made.created), 'more step')}"
            yield f"That key has {render.line(style, made.epic)} already; {added}"
        depths = {made.epic.id: 0}
        for issue in made.issues if dry_run else ():
            depths[issue.id] = depths.get(issue.parent, 0) + 1
            yield "  " * depths[issue.id] + render.line(style, issue)
        for number, wave in enumerate(made.waves, 1):
            yield style(f"Wave {number}", "bold")
            yield from ("  " + render.line(style, by_id[id]) for id in wave)

    data = {"epic": made.epic.data, "issues": [issue.data for issue in made.issues]}
    return Result(data | {"waves": made.waves, "created": made.created, "dry_run": dry_run}, text)


COMMAND = plan
