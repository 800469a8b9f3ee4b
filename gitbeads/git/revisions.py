"""Listing commits, and the refs that hold them. A revision `^COMMIT` leaves that history out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from gitbeads.git import merging
from gitbeads.git.repo import Repo
from gitbeads.model.types import Oid


def listed(repo: Repo, *revisions: str) -> list[Oid]:
    """Newest first."""
    return _rev_list(repo, *revisions)


def latest(repo: Repo, revisions: Iterable[str], most: int) -> list[Oid]:
    """So many of the newest, each before its parents. A commit that git lacks is passed over."""
    return _rev_list(repo, "--date-order", "--ignore-missing", f"-{most}", *revisions)


def only_in(repo: Repo, tip: str, other: str) -> list[Oid]:
    """The commits of `tip` that `other` lacks; none, if git lacks `tip`."""
    return _rev_list(repo, "--ignore-missing", tip, f"^{other}")


def ancestors(repo: Repo, commit: str, most: int) -> list[Oid]:
    """So many of the commits before one, newest first."""
    return _rev_list(repo, f"-{most}", f"{commit}^@")


def descendants(repo: Repo, commit: str, tip: str) -> list[Oid]:
    """The commits of `tip` that were built on `commit`."""
    return _rev_list(repo, "--ancestry-path", tip, f"^{commit}")


def last_without(repo: Repo, commit: str, tip: str) -> Oid | None:
    """Where the first parents of `tip` leave what came after `commit`; None if nothing did."""
    lines = repo.git("rev-list", "--first-parent", "--parents", tip, f"^{commit}", "--")
    oldest = lines.rpartition("\n")[2].split()
    return Oid(oldest[1]) if len(oldest) > 1 else None


def last_by(repo: Repo, tip: str, seconds: int) -> Oid | None:
    """The newest among `tip` and its first parents that had been committed by a moment."""
    found = _rev_list(repo, "-1", "--first-parent", f"--min-age={seconds}", tip)
    return found[0] if found else None


def common_ancestor(repo: Repo, commits: Iterable[str]) -> Oid | None:
    """The latest commit that all of these have."""
    return Oid(repo.try_git("merge-base", "--octopus", *commits).stdout.strip()) or None


def commit_time(repo: Repo, commit: str) -> int:
    """In seconds."""
    return int(repo.git("rev-list", "-1", "--timestamp", commit, "--").split()[0])


def tag_time(repo: Repo, name: str) -> int:
    """When an annotated tag was made, in seconds; 0 for anything else."""
    ref = f"refs/tags/{name.removeprefix('refs/tags/')}"
    found = repo.git("for-each-ref", "--format=%(refname) %(taggerdate:unix)", ref)
    listed, _, seconds = found.partition("\n")[0].partition(" ")
    return int(seconds or 0) if listed == ref else 0


def dated(repo: Repo, tip: str) -> list[tuple[int, Oid, list[Oid]]]:
    """The time in seconds, the id and the parents of every commit of `tip`, newest first."""
    lines = repo.git("rev-list", "--timestamp", "--parents", tip, "--").splitlines()
    return [
        (int(seconds), Oid(commit), [Oid(parent) for parent in parents])
        for seconds, commit, *parents in map(str.split, lines)
    ]


def may_match(repo: Repo, filters: Sequence[str], revisions: Sequence[str]) -> bool:
    """False only if it is certain that no commit passes these filters of `git log`."""
    done = repo.try_git("rev-list", "-1", "--ignore-missing", *filters, *revisions, "--")
    return bool(done.returncode or done.stdout)


def files(repo: Repo, revisions: Iterable[str]) -> list[tuple[Oid, str]]:
    """Each version of each file or folder in some commits. What git lacks is passed over."""
    asked = "".join(f"{revision}\n" for revision in revisions).encode()
    options = ("--objects", "--missing=allow-any", "--ignore-missing", "--stdin")
    lines = repo.git("rev-list", *options, stdin=asked).split("\n") if asked else []
    return [(Oid(oid), path) for oid, _, path in (line.partition(" ") for line in lines) if path]


def are_whole(repo: Repo, tips: Iterable[str], *, or_promised: bool = False) -> bool:
    """Whether git has every object of their history; or, in a partial clone, can fetch it."""
    options = ["--missing=allow-promisor"] if or_promised else []
    return repo.try_git("rev-list", "--quiet", "--objects", *options, *tips, "--").returncode == 0


def heads_containing(repo: Repo, commits: Iterable[str], *, remote_only: bool = False) -> set[Oid]:
    """Where the branches are, here and on the remotes, that have any of these commits."""
    folders = ["refs/remotes/"] if remote_only else ["refs/heads/", "refs/remotes/"]
    having = (f"--contains={commit}" for commit in commits)
    done = repo.try_git("for-each-ref", "--format=%(objectname)", *having, *folders)
    return {Oid(head) for head in done.stdout.split()}


def abandoned(repo: Repo, commits: Iterable[str]) -> set[str]:
    """Those of these commits that no branch, tag or checkout has, or that git lacks."""
    if not (asked := set(commits)):
        return set()
    holders = ("--exclude=refs/*", "--all", "--branches", "--remotes", "--tags")
    options = ("--ignore-missing", "--stdin", "--not", *holders)
    lines = "".join(f"{commit}\n" for commit in asked).encode()
    unheld = repo.git("rev-list", *options, "--", stdin=lines).split()
    return asked.intersection(unheld) | asked.difference(merging.commits(repo, asked))


def _rev_list(repo: Repo, *arguments: str) -> list[Oid]:
    return [Oid(commit) for commit in repo.git("rev-list", *arguments, "--").split()]
