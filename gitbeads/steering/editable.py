"""Keeping a Python check on the code that it is meant for.

An editable install names a checkout by its full path. A check in another checkout would import
that one's code, and could pass for a commit that it never saw.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from gitbeads.git import state
from gitbeads.git.repo import Repo

_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "startup")
_SITE = "lib/*/site-packages"
#: The files in which an editable install names its project's folder.
_RECORDS = ("*.pth", "__editable__*.py", "*.dist-info/direct_url.json")


def environment(repo: Repo, folder: str) -> dict[str, str]:
    """Variables with which any Python runs `startup/sitecustomize.py`, for a check in `folder`."""
    tops = map(os.path.realpath, (folder, *state.worktree_folders(repo).values()))
    paths = filter(None, [_STARTUP, os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(paths), "BEADS_WORKTREES": "\n".join(tops)}


def point_back(folder: str, checkout: str) -> None:
    """A check may have installed the project from a temporary `folder`, into an environment that
    outlasts it: the active one, or one that is linked into it. That gets `checkout` in its place.
    """
    active = [
        Path(prefix) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (prefix := os.getenv(name))
    ]
    sites = [site for prefix in active for site in prefix.glob(_SITE)]
    sites += [site for depth in ("*", "*/*") for site in Path(folder).glob(f"{depth}/{_SITE}")]
    for site in {site.resolve() for site in sites}:
        records = [file for pattern in _RECORDS for file in site.glob(pattern)]
        if not site.is_relative_to(folder) and _replace(records, folder, checkout):
            _replace([*site.parents[2].glob("bin/*")], folder, checkout)  # their first lines


def _replace(files: list[Path], old: str, new: str) -> bool:
    """In those that are text. Returns whether any has changed."""
    has_changed = False
    for file in (file for file in files if not file.is_symlink()):
        with suppress(OSError, UnicodeError):
            if old in (text := file.read_text(encoding="utf-8")):
                file.write_text(text.replace(old, new), encoding="utf-8")
                has_changed = True
    return has_changed
