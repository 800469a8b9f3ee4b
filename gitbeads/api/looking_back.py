"""History, and changes as they happen."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from gitbeads.api import types
from gitbeads.api.base import Base, checked, for_people, operation
from gitbeads.model.schema import Issues
from gitbeads.model.types import Value


class LookingBack(Base):
    @operation
    def log(
        self,
        id: str | None = None,
        limit: int | None = None,
        *,
        since: str | None = None,
        author: str | None = None,
    ) -> list[types.Entry]:
        """Who changed which field, when, and from what: of one issue or of all. Newest first."""
        from gitbeads.history.log import log

        return log(self._space, id, limit, since, author)

    @operation
    def diff(self, old: str, new: str | None = None) -> list[types.Change]:
        """What differs between two commits or dates; the second is now, unless given."""
        from gitbeads.history.log import diff

        return diff(self._space, old, new)

    @operation
    def finished(self, old: str, new: str | None = None) -> Issues:
        """The work that was done between two tags, commits or dates, the earliest first."""
        from gitbeads.history.releases import finished

        return finished(self._space, old, new)

    @for_people("undo a change")
    @operation
    def undo(self, commit: str | None = None) -> types.Entry:
        """Take back a change, by default this session's latest. Returns what was taken back.

        That has no `changes` if they have all been overwritten since.
        """
        from gitbeads.history.undo import undo

        return undo(self._space, commit)

    @operation
    def conflicts(self, id: str | None = None) -> list[types.Conflict]:
        """The values that concurrent edits displaced, where nobody has written the field since."""
        from gitbeads.history.conflicts import conflicts

        return conflicts(self._space, id)

    @operation
    def resolve_conflict(
        self, conflict: types.Conflict, *, keep: bool = False, text: str | None = None
    ) -> Value:
        """Restore the displaced value; or with `keep`, settle for the one that won. Returns it.

        A long text keeps both sides' changes that did not clash, unless you give its `text`.
        """
        from gitbeads.history.conflicts import restore

        return restore(self._space, conflict, keep=keep, text=text)

    @operation
    def commits(self, id: str) -> list[types.Commit]:
        """The code commits that are linked to an issue, or name it in a trailer. Oldest first."""
        from gitbeads.issues import read

        issue = self._space.read(lambda db: read.with_commits(self._space.repo, db, id))
        return issue.data.get("commits", [])

    @operation
    def link(self, id: str, commits: Sequence[str], *, remove: bool = False) -> list[types.Commit]:
        """Link commits of the code to an issue, or `remove` their links. Returns `commits`."""
        from gitbeads.issues import linking

        self._space.require_code()
        change = linking.unlink if remove else linking.link
        return self._edit(id, lambda edit: change(edit, commits))

    @operation
    def named_in_subjects(self) -> dict[str, types.Commit]:
        """For each id that a commit's subject has in parentheses, the last such commit."""
        from gitbeads.history.blame import named_in_subjects

        return named_in_subjects(self._space)

    @operation
    def why(
        self, path: str, line: int | None = None, last: int | None = None
    ) -> list[types.BlamedCommit]:
        """The commits behind a file or its lines. `path` starts from the tracker's own folder.

        It may end in the lines, as `FILE:LINE` or `FILE:FIRST-LAST`.
        """
        import re

        from gitbeads.history.blame import why

        place = re.fullmatch(r"(.+):(\d{1,9})(?:-(\d{1,9}))?", path)
        if place and line is None and not os.path.lexists(os.path.join(self._folder, path)):
            path, line, last = place[1], int(place[2]), int(place[3] or 0)
        there = os.path.join(self._folder, path)
        if not os.path.lexists(there) and os.path.lexists(path):
            there = path
        return why(self._space, there, f"{line},{last or line}" if line is not None else "")

    @operation
    def check(
        self, *, none_open: types.Filters | None = None, commits: str | None = None
    ) -> list[types.Failure]:
        """Find cycles; unfinished issues that fit `none_open`; blocked ones named in `commits`.

        A label in `none_open` that no issue ever had is a failure, as is a `Bead:` or `Closes:`
        trailer that names none. `commits` is a range; for a remote, one of the current folder's.
        """
        from gitbeads.git.repo import Repo
        from gitbeads.history.check import check

        code = Repo.find() if self._space.copy_of and commits else None
        return check(self._space, none_open=none_open, commits=commits, code=code)

    @operation
    def watch(
        self, *, since: str | None = None, until: Callable[[], bool] = lambda: False
    ) -> Iterator[types.Event]:
        """A `watching` event, then one for each issue that changes, until `until()` is true.

        With `since`, a commit or a date, what changed after it comes first.
        """
        from gitbeads.history.watching import events

        return events(self._space, since=since, until=until)

    @checked
    def wait_for(self, ask: Callable[[], Issues], timeout: float | None = None) -> Issues:
        """The first answer of `ask` that is not empty; the empty one after `timeout` seconds.

        Meanwhile it fetches in the background, as for news.
        """
        from gitbeads.history.watching import wait_for

        return wait_for(self._space, ask, timeout)

    def version(self) -> str:
        """A token that changes whenever an answer may have. It is far cheaper than a read."""
        from gitbeads.history.watching import version

        return version(self._space)
