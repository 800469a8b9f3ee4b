"""Every path with uncommitted work, and how git treats its content. Nothing here writes."""

import os
from collections.abc import Collection
from typing import NamedTuple

from gitbeads.git.file_trees import GITLINK, Entry, entry_or_none
from gitbeads.git.repo import Repo

_STATUS = (
    *("--no-optional-locks", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"),
    *("--no-renames", "--untracked-files=all", "--ignore-submodules=none"),
)


class Tracked(NamedTuple):
    committed: Entry | None
    staged: Entry | None


class Status(NamedTuple):
    #: The commit that is checked out; "" before the first.
    head: str
    #: Tracked files come first. A file that is in conflict counts as not staged.
    files: dict[str, Tracked]
    #: The submodules, and other repositories inside this one, that have changed.
    repositories: list[str]


def status(repo: Repo) -> Status:
    head, files, repositories = "", {}, []
    done = repo.try_git(*_STATUS, offline=True)
    # A broken submodule must not keep the other files from being seen.
    listed = repo.git(*_STATUS, "--ignore-submodules=all") if done.returncode else done.stdout
    for line in listed.split("\0"):
        if line.startswith("# branch.oid ") and not line.endswith("(initial)"):
            head = line.split()[2]
        elif line.startswith("1 "):
            _, _, _, head_mode, index_mode, disk_mode, head_oid, oid, path = line.split(" ", 8)
            if GITLINK in (head_mode, index_mode, disk_mode):
                repositories.append(path)
            else:
                committed = entry_or_none(head_mode, head_oid)
                files[path] = Tracked(committed, entry_or_none(index_mode, oid))
        elif line.startswith("u "):
            _, _, submodule, _, our_mode, _, _, _, our_oid, _, path = line.split(" ", 10)
            if submodule.startswith("S"):
                repositories.append(path)
            else:
                ours = entry_or_none(our_mode, our_oid)
                files[path] = Tracked(ours, ours)
        elif line.startswith("? ") and line.endswith("/"):
            repositories.append(line[2:-1])
        elif line.startswith("? "):
            files.setdefault(line[2:], Tracked(None, None))
    return Status(head, files, list(dict.fromkeys(repositories)))


def ignored(repo: Repo, paths: Collection[str]) -> set[str]:
    """Those that are untracked, and that git is to leave so."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--")
    listed = repo.git("--literal-pathspecs", "ls-files", *options, *paths) if paths else ""
    return set(listed.split("\0")[:-1])


def filtered(repo: Repo, paths: Collection[str]) -> set[str]:
    """Those that a filter treats, by the attributes on disk or by those that are staged."""
    found = _having(repo, paths, "filter")
    if any(os.path.basename(path) == ".gitattributes" for path in paths):
        found |= _having(repo, paths, "--cached", "filter")
    return found


def converted(repo: Repo, paths: Collection[str]) -> set[str]:
    """Those that git stores otherwise than they are on disk, line endings apart."""
    return _having(repo, paths, "filter", "ident", "working-tree-encoding")


def merged_by_union(repo: Repo, paths: Collection[str]) -> set[str]:
    """Those of which a merge keeps both sides' lines."""
    return _having(repo, paths, "merge", value="union")


def _having(repo: Repo, paths: Collection[str], *attributes: str, value: str = "") -> set[str]:
    if not paths:
        return set()
    asked = b"".join(os.fsencode(path) + b"\0" for path in paths)
    words = repo.git("check-attr", "-z", "--stdin", *attributes, stdin=asked).split("\0")
    answers = zip(words[::3], words[2::3], strict=False)
    found = {(path, given) for path, given in answers if given not in ("unspecified", "unset")}
    return {path for path, given in found if value in ("", given)}
