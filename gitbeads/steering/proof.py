"""Proof of done: a command that passed, or a review, and a project's rule that asks for one.

A command comes from the caller or from this clone's git config, never from an issue.
"""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Sequence

from gitbeads.engine import credentials, keys
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, InvalidInput
from gitbeads.git import process
from gitbeads.issues.edit import Edit
from gitbeads.model import limits
from gitbeads.model.types import Document

_TAIL_BYTES = 4000
_TAIL_LINES = 15


def command_for(space: Workspace, given: str | None, required: Sequence[str]) -> str | None:
    if given is not None:
        limits.check_text("the check", given)
        return given
    return space.repo.setting(keys.CHECK_COMMAND) or None if "check" in required else None


def run(space: Workspace, ids: Sequence[str], command: str) -> Document:
    """Run a check. A failure is recorded on the issues and raised; a pass is for `keep`."""
    space.prepare()
    repo = space.repo
    if repo.worktree is None:
        raise InvalidInput("a check needs a working tree", "Run it in a clone that has one.")
    space.writer.try_out(lambda: space.write(lambda t: [Edit.of(t, id) for id in ids]))
    commit = repo.resolve("HEAD")
    # This makes a commit of the changes to tracked files, and touches neither them nor any ref.
    changed = repo.try_git("-c", "user.name=-", "-c", "user.email=-", "stash", "create").stdout
    tree = repo.try_git(
        "rev-parse", "-q", "--verify", f"{changed.strip() or 'HEAD'}^{{tree}}"
    ).stdout
    is_dirty = bool(repo.try_git("--no-optional-locks", "status", "--porcelain").stdout)
    with tempfile.TemporaryFile() as output:
        code = subprocess.call(
            ["sh", "-c", command],
            cwd=repo.worktree,
            env=process.environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        # More is read than is kept, so that a credential is not cut in two.
        output.seek(max(0, output.seek(0, 2) - 4 * _TAIL_BYTES))
        said = credentials.redact(repo, output.read().decode(errors="replace").replace("\0", ""))
    tail = "\n".join(said[-_TAIL_BYTES:].strip().splitlines()[-_TAIL_LINES:])
    check = {"command": credentials.redact(repo, command), "exit_code": code, "commit": commit}
    check |= {"tree": tree.strip() or None, "uncommitted": is_dirty}
    where = f"{(commit or 'no commit')[:12]}{' with uncommitted changes' * is_dirty}"
    verdict = f"failed with exit code {code}" if code else "passed"
    outcome: Document = {
        "text": f"`{check['command']}` {verdict} on {where}\n{tail}".strip(),
        "check": check,
    }
    if code:
        space.write(lambda transaction: keep(transaction, ids, outcome))
        raise BeadsError(
            f"the check did not pass: {outcome['text']}",
            "It is recorded as a failed attempt. Mend the work, and try again.",
        )
    return outcome


def keep(transaction: Transaction, ids: Sequence[str], outcome: Document | None) -> None:
    for id in ids if outcome else ():
        assert outcome
        edit, failed = Edit.of(transaction, id), bool(outcome["check"]["exit_code"])
        edit.add_entry("attempt", outcome["text"], failed=failed, check=outcome["check"])
        edit.save(f"Check of {edit.name} {'failed' if failed else 'passed'}")
