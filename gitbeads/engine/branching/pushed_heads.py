"""The remote's branches, as a background fetch last saw them. No ref is moved for that."""

from __future__ import annotations

from collections.abc import Collection

from gitbeads.engine import remotes
from gitbeads.engine.branching.position import Position
from gitbeads.engine.context import Context
from gitbeads.git import state
from gitbeads.git.repo import Repo, read_text, write_text
from gitbeads.model.ids import is_oid


def known(repo: Repo) -> dict[str, str]:
    """By name."""
    lines = (line.partition(" ") for line in read_text(state.PUSHED_HEADS.path(repo)).splitlines())
    return {name: tip for tip, _, name in lines if is_oid(tip)}


def fetch(context: Context, position: Position, wanted: Collection[str]) -> None:
    """A clone that was made to hold less than all gets only the branches that are `wanted`."""
    from gitbeads.engine.branching.code_source import CodeSource

    source, repo = CodeSource(context, position), context.repo
    source.look()
    data = remotes.BRANCH_FOLDER.removeprefix("refs/heads/")
    names = [name for name in source.heads if not name.startswith(data)]
    if position.is_narrow or repo.shallow_commits():
        names = [name for name in names if name in wanted or name == source.default]
    source.fetch_branches(names)
    write_text(state.PUSHED_HEADS.path(repo), "".join(f"{source.heads[n]} {n}\n" for n in names))
