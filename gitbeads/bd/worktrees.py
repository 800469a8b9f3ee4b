"""`worktree`. Git's worktrees share their refs, so nothing is needed beyond git's own command."""

from __future__ import annotations

from dataclasses import asdict

from gitbeads.bd.context import Context, change, option, said, switch
from gitbeads.cli.spec import Argument, Command, Group, Result, command

_NAME = Argument("name")


@change(_NAME, option("--branch"))
def create(context: Context, name: str, branch: str | None) -> Result:
    """Add a worktree. It sees the same issues."""
    made = context.tracker.add_worktree(name, branch)
    return said([f"✓ Created worktree: {made.path}", f"  Branch: {made.branch}"], asdict(made))


@command()
def list_worktrees(context: Context) -> Result:
    """List the worktrees."""
    found = [asdict(one) | {"beads_state": "shared"} for one in context.tracker.worktrees()]
    return said(["{name} {path} {branch}".format(**one) for one in found], found)


@change(_NAME, switch("--force"))
def remove(context: Context, name: str, force: bool) -> Result:
    """Remove a worktree, and keep its branch. One with changed files needs --force."""
    path = context.tracker.remove_worktree(name, force=force).path
    return said([f"✓ Removed worktree: {path}"], {"removed": path})


@command()
def info(context: Context) -> Result:
    """Say which worktree this is."""
    main, *others = context.tracker.worktrees()
    for here in (one for one in others if one.path == context.tracker.root):
        data = asdict(here) | {"is_worktree": True, "main_repo": main.path}
        return said([f"Worktree: {here.path}", f"  Branch: {here.branch}"], data)
    return said("Not in a git worktree (this is the main repository)", {"is_worktree": False})


COMMANDS: dict[str, Command | Group] = {
    "worktree": Group(
        "", {"create": create, "list": list_worktrees, "remove": remove, "info": info}
    )
}
