"""Every file that we keep in a git directory, and the order of the locks on them.

Paths are made here, and `purge`, `uninstall`, `doctor` and the sharing with a group go by this
table. Any read loads it, so it imports next to nothing.
"""

from __future__ import annotations

import os

from gitbeads.git.repo import Repo, read_text

# Where it is: in `.git/beads`; in that folder of each worktree; or beside those folders.
CLONE, WORKTREE, BESIDE_CLONE, BESIDE_WORKTREE = "clone", "worktree", "beside", "beside worktree"
# A cache is made again from git. State is nowhere else. A lock is an empty file.
CACHE, STATE, LOCK = "cache", "state", "lock"
# Who may read it: whoever may read the repository, or only the user who wrote it.
SHARED, PRIVATE = "shared", "private"
# What a purge does. It keeps only what holds no text of a user's.
KEEP, DELETE, EMPTY, REWRITE = "keep", "delete", "empty", "rewrite"
# What `uninstall` does: DELETE it, or do so only when the issues or the snapshots are to go.
WITH_ISSUES, WITH_SNAPSHOTS = "with the issues", "with the snapshots"

TABLE: list[Entry] = []


class Entry:
    """A file, or a folder with all that is in it. A `*` in its name stands for any text."""

    def __init__(
        self, name: str, place: str, kind: str, readers: str, purge: str, uninstall: str = DELETE
    ) -> None:
        self.name = name
        self.place = place
        self.kind = kind
        self.readers = readers
        self.purge = purge
        self.uninstall = uninstall
        TABLE.append(self)

    def path(self, repo: Repo, part: str = "") -> str:
        """Its path, with `part` in place of the `*`."""
        top = repo.git_dir if self.place in (WORKTREE, BESIDE_WORKTREE) else repo.common_dir
        return os.path.join(self._folder(top), self.name.replace("*", part))

    @property
    def patterns(self) -> tuple[str, str]:
        """Of its name, and of the names of its drafts."""
        return self.name, f"{self.name}.*"

    def existing(self, repo: Repo) -> list[str]:
        """Each path at which it is now, in any worktree, with the drafts of it that were left."""
        import glob

        tops = [repo.common_dir]
        if self.place in (WORKTREE, BESIDE_WORKTREE):
            tops = git_dirs(repo)
        found = {
            path
            for top in tops
            for name in self.patterns
            for path in glob.glob(os.path.join(glob.escape(self._folder(top)), name))
        }
        others = {other.path(repo) for other in TABLE if other is not self}
        return sorted(found - others)

    def _folder(self, top: str) -> str:
        return top if self.place in (BESIDE_CLONE, BESIDE_WORKTREE) else os.path.join(top, "beads")


def git_dirs(repo: Repo) -> list[str]:
    """The clone's own, and each linked worktree's."""
    linked = os.path.join(repo.common_dir, "worktrees")
    names = sorted(os.listdir(linked)) if os.path.isdir(linked) else []
    return [repo.common_dir, *(os.path.join(linked, name) for name in names)]


def worktree_folders(repo: Repo) -> dict[str, str]:
    """The top of each worktree, by its git directory. Some may have been deleted."""
    found = {}
    for folder in git_dirs(repo):
        entry = read_text(f"{folder}/gitdir").rstrip("\n") or folder
        if entry.endswith("/.git"):
            top = entry.removesuffix("/.git")
            found[folder] = top if top.startswith("/") else os.path.normpath(f"{folder}/{top}")
    return found | ({repo.git_dir: repo.worktree} if repo.worktree else {})


# The issues. These two have SQLite's `-wal` and `-shm` files, and a draft with `-new`.
INDEX = Entry("index*", CLONE, CACHE, SHARED, DELETE)
BRANCH_INDEX = Entry("index-branch*", WORKTREE, CACHE, SHARED, DELETE)
STEALTH = Entry("beads-stealth.git", BESIDE_CLONE, STATE, SHARED, REWRITE, WITH_ISSUES)
RESCUED = Entry("beads-saved-*.jsonl", BESIDE_CLONE, STATE, SHARED, REWRITE, WITH_ISSUES)
OVERLAYS_SEEN = Entry("overlays-seen.json", CLONE, CACHE, SHARED, KEEP)
FIRST_BRANCH = Entry("first-branch", CLONE, STATE, SHARED, KEEP)
NO_TRAILERS = Entry("no-trailers", CLONE, CACHE, SHARED, KEEP)
NO_OVERLAYS = Entry("no-overlays", CLONE, CACHE, SHARED, KEEP)
LANDING = Entry("landing", CLONE, CACHE, SHARED, KEEP)
MEMORY_PATHS = Entry("memory-paths.json", CLONE, CACHE, SHARED, DELETE)
EXPORTED = Entry("exported", WORKTREE, STATE, SHARED, KEEP)
BD_SEEN = Entry("bd-seen", WORKTREE, CACHE, SHARED, KEEP)
BD_IN_STEP = Entry("bd-in-step", WORKTREE, STATE, SHARED, KEEP)

# Sessions, and what was recorded of them. Deleting `.git/beads` must not change who we are.
IDENTITY = Entry("beads-id", BESIDE_WORKTREE, STATE, SHARED, KEEP)
SESSIONS = Entry("sessions", CLONE, STATE, SHARED, REWRITE)
LEASES = Entry("leases", CLONE, CACHE, SHARED, KEEP)
CALLERS = Entry("callers", CLONE, STATE, SHARED, KEEP)
RECORDINGS = Entry("recordings", CLONE, STATE, PRIVATE, REWRITE)
RECORDING_QUEUE = Entry("recording-queue", CLONE, STATE, SHARED, KEEP)
TOLD = Entry("told", CLONE, STATE, PRIVATE, REWRITE)
SNAPSHOTS = Entry("beads-wip.git", BESIDE_CLONE, STATE, PRIVATE, REWRITE, WITH_SNAPSHOTS)
HOST_ORIGINALS = Entry("originals", CLONE, STATE, PRIVATE, REWRITE)

# News. A listener and the pulse hold ids and checksums; the others, names of files and branches.
LISTENERS = Entry("listeners", CLONE, STATE, SHARED, REWRITE)
PULSE = Entry("pulse.json", CLONE, CACHE, SHARED, DELETE)
SURVEY = Entry("survey", CLONE, CACHE, SHARED, DELETE)
PUSHED_HEADS = Entry("pushed-heads", CLONE, CACHE, SHARED, DELETE)
SURVEY_DUE = Entry("survey-due", CLONE, CACHE, SHARED, KEEP)
REFRESH_DUE = Entry("refresh-due", CLONE, CACHE, SHARED, KEEP)

# Runs: the worktrees that they made, a locked file for each try that is under way, and its output.
WORKPLACES = Entry("workplaces", CLONE, STATE, SHARED, REWRITE)
LIVE_TRIES = Entry("live-tries", CLONE, STATE, SHARED, KEEP)
#: In such a worktree, it names the session of the latest try.
OF_A_RUN = Entry("of-a-run", WORKTREE, STATE, SHARED, KEEP)
TRY_OUTPUT = Entry("tries", CLONE, STATE, PRIVATE, REWRITE)

# Remotes and secrets.
SEEN = Entry("seen", CLONE, STATE, SHARED, KEEP)
SYNC_SOON = Entry("sync-soon", CLONE, CACHE, SHARED, KEEP)
OFFER_SOON = Entry("offer-soon", CLONE, CACHE, SHARED, KEEP)
SYNC_OWED = Entry("sync-owed", CLONE, CACHE, SHARED, KEEP)
OFFER_OWED = Entry("offer-owed", CLONE, CACHE, SHARED, KEEP)
CLAIM_QUEUE = Entry("claim-queue", CLONE, CACHE, SHARED, REWRITE)
DAEMON_STATUS = Entry("daemon.json", CLONE, STATE, SHARED, REWRITE)
DAEMON_LOG = Entry("daemon.log", CLONE, STATE, SHARED, EMPTY)
FORGE_PROGRESS = Entry("github-*.json", CLONE, STATE, SHARED, REWRITE)
SEARCHED = Entry("searched.json", CLONE, CACHE, SHARED, DELETE)
PURGED = Entry("purged", CLONE, STATE, PRIVATE, KEEP)
PURGE_PENDING = Entry("purge-pending", CLONE, STATE, SHARED, KEEP)

#: Whoever holds one of these may go on to take only a later one.
LOCKS = (
    "daemon.lock",
    "land.lock",
    "workplaces.lock",
    "refresh.lock",
    "survey.lock",
    "github.lock",
    "claim.lock",
    "push.lock",
    "wip-push.lock",
    "recordings.lock",
    "news.lock",
    "lock",
    "wip.lock",
    "sessions.lock",
)
LOCK_FILES = {name: Entry(name, CLONE, LOCK, SHARED, KEEP) for name in LOCKS}


def is_live_try(repo: Repo, session: str) -> bool:
    """Whether it is under way in this clone, or was abandoned and is yet to be settled."""
    is_name = session and "/" not in session
    return bool(is_name) and os.path.isfile(os.path.join(LIVE_TRIES.path(repo), session))


def strays(repo: Repo) -> list[str]:
    """What is in our folders and not in the table: a crash or another release left it.

    It goes by names alone, since other processes make and remove files while it looks.
    """
    from fnmatch import fnmatchcase

    found = []
    for top in git_dirs(repo):
        places = (CLONE, WORKTREE) if top == repo.common_dir else (WORKTREE,)
        known = [pattern for one in TABLE if one.place in places for pattern in one.patterns]
        folder = os.path.join(top, "beads")
        for name in os.listdir(folder) if os.path.isdir(folder) else ():
            if not any(fnmatchcase(name, pattern) for pattern in known):
                found.append(os.path.join(folder, name))
    return sorted(found)


def remove(path: str) -> None:
    import shutil

    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        os.unlink(path)
