"""Testing a commit before it lands. The commands are the caller's or this clone's, never synced."""

from __future__ import annotations

from typing import NamedTuple

from gitbeads.engine import credentials, keys
from gitbeads.errors import InvalidInput
from gitbeads.git.repo import Repo
from gitbeads.model import limits
from gitbeads.model.text import one_line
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
        self, repo: Repo, check: str | None, setup: str | None, *, no_check: bool, dry_run: bool
    ) -> None:
        if no_check and (check is not None or setup):
            raise InvalidInput("--no-check runs no check and no set-up", "Give one or the other.")
        if check is not None:
            limits.check_text("the check", check)
        self._repo = repo
        self.check = "" if no_check else check or repo.setting(keys.CHECK_COMMAND).strip()
        self._setup = repo.setting(keys.WORKTREE_SETUP) if setup is None else setup
        if not (self.check or no_check or dry_run):
            raise InvalidInput(
                "there is no check to test the work with",
                "Add --check COMMAND, or run `git beads config set check.command COMMAND`. To land "
                "it untested, add --no-check.",
            )

    def run(self, folder: str) -> tuple[Failure | None, str]:
        """Why the commit in a folder fails, if it does; and the end of the check's output."""
        tail, env = "", {"BEADS_CHECKOUT": self._repo.cwd}
        for name, command in (("the set-up", self._setup), ("the check", self.check)):
            if command and self.check:
                code, tail = shell.run(self._repo, command, folder, **env)
                if code:
                    shown = one_line(credentials.redact(command), 200)
                    how = (
                        f"failed with exit code {code}"
                        if code > 0
                        else f"was killed by signal {-code}"
                    )
                    what = f"{name} `{shown}` {how}"
                    return Failure(what, tail[-_TAIL_CHARS:], name == "the set-up"), tail
        return None, tail
