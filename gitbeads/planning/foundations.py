"""Work that builds on code which was closed on a branch, and which this checkout does not have."""

from __future__ import annotations

import os

from gitbeads.engine.branching.position import Position
from gitbeads.engine.context import Context
from gitbeads.index import awaited
from gitbeads.index.database import Database
from gitbeads.model.schema import BLOCKERS, PARENT, WAITS_FOR

#: (uid, id, row): a closed issue, and what is free now that it or its epic no longer blocks it.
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


def lacking(context: Context, db: Database) -> dict[int, str]:
    """By row: what it lacks, and how to get that."""
    builders = [] if context.at or context.copy_of else db.execute(_BUILDERS).fetchall()
    if not builders:
        return {}
    from gitbeads.engine.branching import landing

    repo, position = context.repo, Position(context.repo, db, {})
    head = position.commit_of(context.branch) or position.commit_of("")
    uids = {uid for uid, _, _ in builders}
    waits = [
        wait for uid in uids for what in ("code", "built") for wait in awaited.load(db, what, uid)
    ]
    forms = {
        wait: [wait.code, *wait.later, *({"tip": commit} for commit in wait.landed.values())]
        for wait in waits
        # A shallow clone cannot tell what has landed long ago, and most likely has it.
        if wait.kind == "closed"
        and not (wait.landed and os.path.exists(f"{repo.common_dir}/shallow"))
    }
    codes = (code for found in forms.values() for code in found)
    here = landing.landed(repo, codes, head) if head else set()
    where = {
        wait.issue: position.default if wait.landed else wait.branch or wait.tip[:12]
        for wait, found in forms.items()
        if not any(code["tip"] in here for code in found)
    }
    return {
        n: f"this checkout lacks the code of {name}, which is on {where[uid]}"
        for uid, name, n in builders
        if uid in where
    }
