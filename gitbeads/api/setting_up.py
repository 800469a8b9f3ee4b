"""Setting a clone up, repairing it, and taking that out again."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitbeads.api import types
from gitbeads.api.base import Base, checked, for_people, operation
from gitbeads.model import limits


class SettingUp(Base):
    @operation
    def init(
        self, *, prefix: str | None = None, remote: str | None = None, stealth: bool | None = None
    ) -> types.InitReport:
        """Set this clone up, adopting what the remote already has. Safe to repeat."""
        from gitbeads.setup.init import init

        return init(self._space, prefix, remote, stealth)

    @operation
    def init_for_bd(
        self, *, prefix: str | None = None, stealth: bool = False
    ) -> types.Reconciliation | None:
        """`init`, then `migrate`; and provide the folder by which bd's clients know a project."""
        from gitbeads.setup.init import init_for_bd

        return init_for_bd(self._space, prefix, stealth)

    @checked
    def up(
        self,
        *,
        budget: int = limits.RECAP_BYTES,
        resume: str | None = None,
        program: str | None = None,
    ) -> types.UpReport:
        """Set up or repair what needs it, sync, and give the recap.

        `resume` is a session to take over. `program` is where hooks find us if PATH does not say.
        """
        from gitbeads.setup.up import obstacle, without_writing

        if case := obstacle(self._space):
            return without_writing(self._space, case, budget, resume)
        return self._up(budget, resume, program)

    @operation
    def _up(self, budget: int, resume: str | None, program: str | None) -> types.UpReport:
        from gitbeads.setup.up import up

        return up(self._space, budget=budget, resume=resume, program=program)

    @operation
    def doctor(self, *, fix: bool = False, program: str | None = None) -> list[types.Finding]:
        """Check the set-up and the data; with `fix`, repair what can be repaired."""
        from gitbeads.setup.doctor import examine

        if fix:
            self._space.prepare()
        return examine(self._space, fix=fix, program=program)

    @for_people("purge a text")
    @operation
    def purge(self, secret: str, *, dry_run: bool = False) -> types.PurgeReport:
        """Overwrite a text wherever it is, and start a new history, which `sync` then sends."""
        from gitbeads.setup.purge import purge

        return purge(self._space, secret, dry_run=dry_run)

    @for_people("uninstall gitbeads")
    @operation
    def uninstall(
        self, *, data: bool = False, force: bool = False, snapshots: bool = False
    ) -> types.UninstallReport:
        """Take out our hooks, config and files; with `data`, this clone's issues too.

        Issues that no remote has are deleted only with `force`, and snapshots of uncommitted work
        only with `snapshots`.
        """
        from gitbeads.setup.uninstall import uninstall

        return uninstall(self._space, data=data, force=force, snapshots=snapshots)

    @operation
    def settings(self) -> dict[str, str]:
        """Every setting, with its default where it is not set."""
        from gitbeads.engine.settings import current

        return current(self._space)

    @operation
    def get_setting(self, key: str) -> str:
        """The value in force."""
        from gitbeads.engine.settings import lookup

        lookup(key)
        return self.settings().get(key, "")

    @for_people("change a setting")
    @operation
    def set_setting(self, key: str, value: str | None) -> str:
        """Change a setting, or with None put its default back. Returns the value now in force."""
        from gitbeads.setup.configure import assign

        return assign(self._space, key, value)

    @staticmethod
    def known_settings() -> dict[str, types.Setting]:
        """What each setting means, and where it is kept."""
        from gitbeads.engine.settings import SETTINGS

        return dict(SETTINGS)

    @operation
    def bd_settings(self, *, secrets: bool = False) -> dict[str, str]:
        """The settings that are set, under bd's names. Credentials are hidden, unless `secrets`."""
        from gitbeads.setup import bd_settings

        return bd_settings.current(self._space, secrets=secrets)

    @for_people("change a setting")
    @operation
    def set_bd_setting(self, key: str, value: str | None) -> str:
        """`set_setting` for any of bd's keys. A credential stays in this clone."""
        from gitbeads.setup import bd_settings

        return bd_settings.assign(self._space, key, value)

    @staticmethod
    def start_repository(folder: str = ".") -> None:
        """Make a folder a git repository, unless it is in one."""
        from gitbeads.setup import checkouts

        checkouts.start_repository(folder)

    def worktrees(self) -> list[types.Worktree]:
        """Git's worktrees, the main one first. All of them see the same issues."""
        from gitbeads.setup import checkouts

        return checkouts.worktrees(self._space.repo)

    @checked
    def add_worktree(self, path: str, branch: str | None = None) -> types.Worktree:
        """Check a branch out in a new worktree. By default it is named as the folder is."""
        from gitbeads.setup import checkouts

        self._space.prepare()
        return checkouts.add_worktree(self._space.repo, self._located(path), branch)

    @checked
    def remove_worktree(self, name: str, *, force: bool = False) -> types.Worktree:
        """Remove a worktree, by name or path, and keep its branch. Changed files need `force`."""
        from gitbeads.setup import checkouts

        self._space.prepare()
        return checkouts.remove_worktree(self._space.repo, name, self._located(name), force)

    def _located(self, path: str) -> str:
        return os.path.realpath(os.path.join(self._folder, path))

    @operation
    def install_hooks(self, program: str | None = None) -> types.HooksReport:
        """Install the git hooks, beside any that exist."""
        from gitbeads.setup import git_hooks

        changed = git_hooks.install(self._space, program)
        return git_hooks.HooksReport(git_hooks.folder(self._space), changed)

    @for_people("uninstall the hooks")
    @operation
    def uninstall_hooks(self) -> types.HooksReport:
        """Put the git hooks back as they were. `up` then leaves them alone."""
        from gitbeads.setup import git_hooks

        return git_hooks.decline(self._space)

    @checked
    def run_git_hook(self, name: str, arguments: Sequence[str] = (), stdin: str = "") -> str:
        """Do our part of a git hook. It does not wait for a long write.

        Returns why `pre-push` must stop the push, if it must.
        """
        from gitbeads.setup import git_events

        return git_events.handle(self._space, name, arguments, stdin)

    @operation
    def setup_host(
        self,
        name: str,
        *,
        user: bool = False,
        mcp: bool = False,
        check: bool = False,
        remove: bool = False,
    ) -> types.HostReport:
        """Connect an agent host; or only `check` that it is connected; or `remove` that."""
        from gitbeads.setup.host_install import Installation

        installation = Installation(self._space, name, user=user, mcp=mcp)
        if check:
            return installation.check()
        return installation.remove() if remove else installation.install()

    @operation
    def setup_bd(
        self,
        folder: str | None = None,
        *,
        force: bool = False,
        check: bool = False,
        remove: bool = False,
    ) -> types.BdScript:
        """Install a `bd` that uses this tracker; or only `check` for it; or `remove` it."""
        from gitbeads.setup import bd_script

        if check:
            return bd_script.check(self._space, folder)
        if remove:
            return bd_script.remove(self._space, folder)
        return bd_script.install(self._space, folder, force=force)

    @staticmethod
    def real_bd(*also: str) -> str | None:
        """The `bd` on PATH that is not ours. `also` are places of ours that PATH may lack."""
        from gitbeads.migration import project

        return project.real_program(*also)
