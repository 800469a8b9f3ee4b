"""Running the `git` program."""

from __future__ import annotations

import os
import subprocess
import threading
import time
from collections.abc import Callable, Sequence

from gitbeads.errors import GitFailed, NotARepository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: Git sets these for its hooks. They would point our calls at the wrong repository or index.
_LOCATING = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_CONFIG"),
)


def environment(**extra: str) -> dict[str, str]:
    """The caller's environment, aimed at no repository, with git's messages in English."""
    kept = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    return kept | {"LANGUAGE": "en", "GIT_NO_REPLACE_OBJECTS": "1"} | extra


def start(args: Sequence[str], cwd: str, **options: Any) -> subprocess.Popen[bytes]:
    options.setdefault("stdin", subprocess.DEVNULL)
    if "env" not in options:
        options["env"] = environment()
    try:
        return subprocess.Popen(["git", *args], cwd=cwd, **options)
    except FileNotFoundError as error:
        if error.filename == cwd:
            raise NotARepository(f"the folder {cwd} has just been removed", "Try again.") from None
        if error.filename != "git":
            raise
        raise GitFailed("the git program is not on PATH", "Install git 2.39 or later.") from None


def run(
    args: Sequence[str], cwd: str, *, stdin: bytes = b"", env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    pipe = subprocess.PIPE
    with start(args, cwd, stdin=pipe, stdout=pipe, stderr=pipe, env=env or environment()) as child:
        out, err = child.communicate(stdin)
    if child.returncode < 0:  # its silence must not be taken for a no
        raise GitFailed(f"git was killed by signal {-child.returncode}", "Try again.")
    return subprocess.CompletedProcess(
        args, child.returncode, out.decode(errors="surrogateescape"), err.decode(errors="replace")
    )


def past_new_worktrees(
    call: Callable[[], subprocess.CompletedProcess[str]],
) -> subprocess.CompletedProcess[str]:
    """Git fails at once if it meets a worktree that another git is making, so call it again."""
    for pause in (0.05, 0.2, 0.5, 1, 2):
        done = call()
        said = done.stderr.partition("worktrees/")[2].partition("\n")[0] if done.returncode else ""
        if not (said.endswith("/HEAD") or "/commondir" in said):
            return done
        time.sleep(pause)
    return call()


def run_to_the_end(args: Sequence[str], cwd: str) -> subprocess.CompletedProcess[str]:
    """`run`, for a change that must not stop half way. Neither Ctrl-C nor our death reaches it."""
    import tempfile

    with tempfile.TemporaryFile() as said:
        code = start(args, cwd, stdout=said, stderr=said, start_new_session=True).wait()
        said.seek(0)
        return subprocess.CompletedProcess(args, code, "", said.read().decode(errors="replace"))


def waiter(child: subprocess.Popen[bytes]) -> threading.Thread:
    """A thread that ends with the child. With a time limit, `wait` would only look now and then."""
    thread = threading.Thread(target=child.wait, daemon=True)
    thread.start()
    return thread


def failure(doing: str, stderr: str) -> GitFailed:
    return GitFailed(
        f"git could not {doing}: {stderr.strip().removeprefix('fatal: ')}",
        "Check the disk's free space and permissions, and run `git fsck`.",
    )
