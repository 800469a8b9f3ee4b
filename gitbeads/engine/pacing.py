"""Work that is done only now and then. The time of its file says when it is next due.

Every hook asks, so this imports next to nothing.
"""

from __future__ import annotations

import os
import time

from gitbeads.git import state
from gitbeads.git.repo import Repo, modified_at, write_text


def is_due(entry: state.Entry, repo: Repo) -> bool:
    wait = modified_at(entry.path(repo)) - time.time()
    return not 0 < wait < 86400  # or the clock was set back


def is_overdue(entry: state.Entry, repo: Repo) -> bool:
    """For work whose file is removed once it is done."""
    return os.path.exists(entry.path(repo)) and is_due(entry, repo)


def put_off(entry: state.Entry, repo: Repo, seconds: float) -> None:
    write_text(path := entry.path(repo), "")
    os.utime(path, (due := time.time() + seconds, due))
