"""The code commits that name an issue in a `Bead:` or `Closes:` trailer."""

from __future__ import annotations

from gitbeads.index.database import Database
from gitbeads.model import times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Commit

#: A `Closes:` waits for an issue that has yet to arrive.
_DUE = "to_close AND EXISTS (SELECT 1 FROM issues WHERE issues.id = commits.id)"


def to_close(db: Database) -> list[tuple[str, str, str, int, str, str]]:
    """(id, change, sha, time, author, subject) of each `Closes:` that is yet to be acted on."""
    columns = "id, change, sha, to_close, author, subject"
    return db.execute(f"SELECT {columns} FROM commits WHERE {_DUE}").fetchall()


def note_as_acted_on(db: Database) -> None:
    db.execute(f"UPDATE commits SET to_close = 0 WHERE {_DUE}")


def commits_of(db: Database, name: str) -> list[Commit]:
    """Oldest first."""
    return [
        {"sha": sha, "created_at": times.format_utc(time), "author": author, "subject": subject}
        for sha, time, author, subject in db.execute(
            "SELECT sha, time, author, subject FROM commits WHERE id = ? ORDER BY time, sha",
            (name,),
        )
    ]
