"""The words of a full-text table that a typed word may stand for."""

from __future__ import annotations

import sqlite3

from gitbeads.index import forms
from gitbeads.index.database import EACH, among
from gitbeads.model import quickjson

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
        # SQLite's Porter stemmer can be reached only through a table.
        self._stemmer = sqlite3.connect(":memory:")
        self._stemmer.executescript(
            "CREATE VIRTUAL TABLE t USING fts5 (word, content='', columnsize=0, tokenize=porter);"
            "CREATE VIRTUAL TABLE stems USING fts5vocab (t, instance)"
        )

    def close(self) -> None:
        self._stemmer.close()

    def having(self, phrases: list[str], table: str = "") -> set[int]:
        """The rows with any of these, in its own table or in another."""
        table = table or self._table
        query = " OR ".join(f'"{phrase}"' for phrase in dict.fromkeys(phrases))
        rows = f"SELECT json_group_array(rowid) FROM {table} WHERE {table} MATCH ?"
        return set(quickjson.loads(self._db.execute(rows, (query,)).fetchone()[0]))

    def forms(self, word: str) -> list[str]:
        """Those with the same stem, and the commonest that start with it."""
        if len(word) < _SHORTEST_START:
            return self._words("term = ?", word)
        [stem] = self._stems([word])
        # The last letter of a stem may be no part of the word, as in `copy` and `copi`.
        start = stem if word.startswith(stem) and not stem.endswith(("i", "e")) else stem[:-1]
        found = self._starting(start if len(start) > 1 else word)
        same = [one for one, its in zip(found, self._stems(found), strict=True) if its == stem]
        return [*dict.fromkeys([*same, *(one for one in found if one.startswith(word))])][:_MOST]

    def spellings(self, word: str, other_than: list[str]) -> list[str]:
        """The closest that are a slip or two away."""
        if len(word) < _SHORTEST_TYPO or not word.isalpha():
            return []
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        # To list every word would take as long as to read every text. So those are listed that
        # have the same first two letters, and a slip in these is looked up.
        slips = [word[1] + word[0] + word[2:], word[0] + word[2] + word[1] + word[3:]]
        for start, rest in (("", word), (word[0], word[1:])):
            slips += [start + letter + end for letter in _LETTERS for end in (rest, rest[1:])]
            slips.append(start + rest[1:])
        known = self._starting(word[:2]) + self._words(f"term IN {EACH}", among(slips))
        # The word may be meant as the start of another, as `upload` is of `uploads`.
        known += [forms.stem(one) for one in known]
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

    def _stems(self, words: list[str]) -> list[str]:
        rows = "SELECT key, value FROM json_each(?)"
        self._stemmer.execute(f"INSERT INTO t (rowid, word) {rows}", (among(words),))
        found = dict(self._stemmer.execute("SELECT doc, term FROM stems"))
        self._stemmer.execute("INSERT INTO t (t) VALUES ('delete-all')")
        return [found.get(place, word) for place, word in enumerate(words)]
