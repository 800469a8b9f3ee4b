"""Fetching and pushing the project's code."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from gitbeads.git import transport
from gitbeads.git.lock import clear_ref_lock
from gitbeads.git.repo import Repo
from gitbeads.git.transport import Transport
from gitbeads.model.hook_calls import CALLER, VERSION
from gitbeads.model.types import Oid

_HEADS = "refs/heads/"


class Heads(NamedTuple):
    #: By branch.
    tips: dict[str, Oid]
    #: The branch that the remote's HEAD names; "" if none.
    default: str


class Refusal(NamedTuple):
    #: `race`: the branch was not where it was expected. `hook`: our own pre-push hook said no.
    #: `disk`: the remote could not write. `policy`: it would not.
    kind: str
    said: str


class CodeTransport(Transport):
    def heads(self) -> Heads:
        done = self._run("ls-remote", "--symref", "--", self.remote, "HEAD", _HEADS + "*")
        if done.returncode:
            raise self._unreachable(done.stderr)
        tips = re.findall(rf"(?m)^([0-9a-f]+)\t{_HEADS}(\S+)$", done.stdout)
        default = re.search(rf"(?m)^ref: {_HEADS}(\S+)\tHEAD$", done.stdout)
        return Heads({name: Oid(tip) for tip, name in tips}, default[1] if default else "")

    def push_branch(self, branch: str, new: Oid, old: str, checkout: Repo) -> Refusal | None:
        """Move a branch from exactly `old`; with "", make it. The user's pre-push hook is run."""
        ref, there = _HEADS + branch, CodeTransport(checkout, self.remote, self._timeout)
        there._prompt = self._prompt
        there.config = [(f"remote.{self.remote}.mirror", "false"), *self._relative_addresses()]
        there.environment = {CALLER: VERSION}
        options = ("--porcelain", "--progress", "--no-follow-tags", "--recurse-submodules=no")
        lease = f"--force-with-lease={ref}:{old}"
        done = there._run("push", *options, lease, "--", self.remote, f"{new}:{ref}")
        if not done.returncode:
            has_moved = re.search(r"(?m)^[ +*]\t", done.stdout)
            return None if has_moved else Refusal("race", "it was there already")
        is_stopped = "failed to push some refs" in done.stderr and "fatal:" not in done.stderr
        if is_stopped and not re.search(r"(?m)^!\t", done.stdout):
            said = transport.summary(done.stderr + done.stdout)
            return Refusal("hook", said or "it said nothing")
        reason, said = "; ".join(self._rejected(done).values()), transport.summary(done.stderr)
        kind = "race" if re.search(transport.LOST_RACE, reason) else "policy"
        kind = "disk" if re.search(transport.NOT_STORED, reason) else kind
        return Refusal(kind, "; ".join(filter(None, [reason, said])))

    def delete_branches(self, tips: Mapping[str, str]) -> None:
        """Those that are still at these commits."""
        leases = [f"--force-with-lease={_HEADS}{name}:{tip}" for name, tip in tips.items()]
        refs = [f":{_HEADS}{name}" for name in tips]
        self.config = [*self.config, (f"remote.{self.remote}.mirror", "false")]
        self._run("push", "--no-verify", "--no-follow-tags", *leases, "--", self.remote, *refs)

    def track(self, branch: str, tip: Oid) -> None:
        """Note where a branch is, as git would. A kill may have left the lock on that ref."""
        if self.repo.ref(ref := f"refs/remotes/{self.remote}/{branch}") != tip:
            clear_ref_lock(self.repo, ref)
            self.repo.git("update-ref", "-m", "git beads: fetch", ref, tip)

    def _relative_addresses(self) -> list[tuple[str, str]]:
        """Config with which a remote that is a relative path is found from another folder."""
        keys = (f"remote.{self.remote}.{name}" for name in ("url", "pushurl"))
        urls = (url for key in keys for url in self.repo.config.get(key, ()))
        paths = {url: os.path.join(self.repo.cwd, url) for url in urls if not url.startswith("/")}
        return [(f"url.{at}.insteadOf", url) for url, at in paths.items() if os.path.exists(at)]
