"""Keeping bd's JSONL file and the store in step, while a team uses both.

Only the lines of issues that changed are rewritten, so that the file merges as it did before.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from gitbeads import files
from gitbeads.engine import keys, run_agents
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, FileError, ReadOnly, WouldLoseData
from gitbeads.formats import jsonl, withholding
from gitbeads.formats.report import ImportReport
from gitbeads.git.repo import Repo, read_text
from gitbeads.index.database import Database
from gitbeads.migration import intake, project
from gitbeads.migration.project import FOLDER, Folder
from gitbeads.migration.round_trip import Comparison, name_of
from gitbeads.migration.stamps import BEHIND, commits_mark, signature, stamp_of, stamp_path
from gitbeads.model.text import to_json
from gitbeads.model.types import Document


def keep_in_step(space: Workspace, *, thorough: bool = False) -> None:
    """Exchange changes with bd's JSONL file, if this clone is set to do so.

    A file that merely fell behind, as by a checkout, waits for the next write unless `thorough`:
    changing it now would stop git from checking anything else out.
    """
    if run_agents.is_workplace(space.repo):
        return
    if space.repo.enabled(keys.BD_SYNC) or os.path.exists(stamp_path(space.repo)):
        _exchange(space, thorough)


def _exchange(space: Workspace, thorough: bool) -> None:
    """Import the file if it has changed, then write our changes to it. Failure is a warning."""
    try:
        path = _path(space)
        if path is None:
            with suppress(FileNotFoundError):
                os.unlink(stamp_path(space.repo))
            return
        if not space.tips():
            return
        stamp = read_text(stamp_path(space.repo)).split("\0")
        has_news = thorough or stamp[2:3] != [commits_mark(space)]
        if (seen := signature(path)) != _taken(space.repo, path):
            report = ImportReport()
            data = files.read(path) if seen else b""
            has_news = has_news or _is_conflicted(data)
            objects = list(jsonl.read_objects(data, report))
            report = space.write(lambda t: intake.merge_objects(t, objects, report))
            if not report.ok:
                first = report.first_error
                raise WouldLoseData(
                    f"line {first.line} is not an issue ({first.message})", "Mend or remove it."
                )
            _record(space.repo, path, seen, "" if has_news else commits_mark(space) + BEHIND)
        if has_news:
            space.write(lambda transaction: publish(space, transaction.db))
    except ReadOnly:
        pass
    except (BeadsError, OSError) as error:
        _warn(space, error)


def publish(space: Workspace, db: Database) -> None:
    """Write our changes to the file, unless it holds changes that were not imported yet."""
    try:
        if (path := _path(space)) is None:
            return
        taken = _taken(space.repo, path)
        if (seen := signature(path)) != taken:
            _record(space.repo, path, taken or "unread", "")  # so that the next command imports
            return
        if read_text(stamp_path(space.repo)) == stamp_of(space, path):
            return
        old = files.read(path) if seen else b""
        if _is_rebasing(space.repo) and not _is_conflicted(old):
            return  # git refuses to go on over a file that has changed
        lines = withholding.without_held(space, old.decode(errors="replace"), _lines(db, old))
        new = "".join(line + "\n" for line in lines).encode()
        if signature(path) == seen:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            files.replace(path, [new])
            _record(space.repo, path, signature(path), commits_mark(space))
    except (BeadsError, OSError) as error:
        _warn(space, error)


def _path(space: Workspace) -> str | None:
    repo = space.repo
    if repo.worktree is None or not repo.enabled(keys.BD_SYNC) or space.repo.is_stealthy:
        return None
    folder = Folder(os.path.join(repo.worktree, FOLDER))
    path = folder.join(next(iter(folder.exports()), "issues.jsonl"))
    real = os.path.realpath(path)
    if not project.is_inside(repo, real) or ".git" in real.split(os.sep)[1:]:
        raise FileError(f"{path} is a link that leaves the working tree", "Make it a plain file.")
    if real == os.path.realpath(os.path.join(repo.worktree, repo.setting(keys.EXPORT))):
        raise FileError("export.path writes it too", "Run `git beads config unset export.path`.")
    return path


def _taken(repo: Repo, path: str) -> str | None:
    """The signature that the file had when all of it was last in the store."""
    stamped, seen, *_ = [*read_text(stamp_path(repo)).split("\0"), ""]
    return seen if stamped == path else None if signature(path) else ""


def _record(repo: Repo, path: str, seen: str, tips: str) -> None:
    os.makedirs(os.path.dirname(stamp_path(repo)), exist_ok=True)
    files.replace(stamp_path(repo), [os.fsencode("\0".join((path, seen, tips)))])


def _is_conflicted(data: bytes) -> bool:
    return b"\n<<<<<<< " in b"\n" + data


def _is_rebasing(repo: Repo) -> bool:
    names = ("rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG")
    return any(os.path.exists(os.path.join(repo.git_dir, name)) for name in names)


def _lines(db: Database, old: bytes) -> list[str]:
    written = {name_of(raw): (line, raw) for line, raw in _plain_lines(old)}
    comparison = Comparison(db, (raw for _, raw in written.values()))
    # bd leaves memories and ephemeral issues out of this file, so they are not added to it.
    added = [
        name
        for name, record in comparison.ours.items()
        if name not in written and name[0] == "issue" and not record.get("ephemeral")
    ]
    order = [name for name in written if name in comparison.ours]
    order = sorted([*order, *added]) if order == sorted(order) else [*order, *added]
    return [
        written[name][0]
        if name in written and comparison.agrees(written[name][1])
        else to_json(comparison.outgoing(comparison.ours[name]))
        for name in order
    ]


def _plain_lines(data: bytes) -> Iterator[tuple[str, Document]]:
    """The lines that can stay as they are. Anything else was imported, and is written afresh."""
    for line in data.split(b"\n"):
        with suppress(ValueError, RecursionError):
            if isinstance(raw := json.loads(text := line.decode()), dict):
                yield text, raw


def _warn(space: Workspace, error: BeadsError | OSError) -> None:
    said = f"{error.message}. {error.hint}" if isinstance(error, BeadsError) else error
    space.notify(f"bd's JSONL file was not kept in step: {said}")
