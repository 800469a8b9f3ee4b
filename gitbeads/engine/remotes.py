"""Which remote this clone chose, and how long it waits for one."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from gitbeads.engine import keys
from gitbeads.engine.context import Context
from gitbeads.errors import InvalidInput, RemoteUnreachable
from gitbeads.git.repo import Repo
from gitbeads.git.transport import Transport
from gitbeads.model.types import Oid
from gitbeads.store import layout

TIMEOUT_SECONDS = 30
#: Where the data goes on a host that accepts only branches.
BRANCH_FOLDER = "refs/heads/beads/"


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(\.\d+)?", text) or float(text) == 0:
        raise InvalidInput(
            f"the time limit {text!r} is not a number of seconds", "Write it like 30."
        )
    return float(text)


def time_limit(repo: Repo) -> float:
    configured = os.environ.get("BEADS_TIMEOUT") or repo.setting(keys.TIMEOUT)
    return seconds(configured) if configured else TIMEOUT_SECONDS


def recorded(context: Context) -> str:
    """The remote that the user chose; "" if none, or in stealth mode."""
    return "" if context.repo.is_stealthy else context.repo.setting(keys.REMOTE)


def forget_all(context: Context) -> None:
    """Choose no remote, and take our refspecs out of the config."""
    import shutil

    repo = context.repo
    repo.configure(keys.REMOTE, None)
    shutil.rmtree(os.path.join(repo.state_dir, "seen"), ignore_errors=True)
    for key in [f"remote.{name}.fetch" for name in repo.remotes()]:
        for refspec in list(repo.config.get(key, ())):
            if f":{layout.TRACKING}" in refspec:
                repo.remove_config(key, refspec)


def default_name(context: Context) -> str:
    """The recorded remote; failing that `origin`, if there is one and stealth is off."""
    if context.repo.is_stealthy:
        return ""
    return recorded(context) or ("origin" if "origin" in context.repo.remotes() else "")


def incomplete(context: Context, tips: dict[str, Oid]) -> dict[str, tuple[str, list[str]]]:
    """The tracking refs whose records a partial clone's plain fetch left out.

    Each has its remote, and the range of commits that is new.
    """
    found = {}
    for ref, tip in tips.items():
        remote, ours = layout.split_tracking(ref) or ("", "")
        if remote and tips.get(ours) != tip and context.repo.enabled(f"remote.{remote}.promisor"):
            span = [tip, *([f"^{tips[ours]}"] if ours in tips else [])]
            if context.repo.missing_objects(span):
                found[ref] = remote, span
    return found


def complete_fetched(context: Context) -> None:
    """Fetch those records. It is done before taking the lock, never under it."""
    for remote, span in () if context.offline else incomplete(context, context.tips()).values():
        with suppress(RemoteUnreachable):
            Transport(context.repo, remote, time_limit(context.repo)).fetch_missing(span)


def address(repo: Repo, remote: str) -> str:
    """Where a remote is, in a form that holds in any folder."""
    url = repo.git("remote", "get-url", "--", remote) if remote in repo.remotes() else remote
    return os.path.join(repo.cwd, url) if url.startswith(".") else url
