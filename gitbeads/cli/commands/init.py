"""`init`: set a clone up."""

from __future__ import annotations

from collections.abc import Iterator

from gitbeads.cli.app import App
from gitbeads.cli.spec import Option, Result, command
from gitbeads.cli.style import Style
from gitbeads.errors import UsageError
from gitbeads.model.text import count


@command(
    Option("prefix", "-p", "--prefix", help="The start of new ids; by default, the folder's name."),
    Option("remote", metavar="NAME", help="The remote to sync with; by default, origin."),
    Option("stealth", kind=bool, help="Keep the issues to this clone: nothing is ever pushed."),
    Option("no_stealth", kind=bool, help="Turn stealth off."),
    Option(
        "isolate_branches",
        kind=bool,
        help="Keep each new branch's changes to it until it is merged.",
    ),
)
def init(
    app: App,
    prefix: str | None,
    remote: str | None,
    stealth: bool,
    no_stealth: bool,
    isolate_branches: bool,
) -> Result:
    """Start a tracker here, or adopt the remote's.

    It is safe to repeat. It pushes nothing, and touches no branch or file.

    Examples:
      git beads init
      git beads init --prefix app --remote origin
    """
    if stealth and no_stealth:
        raise UsageError("--stealth and --no-stealth contradict each other", "Give one.")
    report = app.tracker.init(
        prefix=prefix, remote=remote, stealth=stealth or (False if no_stealth else None)
    )
    if isolate_branches:
        app.tracker.isolate_new_branches()

    def text(style: Style) -> Iterator[str]:
        state = "Set up" if report.new else "Already set up"
        yield style(
            f"{state}: {count(report.issues, 'issue')}; new ids start with {report.prefix}-"
        )
        if isolate_branches:
            yield "Every new branch is isolated: its issues join the rest when its code is merged."
        if report.remote:
            yield style(
                f"Remote: {report.remote}. Nothing was sent. The issues go there with the next "
                "sync, `git push` or claim, and by themselves with a question or other news."
            )
        elif report.stealth:
            yield "Remote: none (stealth). The issues stay in this clone."
        else:
            yield "Remote: none. Choose one later with `git beads init --remote NAME`."

    return Result(report, text)


COMMAND = init
