"""What a sync with GitHub did, or would do."""

from __future__ import annotations

from dataclasses import dataclass, field

from gitbeads.model.types import Value


@dataclass
class GitHubChange:
    id: str
    #: On GitHub. None for an issue that a dry run would publish.
    number: int | None
    #: `created` or `updated` here; `published` or `pushed` there.
    action: str
    fields: list[str]


@dataclass(frozen=True)
class Conflict:
    """Both sides changed one field. The later edit was kept."""

    id: str
    field: str
    kept: Value
    displaced: Value
    #: `here` or `github`.
    kept_from: str


@dataclass(frozen=True)
class Problem:
    """Something that GitHub did not take."""

    id: str
    message: str


@dataclass
class GitHubReport:
    repo: str
    dry_run: bool
    created: int = 0
    updated: int = 0
    published: int = 0
    pushed: int = 0
    changes: list[GitHubChange] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def add(self, changes: list[GitHubChange]) -> None:
        """Count each issue once in each direction, however many steps it took."""
        inward = ("created", "updated")
        known = {(change.id, change.action in inward): change for change in self.changes}
        for change in changes:
            first = known.setdefault((change.id, change.action in inward), change)
            first.fields = list(dict.fromkeys((*first.fields, *change.fields)))
            if first is change:
                self.changes.append(change)
                setattr(self, change.action, getattr(self, change.action) + 1)
