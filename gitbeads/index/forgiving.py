"""What nearly matches a search: by other forms of its words, despite a typo, or less a word."""

from __future__ import annotations

import sqlite3
from collections import Counter

from gitbeads.index import search
from gitbeads.index.database import full_text
from gitbeads.index.lexicon import Lexicon
from gitbeads.model import quickjson
from gitbeads.model.limits import ENOUGH_MATCHES
from gitbeads.model.text import FILLER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    #: Of some rows: those that the search may give.
    Fitting = Callable[[list[int]], list[int]]

_MOST_TERMS = 32
_RARE = 100


class Near:
    """The rows that nearly match, in groups of equal merit with the best first."""

    def __init__(
        self, groups: Sequence[list[int]] = (), told: str = "", words: Sequence[str] = ()
    ) -> None:
        self.groups = groups
        self.rows = [n for group in groups for n in group]
        #: How the search was loosened; "" if that found nothing.
        self.told = told
        #: What was looked for in place of the words that were typed.
        self.words = words


class _Term:
    """A word of the search or a phrase in quotes, and the rows that have something like it."""

    def __init__(self, db: sqlite3.Connection, typed: str, is_quoted: bool) -> None:
        self._db = db
        self.typed = typed
        self.is_quoted = is_quoted
        self.respelled = ""
        self.phrases = [typed]
        self.rows: set[int] = set()
        self.in_title: set[int] = set()

    def look_up(self, table: str, titles: str, *, respell: bool = False) -> None:
        """With `respell`, by the spellings of its words that no text has, or else of all."""
        lexicon = Lexicon(self._db, table)
        words = search.words_of(self.typed)
        forms = {
            word: lexicon.forms(word) for word in ([] if self.is_quoted else words[:_MOST_TERMS])
        }
        is_unknown = not all(forms.values())
        for place, word in enumerate(words[:_MOST_TERMS] if forms else []):
            others = forms[word]
            if (
                respell
                and not (is_unknown and others)
                and (spellings := lexicon.spellings(word, others)[:3])
            ):
                others = [form for one in spellings for form in (one, *lexicon.forms(one))]
                self.respelled = " or ".join(spellings)
            self.phrases += [" ".join([*words[:place], one, *words[place + 1 :]]) for one in others]
        query = " OR ".join(f'"{phrase}"' for phrase in dict.fromkeys(self.phrases))
        self.rows = self._having(table, query)
        self.in_title = self.rows if table == titles else self._having(titles, query)

    def _having(self, table: str, query: str) -> set[int]:
        rows = f"SELECT json_group_array(rowid) FROM {table} WHERE {table} MATCH ?"
        return set(quickjson.loads(self._db.execute(rows, (query,)).fetchone()[0]))


def near(
    db: sqlite3.Connection,
    text: str,
    exact: Collection[int],
    fitting: Fitting,
    tables: tuple[str, str] = ("words", "titles"),
) -> Near:
    """The rows that come closest, other than the `exact` ones. They need half of the words.

    Beside exact matches, only titles are searched, and the words are taken to be spelled right.
    """
    terms = _terms(db, text)
    if len(exact) >= ENOUGH_MATCHES or len(terms) > _MOST_TERMS or all(t.is_quoted for t in terms):
        return Near()
    table, titles = tables
    for term in terms:
        term.look_up(titles if exact else table, titles)
        # A word that only deleted issues have, or those that a filter hides, may be a typo too.
        if not exact and len(term.rows) < _RARE and not fitting([*term.rows]):
            term.look_up(table, titles, respell=True)
    quoted = [term.rows for term in terms if term.is_quoted]

    def closest(having: list[set[int]], least: int) -> tuple[int, list[int]]:
        """The most terms that a row has, and the rows with so many."""
        counts: Counter[int] = Counter()
        for rows in having:
            counts.update(rows.intersection(*quoted) if quoted else rows)
        for most in range(max(counts.values(), default=0), least - 1, -1):
            if found := fitting([n for n, count in counts.items() if count == most]):
                return most, found
        return 0, []

    # One word out of two says too little to stand beside an exact match.
    least = max(len(terms) - 1, min(len(terms), 2)) if exact else (len(terms) + 1) // 2
    most, found = closest([term.rows for term in terms], least)
    if found and table != titles and not exact:
        # A title that lacks one word more is as likely to be meant as a long text that has it.
        found += closest([term.in_title for term in terms], max(least, most - 1, 2))[1]
    if not (rows := set(found).difference(exact)):
        return Near()
    words = [phrase for term in terms for phrase in term.phrases[1:]]
    return Near(_by_merit(rows, terms), _told(rows, terms, len(exact)), words)


def holding(texts: Sequence[str], text: str) -> list[int]:
    """The places of the texts that have every term as it is typed, if only inside a word."""
    terms = [search.plain(term) for term, _ in search.terms(text)]
    plain = map(search.plain, texts)
    return [place for place, one in enumerate(plain) if all(term in one for term in terms)]


def among(texts: Sequence[str], text: str, exact: Collection[int]) -> Near:
    """`near` for texts that have no index. Rows are places in `texts`."""
    if len(exact) >= ENOUGH_MATCHES:
        return Near()
    db = sqlite3.connect(":memory:")
    try:
        db.executescript(full_text("texts", "text"))
        spaced = map(search.spaced, texts)
        db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(spaced))
        uncut = search.uncut_terms(text)

        def fitting(rows: list[int]) -> list[int]:
            return [n for n in rows if all(term in texts[n] for term in uncut)]

        return near(db, text, exact, fitting, ("texts", "texts"))
    finally:
        db.close()


def _terms(db: sqlite3.Connection, text: str) -> list[_Term]:
    """Without words such as `the`, unless there are no others."""
    found = [term for term in dict.fromkeys(search.terms(text)) if search.has_words(term[0])]
    telling = [(term, quoted) for term, quoted in found if quoted or term.lower() not in FILLER]
    return [_Term(db, term, is_quoted) for term, is_quoted in telling or found]


def _by_merit(rows: set[int], terms: list[_Term]) -> list[list[int]]:
    """A word counts once, and once more in a title. Between equals, rarer words decide."""
    groups = {(0, 0.0): rows}
    for term in terms:
        split: dict[tuple[int, float], set[int]] = {}
        for (points, rarity), group in groups.items():
            parts = (group - term.rows, group & term.rows - term.in_title, group & term.in_title)
            for more, part in enumerate(parts):
                if part:
                    merit = (points + more, rarity + (more and 1 / len(term.rows)))
                    split.setdefault(merit, set()).update(part)
        groups = split
    return [sorted(groups[merit]) for merit in sorted(groups, reverse=True)]


def _told(rows: set[int], terms: list[_Term], exact: int) -> str:
    how = [f"{t.respelled} for {t.typed}" for t in terms if t.respelled and rows & t.rows]
    if absent := [term.typed for term in terms if not rows & term.rows]:
        how.append(f"without {', '.join(absent)}")
    if any(rows & term.rows and rows - term.rows for term in terms):
        how.append("not all of the words")
    found = f"only {exact} matched exactly" if exact else "nothing matched exactly"
    return (
        f"{found}, so the search was loosened ({'; '.join(how) or 'other forms of the words'}). "
        "Double quotes keep a word exact"
    )
