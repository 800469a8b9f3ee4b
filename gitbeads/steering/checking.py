"""Running a check on what is committed.

A command comes from the caller or from this clone's git config, never from an issue.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from gitbeads.engine import credentials
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import CheckFailed, InvalidInput
from gitbeads.git import committed_copy, merging, worktree
from gitbeads.git.repo import modified_at
from gitbeads.issues.edit import Edit
from gitbeads.model import limits
from gitbeads.model.text import one_line, some
from gitbeads.model.types import Document
from gitbeads.steering import editable, shell


def run(space: Workspace, ids: Sequence[str], command: str) -> Document:
    """Run a check. A failure is recorded on the issues and raised; a pass is for `keep`."""
    limits.check_text("the check", command)
    space.prepare()
    repo = space.repo
    if repo.worktree is None:
        raise InvalidInput("a check needs a working tree", "Run it in a checkout of the code.")
    submodules = worktree.submodules(repo)
    if changed := worktree.changed_submodules(repo, submodules):
        raise InvalidInput(
            f"a check is proof only of what is committed, and {some(changed)} is not as committed",
            "Commit or put back what has changed in that submodule.",
        )
    for folder in committed_copy.remove_abandoned(repo):
        editable.point_back(folder, repo.cwd)
    commit = repo.resolve("HEAD")
    uncommitted = [change.path for change in worktree.changes(repo, each_file=False)]
    uncommitted += worktree.unwatched(repo, submodules)
    where = (commit or "no commit")[:12]
    hint = "Mend the work, and try again."
    began_at = time.time()
    if uncommitted:  # a file's times lag the clock, and what the check writes must seem later
        time.sleep(0.02)
    code, tail = shell.run(space, command, repo.worktree)
    if uncommitted and code:
        where += " with uncommitted changes"
    elif uncommitted:
        code, tail, left_out = _run_on_commit(space, command, commit, began_at)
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
    if repo.resolve("HEAD") != commit:
        raise CheckFailed(
            f"the check passed on {where}, but another commit was checked out by its end",
            "Run it again, and commit nothing meanwhile.",
        )
    return found


def _run_on_commit(
    space: Workspace, command: str, commit: str | None, first_run_at: float
) -> tuple[int, str, list[str]]:
    """As `shell.run`, and with the ignored files that it had to do without."""
    repo = space.repo
    packages = editable.installed(repo.cwd)
    try:
        with committed_copy.make(repo, commit, first_run_at) as (folder, left_out):
            # In a folder that it shares, cargo would take this build for one of the user's files.
            is_shared = "CARGO_TARGET_DIR" in os.environ
            env = {"CARGO_TARGET_DIR": f"{folder}/target"} if is_shared else {}
            code, tail = shell.run(space, command, folder, **env)
        if editable.installed(repo.cwd) != packages:
            _install_again(space, command)
    finally:
        if lost := sorted(one.stem for one in packages.keys() - editable.installed(repo.cwd)):
            space.notify(
                f"the check's second run took {some(lost)} out of your Python environment; "
                "install your packages again"
            )
    return code, tail, left_out


def _install_again(space: Workspace, command: str) -> None:
    """A tool such as `make` does so only if the files that differ from the commit seem new."""
    repo = space.repo
    with ExitStack() as touched:
        for change in worktree.changes(repo, each_file=False):
            with suppress(OSError):
                touched.enter_context(_seeming_new(f"{repo.cwd}/{change.path}"))
        shell.run(space, command, repo.cwd)


@contextmanager
def _seeming_new(path: str) -> Iterator[None]:
    """It gets its time back unless it is written meanwhile, or a stale product would seem fresh."""
    old = os.lstat(path)
    os.utime(path, follow_symlinks=False)
    touched_at = modified_at(path)
    try:
        yield
    finally:
        with suppress(OSError):
            if modified_at(path) == touched_at:
                os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns), follow_symlinks=False)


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


def keep(transaction: Transaction, ids: Sequence[str], done: Document) -> None:
    for id in ids:
        edit, failed = Edit.of(transaction, id), bool(done["check"]["exit_code"])
        edit.add_entry("attempt", done["text"], failed=failed, check=done["check"])
        edit.save(f"Check of {edit.name} {'failed' if failed else 'passed'}")
