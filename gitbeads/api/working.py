"""Taking work, and getting back to it."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from gitbeads.api import types
from gitbeads.api.base import Base, checked, operation
from gitbeads.errors import InvalidInput
from gitbeads.model import limits
from gitbeads.model.schema import Issue


class Working(Base):
    @property
    def session(self) -> str:
        """The session that claims and checkpoints belong to."""
        return self._space.session

    @operation
    def claim(
        self, id: str, *, lease: str | None = None, local: bool = False, force: bool = False
    ) -> Issue:
        """Take an issue for this session, or raise LostRace. Its data has `confirmed`.

        The remote is asked first, unless `local`. If it cannot be, the claim is provisional.
        """
        from gitbeads.claims.claiming import claim

        return claim(self._space, [id], lease, local=local, force=force)[0]

    @operation
    def claim_all(
        self,
        ids: Sequence[str],
        *,
        lease: str | None = None,
        local: bool = False,
        check: Callable[[], object] | None = None,
    ) -> list[Issue]:
        """Claim all of these issues, or none.

        A claim on a remote cannot be part of a transaction. So `check`, the changes that are to
        follow, is tried first and taken back; if it raises, nothing is claimed.
        """
        from gitbeads.claims.claiming import claim

        if check:
            self._space.writer.try_out(check)
        return claim(self._space, list(dict.fromkeys(ids)), lease, local=local)

    @operation
    def claim_next(
        self,
        *,
        lease: str | None = None,
        local: bool = False,
        **filters: types.Unpack[types.Filters],
    ) -> Issue:
        """Claim the first of `next`, or raise NotFound."""
        from gitbeads.claims.claiming import claim_next

        return claim_next(self._space, filters, lease, local=local)

    @operation
    def release(
        self, id: str, *, local: bool = False, force: bool = False, reason: str | None = None
    ) -> Issue:
        """Give up a claim, so that the issue is open and unassigned. A `reason` is a comment."""
        from gitbeads.claims.claiming import release

        return release(self._space, id, local=local, force=force, reason=reason)

    @checked
    def prime(self, budget: int = limits.RECAP_BYTES, *, for_tools: bool = False) -> types.Recap:
        """The recap, in at most `budget` bytes of UTF-8; 0 for no limit.

        With `for_tools`, it names the tools of the MCP server in place of commands.
        """
        from gitbeads.git.lock import impatient

        with impatient():  # also in what comes before and after every operation
            return self._prime(budget, for_tools)

    @operation
    def _prime(self, budget: int, for_tools: bool) -> types.Recap:
        from gitbeads.sessions.recap import Listener, prime

        return prime(self._space, budget, Listener(has_tools=for_tools))

    @checked
    def recall(
        self, words: str, *, limit: int = 10, full: bool = False
    ) -> list[types.Recollection]:
        """The passages of this clone's recordings that best match some words, oldest first.

        A `limit` of 0 is none. With `full`, each message is given whole.
        """
        from gitbeads.sessions.searching import recall

        return recall(self._space, words, limit, full)

    @operation
    def briefing(self, issue: Issue) -> types.Recap:
        """What whoever takes an issue needs to know: its bounds, its past, and what bears on it."""
        from gitbeads.sessions.brief import briefing

        return briefing(self._space, issue.uid, issue.data.get("last_checkpoint"))

    @operation
    def snapshots(self, *, fetch: bool = False) -> list[types.Snapshot]:
        """The snapshots of uncommitted work, the latest first. `fetch` adds those you shared."""
        from gitbeads.sessions import queue
        from gitbeads.sessions.snapshots import store

        self._space.require_present_clone()
        queue.wait(self._space.repo)
        if fetch:
            from gitbeads.sessions.snapshots import sharing

            sharing.fetch(self._space)
        return [one.about for one in store.listed(self._space.repo)]

    @operation
    def save_snapshot(self) -> types.Snapshot | None:
        """Take a snapshot of the uncommitted work, if there is any."""
        from gitbeads.sessions.snapshots import saving

        self._space.require_writable()
        return saving.save(self._space, "by hand")

    @operation
    def snapshot_diff(self, id: str | None = None) -> str:
        """A snapshot's changes as a patch; by default, those of this branch's latest here."""
        from gitbeads.sessions.snapshots import restoring

        return restoring.diff(self._space.repo, restoring.choose(self._space, id))

    @operation
    def restore_snapshot(self, id: str | None = None) -> types.RestoreReport:
        """Merge a snapshot's changes into today's files; by default, this branch's latest here.

        It first takes a snapshot of what it changes. A conflict raises nothing: see `conflicts`.
        """
        from gitbeads.sessions.snapshots import restoring

        self._space.require_writable()
        return restoring.restore(self._space, restoring.choose(self._space, id))

    @operation
    def checkpoint(
        self,
        *,
        resolve: Sequence[str] = (),
        clear: bool = False,
        **fields: types.Unpack[types.CheckpointFields],
    ) -> types.Checkpoint:
        """Change this session's checkpoint, and return it. With no arguments, only return it.

        A text is replaced and a list is added to. `resolve` drops the entries that hold a text.
        """
        from gitbeads.sessions import activity, checkpoints, recorder

        given = {key: value for key, value in fields.items() if value not in (None, [], ())}
        if given or resolve or clear:
            saved = checkpoints.checkpoint(self._space, given, list(resolve), clear)
            recorder.save_work(self._space, None, "checkpoint")
            activity.push_trail(self._space)
            return saved
        return checkpoints.current(self._space)

    @operation
    def heartbeat(self) -> types.Checkpoint:
        """Say that this session is alive, and renew its leases. Returns its checkpoint."""
        from gitbeads.sessions.checkpoints import heartbeat

        return heartbeat(self._space)

    @operation
    def sessions(self) -> list[types.SessionEntry]:
        """Every session of the last 30 days that this clone knows of, the latest first."""
        from gitbeads.sessions.checkpoints import registry

        return registry(self._space)

    @operation
    def holdings(self) -> list[types.Holding]:
        """The claimed issues, with what their tries have cost. Those whose holder is gone lead."""
        from gitbeads.workplaces.fleet import holdings

        return holdings(self._space)

    @operation
    def tries(self, since: str = "yesterday") -> list[types.Try]:
        """The tries of all runs that have ended since a date, the latest first."""
        from gitbeads.workplaces.fleet import ended_tries

        return ended_tries(self._space, since)

    @operation
    def overlaps(self) -> list[types.Overlap]:
        """Work that has changed the same files, each pair both ways round. It fetches nothing."""
        from gitbeads.sessions.news import overlap

        self._space.require_present_clone()
        return overlap.every(self._space)

    def offer_news(self) -> None:
        """For the background: sync if an unsent change concerns work that another has in hand."""
        from gitbeads.steering import refreshing

        refreshing.offer(self._space)

    def fetch_news(self) -> None:
        """What the background fetch does: get the issues and others' branches, and send nothing."""
        from gitbeads.steering import refreshing

        refreshing.in_background(self._space)

    @operation
    def remember(
        self,
        text: str | None = None,
        key: str | None = None,
        *,
        pinned: bool | None = None,
        paths: Sequence[str] | None = None,
        labels: Sequence[str] | None = None,
    ) -> types.Memory:
        """Keep a fact for the recaps of work that it bears on. It replaces that of the same key.

        A `pinned` memory is in every recap. One with `paths` or `labels` comes with such work.
        What is None stays as it was, so a `key` with no `text` changes only these.
        """
        from gitbeads.issues.memory import remember

        if paths is not None:  # as they are given, if they are right from the top
            top = self._space.repo.cwd
            paths = [
                path if os.path.lexists(f"{top}/{path}") else self._from_top(path) for path in paths
            ]
        return remember(self._space, text, key, pinned=pinned, paths=paths, labels=labels)

    @operation
    def memories(
        self, search: str | None = None, *, exact: bool = False, path: str | None = None
    ) -> list[types.Memory]:
        """The memories, or those that hold some words, newest first, forgiving as `search` is.

        With `path`, only those about that file or folder. It starts from the tracker's own folder
        if it exists there, and else from the top.
        """
        from gitbeads.issues.memory import memories

        return memories(self._space, search, exact, path and os.path.normpath(self._from_top(path)))

    def _from_top(self, path: str) -> str:
        """A path that is absolute, or exists in the tracker's folder, as one from the top."""
        repo, here = self._space.repo, os.path.normpath(os.path.join(self._folder, path))
        if not (os.path.isabs(path) or (repo.worktree and os.path.lexists(here))):
            return path
        found = os.path.relpath(os.path.join(repo.cwd, repo.relative(here)), repo.cwd)
        if found.split("/")[0] == "..":
            raise InvalidInput(f"{path} is outside the repository", "Give a path from its top.")
        return found

    @operation
    def forget(self, key: str) -> types.Memory:
        """Drop a memory, and return it."""
        from gitbeads.issues.memory import forget

        return forget(self._space, key)

    @operation
    def journal(self, text: str) -> types.Note:
        """Add a note to today's journal."""
        from gitbeads.issues.memory import journal

        return journal(self._space, text)

    @operation
    def notes(self, search: str | None = None, *, days: int | None = None) -> list[types.Note]:
        """The journal, oldest first; with `days`, only of so many days up to today."""
        from gitbeads.issues import memory

        since = memory.start_of_day(min(days, 10_000) - 1) if days else 0
        return self._space.read(lambda db: memory.notes(db, search, since))
