"""Code that something waits for: a review, a gate, or work that was closed before it landed."""

from __future__ import annotations

from gitbeads.index.database import Database
from gitbeads.model import quickjson
from gitbeads.model.schema import ABOUT, BLOCKERS, PARENT, WAITS_FOR
from gitbeads.model.types import Document, Uid

_BUILDERS = f"""
    WITH RECURSIVE above (uid, id, n) AS (
        SELECT uid, id, n FROM marks CROSS JOIN issues USING (uid)
            WHERE what IN ('code', 'built') AND actor = 'closed'
        UNION SELECT above.uid, id, dst FROM above CROSS JOIN edges
            WHERE src = n AND type = '{PARENT}'
    ), below (uid, id, n) AS (
        SELECT above.uid, id, src FROM above CROSS JOIN edges
            WHERE dst = n AND type IN {(*BLOCKERS, WAITS_FOR)}
        UNION SELECT below.uid, id, src FROM below CROSS JOIN edges
            WHERE dst = n AND type = '{PARENT}'
    )
    SELECT below.uid, below.id, n FROM below CROSS JOIN issues USING (n)
    WHERE active AND NOT blocked
"""


class Awaited:
    def __init__(
        self, kind: str, uid: Uid, issue: Uid, code: Document, branches: list[str]
    ) -> None:
        #: `review`; `closing` or `gate`, as the gate closes its issue or frees it; or `closed`.
        self.kind = kind
        #: The request, or the closed issue; and the issue that it is about.
        self.uid = uid
        self.issue = issue
        self.code = code
        self.tip: str = code["tip"]
        self.branches = branches
        self.branch = next(iter(self.branches), "")
        #: What its branch went on to. Each says in `same` whether it is the same work.
        self.later: list[Document] = []
        #: For those of these tips that are known to have landed: a commit that has them.
        self.landed: dict[str, str] = {}

    @property
    def changes(self) -> list[Document]:
        """The later code that is not the same work, nor that of the next issue."""
        found: list[Document] = []
        for code in self.later:
            if code.get("other"):
                found.clear()
            elif not code.get("same"):
                found.append(code)
        return found

    def unproven(self) -> Document | None:
        """While it is still awaited: the code that has landed, and lacks a verdict."""
        return next((c for c in [*self.changes[::-1], self.code] if c["tip"] in self.landed), None)


def load(db: Database, what: str = "code", issue: Uid | None = None) -> list[Awaited]:
    """The oldest first. With `what` as `built`, the closed work whose code has landed since."""
    chosen = "subject IS NOT NULL AND ?2 IS NULL"
    if issue:
        chosen = f"""own.n IN (SELECT n FROM issues WHERE uid = ?2 UNION SELECT src FROM issues
            CROSS JOIN edges WHERE issues.uid = ?2 AND dst = n AND edges.type = '{ABOUT}')"""
    query = f"""
        SELECT actor, uid, detail, field, iif(actor = 'closed', uid, (
            SELECT about.uid FROM edges CROSS JOIN issues about
            WHERE src = own.n AND edges.type = '{ABOUT}' AND about.n = dst)) AS subject
        FROM marks JOIN issues own USING (uid) WHERE what = ?1 AND {chosen}
        ORDER BY iif(actor = 'closed', closed, created), uid"""
    found = [
        Awaited(kind, uid, subject, quickjson.loads(code), quickjson.loads(branches))
        for kind, uid, code, branches, subject in db.execute(query, (what, issue))
    ]
    notes = "SELECT what, field, detail FROM marks INDEXED BY marked WHERE uid = ? ORDER BY field"
    for one in found:
        rows = db.execute(notes, (one.issue,)).fetchall()
        later = (row[2] for row in rows if row[0] == "later" and row[1].startswith(one.tip))
        one.later = sorted(map(quickjson.loads, later), key=lambda code: code["at"])
        tips = {one.tip, *(code["tip"] for code in one.later)}
        one.landed = {tip: at for what, tip, at in rows if what == "landed" and tip in tips}
    return found


def landed_tips(db: Database) -> set[str]:
    """The last commit of each closed issue's code, if that has landed."""
    query = "SELECT json_extract(detail, '$.tip') FROM marks WHERE what = 'built'"
    return {row[0] for row in db.execute(query)}


def handed_in_at(db: Database, tip: str) -> set[Uid]:
    """The work that was closed with the code of that tip as its own, or waits with it."""
    query = f"""SELECT iif(actor = 'closed', uid, (
            SELECT about.uid FROM edges CROSS JOIN issues about
            WHERE src = own.n AND edges.type = '{ABOUT}' AND about.n = dst))
        FROM marks JOIN issues own USING (uid)
        WHERE what IN ('code', 'built') AND actor != 'gate' AND json_extract(detail, '$.tip') = ?
        AND json_extract(detail, '$.borrowed') IS NULL"""
    return {uid for (uid,) in db.execute(query, (tip,)) if uid}


def built_among(db: Database, rows: list[int]) -> list[int]:
    """Those of the rows that are closed work whose code has landed, in the same order."""
    query = "SELECT n FROM marks CROSS JOIN issues USING (uid) WHERE what = 'built'"
    built = {n for (n,) in db.execute(query)}
    return [n for n in rows if n in built]


def closing_gates(db: Database) -> set[str]:
    """The uids of the gates that close an issue when its code lands."""
    query = "SELECT uid FROM marks WHERE what = 'code' AND actor = 'closing'"
    return {uid for (uid,) in db.execute(query)}


def last_on_their_branches(waits: list[Awaited]) -> list[Awaited]:
    """Those that a branch's next commits belong to: its last gate, and its last piece of work."""
    last = {(one.branch, one.kind == "gate"): one.tip for one in sorted(waits, key=_height)}
    return [one for one in waits if one.branch and last[one.branch, one.kind == "gate"] == one.tip]


def _height(wait: Awaited) -> tuple[int, int]:
    """Puts the code of one branch in the order in which it was made."""
    return wait.code.get("committed", 0), len(wait.code.get("commits", ()))


def summary(db: Database) -> str:
    """A text that changes when what is awaited does. It is empty if nothing is."""
    query = """
        SELECT group_concat(uid) FROM (SELECT uid FROM unpushed UNION ALL
        SELECT uid FROM marks WHERE what = 'code' UNION ALL
        SELECT count(*) || 'later' FROM marks WHERE what = 'later' GROUP BY what
        HAVING EXISTS (SELECT 1 FROM marks WHERE what = 'code') ORDER BY 1)"""
    return str(db.execute(query).fetchone()[0] or "")


def is_on(db: Database, branch: str) -> bool:
    query = "SELECT 1 FROM marks WHERE what = 'code' AND instr(field, ?)"
    return db.execute(query, (quickjson.dumps(branch),)).fetchone() is not None


def builders(db: Database) -> list[tuple[Uid, str, int]]:
    """(uid, id, row): closed work with code, and what is free now that it or its epic is done."""
    return db.execute(_BUILDERS).fetchall()


def unpushed(db: Database) -> set[Uid]:
    """The issues that a merge has moved which is not pushed yet."""
    return {uid for (uid,) in db.execute("SELECT uid FROM unpushed")}


def closed_here_alone(db: Database) -> set[str]:
    """The ids of the work that such a merge has closed."""
    query = """SELECT id FROM unpushed JOIN issues USING (uid)
        WHERE NOT request AND json_type(registers, '$.closed') IS NOT NULL"""
    return {name for (name,) in db.execute(query)}
