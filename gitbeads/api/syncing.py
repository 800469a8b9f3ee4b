"""Exchanging changes: with remotes, between branches, and with GitHub."""

from __future__ import annotations

from collections.abc import Sequence

from gitbeads.api import types
from gitbeads.api.base import Base, checked, for_people, operation


class Syncing(Base):
    @operation
    def sync(
        self,
        remote: str | None = None,
        *,
        pull: bool = True,
        push: bool = True,
        join: bool = False,
        allow: Sequence[str] = (),
    ) -> types.SyncReport:
        """Exchange changes with a remote: by default, the one that `init` recorded.

        `join` merges with another project's issues, if it has those. `allow` names the records that
        may leave although they seem to hold a credential.
        """
        from gitbeads.engine import run_agents
        from gitbeads.sync.exchange import sync

        if join or allow or (remote and remote != self.default_remote()):
            run_agents.refuse(self._space, "choose what is sent, or where")
        return sync(self._space, remote, pull=pull, push=push, join=join, allow=allow)

    @operation
    def keep_current(self) -> types.SyncReport:
        """`sync`, and fetch the code that the issues name, as an open board does.

        It raises NoRemote unless the user has chosen a remote.
        """
        from gitbeads.steering import refreshing

        return refreshing.keep_current(self._space)

    def wait_to_sync(self) -> bool:
        """For a sync in the background: wait for writes to pause, and for the sync before it.

        It returns False if the clone no longer has a remote to sync with.
        """
        from gitbeads.engine.background import wait_for_turn

        return wait_for_turn(self._space)

    @for_people("mirror remotes")
    @operation
    def mirror(
        self, *remotes: str, join: bool = False, allow: Sequence[str] = (), dry_run: bool = False
    ) -> list[types.SyncReport]:
        """Bring remotes, by name or URL, to one state. One that fails has its `error` set."""
        from gitbeads.sync.mirroring import mirror

        reports = mirror(self._space, remotes, join=join, allow=allow, dry_run=dry_run)
        for report in reports:
            if dry_run and not report.error and report.remote == self.default_remote():
                from gitbeads.sessions.snapshots.sharing import waiting

                if snapshots := waiting(self._space):
                    report.others_pushed["snapshots"] = snapshots
                    report.others_pushed.setdefault("sessions", 1)  # which tells of them
        return reports

    def remotes(self) -> list[str]:
        """The names of git's remotes."""
        return self._space.repo.remotes()

    def remote_addresses(self) -> dict[str, str]:
        """The address of each of git's remotes, without any credentials."""
        from gitbeads.setup import checkouts

        return checkouts.addresses(self._space.repo)

    @for_people("add a remote")
    @checked
    def add_remote(self, name: str, url: str) -> None:
        """Have `sync` use a remote, and add it to git's if it is new. One is never changed."""
        from gitbeads.setup import bd_settings

        bd_settings.add_remote(self._space, name, url)

    def default_remote(self) -> str | None:
        """The remote that `sync` would use."""
        from gitbeads.engine import remotes

        return remotes.default_name(self._space) or None

    @operation
    def has_unsynced_changes(self) -> bool:
        """Whether that remote, when it last answered, had anything but what this clone has."""
        from gitbeads.sync.exchange import differs_from_remote

        return differs_from_remote(self._space)

    @operation
    def daemon_status(self) -> types.DaemonStatus:
        """Whether the background sync runs, and how its last sync went."""
        from gitbeads.sync import daemon

        return daemon.status(self._space)

    @operation
    def start_daemon(
        self, interval: float | None = None, debounce: float | None = None
    ) -> types.DaemonStatus:
        """Sync in the background: `debounce` seconds after a write, and every `interval`."""
        from gitbeads.sync import daemon

        return daemon.start(self._space, daemon.pace(interval, debounce))

    @checked
    def run_daemon(self, interval: float | None = None, debounce: float | None = None) -> None:
        """Be the daemon until stopped. Call it in the main thread: it takes over SIGTERM."""
        from gitbeads.sync import daemon

        daemon.run(self._space, daemon.pace(interval, debounce), self.sync)

    @operation
    def stop_daemon(self) -> bool:
        """End the daemon, and wait until it has gone. False if none was running."""
        from gitbeads.sync import daemon

        return daemon.stop(self._space)

    @for_people("isolate a branch")
    @operation
    def isolate(self, branch: str | None = None) -> types.Branch:
        """Keep a branch's changes to it until its code is merged. By default, the current one."""
        from gitbeads.sync.branches import isolate

        return isolate(self._space, branch)

    @for_people("isolate a branch")
    @operation
    def isolate_new_branches(self, pattern: str = "*") -> list[str]:
        """Isolate, on every clone, the branches that fit. Returns the existing ones left out."""
        from gitbeads.sync.branches import isolate_new

        return isolate_new(self._space, pattern)

    @operation
    def branches(self) -> list[types.Branch]:
        """The isolated branches."""
        from gitbeads.sync.branches import listing

        return listing(self._space)

    @for_people("merge a branch's issues")
    @operation
    def merge_branch(self, branch: str | None = None) -> types.Branch:
        """Join a branch's changes into main now. The result says how many there were."""
        from gitbeads.sync.branches import merge

        return merge(self._space, branch)

    @for_people("drop a branch's issues")
    @operation
    def drop_branch(self, branch: str | None = None, *, force: bool = False) -> types.Branch:
        """Discard a branch's changes, and end its isolation."""
        from gitbeads.sync.branches import drop

        return drop(self._space, branch, force=force)

    @for_people("sync with a forge")
    @operation
    def github_sync(
        self,
        repo: str | None = None,
        *,
        publish: Sequence[str] = (),
        push: bool = True,
        dry_run: bool = False,
        full: bool = False,
        allow: Sequence[str] = (),
    ) -> types.GitHubReport:
        """Exchange changes with OWNER/NAME on GitHub. Of our issues, only `publish` are added.

        `full` reads every issue again. `allow` is as for `sync`.
        """
        from gitbeads.engine import door
        from gitbeads.github.sync import sync

        with door.told(self._space, allow=allow):
            return sync(self._space, repo, publish=publish, push=push, dry_run=dry_run, full=full)
