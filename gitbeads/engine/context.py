"""Who is acting, in which repository, and on which view of its issues."""

from __future__ import annotations

import os

from gitbeads.engine import host_session
from gitbeads.errors import InvalidInput, NotARepository, NotInitialized, PartialHistory, ReadOnly
from gitbeads.git import state
from gitbeads.git.repo import Repo
from gitbeads.index import outside
from gitbeads.index.database import Database
from gitbeads.model.types import Oid
from gitbeads.store import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitbeads.engine.triggers import Triggers


class Context:
    """It reads refs and settings, but no issue: that is for the `Workspace` built on it."""

    def __init__(
        self,
        repo: Repo,
        triggers: Triggers,
        *,
        actor: str | None = None,
        session: str | None = None,
        at: str | None = None,
        branch: str | None = None,
        interactive: bool = False,
        read_only: bool = False,
        notify: Callable[[str], None] = lambda _message: None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        self.repo = repo
        self.at = at
        #: The time that `at` stands for, once a read has looked it up.
        self.moment: int | None = None
        self.interactive = interactive
        self.read_only = read_only
        self.notify = notify
        self.progress = progress or (lambda _task, _done, _total: None)
        #: The session, where the caller or an agent host named one.
        self.named_session = session or host_session.from_environment()
        self._last_session = ""
        #: The agent's process, where it was just looked up; else the session's record has it.
        self.process: str | None = None
        #: The branch, where the caller named one in place of the one that is checked out.
        self.named_branch = (branch or os.environ.get("BEADS_BRANCH", "")).removeprefix(
            "refs/heads/"
        )
        #: Where this is only a cached copy of a remote's tip: that remote.
        self.copy_of = ""
        #: Whether to do without the records that a partial clone has yet to fetch.
        self.offline = False
        self.index_path = state.INDEX.path(repo, ".sqlite")
        self.triggers = triggers
        #: Whether the ephemeral issues are out of view, as for what is to be published.
        self.is_public = False
        #: While the user has said so: the keys of the remotes to join, whatever project they have.
        self.joining: set[str] = set()
        #: And the names of the records whose credentials may leave.
        self.allowed: set[str] = set()
        #: Whether another thread wants a check or a set-up to end, as Ctrl-C would have it.
        self.is_interrupted: Callable[[], bool] = bool
        #: Whether it is a run's own. That syncs often, so nothing is pushed in the background.
        self.is_a_run = False
        #: The actor of this call, as against one that the environment names.
        self.given_actor = actor
        #: The actor, where the caller named one in place of git's user.
        self.named_actor = actor or os.environ.get("BEADS_ACTOR")
        if not session and state.is_live_try(repo, host_session.chosen()):
            # A run tells its agent's words from a person's by the name that it gave it.
            self.named_actor = os.environ.get("BEADS_ACTOR") or actor

    @property
    def actor(self) -> str:
        if self.named_actor:
            return self.named_actor
        name = self.repo.setting("user.name") or os.environ.get("GIT_AUTHOR_NAME")
        name = name or os.environ.get("USER") or "unknown"
        return name.encode(errors="replace").decode()

    @property
    def session(self) -> str:
        """The named session, or else the one of this actor in this worktree."""
        if self.named_session:
            return self.named_session

        from gitbeads.engine.identity import worktree_session

        if not (self._last_session and self.repo.is_gone):
            self._last_session = worktree_session(self.repo, self.actor)
        return self._last_session

    @property
    def branch(self) -> str:
        return self.named_branch or self.repo.branch()

    def acting_as(self, actor: str, session: str) -> _Acting:
        """For a `with` block in which we do another session's bidding."""
        return _Acting(self, actor, session)

    def tips(self) -> dict[str, Oid]:
        """Main and the overlays, their last seen state on each remote, and what stays here."""
        refs = self.repo.data.refs(layout.SHARED, layout.TRACKING, layout.LOCAL)
        found = {ref: oid for ref, oid in refs.items() if layout.is_history(_local(ref))}
        if found and layout.EPHEMERAL in refs:
            found[layout.EPHEMERAL] = refs[layout.EPHEMERAL]
        return found

    def own_tips(self) -> dict[str, Oid]:
        """Main and the overlays alone."""
        return {ref: oid for ref, oid in self.tips().items() if layout.is_history(ref)}

    def overlay(self, tips: dict[str, Oid]) -> str | None:
        """The ref of this branch's overlay, if it has one."""
        if not any(ref.startswith(layout.BRANCHES) for ref in tips):
            return None
        ref = layout.overlay_ref(self.branch)
        remote, _, name = self.named_branch.removeprefix("refs/remotes/").partition("/")
        is_meant = name and ref not in tips and layout.overlay_ref(name) in tips
        if is_meant and remote in ("origin", *self.repo.remotes()):
            raise InvalidInput(
                f"{self.named_branch} is a remote's name for a branch", f"Use --branch {name}."
            )
        return ref if ref in tips else None

    def layers(self, tips: dict[str, Oid]) -> list[str]:
        """The refs whose join is in view, main first."""
        local = None if self.is_public else layout.EPHEMERAL
        return [ref for ref in (layout.MAIN, self.overlay(tips), local) if ref and ref in tips]

    def index_file(self, tips: dict[str, Oid]) -> str:
        """All worktrees share the index of main. Each has its own for an isolated branch."""
        if self.overlay(tips) is None:
            return self.index_path
        return state.BRANCH_INDEX.path(self.repo, ".sqlite")

    def fingerprint(self, tips: dict[str, Oid]) -> str:
        """Equal for two sets of tips that give the same view. It starts with main's."""
        news = sorted({f"{_local(ref)}={oid}" for ref, oid in tips.items()})
        return " ".join([tips.get(layout.MAIN, "none"), self.overlay(tips) or "-", *news])

    def not_initialized(self) -> NotInitialized:
        return NotInitialized(
            "this clone has no issue data yet (a plain `git clone` does not bring it)",
            "Run `git beads init`: it fetches what the remote has, or starts an empty tracker.",
        )

    def require_data(self) -> None:
        if not self.tips():
            raise self.not_initialized()

    def require_writable(self) -> None:
        if self.at is not None:
            raise ReadOnly("the past cannot be changed", "Leave out --at.")
        if self.copy_of:
            raise ReadOnly(f"{self.copy_of} can only be read from here", "Change it in a clone.")

        if self.read_only:
            raise ReadOnly("this tracker was opened to be read", "Open it without `read_only`.")

    def require_code(self) -> None:
        if self.copy_of:
            raise PartialHistory("--from fetches none of the code", "Run this in a clone.")
        if self.repo.is_stranded:
            raise NotARepository(
                "the worktree that this began in is gone, and the code here may be another's",
                "Start again in a checkout.",
            )

    def require_present_clone(self) -> None:
        if self.at is not None or self.copy_of:
            raise InvalidInput(
                "that is about this clone as it is now", "Leave out --at and --from."
            )

    @property
    def is_writable(self) -> bool:
        """Whether this view takes changes. The disk may still refuse them."""
        return self.at is None and not self.copy_of and not self.read_only

    def with_outside(self, db: Database) -> Database:
        """The index, told who is asking and what other projects hold up."""
        db.actor, db.moment = lambda: self.actor, self.moment
        if outside.any_blockers(db):
            db.outside = self.triggers.held_from_outside(db)
        return db


class _Acting:
    def __init__(self, context: Context, actor: str | None, session: str) -> None:
        self._context = context
        self._other = (actor, session)

    def __enter__(self) -> None:
        context = self._context
        (context.named_actor, context.named_session), self._other = (
            self._other,
            (context.named_actor, context.named_session),
        )

    def __exit__(self, *_: object) -> None:
        self.__enter__()


def _local(ref: str) -> str:
    """The ref itself; or for a tracking ref, the one that it feeds."""
    place = layout.split_tracking(ref)
    return place[1] if place else ref
