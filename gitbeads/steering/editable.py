"""Keeping a Python check on the code that it is meant for.

An editable install names a checkout by its full path. A check in another checkout would import
that one's code, and could pass for a commit that it never saw.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path

from gitbeads.git import startup, state
from gitbeads.git.repo import Repo, modified_at, read_text

_STARTUP = os.path.dirname(os.path.abspath(startup.__file__))
_SITE = "lib/*/site-packages"
#: The files in which an editable install names its project's folder.
_RECORDS = ("*.pth", "*.egg-link", "_*editable*.py", "*.dist-info/direct_url.json")


def environment(repo: Repo, folder: str) -> dict[str, str]:
    """Variables with which any Python first runs `git/startup/`, for a check in `folder`."""
    tops = map(os.path.realpath, (folder, *state.worktree_folders(repo).values()))
    paths = filter(None, [_STARTUP, os.environ.get("PYTHONPATH")])
    return {"PYTHONPATH": os.pathsep.join(paths), "BEADS_WORKTREES": "\n".join(tops)}


def point_back(folder: str, checkout: str) -> None:
    """A check may have installed the project from a temporary `folder`, into an environment that
    outlasts it. That gets the user's `checkout` in its place.
    """
    for site in _sites(checkout):
        scripts = site.parents[2] / "bin"
        records = [file for pattern in _RECORDS for file in site.glob(pattern)]
        if _replace([*records, scripts / "activate"], folder, checkout):
            _replace([*scripts.glob("*")], folder, checkout)


def pointing_back(folder: str, checkout: str) -> list[str]:
    """`point_back` as a command line."""
    return [sys.executable, "-P", "-m", __name__, folder, checkout]


def installed(checkout: str) -> dict[Path, float]:
    """Each package, and when it was installed; 0 for an editable one, which `point_back` mends."""
    found = {}
    for package in (one for site in _sites(checkout) for one in site.glob("*.dist-info")):
        is_editable = '"editable"' in read_text(f"{package}/direct_url.json")
        found[package] = 0 if is_editable else modified_at(str(package))
    return found


def _sites(checkout: str) -> set[Path]:
    """The package folders of the environments on PATH, and of those in the user's checkout."""
    sites = [site for path in os.get_exec_path() for site in Path(path).parent.glob(_SITE)]
    sites += [site for depth in ("*", "*/*") for site in Path(checkout).glob(f"{depth}/{_SITE}")]
    return {site.resolve() for site in sites}


def _replace(files: list[Path], old: str, new: str) -> bool:
    """In those that are text. Returns whether any has changed."""
    has_changed = False
    for file in (file for file in files if not file.is_symlink()):
        with suppress(OSError, UnicodeError):
            if old in (text := file.read_text(encoding="utf-8")):
                file.write_text(text.replace(old, new), encoding="utf-8")
                has_changed = True
    return has_changed


if __name__ == "__main__":
    point_back(*sys.argv[1:])
