"""What nearly matches a search: by other forms of its words, despite a typo, or less a word."""

from __future__ import annotations

import sqlite3
from collections import Counter

from gitbeads.index import search
from gitbeads.index.database import full_text
from gitbeads.index.lexicon import Lexicon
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
        self.groups = [*groups]
        self.rows = [n for group in groups for n in group]
        #: How the search was loosened; "" if that found nothing.
        self.told = told
        #: What was looked for in place of the words that were typed.
        self.words = words


class _Term:
    """A word of the search or a phrase in quotes, and the rows that have something like it."""

    def __init__(self, typed: str, is_quoted: bool, lexicon: Lexicon, titles: str | None) -> None:
        """`titles` is their table, unless that is the lexicon's own."""
        self.typed = typed
        self.is_quoted = is_quoted
        self.respelled = ""
        self.phrases = [typed]
        self._lexicon, self._titles = lexicon, titles
        words = search.words_of(typed.removesuffix("'s").removesuffix("\u2019s"))
        self._words = [] if is_quoted or len(words) > _MOST_TERMS else words
        self._forms = [self._lexicon.forms(word) for word in self._words]
        self._find(self._forms)

    def respell(self) -> None:
        """Its words that no text has; or if texts have them all, each of them."""
        others = []
        for word, forms in zip(self._words, self._forms, strict=True):
            is_suspect = not forms or all(self._forms)
            spellings = self._lexicon.spellings(word, forms)[:3] if is_suspect else []
            self.respelled = " or ".join(spellings) or self.respelled
            others.append([form for one in spellings for form in self._lexicon.forms(one)])
            # Or a space is missing, as in `darkmode`.
            cuts = range(3, len(word) - 2) if not (forms or spellings) and word.isalpha() else ()
            others[-1] += [f"{word[:cut]} {word[cut:]}" for cut in cuts[:_MOST_TERMS]]
        self._find(others)

    def _find(self, others: list[list[str]]) -> None:
        """With any one of its words replaced by one of the `others` of that word."""
        for place, forms in enumerate(others):
            before, after = self._words[:place], self._words[place + 1 :]
            self.phrases += [" ".join([*before, form, *after]) for form in forms]
        self.rows = self._lexicon.having(self.phrases)
        self.in_title = (
            self._lexicon.having(self.phrases, self._titles) if self._titles else self.rows
        )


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
    typed = _telling_terms(text)
    if len(typed) > _MOST_TERMS or all(is_quoted for _, is_quoted in typed):
        return Near()
    table, titles = (tables[1], None) if exact or tables[0] == tables[1] else tables
    lexicon = Lexicon(db, table)
    try:
        terms = [_Term(term, is_quoted, lexicon, titles) for term, is_quoted in typed]
        for term in [] if exact else terms:
            # A word that only deleted issues have, or those that a filter hides, may be a typo.
            if len(term.rows) < _RARE and not fitting([*term.rows]):
                term.respell()
    finally:
        lexicon.close()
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
    if found and titles:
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


def _telling_terms(text: str) -> list[tuple[str, bool]]:
    """Without words such as `the`, unless there are no others."""
    found = [term for term in dict.fromkeys(search.terms(text)) if search.has_words(term[0])]
    telling = [(term, quoted) for term, quoted in found if quoted or term.lower() not in FILLER]
    return telling or found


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
