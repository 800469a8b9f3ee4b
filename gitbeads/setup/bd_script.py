"""Putting a `bd` that is us on the user's PATH, and a `.beads` folder where its clients look."""

from __future__ import annotations

import json
import os
import shlex
import sys
from contextlib import suppress
from dataclasses import dataclass, field

from gitbeads import files
from gitbeads.engine import keys
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import AlreadyExists, FileError
from gitbeads.git.repo import Repo, read_text
from gitbeads.migration import project
from gitbeads.migration.project import FOLDER, MARK

#: Where beads-mcp looks when PATH has no `bd`.
USUAL_FOLDER = "~/.local/bin"
_METADATA = json.dumps({"backend": "gitbeads", "note": "The issues are in refs/beads/."}) + "\n"
_EXCLUDE = f"# For bd's clients; see `git beads setup bd`.\n/{FOLDER}/metadata.json\n"


@dataclass
class BdScript:
    #: Our `bd`, or where it would go.
    program: str
    #: Whether it is there and current, and this project has the folder that clients look for.
    installed: bool
    #: Whether it is the `bd` that a shell finds.
    on_path: bool
    #: The real `bd`, if there is one.
    real: str | None
    #: The files that this call wrote or removed.
    changed: list[str] = field(default_factory=list)


def check(space: Workspace, folder: str | None = None) -> BdScript:
    program = _program(space.repo, folder)
    current = project.is_our_program(program) and read_text(program) == _script()
    first = next(iter(project.programs()), "")
    return BdScript(
        program,
        current and os.access(program, os.X_OK) and _missing_metadata(space.repo) is None,
        current and os.path.realpath(first) == os.path.realpath(program),
        project.real_program(program),
    )


def install(space: Workspace, folder: str | None = None, *, force: bool = False) -> BdScript:
    """Safe to repeat. Only with `force` does it take the place of a real `bd`, or go before one."""
    repo = space.repo
    program = _program(repo, folder)
    changed = []
    if not project.is_our_program(program):
        if not force and (real := _would_shadow(program, chosen=folder is not None)):
            raise AlreadyExists(
                f"a real bd is at {real}, and ours could shadow it; nothing was changed",
                "Add --force: projects without gitbeads data still get the real one. Or name a "
                "folder that is not on PATH with --dir, and point BD_BIN and BEADS_PATH at it.",
            )
        if os.path.lexists(program):
            if os.path.lexists(aside := project.set_aside(program)):
                raise AlreadyExists(f"both {program} and {aside} exist", "Remove one of them.")
            os.rename(program, aside)
            changed.append(aside)
    if _write(program, _script()):
        changed.append(program)
    if not os.access(program, os.X_OK):
        os.chmod(program, 0o755)
    repo.configure(keys.BD_PROGRAM, program)
    changed += provide_folder(repo)
    report = check(space, folder)
    report.changed = changed
    return report


def provide_folder(repo: Repo) -> list[str]:
    """Clients know a project by `.beads/metadata.json`. Git is told to ignore ours."""
    if (path := _missing_metadata(repo)) is None:
        return []
    text = read_text(exclude := _exclude_path(repo))
    if _EXCLUDE not in text:
        _write(exclude, text + ("\n" if text and not text.endswith("\n") else "") + _EXCLUDE)
    _write(path, _METADATA)
    return [path]


def remove(space: Workspace, folder: str | None = None, *, program: bool = True) -> BdScript:
    """Undo `install`. Without `program`, the `bd` stays, since other projects may be using it."""
    repo = space.repo
    path = _program(repo, folder)
    changed = []
    if program and project.is_our_program(path):
        os.unlink(path)
        changed.append(path)
        with suppress(FileNotFoundError):
            os.rename(project.set_aside(path), path)
    for home in project.homes(repo):
        if read_text(metadata := os.path.join(home, FOLDER, "metadata.json")) == _METADATA:
            os.unlink(metadata)
            changed.append(metadata)
            with suppress(OSError):
                os.rmdir(os.path.dirname(metadata))
    if _EXCLUDE in (text := read_text(_exclude_path(repo))):
        _write(_exclude_path(repo), text.replace(_EXCLUDE, ""))
    repo.configure(keys.BD_PROGRAM, None)
    report = check(space, os.path.dirname(path))
    report.changed = changed
    return report


def _program(repo: Repo, folder: str | None) -> str:
    if folder is None:
        ours = filter(project.is_our_program, project.programs())
        if known := repo.setting(keys.BD_PROGRAM) or next(ours, ""):
            return known
    return os.path.join(os.path.abspath(os.path.expanduser(folder or USUAL_FOLDER)), "bd")


def _script() -> str:
    # -P keeps the project's own folder off the module path.
    run = f'exec {shlex.quote(sys.executable)} -P -m gitbeads.compat "$@"'
    return f'#!/bin/sh\n{MARK}\nexport GITBEADS_BD="$0"\n{run}\n'


def _would_shadow(program: str, *, chosen: bool) -> str | None:
    """The usual folder counts as first on PATH: many shells put it there once it exists."""
    if os.path.lexists(program):
        return program
    folders = [os.path.realpath(folder) for folder in os.get_exec_path()]
    ours = os.path.realpath(os.path.dirname(program))
    later = folders if not chosen else folders[folders.index(ours) :] if ours in folders else []
    real = (path for path in project.programs() if not project.is_our_program(path))
    return next((path for path in real if os.path.realpath(os.path.dirname(path)) in later), None)


def _missing_metadata(repo: Repo) -> str | None:
    path = os.path.join(repo.cwd, FOLDER, "metadata.json")
    return None if repo.worktree is None or repo.is_stealthy or os.path.lexists(path) else path


def _exclude_path(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "info", "exclude")


def _write(path: str, text: str) -> bool:
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    except OSError as error:
        raise FileError(
            f"cannot make the folder of {path}: {error.strerror}", "Check its permissions."
        ) from None
    return files.replace(path, [text.encode(errors="surrogateescape")])
