"""The process of the agent or person that drives us, and whether it still runs.

A process is named "NAMESPACE ID START", or "" where the system does not tell. Importing psutil
takes as long as starting Python, so it is done only by the functions that say so.
"""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from psutil import Process

#: Programs that only pass a command on, and end with it.
_GO_BETWEENS = ("git", "env", "timeout", "nice", "sudo", "xargs", "uv", "uvx", "bwrap")
#: Two starts this close, in hundredths of a second, are the same one.
_SAME_START = 200


def driver() -> str:
    """The nearest ancestor that outlives this command. It imports psutil."""
    import psutil

    try:
        process = psutil.Process(os.getppid())
        while _passes_on(process):
            process = psutil.Process(process.ppid())
        return _name(process)
    except (psutil.Error, OSError):
        return ""


def this() -> str:
    """It imports psutil."""
    import psutil

    return _name(psutil.Process())


def can_see(process: str) -> bool:
    """Whether it can be told from here if a process still runs."""
    namespace, *numbers = process.split(" ")
    return len(numbers) == 2 and all(map(str.isdecimal, numbers)) and namespace == _namespace()


def is_gone(process: str) -> bool:
    """Whether no process has its id any more. This is quick, but may miss an end."""
    try:
        if can_see(process):
            os.kill(int(process.split(" ")[1]), 0)
    except ProcessLookupError:
        return True
    except (OSError, OverflowError):
        pass
    return False


def has_ended(process: str) -> bool:
    """Whether it is known to be gone, although its id may be in use. It imports psutil."""
    if not can_see(process):
        return False
    if is_gone(process):
        return True
    import psutil

    _, pid, start = process.split(" ")
    try:
        found = psutil.Process(int(pid))
        is_another = abs(_start(found) - int(start)) > _SAME_START
        return is_another or found.status() == psutil.STATUS_ZOMBIE
    except (psutil.Error, OSError, OverflowError):  # hidden from us, which proves nothing
        return False


def wait_for_end(process: str, seconds: float) -> bool:
    """Returns whether it was seen to end in that time. It imports psutil."""
    deadline = time.monotonic() + seconds
    while can_see(process) and time.monotonic() < deadline:
        if has_ended(process):
            return True
        time.sleep(0.1)
    return False


def ancestors() -> list[tuple[str, list[str]]]:
    """The name and the command line of each that we may see, nearest first. It imports psutil."""
    import psutil

    found = []
    try:
        process = psutil.Process().parent()
        while process:
            found.append((_name(process), process.cmdline()))
            process = process.parent()
    except (psutil.Error, OSError):
        pass
    return found


def of_git() -> list[list[str]]:
    """The command line of each git process that we may see. It imports psutil."""
    import psutil

    found = []
    for process in psutil.process_iter():
        try:
            if process.name() == "git":
                found.append(process.cmdline())
        except (psutil.Error, OSError):
            pass
    return found


def id_of(process: str) -> str:
    return process.split(" ")[1]


def last_set(names: list[str]) -> str:
    """Of these variables, the one that the nearest ancestor lacks. It imports psutil."""
    import psutil

    try:
        for parent in psutil.Process().parents():
            theirs = parent.environ()
            for name in names:
                if theirs and theirs.get(name) != os.environ[name]:
                    return name
    except (psutil.Error, OSError):
        pass
    return names[0]


def _passes_on(process: Process) -> bool:
    name = process.name()
    if name.endswith("sh"):
        flags = (word for word in process.cmdline()[1:3] if word.startswith("-"))
        return any("c" in flag and not flag.startswith("--") for flag in flags)
    return name in _GO_BETWEENS


def _name(process: Process) -> str:
    return f"{_namespace()} {process.pid} {_start(process)}"


def _start(process: Process) -> int:
    import psutil

    # Linux counts from the boot, whose time of day moves whenever the clock is set.
    since = psutil.boot_time() if psutil.LINUX else 0
    return round((process.create_time() - since) * 100)


def _namespace() -> str:
    """A container, or an agent's sandbox, has process ids of its own."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return "unknown"
