"""The words of a full-text table that a typed word may stand for."""

from __future__ import annotations

import sqlite3

from gitbeads.index import forms
from gitbeads.index.database import EACH, among

#: A shorter word is the start of too many others, and one letter away from too many.
_SHORTEST_START, _SHORTEST_TYPO = 3, 4
#: From this length on, a word may have two slips.
_LONG = 8
_MOST = 30
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Lexicon:
    """`table` has a list of its words beside it, as `full_text` in database.py makes it."""

    def __init__(self, db: sqlite3.Connection, table: str) -> None:
        self._db = db
        self._table = table

    def forms(self, word: str) -> list[str]:
        """Those with the same stem, and the commonest that start with it."""
        if len(word) < _SHORTEST_START:
            return self._words("term = ?", word)
        [stem] = _stems([word])
        # The last letter of a stem may be no part of the word, as in `copy` and `copi`.
        start = stem if word.startswith(stem) and not stem.endswith(("i", "e")) else stem[:-1]
        found = self._starting(start if len(start) > 1 else word)
        same = [one for one, its in zip(found, _stems(found), strict=True) if its == stem]
        return [*dict.fromkeys([*same, *(one for one in found if one.startswith(word))])][:_MOST]

    def spellings(self, word: str, other_than: list[str]) -> list[str]:
        """The closest that are a slip or two away."""
        if len(word) < _SHORTEST_TYPO or not word.isalpha():
            return []
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        # To list every word would take as long as to read every text. So those are listed that
        # have the same first letter, and a slip in that letter is looked up.
        slips = [word[1:], word[1] + word[0] + word[2:]]
        slips += [letter + rest for letter in _LETTERS for rest in (word, word[1:])]
        known = self._starting(word[0]) + self._words(f"term IN {EACH}", among(slips))
        # The word may be meant as the start of another, as `upload` is of `uploads`.
        known += [forms.stem(one) for one in known if one.startswith(word[:2])]
        known = [one for one in known if one not in other_than and one != word]
        found = [
            match
            for form in dict.fromkeys((word, forms.stem(word)))
            if len(form) >= _SHORTEST_TYPO
            for match in process.extract(
                form, known, scorer=OSA.distance, score_cutoff=1 + (len(form) >= _LONG), limit=_MOST
            )
        ]
        least = min((distance for _, distance, _ in found), default=0)
        return [*dict.fromkeys(one for one, distance, _ in found if distance == least)]

    def _starting(self, start: str) -> list[str]:
        return self._words("term >= ?1 AND term < ?1 || char(1114111)", start)

    def _words(self, condition: str, value: str) -> list[str]:
        query = f"SELECT term FROM {self._table}_list WHERE {condition} ORDER BY doc DESC, term"
        return [term for (term,) in self._db.execute(query, (value,))]


def _stems(words: list[str]) -> list[str]:
    """By SQLite's Porter stemmer, which can be reached only through a table."""
    db = sqlite3.connect(":memory:")
    try:
        db.executescript(
            "CREATE VIRTUAL TABLE t USING fts5 (word, content='', columnsize=0, tokenize=porter);"
            "CREATE VIRTUAL TABLE stems USING fts5vocab (t, instance)"
        )
        db.execute(
            "INSERT INTO t (rowid, word) SELECT key, value FROM json_each(?)", (among(words),)
        )
        found = dict(db.execute("SELECT doc, term FROM stems"))
    finally:
        db.close()
    return [found.get(place, word) for place, word in enumerate(words)]
