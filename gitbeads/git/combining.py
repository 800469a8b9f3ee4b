"""Merging commits and comparing them, with no checkout."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gitbeads.errors import GitFailed
from gitbeads.git import file_trees, merging, process
from gitbeads.git.repo import Repo
from gitbeads.model.shapes import ChangedFile
from gitbeads.model.types import Oid

_MERGE = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages")
_DIFF = (
    "-c",
    "core.quotePath=false",
    "diff-tree",
    "-r",
    "-M",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules=none",
)
_GENERATED = re.compile(
    r"(\.lockb?|\.lockfile|-lock\.\w+|\bgo\.sum|\bnpm-shrinkwrap\.json"
    r"|\.min\.(js|css)|\.(js|css)\.map|_pb2\.pyi?|\.pb\.(go|cc|h)|\.snap)$|(^|/)node_modules/"
)
_ROLES = ("AUTHOR", "COMMITTER")


class Merge(NamedTuple):
    #: Where there are conflicts, it has their markers.
    tree: str
    conflicts: list[str]


class Combiner:
    """It goes by the attributes that `target` has, and never by those of a checkout or a branch.

    What it makes is gone at the end of its `with` block, unless it is to `keep` that.
    """

    def __init__(self, repo: Repo, target: str, *, keep: bool = False) -> None:
        self._repo = repo
        self._keep = keep
        self._trees: dict[str, str] = {}
        self._top = tempfile.TemporaryDirectory(prefix="gitbeads-")
        self._folder = Path(self._top.name, "files")
        self._folder.mkdir()
        self._env = process.environment(
            GIT_WORK_TREE=str(self._folder), GIT_INDEX_FILE=f"{self._top.name}/index"
        )
        if not keep:
            merging.borrow_objects(objects := f"{self._top.name}/objects", repo)
            self._env["GIT_OBJECT_DIRECTORY"] = objects
        for path, entry in file_trees.files_of(repo, target).items():
            if os.path.basename(path) == ".gitattributes" and ".." not in path.split("/"):
                (file := self._folder / path.lstrip("/")).parent.mkdir(parents=True, exist_ok=True)
                text = repo.try_git("cat-file", "blob", entry.oid).stdout
                file.write_bytes(os.fsencode(text))

    def __enter__(self) -> Combiner:
        return self

    def __exit__(self, *_: object) -> None:
        self._top.cleanup()

    def act_as(self, name: str) -> None:
        """Make commits under that name if git knows of nobody, as in many CI jobs."""
        if self._repo.try_git("var", "GIT_COMMITTER_IDENT").returncode:
            self._env |= _identity(name, "gitbeads@localhost")

    def tree_of(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = self._repo.git("rev-parse", f"{commit}^{{tree}}")
        return self._trees[commit]

    def merge(self, ours: str, theirs: str, *, had: Sequence[str] = ()) -> Merge:
        """`had` are commits whose changes `ours` has got in another form, as by a squash."""
        if had:
            ours = self._stand_in(self.tree_of(ours), [ours, *had])
        done = process.run(
            self._repo.arguments(*_MERGE, ours, theirs), str(self._folder), env=self._env
        )
        tree, *paths = done.stdout.split("\0")
        if done.returncode > 1 or not tree:
            raise process.failure(f"merge {theirs[:12]}", done.stderr)
        # Some conflicts, such as one between the renamings of a folder, are of no one file.
        conflicts = [*dict.fromkeys(filter(None, paths))] or ["a renamed folder"]
        return Merge(tree, conflicts if done.returncode else [])

    def replay(self, tip: str, since: str, onto: str) -> Merge:
        """The changes between `since` and `tip`, made to the tree `onto`."""
        return self.merge(self._stand_in(onto, [since]), tip)

    def commit(self, tree: str, parents: Sequence[str], message: str, like: str = "") -> Oid:
        """With `like`, it has the author of that commit. It is signed if the user's would be."""
        author = {}
        if like:
            pattern = ("--no-show-signature", "--date=raw", "--format=%an%n%ae%n%ad")
            name, email, date = self._repo.git("log", "-1", *pattern, like, "--").split("\n")
            author = {"GIT_AUTHOR_NAME": name or "unknown", "GIT_AUTHOR_EMAIL": email}
            author["GIT_AUTHOR_DATE"] = f"@{date}"
        signing = ["-S"] if self._keep and self._repo.enabled("commit.gpgsign") else []
        return self._commit(tree, parents, message, author, signing)

    def patch(self, old: str, new: str) -> str:
        text = self._git(*_DIFF, "-p", "--no-color", old, new)
        return os.fsencode(text).decode(errors="replace")

    def counts(self, old: str, new: str) -> list[ChangedFile]:
        listing = os.fsencode(self._git(*_DIFF, "--numstat", "-z", old, new))
        words, found = iter(listing.decode(errors="replace").split("\0")[:-1]), []
        for word in words:
            *numbers, path = word.split("\t", 2)
            old_path, path = (path, path) if path else (next(words), next(words))
            added, removed = (int(number) if number != "-" else None for number in numbers)
            is_made = bool(_GENERATED.search(path))
            found.append(
                ChangedFile(
                    path=path, old_path=old_path, added=added, removed=removed, generated=is_made
                )
            )
        paths = "".join(f"{file['path']}\0" for file in found).encode()
        said = self._git("check-attr", "-z", "--stdin", "linguist-generated", stdin=paths)
        for file, value in zip(found, said.split("\0")[2::3], strict=True):
            if value != "unspecified":
                file["generated"] = value in ("set", "true")
        return found

    def _stand_in(self, tree: str, parents: Sequence[str]) -> Oid:
        """Before 2.40, git takes a merge's base only from the parents of its two sides."""
        return self._commit(tree, parents, "Stand-in", _identity("gitbeads", "-"), [])

    def _commit(
        self,
        tree: str,
        parents: Sequence[str],
        message: str,
        env: Mapping[str, str],
        options: Sequence[str],
    ) -> Oid:
        words = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", *options, tree]
        words += [word for parent in parents for word in ("-p", parent)]
        made = Oid(self._git(*words, stdin=f"{message.rstrip()}\n".encode(), env=env).strip())
        self._trees[made] = tree
        return made

    def _git(self, *words: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        arguments, given = self._repo.arguments(*words), {**self._env, **(env or {})}
        done = process.run(arguments, str(self._folder), stdin=stdin, env=given)
        if done.returncode:
            if "-S" in words:
                raise GitFailed(
                    f"git could not sign the commit: {' '.join(done.stderr.split())}",
                    "Make the key of user.signingKey usable here, or turn commit.gpgSign off.",
                )
            raise process.failure(f"run {words[2]}", done.stderr)
        return done.stdout


def _identity(name: str, email: str) -> dict[str, str]:
    return {f"GIT_{role}_NAME": name for role in _ROLES} | {
        f"GIT_{role}_EMAIL": email for role in _ROLES
    }
