"""`edit`: change text in an editor."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID
from gitbeads.cli.spec import Option, Result, command
from gitbeads.errors import UsageError
from gitbeads.model.types import Document

_FIELDS = {
    "title": "title",
    "description": "description",
    "design": "design",
    "acceptance": "acceptance_criteria",
    "notes": "notes",
}


@command(ID, *(Option(flag, kind=bool, help=f"Edit only the {flag}.") for flag in _FIELDS))
def edit(app: App, id: str, **chosen: bool) -> Result:
    """Edit an issue's text in git's editor.

    The first line is the title, and the rest is the description.

    Examples:
      git beads edit app-k3x9q2
      git beads edit k3x --notes
    """
    names = [_FIELDS[flag] for flag, wanted in chosen.items() if wanted]
    if len(names) > 1:
        raise UsageError("edit takes one field at a time", "Give one of those options.")
    issue = app.tracker.get(id)
    before = {
        name: issue.fields.get(name, "").strip("\n") for name in names or ("title", "description")
    }
    if not names:
        before["title"] = " ".join(before["title"].splitlines())

    def save(text: str) -> None:
        nonlocal issue
        parts = [text] if names else text.lstrip().partition("\n")[::2]
        after = dict(zip(before, (part.strip("\r\n") for part in parts), strict=True))
        # Only what was edited is written, so that changes made meanwhile to the rest stay.
        changes: Document = {name: new for name, new in after.items() if new != before[name]}
        old = {name: issue.fields.get(name, "") for name in changes}
        issue = app.tracker.update(issue.uid, based_on=old, **changes)

    app.tracker.edit_text("\n\n".join(before.values()) + "\n", save)
    return Result([issue], render.changed("Updated", [issue]))


COMMAND = edit
