"""`why`: from a line of code to its reasons."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import LIMIT
from gitbeads.cli.spec import Argument, Result, command
from gitbeads.cli.style import Style
from gitbeads.model.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads import Story


@command(Argument("place", "FILE[:LINE]"), LIMIT)
def why(app: App, place: str, limit: int | None) -> Result:
    """Show the issues and decisions behind some code.

    It goes from `git blame` to the issues of those commits, and gives their design, their linked
    decisions, and what was tried and failed.

    Examples:
      git beads why README.md
      git beads why README.md:1-2
    """
    commits = app.tracker.why(place)
    has_lines = re.search(r":[\d-]+$", place)

    def text(style: Style) -> Iterator[str]:
        told = [c for c in commits if c["issues"] or has_lines][: app.page(limit)["limit"] or None]
        for commit in told:
            sha = style(commit["sha"][:10], "yellow")
            yield f"{sha} {render.when(commit['created_at'])} {style(commit['subject'])}"
            for issue in commit["issues"]:
                yield from _story(style, issue, "  ")
        if not any(commit["issues"] for commit in commits):
            yield "No commit there has an issue. See `git beads link`, and commits.trailer."
        elif len(commits) > len(told):
            yield style(f"... and {count(len(commits) - len(told), 'more commit')}", "dim")

    return Result(commits[: limit or None], text)


def _story(style: Style, issue: Story, lead: str) -> Iterator[str]:
    yield f"{lead}{style(issue['id'], 'cyan')} {style(issue['title'])} ({style(issue['status'])})"
    indent = " " * (len(lead) - len(lead.lstrip()) + 2)
    for key, label in (("description", "Why"), ("design", "Design"), ("close_reason", "Outcome")):
        if key in issue:
            yield f"{indent}{label}: {style(one_line(str(issue.get(key)), 300))}"
    for attempt in issue.get("failed_attempts", ()):
        yield f"{indent}{style('Failed:', 'red')} {style(one_line(attempt['text'], 300))}"
    for decision in issue.get("decisions", ()):
        yield from _story(style, decision, f"{indent}Decision ")


COMMAND = why
