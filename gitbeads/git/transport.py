"""Fetch and push through the `git` program, so that credentials, SSH and proxies just work."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple
from urllib.parse import unquote

from gitbeads.errors import BeadsError, MissingObject, RemoteRefused, RemoteUnreachable
from gitbeads.git import process
from gitbeads.git.addresses import redact
from gitbeads.git.backend import REFETCH
from gitbeads.git.lock import clear_ref_lock
from gitbeads.git.repo import Repo
from gitbeads.model.types import Oid

#: A transfer that keeps making progress may last this many times the limit on silence.
_LONGEST = 30
#: Time for a person to type a password.
_PROMPT_SECONDS = 120.0
#: By default git does not flush loose objects, and our refs are about to point at these.
_FETCH = (
    *("-c", "core.fsync=objects,pack-metadata", "-c", "core.fsyncMethod=batch", "fetch"),
    *("--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"),
)
#: The user's pre-push hook is there to check code, and may call us.
_PUSH = ("push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no")
LOST_RACE = (
    "fetch first|non-fast-forward|stale info|failed to update ref|cannot lock ref|failed to lock"
    "|incorrect old value|reference already exists|but expected"
)
#: The remote would have taken it, and could not write it.
NOT_STORED = "unpacker error|unable to migrate objects|failed to write"
#: What our own git says, unlike the remote's, when an object here is lost or damaged.
_LACKING = (
    r"(?m)(?<!remote: )(?:fatal|error): (?:the object \w+ does not exist|bad (?:tree )?object \S+$"
    r"|(?:unable to|[Cc]ould not) read (?:tree )?[0-9a-f]{40}|loose object .* is corrupt)"
)
#: And what it says when it cannot write here: the disk is full, or `git gc` took a new folder.
_UNWRITTEN = (
    r"(?m)^(?:fatal|error): .*(?:No space left|Disk quota|[Uu]nable to (?:create|write|migrate)"
    r"|couldn't write|failed to write object|fsync error|cannot store pack)"
)
#: Other people use a remote, so a lock in one is given longer to go by itself.
_REMOTE_LOCK_SECONDS = 10.0
_PROGRESS = r"(remote: )?(\w+ (objects|deltas)|Total|Delta compression|Checking connectivity)\b"


#: Its input closes when we end, however we do. SIGTERM comes first, so that git removes its locks.
_WARDEN = (
    *("/bin/sh", "-c"),
    'read -r _; kill -s TERM -- "$0" && sleep 1 && kill -s KILL -- "$0"',
)
#: The parts of a clone's config that say how to reach and log in to a host.
_CONNECTION = ("url.", "http.", "credential.", "core.sshcommand", "core.askpass", "ssh.")


class Update(NamedTuple):
    """What to put at a ref of the remote. With a `lease`, it replaces exactly that commit."""

    new: Oid
    lease: Oid | None = None


class Transport:
    """One remote, by name or URL. No call outlasts `timeout` seconds of silence."""

    def __init__(self, repo: Repo, remote: str, timeout: float, prompt: bool = False) -> None:
        self.repo = repo
        self.remote = remote
        self._timeout = max(timeout, _PROMPT_SECONDS) if prompt else timeout
        self._prompt = prompt
        #: More of git's config, as (key, value). It travels in the environment, out of `ps`.
        self.config: list[tuple[str, str]] = []
        #: More variables for git, and for the hooks that it runs.
        self.environment: dict[str, str] = {}
        #: What the remote said to the last push.
        self.answer = ""
        #: The refs that it found to be there already, at every address.
        self.unmoved: set[str] = set()

    @classmethod
    def like(cls, home: Repo, repo: Repo, url: str, timeout: float) -> Transport:
        """For a repository of ours, which connects as the user's clone `home` would."""
        transport = cls(repo, url, timeout)
        # Only what the clone adds: the rest applies anyway, and some keys count twice if repeated.
        transport.config = [
            (key, value)
            for key, values in home.config.items()
            if key.startswith(_CONNECTION)
            for value in values[len(repo.config.get(key, ())) :]
        ]
        return transport

    def delete(self, refs: Sequence[str]) -> None:
        """For refs of the remote that only we write."""
        refspecs = [f":{ref}" for ref in refs]
        done = self._run(*_PUSH, "--progress", "--", self.remote, *refspecs)
        if done.returncode:
            raise self._unreachable(done.stderr)

    def has(self, *refs: str) -> bool:
        """Whether the remote has any of these refs."""
        return bool(self.tips(*refs))

    def tips(self, *refs: str) -> list[Oid]:
        """Where the remote has those of these refs that it has. A `*` stands for any text."""
        return list(self.listed(*refs).values())

    def listed(self, *refs: str) -> dict[str, Oid]:
        """`tips`, by ref."""
        done = self._run("ls-remote", "--", self.remote, *refs)
        if done.returncode:
            raise self._unreachable(done.stderr)
        lines = (line.partition("\t") for line in done.stdout.splitlines())
        return {ref: Oid(tip) for tip, _, ref in lines}

    def fetch(self, refspec: str, have: Sequence[Oid] = (), *more: str) -> None:
        """Make the refs on the right of a glob refspec mirror those on its left."""
        options = ["--prune", "--no-prune-tags", "--no-filter", "--refmap=", *more]
        options += _negotiating(have)
        for tries_left in reversed(range(5)):
            done = self._run(*_FETCH, "--progress", *options, "--", self.remote, refspec)
            # With --depth, finding no such refs fails, and says nothing.
            if done.returncode == 0 or (more and done.returncode == 1 and not summary(done.stderr)):
                return
            # Another fetch in this clone is moving the same ref, or was killed while it did.
            locked = re.findall(r"(?:cannot lock|fetching) ref '?(refs/beads[^' ]*)", done.stderr)
            unwritten = re.search(_UNWRITTEN, done.stderr)
            if not (tries_left and (locked or unwritten)):
                if unwritten:
                    raise process.failure("keep what it fetched", summary(done.stderr))
                raise self._unreachable(done.stderr)
            for ref in locked:
                clear_ref_lock(self.repo, ref)

    def fetch_commits(
        self, sources: Sequence[str], *options: str, have: Sequence[Oid] = ()
    ) -> None:
        """Get the history of some refs or commits, and move no ref."""
        asked = "".join(f"{source}\n" for source in sources)
        words = (*_FETCH, "--progress", "--refmap=", "--stdin", *options, *_negotiating(have))
        if sources and (done := self._run(*words, "--", self.remote, stdin=asked)).returncode:
            raise self._unreachable(done.stderr)

    def fetch_missing(self, revisions: Sequence[str]) -> None:
        """Fetch, in one go, what a partial clone's filter left out of a range of commits."""
        for _ in range(3):  # a tree that arrives may name more that is missing
            wanted = "".join(oid + "\n" for oid in self.repo.missing_objects(revisions))
            if not wanted:
                return
            options = ("--progress", "--no-filter", "--stdin", "--", self.remote)
            done = self._run(
                "-c", "fetch.negotiationAlgorithm=noop", *_FETCH, *options, stdin=wanted
            )
            if done.returncode:
                raise self._unreachable(done.stderr)

    def push(self, updates: Mapping[str, Update], *, track: bool = True) -> set[str]:
        """Move refs of the remote. Returns those that somebody else had moved first.

        Unless it is to `track` them, git leaves their tracking refs where they are.
        """
        leases = [f"--force-with-lease={ref}:{to.lease}" for ref, to in updates.items() if to.lease]
        refspecs = [f"{to.new}:{ref}" for ref, to in updates.items()]
        settings = ["mirror=false"]
        if not track:  # git heeds a negative refspec here only for a ref that is also named
            settings += [f"fetch={sign}{ref}" for ref in updates for sign in ("", "^")]
        named = [f"remote.{self.remote}.{one}" for one in settings] if self._is_named() else []
        config = [word for setting in named for word in ("-c", setting)]
        done = self._run(
            *config,
            *_PUSH,
            "--progress",
            *leases,
            "--",
            self.remote,
            *refspecs,
        )
        rejected = self._rejected(done)
        self.answer = summary(done.stderr)
        self.unmoved = updates.keys() - re.findall(r"(?m)^[^=]\t\w*:(\S+)\t", done.stdout)
        for ref, reason in rejected.items():
            if re.search(NOT_STORED, reason):
                raise RemoteRefused(
                    f"{redact(self.remote)} could not store {ref}: {self.answer}",
                    "Your work is safe here. Check the remote's disk space and permissions, "
                    "and sync again.",
                )
            if not re.search(LOST_RACE, reason):
                raise RemoteRefused(f"{redact(self.remote)} refused {ref}: {reason}: {self.answer}")
        return set(rejected)

    def _rejected(self, done: subprocess.CompletedProcess[str]) -> dict[str, str]:
        """By ref: why the remote turned a push down. It raises for any other failure."""
        rejected = dict(re.findall(r"(?m)^!\t\w*:(\S+)\t(.*)$", done.stdout))
        if done.returncode and not rejected:
            raise self._unreachable(done.stderr)
        for ref, reason in rejected.items():
            if "remote failure" in reason or re.search(_LACKING, done.stderr):
                raise self._unreachable(done.stderr)
            if f"{ref}.lock': File exists" in done.stderr:
                self._clear_lock_on_this_disk(ref)
        return rejected

    def _clear_lock_on_this_disk(self, ref: str) -> None:
        """A remote that is a folder is written by our own child, which may have been killed."""
        url = self.remote
        if self._is_named():
            url = self.repo.git("remote", "get-url", "--push", "--", url)
        path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
        for folder in (path, os.path.join(path, ".git")):
            if os.path.isfile(os.path.join(self.repo.cwd, folder, "HEAD")):
                with suppress(OSError):
                    there = Repo(os.path.join(self.repo.cwd, folder), None)
                    clear_ref_lock(there, ref, _REMOTE_LOCK_SECONDS)

    def push_urls(self) -> list[str]:
        """Where pushes go, other than where fetches come from."""
        keys = (f"remote.{self.remote}.pushurl", ".pushinsteadof")
        several = len(self.repo.config.get(f"remote.{self.remote}.url", ())) > 1
        if not self._is_named() or not (several or any(k.endswith(keys) for k in self.repo.config)):
            return []
        source = self.repo.git("remote", "get-url", "--", self.remote)
        targets = self.repo.git("remote", "get-url", "--push", "--all", "--", self.remote)
        return [url for url in targets.splitlines() if url != source]

    def _is_named(self) -> bool:
        return self.remote in self.repo.remotes()

    def _run(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return process.past_new_worktrees(lambda: self._run_once(args, stdin))

    def _run_once(self, args: Sequence[str], stdin: str) -> subprocess.CompletedProcess[str]:
        env = process.environment(BEADS_IN_SYNC="1", **self.environment)
        for number, (key, value) in enumerate(self.config, int(env.get("GIT_CONFIG_COUNT", 0))):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
            env["GIT_CONFIG_COUNT"] = str(number + 1)
        if not self._prompt:
            env |= {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never"}
        # Files, not pipes: a helper that outlives git, such as an SSH master, keeps a pipe open.
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write(stdin.encode())
            given.seek(0)
            child = process.start(
                self.repo.arguments(*args),
                self.repo.cwd,
                env=env,
                stdin=given,
                stdout=out,
                stderr=err,
                # With no terminal to open, ssh fails at once where it would have asked.
                start_new_session=not self._prompt,
            )
            with _unwinding_on_signals(), _ending_with_us(child, is_group=not self._prompt):
                self._wait(child, out, err)
            return subprocess.CompletedProcess(args, child.returncode, _read(out), _read(err))

    def _wait(self, child: subprocess.Popen[bytes], *outputs: IO[bytes]) -> None:
        waiter = process.waiter(child)
        began = heard = time.monotonic()
        size = 0
        try:
            while True:
                waiter.join(min(0.25, self._timeout))
                if not waiter.is_alive():
                    return
                now = time.monotonic()
                if (written := sum(os.fstat(one.fileno()).st_size for one in outputs)) != size:
                    size, heard = written, now
                if now - heard > self._timeout or now - began > self._timeout * _LONGEST:
                    raise RemoteUnreachable(
                        f"{redact(self.remote)} did not answer within {self._timeout:g} seconds",
                        "Your work is safe here. Sync again later, or allow more time with "
                        "`git beads config set sync.timeout SECONDS`.",
                    )
        except BaseException:
            # SIGTERM first, so that git removes its lock files.
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError):
                    (os.kill if self._prompt else os.killpg)(child.pid, number)
                waiter.join(1)
                if self._prompt and not waiter.is_alive():
                    break
            raise

    def _unreachable(self, stderr: str) -> BeadsError:
        if lacking := re.search(_LACKING, stderr):
            return MissingObject(f"git lacks an object in this clone ({lacking[0]})", REFETCH)
        if re.search("mismatched algorithms|repository's (?:hash algorithm|object format)", stderr):
            return RemoteUnreachable(
                f"{redact(self.remote)} uses another hash than this repository: {summary(stderr)}",
                "Git cannot exchange anything between the two. Work in a clone of that remote.",
            )
        login = re.search("prompts disabled|Authentication failed|Permission denied|403", stderr)
        return RemoteUnreachable(
            f"could not reach {redact(self.remote)}: {summary(stderr)}",
            "Your work is safe here. "
            + (
                "Set up a credential helper or an SSH agent, so that git need not ask."
                if login
                else "Check the remote with `git ls-remote`, and sync again."
            ),
        )


def _negotiating(have: Sequence[Oid]) -> list[str]:
    return [f"--negotiation-tip={oid}" for oid in have]


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let the block clean up before a signal ends us; git is in a session of its own."""
    caught: list[int] = []

    def unwind(number: int, _: object) -> None:
        caught.append(number)
        raise KeyboardInterrupt

    in_main = threading.current_thread() is threading.main_thread()
    fatal = (signal.SIGTERM, signal.SIGHUP) if in_main else ()
    ours = [number for number in fatal if signal.getsignal(number) == signal.SIG_DFL]
    for number in ours:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
        if caught:
            signal.raise_signal(caught[0])


@contextmanager
def _ending_with_us(child: subprocess.Popen[bytes], *, is_group: bool) -> Iterator[None]:
    """Git is ended if this process ends first: by a kill, or with this thread still waiting."""
    words = (*_WARDEN, str(-child.pid if is_group else child.pid))
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        words, cwd="/", stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as warden:
        try:
            yield
        finally:
            warden.kill()


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def summary(stderr: str) -> str:
    """The first few things that git said, without its progress and advice."""
    noise = rf"{_PROGRESS}|hint:|Please make sure|and the repository|error: failed to push"
    said = [line.strip() for line in stderr.splitlines() if not re.match(noise, line)]
    return redact("; ".join([line.removeprefix("fatal: ") for line in said if line][:3]))[:600]
