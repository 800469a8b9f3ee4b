"""`gate`: hold work up until something happens."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import render
from gitbeads.cli.app import App
from gitbeads.cli.options import ID, KEY, LIMIT, REASON
from gitbeads.cli.spec import Argument, Group, Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model.types import Value


@command(
    ID,
    Option("until", metavar="DATE", help="It opens at that time."),
    Option("merged", metavar="REV", help="It opens when that reaches the default branch."),
    Option("person", metavar="ACTOR", help="It is in their inbox until they open it."),
    Option("ci", metavar="NAME", help="A job opens it, with `gate open NAME`."),
    KEY,
    batch=True,
)
def add(app: App, id: str, **awaited: Value) -> Result:
    """Keep an issue out of `ready` until one thing happens.

    Examples:
      git beads gate add app-k3x9q2 --until +2d
    """
    gate = app.tracker.add_gate(id, **awaited)
    return Result(gate, lambda style: render.request(style, gate))


@command(Argument("id", "ID|NAME", names_issue=True), REASON, batch=True)
def open_gate(app: App, id: str, reason: str | None) -> Result:
    """Open a gate, or all that wait for a CI job.

    Examples:
      git beads gate add app-k3x9q2 --ci nightly
      git beads gate open nightly
    """
    gates = app.tracker.open_gate(id, reason)
    return Result(gates, lambda style: [t for gate in gates for t in render.request(style, gate)])


@command(LIMIT)
def list_all(app: App, limit: int | None) -> Result:
    """List the gates that are shut.

    Examples:
      git beads gate list
    """
    gates = app.tracker.gates()
    shown = gates[: app.page(limit)["limit"] or None]

    def text(style: Style) -> Iterator[str]:
        for gate in shown:
            said = f"holds {gate['issue_id']}: {gate['text']}"
            yield f"{style(gate['id'], 'cyan')} {style(said)}"
        yield from render.rest(style, len(gates) - len(shown)) if gates else ["No gate is shut."]

    return Result(shown, text)


COMMAND = Group(
    """Hold work up for a time, a merge, a person or a job.

    Examples:
      git beads gate list
    """,
    {"list": list_all, "add": add, "open": open_gate},
    default="list",
)
