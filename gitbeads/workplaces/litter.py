"""What an agent's tools leave behind, and is no work even where the project does not ignore it.

In doubt a file is work: litter that lands can be removed, but work that is left out is lost.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Collection
from pathlib import Path

_BY_NAME = re.compile(
    r"(^|/)(__pycache__/[^/]+\.pyc|\.DS_Store|\.coverage)$|^(src/)?[^/]+\.egg-info/"
    r"|^node_modules/"
)
#: A folder that has gained one of these is a cache, or installed packages.
_MARKS = {
    "CACHEDIR.TAG",
    ".package-lock.json",
    ".modules.yaml",
    ".yarn-integrity",
    ".yarn-state.yml",
}
_OF_A_VENV = re.compile(
    r"(pyvenv\.cfg|CACHEDIR\.TAG|lib64|bin/((python|pypy)[\d.]*|[aA]ctivate[^/]*))$"
    r"|lib(64)?/(python|pypy)[\d.]+t?/"
)


def among(top: str, untracked: Collection[str]) -> set[str]:
    split = [path.rpartition("/") for path in untracked]
    venvs = {folder for folder, _, name in split if name == "pyvenv.cfg"}
    marked = {folder for folder, _, name in split if folder and name in _MARKS} - venvs
    folders = tuple(f"{folder}/" for folder in marked)
    found = {path for path in untracked if path.startswith(folders) or _BY_NAME.search(path)}
    found |= {path for path in untracked if _is_borrowed(top, path)}
    for venv in venvs:  # which may share its folder with the project's own files
        start, installed = os.path.join(venv, ""), _installed(top, venv)
        inside = (path for path in untracked if path.startswith(start))
        found |= {p for p in inside if p in installed or _OF_A_VENV.match(p, len(start))}
    return found


def _is_borrowed(top: str, path: str) -> bool:
    """A link to a folder elsewhere. An ignore rule such as `.venv/` does not fit a link."""
    full = os.path.join(top, path)
    is_link = os.path.islink(full) and os.path.isdir(full)
    return is_link and not Path(full).resolve().is_relative_to(os.path.realpath(top))


def _installed(top: str, venv: str) -> set[str]:
    """The files of its packages, whose programs and data lie outside its library."""
    from importlib import metadata

    libraries = glob.glob(os.path.join(glob.escape(venv), "lib/*/site-packages"), root_dir=top)
    return {
        os.path.normpath(f"{library}/{file}")
        for library in libraries
        for package in metadata.distributions(path=[f"{top}/{library}"])
        for file in package.files or ()
    }
