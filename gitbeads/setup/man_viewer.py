"""Making `git beads --help` show our manual."""

from __future__ import annotations

from gitbeads.engine.workspace import Workspace
from gitbeads.git.lock import write_lock

_VIEWER = "gitbeads"


#: Git turns `git beads --help` into a request for the page `git-beads`, which it adds to the end
#: of this. No file is installed, so the page is never out of date. Other pages still go to man.
_SHOW = 'f() { if [ "$1" = git-beads ]; then git beads manual; else man "$1"; fi; }; f'


def install(space: Workspace) -> str | None:
    """Make `git beads --help` work in this clone. Returns what was done, if anything was.

    Git asks only the first viewer that it can start, so one that the user chose is left alone.
    """
    repo = space.repo
    repo.forget_config()
    viewers = repo.config.get("man.viewer", [])
    if set(viewers) - {_VIEWER} or (viewers and repo.setting(f"man.{_VIEWER}.cmd") == _SHOW):
        return None
    with write_lock(repo):
        repo.forget_config()
        repo.configure(f"man.{_VIEWER}.cmd", _SHOW)
        repo.add_config("man.viewer", _VIEWER)
    return "made `git beads --help` show the manual"


def remove(space: Workspace) -> str | None:
    """Undo `install`. Returns what was done, if anything was."""
    repo = space.repo
    repo.forget_config()
    if _VIEWER not in repo.config.get("man.viewer", ()) and not repo.setting(f"man.{_VIEWER}.cmd"):
        return None
    with write_lock(repo):
        repo.remove_config("man.viewer", _VIEWER)
        repo.remove_config(f"man.{_VIEWER}.cmd")
    return "removed the manual from git's help"
