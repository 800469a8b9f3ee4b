"""`demo`: a tour, on throwaway repositories."""

from __future__ import annotations

from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command


@command(Option("keep", kind=bool, help="Leave the repositories in place, to look around in."))
def demo(app: App, keep: bool) -> Result:
    """Watch agents plan, sync, recover and land work.

    It runs real commands in throwaway repositories, and needs no network.

    Examples:
      git beads demo
    """
    from gitbeads.cli.tour import play

    steps = play(keep=keep, quiet=app.json)
    return Result(steps, lambda _: [])


COMMAND = demo
