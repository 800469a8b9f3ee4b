"""`setup bd`."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator

from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import UsageError


@command(
    Option("folder", "--dir", metavar="DIR", help="Where to put it; by default, ~/.local/bin."),
    Option("force", kind=bool, help="Even if that shadows a real bd."),
    Option("check", kind=bool, help="Change nothing; exit with 1 if it is not installed."),
    Option("remove", kind=bool, help="Take it away, and put back any bd that it replaced."),
)
def setup_bd(app: App, folder: str | None, force: bool, check: bool, remove: bool) -> Result:
    """Install a `bd` command that uses this tracker.

    Prompts, scripts, beads-mcp and beads-ui then work as they did. It also provides the .beads
    folder that those look for, which git ignores and which holds no issues.

    Examples:
      git beads setup bd
      git beads setup bd --dir ~/bin --force
      git beads setup bd --remove
    """
    if check and remove:
        raise UsageError("--check and --remove contradict each other", "Give one.")
    report = app.tracker.setup_bd(folder, force=force, check=check, remove=remove)
    if remove:
        said = [f"Removed {path}" for path in report.changed] or ["There was nothing to remove."]
        return Result(report, lambda style: map(style, said))

    def text(style: Style) -> Iterator[str]:
        if not report.installed:
            yield "bd is not set up here. Run `git beads setup bd`."
            return
        yield style(f"{'Installed' if report.changed else 'Already installed:'} {report.program}")
        if not report.on_path:
            place, program = map(shlex.quote, (os.path.dirname(report.program), report.program))
            yield style(f'Your shell does not find it yet: export PATH={place}:"$PATH"')
            yield style(f"For the clients alone: export BD_BIN={program} BEADS_PATH={program}")
        if report.real:
            yield style(f"In projects without gitbeads data it runs the real bd, {report.real}.")

    return Result(report, text, 0 if report.installed else 1)


COMMAND = setup_bd
