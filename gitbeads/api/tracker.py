"""The `Tracker`: one repository's issues, with the methods of every subject."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from gitbeads.api.base import checked
from gitbeads.api.converting import Converting
from gitbeads.api.looking_back import LookingBack
from gitbeads.api.planning import Planning
from gitbeads.api.reading import Reading
from gitbeads.api.setting_up import SettingUp
from gitbeads.api.steering import Steering
from gitbeads.api.syncing import Syncing
from gitbeads.api.working import Working
from gitbeads.api.writing import Writing
from gitbeads.errors import NotARepository
from gitbeads.git.repo import Repo
from gitbeads.model import times


class Tracker(
    Reading, Writing, Working, Steering, Planning, LookingBack, Syncing, Converting, SettingUp
):
    """The issues of one git repository. It holds nothing open; use one for each thread.

    `path` is any folder in the repository; by default, the one that git would use here.
    `at` gives a read-only view as of a commit or a date. `branch` is the branch whose issues to
    see, where that is not the one checked out. `interactive` lets git ask for a password.
    With `read_only`, every change is refused and no lease is renewed.
    Warnings go to `on_notice`, or without one into the list `notices`.
    `on_progress` is called with (task, done, total) during long work.

    In every method, a string in place of a list is one value, and an empty list of ids matches
    nothing. Any other empty filter, a blank name and a value of the wrong type raise InvalidInput.

    If its worktree is removed, it carries on from the repository as the same session, with a
    notice. If the repository is, every method raises NotARepository.
    """

    @classmethod
    @checked
    def from_remote(
        cls,
        url: str,
        *,
        at: str | None = None,
        branch: str | None = None,
        on_notice: Callable[[str], None] | None = None,
    ) -> Tracker:
        """A remote's issues, to read. They are fetched into a cache, and none of the code is.

        Their history is fetched only once it is needed, as by `at`, `log` or `diff`. The
        tracker fetches nothing later by itself, unless it waits; for a fresh answer, make another.
        """
        from gitbeads.git.addresses import redact
        from gitbeads.sync.projects import copy_of

        try:
            home = Repo.find()
        except NotARepository:
            home = None
        cache = copy_of(url, home, whole=at is not None)
        tracker = cls(cache.git_dir, at=at, branch=branch, on_notice=on_notice)
        tracker._space.copy_of = redact(url)
        tracker._wiring.source = url, home
        return tracker

    @checked
    def for_publishing(self, allow: Sequence[str] = ()) -> Tracker:
        """A tracker to read what may be shown to others: it has no ephemeral issues.

        It fails while a credential is held. `allow` is as for `sync`.
        """
        from gitbeads.engine import door, remotes

        other = self.copy()
        space = other._space
        source = os.path.abspath(space.copy_of.removeprefix("file://"))
        if not space.copy_of:
            with door.told(space, allow=allow):
                door.require_no_credential(space, door.held(space), "web --export FOLDER")
        elif os.path.isdir(source) and remotes.is_working_clone(space.repo, source):
            Tracker(source).for_publishing(allow)  # what that holds has not left it
        space.is_public = space.read_only = True
        return other

    @checked
    def copy(self, *, session: str | None = None, branch: str | None = None) -> Tracker:
        """A tracker with the same view and its own `notices`, for another thread."""
        space = self._space
        space.remember_worktree()
        other = Tracker.__new__(Tracker)
        other._open(
            space.repo.copy(),
            self._folder,
            None,
            actor=space.given_actor,
            session=session or space.named_session,
            at=self._fixed_at(),
            branch=branch or space.named_branch,
            read_only=space.read_only,
        )
        other._space.copy_of, other._wiring.source = space.copy_of, self._wiring.source
        return other

    def _fixed_at(self) -> str | None:
        """`at`, spelled so that neither `-1m` nor `main~1` slides as time goes on."""
        space = self._space
        if space.at is None:
            return None
        commit = space.repo.data.resolve(space.at) or space.repo.resolve(space.at)
        return commit or times.format_utc(self.now // times.SECOND * times.SECOND)

    @property
    def now(self) -> int:
        """The time by which this view judges, in microseconds: the clock's, or that of `at`."""
        space = self._space
        if space.at is not None and space.moment is None:
            space.catch_up()
        return space.moment or times.now()

    @property
    def is_remote(self) -> bool:
        """Whether it is a cached copy of a remote's issues, which comes with no code."""
        return bool(self._space.copy_of)

    @property
    def actor(self) -> str:
        """The name that changes are recorded under."""
        return self._space.actor

    @property
    def at(self) -> str | None:
        """The commit or date that this is a view of, if it is one of the past."""
        return self._space.at

    @property
    def isolated_branch(self) -> str:
        """The isolated branch whose issues are in view, and which gets the changes; or ""."""
        from gitbeads.sync.branches import in_view

        return in_view(self._space)

    @property
    def root(self) -> str:
        """The top of the working tree; in a bare repository, the git directory."""
        return self._space.repo.cwd

    @property
    def git_dir(self) -> str:
        """The git directory that all worktrees share."""
        return self._space.repo.common_dir

    @property
    def project_name(self) -> str:
        """The name of the project's folder, or the last part of its address."""
        home = (self._space.copy_of or self.git_dir).rstrip("/").removesuffix("/.git")
        return os.path.basename(home).removesuffix(".git")

    @property
    def is_initialized(self) -> bool:
        """Whether this clone has issue data."""
        return bool(self._space.tips())

    @property
    def is_writable(self) -> bool:
        """False for a view of the past or of a remote, and with `read_only`."""
        return self._space.is_writable
