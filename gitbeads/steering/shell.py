"""Running a check or a set-up in a shell, so that it does not outlive us."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress

from gitbeads.engine import credentials, keys
from gitbeads.engine.context import Context
from gitbeads.git import process
from gitbeads.model import limits, times
from gitbeads.model.text import one_line
from gitbeads.steering import editable

_TAIL_BYTES = 4000
_TAIL_LINES = 15
#: As `timeout` exits.
_TIMED_OUT = 124
#: For a check that is told to end to tidy up in, as `make` removes a half-written file.
_GRACE_SECONDS = 1
#: Its input closes when we end, even by `kill -9`. It then tells its process group to end, runs the
#: words that follow it, and kills the group.
_WARDEN = (
    *("/bin/sh", "-c"),
    f"""trap '' TERM INT HUP; read -r _; exec >/dev/null 2>&1
    kill 0; "$@"; sleep {_GRACE_SECONDS}; kill -9 0""",
    "sh",
)


def run(context: Context, command: str, folder: str, **env: str) -> tuple[int, str]:
    """Its exit code, and the end of its output. Its process group ends with it, and with us."""
    # More is read than is kept, so that a credential is not cut in two.
    code, said = run_at_length(context, command, folder, 4 * _TAIL_BYTES, env)
    return code, tail(said)


def tail(said: str) -> str:
    return "\n".join(said[-_TAIL_BYTES:].strip().splitlines()[-_TAIL_LINES:])


def run_at_length(
    context: Context, command: str, folder: str, most: int, env: Mapping[str, str]
) -> tuple[int, str]:
    """`run`, with the last `most` bytes of the output."""
    repo = context.repo
    limit = repo.setting(keys.CHECK_TIMEOUT) or limits.CHECK_TIME
    seconds, remark = times.duration(limit) / times.SECOND, ""
    is_temporary = folder != repo.worktree
    guard = [*_WARDEN, *(editable.pointing_back(folder, repo.cwd) if is_temporary else ())]
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(guard, stdin=subprocess.PIPE, process_group=0) as warden,
    ):
        child = subprocess.Popen(
            [shutil.which("bash") or "sh", "-o", "pipefail", "-c", command],
            cwd=folder,
            env=process.environment(PWD=folder, **env, **editable.environment(repo, folder)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=warden.pid,
        )
        try:
            waiter, deadline = process.waiter(child), time.monotonic() + seconds
            while waiter.is_alive() and time.monotonic() < deadline:
                if context.is_interrupted():
                    raise KeyboardInterrupt
                waiter.join(0.1)
            if (code := child.returncode) is None:
                code, remark = (
                    _TIMED_OUT,
                    f"\nIt was stopped after {limit}, which is check.timeout.",
                )
        finally:
            with suppress(OSError):
                if child.returncode is None:  # not left to the warden, which a prompt may stop too
                    os.killpg(warden.pid, signal.SIGTERM)
                    time.sleep(_GRACE_SECONDS)
                os.killpg(warden.pid, signal.SIGKILL)
            child.kill()  # it may have left the group
            child.wait()
            if is_temporary:
                editable.point_back(folder, repo.cwd)
        output.seek(max(0, output.seek(0, 2) - most))
        said = output.read().decode(errors="replace").replace("\0", "")
    return code, credentials.redact_output(said).rstrip() + remark


def failure(name: str, command: str, code: int) -> str:
    """Such as "the check `make test` failed with exit code 2"."""
    how = f"failed with exit code {code}" if code > 0 else f"was killed by signal {-code}"
    return f"{name} `{one_line(credentials.redact(command), 200)}` {how}"
