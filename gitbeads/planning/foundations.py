"""Work that builds on closed work whose code this checkout does not have."""

from __future__ import annotations

from collections.abc import Iterable

from gitbeads.engine.branching.position import Position
from gitbeads.engine.context import Context
from gitbeads.index import awaited, queries
from gitbeads.index.database import Database
from gitbeads.model.types import Document


def lacking(
    context: Context, db: Database, *, even_merged: bool = False, on_default: bool = False
) -> dict[int, str]:
    """By row: the code that it lacks, and where that is.

    Work that was closed by its merge counts only while that is not pushed, unless `even_merged`.
    With `on_default`, the default branch stands for the checkout.
    """
    builders = [] if context.at or context.copy_of else awaited.builders(db)
    unpushed = awaited.unpushed(db)
    waits = [
        wait
        for uid in {uid for uid, _, _ in builders}
        for wait in (*awaited.load(db, "code", uid), *awaited.load(db, "built", uid))
        if wait.kind == "closed" and (even_merged or uid in unpushed or not wait.code.get("merged"))
        # A shallow clone cannot tell what has landed long ago, and most likely has it.
        if not (wait.landed and context.repo.shallow_commits())
    ]
    if not waits:
        return {}
    from gitbeads.engine.branching import landing

    position = Position(context.repo, db, {})
    head = position.final
    if not on_default:
        head = position.commit_of(context.branch) or position.commit_of("")

    def here(codes: Iterable[Document]) -> set[str]:
        return landing.landed(context.repo, codes, head) if head else set()

    found = here({"tip": commit} for wait in waits for commit in wait.landed.values())
    waits = [wait for wait in waits if found.isdisjoint(wait.landed.values())]
    found = here(code for wait in waits for code in (wait.code, *wait.later))
    where = {
        wait.issue: position.default if wait.landed else wait.branch or wait.tip[:12]
        for wait in waits
        if not any(code["tip"] in found for code in (wait.code, *wait.later))
    }
    ours = position.default if on_default else "this checkout"
    return {
        n: f"{ours} lacks the code of {name}, which is on {where[uid]}"
        for uid, name, n in builders
        if uid in where
    }


def excuse(context: Context, db: Database) -> str:
    """Why some work that is ready is not offered here; "" if all is."""
    for n, why in lacking(context, db).items():
        return f"{queries.identity(db, n)[1]} is ready, but {why}"
    return ""
