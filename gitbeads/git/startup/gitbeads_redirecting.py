"""Has a Python import from the checkout under test what it would from another of that project.

Any Python from 3.8 on that a check starts runs this, so it imports nothing of ours.
"""

from __future__ import annotations

import os
import sys


def _is_in(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder}/")


def _top(path: str) -> str:
    """The checkout that a path is in; or ""."""
    while path != "/" and not os.path.exists(f"{path}/.git"):
        path = os.path.dirname(path)
    return path.rstrip("/")


def _git(top: str, *words: str) -> list[str]:
    import subprocess

    done = subprocess.run(["git", "-C", top, *words], capture_output=True)
    return os.fsdecode(done.stdout).splitlines()


def _addresses(top: str) -> set[str]:
    import re

    lines = _git(top, "config", "--local", "--get-regexp", r"^remote\..*\.url$")
    return {re.sub(r"^\S+ (file://)?|(\.git)?/*$", "", line) for line in lines}


def _moved(given: str, tested: str, worktrees: tuple[str, ...]) -> str:
    path = os.path.realpath(given)
    if not os.path.isabs(given) or {"site-packages", "dist-packages"} & set(path.split("/")):
        return given
    # One worktree may lie in another, and a submodule or another repository in either.
    nearest = _top(path)
    top = max((one for one in (tested, *worktrees) if _is_in(path, one)), key=len, default="")
    if not (top and os.path.isdir(tested + nearest[len(top) :])):
        top = nearest
    if top in ("", tested):
        return given
    # Python itself, or a virtual environment, may lie in a checkout.
    prefixes = map(os.path.realpath, (sys.prefix, sys.base_prefix))
    if any(_is_in(path, prefix) and _is_in(os.path.dirname(prefix), top) for prefix in prefixes):
        return given
    if not (top in worktrees or _addresses(top) & _addresses(tested)):
        return given
    there = tested + path[len(top) :]
    # What git ignores counts as installed, unless it is setuptools' folder of links to the code.
    is_missing = not os.path.exists(there) and "__editable__" not in path
    return given if is_missing and _git(top, "check-ignore", "--", path) else there


class _NoModules:
    def find_spec(self, *_: object) -> None:
        return None


def redirect(tested: str, *worktrees: str) -> None:
    def moved(path: str) -> str:
        return _moved(path, tested, worktrees)

    before = [*sys.path]
    sys.path[:] = map(moved, before)
    # `setup.py develop` keeps a project's metadata beside its code, where git ignores it.
    for path in (path for path in before if path not in sys.path and os.path.isdir(path)):
        if any(name.endswith(".egg-info") for name in os.listdir(path)):
            sys.path.append(path)
            sys.path_importer_cache[path] = _NoModules()
    # Import hooks: that of setuptools, and that of the `editables` library.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__") or name == "editables.redirector":
            finder = getattr(module, "RedirectingFinder", None)
            places = getattr(module, "MAPPING", None) or getattr(finder, "_redirections", {})
            places.update({package: moved(path) for package, path in places.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
