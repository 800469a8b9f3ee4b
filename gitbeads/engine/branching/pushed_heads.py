"""The remote's branches, as we last saw them. No ref is moved for that."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from gitbeads.git import state
from gitbeads.git.repo import Repo, modified_at, read_text, write_text
from gitbeads.model.ids import is_oid


def known(repo: Repo) -> dict[str, str]:
    """By name. It is empty once the user has fetched, as the tracking refs then know better."""
    path = state.PUSHED_HEADS.path(repo)
    if any(
        modified_at(f"{folder}/FETCH_HEAD") > modified_at(path) for folder in state.git_dirs(repo)
    ):
        return {}
    lines = (line.partition(" ") for line in read_text(path).splitlines())
    return {name: tip for tip, _, name in lines if is_oid(tip)}


def seen_at(repo: Repo) -> float:
    return modified_at(state.PUSHED_HEADS.path(repo))


def note(repo: Repo, heads: Mapping[str, str]) -> None:
    with suppress(OSError):
        lines = (f"{tip} {name}\n" for name, tip in heads.items())
        write_text(state.PUSHED_HEADS.path(repo), "".join(lines))
