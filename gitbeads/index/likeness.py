"""Finding the issues and memories that resemble a text, by their words."""

from __future__ import annotations

import math
from collections import Counter
from itertools import accumulate

from gitbeads.index import search
from gitbeads.index.database import Database
from gitbeads.index.forms import any_form
from gitbeads.index.queries import LIVE, WORK
from gitbeads.model import quickjson
from gitbeads.model.text import FILLER

_MOST_WORDS = 120
_MOST_TERMS = 40
#: A word in more rows than this says little, and would cost the most to rank by.
_COMMON = 500
_MOST_RANKED = 4000


def terms(title: str, *texts: str) -> dict[str, float]:
    """The words that could tell what a text is about, each with its weight. Titles count double.

    A name such as `parse_date` or `cli/main.py` is a term too, which matches as a phrase.
    """
    counts: Counter[str] = Counter()
    for text in (title, *texts):
        counts.update(_words(text))
    leading = set(_words(title))
    return {
        word: (1 + math.log(counts[word])) * (2 if word in leading else 1)
        for word in list(counts)[:_MOST_WORDS]
    }


def _words(text: str) -> list[str]:
    import re

    text = search.spaced(text[:4000]).lower()
    words = [word for word in re.findall(r"[^\W_]{2,40}", text) if word not in FILLER]
    names = re.findall(r"(?<![^\W_])[^\W_]{2,40}+(?:[_./][^\W_]{2,40}+){1,6}", text)
    return [*words, *(re.sub("[_./]", " ", name) for name in names)]


def closed_work(db: Database, wanted: dict[str, float], limit: int) -> list[int]:
    """The rows of closed work that is surely about the same, the closest first."""
    return _issues(db, wanted, f"status = 'closed' AND {WORK}", limit, surely=True)


def other_work(db: Database, wanted: dict[str, float], n: int, limit: int) -> list[int]:
    """The rows of the closest work but that in row `n`."""
    return _issues(db, wanted, f"{LIVE} AND {WORK} AND n != {n}", limit)


def _issues(
    db: Database, wanted: dict[str, float], condition: str, limit: int, *, surely: bool = False
) -> list[int]:
    """The rows of the closest issues that meet a condition, by BM25.

    With `surely`, only those of them that share more with the text than chance would give.
    """
    total = db.execute("SELECT coalesce(max(n), 0) + 1 FROM issues").fetchone()[0]
    queries = {term: f'"{term}"' for term in wanted}
    having = {term: _having(db, "words", query) for term, query in queries.items()}
    # A word of the title that no other issue has may count in another form. To allow that for
    # every word finds fewer linked issues, since BM25 takes a rare form for a rare word.
    for term, weight in wanted.items():
        if weight >= 2 and " " not in term and len(having[term]) <= 1:
            queries[term] = any_form(term)
            having[term] = _having(db, "words", queries[term])
    worth = {
        term: wanted[term] * math.log(total / len(rows))
        for term, rows in having.items()
        if 0 < len(rows) < _COMMON
    }
    best = sorted(worth, key=lambda term: -worth[term])[:_MOST_TERMS]
    # Ranking costs by the rows that match, so the least telling terms go where those are many.
    sizes = accumulate(len(having[term]) for term in best)
    best = [term for term, size in zip(best, sizes, strict=True) if size <= _MOST_RANKED]
    if not best:
        return []
    # BM25 adds up its terms, so one that is given twice counts double.
    query = " OR ".join(queries[term] for term in [*best, *(t for t in best if wanted[t] >= 2)])
    found = db.execute(
        "SELECT n FROM words CROSS JOIN issues WHERE words MATCH ? AND n = words.rowid "
        f"AND {condition} ORDER BY bm25(words, 2, 1), id LIMIT ?",
        (query, limit),
    )
    rows = [n for (n,) in found]
    sure = _scores(total, wanted, having, set(rows), least=3) if surely else rows
    return [n for n in rows if n in sure]


def _having(db: Database, table: str, query: str) -> tuple[int, ...]:
    """The rows that match, up to so many that the term is common."""
    rows = f"SELECT rowid FROM {table} WHERE {table} MATCH ? LIMIT {_COMMON}"
    listed = db.execute(f"SELECT json_group_array(rowid) FROM ({rows})", (query,)).fetchone()[0]
    return tuple(quickjson.loads(listed))


def memories(db: Database, wanted: dict[str, float]) -> list[int]:
    """The rows of the memories that bear on the text, the closest first."""
    total = db.execute("SELECT coalesce(max(n), 0) FROM memories").fetchone()[0]
    having = {term: _having(db, "memory_stems", f'"{term}"') for term in wanted if total}
    scores = _scores(total, wanted, having, None, least=2)
    best = max(scores.values(), default=0)
    return sorted((n for n in scores if scores[n] >= best / 6), key=lambda n: (-scores[n], -n))


def _scores(
    total: int,
    wanted: dict[str, float],
    having: dict[str, tuple[int, ...]],
    rows: set[int] | None,
    least: int,
) -> dict[int, float]:
    """A row counts if it has `least` points: one for an uncommon word, more for a telling one.

    BM25 cannot say this. Among a few rows, it gives nearly every word the weight zero.
    """
    scores: dict[int, float] = {}
    points: dict[int, int] = {}
    seen: set[tuple[str, tuple[int, ...]]] = set()
    for term, found in having.items():
        weight = wanted[term]
        is_name = " " in term
        # Two forms of one word find the same rows, and are one piece of evidence.
        form = (term if is_name else term[:4], found)
        if len(found) >= min(_COMMON, max(8, total // 5)) or form in seen:
            continue
        seen.add(form)
        telling = is_name or (weight >= 2 and len(found) <= max(5, total // 50))
        worth = weight * math.log(1 + total / max(1, len(found)))
        for n in found if rows is None else rows.intersection(found):
            scores[n] = scores.get(n, 0) + worth
            points[n] = points.get(n, 0) + 1 + telling
    return {n: score for n, score in scores.items() if points[n] >= least}
