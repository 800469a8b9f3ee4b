"""Names for this clone, this worktree's session, and the process that drives us."""

from __future__ import annotations

import os

from gitbeads.engine.host_session import WORKTREE_SESSION
from gitbeads.git.repo import Repo, read_text

#: Beside the state folder, not in it: deleting that must not change who we are.
TOKEN_FILE = "beads-id"
#: Programs that only pass a command on, and end with it.
_GO_BETWEENS = ("git", "env", "timeout", "nice", "sudo", "xargs", "uv", "uvx", "bwrap")


def _token(folder: str) -> str:
    """A random name for a git directory, made on first use."""
    path = os.path.join(folder, TOKEN_FILE)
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


def worktree_session(repo: Repo, actor: str) -> str:
    return WORKTREE_SESSION + short_hash(_place(repo.git_dir), actor)


def driver() -> str:
    """The process of the agent or person that ran us, where the system can tell; else ""."""
    pid = os.getppid()
    for _ in range(8):
        try:
            name, parent, started = _status(pid)
            words = read_text(f"/proc/{pid}/cmdline").split("\0")
        except (OSError, ValueError, IndexError):
            break
        one_command = name.endswith("sh") and any(w[:1] == "-" and "c" in w for w in words[1:3])
        if name not in _GO_BETWEENS and not one_command:
            return f"{_namespace()} {pid} {started}"
        pid = parent
    return ""


def can_see(process: str) -> bool:
    """Whether it can be told from here if a process that `driver` named still runs."""
    namespace, _, rest = process.partition(" ")
    return rest.partition(" ")[0].isdigit() and namespace == _namespace()


def has_ended(process: str) -> bool:
    """Whether a process that `driver` named is known to be gone."""
    if not can_see(process):
        return False
    pid, _, started = process.partition(" ")[2].partition(" ")
    try:
        return _status(int(pid))[2] != started
    except (OSError, ValueError, IndexError):
        return True


def _status(pid: int) -> tuple[str, int, str]:
    """A process's name, parent and start time. A zombie has no start time."""
    head, _, tail = read_text(f"/proc/{pid}/stat").rpartition(") ")
    fields = tail.split()
    return head.partition("(")[2], int(fields[1]), "" if fields[0] == "Z" else fields[19]


def _namespace() -> str:
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return "unknown"
