"""Isolating branches, and listing, merging and dropping their overlays by hand."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gitbeads.engine import run_agents, settings
from gitbeads.engine.branching.overlays import Overlay, check_name, is_covered, overlays
from gitbeads.engine.branching.position import Position
from gitbeads.engine.lifecycle.work import Work
from gitbeads.engine.transaction import Transaction
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import InvalidInput, NotFound, WouldLoseData
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.index import documents
from gitbeads.index.database import Database
from gitbeads.model.claims import holder
from gitbeads.model.limits import UNTIL_MERGED
from gitbeads.model.text import count
from gitbeads.model.types import Uid
from gitbeads.store import layout


@dataclass
class Branch:
    name: str
    isolated: bool
    #: Records that it changed and main lacks.
    changes: int
    #: Whether git still has the branch, here or on a remote. True where that cannot be known.
    exists: bool
    current: bool


def _describe(overlay: Overlay, position: Position) -> Branch:
    sees_all = not (position.is_narrow or overlay.context.copy_of)
    changes = len(overlay.pending())
    isolated, current = (
        bool(overlay.state.get("isolated")),
        overlay.branch == overlay.context.branch,
    )
    return Branch(
        overlay.branch,
        isolated,
        changes,
        current or bool(overlay.code_tips()) or bool(changes and not sees_all),
        current,
    )


def _position(space: Workspace) -> Position:
    return space.read(lambda db: Position(space.repo, db, {}))


def listing(space: Workspace) -> list[Branch]:
    position = _position(space)
    with Objects(space.repo) as objects:
        every = overlays(space, objects, space.tips())
        found = (_describe(o, position) for o in every if o.code_tips() or not o.was_renamed())
        return [branch for branch in found if branch.changes or (branch.isolated and branch.exists)]


def in_view(space: Workspace) -> str:
    """The branch, if it is isolated, or if a pattern makes it so at its first change."""
    tips = space.tips()
    if space.overlay(tips):
        with Objects(space.repo) as objects:
            if Overlay(space, objects, tips, space.branch).state.get("isolated"):
                return space.branch

    def will_be(db: Database) -> bool:
        has_pattern = documents.settings(db).get("branches.isolate")
        return bool(has_pattern) and is_covered(space.branch, Position(space.repo, db, tips))

    return space.branch if space.read(will_be) and not run_agents.is_workplace(space.repo) else ""


@contextmanager
def _editing(space: Workspace, name: str | None, *, must_exist: bool) -> Iterator[Overlay]:
    space.prepare()
    name = name or space.branch
    if not name:
        raise InvalidInput("no branch is checked out", "Name the branch.")
    check_name(space, name)
    with write_lock(space.repo), Objects(space.repo) as objects:
        db, tips = space.writer.repairing(lambda rebuild: space.writer.catch_up(objects, rebuild))
        db.close()
        overlay = Overlay(space, objects, tips, name)
        if must_exist and overlay.tree is None:
            raise NotFound(f"the branch {name} is not isolated", "See `git beads branch list`.")
        yield overlay


def isolate(space: Workspace, name: str | None) -> Branch:
    position = _position(space)
    if (name or space.branch) == position.default:
        raise InvalidInput(
            f"{name or space.branch} is the default branch, which the others are merged into",
            "Check out another branch, or name the default with the setting branches.default.",
        )
    with _editing(space, name, must_exist=False) as overlay:
        overlay.isolate()
        return _describe(overlay, position)


def isolate_new(space: Workspace, pattern: str) -> list[str]:
    """Isolate every branch that fits a pattern from now on. Returns those that exist, and stay."""
    position = _position(space)
    patterns = position.settings.get("branches.isolate", "").split()
    exempt = position.settings.get("branches.shared", "").split()
    if not position.default:
        raise InvalidInput(
            "it is not clear which branch the others are merged into",
            "Name it with `git beads config set branches.default NAME`.",
        )
    if pattern in patterns:
        return exempt
    if pattern == "*":
        refs = space.repo.refs("refs/heads/", "refs/remotes/")
        names = {ref.split("/", 2 if ref.startswith("refs/heads/") else 3)[-1] for ref in refs}
        exempt = sorted({*exempt, *names} - {position.default, "HEAD"})
    changes = {"isolate": [*patterns, pattern], "shared": exempt, "default": [position.default]}

    def work(_: Transaction) -> None:
        for key, words in changes.items():
            settings.assign_shared(space, f"branches.{key}", " ".join(words) or None)

    space.write(work)
    return exempt


def merge(space: Workspace, name: str | None) -> Branch:
    """Join a branch's changes into main now. `changes` in the result is how many there were."""
    position = _position(space)
    with _editing(space, name, must_exist=True) as overlay:
        before = _describe(overlay, position)
        overlay.land()
        return before


def drop(space: Workspace, name: str | None, *, force: bool) -> Branch:
    """Discard a branch's changes and end its isolation. They stay in the overlay's history."""
    position = _position(space)
    with _editing(space, name, must_exist=True) as overlay:
        before = _describe(overlay, position)
        if before.changes and before.exists and not force:
            raise WouldLoseData(
                f"{before.name} has changes to {count(before.changes, 'record')} that main lacks",
                f"Keep them with `git beads branch merge {before.name}`, or add --force.",
            )
        paths = overlay.pending()
        overlay.empty()
    before.isolated = False
    places = filter(None, map(layout.identify, paths))
    uids = [uid for kind, uid in places if kind == layout.ISSUES]
    space.write(lambda transaction: _offer_again(transaction, uids))
    return before


def _offer_again(transaction: Transaction, uids: list[Uid]) -> None:
    """End the leases that held work for a merge which will not come."""
    for uid in uids:
        work = Work(transaction, uid)
        if (held := holder(work.draft.record)) and held.lease == UNTIL_MERGED:
            work.to_main = True
            work.move("release", force=True)
            work.keep(f"Release {work.name}")
