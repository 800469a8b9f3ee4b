"""Removing the worktrees and branches of work that has landed. Nothing else is ever removed."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial

from gitbeads.engine import door
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, Busy
from gitbeads.git import branches, log, spare_worktree, state, work_branch
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, queries
from gitbeads.index.database import Database
from gitbeads.workplaces import checkout, marks
from gitbeads.workplaces.marks import Mark


def sweep(space: Workspace, *, unfinished_too: bool) -> list[str]:
    """Returns the folders that are kept. An unfinished issue's goes only if it has no work."""
    repo, kept, pushed = space.repo, [], {}

    def look(db: Database) -> tuple[Position, dict[str, list[str]]]:
        landed: dict[str, list[str]] = {}
        for mark in marks.every(repo):
            n = queries.row_of(db, mark.uid)
            if unfinished_too or not n or queries.identity(db, n)[2] in ("closed", "tombstone"):
                landed[mark.uid] = [wait.tip for wait in awaited.load(db, "built", mark.uid)]
        return Position(repo, db, {}), landed

    position, landed = space.read(look)
    for uid, tips in landed.items():
        with write_lock(repo, "workplaces.lock"):
            mark = marks.load(repo, uid)
            if not mark or state.is_live_try(repo, mark.session):
                continue
            holders = [*tips, *filter(None, [position.final])]
            if not _is_spare(repo, mark, holders, has_landed=bool(tips)):
                kept += [mark.folder] if os.path.isdir(mark.folder) else []
                continue
            if mark.pushed and _is_among(repo, mark.pushed, holders):
                pushed[mark.branch] = next(iter(tips), mark.pushed)
            _remove(repo, mark)
    if pushed:
        with suppress(BeadsError):  # a branch that stays does no harm
            if transport := CodeSource(space, position).known_remote():
                door.let_code_out(space, "", {}, partial(transport.delete_branches, pushed))
    return kept


def remove_half_made(repo: Repo) -> None:
    """What a kill has left of a worktree that was being made or removed. It can fail any fetch."""
    with suppress(Busy), write_lock(repo, "land.lock", patience=0):
        spare_worktree.remove_all(repo)
    with write_lock(repo, "workplaces.lock"):
        for mark in marks.every(repo):
            if mark.has_branch and not mark.is_whole:
                work_branch.remove(repo, mark.folder)


def _is_among(repo: Repo, commit: str, holders: list[str]) -> bool:
    return commit in holders or any(log.is_ancestor(repo, commit, one) for one in holders)


def _is_spare(repo: Repo, mark: Mark, holders: list[str], *, has_landed: bool) -> bool:
    """Whether those commits have all that it has."""
    tip = repo.ref(f"refs/heads/{mark.branch}")
    if tip and mark.has_branch and not _is_among(repo, tip, holders):
        return False
    if any(
        one.branch() == mark.branch and one.cwd != mark.folder for one in branches.checkouts(repo)
    ):
        return False
    if not (mark.is_whole and os.path.lexists(mark.folder)):
        return True
    there = checkout.find(repo, mark)
    if (
        not there
        or mark.has_submodule_work
        or work_branch.has_commits_in_submodules(there)
        or there.symbolic("HEAD") != f"refs/heads/{mark.branch}"
    ):
        return False
    if mark.cost and not has_landed and work_branch.ignored(there):  # it may be all that was made
        return False
    return not (os.path.exists(f"{there.git_dir}/locked") or checkout.unprovided(there, mark))


def _remove(repo: Repo, mark: Mark) -> None:
    mark.is_whole = False
    mark.save(repo)
    work_branch.remove(repo, mark.folder)
    if mark.has_branch and (tip := repo.ref(ref := f"refs/heads/{mark.branch}")):
        repo.try_move_ref(ref, None, tip)
    mark.delete(repo)
    with suppress(OSError):
        os.rmdir(os.path.dirname(mark.folder))
