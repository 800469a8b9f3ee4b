"""Finding work by the words of its title."""

from __future__ import annotations

from gitbeads.index import forms
from gitbeads.index.database import Database
from gitbeads.model.types import Uid

_NEWEST = """
    SELECT n, json_extract(doc, '$.title') FROM titles CROSS JOIN issues CROSS JOIN docs USING (n)
    WHERE titles MATCH ? AND n = titles.rowid AND uid != ? AND NOT request
    AND (status NOT IN ('closed', 'tombstone') OR closed > ?)
    ORDER BY titles.rowid DESC LIMIT 100
"""


def with_words(
    db: Database, groups: list[list[str]], other_than: Uid, closed_after: int
) -> list[tuple[int, str]]:
    """(row, title) of the newest work that has all the words of any group, in any of their forms.

    It is unfinished, or was closed after that time.
    """
    whole = (" AND ".join(map(forms.any_form, words)) for words in groups)
    query = f"title: ({' OR '.join(f'({group})' for group in whole)})"
    return db.execute(_NEWEST, (query, other_than, closed_after)).fetchall()
