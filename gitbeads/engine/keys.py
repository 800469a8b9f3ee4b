"""The keys of settings that several modules read. Those of git's config belong to one clone."""

from __future__ import annotations

REMOTE = "beads.remote"
#: Where that remote was when it was chosen, or last found to hold these issues.
ADDRESS = "beads.address"
TIMEOUT = "beads.timeout"
EXPORT = "beads.export"
MEMORY = "beads.memory"
#: False once the user has taken our git hooks out.
HOOKS = "beads.hooks"
#: Where a git hook finds us if PATH does not say.
PROGRAM = "beads.program"
#: Whether bd's JSONL file is kept in step both ways.
BD_SYNC = "beads.bdsync"
#: The `bd` that `setup bd` installed.
BD_PROGRAM = "beads.bdprogram"
#: Followed by `KEY.value`: those of bd's settings that are not shared.
BD_PRIVATE = "beads.bd."
CHECK_COMMAND = "beads.checkcommand"
CHECK_TIMEOUT = "beads.checktimeout"
WORKTREE_SETUP = "beads.worktreesetup"
RUN_HOST = "beads.runhost"
RUN_COMMAND = "beads.runcommand"
RUN_FOLDER = "beads.runfolder"
COMPACT_COMMAND = "beads.compactcommand"
GITHUB_REPO = "beads.githubrepo"
GITHUB_URL = "beads.githuburl"
GITHUB_PAUSE = "beads.githubpause"
#: False to keep no record of agents' sessions.
RECORD = "beads.record"
RECORD_SHARE = "beads.recordshare"
WIP_SHARE = "beads.wipshare"
TRAIL_PUSH = "beads.trailpush"
NEWS_INTERVAL = "beads.newsinterval"
#: Followed by `NAME.url`.
PROJECT = "beads.project."

#: Shared settings: the proof that closed work must have, and when that was last made stricter.
#: Work that was closed before then is not judged by it.
REQUIRE = "close.require"
REQUIRED_SINCE = "close.require.since"
LAND_METHOD = "land.method"
OVERLAP_IGNORE = "overlap.ignore"


def refs_at(url: str) -> str:
    """The key that says where a remote with no name keeps our refs."""
    return f"beads.{url}.beadsrefs"
