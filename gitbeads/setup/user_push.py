"""The `git push` that runs our pre-push hook, from what the hook was told and from its process."""

from __future__ import annotations

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase

from gitbeads.engine import processes, remotes
from gitbeads.engine.workspace import Workspace
from gitbeads.git import locations, push_command, revisions
from gitbeads.git.push_command import PushCommand
from gitbeads.model.hook_calls import PUSH_SEEN
from gitbeads.model.types import Oid
from gitbeads.store import layout

_DELETION = "(delete)"
_CLOSING = ("--regexp-ignore-case", "--grep=^ *closes *:")


class UserPush:
    """A hook manager may pass on neither git's arguments nor its list of refs."""

    def __init__(self, space: Workspace, arguments: Sequence[str], stdin: str) -> None:
        self._space = space
        #: The git that pushes, as `processes` names it; "" if it cannot be seen.
        self.process, self._command = _find_git()
        self.is_dry_run = self._command.is_dry_run
        #: Whether another copy of the hook has run for it.
        self.was_seen = bool(self.process) and (
            os.environ.get(PUSH_SEEN) == processes.id_of(self.process)
        )
        self._remote = arguments[0] if arguments else self._command.remote or self._usual_remote()
        # The first word is what the user typed, which may have spaces.
        lines = [words for line in stdin.splitlines() if len(words := line.rsplit(" ", 3)) == 4]
        #: (source, ref on the remote)
        self._updates = [(words[0], words[2]) for words in lines]
        #: By ref on the remote, the commits that it gets.
        self._spans = {ref: [new, f"^{old}"] for _, new, ref, old in lines}

    def _usual_remote(self) -> str:
        repo = self._space.repo
        branch = f"branch.{repo.branch()}"
        keys = (f"{branch}.pushremote", "remote.pushdefault", f"{branch}.remote")
        return next(filter(None, map(repo.setting, keys)), remotes.default_name(self._space))

    def is_to_chosen(self) -> bool:
        """Whether it goes to the issues' remote, by any name or address."""
        repo, chosen = self._space.repo, remotes.recorded(self._space)
        if not chosen or chosen == self._remote:
            return bool(chosen)
        return not locations.of(repo, chosen).isdisjoint(locations.of(repo, self._remote))

    def has_lost_chosen(self) -> bool:
        """Whether the issues' remote was removed, so that no push can go to it."""
        chosen = remotes.recorded(self._space)
        is_address = ":" in chosen or os.path.exists(chosen)
        return bool(chosen) and not is_address and chosen not in self._space.repo.remotes()

    def carries_issues(self) -> bool:
        """Whether git itself is to send a ref of ours."""
        if self._space.repo.is_stealthy:
            return False
        if self._updates:
            sent = (update for update in self._updates if update[0] != _DELETION)
            return any(ref.startswith(layout.SHARED) for update in sent for ref in update)
        repo = self._space.repo
        if self._command.is_mirror or repo.enabled(f"remote.{self._remote}.mirror"):
            return True
        refspecs = self._command.refspecs or repo.config.get(f"remote.{self._remote}.push", [])
        sources = {refspec.removeprefix("+").partition(":")[0] for refspec in refspecs}
        return any(
            fnmatchcase(ref, source) or ref == f"refs/{source}"
            for ref in repo.refs(layout.SHARED)
            for source in sources
        )

    def carries_ephemeral_issues(self) -> bool:
        is_named = any(layout.EPHEMERAL in update for update in self._updates)
        return bool(self._space.repo.ref(layout.EPHEMERAL)) and (
            is_named or self._command.is_mirror
        )

    def changes_our_refs(self) -> bool:
        """Whether it moves or deletes one of our refs on the remote."""
        return any(target.startswith(layout.SHARED) for _, target in self._updates)

    def puts_code_over_issues(self) -> str:
        """The ref of ours that a branch such as `beads/main` would replace; or ""."""
        if self._space.repo.is_stealthy or not self.changes_our_refs():
            return ""
        from gitbeads.git.objects import Objects
        from gitbeads.store import trees

        with Objects(self._space.repo) as objects:
            for source, ref in self._updates:
                if layout.is_history(ref) and source != _DELETION:
                    root = objects.root(Oid(self._spans[ref][0]))
                    if not trees.find(objects, root, layout.META):
                        return ref
        return ""

    def untracked_tip(self, branch: str) -> str:
        """What a branch gets, if the push is not by the name that its tracking ref has; or ""."""
        is_by_name = self._remote == remotes.recorded(self._space)
        return "" if is_by_name else self._spans.get(f"refs/heads/{branch}", [""])[0]

    def may_move(self, branch: str) -> bool:
        targets = [target for _, target in self._updates]
        return bool(branch) and (not targets or f"refs/heads/{branch}" in targets)

    def may_close_work_on(self, branch: str) -> bool:
        """Whether it may bring a `Closes:` to that branch, from whichever one."""
        unpushed = ["HEAD", "--branches", f"^refs/remotes/{self._remote}/{branch}"]
        span = self._spans.get(f"refs/heads/{branch}", unpushed)
        return self.may_move(branch) and revisions.may_match(self._space.repo, _CLOSING, span)


def _find_git() -> tuple[str, PushCommand]:
    """For an alias, git starts a second process with the words spelled out."""
    gits = [
        (process, words)
        for process, command_line in processes.ancestors()
        if (words := push_command.subcommand(command_line)) and words[0] != "beads"
    ]
    # A misspelt `push` that git has corrected keeps its spelling.
    pushing = [(process, words) for process, words in gits if words[0] == "push"] or gits
    if not pushing:
        return "", PushCommand()
    process, words = pushing[0]
    return process, push_command.parse(words[1:])
