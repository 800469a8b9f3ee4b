"""The code commits that name an issue in a `Bead:` or `Closes:` trailer."""

from __future__ import annotations

from gitbeads.index.database import Database
from gitbeads.model import times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Commit

#: The id that is named; and the change, sha, time, author and subject of the commit.
Row = tuple[str, str, str, int, str, str]
#: A `Closes:` waits for an issue that has yet to arrive.
_DUE = "to_close AND EXISTS (SELECT 1 FROM issues WHERE issues.id = commits.id)"


def note_seen(db: Database, row: Row) -> None:
    db.execute(
        "INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, 0) "
        "ON CONFLICT (id, change) DO UPDATE SET sha = excluded.sha",
        row,
    )


def note_landed(db: Database, row: Row, closes_at: int) -> None:
    """For a commit on the default branch. `closes_at` is 0 unless it closes the issue."""
    db.execute("REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, closes_at))


def to_close(db: Database) -> list[Row]:
    """Each `Closes:` that is yet to be acted on."""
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
