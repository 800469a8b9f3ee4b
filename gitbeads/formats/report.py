"""What an import did, and what it found wrong."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Problem:
    #: From 1; None for what concerns no single line.
    line: int | None
    #: `error`: the line was not imported. `notice`: it was, and there is something to know.
    severity: str
    message: str
    id: str | None = None


@dataclass
class ImportReport:
    created: int = 0
    updated: int = 0
    unchanged: int = 0
    #: Memories that were added or changed.
    memories: int = 0
    problems: list[Problem] = field(default_factory=list)
    dry_run: bool = False
    #: The columns of a table that have no meaning here. Their values are kept under those names.
    unknown: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        """Whether every line was imported."""
        return all(problem.severity != "error" for problem in self.problems)

    @property
    def first_error(self) -> Problem:
        """Of a report that is not `ok`."""
        return next(problem for problem in self.problems if problem.severity == "error")

    def error(self, line: int | None, message: str, id: str | None = None) -> None:
        self.problems.append(Problem(line, "error", message, id))

    def notice(self, line: int | None, message: str, id: str | None = None) -> None:
        self.problems.append(Problem(line, "notice", message, id))
