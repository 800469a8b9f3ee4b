"""Which commits were made in this checkout, and on which branch. That outlives the branch."""

from __future__ import annotations

import re
from typing import NamedTuple

from gitbeads.engine.branching import landing
from gitbeads.engine.branching.branch_code import last_made, was_made, while_on
from gitbeads.engine.branching.position import Position
from gitbeads.git import log, revisions
from gitbeads.model.types import Document, Oid

_MOST_MOVES = 2000
_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
_REBASE = re.compile(r"(?:rebase|pull)[^:]*\((start|finish|abort)\): (?:.* refs/heads/(\S+)$)?")


class Made(NamedTuple):
    branch: str
    sha: Oid
    seconds: int


def commits(position: Position) -> list[Made]:
    """Oldest first, and none of the default branch. Of a rebase, only its last is given."""
    moves = log.reflog(position.repo, "HEAD", _MOST_MOVES)
    switches = (_SWITCH.fullmatch(move.message) for move in moves)
    branch = next((switch[1] for switch in switches if switch), position.branch)
    found: list[Made] = []
    replayed: list[log.Move] | None = None
    for move in moves:
        if switch := _SWITCH.fullmatch(move.message):
            branch, replayed = switch[2], None
        elif step := _REBASE.match(move.message):
            if step[1] == "finish" and step[2]:
                branch = step[2]
                found += [Made(branch, move.to, move.seconds)] if replayed else []
            replayed = [] if step[1] == "start" else None
        elif replayed is not None:
            replayed.append(move)
        elif was_made(move):
            found.append(Made(branch, move.to, move.seconds))
    return [one for one in found if one.branch != position.default]


def first_of_a_branch(made: list[Made], since: int) -> Made | None:
    """The earliest commit with which a branch was begun at that second or later."""
    firsts = {one.branch: one for one in reversed(made)}
    return next((one for one in made if one.seconds >= since and firsts[one.branch] is one), None)


def merged_code(position: Position, branch: str) -> Document:
    """The code that was made on a branch, as it was until it was merged; or none, if it was not."""
    repo, final = position.repo, position.final
    moves = log.reflog(repo, f"refs/heads/{branch}") or while_on(log.reflog(repo, "HEAD"), branch)
    tip = next(iter(last_made(moves)), None)
    if not (tip and final):
        return {}
    base = repo.merge_base(tip, final)
    if base == tip:
        grounds = [] if was_made(moves[0]) else [moves[0].to]
        grounds += _last_without(position, {tip, *revisions.descendants(repo, tip, final)})
        base = repo.merge_base(tip, *grounds) if grounds else None
    elif not any(
        landing.landed(repo, [{"tip": tip, "base": base}], target)
        for target in position.default_tips
    ):
        return {}
    code = landing.describe_from(repo, position, base, tip, branch)
    return code if code.get("patch") else {}


def _last_without(position: Position, commits: set[Oid]) -> list[Oid]:
    """Where the default branch stood, here and on each remote, until it came to one of these."""
    found: list[Oid] = []
    for folder in ("heads", *(f"remotes/{remote}" for remote in position.code_remotes)):
        stood = [move.to for move in log.reflog(position.repo, f"refs/{folder}/{position.default}")]
        end = next((place for place, commit in enumerate(stood) if commit in commits), len(stood))
        found += stood[:end][-1:]
    return found
