"""`diff`: what changed between two moments."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitbeads.cli import changes, render
from gitbeads.cli.app import App
from gitbeads.cli.options import LIMIT
from gitbeads.cli.spec import Argument, Option, Result, command
from gitbeads.model.limits import check_count
from gitbeads.model.schema import Issue
from gitbeads.model.text import as_markdown

_HEADINGS = {"feature": "Features", "bug": "Bug fixes", "story": "Stories", "task": "Tasks"}


@command(
    Argument("old", "REV"),
    Argument("new", "REV", required=False),
    Option("notes", kind=bool, help="Release notes in Markdown: all the finished work, by type."),
    LIMIT,
)
def diff(app: App, old: str, new: str | None, notes: bool, limit: int | None) -> Result:
    """Show what changed since a commit or a date.

    A REV is a commit of the issues, a commit of the code, or a date. The second is now, unless
    given.

    Examples:
      git beads diff yesterday
      git beads diff -2d
      git beads diff refs/beads/main~2 refs/beads/main
      git beads diff yesterday --notes
    """
    old, new = old.strip(), new and new.strip()
    if notes:
        check_count("limit", limit)
        done = app.tracker.finished(old, new)
        issues, more = done[: limit or None], len(done) - (limit or len(done))
        return Result(
            issues, lambda style: [*map(style, _notes(issues, old, new)), *render.rest(style, more)]
        )
    found = app.tracker.diff(old, new)
    most = app.page(limit)["limit"] or None
    return Result(
        found[:most], lambda style: changes.lines(style, found, most) if found else ["No changes."]
    )


def _entry(issue: Issue) -> str:
    """A title that starts as a list does stays a title."""
    title = re.sub(r"^(\d*)([-+.)] )", r"\1\\\2", as_markdown(issue.title))
    return f"- {title} ({as_markdown(issue.id)})"


def _notes(issues: list[Issue], old: str, new: str | None) -> Iterator[str]:
    yield "# Changes " + as_markdown(f"from {old} to {new}" if new else f"since {old}")
    by_type: dict[str, list[Issue]] = {name: [] for name in _HEADINGS}
    for issue in issues:
        by_type.setdefault(issue.issue_type, []).append(issue)
    for name, alike in by_type.items():
        if alike:
            yield from ("", f"## {as_markdown(_HEADINGS.get(name) or name.capitalize() + 's')}", "")
            yield from map(_entry, alike)
    if not issues:
        yield from ("", "No work was finished.")


COMMAND = diff
