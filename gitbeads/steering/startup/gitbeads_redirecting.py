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


def _addresses(top: str) -> set[str]:
    import subprocess

    words = ["git", "-C", top, "config", "--local", "--get-regexp", r"^remote\..*\.url$"]
    lines = subprocess.run(words, capture_output=True).stdout.splitlines()
    return {os.fsdecode(line.partition(b" ")[2]) for line in lines}


def _moved(given: str, tested: str, worktrees: list[str]) -> str:
    path = os.path.realpath(given)
    if not os.path.isabs(given) or {"site-packages", "dist-packages"} & set(path.split("/")):
        return given
    if not (top := _top(path)) or top == tested:
        return given
    # Python itself, or a virtual environment, may lie in a checkout.
    prefixes = map(os.path.realpath, (sys.prefix, sys.base_prefix))
    if any(_is_in(path, prefix) and _is_in(os.path.dirname(prefix), top) for prefix in prefixes):
        return given
    is_ours = top in worktrees or _addresses(top) & _addresses(tested)
    return tested + path[len(top) :] if is_ours else given


def redirect(tested: str, *worktrees: str) -> None:
    def moved(path: str) -> str:
        return _moved(path, tested, [*worktrees])

    sys.path[:] = map(moved, sys.path)
    # Setuptools makes a module like this for a project whose packages are at its top.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            places, namespaces = (getattr(module, key, {}) for key in ("MAPPING", "NAMESPACES"))
            places.update({package: moved(path) for package, path in places.items()})
            for paths in namespaces.values():
                paths[:] = map(moved, paths)
