"""What a sync moved."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from gitbeads.errors import DamagedData
from gitbeads.git.objects import Objects
from gitbeads.model.types import Oid
from gitbeads.store import layout, trees
from gitbeads.store.contests import Conflict


@dataclass
class SyncReport:
    """What came and went. The four counts are of issues."""

    remote: str
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    pushed: int = 0
    conflicts: list[Conflict] = field(default_factory=list)
    #: The remote had no issue data, and now has ours.
    published: bool = False
    #: The issues whose provisional claim, made in this clone, did not hold.
    lost_claims: list[str] = field(default_factory=list)
    #: How often somebody else pushed first.
    retries: int = 0
    #: Why this remote was left out. Only `mirror` goes on after an error.
    error: str | None = None
    #: How many of each other kind came and went: `memories`, `journal`, `settings`, `sessions`,
    #: `snapshots` and so on. `history` counts refs that moved with no change to a record.
    others_received: dict[str, int] = field(default_factory=dict)
    others_pushed: dict[str, int] = field(default_factory=dict)
    dry_run: bool = False


class Tally:
    """The records that have moved one way. Each counts once, however many rounds it took."""

    def __init__(self) -> None:
        #: By path: whether it is new to main.
        self._paths: dict[str, bool] = {}
        self._bare_refs: set[str] = set()

    def add(
        self, objects: Objects, ref: str, old: Oid | None, new: Oid, as_in: Oid | None = None
    ) -> None:
        """With `as_in`, only the records that are now as that commit has them."""
        try:
            before = objects.root(old) if old else None
            changes = [
                c for c in trees.diff(objects, before, objects.root(new)) if _is_told(c.path)
            ]
            if as_in:
                theirs = objects.root(as_in)
                changes = [
                    c for c in changes if c.new and c.new == trees.find(objects, theirs, c.path)
                ]
        except DamagedData:  # the sessions that a remote had may be anything
            return
        for change in changes:
            self._paths.setdefault(change.path, change.old is None and ref == layout.MAIN)
        if old != new and not changes and ref != layout.SESSIONS_REF:
            self._bare_refs.add(ref)

    @property
    def issues(self) -> list[bool]:
        """For each issue, whether it is new."""
        return [is_new for path, is_new in self._paths.items() if _kind(path) == layout.ISSUES]

    @property
    def others(self) -> dict[str, int]:
        counts = Counter(kind for kind in map(_kind, self._paths) if kind != layout.ISSUES)
        if self._bare_refs and not self._paths:
            counts["history"] = len(self._bare_refs)
        return dict(sorted(counts.items()))


def _kind(path: str) -> str:
    return path.partition("/")[0].removesuffix(layout.SUFFIX)


def _is_told(path: str) -> bool:
    return _kind(path) != layout.EPOCHS


def note_arrived(report: SyncReport, arrived: Tally, total: int) -> None:
    """`total` is the number of issues that this clone has now."""
    issues = arrived.issues
    report.created, report.updated = sum(issues), len(issues) - sum(issues)
    report.unchanged = max(0, total - len(issues))
    report.others_received = arrived.others


def note_sent(report: SyncReport, sent: Tally) -> None:
    report.pushed = len(sent.issues)
    report.others_pushed |= sent.others
