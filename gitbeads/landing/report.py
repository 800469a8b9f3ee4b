"""What came of a landing."""

from __future__ import annotations

from dataclasses import dataclass, field

LANDED, SENT_BACK, WAITS = "landed", "sent back", "waits"
#: How the reason begins with which work is sent back, and how that goes on for a conflict.
NOT_LANDED, CONFLICTS = "it could not land, as ", "it conflicts with"
REPLACED = "its approval was taken back or replaced meanwhile"


@dataclass
class Landing:
    """What happened to one issue; in a dry run, what would, unless a check were to fail."""

    id: str
    title: str
    #: `landed`, `sent back` or `waits`.
    outcome: str
    author: str
    branch: str
    #: The commit that was approved.
    tip: str
    #: The commit of the default branch that brought it, if this call made that.
    commit: str = ""
    #: Why it went back or waits; or what is worth knowing of its landing.
    reason: str = ""
    #: The files that conflict.
    conflicts: list[str] = field(default_factory=list)
    #: The ids of the work that is ready now that this is closed.
    unblocked: list[str] = field(default_factory=list)


@dataclass
class LandReport:
    #: Such as `origin/main`, and where that is now.
    target: str
    tip: str
    method: str
    #: The check, with credentials redacted; "" for none.
    check: str
    dry_run: bool
    #: In the order in which they were tried.
    results: list[Landing] = field(default_factory=list)
    #: The `code`, `message` and `hint` of what stopped it early, and was nobody's work's fault.
    error: dict[str, str] | None = None
