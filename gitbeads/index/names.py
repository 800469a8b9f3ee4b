"""From what a user typed to the one issue that it means."""

from __future__ import annotations

from gitbeads.errors import AmbiguousId, NotFound
from gitbeads.index import documents, queries
from gitbeads.index.database import Database
from gitbeads.model.text import one_line

_SHOWN = 10
_LAST_CHAR = "\U0010ffff"
_STARTS = (
    "(folded BETWEEN :low AND :low || :end OR short BETWEEN :low AND :low || :end"
    " OR folded BETWEEN :prefixed AND :prefixed || :end) AND (status = 'tombstone') = :deleted"
)
#: Tried in order; the first that matches anything decides. So an exact match always wins.
_RULES = (
    "id = :typed",
    "uid = :typed OR folded = :low",
    "folded = :prefixed",
    "short = :low",
    _STARTS,
    "length(:low) >= 8 AND uid BETWEEN :low AND :low || :end",
)


def resolve(db: Database, typed: str, *, deleted: bool = False) -> int:
    """The row of the issue. The start of an id finds live issues, or with `deleted` the others."""
    typed = typed.strip().encode(errors="replace").decode()
    names = {"typed": typed, "low": typed.lower(), "end": _LAST_CHAR, "deleted": deleted}
    for rule in _RULES if typed else ():
        if ":prefixed" in rule and "prefixed" not in names:
            names["prefixed"] = f"{documents.settings(db).get('prefix', '')}-{typed}".lower()
        found = db.execute(
            f"SELECT n, status = 'tombstone', folded FROM issues WHERE {rule} LIMIT 1000", names
        ).fetchall()
        if rule == _STARTS and found:
            whole = _looks_whole(db, typed.lower())
            found = [row for row in found if not whole and _is_short_for(typed.lower(), row[2])]
        rows = [n for n, gone, _ in found if gone == deleted] or [row[0] for row in found]
        if len(rows) == 1:
            return int(rows[0])
        if rows:
            raise _ambiguous(db, typed, rows)
    raise NotFound(
        f"no issue matches {typed!r}",
        "Look for it with `git beads search TEXT`, or sync if it was made elsewhere.",
    )


def _looks_whole(db: Database, typed: str) -> bool:
    """Whether other ids have this prefix and just this length, so that it is no abbreviation."""
    start = typed[: typed.rfind("-") + 1]
    query = "SELECT 1 FROM issues WHERE folded BETWEEN ? AND ? AND length(folded) = ? LIMIT 1"
    return bool(start and db.execute(query, (start, start + _LAST_CHAR, len(typed))).fetchone())


def _is_short_for(typed: str, name: str) -> bool:
    """12 is not short for 123, nor is x.1 for x.1.1 or x.10."""
    last = name.rpartition("-")[2]
    is_numbered = last.isdigit() or "." in last
    return not (is_numbered and typed[-1].isalnum() and ("-" in typed or typed.isdigit()))


def resolve_live(db: Database, typed: str) -> int:
    """As `resolve`, but an issue that is deleted is refused."""
    _, name, status = queries.identity(db, n := resolve(db, typed))
    if status == "tombstone":
        raise NotFound(f"{name} is deleted", f"Bring it back with `git beads restore {name}`.")
    return n


def _ambiguous(db: Database, typed: str, rows: list[int]) -> AmbiguousId:
    issues = sorted(documents.load(db, rows[:_SHOWN]), key=lambda issue: (issue.id, issue.uid))
    twins = len({issue.id for issue in issues}) == 1
    listed = [
        f"\n  {issue.id}{f' (uid {issue.uid[:12]})' if twins else ''} {one_line(issue.title, 70)}"
        for issue in issues
    ]
    more = "\n  and more" if len(rows) > _SHOWN else ""
    return AmbiguousId(
        f"{typed!r} fits several issues:{''.join(listed)}{more}",
        f"Use a uid, or rename one: `git beads update {issues[-1].uid[:12]} --id NEW-ID`."
        if twins
        else "Type more of the id.",
    )


def next_child(db: Database, parent: str) -> str:
    """`PARENT.N`, with a number after all that were ever used."""
    start = f"{parent}."
    found = db.execute("SELECT id FROM issues WHERE id BETWEEN ? AND ?", (f"{start}0", f"{start}:"))
    ends = (name.removeprefix(start) for (name,) in found)
    used = [int(end) for end in ends if end.isdecimal() and len(end) < 10]
    return f"{start}{max(used, default=0) + 1}"


def formerly(db: Database, name: str) -> list[str]:
    """The ids of the unfinished issues that had to give this one up to a namesake."""
    start = name[: name.rfind(".") + 1]
    query = (
        "SELECT id FROM issues JOIN docs USING (n) WHERE id BETWEEN ? AND ? AND active "
        "AND json_extract(doc, '$.former_id') = ?"
    )
    found = db.execute(query, (f"{start}0", f"{start}:", name)) if start else ()
    return [other for (other,) in found]
