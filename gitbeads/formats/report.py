"""What an import did, and what it found wrong."""

from __future__ import annotations

from dataclasses import dataclass, field

from gitbeads.model.types import Value


@dataclass(frozen=True)
class Problem:
    #: From 1; None for what concerns no single line.
    line: int | None
    #: `error`: the line was not imported. `notice`: it was, and there is something to know.
    severity: str
    message: str
    id: str | None = None


@dataclass(frozen=True)
class ImportChange:
    """What an import would do to one issue."""

    id: str
    title: str
    #: `create` or `update`.
    action: str
    #: Each field that differs, with its value before and after. None is for no value.
    fields: dict[str, tuple[Value, Value]]


@dataclass
class ImportReport:
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    #: Memories that were added or changed.
    memories: int = 0
    problems: list[Problem] = field(default_factory=list)
    dry_run: bool = False
    #: The columns or keys that have no meaning here. Their values are kept under those names.
    unknown: list[str] = field(default_factory=list)
    #: Of a dry run: what would change, in the order of the file.
    changes: list[ImportChange] = field(default_factory=list)
    #: Of a plan: the ids of the steps that can run side by side, each wave after those before it.
    waves: list[list[str]] = field(default_factory=list)
    #: The rows that were read. Each was created, updated, unchanged, a memory, or one of these.
    rows: int = 0
    #: Rows that `problems` names as left out.
    skipped: int = 0
    #: Rows that were merged with another version of their issue, and memories that did nothing.
    repeats: int = 0
    #: Notes that were added to the journal.
    notes: int = 0

    @property
    def ok(self) -> bool:
        """Whether every line was imported."""
        return all(problem.severity != "error" for problem in self.problems)

    @property
    def first_error(self) -> Problem:
        """Of a report that is not `ok`."""
        return next(problem for problem in self.problems if problem.severity == "error")

    def error(self, line: int | None, message: str, id: str | None = None) -> None:
        """For a row that was counted, and cannot be imported."""
        self.skipped += 1
        self.problems.append(Problem(line, "error", message, id))

    def unreadable(self, line: int | None, message: str) -> None:
        """For what did not even come out as a row."""
        self.rows += 1
        self.error(line, message)

    def leave_out(self, line: int | None, message: str, rows: int = 1) -> None:
        """For rows that were counted, and are no issues."""
        self.skipped += rows
        self.notice(line, message)

    def notice(self, line: int | None, message: str, id: str | None = None) -> None:
        self.problems.append(Problem(line, "notice", message, id))
