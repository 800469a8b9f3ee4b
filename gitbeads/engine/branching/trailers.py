"""Code commits that name issues: `Bead: ID` links one, and `Closes: ID` closes it."""

from __future__ import annotations

import re

from gitbeads.engine.branching.position import WITH_TRAILERS, Position, to_close
from gitbeads.engine.transaction import Transaction
from gitbeads.git import log
from gitbeads.git.log import Logged
from gitbeads.index import queries
from gitbeads.index.database import Database
from gitbeads.model import ids, times
from gitbeads.model.records import Draft, next_time, value_of
from gitbeads.model.types import Uid
from gitbeads.store.layout import ISSUES

_TRAILER = r"([A-Za-z0-9-]+)[ \\t]*:[ \\t]*(.*)"
_GITS_OWN = ("Signed-off-by: ", "(cherry picked from commit ")


def trailers(message: str) -> list[tuple[str, str]]:
    """("bead" or "closes", id) for each id in the trailers of a message, squashed or not."""
    found = (re.fullmatch(_TRAILER, line) for one in _gathered(message) for line in _block(one))
    return [
        (trailer[1].lower(), name.strip(".;()[]`"))
        for trailer in found
        if trailer and trailer[1].lower() in ("bead", "closes")
        for name in trailer[2].replace(",", " ").split()
    ]


def _block(message: str) -> list[str]:
    """The lines that git takes for trailers: see git-interpret-trailers(1).

    They are the last paragraph, if all its lines are trailers, or a quarter are and git made one
    of them. Unlike git, this also takes a message that is nothing but trailers.
    """
    paragraphs = re.split(r"\n(?:[ \t]*\n)+", message.strip())
    lines = [line for line in paragraphs[-1].split("\n") if not line.startswith((" ", "\t", "#"))]
    good = [line for line in lines if re.fullmatch(_TRAILER, line) or line.startswith(_GITS_OWN)]
    share = 4 if any(line.startswith(_GITS_OWN) for line in lines) else 1
    return good if len(good) * (share if len(paragraphs) > 1 else 1) >= len(lines) else []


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


def mentioned(db: Database, message: str) -> list[Uid]:
    """The issues whose whole id is in a trailer of a message, or is one of its words."""
    words = [word.rstrip(".") for word in re.findall(r"(?<![\w.])[\w.]++(?:-[\w.]+)+", message)]
    names = dict.fromkeys([*(name for _, name in trailers(message)), *words])
    return [uid for name in names for uid in queries.named(db, name)]


def follow(transaction: Transaction) -> None:
    """Index the commits that are new since last time, and act on those that close an issue."""
    db, repo = transaction.db, transaction.context.repo
    position = Position(repo, db, transaction.tips)
    known = position.last_known()
    defaults, heads = known or ([], [])

    def scan(tips: list[str], seen: list[str], landed: bool) -> None:
        if set(tips) - set(seen):
            revisions = (*tips, *(f"^{oid}" for oid in seen))
            for commit in reversed(
                log.commits(repo, "--ignore-missing", *WITH_TRAILERS, *revisions)
            ):
                _index(db, commit, landed, position.settings.get("prefix", ""))

    if position.head or position.default_tips:
        others = [] if known else ["--branches", "--remotes"]
        head = [position.head] if position.head else []
        scan([*others, *head], [*heads, *position.default_tips], False)
        scan([*position.default_tips], defaults, True)
    for uid, change, sha, time, author, subject in to_close(db):
        _close(transaction, Uid(uid), change, time, author, f"Closed by {sha[:12]}: {subject}")
    db.execute("UPDATE commits SET to_close = 0 WHERE to_close AND id IN (SELECT id FROM issues)")
    position.remember()


def _index(db: Database, commit: Logged, landed: bool, prefix: str) -> None:
    change = ids.derive_uid("change", str(commit.authored), commit.author, commit.subject)[:16]
    found = trailers(commit.message)
    found += [(word, f"{prefix}-{name}") for word, name in found if "-" not in name]
    for name in {name for _, name in found}:
        closing = landed and ("closes", name) in found
        row = (name, change, commit.sha, commit.authored * times.SECOND, commit.author)
        to_close = max(1, commit.committed) * times.SECOND if closing else 0
        db.execute(
            "REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, commit.subject, to_close)
        )


def _close(
    transaction: Transaction, uid: Uid, change: str, time: int, author: str, reason: str
) -> None:
    """Close once. The stamp is the commit's, so a clone that does it late undoes no reopening."""
    record = transaction.record(ISSUES, uid)
    # An import that is newer than the commit already says what came of it.
    if f"closes/{change}" in record or record.get("imported", (0,))[0] > time + times.SECOND:
        return
    # A chosen id may be used again, and an older commit then meant another issue.
    created = times.instant(value_of(record, "created_at")) or 0
    is_random = str(value_of(record, "id")).rpartition("-")[2].startswith(ids.suffix(uid))
    if created > time + times.SECOND and not is_random:
        return
    draft = Draft(record, max(time, record.get("closed", (0,))[0] + 1), author)
    draft.set(f"closes/{change}", True)
    if draft.get("closed") is None:
        transaction.context.notify(f"{draft.get('id')} is closed: {reason}")
        draft.set("closed", {"at": times.format_utc(max(time, created)), "reason": reason})
        draft.time = next_time(record, draft.time)
        draft.set("updated_at", times.format_utc(draft.time))
        draft.clear("claim/")
    transaction.automatic = True
    transaction.save(ISSUES, uid, draft, f"Close {draft.get('id')}: {reason}", to_main=True)
