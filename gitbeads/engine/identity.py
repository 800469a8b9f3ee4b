"""Names for this clone, and for this worktree's session."""

from __future__ import annotations

import os

from gitbeads.engine.host_session import WORKTREE_SESSION
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text


def _token(folder: str) -> str:
    """A random name for a git directory, made on first use."""
    path = os.path.join(folder, state.IDENTITY.name)
    if not read_text(path):
        draft = f"{path}.{os.urandom(4).hex()}"
        try:
            with open(draft, "x") as file:
                file.write(os.urandom(6).hex())
            try:
                os.link(draft, path)  # of several first uses at once, one wins
            finally:
                os.unlink(draft)
        except OSError:
            pass
    return read_text(path).strip() or short_hash(os.uname().nodename, folder)


def short_hash(*parts: str) -> str:
    import hashlib  # a recorded event must not wait for it

    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]


def _place(folder: str) -> str:
    """The token, made different for a copy of the folder or a machine started from its image."""
    system = os.uname()
    # Elsewhere the name of a machine changes with its network.
    machine = system.nodename if system.sysname == "Linux" else ""
    return short_hash(_token(folder), machine, str(os.stat(folder).st_ino))


def clone_id(repo: Repo) -> str:
    return _place(repo.common_dir)


def is_in_use(repo: Repo) -> bool:
    """False for a clone in which no command of ours has run since `uninstall`."""
    token = os.path.join(repo.common_dir, state.IDENTITY.name)
    return os.path.isdir(repo.state_dir) or os.path.exists(token)


def worktree_id(repo: Repo) -> str:
    """It stays when the folder is moved, and is new for a worktree that takes another's name."""
    return _token(repo.git_dir)


def worktree_session(repo: Repo, actor: str) -> str:
    return WORKTREE_SESSION + short_hash(_place(repo.git_dir), actor)
