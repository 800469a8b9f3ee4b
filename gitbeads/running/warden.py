"""The parent of an agent. When the agent or its runner ends, it ends all that the agent started.

    python -I -S warden.py LIFELINE FOLDER_OF_PSUTIL COMMAND...

The lifeline is a pipe that the runner holds, and so closes even after `kill -9`. This is a script,
which imports nothing of ours and little else, since it starts once for each try.
"""

import os
import select
import signal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from psutil import Process

_GRACE_SECONDS = 2
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_ENDING = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _control(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def _start(command: list[str]) -> int:
    if agent := os.fork():
        return agent
    os.setpgid(0, 0)
    _control(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # which Python ignores
        signal.signal(number, signal.SIG_DFL)
    os.closerange(3, 65536)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        os.write(2, os.fsencode(f"{command[0]}: {error.strerror}\n"))
        os._exit(127 if isinstance(error, FileNotFoundError) else 126)


def _reap(codes: dict[int, int]) -> bool:
    """Returns whether any child is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _left() -> "list[Process]":
    """Less a sync or a recording that gitbeads has left to the background, and that ends soon."""
    import psutil

    def told(process: "Process", what: str) -> str:
        try:
            found = getattr(process, what)()
        except (psutil.Error, OSError):
            return ""
        words = [f"{name}={found[name]}" for name in found] if what == "environ" else found
        return f" {' '.join(words)} "

    own = psutil.Process()
    found = own.children(recursive=True)
    if sys.platform != "linux":  # where orphans do not come to us
        session = f" BEADS_SESSION={os.environ['BEADS_SESSION']} "
        found += [p for p in psutil.process_iter() if p != own and session in told(p, "environ")]
    return [
        process
        for process in found
        if " BEADS_BACKGROUND=" not in told(process, "environ")
        if " hooks agent " not in told(process, "cmdline")
    ]


def _end_all(codes: dict[int, int]) -> None:
    import psutil

    began, told = time.monotonic(), set()
    while (left := _left()) and time.monotonic() < began + 3 * _GRACE_SECONDS:
        for process in left:
            try:
                if time.monotonic() > began + _GRACE_SECONDS:
                    process.kill()
                elif process not in told:
                    told.add(process)
                    process.terminate()
            except psutil.Error:
                pass
        time.sleep(0.03)
        _reap(codes)


def main(lifeline: str, libraries: str, *command: str) -> int:
    sys.path.append(libraries)
    _control(_SET_CHILD_SUBREAPER, 1)
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    for number in (signal.SIGCHLD, *_ENDING):
        signal.signal(number, lambda *_: None)
    signal.set_wakeup_fd(wake)
    agent = _start(list(command))
    codes: dict[int, int] = {}
    while (has_children := _reap(codes)) and agent not in codes:
        if int(lifeline) in select.select([int(lifeline), signals], [], [])[0]:
            break
        if set(os.read(signals, 4096)) & set(_ENDING):
            break
    if has_children or sys.platform != "linux":
        _end_all(codes)
    code = codes.get(agent, -signal.SIGKILL)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))
