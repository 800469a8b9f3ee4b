"""Code commits that name issues: `Bead: ID` links one, and `Closes: ID` closes it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from gitbeads.engine.branching.position import WITH_TRAILERS, Position
from gitbeads.git import log
from gitbeads.git.log import Logged
from gitbeads.git.repo import Repo
from gitbeads.index import commits, documents
from gitbeads.index.database import Database
from gitbeads.model import links, times
from gitbeads.model.types import Oid, Uid


def read(messages: Sequence[str]) -> list[list[tuple[str, str]]]:
    """For each message, squashed or not: ("bead" or "closes", id) for each id in its trailers."""
    parts = [
        # Unlike git, we also take a message that is nothing but trailers.
        (number, part if "\n\n" in part.strip() else f"Subject\n\n{part}")
        for number, message in enumerate(messages)
        for part in _gathered(message)
        if re.search(r"(?im)^(bead|closes)[ \t]*:", part)
    ]
    found: list[list[tuple[str, str]]] = [[] for _ in messages]
    for (number, _), lines in zip(parts, log.trailers([p for _, p in parts]), strict=True):
        found[number] += [
            (word.lower(), name.strip(".;()[]`"))
            for word, _, value in (line.partition(":") for line in lines)
            if word.lower() in ("bead", "closes")
            for name in value.replace(",", " ").split()
        ]
    return found


def _gathered(message: str) -> list[str]:
    """The message, or the messages that a squash has put together in it."""
    message = message.replace("\r\n", "\n")
    # `git merge --squash` indents each under a header.
    if len(parts := re.split(r"(?m)^commit [0-9a-f]{40,64}\n(?:\w+: .*\n)+\n", message)) > 1:
        return [parts[0], *(re.sub(r"(?m)^    ", "", part) for part in parts[1:])]
    # A forge starts each with a star, and may end with a rule and the co-authors.
    body = re.sub(r"(?ms)^```.*?(^```|\Z)", "(code)", message)
    body = re.sub(r"\n+(-{3,}\n+)?(Co-authored-by: .*\n?)+\Z", "", body)
    parts = re.split(r"\n\n(?=\* )", body)
    return parts if len(parts) > 1 else [message]


def meant(db: Database, name: str, commit: Logged) -> list[Uid]:
    """The issues that a commit means by an id, which in a trailer may lack its prefix."""
    facts = change_of(commit), commit.authored * times.SECOND, commit.author
    found = commits.issues_meant(db, name, *facts)
    if found or "-" in name:
        return found
    whole = f"{documents.settings(db).get('prefix', '')}-{name}"
    return commits.issues_meant(db, whole, *facts)


def named(db: Database, listed: Sequence[Logged]) -> list[list[Uid]]:
    """For each commit: the issues that its trailers name."""
    return [
        list(dict.fromkeys(uid for _, name in found for uid in meant(db, name, commit)))
        for commit, found in zip(listed, read([one.message for one in listed]), strict=True)
    ]


def mentioned(db: Database, listed: Sequence[Logged]) -> list[list[Uid]]:
    """`named`, and then the issues whose whole id is among the words of its message."""
    found = []
    for commit, uids in zip(listed, named(db, listed), strict=True):
        words = re.findall(r"(?<![\w.])[\w.]++(?:-[\w.]+)+", commit.message)
        said = (uid for word in words for uid in meant(db, word.rstrip("."), commit))
        found.append(list(dict.fromkeys([*uids, *said])))
    return found


def issues_of(db: Database, repo: Repo, listed: Sequence[Logged]) -> list[list[Uid]]:
    """`mentioned`, with the issues that link each commit, and without those that unlinked it."""
    found = dict(zip((one.sha for one in listed), mentioned(db, listed), strict=True))
    by_change = {change_of(commit): commit.sha for commit in listed}
    for uid, sha, change, holds in commits.links_to(db, found, by_change):
        if sha not in found and log.is_ancestor(repo, sha, "HEAD"):
            continue  # it only looks like one of these, and was not rebased into it
        uids = found[Oid(sha) if sha in found else by_change[change]]
        uids[:] = [*uids, uid] if holds else [other for other in uids if other != uid]
    return [list(dict.fromkeys(found[commit.sha])) for commit in listed]


def change_of(commit: Logged) -> str:
    made = times.format_utc(commit.authored * times.SECOND)
    return links.change_of(made, commit.author, commit.subject)


def follow(db: Database, repo: Repo, position: Position) -> None:
    """Index the commits that are new since last time. Those that have landed become due."""
    known = position.last_known()
    tips: list[str] = [tip for tip in (position.head, position.local) if tip and tip not in known]
    tips += ["--branches", "--remotes"] if not known and (tips or position.final) else []
    for row, _ in _scan(repo, position, tips, [*known, position.final or ""]):
        commits.note_seen(db, row)
    tips = [position.final] if position.final and position.final not in known[:1] else []
    for row, closes_at in _scan(repo, position, tips, known[:1]):
        commits.note_landed(db, row, closes_at)


def unpushed(repo: Repo, position: Position) -> list[tuple[commits.Row, int]]:
    """As `commits.due`, for the commits that only this clone's default branch has."""
    return list(_scan(repo, position, [position.local or ""], [position.final or ""]))


def _scan(
    repo: Repo, position: Position, tips: Sequence[str], seen: Sequence[str]
) -> Iterator[tuple[commits.Row, int]]:
    revisions = ("--ignore-missing", *WITH_TRAILERS, *tips, *(f"^{oid}" for oid in seen if oid))
    return rows(position, log.commits(repo, *revisions)[::-1] if tips else [])


def rows(position: Position, listed: Sequence[Logged]) -> Iterator[tuple[commits.Row, int]]:
    """A row of `commits` for each id that they name; and its commit's time, if that closes it."""
    prefix = position.settings.get("prefix", "")
    for commit, found in zip(listed, read([c.message for c in listed]), strict=True):
        change = change_of(commit)
        found += [(word, f"{prefix}-{name}") for word, name in found if "-" not in name]
        for name in sorted({name for _, name in found}):
            made = commit.authored * times.SECOND
            closes_at = max(1, commit.committed) * times.SECOND if ("closes", name) in found else 0
            yield (name, change, commit.sha, made, commit.author, commit.subject), closes_at
