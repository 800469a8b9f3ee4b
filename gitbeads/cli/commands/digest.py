"""`digest`: what the fleet did."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.model import tries
from gitbeads.model.text import as_markdown
from gitbeads.model.types import Value

_PARTS = ("closed", "dropped", "failed", "asked", "committed", "stuck", "tried")
#: Lines of text for all the lists together. Each list gets one at least.
_SCREEN = 40


@command(
    Option("since", metavar="DATE", help="From then on; by default, from the start of yesterday."),
    Option("markdown", kind=bool, help="Write Markdown, with every entry."),
)
def digest(app: App, since: str | None, markdown: bool) -> Result:
    """Say what each agent did, and where it is stuck.

    Examples:
      git beads digest --since yesterday
      git beads digest --since -12h --markdown
    """
    agents: list[Value] = app.tracker.digest("yesterday" if since is None else since)
    most = max(1, _SCREEN // (sum(bool(agent[p]) for agent in agents for p in _PARTS) or 1))

    def text(style: Style) -> Iterator[str]:
        for agent in agents:
            yield style(agent["actor"], "bold")
            for part in _PARTS:
                for place, entry in enumerate(agent[part][-most:]):
                    label = "" if place else f"{part} {len(agent[part])}"
                    yield f"  {style(label.ljust(13), 'dim')}{style(entry)}"
            if agent["cost"]["tries"]:
                yield f"  {style('in all'.ljust(13), 'dim')}{tries.in_words(agent['cost'])}"
        yield from () if agents else ["Nothing has happened."]

    def document(_: Style) -> Iterator[str]:
        yield "# Digest"
        for agent in agents:
            yield from ("", f"## {as_markdown(agent['actor'])}")
            for part in (part for part in _PARTS if agent[part]):
                yield from ("", f"**{part.capitalize()}**", "")
                yield from (f"- {as_markdown(entry)}" for entry in agent[part])
            if agent["cost"]["tries"]:
                yield from ("", f"In all: {tries.in_words(agent['cost'])}.")

    return Result(agents, document if markdown else text)


COMMAND = digest
