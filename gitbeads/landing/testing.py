"""Testing a commit before it lands. The commands are the caller's or this clone's, never synced."""

from __future__ import annotations

from typing import NamedTuple

from gitbeads.engine import keys
from gitbeads.engine.context import Context
from gitbeads.errors import InvalidInput
from gitbeads.model import limits
from gitbeads.steering import shell

#: So that a recap has room for the end of the output, which matters most.
_TAIL_CHARS = 800


class Failure(NamedTuple):
    #: Such as "the check `make test` failed with exit code 2".
    what: str
    output: str
    is_of_setup: bool


class Tests:
    def __init__(
        self,
        context: Context,
        check: str | None,
        setup: str | None,
        *,
        no_check: bool,
        is_needed: bool,
    ) -> None:
        if no_check and check is not None:
            raise InvalidInput("--no-check runs no check", "Give one or the other.")
        if check is not None:
            limits.check_text("the check", check)
        self._context, repo = context, context.repo
        self.check = "" if no_check else check or repo.setting(keys.CHECK_COMMAND).strip()
        self.setup = repo.setting(keys.WORKTREE_SETUP) if setup is None else setup
        if is_needed and not (self.check or no_check):
            raise InvalidInput(
                "there is no check to test the work with",
                "Add --check COMMAND, or run `git beads config set check.command COMMAND`. To land "
                "it untested, add --no-check.",
            )

    def run(self, folder: str, issue_id: str) -> tuple[Failure | None, str]:
        """Why the commit in a folder fails, if it does; and the end of the check's output."""
        tail, env = "", {"BEADS_CHECKOUT": self._context.repo.cwd, "BEADS_ISSUE": issue_id}
        if self._context.is_a_run:  # so that what a check notes is not taken for a person's word
            env["BEADS_ACTOR"] = self._context.actor
        for name, command in (("the set-up", self.setup), ("the check", self.check)):
            if command and self.check:
                code, tail = shell.run(self._context, command, folder, **env)
                if code:
                    what = shell.failure(name, command, code)
                    return Failure(what, tail[-_TAIL_CHARS:], name == "the set-up"), tail
        return None, tail
