"""Which commits were made in this checkout, and on which branch. That outlives the branch."""

from __future__ import annotations

import re
from dataclasses import dataclass

from gitbeads.engine.branching import landing
from gitbeads.engine.branching.position import Position
from gitbeads.git import log, revisions
from gitbeads.model.types import Document, Oid

_MOST_MOVES = 2000
_SWITCH = re.compile(r"checkout: moving from (\S+) to (\S+)")
_REBASE = re.compile(r"(?:rebase|pull)[^:]*\((start|finish|abort)\): (?:.* refs/heads/(\S+)$)?")


def was_made(move: log.Move) -> bool:
    """Whether this entry of a reflog is a commit made on the branch, not one that came to it."""
    if move.message.startswith(("rebase", "pull")):
        return "(finish): refs/" in move.message and not move.message.endswith(move.to)
    return move.message.startswith(("commit", "cherry-pick", "revert", "am:"))


def last_made(moves: list[log.Move]) -> list[Oid]:
    return [move.to for move in moves if was_made(move)][-1:]


def while_on(moves_of_head: list[log.Move], name: str) -> list[log.Move]:
    """HEAD's moves on any branch of that name. They outlive the branch's own reflog."""
    moves, branch = [], ""
    for move in moves_of_head:
        if moved := _SWITCH.fullmatch(move.message):
            branch = moved[2]
        if branch == name:
            moves.append(move)
    return moves


@dataclass
class Stint:
    """The commits that were made on one branch. A name that is used again starts another."""

    branch: str
    #: Where it stood before the first, if that is known; and the last.
    start: Oid | None
    tip: Oid
    #: When those were made, in seconds.
    begun: int
    ended: int
    #: Whether the next commit on a branch of that name would be part of it.
    is_open: bool = False


def stints(position: Position) -> list[Stint]:
    """In the order in which they were begun. Each plain commit on the default branch is one."""
    if position.branch == position.default and position.repo.has_kept_its_branch():
        return []  # with no other branch, nothing is to be told apart
    moves = log.reflog(position.repo, "HEAD", _MOST_MOVES)
    switches = (_SWITCH.fullmatch(move.message) for move in moves)
    branch = next((switch[1] for switch in switches if switch), position.branch)
    afresh = re.compile(rf"reset: moving to (\S+/)?{re.escape(position.default)}")
    found: list[Stint] = []
    latest: dict[str, Stint] = {}
    stood: dict[str, Oid] = {}
    replayed: list[log.Move] | None = None
    for move in moves:
        if switch := _SWITCH.fullmatch(move.message):
            branch, replayed = switch[2], None
            if stood.get(branch) != move.to:
                latest.pop(branch, None)
        elif step := _REBASE.match(move.message):
            branch = step[2] or branch
            if step[1] == "finish" and replayed and branch in latest:
                latest[branch].tip, latest[branch].ended = move.to, move.seconds
            replayed = [] if step[1] == "start" else None
        elif replayed is not None:
            replayed.append(move)
        elif afresh.fullmatch(move.message):
            latest.pop(branch, None)
        elif branch == position.default:
            if move.message.startswith("commit:"):
                found.append(Stint(branch, stood.get(branch), move.to, move.seconds, move.seconds))
        elif was_made(move):
            if branch not in latest:
                latest[branch] = Stint(branch, stood.get(branch), move.to, move.seconds, 0)
                found.append(latest[branch])
            latest[branch].tip, latest[branch].ended = move.to, move.seconds
        if replayed is None:
            stood[branch] = move.to
    for stint in latest.values():
        stint.is_open = True
    return found


def is_others_work(position: Position, made: list[Stint], commit: str | None) -> bool:
    """Whether a commit has not landed, and is no end of one's own, as on a colleague's branch."""
    if not commit or any(stint.tip == commit for stint in made):
        return False
    return not any(log.is_ancestor(position.repo, commit, tip) for tip in position.default_tips)


def of_branch(position: Position, branch: str) -> Stint | None:
    """By its own reflog, which also has what other checkouts did."""
    moves = log.reflog(position.repo, f"refs/heads/{branch}")
    if not (made := [move for move in moves if was_made(move)]):
        return None
    start = None if moves[0] is made[0] else moves[0].to
    return Stint(branch, start, made[-1].to, made[0].seconds, made[-1].seconds)


def merged_code(position: Position, stint: Stint) -> Document:
    """Its code as that was until it was merged; or none, if it was not."""
    repo, final, tip = position.repo, position.final, stint.tip
    if not final:
        return {}
    base = repo.merge_base(tip, final)
    if base == tip:
        grounds = [stint.start] if stint.start else []
        grounds += _last_without(position, {tip, *revisions.descendants(repo, tip, final)})
        base = repo.merge_base(tip, *grounds) if grounds else None
    elif not any(
        landing.landed(repo, [{"tip": tip, "base": base}], target)
        for target in position.default_tips
    ):
        return {}
    code = landing.describe_from(repo, position, base, tip, stint.branch)
    return code if code.get("patch") else {}


def _last_without(position: Position, commits: set[Oid]) -> list[Oid]:
    """Where the default branch stood, here and on each remote, until it came to one of these."""
    found: list[Oid] = []
    for folder in ("heads", *(f"remotes/{remote}" for remote in position.code_remotes)):
        stood = [move.to for move in log.reflog(position.repo, f"refs/{folder}/{position.default}")]
        end = next((place for place, commit in enumerate(stood) if commit in commits), len(stood))
        found += stood[:end][-1:]
    return found
