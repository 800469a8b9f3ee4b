"""Running a check on what is committed.

A command comes from the caller or from this clone's git config, never from an issue.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from gitbeads.engine import credentials, keys
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import CheckFailed, InvalidInput
from gitbeads.git import committed_copy, merging, process, worktree
from gitbeads.git.repo import Repo
from gitbeads.issues.edit import Edit
from gitbeads.model import limits, times
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Document
from gitbeads.steering import editable

_TAIL_BYTES = 4000
_TAIL_LINES = 15
#: As `timeout` exits.
_TIMED_OUT = 124
#: Its input closes when we end, even by `kill -9`. It then tells its process group to end, runs the
#: words that follow it, and kills the group.
_WARDEN = ("/bin/sh", "-c", """trap '' TERM INT HUP; read -r _; kill 0; "$@"; kill -9 0""", "sh")


def run(space: Workspace, ids: Sequence[str], command: str) -> Document:
    """Run a check. A failure is recorded on the issues and raised; a pass is for `keep`."""
    limits.check_text("the check", command)
    space.prepare()
    repo = space.repo
    if repo.worktree is None:
        raise InvalidInput("a check needs a working tree", "Run it in a clone that has one.")
    if changed := worktree.changed_submodules(repo):
        raise InvalidInput(
            f"a check is proof only of what is committed, and {some(changed)} is not as committed",
            "Commit or put back what has changed in that submodule.",
        )
    for folder in committed_copy.remove_abandoned(repo):
        editable.point_back(folder, repo.cwd)
    commit = repo.resolve("HEAD")
    uncommitted = [change.path for change in worktree.changes(repo, each_file=False)]
    uncommitted += worktree.unwatched(repo)
    where = (commit or "no commit")[:12]
    hint = "Mend the work, and try again."
    began_at = time.time()
    code, tail = run_command(repo, command, repo.worktree)
    if uncommitted and code:
        where += " with uncommitted changes"
    elif uncommitted:
        code, tail, left_out = _run_on_commit(repo, command, commit, began_at)
        if code:
            where += " in a temporary checkout, though it passes with what is not committed"
            where += f" ({one_line(some(uncommitted))})"
            hint = "Commit what it needs. If it needs none of that, remove or ignore it."
            if left_out:
                hint += f" That checkout lacked {one_line(some(left_out))}, taken for a build."
    tree = merging.trees(repo, [commit]).get(commit) if commit else None
    found = outcome(command, code, tail, commit, tree, where)
    found["check"]["uncommitted"] = bool(uncommitted and code)
    if code:
        space.write(lambda transaction: keep(transaction, ids, found))
        raise CheckFailed(
            f"the check did not pass: {found['text']}",
            f"It is recorded as a failed attempt. {hint}",
        )
    return found


def _run_on_commit(
    repo: Repo, command: str, commit: str | None, first_run_at: float
) -> tuple[int, str, list[str]]:
    """As `run_command`, and with the ignored files that it had to do without."""
    packages = editable.installed(repo.cwd)
    with committed_copy.make(repo, commit, first_run_at) as (folder, left_out):
        # In a folder that it shares, cargo would take this build for one of the user's files.
        env = {"CARGO_TARGET_DIR": f"{folder}/target"} if "CARGO_TARGET_DIR" in os.environ else {}
        code, tail = run_command(repo, command, folder, **env)
    if editable.installed(repo.cwd) != packages:  # so that the user has again what it installs here
        run_command(repo, command, repo.cwd)
    return code, tail, left_out


def outcome(
    command: str, code: int, tail: str, commit: str | None, tree: str | None, where: str = ""
) -> Document:
    """A check that was run, as `keep` takes it."""
    check = {"command": credentials.redact(command), "exit_code": code, "commit": commit}
    verdict = f"failed with exit code {code}" if code else "passed"
    return {
        "text": f"`{check['command']}` {verdict} on {where or str(commit)[:12]}\n{tail}".strip(),
        "check": check | {"tree": tree, "uncommitted": False},
    }


def run_command(repo: Repo, command: str, folder: str, **env: str) -> tuple[int, str]:
    """Its exit code, and the end of its output. Its process group ends with it, and with us."""
    limit = repo.setting(keys.CHECK_TIMEOUT) or limits.CHECK_TIME
    seconds, remark = times.duration(limit) / times.SECOND, ""
    is_temporary = folder != repo.worktree
    guard = [*_WARDEN, *(editable.pointing_back(folder, repo.cwd) if is_temporary else ())]
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(guard, stdin=subprocess.PIPE, process_group=0) as warden,
    ):
        child = subprocess.Popen(
            [shutil.which("bash") or "sh", "-o", "pipefail", "-c", command],
            cwd=folder,
            env=process.environment(PWD=folder, **env, **editable.environment(repo, folder)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=warden.pid,
        )
        try:
            process.waiter(child).join(min(seconds, threading.TIMEOUT_MAX))
            if (code := child.returncode) is None:
                code, remark = (
                    _TIMED_OUT,
                    f"\nIt was stopped after {limit}, which is check.timeout.",
                )
        finally:
            with suppress(OSError):
                os.killpg(warden.pid, signal.SIGKILL)
            child.kill()  # it may have left the group
            child.wait()
            if is_temporary:
                editable.point_back(folder, repo.cwd)
        # More is read than is kept, so that a credential is not cut in two.
        output.seek(max(0, output.seek(0, 2) - 4 * _TAIL_BYTES))
        said = credentials.redact(output.read().decode(errors="replace").replace("\0", ""))
    return code, "\n".join(said[-_TAIL_BYTES:].strip().splitlines()[-_TAIL_LINES:]) + remark


def keep(transaction: Transaction, ids: Sequence[str], done: Document) -> None:
    for id in ids:
        edit, failed = Edit.of(transaction, id), bool(done["check"]["exit_code"])
        edit.add_entry("attempt", done["text"], failed=failed, check=done["check"])
        edit.save(f"Check of {edit.name} {'failed' if failed else 'passed'}")
