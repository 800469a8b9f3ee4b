"""How news crosses between clones. `engine/background.py` starts these."""

from __future__ import annotations

from contextlib import suppress

from gitbeads.engine import background, door, listeners, pacing, remotes
from gitbeads.engine.branching import pushed_heads
from gitbeads.engine.branching.code_source import CodeSource
from gitbeads.engine.branching.position import Position
from gitbeads.engine.remote import Remote
from gitbeads.engine.workspace import Workspace
from gitbeads.errors import BeadsError, Busy, CredentialHeld, NoRemote, NotFound, RemoteRefused
from gitbeads.git import state
from gitbeads.git.lock import write_lock
from gitbeads.git.objects import Objects
from gitbeads.index import awaited, requests
from gitbeads.index.database import Database
from gitbeads.index.queries import Selection
from gitbeads.model.claims import is_in_other_hands
from gitbeads.model.code import branches_of, code_of
from gitbeads.model.types import Oid
from gitbeads.sessions import checkpoints
from gitbeads.sessions.news import overlap
from gitbeads.store import trees
from gitbeads.store.layout import MAIN
from gitbeads.sync.exchange import Exchange, sync
from gitbeads.sync.report import SyncReport

#: A remote that has failed is left alone for this long.
_REST_SECONDS = 60


def offer(space: Workspace) -> None:
    """Sync if what is unsent here concerns work that another has in hand. Else change nothing."""
    if background.wait_for_turn(space, state.OFFER_SOON) and (remote := door.recorded(space)):
        with background.owing(space, state.OFFER_OWED):
            is_awaited = remote.seen() and _is_awaited(space, remote)
        if is_awaited:
            sync(space)


def _is_awaited(space: Workspace, remote: Remote) -> bool:
    moves = remote.peek()
    with Objects(space.repo) as objects:

        def root(commit: Oid | None) -> Oid | None:
            return commit and objects.root(commit)

        # Claims are on main, also those that were made from an isolated branch.
        theirs = root(moves.get(remote.tracking_ref(MAIN)) or remote.seen())
        return any(
            is_in_other_hands(trees.read(objects, theirs, change.path), space.session, space.actor)
            for ref, tip in space.own_tips().items()
            for change in trees.diff(objects, root(remote.seen(ref)), root(tip))
        )


def keep_current(space: Workspace) -> SyncReport:
    remotes.require_open(space)
    if not door.recorded(space):
        raise NoRemote(
            "this clone has no remote that it syncs with",
            "To share the issues, add one to git and run `git beads sync`.",
        )
    background.wait_for_fetch(space)
    try:
        report = sync(space)
    except (CredentialHeld, RemoteRefused):  # nothing can leave, but all may still come in
        _fetch_code(space)
        raise
    _fetch_code(space)
    return report


def _fetch_code(space: Workspace) -> None:
    """The default branch, and the branches of unfinished work."""

    def unfinished(db: Database) -> tuple[Position, set[str], int]:
        # A request also names the branch of an issue that is seen only there.
        codes = [wait.code for wait in awaited.load(db)]
        codes += [code_of(request["details"]) for request in requests.pending(db)]
        names = {name for code in codes for name in branches_of(code)}
        return Position(space.repo, db, {}), names, Selection(db).in_progress().count()

    position, names, in_progress = space.read(unfinished)
    if names or in_progress:
        source = CodeSource(space, position)
        with suppress(NotFound):  # there is no default branch yet
            source.fetch_default()
        source.fetch_branches(sorted(names | _branches_in_use(space)))


def _branches_in_use(space: Workspace) -> set[str]:
    with Objects(space.repo) as objects:
        return {session.text("branch") for session in checkpoints.everyone(space, objects)}


def in_background(space: Workspace) -> None:
    with suppress(Busy), write_lock(space.repo, "refresh.lock", patience=0):
        refresh(space, force=False)


def refresh(space: Workspace, *, force: bool) -> None:
    """Fetch the issues, and the branches of others' work. Nothing is sent."""
    space.prepare()
    has_moved = False
    try:
        if remote := door.recorded(space):
            if remote.fetch_aside():
                Exchange(space, remote).run(push=False, has_fetched=True)
            has_moved = _fetch_branches(space, force)
    except BeadsError as error:
        space.notify(f"{error.message.rstrip('.')}. Other clones may have news that is not here")
        rest = max(_REST_SECONDS, background.news_interval(space))
        pacing.put_off(state.REFRESH_DUE, space.repo, rest)
    overlap.survey(space, force=force or has_moved)


def _fetch_branches(space: Workspace, force: bool) -> bool:
    """Returns whether any has moved. While all the work is this clone's, it asks nobody."""
    ours = listeners.folders(space.repo)

    def elsewhere(db: Database) -> tuple[Position, set[str]] | None:
        waits = awaited.load(db)
        others = waits or Selection(db).in_progress().not_claimed_by(ours).count()
        if not (ours and (force or others)):
            return None
        return Position(space.repo, db, {}), {name for wait in waits for name in wait.branches}

    if not (found := space.read(elsewhere)):
        return False
    before = pushed_heads.known(space.repo)
    CodeSource(space, found[0]).fetch_all(found[1] | _branches_in_use(space))
    return pushed_heads.known(space.repo) != before
