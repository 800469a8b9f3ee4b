"""The export for `bd import`."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from gitbeads.errors import AmbiguousId
from gitbeads.formats import exporting
from gitbeads.index import listings
from gitbeads.index.database import Database
from gitbeads.migration.shape import Shaper
from gitbeads.model.text import to_json
from gitbeads.model.types import Document


def lines(db: Database, wanted: Callable[[Document], bool] | None = None) -> Iterator[str]:
    if shared := listings.first_shared_id(db):
        raise AmbiguousId(
            f"two issues are called {shared}, and bd would keep only one",
            f"`git beads show {shared}` says how to rename one.",
        )
    shaper = Shaper(db)
    # Of a memory, bd reads the key and the value. The rest is for an import of our own.
    shaped = (
        (record if "_type" in record else {}) | shaper.shape(record)
        for record in exporting.records(db, notes=False)
    )
    return (to_json(record) + "\n" for record in shaped if wanted is None or wanted(record))


def advice(db: Database) -> list[str]:
    return [
        f"before it imports this, a new bd database needs `{command}`"
        for command in Shaper(db).setup_commands()
    ]
