"""`label`: add, remove and list labels."""

from __future__ import annotations

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import IDS
from gitbeads.cli.spec import Argument, Group, Result, command
from gitbeads.model.types import Document

_LABEL = Argument("label")


@command(IDS, _LABEL, batch=True)
def add(app: App, ids: list[str], label: str) -> Result:
    """Put a label on issues.

    Examples:
      git beads label add app-k3x9q2 backend
    """
    return _change(app, ids, label, "added")


@command(IDS, _LABEL, batch=True)
def remove(app: App, ids: list[str], label: str) -> Result:
    """Take a label off issues.

    Examples:
      git beads label remove app-k3x9q2 backend
    """
    return _change(app, ids, label, "removed")


@command()
def list_labels(app: App) -> Result:
    """List the labels, each with how many issues have it, closed ones too.

    Examples:
      git beads label list
    """
    counts = app.reader.labels()
    return Result(
        [{"label": label, "count": number} for label, number in counts.items()],
        lambda style: [f"{n:>6,}  {style(label)}" for label, n in counts.items()] or ["No labels."],
    )


def _change(app: App, ids: list[str], label: str, status: str) -> Result:
    change: Document = {"add_labels" if status == "added" else "remove_labels": [label]}
    issues = app.for_each(ids, lambda id: app.tracker.update(id, **change))
    data = [{"status": status, "issue_id": issue.id, "label": label} for issue in issues]
    return Result(data, render.changed("Updated", issues))


COMMAND = Group(
    """Add, remove or list labels.

    Examples:
      git beads label add app-k3x9q2 backend
    """,
    {"add": add, "remove": remove, "list": list_labels},
)
