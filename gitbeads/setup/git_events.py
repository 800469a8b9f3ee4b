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
from gitbeads.git.lock import write_lock
from gitbeads.index import queries
from gitbeads.model import hook_calls
from gitbeads.model.types import Oid
from gitbeads.setup import commit_trailers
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
        commit_trailers.add(space, arguments[0])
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
