"""`hooks`: the git hooks, and what they and the agent hosts call."""

from __future__ import annotations

import os

from gitbeads.cli.app import App
from gitbeads.cli.options import program
from gitbeads.cli.spec import Argument, Group, Result, command
from gitbeads.errors import BeadsError
from gitbeads.model import hook_calls
from gitbeads.model.text import to_json


@command()
def install(app: App) -> Result:
    """Install the git hooks, beside any that exist.

    Examples:
      git beads hooks install
    """
    report = app.tracker.install_hooks(program())
    folder, changed = report.folder, report.changed
    said = (
        f"Installed in {folder}: {', '.join(changed)}"
        if changed
        else "The hooks were already installed."
    )
    return Result(report, lambda style: [style(said)])


@command()
def uninstall(app: App) -> Result:
    """Put the git hooks back as they were.

    `up` then leaves them alone.

    Examples:
      git beads hooks uninstall
    """
    report = app.tracker.uninstall_hooks()
    changed = report.changed
    said = (
        f"Removed ours from: {', '.join(changed)}" if changed else "No hook of ours was installed."
    )
    return Result(report, lambda style: [style(said)])


@command(Argument("name"), Argument("arguments", "ARGUMENT", many=True, required=False))
def run(app: App, name: str, arguments: list[str]) -> Result:
    """Do our part of a git hook.

    Call this from a hook manager's config, in place of `hooks install`. It fails only to stop
    a push that would publish a credential with the issues.

    Examples:
      git beads hooks run post-merge
    """
    refusal, app.is_read = "", False
    try:
        # A hook manager's input may be meant for another command, or may never end.
        is_ours = os.environ.get(hook_calls.CALLER) == hook_calls.VERSION
        stdin = os.fsdecode(app.read_bytes("-")) if is_ours else ""
        refusal = app.tracker.run_git_hook(name, arguments, stdin)
    except (BeadsError, OSError) as error:
        app.warn(f"gitbeads skipped its {name} hook: {error}")
    if refusal:
        app.warn(f"gitbeads stopped this push: {refusal}")
    return Result({}, lambda _: [], exit_code=hook_calls.REFUSAL if refusal else 0)


@command(Argument("host"), Argument("scope", required=False))
def agent(app: App, host: str, scope: str | None) -> Result:
    """Answer an agent host's hook.

    `setup` has the host call this, with the event on stdin. It never fails.

    Examples:
      echo '{"hook_event_name": "SessionStart"}' | git beads hooks agent claude
    """
    from gitbeads.hosts import hook

    reply = hook.reply(host, scope)
    return Result(reply, lambda _: [to_json(reply, ascii_only=True)])


COMMAND = Group(
    """Install or remove the git hooks.

    They send the issues along with a push, take in what a pull brought, keep the export current,
    and add the `Bead:` trailer where that is on.

    Examples:
      git beads hooks install
    """,
    {"install": install, "uninstall": uninstall, "run": run, "agent": agent},
)
