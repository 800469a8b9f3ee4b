"""A sync that nobody has to wait for."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from gitbeads.engine import remotes
from gitbeads.engine.context import Context
from gitbeads.git import process


def start_sync(context: Context, *options: str, wait: float = 0) -> None:
    """Sync with the chosen remote, if there is one, in a process that outlives this one."""
    if not remotes.recorded(context):
        return
    env = {"BEADS_ACTOR": context.actor, "BEADS_SESSION": context.session, "BEADS_BACKGROUND": "1"}
    env["GIT_DIR"] = os.path.abspath(context.repo.git_dir)
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        child = detach(["sync", *options], context.repo.cwd, subprocess.DEVNULL, **env)
        if wait:
            child.wait(wait)


def detach(words: Sequence[str], cwd: str, output: int, **env: str) -> subprocess.Popen[bytes]:
    """Run a command line of ours in a session of its own, writing to a descriptor."""
    return subprocess.Popen(
        # -P: a folder called gitbeads in the user's project must not be taken for us.
        [sys.executable, "-P", "-m", "gitbeads", *words],
        cwd=cwd,
        env=process.environment(**env),
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
    )
