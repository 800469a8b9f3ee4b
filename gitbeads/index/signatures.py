"""Short texts that change when something in the index does."""

from __future__ import annotations

import zlib

from gitbeads.index import awaited
from gitbeads.index.database import EACH, Database, among
from gitbeads.model.schema import ABOUT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def of_issues(db: Database, uids: Collection[str]) -> dict[str, str]:
    """Of each issue together with the requests about it."""
    query = f"""
        WITH own AS (SELECT uid, n FROM issues WHERE uid IN {EACH})
        SELECT uid, n, packed FROM own CROSS JOIN docs USING (n)
        UNION ALL SELECT own.uid, src, packed FROM own CROSS JOIN edges CROSS JOIN docs
            WHERE dst = own.n AND type = '{ABOUT}' AND docs.n = src
        ORDER BY 1, 2"""
    sums = dict.fromkeys(uids, 0)
    for uid, _, packed in db.execute(query, (among(uids),)) if uids else ():
        sums[uid] = zlib.crc32(packed, sums[uid])
    return {uid: f"{found:x}" for uid, found in sums.items()}


def of_work(db: Database) -> str:
    """Of the work that is begun, or whose code has yet to land; "" if there is none."""
    query = "SELECT count(*), total(n) FROM issues INDEXED BY begun WHERE status = 'in_progress'"
    begun, waiting = db.execute(query).fetchone(), awaited.summary(db)
    return f"{zlib.crc32(f'{begun} {waiting}'.encode()):x}" if begun[0] or waiting else ""
