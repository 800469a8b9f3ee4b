"""Finding a repository, and reading its refs and config.

A read needs only the git directory and a few refs, so both come straight from the files when
the layout is the usual one. Anything else is asked of git.
"""

from __future__ import annotations

import os
import time

from gitbeads.errors import InvalidInput, NotARepository, ReadOnly
from gitbeads.model.types import Oid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from subprocess import CompletedProcess

#: How long a change to the user's or the system's config may go unseen by a running program.
_CONFIG_SECONDS = 1.0
#: A reftable has one lock for all refs, for which git would wait only a tenth of a second.
_REFTABLE_PATIENCE = ("-c", "reftable.lockTimeout=10000")
_UNUSUAL = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_CEILING_DIRECTORIES")


def read_text(path: str) -> str:
    """A small file's content, or "" where there is no such file."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall().decode(errors="surrogateescape")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return ""


def write_text(path: str, text: str) -> None:
    """Replace a small file of ours, so that no reader sees half of it. It is not flushed."""
    with open(draft := f"{path}.{os.urandom(4).hex()}", "wb") as file:
        file.write(text.encode())
    os.replace(draft, path)


def modified_at(path: str) -> float:
    """0 where there is no such file."""
    try:
        return os.lstat(path).st_mtime
    except OSError:
        return 0


def stamp_of(path: str) -> str:
    """A text that changes whenever a file does."""
    try:
        status = os.stat(path)
    except OSError:
        return "()"
    return str((status.st_ino, status.st_size, status.st_mtime_ns))


def absolute(path: str) -> str:
    try:
        return os.path.abspath(path)
    except FileNotFoundError:
        raise NotARepository(
            "the current folder has been removed", "Change to a folder of the repository."
        ) from None


def _is_oid(text: str) -> bool:
    return len(text) in (40, 64) and text.isalnum()


class Repo:
    def __init__(self, git_dir: str, worktree: str | None) -> None:
        self.git_dir = git_dir
        self.worktree = worktree
        common = read_text(os.path.join(git_dir, "commondir")).rstrip("\n")
        #: Shared by all worktrees.
        self.common_dir = os.path.normpath(os.path.join(git_dir, common))
        #: Our own files: the index and the lock. Nothing in it is needed to rebuild the issues.
        self.state_dir = os.path.join(self.common_dir, "beads")
        self.cwd = worktree or git_dir
        #: In stealth mode the data is in a repository of its own, which no push can reach.
        self.stealth_dir = os.path.join(self.common_dir, "beads-stealth.git")
        #: Snapshots of uncommitted work are in one too.
        self.wip_dir = os.path.join(self.common_dir, "beads-wip.git")
        #: What `branch` last said. A worktree that has been removed can no longer be asked.
        self.last_branch = ""
        self._config: dict[str, list[str]] | None = None
        self._config_stamp: tuple[float, ...] = ()

    @property
    def is_stealthy(self) -> bool:
        return os.path.isdir(self.stealth_dir)

    @property
    def is_gone(self) -> bool:
        return not (os.path.isdir(self.git_dir) and os.path.isdir(self.cwd))

    @property
    def is_stranded(self) -> bool:
        """Whether it stands in for a worktree that was removed: its HEAD is another checkout's."""
        return self.worktree is None and self.cwd != self.git_dir

    def copy(self) -> Repo:
        """For another thread."""
        other = Repo(self.git_dir, self.worktree)
        other.cwd, other.last_branch = self.cwd, self.last_branch
        return other

    @property
    def data(self) -> Repo:
        """The repository that holds our refs and their objects."""
        return Repo(self.stealth_dir, None) if self.is_stealthy else self

    @classmethod
    def find(cls, path: str | None = None) -> Repo:
        """The repository around `path`; without one, the repository that git would use here."""
        start = folder = os.path.realpath(absolute(path or "."))
        if not os.path.isdir(start):
            raise NotARepository(f"{path} is not a folder", "Give the path of a git repository.")
        if path is None and any(name in os.environ for name in _UNUSUAL):
            return cls._ask_git(start, dict(os.environ))
        while True:
            git_dir = os.path.join(folder, ".git")
            if link := read_text(git_dir).rstrip("\r\n").removeprefix("gitdir: "):
                git_dir = os.path.realpath(os.path.join(folder, link))
            if os.path.isfile(os.path.join(git_dir, "HEAD")):
                # Whether to trust somebody else's repository is git's decision.
                if os.stat(git_dir).st_uid == os.stat(folder).st_uid == os.geteuid():
                    return cls(git_dir, folder)
                break
            if os.path.isfile(os.path.join(folder, "HEAD")) or folder == os.path.dirname(folder):
                break
            folder = os.path.dirname(folder)
        return cls._ask_git(start, None)

    @classmethod
    def _ask_git(cls, folder: str, env: dict[str, str] | None) -> Repo:
        from gitbeads.git import process

        # Without a worktree, git prints the first answer and then fails on the second.
        done = process.run(["rev-parse", "--absolute-git-dir", "--show-toplevel"], folder, env=env)
        found = done.stdout.splitlines()
        if "safe.directory" in done.stderr:
            raise NotARepository(
                "git does not trust this repository, because of its ownership",
                "If you do, run `git config --global --add safe.directory DIR`.",
            )
        if not found:
            raise NotARepository(
                done.stderr.strip().removeprefix("fatal: "),
                "Run this inside a git repository, name one with -C DIR, or run `git init`.",
            )
        return cls(found[0], found[1] if len(found) > 1 else None)

    @staticmethod
    def init_bare(path: str, algorithm: str) -> None:
        """A repository of our own. Its refs are plain files, which a read needs no process for."""
        from gitbeads.git import process

        env = process.environment(GIT_DEFAULT_REF_FORMAT="files")
        if os.path.isdir(os.path.join(path, "reftable")):  # git cannot change that here
            env["GIT_DEFAULT_REF_FORMAT"] = "reftable"
        options = ("-q", "--bare", "--template=", f"--object-format={algorithm}")
        done = process.run(["init", *options, path], "/", env=env)
        if done.returncode:
            raise process.failure("make a repository", done.stderr)

    def enclosing(self) -> Repo | None:
        """The repository whose working tree this one lies in, as a submodule does."""
        folder = self.cwd
        while folder != (folder := os.path.dirname(folder)):
            if os.path.exists(os.path.join(folder, ".git")):
                try:
                    found = Repo.find(folder)
                except NotARepository:
                    return None
                return found if len(found.cwd) < len(self.cwd) else None
        return None

    def relative(self, path: str) -> str:
        """A file's path from the top of the working tree; one outside that stays absolute."""
        folder, name = os.path.split(os.path.join(self.cwd, path))
        full = os.path.join(os.path.realpath(folder), name)
        inside = full.removeprefix(f"{self.worktree}/")
        return full if inside.startswith(".git/") else inside

    def arguments(self, *args: str) -> list[str]:
        patience = _REFTABLE_PATIENCE if self._asks_git() else ()
        return [f"--git-dir={self.git_dir}", *patience, *args]

    def try_git(
        self, *args: str, stdin: bytes = b"", offline: bool = False
    ) -> CompletedProcess[str]:
        """Run a git command that may fail. `offline` stops a partial clone from fetching for it."""
        from gitbeads.git import process

        env = process.environment(GIT_NO_LAZY_FETCH="1") if offline else None
        words = self.arguments(*args)
        return process.past_new_worktrees(
            lambda: process.run(words, self.cwd, stdin=stdin, env=env)
        )

    def git(self, *args: str, stdin: bytes = b"") -> str:
        """Run a local git command that must succeed."""
        from gitbeads.git import process

        done = self.try_git(*args, stdin=stdin)
        if done.returncode:
            command = next(word for word in args if not (word.startswith("-") or "=" in word))
            raise process.failure(f"run {command}", done.stderr)
        return done.stdout.rstrip("\n")

    def refs(self, *folders: str) -> dict[str, Oid]:
        """Every ref under the given folders, such as `refs/beads/`."""
        if self._asks_git():
            listed = self.git("for-each-ref", "--format=%(objectname) %(refname)", *folders)
            return {name: Oid(oid) for oid, name in map(str.split, listed.splitlines())}
        # Loose refs first: `git pack-refs` writes the packed file before it removes them.
        found: dict[str, Oid] = {}
        for folder in folders:
            self._loose_refs(folder, found)
        packed = read_text(os.path.join(self.common_dir, "packed-refs"))
        for folder in folders:
            end = 0
            while (space := packed.find(" " + folder, end)) >= 0:
                end = packed.index("\n", space)
                oid = packed[packed.rfind("\n", 0, space) + 1 : space]
                found.setdefault(packed[space + 1 : end], Oid(oid))
        return found

    def _loose_refs(self, folder: str, found: dict[str, Oid]) -> None:
        try:
            entries = list(os.scandir(os.path.join(self.common_dir, folder)))
        except (FileNotFoundError, NotADirectoryError):
            return
        for entry in entries:
            if entry.is_dir():
                self._loose_refs(f"{folder}{entry.name}/", found)
            elif not entry.name.endswith(".lock"):
                oid = read_text(entry.path).strip()
                if _is_oid(oid):
                    found[folder + entry.name] = Oid(oid)

    def _asks_git(self) -> bool:
        """Whether the refs are anywhere but in plain files here, so that git must be asked."""
        # Git then makes `refs/heads` a file, for the sake of programs that would not know.
        return os.path.isfile(os.path.join(self.common_dir, "refs", "heads"))

    def ref(self, name: str) -> Oid | None:
        return self.lookup(name).get(name)

    def lookup(self, *names: str) -> dict[str, Oid]:
        """Those of the named refs that exist."""
        if self._asks_git():
            return {name: oid for name, oid in self.refs(*names).items() if name in names}
        found = {name: read_text(os.path.join(self.common_dir, name)).strip() for name in names}
        packed = (
            "" if all(found.values()) else read_text(os.path.join(self.common_dir, "packed-refs"))
        )
        for name in names:
            if not found[name] and (space := packed.find(f" {name}\n")) >= 0:
                found[name] = packed[packed.rfind("\n", 0, space) + 1 : space]
        return {name: Oid(oid) for name, oid in found.items() if _is_oid(oid)}

    def is_ref_name(self, name: str) -> bool:
        """Whether git allows a name, which begins with `refs/`."""
        return self.try_git("check-ref-format", name).returncode == 0

    def try_set_ref(self, name: str, oid: Oid) -> bool:
        """For a ref that only repeats what is known elsewhere, so that any old value may go."""
        return self.try_git("update-ref", name, oid).returncode == 0

    def try_move_ref(self, name: str, new: Oid | None, old: Oid | None) -> bool:
        """Unless it is not at `old`. None stands for no such ref."""
        move = (name, new) if new else ("-d", name)
        return self.try_git("update-ref", *move, old or "").returncode == 0

    def delete_refs(self, names: Sequence[str]) -> None:
        if names:
            lines = "".join(f"delete {name}\n" for name in names)
            self.git("update-ref", "--stdin", stdin=os.fsencode(lines))

    def symbolic(self, name: str) -> str:
        """The ref that a symbolic ref points to, or ""."""
        if self._asks_git():
            return self.try_git("symbolic-ref", "-q", name).stdout.strip()
        text = read_text(os.path.join(self.git_dir if name == "HEAD" else self.common_dir, name))
        return text[len("ref: ") :].strip() if text.startswith("ref: ") else ""

    def has_root_ref(self, name: str) -> bool:
        """Whether this worktree has a ref such as `CHERRY_PICK_HEAD`."""
        if self._asks_git():
            return self.try_git("rev-parse", "-q", "--verify", name).returncode == 0
        return os.path.exists(os.path.join(self.git_dir, name))

    def has_kept_its_branch(self) -> bool:
        """Whether it is certain, from a look at a file, that this checkout has never switched."""
        moves = read_text(os.path.join(self.git_dir, "logs", "HEAD"))
        return bool(moves) and "\tcheckout: " not in moves and "(finish): " not in moves

    def stamp_of_head(self) -> str:
        """A text that changes with each entry in the reflog of this worktree's HEAD."""
        if self._asks_git():
            last = ("-g", "-1", "--date=unix", "--no-show-signature", "--format=%H %gd %gs")
            return self.try_git("log", *last, "HEAD", "--").stdout
        return stamp_of(os.path.join(self.git_dir, "logs", "HEAD"))

    def branch(self) -> str:
        """The branch that is checked out, or being rebased or bisected; "" for a detached HEAD."""
        ref = self.symbolic("HEAD")
        for folder in () if ref else ("rebase-merge", "rebase-apply"):
            ref = ref or read_text(os.path.join(self.git_dir, folder, "head-name")).strip()
        if not ref and (start := read_text(os.path.join(self.git_dir, "BISECT_START")).strip()):
            ref = "" if _is_oid(start) else f"refs/heads/{start}"
        name = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""
        if name or not self.is_gone:
            self.last_branch = name
        return name

    def resolve(self, revision: str) -> Oid | None:
        """The commit that a user's revision names."""
        done = self.try_git(
            "rev-parse", "-q", "--verify", "--end-of-options", revision + "^{commit}"
        )
        # For `^COMMIT`, git answers with the caret.
        return Oid(found) if _is_oid(found := done.stdout.strip()) else None

    def merge_base(self, one: str, *others: str) -> Oid | None:
        """The latest commit of `one` that any of the others has."""
        return Oid(self.try_git("merge-base", one, *others).stdout.strip()) or None

    def merge_bases(self, one: Oid, other: Oid) -> list[Oid]:
        """There are several where two clones have each merged the other's changes."""
        return [*map(Oid, self.try_git("merge-base", "--all", one, other).stdout.split())]

    def shallow_commits(self) -> str:
        """Where the history of a shallow clone is cut off; "" for a whole one."""
        return read_text(os.path.join(self.common_dir, "shallow"))

    def missing_objects(self, revisions: Sequence[str]) -> list[str]:
        """What a partial clone's filter left out of a range of commits."""
        listed = self.git("rev-list", "--objects", "--missing=print", *revisions).splitlines()
        return [line[1:] for line in listed if line.startswith("?")]

    @property
    def config(self) -> dict[str, list[str]]:
        """All of git's config, by key as git lists it: section and name in lower case."""
        if self._config is None:
            self._config, self._config_stamp = {}, self._stamp_of_config()
            for entry in self.git("config", "--list", "-z").split("\0")[:-1]:
                key, has_value, value = entry.partition("\n")
                self._config.setdefault(key, []).append(value if has_value else "true")
        return self._config

    def setting(self, key: str, default: str = "") -> str:
        head, _, name = key.rpartition(".")
        return self.config.get(f"{head}.{name.lower()}", [default])[-1]

    def enabled(self, key: str, default: bool = False) -> bool:
        return self.setting(key, str(default)).lower() in ("true", "yes", "on", "1")

    def configure(self, key: str, value: str | None) -> None:
        """Set a key in this clone's own config, or remove it with None."""
        if value is None:
            self.remove_config(key)
        elif self.config.get(key) != [value]:
            if "\0" in value:
                raise InvalidInput(f"{key} cannot hold a NUL character", "Remove it.")
            self._edit_config("--replace-all", "--", key, value)

    def add_config(self, key: str, value: str) -> None:
        if value not in self.config.get(key, ()):
            self._edit_config("--add", "--", key, value)

    def remove_config(self, key: str, value: str | None = None) -> None:
        if value is None and key in self.config:
            self._edit_config("--unset-all", "--", key)
        elif value is not None and value in self.config.get(key, ()):
            self._edit_config("--fixed-value", "--unset-all", "--", key, value)

    def _edit_config(self, *args: str) -> None:
        from gitbeads.git import process

        done = self.try_git("config", "--local", *args)
        self.forget_config()
        denials = ("Permission denied", "Read-only file system", "not permitted", "resource busy")
        if done.returncode and any(denial in done.stderr for denial in denials):
            raise ReadOnly(
                "git's config cannot be changed from here",
                "An agent's sandbox may protect it. Run `git beads up` once outside the sandbox.",
            )
        if done.returncode not in (0, 5):  # 5: the key to remove is set in another file
            raise process.failure("change the config", done.stderr)

    def forget_config(self) -> None:
        self._config = None

    def refresh_config(self) -> None:
        """Have the config read again, unless that was done just now and its file is as it was."""
        if self._config is not None:
            (then, *old), (now, *new) = self._config_stamp, self._stamp_of_config()
            if old != new or now - then > _CONFIG_SECONDS:
                self.forget_config()

    def _stamp_of_config(self) -> tuple[float, ...]:
        try:
            status = os.stat(os.path.join(self.common_dir, "config"))
        except OSError:
            return (time.monotonic(),)
        return time.monotonic(), status.st_ino, status.st_size, status.st_mtime_ns

    def editor(self) -> str:
        """The user's editor, as a command for the shell."""
        return self.git("var", "GIT_EDITOR")

    def remote_url(self, name: str) -> str:
        """Where a remote's fetches go, after `insteadOf`."""
        return self.git("remote", "get-url", "--", name)

    def remotes(self) -> list[str]:
        keys = (key for key in self.config if key.startswith("remote.") and key.endswith(".url"))
        return [key[len("remote.") : -len(".url")] for key in keys]
