"""Keeping a Python check on the code that it is meant for.

An editable install names a checkout by its full path. A check in another worktree would import
that checkout's code, and could pass for a commit that it never saw.
"""

from __future__ import annotations

import glob
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text

_ASK = "import site; print(*site.getsitepackages(), site.getusersitepackages(), sep='\\n')"


def environment(repo: Repo, command: str, folder: str) -> dict[str, str]:
    """Variables with which Python finds in `folder` what it would find in another worktree."""
    given = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    installed = [path for site in _sites(repo, command) for path in _installed(site)]
    tops = [Path(top).resolve() for top in state.worktree_folders(repo).values()]
    moved = []
    for path in (Path(one).resolve() for one in (*given, *installed) if os.path.isabs(one)):
        # One worktree may lie inside another.
        top = max((top for top in tops if path.is_relative_to(top)), default=None)
        if top and top != Path(folder).resolve():
            moved.append(os.path.normpath(folder / path.relative_to(top)))
    return {"PYTHONPATH": os.pathsep.join(dict.fromkeys([*moved, *given]))} if moved else {}


def _sites(repo: Repo, command: str) -> list[str]:
    """The package folders of the Python on PATH, of the checkout's, and of any that is named.

    Only the first is run to ask, since the others' files could have come with the code.
    """
    named = re.findall(
        r"""([^\s'"=;&|(]+)/bin/""", re.sub(r"""\$\{?BEADS_CHECKOUT}?"?""", ".", command)
    )
    prefixes = [os.path.expanduser(os.path.expandvars(one)) for one in (*named, ".venv", "venv")]
    patterns = (
        f"{glob.escape(os.path.join(repo.cwd, one))}/lib/*/site-packages" for one in prefixes
    )
    python = shutil.which("python3") or shutil.which("python")
    found = [site for pattern in patterns for site in glob.glob(pattern)]
    return [*dict.fromkeys([*found, *(_sites_of(python, repo.cwd) if python else ())])]


@cache
def _sites_of(python: str, cwd: str) -> list[str]:
    """`cwd` may choose its version, as with pyenv."""
    with suppress(OSError, subprocess.TimeoutExpired):
        words, nothing = [python, "-I", "-c", _ASK], subprocess.DEVNULL
        done = subprocess.run(words, cwd=cwd, stdin=nothing, capture_output=True, timeout=10)
        return os.fsdecode(done.stdout).splitlines()
    return []


def _installed(site: str) -> Iterator[str]:
    """The folders from which its editable installs are imported."""
    files = sorted(glob.glob(f"{glob.escape(site)}/*.pth"))
    paths = [line.strip() for file in files for line in read_text(file).splitlines()]
    yield from paths
    # A project with no such line has an import hook, which finds its packages at its top.
    for file in sorted(glob.glob(f"{glob.escape(site)}/*.dist-info/direct_url.json")):
        with suppress(ValueError, KeyError, TypeError):
            origin = json.loads(read_text(file))
            top = unquote(urlsplit(origin["url"]).path)
            if origin["dir_info"]["editable"] and not any(
                Path(p).is_relative_to(top) for p in paths
            ):
                yield top
