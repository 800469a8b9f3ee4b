"""`doctor`: check the set-up and the data."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli import output
from gitbeads.cli.app import App
from gitbeads.cli.options import program
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style


@command(Option("fix", kind=bool, help="Repair what can be repaired."))
def doctor(app: App, fix: bool) -> Result:
    """Check the set-up and the data; exit with 1 on a fault.

    Examples:
      git beads doctor --fix
    """
    findings = app.tracker.doctor(fix=fix, program=program())
    ok = all(finding.fixed for finding in findings)

    def text(style: Style) -> Iterator[str]:
        for f in findings:
            advice = "" if f.fixed else f". {f.advice or 'Run `git beads doctor --fix`.'}"
            mark = style("fixed", "green") if f.fixed else style("fault", "red")
            yield f"{mark} {style(f.message + advice)}"
        if ok:
            yield "All is well."

    return Result({"ok": ok, "findings": output.plain(findings)}, text, 0 if ok else 1)


COMMAND = doctor
