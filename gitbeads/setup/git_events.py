"""What we do when git runs one of our hooks. Only the refusal of a push fails git's command."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress

from gitbeads.engine import hook_marks, keys, leases, processes, remotes
from gitbeads.engine.background import start_in_clone, start_sync, wait_for_fetch
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, Busy, CredentialHeld
from gitbeads.git import messages
from gitbeads.git.lock import write_lock
from gitbeads.git.repo import Repo
from gitbeads.index import awaited, documents, queries, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model import hook_calls, times
from gitbeads.model.schema import Issue
from gitbeads.model.text import one_line
from gitbeads.model.types import Oid
from gitbeads.setup.user_push import UserPush
from gitbeads.store import layout

#: How long a push of code waits for the issues to get there. They go on in the background.
_PUSH_PATIENCE_SECONDS = 3.0
#: Git has no such hook. We run it ourselves, with the name of the process that pushes.
_POST_PUSH = "post-push"
_LONGEST_PUSH_SECONDS = 3600
#: A `git pull` fails if we move a ref that it is fetching, so one right after the push goes first.
_PULL_SECONDS = 2.0


def handle(space: Workspace, name: str, arguments: Sequence[str], stdin: str = "") -> str:
    """Returns why git must not go on with its push; or ""."""
    if not space.tips() or "BEADS_IN_SYNC" in os.environ:
        return ""
    _renew_old_scripts(space)
    if name == "pre-push":
        return _before_push(space, UserPush(space, arguments, stdin))
    if name == "post-checkout" and arguments and not arguments[0].strip("0"):
        from gitbeads.setup import git_hooks

        git_hooks.follow_into_worktree(space)
    if name == _POST_PUSH:
        _after_push(space, *arguments)
    elif _is_busy(space):
        return ""
    elif name == "commit-msg":
        _add_trailers(space, arguments[0])
    elif name == "pre-commit":
        _refresh_files(space)
        _renew_leases(space)
    else:
        # A read takes in what was fetched, and follows the code.
        space.catch_up()
        _renew_leases(space)
        if name == "post-merge":
            _refresh_files(space)
        elif name == "post-checkout":
            _note_branch(space)
    return ""


def _note_branch(space: Workspace) -> None:
    """Work is mostly claimed before its branch is made, which others need to see an overlap."""
    if space.branch and (held := space.read(lambda db: queries.claimed_by(db, space.session))):
        from gitbeads.sessions import activity
        from gitbeads.sessions.news import own_changes

        activity.record(space, [], space.tips().get(layout.MAIN))
        own_changes.note_claims(space, held)
        activity.push_trail(space)


def _renew_old_scripts(space: Workspace) -> None:
    if os.environ.get(hook_calls.CALLER) in (None, hook_calls.VERSION):
        return
    from gitbeads.setup import git_hooks

    if git_hooks.is_private(space):
        with suppress(BeadsError, OSError):  # they still work, and `doctor` tells of them
            git_hooks.renew(space)


def _renew_leases(space: Workspace) -> None:
    if leases.is_due(space):
        space.renew_leases()


def _is_busy(space: Workspace) -> bool:
    """Whether a long write has the lock. What a hook skips, the next command does."""
    try:
        with write_lock(space.repo, patience=1):
            return False
    except Busy:
        return True


def _refresh_files(space: Workspace) -> None:
    from gitbeads.migration import bridge  # slow to import, and a push does not need it

    bridge.keep_in_step(space)
    if space.repo.setting(keys.EXPORT):
        space.write(lambda transaction: space.triggers.after_commit(transaction.db))


def refusal(space: Workspace, push: UserPush) -> str:
    """Why a push of the user's own may not carry our refs; "" if it may."""
    from gitbeads.engine import door  # slow to import, and most pushes do not need it

    local = space.repo.lookup(layout.EPHEMERAL) if push.carries_ephemeral_issues() else {}
    try:
        door.require_no_credential(space, door.held(space, *local.values()))
    except CredentialHeld as error:
        return f"{error.message}. {error.hint}"
    return ""


def _before_push(space: Workspace, push: UserPush) -> str:
    if ref := push.puts_code_over_issues():
        return (
            f"this push would put code in place of the issues, as git takes that name for {ref}. "
            f"Push to refs/heads/{ref.removeprefix('refs/')}"
        )
    if push.carries_issues() or push.carries_ephemeral_issues():
        return refusal(space, push)
    # A sync now would move the refs that git is about to, and so make its push fail.
    if push.changes_our_refs() or push.is_dry_run or push.was_seen:
        return ""
    if not remotes.recorded(space) and (offered := remotes.default_name(space)):
        # Issues that were begun with no remote may be private.
        space.notify(f"the issues go to no remote; `git beads sync` sends them to {offered}")
    if not push.is_to_chosen() and not push.has_lost_chosen():  # for which the sync says what to do
        return ""
    said = start_sync(space, "--push", wait=_PUSH_PATIENCE_SECONDS)
    awaited = hook_marks.awaited_branch(space.repo)
    is_landing = push.may_move(awaited)
    for message in re.split(r"(?m)^(?=warning: |error: )", said):
        text = re.sub("^error: ", "the issues were not sent: ", message.removeprefix("warning: "))
        if text.strip() and not (is_landing and hook_marks.closed_here_alone(awaited) in text):
            space.notify(text.strip().replace("\nhint: ", ". "))
    default = hook_marks.default_branch(space.repo)
    if push.process and (is_landing or push.may_close_work_on(default)):
        untracked = push.untracked_tip(default)
        start_in_clone(space, ["hooks", "run", _POST_PUSH, "--", push.process, untracked])
    return ""


def _after_push(space: Workspace, process: str = "", untracked: str = "", *_: str) -> None:
    """Work closes, and gates open, only once the code has arrived. Send that too."""
    if processes.wait_for_end(process, _LONGEST_PUSH_SECONDS):
        time.sleep(_PULL_SECONDS)
        wait_for_fetch(space)
        if untracked:
            _track(space, Oid(untracked))
        space.catch_up()
        start_sync(space, "--push")


def _track(space: Workspace, tip: Oid) -> None:
    """After a push to an address, note what git would have noted for the remote's name."""
    from gitbeads.engine import door

    remote, branch = door.recorded(space), hook_marks.default_branch(space.repo)
    if remote and remote.is_named and tip in remote.transport.tips(f"refs/heads/{branch}"):
        space.repo.try_set_ref(f"refs/remotes/{remote.name}/{branch}", tip)


def _add_trailers(space: Workspace, path: str) -> None:
    repo = space.repo
    wanted = space.read(documents.settings).get("commits.trailer") == "true"
    if not wanted or repo.is_stealthy or _is_replaying(repo) or messages.is_called_off(repo, path):
        return
    # Git tells its hooks when the commit was first made. An amended one keeps that date.
    authored = re.match(r"@?(\d+) ", os.environ.get("GIT_AUTHOR_DATE", ""))
    for issue in space.read(lambda db: _of_this_branch(repo, db, _in_hand(db, space.session))):
        since = (times.instant(issue.started_at) or 0) // times.SECOND
        if not authored or int(authored[1]) >= since:
            messages.add_trailer(repo, path, f"Bead: {one_line(issue.id)}")


def _of_this_branch(repo: Repo, db: Database, held: list[Issue]) -> list[Issue]:
    """A claim with a branch of its own is left out on that of earlier work or of a later claim."""
    from gitbeads.engine.branching import made_here
    from gitbeads.engine.branching.position import Position

    position = Position(repo, db, {})
    if not held or position.branch in ("", position.default):
        return held
    stints = made_here.stints(position)
    here = [one for one in stints if one.branch == position.branch and one.is_open]
    begun = here[0].begun if here else times.now() // times.SECOND
    claims = [
        (times.instant(one.claim and one.claim["since"]) or 0) // times.SECOND for one in held
    ]

    def is_elsewhere(issue: Issue, claimed: int) -> bool:
        taken = {wait.tip for wait in awaited.load(db) if wait.issue != issue.uid}
        since = [one for one in stints if one.begun >= claimed and one.tip not in taken]
        if not since or since[:1] == here:
            return False
        is_earlier = bool(here) and stints.index(here[0]) < stints.index(since[0])
        return is_earlier or any(
            since[0].begun <= other <= begun for other in claims if other > claimed
        )

    return [
        issue
        for issue, claimed in zip(held, claims, strict=True)
        if not is_elsewhere(issue, claimed)
    ]


def _in_hand(db: Database, session: str) -> list[Issue]:
    """The session's claims, less those that it parked to wait for an answer or for other work."""
    rows = Selection(db).claimed_by(session).rows("id")
    held = dict(zip(rows, documents.load(db, rows), strict=True))
    claimed = {
        n: times.instant(issue.claim and issue.claim["since"]) or 0 for n, issue in held.items()
    }
    blocked = Selection(db).among(rows).blocked_by_edges().rows()
    found = []
    for n, issue in held.items():
        asked = [one for one in requests.about(db, n) if one["details"].get("blocking")]
        parked = [times.instant(question["created_at"]) or 0 for question in asked]
        has_moved_on = any(claimed[n] < time < max(claimed.values()) for time in parked)
        is_waiting = any(one["open"] for one in asked) or (n in blocked and blocked != rows)
        if not (has_moved_on or is_waiting):
            found.append(issue)
    return found


def _is_replaying(repo: Repo) -> bool:
    folders = (os.path.join(repo.git_dir, name) for name in ("rebase-merge", "rebase-apply"))
    return any(map(os.path.exists, folders)) or repo.has_root_ref("CHERRY_PICK_HEAD")
