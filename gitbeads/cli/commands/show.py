"""`show`: everything about an issue."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import IDS
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


@command(IDS, Option("full", kind=bool, help="The whole text of a compacted issue."))
def show(app: App, ids: list[str], full: bool) -> Result:
    """Show issues with their edges, comments and commits.

    Like every command, it takes any unambiguous start of an id, with or without the prefix.

    Examples:
      git beads show app-k3x9q2
      git beads show k3x --json
    """
    issues = [app.reader.get(id) for id in ids]

    def text(style: Style) -> Iterator[str]:
        for position, issue in enumerate(issues):
            yield from [""] if position else []
            yield from render.details(style, issue, full)
            if commits := issue.data.get("commits"):
                yield from ("", style("Commits", "bold"))
                yield from (f"  {line}" for line in render.commit_lines(style, commits))

    return Result([issue.data for issue in issues] if full else issues, text)


COMMAND = show
