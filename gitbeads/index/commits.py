"""The code commits that name an issue in a `Bead:` or `Closes:` trailer."""

from __future__ import annotations

from gitbeads.index.database import Database
from gitbeads.model import times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitbeads.model.shapes import Commit


def to_close(db: Database) -> list[tuple[str, str, str, int, str, str]]:
    """(id, change, sha, time, author, subject) of each `Closes:` that is yet to be acted on."""
    return db.execute(
        "SELECT id, change, sha, to_close, author, subject FROM commits "
        "WHERE to_close AND id IN (SELECT id FROM issues)"
    ).fetchall()


def commits_of(db: Database, name: str) -> list[Commit]:
    """Oldest first."""
    return [
        {"sha": sha, "created_at": times.format_utc(time), "author": author, "subject": subject}
        for sha, time, author, subject in db.execute(
            "SELECT sha, time, author, subject FROM commits WHERE id = ? ORDER BY time, sha",
            (name,),
        )
    ]
